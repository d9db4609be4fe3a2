"""A study that is overridden, edited, renamed, copied or retrained loses nothing, and says what changed."""

import os
import shutil
import sys

import pytest

import lab
from lab.errors import LabError
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.runner import run_study
from lab.workspace import Workspace
from tests.study.helpers import DROPOUT, dropout, write_study

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
TWO = {"search": {DROPOUT: [0.1, 0.2]}}


@pytest.mark.parametrize(
    "overrides", [{"seeds": [1]}, {f"search.{DROPOUT}": [0.2, 0.3]}, {"keep_weights": "none"}]
)
def test_an_overridden_command_costs_the_study_no_model(scripted, workspace, cli, overrides):
    scores = {(0.1, 1): 0.8, (0.1, 2): 0.1, (0.3, 1): 1, (0.3, 2): 1}
    scripted.dev = lambda plan: scores.get((dropout(plan), plan.settings.seed), 0.6)
    best = scripted.run(seeds=[1, 2], **TWO).best_trial
    for _ in range(2):
        run_study(read_study(workspace.root / "trial.yaml", overrides), workspace)
    options = [f"--set={path}={value}" for path, value in overrides.items()]
    assert cli("study", "clean", "trial.yaml", "--yes", *options).code == 0
    assert best.label == "dropout=0.2" and all(run.folder.has_weights for run in best.runs)


def test_the_plain_command_brings_the_best_weights_back(scripted):
    scripted.dev = dropout
    best = scripted.run(**TWO).best_run
    best.folder.drop_weights()
    for _ in range(2):
        scripted.run(**TWO)
    assert best.folder.has_weights and [dropout(plan) for plan in scripted.trained] == [0.1, 0.2, 0.2]


def test_a_second_file_cannot_take_a_studys_name(scripted, workspace, cli):
    scripted.run(**TWO)
    first = (workspace.root / "trial.yaml").rename(workspace.root / "renamed.yaml")
    assert cli("study", "run", first).code == 0
    second, page = write_study(workspace.root, seeds=[5]), workspace.reports / "trial/index.html"
    before = page.read_bytes(), (workspace.runs / "studies/trial/study.json").read_bytes()
    for command in ["study", "run"], ["study", "sync"], ["study", "clean", "--yes"], ["report"]:
        assert "is taken by" in cli(*command, second).err
    assert (page.read_bytes(), (workspace.runs / "studies/trial/study.json").read_bytes()) == before
    assert cli("study", "run", second, "--set", "name=other").code == 0 and len(scripted.trained) == 3


def test_a_copy_with_no_weights_or_corpus_has_the_same_results(scripted, workspace, tmp_path_factory):
    results, copy = scripted.run(**TWO), tmp_path_factory.mktemp("copy")
    shutil.copytree(workspace.runs, copy / "runs", ignore=shutil.ignore_patterns("model"))
    shutil.copy(workspace.root / "trial.yaml", copy)
    copied = read_results(read_study(copy / "trial.yaml"), Workspace(copy))
    assert copied.to_dataframe().equals(results.to_dataframe())


def test_a_retraining_that_was_interrupted_is_finished_by_the_plain_command(scripted, workspace):
    def dev(plan):
        if dropout(plan) == 0.2:
            raise KeyboardInterrupt
        return 1

    study = scripted.run(**TWO).study
    scripted.dev = dev
    with pytest.raises(KeyboardInterrupt):
        run_study(study, workspace, retrain=True)
    assert read_results(study, workspace).counts()["pending"] == 1
    scripted.dev = lambda plan: 1
    assert [trial.score("micro_f1").mean for trial in run_study(study, workspace).trials] == [100, 100]
    assert len(scripted.trained) == 4


def test_retraining_takes_in_the_runs_that_only_lack_test_scores(scripted, workspace):
    run = scripted.run().best_run
    study = read_study(workspace.root / "trial.yaml", {"score_test": True})
    assert run_study(study, workspace, retrain=True, max_minutes=0).state.to_retrain == {run.id}


