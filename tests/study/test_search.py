"""Pruning, time budgets, two objectives and finalists, mostly on scripted scores."""

import json
import re
import shutil
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from lab.errors import LabError
from lab.report.page import write_report
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.results import read_results
from lab.study.runner import run_study
from lab.study.search import importances
from lab.study.space import cells
from lab.study.state import Trial
from tests.study import servers
from tests.study.helpers import DROPOUT, TEMPLATE, N, dropout, optuna_trials, tpe, write_study

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
MEDIAN = {"kind": "median", "first_epoch": 1}
FIVE_FAIR_THEN_BAD_AND_GOOD = {DROPOUT: [0.3, 0.35, 0.4, 0.45, 0.5, 0.9, 0.0]}


def states(results):
    return [[run.state for run in trial.runs] for trial in results.trials]


def test_a_pruned_trial_is_never_taken_for_a_complete_one(scripted, workspace, mlflow_tree):
    scripted.dev, scripted.test = lambda plan: 1 - dropout(plan), dropout
    keys = {"search": FIVE_FAIR_THEN_BAD_AND_GOOD, "seeds": [1, 2], "score_test": True}
    for _ in range(2):
        results = scripted.run(pruner=MEDIAN, **keys)
        assert results.counts() == {"complete": 12, "running": 0, "failed": 0, "pending": 0, "pruned": 2}
    bad = results.trials[5]
    assert bad.is_pruned and bad not in results.ranked and len(scripted.trained) == 12
    assert optuna_trials(workspace)[5].state.name == "PRUNED"
    [stopped] = [run for run in mlflow_tree(workspace).seeds if run.info.status != "FINISHED"]
    assert "objective" not in stopped.data.metrics and "Pruned" in stopped.data.tags["mlflow.note.content"]
    page = write_report(results).read_text(encoding="utf-8")
    assert "The pruner stopped 1 setting" in page and "What is missing" not in page

    for name in "other", "trial":
        unpruned = read_study(write_study(workspace.root, name=name, **keys))
        assert states(read_results(unpruned, workspace))[5] == ["pending", "pending"]
    assert run_study(unpruned, workspace).counts()["complete"] == len(scripted.trained) == 14


@pytest.mark.parametrize(
    "change",
    [
        {"variants": {"whole": {"set": {DROPOUT: 0.9}}}},
        {"pruner": {"kind": "median", "first_epoch": 2}},
    ],
)
def test_a_pruned_run_is_finished_when_the_study_asks_for_it(scripted, workspace, change):
    scripted.dev = lambda plan: 1 - dropout(plan)
    keys = {"search": FIVE_FAIR_THEN_BAD_AND_GOOD, "pruner": MEDIAN}
    assert scripted.run(**keys).counts()["pruned"] == 1
    changed = read_study(write_study(workspace.root, **keys | change))
    assert read_results(changed, workspace).counts()["pending"] == 1
    assert run_study(changed, workspace).counts()["complete"] == 7


def test_turning_on_score_test_prunes_no_finished_run(scripted):
    scripted.dev = lambda plan: 1 - dropout(plan)
    scripted.run(search=FIVE_FAIR_THEN_BAD_AND_GOOD)
    assert len(scripted.run(search=FIVE_FAIR_THEN_BAD_AND_GOOD, pruner=MEDIAN, score_test=True).ranked) == 7


def test_hyperband_prunes_alike_after_a_resume(scripted, workspace, monkeypatch):
    monkeypatch.setattr("tests.study.helpers.EPOCHS", 9)
    scripted.dev = lambda plan: 1 - dropout(plan)
    choices, pruner = [0.1, 0.7, 0.2, 0.8, 0.6, 0.0, 0.9, 0.5], {"kind": "hyperband", "first_epoch": 1}
    whole = scripted.run(search={DROPOUT: choices}, pruner=pruner)
    assert whole.counts()["pruned"] > 0 and whole.ranked[0].label == "dropout=0.0"
    shutil.rmtree(workspace.runs)
    scripted.run(search={DROPOUT: choices[:4]}, pruner=pruner)
    assert states(scripted.run(search={DROPOUT: choices}, pruner=pruner)) == states(whole)


def test_workers_stop_a_real_run_and_leave_no_checkpoint(workspace, tiny_bert, monkeypatch):
    def stops_at(self, trial, epoch):
        return (trial.values[DROPOUT] == 0.2 and epoch.epoch == 2) or epoch.epoch == 3

    monkeypatch.setattr("lab.study.search.searches.Searches.stops_at", stops_at)
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    path = write_study(workspace.root, encoder=tiny_bert, search={DROPOUT: [0.1, 0.2]}, pruner="median")
    study = read_study(path, {"model.training.epochs": 3, "model.training.batch_size": 4})
    results = run_study(study, workspace, workers=2)
    assert states(results) == [["complete"], ["pruned"]]  # the last epoch is never a reason to stop
    [stopped] = results.trials[1].runs
    assert len(stopped.history) == 2 and not list(stopped.folder.path.glob("[!.]*"))


def test_tpe_keeps_to_its_minutes_across_commands(scripted, workspace):
    keys = {"search": {DROPOUT: {"low": 0, "high": 0.9}}, "sampler": tpe(50) | {"minutes": 5 / 60}}
    for _ in range(2):
        results = scripted.run(**keys)  # a scripted run takes two seconds
    assert len(scripted.trained) == 3
    assert read_results(results.study, workspace).counts() == {
        "complete": 3,
        "running": 0,
        "failed": 0,
        "pending": 0,
    }


