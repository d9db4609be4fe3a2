"""A user's own file extends the lab, through the command line and through an installed package."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import lab
from lab import registry
from lab.errors import LabError
from lab.registry import Registry, forget_plugins
from tests.study.helpers import skip_drawing

EXTRAS = Path(__file__).parents[1] / "examples" / "plugin" / "extras.py"
SHOUT = (
    'import lab\n\n@lab.register_slot("shout")\ndef shout(subject):\n    return subject.tag.upper() + "!"\n'
)


@pytest.fixture(autouse=True)
def without_plugins_afterwards():
    yield
    forget_plugins()


def test_the_example_plugin_serves_a_whole_study(cli, monkeypatch):
    skip_drawing(monkeypatch)
    Path("corpus").mkdir()
    Path("corpus/train.brackets").write_text(
        "[Anna|PERSON] left [New York|CITY].\nIn [Rome|CITY] it rained.\n"
    )
    Path("corpus/dev.brackets").write_text("[Anna|PERSON] is in [Rome|CITY].\nTo [Oslo|CITY] then.\n")
    study = {
        "name": "mine",
        "base": {"data": {"path": "corpus", "language": "en"}, "model": {"kind": "gazetteer"}},
        "objective": "sentence_accuracy",
    }
    Path("mine.yaml").write_text(yaml.safe_dump(study))

    template = "--template", "{name}: {longest}", "--language", "en"
    questions = cli("--plugin", EXTRAS, "questions", "corpus", *template, "--json")
    assert json.loads(questions.out) == {"CITY": "City: New York", "PERSON": "Person: Anna"}
    done = cli("--plugin", EXTRAS, "study", "run", "mine.yaml")
    assert done.code == 0, done.err
    assert lab.run_study("mine.yaml").best_run.record.dev.sentence_accuracy == 50
    assert "how long each setting trained" in Path("reports/mine/index.html").read_text(encoding="utf-8")


def test_an_installed_package_registers_through_its_entry_point(tmp_path, tiny_corpus):
    (tmp_path / "mine.py").write_text(SHOUT)
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        f"[{registry.ENTRY_POINT_GROUP}]\nmine = mine\n"
    )
    command = [sys.executable, "-m", "lab", "questions", tiny_corpus, "--template", "{shout}", "--json"]
    path = os.pathsep.join([str(tmp_path), str(Path(lab.__file__).parents[1])])
    printed = subprocess.check_output([*command, "--language", "ru"], env=os.environ | {"PYTHONPATH": path})
    assert json.loads(printed)["CITY"] == "CITY!"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("broken.py", "x = 1\nx / 0\n", "line 2: ZeroDivisionError"),
        ("unfinished.py", "def f(:\n", "SyntaxError"),
        ("notes.txt", "", "must end in .py"),
        ("clash.py", SHOUT.replace('"shout"', '"name"'), "already a slot called 'name'"),
        ("absent.py", None, "no plugin file"),
    ],
)
def test_a_plugin_that_doesnt_load_is_named_with_the_cause(cli, name, text, cause):
    if text is not None:
        Path(name).write_text(text)
    done = cli("--plugin", name, "data", "stats", ".")
    assert done.code == 1
    assert name in done.err and cause in done.err


def test_only_its_own_module_may_replace_an_entry():
    things = Registry("thing")
    things.add("a", 1, "mine")
    things.add("a", 2, "mine")
    with pytest.raises(LabError, match="already a thing called 'a'"):
        things.add("a", 3, "other")
    assert dict(things) == {"a": 2}
