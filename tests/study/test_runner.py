"""What is trained, ranked and kept. The scores are scripted; test_commands.py trains for real."""

import shutil
import subprocess
import sys
import threading

import pytest

from lab.errors import LabError
from lab.runs import train_run
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.results import read_results
from lab.study.runner import run_study
from tests.study.helpers import DROPOUT, TEMPLATE, N, dropout, optuna_trials, tpe, write_study

GRID = {TEMPLATE: ["keyword", "examples"], N: [1, 2]}
CONTINUOUS = {DROPOUT: {"low": 0, "high": 0.9}}


def test_a_growing_grid_trains_each_distinct_run_once(scripted, workspace, mlflow_tree):
    results = scripted.run(search=GRID)
    labels = ["template=keyword", "template=examples, n=1", "template=examples, n=2"]
    assert [trial.label for trial in results.trials] == labels
    variants = {"same": {}, "joint": {"set": {"model.kind": "joint"}, "search": {}}}
    for _ in range(2):
        results = scripted.run(search=GRID, seeds=[2, 1], variants=variants)
    assert len(scripted.trained) == len({plan.id for plan in scripted.trained}) == 8
    assert results.counts() == {"complete": 8, "running": 0, "failed": 0, "pending": 0}
    assert [len(optuna_trials(workspace, name)) for name in ("base", "same", "joint")] == [3, 3, 1]
    tree = mlflow_tree(workspace)
    assert (len(tree.trials), len(tree.seeds), tree.statuses) == (4, 8, {"FINISHED"})


@pytest.mark.parametrize("sampler", ["grid", tpe(2)])
def test_changed_data_leaves_no_stale_run_in_the_study(scripted, workspace, mlflow_tree, sampler):
    keys = {"search": {DROPOUT: [0.1, 0.2]}, "sampler": sampler}
    before = scripted.run(**keys)
    train = workspace.root / "corpus/train.jsonl"
    train.write_bytes(b"".join(train.read_bytes().splitlines(keepends=True)[1:]))
    assert read_results(before.study, workspace).counts()["pending"] == 2
    after = scripted.run(**keys)
    new = {plan.id for plan in scripted.trained[2:]}
    assert len(new) == 2 and {run.id for trial in after.trials for run in trial.runs} == new
    assert {run.data.tags["lab.key"] for run in mlflow_tree(workspace).seeds} == new


def test_status_plans_again_only_when_a_file_has_changed(scripted, workspace, monkeypatch):
    glossary = workspace.root / "glossary.yaml"
    names = "{CITY: {name: Город}, PERSON: {name: Лицо}, PROFESSION: {name: Дело}}"
    glossary.write_text(names, encoding="utf-8")
    (workspace.root / "corpus/corpus.yaml").write_text("glossary: ../glossary.yaml")
    study = scripted.run(search={TEMPLATE: ["keyword"]}).study
    with monkeypatch.context() as unplanned:
        unplanned.setattr("lab.study.planning.plan_run", None)
        assert read_results(study, workspace).counts()["complete"] == 1
    glossary.write_text(names.replace("Город", "Место"), encoding="utf-8")
    status = [sys.executable, "-m", "lab", "study", "status", "trial.yaml"]
    assert "1 pending" in subprocess.check_output(status, cwd=workspace.root, text=True)


def test_a_failed_run_is_recorded_and_tried_again(scripted, workspace, mlflow_tree, cli):
    def dev(plan):
        if dropout(plan) == 0.1 and plan.settings.seed == 2:
            raise LabError("The loss is NaN.")
        return 1 - dropout(plan)

    scripted.dev = dev
    path = write_study(workspace.root, search={DROPOUT: [0.1, 0.5]}, seeds=[1, 2])
    result = cli("study", "run", path)
    assert result.code == 1 and "dropout=0.1, seed 2: The loss is NaN." in result.err
    results = read_results(read_study(path), workspace)
    assert results.counts() == {"complete": 3, "running": 0, "failed": 1, "pending": 0}
    assert [trial.label for trial in results.ranked] == ["dropout=0.5"]
    [failed] = [run for run in mlflow_tree(workspace).seeds if run.info.status == "FAILED"]
    assert "NaN" in failed.data.tags["mlflow.note.content"]

    scripted.dev = lambda plan: 0.9
    assert cli("study", "run", path).code == 0
    assert len(scripted.trained) == 4 and mlflow_tree(workspace).statuses == {"FINISHED"}


def test_ctrl_c_leaves_nothing_running(scripted, workspace, mlflow_tree):
    def interrupt(plan):
        raise KeyboardInterrupt

    scripted.dev = interrupt
    with pytest.raises(KeyboardInterrupt):
        scripted.run()
    assert mlflow_tree(workspace).statuses == {"KILLED"}


@pytest.mark.parametrize("sampler", ["grid", tpe(2)])
def test_a_bad_last_choice_stops_the_study_before_any_training(scripted, sampler):
    with pytest.raises(LabError, match=f"(?s)keyword.*{TEMPLATE}=keywrd"):
        scripted.run(search={TEMPLATE: ["examples", "keywrd"]}, sampler=sampler)
    assert scripted.trained == []


