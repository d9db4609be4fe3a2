"""Code that changes a run's result changes its id."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import lab
from lab import model_code
from lab.config import validate
from lab.models import MODELS
from lab.registry import forget_plugins
from lab.runs import RunSettings
from lab.runs.plan import plan_run

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin" / "biaffine.py"
PRINT_IDS = """
import json, sys
import lab
from lab.config import validate
from lab.runs import RunSettings
from lab.runs.plan import plan_run
corpus, encoder = sys.argv[1:]
lab.load_plugin("mine.py")
models = {kind: {"kind": kind, "encoder": encoder} for kind in ("joint", "one_pass")}
models |= {"gazetteer": {"kind": "gazetteer"}, "plugin": {"kind": "mine"}}
data = {"path": corpus, "language": "en"}
runs = {kind: validate(RunSettings, {"data": data, "model": model}, "") for kind, model in models.items()}
print(json.dumps({kind: plan_run(run).id for kind, run in runs.items()}))
"""
MINE = """
import lab
from helpers import SCALE
from lab.models import CommonSettings
lab.register_model("mine", CommonSettings)(type("Mine", (), {"__module__": __name__}))
"""


def test_a_change_to_model_code_has_been_decided_on():
    released, now = json.loads(model_code.RELEASED_FILE.read_bytes()), model_code.own_digests()
    changed = sorted(name for name in released | now if released.get(name) != now.get(name))
    kinds = [kind for kind, entry in MODELS.items() if entry.identity.get("code")]
    assert not changed, (
        f"{', '.join(changed)} changed, which these models compute with: {', '.join(kinds)}. If the same "
        "settings may now give another result, raise the model's version in lab/models/__init__.py. "
        "Either way, then run: python -m lab.model_code"
    )


def test_an_edit_renames_the_runs_that_compute_with_it_and_a_comment_renames_none(
    tiny_corpus, tiny_bert, tmp_path
):
    package = shutil.copytree(
        Path(lab.__file__).parent, tmp_path / "lab", ignore=shutil.ignore_patterns("*.ipynb")
    )
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "helpers.py").write_text("SCALE = 1")

    def ids():
        command = [sys.executable, "-c", PRINT_IDS, tiny_corpus, tiny_bert]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    def edit(file, old, new):
        text = file.read_text(encoding="utf-8")
        assert old in text
        file.write_text(text.replace(old, new, 1), encoding="utf-8")

    released = ids()
    edit(package / "models/joint.py", " binary_loss(", " 9 * binary_loss(")
    edit(package / "models/one_pass.py", '"""', '# A comment.\n\n"""Another docstring. ')
    edit(tmp_path / "mine.py", "import lab", "import lab  # a comment")
    edited = ids()
    assert {kind for kind in edited if edited[kind] != released[kind]} == {"joint"}
    edit(package / "neural/heads.py", '"sum"', '"mean"')
    edit(tmp_path / "helpers.py", "1", "2")
    assert {kind for kind, run in ids().items() if run != edited[kind]} == {"joint", "one_pass", "plugin"}


def test_an_installed_library_is_no_part_of_a_plugin_wherever_it_lies(tmp_path, monkeypatch):
    files = dict.fromkeys(["far_library/__init__.py", "far_module.py", "near_helpers/__init__.py"], "")
    files["other_name-1.0.dist-info/RECORD"] = "far_library/__init__.py,,\nfar_module.py,,\n"
    files["far_plugin.py"] = "import far_library, far_module, near_helpers"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(model_code.digests_of(frozenset(["far_plugin"]))) == {"far_plugin", "near_helpers"}


def test_an_edited_objective_renames_the_run(tiny_corpus, tmp_path):
    ids = set()
    for result in "50", "60", "60  # a comment":
        (plugin := tmp_path / "metric.py").write_text(
            f"import lab\n@lab.register_metric('mine')\ndef mine(gold, found): return {result}"
        )
        run = {"data": {"path": tiny_corpus, "language": "ru"}, "model": {"kind": "gazetteer"}}
        try:
            lab.load_plugin(plugin)
            ids.add(plan_run(validate(RunSettings, run | {"objective": "mine"}, "")).id)
        finally:
            forget_plugins()
    assert len(ids) == 2


@pytest.mark.parametrize(
    ("old", "new", "is_edit"), [("* 2", "* 3", True), ("= 5", "= 6", True), ("* 2", "* 2  # twice\n", False)]
)
def test_a_notebooks_model_is_named_by_what_it_computes(monkeypatch, old, new, is_edit):
    cell = "BIAS = 5\nclass Head:\n def run(self, x): return x * 2\n"
    cell += "class Mine:\n def build(self): return Head(), BIAS"
    digests = set()
    for text in cell, cell.replace(old, new):
        monkeypatch.setitem(sys.modules, "cell", module := ModuleType("cell"))
        exec(text, vars(module))
        digests.add(model_code.live_digest(module.Mine))
    assert len(digests) == 1 + is_edit
