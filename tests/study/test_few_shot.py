"""Type folds, trunks as runs of their own, and controls."""

import json
from collections import Counter
from contextlib import ExitStack

import pytest
import yaml

from lab.errors import LabError
from lab.study.executors import train_job
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.runner import run_study
from tests.study.helpers import DROPOUT, TEMPLATE, N, dropout, tpe, write_study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FOLDS = {"type_folds": 3, "data": {"shots": 2}, "model": {"trunk": True}, "objective": "macro_f1"}
ONE_TRUNK = {"data": {"few_shot_types": ["CITY"]}, "model": {"trunk": True}}
TYPES = ["CITY", "PERSON", "PROFESSION"]


def is_trunk(plan):
    return plan.settings.model.asked == "frequent"


class Workers:
    """Ends its jobs in the order of their start, and notes which were under way together."""

    def __init__(self, count):
        self.count, self.jobs, self.together = count, [], []

    @property
    def has_room(self):
        return len(self.jobs) < self.count

    def start(self, job, runs):
        self.jobs.append((job, runs))

    def wait(self, listen):
        self.together.append(["trunk" if is_trunk(job.plan) else "trial" for job, _ in self.jobs])
        return [train_job(*self.jobs.pop(0), listen)]

    def close(self):
        self.jobs.clear()


def test_each_type_is_scored_as_few_shot_on_a_trunk_that_never_saw_it(scripted, workspace, mlflow_tree):
    scripted.dev = lambda plan: {"CITY": 1, "PERSON": 1, "PROFESSION": float(is_trunk(plan))}
    results = scripted.run(seeds=[1, 2], **FOLDS)
    [trial] = results.trials
    assert results.counts() == {"complete": 6, "running": 0, "failed": 0, "pending": 0}
    assert [sorted(repeat.dev.types) for repeat in trial.repeats] == [TYPES, TYPES]
    assert trial.score("macro_f1").mean == pytest.approx(200 / 3)
    assert len(scripted.trained) == 9 and [run.role for run in results.needed] == ["trunk"] * 3
    for plan in (plan for plan in scripted.trained if not is_trunk(plan)):
        [held_out] = plan.corpus.few_shot_types
        seen = {mention.type for text in plan.trunk.labelled("train") for mention in text.mentions}
        assert seen == set(TYPES) - {held_out}
    tree = mlflow_tree(workspace)
    assert (len(tree.trials), len(tree.seeds)) == (1, 6)


@pytest.mark.parametrize("trunk", [True, False])
def test_folds_refuse_a_start_that_knows_their_types(workspace, trunk):
    start = yaml.safe_load(write_study(workspace.root).read_text())["base"]
    (workspace.root / "start.yaml").write_text(yaml.safe_dump(start))
    model = {"start_from": str(workspace.root / "start.yaml"), "trunk": trunk}
    study = read_study(write_study(workspace.root, **FOLDS | {"model": model}))
    with pytest.raises(LabError, match=r"start_from was trained on [A-Z]+, which type_folds"):
        read_results(study, workspace)


def test_folds_go_with_tpe_and_finalists(scripted, workspace):
    scripted.dev = lambda plan: 1 - dropout(plan)
    keys = {"search": {DROPOUT: [0.1, 0.5, 0.9]}, "sampler": tpe(2), "finalists": {"trials": 1, "seeds": [7]}}
    study = read_study(write_study(workspace.root, **keys, **FOLDS))
    assert read_results(study, workspace).counts()["pending"] == 9
    results = run_study(study, workspace)
    assert results.counts()["complete"] == 9 and results.best_trial is results.finalists[0]
    assert [(run.seed, run.fold) for run in results.best_trial.runs] == [(7, 0), (7, 1), (7, 2)]


@pytest.mark.parametrize("keys", [FOLDS, {"seeds": [1, 2, 3]}], ids=["folds", "seeds"])
def test_runs_of_one_validated_epoch_are_pruned_between_runs(scripted, workspace, monkeypatch, keys):
    monkeypatch.setattr("tests.study.helpers.EPOCHS", 1)
    scripted.dev = lambda plan: 1 - dropout(plan)
    for _ in range(2):
        results = scripted.run(
            search={DROPOUT: [0.3, 0.31, 0.32, 0.33, 0.34, 0.9, 0.0]}, pruner="median", **keys
        )
        assert [run.state for run in results.trials[5].runs] == ["complete", "complete", "pruned"]
        assert sum(not is_trunk(plan) for plan in scripted.trained) == 20
    assert results.best_trial.label == "dropout=0.0" and results.trials[5] not in results.ranked
    scripted.run(name="other", search={DROPOUT: [0.9]}, **keys)
    assert read_results(results.study, workspace).trials[5].is_pruned


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type_folds": 1}, "2 or more"),
        ({"type_folds": 4}, "4 folds need 4 types"),
        ({"objective": "general_macro_f1"}, "Choose macro_f1"),
        ({"data": {"few_shot_types": ["CITY"]}}, "Leave out data.few_shot_types"),
        ({"controls": ["padded"]}, "needs a longer wording"),
        ({"controls": ["paded"]}, "Did you mean 'padded'"),
        ({"controls": {"model.threshold": 0.1}}, "paths under model.questions"),
    ],
)
def test_an_impossible_design_is_refused(scripted, keys, message):
    with pytest.raises(LabError, match=message):
        scripted.run(**FOLDS | keys)
    assert not scripted.trained


def test_no_worker_waits_for_a_trunk_while_there_is_other_work(scripted, workspace):
    plain = {"plain": {"set": {"model.trunk": False, "model.types": "few_shot"}}}
    path = write_study(workspace.root, seeds=[1, 2], variants=plain, **ONE_TRUNK)
    results = run_study(path, workspace, executor=(workers := Workers(3)))
    assert workers.together[:2] == [["trunk", "trial", "trial"], ["trial"] * 3]
    assert results.counts()["complete"] == 4 and len(scripted.trained) == 5


