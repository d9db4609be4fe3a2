import json
import shutil
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import pytest
from sqlalchemy import make_url

from lab.errors import LabError
from lab.files import write_text
from lab.study.file import read_study
from lab.study.runner import run_study, sync_study
from lab.study.tracking import database
from lab.study.tracking.artifacts import attach
from lab.study.tracking.mirror import Mirror
from lab.study.tracking.searches import log_search
from lab.workspace import Workspace
from tests.study.helpers import DROPOUT, TEMPLATE, N, write_odd_corpus, write_study

ODD_TYPES = ["C++", "C#", "org:political", "ตำแหน่ง", "ตำแหน้ง", "A_B & 5%", "a/b", "..", "Город"]


def test_a_run_shows_its_best_epoch_and_a_trial_the_mean(scripted, workspace, mlflow_tree):
    scripted.dev = lambda plan: 1 / plan.settings.seed
    [result] = scripted.run(seeds=[1, 2], score_test=True).trials
    tree = mlflow_tree(workspace)
    [seed], [trial] = [run for run in tree.seeds if run.info.run_name == "T1 seed 1: base"], tree.trials
    assert seed.data.metrics["dev/micro_f1"] == seed.data.metrics["dev_f1_by_type/CITY"] == 100
    assert seed.data.metrics["test/micro_f1"] == result.records[0].test.micro_f1
    assert seed.data.params["model.training.epochs"] == "2"
    curve = tree.client.get_metric_history(seed.info.run_id, "curves/dev_micro_f1")
    assert [(point.step, point.value) for point in curve] == [
        (epoch.epoch, epoch.dev["micro_f1"]) for epoch in result.records[0].history
    ]
    mean = result.score("micro_f1").mean
    assert trial.data.metrics["objective"] == tree.root.data.metrics["objective"] == mean < 100
    folder = Path(tree.client.download_artifacts(seed.info.run_id, "", workspace.root / "mlruns"))
    assert json.loads((folder / "questions.json").read_bytes()) == result.records[0].questions
    predictions = result.runs[0].folder.predictions_file("dev")
    assert (folder / "predictions" / predictions.name).read_bytes() == predictions.read_bytes()


def test_a_trial_has_a_short_name_its_searched_values_mean_curves_and_a_duration(
    scripted, workspace, mlflow_tree
):
    scripted.dev = lambda plan: 1 / plan.settings.seed
    results = scripted.run(seeds=[1, 2], search={TEMPLATE: ["examples"], N: [1, 2]})
    tree = mlflow_tree(workspace)
    trials = {run.info.run_name: run for run in tree.trials}
    assert trials.keys() == {"T1 examples, n=1", "T2 examples, n=2"}
    second = trials["T2 examples, n=2"]
    assert (second.data.params["template"], second.data.params["n"]) == ("examples", "2")
    assert "seed" not in second.data.params and second.data.tags["setting"] == results.trials[1].label
    curve = tree.client.get_metric_history(second.info.run_id, "curves/dev_micro_f1")
    by_seed = [[epoch.dev["micro_f1"] for epoch in record.history] for record in results.trials[1].records]
    assert [point.value for point in curve] == list(map(fmean, zip(*by_seed, strict=True)))
    seconds = [
        {(run.info.end_time - run.info.start_time) / 1000 for run in runs}
        for runs in (tree.seeds, tree.trials, [tree.root])
    ]
    assert seconds == [{2}, {4}, {8}]


def test_type_folds_show_as_one_trial(scripted, workspace, mlflow_tree):
    base = {
        "data": {"path": "corpus", "language": "ru", "shots": 2},
        "model": {"kind": "one_pass", "encoder": "some/encoder", "trunk": True},
    }
    [result] = scripted.run(base=base, type_folds=3, seeds=[1, 2], objective="macro_f1").trials
    tree = mlflow_tree(workspace)
    [trial] = tree.trials
    assert trial.data.metrics["objective"] == result.score("macro_f1").mean
    assert sum(key.startswith("dev_f1_by_type/") for key in trial.data.metrics) == 3
    names = {f"T1 seed {seed}, fold {fold}: base" for seed in (1, 2) for fold in (1, 2, 3)}
    assert {run.info.run_name for run in tree.seeds} == names


