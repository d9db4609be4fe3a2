"""What a release stored opens in this one. The workspaces under stored/ are never regenerated."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from lab.corpus.formats import native
from lab.errors import LabError
from lab.runs import load_model
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.results import read_results
from lab.workspace import Workspace


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def results(request, tmp_path):
    root = shutil.copytree(request.param, tmp_path / "moved")
    return read_results(read_study(root / "study.yaml"), Workspace(root))


@pytest.fixture
def exported(results, tmp_path):
    """What `lab export` made of the second trial's run."""
    return (results.workspace.root / "exported").rename(tmp_path / "exported")


def test_the_study_still_finds_its_runs_and_their_models_predict_the_same(results):
    assert results.counts() == {"complete": 2, "running": 0, "failed": 0, "pending": 0}
    for run in (run for trial in results.trials for run in trial.runs):
        stored = list(native.read(run.folder.predictions_file("dev")))
        assert load_model(run.folder.path, "cpu").predict(stored) == stored
        assert sum(len(document.mentions) for document in stored) == run.record.dev.predicted > 0


def test_an_exported_model_predicts_the_same_with_nothing_else_at_hand(results, exported):
    stored = list(native.read(results.trials[1].runs[0].folder.predictions_file("dev")))
    shutil.rmtree(results.workspace.root)
    assert load_model(exported, "cpu").predict(stored) == stored


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("stored/*/baselines/*.jsonl")), ids=lambda path: path.stem
)
def test_a_saved_baseline_predicts_the_same(file):
    stored = list(native.read(file))
    assert any(document.mentions for document in stored)
    assert load_model(file.with_suffix(""), "cpu").predict(stored) == stored


def test_loading_never_unpickles(exported, monkeypatch):
    weights = exported / "encoder/model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    unpickled = []
    for module, name in (torch, "load"), (pickle, "load"), (pickle, "loads"):
        monkeypatch.setattr(module, name, lambda *arguments, **_: unpickled.append(arguments))
    load_model(exported, "cpu")
    weights.unlink()
    with pytest.raises(LabError, match=r"lacks encoder/model\.safetensors"):
        load_model(exported, "cpu")
    assert not unpickled


def test_loading_runs_no_code_that_comes_with_a_model(exported):
    (exported / "encoder/own.py").write_text(f"open({str(exported / 'ran')!r}, 'w').close()")
    classes = {
        "AutoConfig": "own.Config",
        "AutoModel": "own.Model",
        "AutoTokenizer": ["own.Words", "own.Words"],
    }
    for name in "config.json", "tokenizer_config.json":
        file = exported / "encoder" / name
        file.write_text(json.dumps(json.loads(file.read_bytes()) | {"auto_map": classes}))
    assert load_model(exported, "cpu").questions and not (exported / "ran").exists()


def test_a_newer_format_is_refused(results):
    folder = results.trials[0].runs[0].folder
    study = StudyFolder(results.workspace, results.study.name)
    for file in folder.record_file, folder.model_folder / "model.json", study.path / "study.json":
        file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format": 99}))
    for read in lambda: folder.record, lambda: load_model(folder.path), study.read:
        with pytest.raises(LabError, match=r"format 99.*Upgrade"):
            read()
