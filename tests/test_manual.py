"""The manual's commands and Python examples run as they are written, on a small corpus and a tiny encoder."""

import json
import re
import runpy
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from statistics import fmean

import pytest
import yaml

from lab.corpus import read_corpus, write_documents
from lab.files import RESOURCES, files_under
from lab.study.file import read_study
from lab.study.runner import run_study
from lab.study.starters import init_workspace
from lab.workspace import Workspace
from tests.study.helpers import skip_drawing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need the network, a server, a GPU or the real corpus, so only their options are checked.
ONLY_PARSED = re.compile(r"lab data get|lab ui|study\.yaml|SLURM|runne-record")
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    text = "".join(blocks(page, "sh", "console")).replace("\\\n", " ")
    return re.findall(r"^(?:\$ )?((?:lab|echo) .*)", text, re.MULTILINE)


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def furnished(tmp_path_factory, tiny_bert):
    """A workspace with a stand-in for each file and study that the manual speaks of, and some runs."""
    root = tmp_path_factory.mktemp("manual")
    init_workspace(root)
    with chdir(root):
        for copy in "data/runne", "data/mine", "lab/resources/demo/corpus":
            shutil.copytree(RESOURCES / "demo/corpus", copy)
        shutil.copytree(ROOT / "examples", "examples")
        write("data/runne/corpus.yaml", "{language: ru, glossary: nerel, few_shot_types: [DISEASE]}")
        test = read_corpus(Path("data/runne")).split("test")
        write_documents(test, Path("data/runne/data/test"), "brat")
        for name in "a1", "a2", "b1", "b2", "anna", "boris", "predictions", "submission":
            write_documents(test, Path(f"{name}.jsonl"))
        write("news.txt", "Мэр Тулы прибыл в Сочи.")
        write("examples.jsonl", json.dumps({"text": "Вот меч.", "label": [[4, 7, "WEAPON"]]}))
        write("table3.csv", "type,terms\nCITY,тула москва\n")
        write("stop-words.txt", "и\n")
        write("my-glossary.yaml", "CITY: {group: place}")

        training = {"epochs": 3, "batch_size": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
        model = {"kind": "one_pass", "encoder": str(tiny_bert), "training": training, "threshold": 0.05}
        base = {"data": {"path": str(root / "data/runne")}, "model": model}
        write("run.yaml", yaml.safe_dump(base))
        plain = {"name": "plain", "base": base, "score_test": True, "keep_weights": "all"}
        wordings = plain | {
            "name": "wordings",
            "base": base | {"model": model | {"kind": "joint"}},
            "search": {"model.questions.template": ["keyword", "definition"]},
            "variants": {"one_pass": {"set": {"model.kind": "one_pass"}}},
        }
        for name, study in {"runne-cpu": plain, "paper-table2": wordings}.items():
            write(f"studies/{name}.yaml", yaml.safe_dump(study))
        results = run_study(read_study(Path("studies/paper-table2.yaml")), Workspace(root))
    return root, [f"runs/{trial.runs[0].id}" for trial in results.trials]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, furnished, tiny_bert, cli, monkeypatch):
    root, runs = furnished
    monkeypatch.chdir(root)
    skip_drawing(monkeypatch)
    shutil.rmtree("models", ignore_errors=True)  # pages export to the same names
    names = {}

    def with_real_runs(text):
        return re.sub(r"runs/(ID|\w+…)", lambda its: names.setdefault(its[0], runs[len(names)]), text)

    if page.name == "tutorial.md":
        corpus, study = blocks(page, "yaml")
        write("data/mine/corpus.yaml", corpus)
        # On a random encoder only the fast reader learns enough to serve as a trunk.
        quick = "{epochs: 10, batch_size: 8, learning_rate: 0.003, head_learning_rate: 0.01, dropout: 0}"
        for real, small in (MINILM, str(tiny_bert)), ("joint", "one_pass"), ("{epochs: 3}", quick):
            study = study.replace(real, small)
        write("studies/mine.yaml", study.replace("[1, 2, 3]", "[1]"))
    if page.name == "corpora.md":
        Path("submission.jsonl").unlink()
    for command in commands(page):
        program, *words = shlex.split(with_real_runs(command), comments=True)
        mode = {">": "w", ">>": "a"}.get(words[-2] if words[1:] else "")
        words, output = (words[:-2], words[-1]) if mode else (words, None)
        printed = " ".join(words)
        if program == "lab":
            done = cli(*words, *["--help"] * bool(ONLY_PARSED.search(command)))
            assert done.code == 0, f"{command}\n{done.err}"
            printed = done.out
        if output:
            with Path(output).open(mode, encoding="utf-8") as file:
                print(printed, file=file)
    for example in blocks(page, "python") if page.name != "clusters.md" else ():
        exec(with_real_runs(example).replace("workers=2", "workers=1"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_reference_is_current_and_describes_every_setting():
    generated = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert generated == (ROOT / "docs/reference.md").read_text(encoding="utf-8"), "run `make reference`"
    assert "|  |\n" not in generated


def test_the_records_submissions_score_what_the_manual_says(shared, cli):
    files = sorted(ROOT.glob("reports/runne-record/submission-seed-*.jsonl"))
    scores = [
        json.loads(cli("score", shared / "data/runne", each, "--split", "test", "--json").out)
        for each in files
    ]
    assert len(scores) == 3
    for key in "general_macro_f1", "few_shot_macro_f1":
        assert f"**{fmean(each[key] for each in scores):.1f}" in (ROOT / "docs/record.md").read_text(
            encoding="utf-8"
        )


@pytest.mark.parametrize(
    "table", sorted(ROOT.glob("reports/*/dev-comparison.csv")), ids=lambda file: file.parent.name
)
def test_a_fresh_clone_cannot_replace_a_committed_report(table, cli):
    name = table.parent.name
    init_workspace(Path())
    copy = shutil.copytree(table.parent, Path("reports", name))
    before = {file: file.read_bytes() for file in files_under(copy)}
    assert cli("report", f"studies/{name}.yaml").code == 1
    assert {file: file.read_bytes() for file in files_under(copy)} == before