def test_status_and_plan_follow_the_kinds_of_control(scripted, workspace, cli):
    def pending(controls):
        study = write_study(workspace.root, controls=controls)
        assert cli("study", "plan", study, "--no-estimate").code == 0
        return read_results(read_study(study), workspace).counts()["pending"]

    assert (pending(True), pending(["empty", "swapped"])) == (4, 3)
    scripted.run(controls=["empty", "swapped"])
    assert pending(True) == 1
    scripted.run(controls=True)
    assert pending(["empty", "swapped"]) == 0


def test_plan_says_which_change_made_runs_pending(scripted, workspace, cli):
    def causes(*overrides):
        out = cli(
            "study", "plan", "trial.yaml", "--no-estimate", *(f"--set={text}" for text in overrides)
        ).out
        return [line for line in out.splitlines() if "because" in line]

    scripted.run(**TWO)
    assert causes() == []
    assert causes("model.training.epochs=3") == [
        "2 pending because model.training.epochs has changed from 2 to 3."
    ]
    assert causes("seeds=[1, 4]") == ["2 pending because seed 4 is new."]
    assert causes(f"search.{DROPOUT}=[0.1, 0.7]") == ["1 pending because the search has new settings."]
    dev = workspace.root / "corpus/dev.jsonl"
    dev.write_bytes(b"".join(dev.read_bytes().splitlines(keepends=True)[1:]))
    assert causes() == ["2 pending because the data of dev has changed."]
    assert "One seed can show nothing" in cli("study", "plan", "trial.yaml", "--no-estimate").out


def test_a_study_runs_from_a_string_without_mlflow_or_links(scripted, workspace, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    scripted.dev, notes = dropout, []
    write_study(workspace.root, name="2027-02-30", **TWO)
    monkeypatch.chdir(workspace.root)
    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setitem(sys.modules, "mlflow", None)
    results = lab.run_study("study.yaml", on_note=notes.append)
    assert sum("MLflow is not installed" in note for note in notes) == 1
    table = results.to_dataframe()
    assert list(table[DROPOUT]) == [0.2, 0.1] and table["dev_micro_f1"].is_monotonic_decreasing
    assert "<td>dropout=0.2</td>" in results._repr_html_()


def test_init_needs_no_links_and_is_never_ready_without_its_files(cli, tmp_path, monkeypatch):
    resources = tmp_path / "checkout/lab/resources"
    resources.mkdir(parents=True)
    monkeypatch.setattr("lab.study.starters.RESOURCES", resources)
    assert "lacks its starter" in cli("init", "new").err
    for name in "studies", "notebooks":
        (resources / name).write_text(f"../../{name}")
        (tmp_path / "checkout" / name).mkdir()
        (tmp_path / "checkout" / name / "first").touch()
    assert cli("init", "new").code == 0 and (tmp_path / "new/studies/first").exists()


def test_runs_on_two_revisions_of_an_encoder_are_never_mixed(scripted):
    for trial, commit in zip(scripted.run(**TWO).trials, "ab", strict=True):
        folder = trial.runs[0].folder
        folder.write_record(folder.record.model_copy(update={"encoder_revision": commit * 40}))
    with pytest.raises(LabError, match="two revisions of some/encoder"):
        scripted.run(**TWO)


def test_pending_runs_must_have_the_revision_of_the_complete_ones(scripted, monkeypatch):
    folder = scripted.run().trials[0].runs[0].folder
    folder.write_record(folder.record.model_copy(update={"encoder_revision": "a" * 40}))
    monkeypatch.setattr("lab.runs.revisions.pin", lambda name, _: f"{name}@{'b' * 40}")
    with pytest.raises(LabError, match="for the pending runs"):
        scripted.run(seeds=[1, 2])
    (folder.path.parent / "encoders.json").unlink()
    monkeypatch.setattr("lab.runs.revisions.pin", lambda name, _: f"{name}@{'a' * 40}")
    assert scripted.run(seeds=[1, 2]).counts()["complete"] == 2
