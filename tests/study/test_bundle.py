import re
import shlex
import shutil

import pytest

from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.files import files_under
from lab.language import get_language
from lab.study.bundle import _masked
from tests.study.helpers import TEMPLATE, write_study
from tests.tiny import CITIES, PEOPLE

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")


def tables(root):
    """Each one's rows, without the last digits, which depend on the order of a sum."""
    return {
        file.name: set(
            re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.6f}", file.read_text()).splitlines()
        )
        for file in (root / "reports/trial").rglob("*.csv")
    }


@pytest.fixture
def study(scripted, workspace, cli):
    scripted.dev = lambda plan: len(plan.questions["CITY"]) % 7 / 10 + plan.settings.seed / 10
    path = write_study(workspace.root, search={TEMPLATE: ["keyword", "examples", "components"]})
    assert cli("study", "run", path, "--set", "seeds=[1, 2]", "--set", "score_test=true").code == 0
    return path, "--set", "seeds=[1, 2]", "--set", "score_test=true"


@pytest.mark.parametrize("options", [[], ["--no-text"]])
def test_the_tables_rebuild_from_a_bundle_alone(
    study, workspace, cli, tmp_path_factory, monkeypatch, options
):
    bundle = tmp_path_factory.mktemp("reviewer") / "bundle"
    assert "6 runs" in cli("study", "bundle", study[0], bundle, *study[1:], *options).out
    assert not any(file.suffix == ".safetensors" or file.name == "model.json" for file in files_under(bundle))
    assert not any(bytes(workspace.root) in file.read_bytes() for file in files_under(bundle))
    if options:
        words = [
            word.lower()[:4].encode() for name in (*PEOPLE, *CITIES, "губернатор") for word in name.split()
        ]
        texts = [file.read_bytes().decode(errors="ignore").lower().encode() for file in files_under(bundle)]
        assert not [word for word in words for text in texts if word in text]

    original = tables(workspace.root)
    shutil.rmtree(workspace.root / "corpus")
    monkeypatch.chdir(bundle)
    command = re.search("```sh\nlab (.*)\n", (bundle / "README.md").read_text())[1]
    assert cli(*shlex.split(command)).code == 0
    rebuilt = tables(bundle)
    assert {"dev-comparison.csv", "ranking.csv"} <= rebuilt.keys()
    assert options or rebuilt == original
    assert all(rows <= original[name] for name, rows in rebuilt.items())
    assert rebuilt["dev-comparison.csv"] == original["dev-comparison.csv"]


def test_a_bundle_replaces_nothing_and_needs_a_result(study, workspace, cli):
    assert "already exists" in cli("study", "bundle", study[0], workspace.root / "corpus", *study[1:]).err
    assert "no finished trial" in cli("study", "bundle", study[0], "new", "--set", "seeds=[9]").err
    assert list(native.read(workspace.root / "corpus/dev.jsonl")) and not (workspace.root / "new").exists()


def test_a_masked_mention_keeps_its_words_in_a_language_without_spaces():
    pytest.importorskip("pythainlp")
    document = Document("d", "ฉันไปกรุงเทพพรุ่งนี้", (Mention(3, 12, "A"), Mention(5, 12, "B")))
    masked, words = _masked(document, "th"), get_language("th").words
    assert set(masked.text) == {"x", " "}
    assert [len(words(masked.quote(mention))) for mention in masked.mentions] == [2, 1]