def test_a_run_that_another_study_trains_is_left_for_last(scripted, workspace):
    def dev(plan):
        if plan.settings.seed == 3:
            held.close()
        return 0.5

    study, scripted.dev = read_study(write_study(workspace.root, seeds=[1, 2, 3])), dev
    with ExitStack() as held:
        held.enter_context(read_results(study, workspace).trials[0].runs[0].folder.lock())
        run_study(study, workspace)
    assert [plan.settings.seed for plan in scripted.trained] == [2, 3, 1]


def test_tpe_spends_no_trials_while_they_could_only_wait(scripted, workspace):
    def dev(plan):
        proposed.append(len(read_results(study, workspace).trials))
        return 0.5

    keys = {"search": {DROPOUT: {"low": 0, "high": 0.9}}, "sampler": tpe(6)}
    study, proposed, scripted.dev = read_study(write_study(workspace.root, **keys, **ONE_TRUNK)), [], dev
    assert run_study(study, workspace, executor=Workers(3)).counts()["complete"] == 6
    assert proposed[:2] == [2, 3]


def test_a_failed_trunk_is_tried_once_and_fails_its_runs(scripted, workspace, cli):
    def dev(plan):
        tries.append(plan)
        raise LabError("The loss is NaN.")

    tries, scripted.dev = [], dev
    path = write_study(workspace.root, seeds=[1, 2, 3], **ONE_TRUNK)
    result = cli("study", "run", path)
    assert result.code == 1 and "seed 1 and 2 more: Its trunk" in result.err and len(tries) == 1
    scripted.dev = lambda plan: 1
    assert cli("study", "run", path).code == 0
    assert "dev general macro F1 100.0" in cli("study", "status", path).out


@pytest.mark.parametrize("trunk_score", [0, None], ids=["scores 0", "fails"])
def test_tpe_keeps_its_budget_while_the_trunk_is_of_no_use(scripted, trunk_score):
    scripted.dev = lambda plan: 1.0 * trunk_score
    counts = scripted.run(search={DROPOUT: {"low": 0, "high": 0.9}}, sampler=tpe(8), **ONE_TRUNK).counts()
    assert (counts["failed"], counts["pending"]) == (3, 5)


def test_a_trunk_that_scored_zero_is_not_adapted(workspace, tiny_bert, cli):
    untrained = {"trunk": {"training": {"epochs": 1, "learning_rate": 1e-9, "head_learning_rate": 1e-9}}}
    path = write_study(workspace.root, encoder=tiny_bert, seeds=[1, 2], **ONE_TRUNK | {"model": untrained})
    result = cli("study", "run", path)
    assert result.code == 1 and result.err.count("scored 0.0 on dev") == 1
    assert len(list(workspace.runs.glob("*/run.json"))) == 1
    assert json.loads(cli("study", "status", path, "--json").out)["failed"] == 2


def test_a_new_control_leaves_the_finalists_in_place(scripted, workspace):
    keys = {"search": {DROPOUT: [0.1, 0.2]}, "finalists": {"trials": 1, "seeds": [7]}}
    best = scripted.run(**keys).best_trial
    results = read_results(read_study(write_study(workspace.root, controls=["empty"], **keys)), workspace)
    assert results.best_trial.trial == best.trial and results.counts()["pending"] == 2 and not results.is_over


def test_controls_are_never_the_best_and_keep_no_weights(scripted, workspace, tiny_bert):
    scripted.dev = lambda plan: 1 if plan.settings.model.questions.is_control else 0.5
    own = {"own": {"set": {"model.questions.pad_to": 40}, "search": {}}}
    search = {TEMPLATE: ["keyword", "examples"], N: [1, 2]}
    results = scripted.run(encoder=tiny_bert, search=search, controls=True, variants=own, keep_weights="all")
    variants = results.study.variants
    assert list(variants) == ["base", "own", "empty", "swapped", "padded", "absent_terms"]
    padded, absent = (variants[name].settings({}).model.questions for name in ("padded", "absent_terms"))
    assert (padded.template, padded.pad_to["template"], padded.pad_to["n"]) == ("keyword", "examples", 2)
    assert (absent.template, absent.n) == ("examples", 2)
    assert results.best_trial.trial.variant == "base"
    kept = Counter(trial.trial.variant for trial in results.trials if trial.runs[0].folder.has_weights)
    assert kept == {"base": 3}


@pytest.mark.parametrize(
    ("controls", "names"),
    [
        (True, ["empty", "swapped", "absent_terms"]),
        (["swapped"], ["swapped"]),
        ({"kinds": ["padded"], "model.questions.pad_to": 80}, ["padded"]),
    ],
)
def test_controls_can_be_chosen(tmp_path, controls, names):
    assert list(read_study(write_study(tmp_path, controls=controls)).variants) == ["base", *names]


def test_a_control_holds_where_the_whole_model_is_searched(tmp_path):
    study = read_study(write_study(tmp_path, search={"model": [{"kind": "joint"}]}, controls=["empty"]))
    [point] = study.points_to_check(control := study.variants["empty"])
    assert control.settings(point).model.questions.control == "empty"


@pytest.mark.parametrize("sampler", ["grid", tpe(3)])
def test_sets_of_wordings_can_be_searched(scripted, sampler):
    sets = ["keyword", ["keyword", "examples"], ["keyword", {"template": "examples", "n": 1}]]
    results = scripted.run(search={TEMPLATE: sets}, sampler=sampler, controls=["swapped"])
    assert len({plan.id for plan in scripted.trained}) == results.counts()["complete"] == 4