def test_a_users_views_outlast_sync_and_the_scoring_of_test(scripted, workspace, mlflow_tree, cli):
    def artifact(run, path):
        return Path(tree.client.download_artifacts(run.info.run_id, path)).read_text()

    best = scripted.run().best_run
    report = workspace.reports / "trial"
    for name in (
        "index.html",
        "old.csv",
        *(f"attention/{best.id}/{view}-view.html" for view in ("head", "model")),
    ):
        write_text(report / name, "the report's")
    write_text(own := workspace.root / "head-view.html", "the user's")
    assert cli("study", "sync", "trial.yaml").code == 0
    assert attach(workspace, best.id, [own], "attention") == 1
    (report / "old.csv").unlink()
    scripted.run(score_test=True)
    assert cli("study", "sync", "trial.yaml").code == 0
    tree = mlflow_tree(workspace)
    [seed] = tree.seeds
    assert "test/micro_f1" in seed.data.metrics
    assert artifact(seed, "attention/head-view.html") == "the user's"
    assert (
        artifact(seed, "attention/model-view.html")
        == artifact(tree.root, "report/index.html")
        == "the report's"
    )
    assert "report/old.csv" not in [
        file.path for file in tree.client.list_artifacts(tree.root.info.run_id, "report")
    ]
    scripted.run()
    assert "test/micro_f1" not in mlflow_tree(workspace).seeds[0].data.metrics


def test_a_study_runs_without_mlflow_and_sync_logs_it_later(scripted, workspace, mlflow_tree):
    with patch("lab.study.tracking.link.find_spec", return_value=None), pytest.warns(UserWarning) as notes:
        results = scripted.run(seeds=[1, 2])
    assert sum("MLflow is not installed" in str(note.message) for note in notes) == 1
    assert not database.study_experiments(database.connect(workspace))
    sync_study(results.study, workspace)
    assert len(mlflow_tree(workspace).seeds) == 2


def test_mlflow_catches_up_after_an_outage(scripted, workspace, mlflow_tree, monkeypatch):
    def log_json(*arguments):
        if len(scripted.trained) == 2 and not any("MLflow" in note for note in notes):
            raise ConnectionError("refused")
        real(*arguments)

    real, notes = Mirror._log_json, []
    monkeypatch.setattr(Mirror, "_log_json", log_json)
    run_study(write_study(workspace.root, search={DROPOUT: [0.1, 0.2, 0.3]}), workspace, on_note=notes.append)
    tree = mlflow_tree(workspace)
    assert "No result is lost" in notes[-1] and (len(tree.seeds), tree.statuses) == (3, {"FINISHED"})
    assert all(len(tree.client.list_artifacts(run.info.run_id)) == 3 for run in tree.seeds)


def test_a_search_for_wordings_replaces_its_last_run(workspace):
    for scores in [1.0], [2.0, 3.0]:
        log_search(workspace, "searches", "mine", {"shots": "5"}, {"Город": scores}, [])
    client = database.connect(workspace)
    [run] = database.all_runs(client, client.get_experiment_by_name("searches").experiment_id)
    assert [point.value for point in client.get_metric_history(run.info.run_id, "Город")] == [2, 3]


@pytest.mark.parametrize("folder", ["Мои опыты", "100% #1", "a%20b"])
def test_the_database_is_where_sqlalchemy_will_look(tmp_path, folder):
    file = tmp_path / folder / "mlflow.db"
    assert make_url(database.database_uri(file)).database == str(file)


def test_any_type_gets_a_key_of_its_own(scripted, workspace, mlflow_tree):
    scripted.run(corpus=write_odd_corpus(workspace.root / "odd", ODD_TYPES))
    [seed] = mlflow_tree(workspace).seeds
    keys = [key for key in seed.data.metrics if key.startswith("dev_f1_by_type/")]
    assert len(keys) == len(ODD_TYPES) and "dev_f1_by_type/Город" in keys
    assert not any(":" in key for key in keys)


def test_sync_rebuilds_a_copy_that_has_neither_database_nor_corpus(
    scripted, workspace, mlflow_tree, tmp_path_factory
):
    [trial] = scripted.run(seeds=[1, 2]).trials
    trial.runs[0].folder.predictions_file("dev").unlink()  # which must not keep the others out
    other = Workspace(tmp_path_factory.mktemp("other") / "мой проект 100%")
    shutil.copytree(workspace.root, other.root, ignore=shutil.ignore_patterns("mlruns", "corpus"))
    sync_study(read_study(other.root / "trial.yaml"), other)
    assert len(scripted.trained) == len(mlflow_tree(other).seeds) == 2


def test_a_damaged_database_is_named(scripted, workspace):
    database.database_file(workspace).write_text("not a database")
    with pytest.raises(LabError, match="delete it"):
        scripted.run()


def test_the_ui_needs_a_study(cli):
    result = cli("ui")
    assert result.code == 1 and "lab study run" in result.err
