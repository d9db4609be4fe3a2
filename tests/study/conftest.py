import shutil
from types import SimpleNamespace

import pytest

from lab.study.file import read_study
from lab.study.runner import run_study
from lab.study.tracking import database
from lab.workspace import Workspace
from tests.study.helpers import skip_drawing, write_run, write_study


@pytest.fixture(autouse=True)
def _undrawn(monkeypatch):
    skip_drawing(monkeypatch)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """MLflow's migrations take seconds, so tests copy their result."""
    workspace = Workspace(tmp_path_factory.mktemp("empty"))
    database.connect(workspace)
    return database.database_file(workspace)


@pytest.fixture
def workspace(tmp_path, empty_database, tiny_corpus):
    shutil.copytree(tiny_corpus, tmp_path / "corpus")
    (tmp_path / "mlruns").mkdir()
    shutil.copy(empty_database, tmp_path / "mlruns")
    return Workspace(tmp_path)


@pytest.fixture
def scripted(monkeypatch, workspace):
    """Studies whose runs get the scores of `dev` and `test`, functions of the plan, without training."""

    def execute(plan, runs, progress, on_epoch, **options):
        progress("training", 0.5)
        folder = write_run(plan, runs, script.dev(plan), script.test(plan), on_epoch)
        script.trained.append(plan)
        return folder

    def run(**keys):
        return run_study(read_study(write_study(workspace.root, **keys)), workspace)

    script = SimpleNamespace(trained=[], dev=lambda plan: 0.5, test=lambda plan: 0.5, run=run)
    monkeypatch.setattr("lab.runs.execution.execute", execute)
    monkeypatch.setattr("lab.runs.execution.check_run", lambda *_: None)
    return script


@pytest.fixture
def mlflow_tree():
    """The active MLflow runs of a study, as its one root, the trials under it, and the seeds under those."""

    def read(workspace, name="trial", server=None):
        client = database.connect(workspace, server)
        runs = database.all_runs(client, client.get_experiment_by_name(name).experiment_id)

        def under(parents):
            return [run for run in runs if run.data.tags.get("mlflow.parentRunId") in parents]

        [root] = under([None])
        trials = under([root.info.run_id])
        seeds = under([trial.info.run_id for trial in trials])
        assert len(runs) == 1 + len(trials) + len(seeds)
        statuses = {run.info.status for run in runs}
        return SimpleNamespace(client=client, root=root, trials=trials, seeds=seeds, statuses=statuses)

    return read
