"""Kills, failures and a full disk, with tiny encoders that really train."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from lab.errors import LabError
from lab.models.reader import Reader
from lab.models.run_files import HEAD_FILE
from lab.report.summary import findings
from lab.runs import train_run
from lab.runs.folder import RunFolder
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.runner import run_study
from tests.study.helpers import write_study

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
LEARNS = {"epochs": 12, "batch_size": 8, "dropout": 0}  # a trunk that scores 0 is not adapted


def test_kills_at_seeded_moments_change_nothing():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "7", "--trials", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["kills"] == 7 and len(summary["by_signal"]) == 3


def test_no_memory_and_nan_are_recorded_and_tried_again(workspace, tiny_bert, monkeypatch):
    def backward(loss):
        if len(calls) == 0:
            calls.append("memory")
            raise torch.OutOfMemoryError("CUDA out of memory.")
        if len(calls) == 1:
            calls.append("nan")
            loss.data.fill_(torch.nan)
        return real(loss)

    calls, real = [], torch.Tensor.backward
    monkeypatch.setattr(torch.Tensor, "backward", backward)
    study = read_study(write_study(workspace.root, encoder=tiny_bert, seeds=[1, 2, 3]))
    run_study(study, workspace)
    first, second, third = read_results(study, workspace).trials[0].runs
    assert "Out of memory" in first.failure and "not finite" in second.failure and third.record
    assert run_study(study, workspace).trials[0].records[2:] == [third.record]


def test_a_full_disk_stops_the_study_and_leaves_finished_runs_whole(workspace, tiny_bert, monkeypatch):
    def files():
        return {file: file.read_bytes() for file in workspace.runs.glob("????????????????/**/[!.]*.*")}

    def save_half(self, folder):
        saves.append(folder)
        (folder / "encoder").mkdir(parents=True)
        (folder / "encoder/model.safetensors").write_bytes(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    keys = {"encoder": tiny_bert, "score_test": True}
    run_study(read_study(write_study(workspace.root, keep_weights="none", **keys)), workspace)
    study, before, saves = read_study(write_study(workspace.root, seeds=[1, 2, 3], **keys)), files(), []
    with monkeypatch.context() as full:
        full.setattr(Reader, "save", save_half)
        with pytest.raises(LabError, match="The disk is full"):
            run_study(study, workspace)
        with pytest.raises(OSError, match="No space"):  # a finished run, trained again for its weights
            train_run(study.variants["base"].settings({}), workspace.runs)
    assert len(saves) == 2 and files() == before != {}
    assert run_study(study, workspace).counts()["complete"] == 3


def test_a_run_is_true_to_the_trunk_weights_that_it_began_from(workspace, tiny_bert, monkeypatch):
    def interrupt_the_second_run(activity, done):
        if activity.startswith("run 2 ") and list(workspace.runs.glob("*/checkpoint.safetensors")):
            raise KeyboardInterrupt

    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    keys = {"data": {"few_shot_types": ["CITY"]}, "seeds": [1, 2], "keep_weights": "none"}
    path = write_study(workspace.root, encoder=tiny_bert, **keys)
    training = {"epochs": 2, "batch_size": 2, "learning_rate": 1e-2, "head_learning_rate": 1e-2}
    study = read_study(path, {"model.training": training, "model.trunk.training": training | LEARNS})
    with pytest.raises(KeyboardInterrupt):
        run_study(study, workspace, progress=interrupt_the_second_run)
    [first] = read_results(study, workspace).trials[0].records
    trunk = RunFolder(workspace.runs / first.trunk)
    head = trunk.model_folder / HEAD_FILE  # as another GPU would have trained it
    save_file({name: weights + 0.001 for name, weights in load_file(head).items()}, head)
    results = run_study(study, workspace)
    assert results.trials[0].records[1].trunk_weights == trunk.weights_digest != first.trunk_weights
    assert any("trained more than once" in line for line in findings(results))


def test_only_the_last_failures_keep_their_checkpoints(scripted, workspace):
    def fail(plan):
        (folder := RunFolder.of(plan, workspace.runs)).path.mkdir()
        folder.checkpoint_file.touch()
        raise LabError("Out of memory.")

    scripted.dev = fail
    [trial] = scripted.run(seeds=[1, 2, 3, 4, 5]).trials
    assert [run.folder.checkpoint_file.exists() for run in trial.runs] == [False, False, True, True, True]