def test_tpe_follows_dev_and_never_test(scripted, workspace):
    proposals = []
    for test in (lambda plan: dropout(plan), lambda plan: 1 - dropout(plan)):
        shutil.rmtree(workspace.runs, ignore_errors=True)
        scripted.dev, scripted.test = lambda plan: 1 - dropout(plan), test
        results = scripted.run(search=CONTINUOUS, sampler=tpe(8), score_test=True)
        kept = [trial.label for trial in results.trials if trial.runs[0].folder.has_weights]
        proposals.append(([t.label for t in results.trials], [t.label for t in results.ranked], kept))
        assert [t.value for t in optuna_trials(workspace)] == [
            t.records[0].dev.micro_f1 for t in results.trials
        ]
    assert proposals[0] == proposals[1]
    tried = [dropout(plan) for plan in scripted.trained[:8]]
    assert sum(tried[3:]) / 5 < sum(tried[:3]) / 3


def test_a_resumed_tpe_study_goes_on_as_if_unbroken(scripted, workspace):
    scripted.dev = lambda plan: 1 - dropout(plan)
    whole = [trial.label for trial in scripted.run(search=CONTINUOUS, sampler=tpe(5)).trials]
    shutil.rmtree(workspace.runs)
    scripted.run(search=CONTINUOUS, sampler=tpe(4))
    StudyFolder(workspace, "trial").journal.write_text('{"half a li')
    grown = read_study(write_study(workspace.root, search=CONTINUOUS, sampler=tpe(5)))
    assert read_results(grown, workspace).counts() == {"complete": 4, "running": 0, "failed": 0, "pending": 1}
    assert [trial.label for trial in scripted.run(search=CONTINUOUS, sampler=tpe(5)).trials] == whole
    assert len(set(whole)) == 5 and len(scripted.trained) == 10


def test_a_vast_range_of_whole_numbers_is_not_listed(workspace):
    path = write_study(workspace.root, search={N: {"low": 1, "high": 10**20}}, sampler=tpe(3))
    assert read_results(read_study(path), workspace).counts()["pending"] == 3


def test_tpe_stops_when_the_space_is_used_up(scripted):
    results = scripted.run(search=GRID | {"model.training.betas": [[0.9, 0.99]]}, sampler=tpe(50))
    assert len(scripted.trained) == 3
    assert results.counts() == {"complete": 3, "running": 0, "failed": 0, "pending": 0}


@pytest.mark.parametrize(
    ("keep", "kept"), [("best", [False, True, True]), ("all", [True] * 3), ("none", [False] * 3)]
)
def test_which_weights_are_kept(scripted, keep, kept):
    scripted.dev = dropout
    variants = {"joint": {"set": {"model.kind": "joint"}, "search": {}}}
    results = scripted.run(search={DROPOUT: [0.2, 0.8]}, variants=variants, keep_weights=keep)
    assert [trial.runs[0].folder.has_weights for trial in results.trials] == kept


def test_weights_that_others_made_or_keep_are_never_deleted(scripted, workspace):
    scripted.dev = dropout
    scripted.run(name="earlier", search={DROPOUT: [0.1]})
    own = scripted.run(search={DROPOUT: [0.1, 0.2, 0.3, 0.4]}, keep_weights="all")
    scripted.run(name="later", search={DROPOUT: [0.2]})
    train_run(own.study.variants["base"].settings({DROPOUT: 0.3}), workspace.runs)
    results = scripted.run(search={DROPOUT: [0.1, 0.2, 0.3, 0.4, 0.9]})
    assert [trial.runs[0].folder.has_weights for trial in results.trials] == [True, True, True, False, True]


def test_workers_refuse_one_named_gpu(workspace):
    study = read_study(write_study(workspace.root), {"device": "cuda:1"})
    with pytest.raises(LabError, match="CUDA_VISIBLE_DEVICES"):
        run_study(study, workspace, workers=2)


def test_a_second_command_waits_and_trains_nothing_twice(scripted, workspace, mlflow_tree):
    study = read_study(write_study(workspace.root, search={DROPOUT: [0.1, 0.2]}))
    other = threading.Thread(target=run_study, args=(study, workspace))
    other.start()
    run_study(study, workspace)
    other.join()
    assert len(scripted.trained) == len(mlflow_tree(workspace).trials) == 2


@pytest.mark.parametrize("search", [{DROPOUT: [0.1, 0.2]}, CONTINUOUS])
def test_a_corpus_that_cannot_be_read_never_empties_a_tpe_study(scripted, workspace, cli, search):
    best = scripted.run(search=search, sampler=tpe(2)).ranked[0].runs[0].folder
    (workspace.root / "corpus/train.jsonl").write_text("{half a line")
    for command in ["status"], ["clean", "--yes"], ["sync"]:
        assert "train.jsonl" in cli("study", *command, "trial.yaml").err
    shutil.rmtree(workspace.root / "corpus")
    assert "corpus" in cli("study", "run", "trial.yaml").err
    assert "2 complete" in cli("study", "status", "trial.yaml").out and best.has_weights


@pytest.mark.parametrize("kept_lines", [slice(1, None), slice(0)])
def test_tpe_stops_when_the_data_changes_under_it(scripted, workspace, kept_lines):
    def dev(plan):
        train.write_bytes(b"".join(lines[kept_lines]))
        return 0.5

    train = workspace.root / "corpus/train.jsonl"
    lines, scripted.dev = train.read_bytes().splitlines(keepends=True), dev
    with pytest.raises(LabError):
        scripted.run(search=CONTINUOUS, sampler=tpe(2))
    assert len(scripted.trained) == 1
    train.write_bytes(b"".join(lines))
    kept_lines = slice(None)  # touching a file changes nothing
    assert scripted.run(search=CONTINUOUS, sampler=tpe(2)).counts()["complete"] == len(scripted.trained) == 2