def test_no_run_starts_after_the_commands_minutes(scripted, workspace, cli, mlflow_tree):
    path = write_study(workspace.root, seeds=[1, 2])
    result = cli("study", "run", path, "--max-minutes", 0)
    assert result.code == 0 and "2 pending" in result.out and not scripted.trained
    assert "RUNNING" not in mlflow_tree(workspace).statuses


def test_two_objectives_give_a_front(scripted, workspace, cli):
    shares = {0.1: (1, 0.2), 0.2: (0.5, 0.5), 0.3: (0.5, 0.2), 0.4: (0.2, 1), 0.5: (0.2, 0.5)}
    scripted.dev = lambda plan: dict(zip(("CITY", "PERSON"), shares[dropout(plan)], strict=True))
    objective = ["few_shot_macro_f1", "general_macro_f1"]
    keys = {"search": {DROPOUT: list(shares)}, "objective": objective, "sampler": tpe(5)}
    results = scripted.run(data={"few_shot_types": ["CITY"]}, **keys)
    assert [trial.label for trial in results.pareto_front] == ["dropout=0.1", "dropout=0.2", "dropout=0.4"]
    expected = [[trial.score(name).mean for name in objective] for trial in results.trials]
    assert [trial.values for trial in optuna_trials(workspace)] == expected
    assert cli("report", "trial.yaml").code == 0
    assert len((workspace.reports / "trial/tables/pareto.csv").read_text().splitlines()) == 1 + 3


def test_fresh_seeds_overrule_the_luckiest_trial(scripted, workspace, cli, mlflow_tree):
    def dev(plan):
        is_lucky = (dropout(plan), plan.settings.seed) == (0.4, 1)
        return 1 if is_lucky else 1 - dropout(plan)

    scripted.dev = dev
    finalists = {"trials": 2, "seeds": [11, 12]}
    path = write_study(workspace.root, search={DROPOUT: [0.2, 0.4, 0.8]}, finalists=finalists)
    assert json.loads(cli("study", "status", path, "--json").out)["pending"] == 7
    for _ in range(2):
        out = cli("study", "run", path).out
    assert len(scripted.trained) == 7 and re.search("“dropout=0.2” has the highest .* on fresh seeds", out)
    results = read_results(read_study(path), workspace)
    assert (results.ranked[0].label, results.deciding.ranked[0].label) == ("dropout=0.4", "dropout=0.2")
    assert [run.folder.has_weights for trial in results.final.ranked for run in trial.runs] == [1, 1, 0, 0]
    assert (
        len(optuna_trials(workspace)) == 3 and mlflow_tree(workspace).root.data.tags["best"] == "dropout=0.2"
    )
    assert (workspace.reports / "trial/tables/finalists.csv").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"finalists": {"seeds": [1, 2]}}, r"the search uses \[1\] too"),
        ({"pruner": "median", "objective": ["micro_f1", "macro_f1"]}, "two objectives"),
        ({"pruner": "medain"}, "Did you mean 'median'"),
        ({"objective": ["micro_f1", "few_shot_macro_f1"]}, "needs few-shot types"),
        ({"sampler": {"kind": "grid", "minutes": 5}}, "--max-minutes"),
    ],
)
def test_an_impossible_search_is_refused_before_training(scripted, keys, message):
    with pytest.raises(LabError, match=message):
        scripted.run(**keys)
    assert not scripted.trained


def test_optuna_dashboard_opens_the_journal(scripted, workspace):
    def read(address):
        try:
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{address}") as response:
                return json.load(response)
        except URLError:
            return None

    results = scripted.run(search={DROPOUT: [0.1, 0.2]})
    port, journal = servers.free_port(), StudyFolder(workspace, "trial").journal
    command = [Path(sys.executable).with_name("optuna-dashboard"), journal, "--port", str(port)]
    with servers.running(command) as dashboard:
        servers.wait_until(lambda: read("api/studies"), dashboard)
        shown = read("api/studies/0")
    assert shown["name"] == "trial/base"
    assert [each["values"] for each in shown["trials"]] == [
        [t.score("micro_f1").mean] for t in results.trials
    ]


@pytest.mark.parametrize("choices", [list(range(1, 34)), [f"{{name}} {number}" for number in range(33)]])
def test_a_long_list_is_weighed_quickly_and_rightly(tmp_path, choices):
    path = N if choices[0] == 1 else TEMPLATE
    search = {path: choices, DROPOUT: [0.1, 0.2, 0.3]}
    variant = read_study(write_study(tmp_path, search=search)).variants["base"]
    scored = [
        (Trial(variant="base", values=cell, runs={}), choices.index(cell[path]) % 11 + cell[DROPOUT])
        for cell in cells(search)
    ]
    began = time.process_time()
    assert importances(variant, scored)[path] > 0.9 and time.process_time() - began < 10


def test_the_journal_shows_a_list_of_numbers_as_ordered(scripted, workspace):
    scripted.run(search={DROPOUT: [0.4, 0.1], N: [3]})
    first, second = optuna_trials(workspace)
    assert (first.params, second.params) == ({DROPOUT: 0.4, N: 3}, {DROPOUT: 0.1, N: 3})
    assert (first.distributions[DROPOUT].low, first.distributions[DROPOUT].high) == (0.1, 0.4)
