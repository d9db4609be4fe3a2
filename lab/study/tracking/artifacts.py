"""Adding files to what MLflow already shows of a study."""

from collections.abc import Sequence
from pathlib import Path

from mlflow import MlflowClient
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from lab.study.results import StudyResults
from lab.study.servers import Address
from lab.study.tracking import database
from lab.workspace import Workspace

_REPORT, _ATTENTION = "report", "attention"


def attach(
    workspace: Workspace, run: str, files: Sequence[Path], folder: str, server: Address | None = None
) -> int:
    """Log the files under `folder` in every study that has this run, and tell in how many."""
    if not server and not database.database_file(workspace).exists():
        return 0
    client = database.connect(workspace, server)
    mirrors = [
        mirror
        for experiment in database.study_experiments(client)
        for mirror in database.runs_with_key(client, experiment.experiment_id, run)
    ]
    for mirror in mirrors:
        for file in files:
            client.log_artifact(mirror.info.run_id, str(file), folder)
    return len(mirrors)


def log_report(results: StudyResults, folder: Path, server: Address | None) -> None:
    """The report replaces the last one. Its views, in `attention/RUN/`, never replace a user's own."""
    client = database.connect(results.workspace, server)
    if not (experiment := client.get_experiment_by_name(results.study.name)):
        return
    for root in database.runs_with_key(client, experiment.experiment_id, database.STUDY_KEY):
        if client.list_artifacts(root.info.run_id, _REPORT):
            delete_artifacts(client, root.info.artifact_uri, _REPORT)
        client.log_artifacts(root.info.run_id, str(folder), _REPORT)
    for views in folder.rglob(f"{_ATTENTION}/*/"):
        for run in database.runs_with_key(client, experiment.experiment_id, views.name):
            there = {Path(file.path).name for file in client.list_artifacts(run.info.run_id, _ATTENTION)}
            for page in views.glob("*.html"):
                if page.name not in there:
                    client.log_artifact(run.info.run_id, str(page), _ATTENTION)


def delete_artifacts(client: MlflowClient, location: str, path: str | None = None) -> None:
    get_artifact_repository(location, tracking_uri=client.tracking_uri).delete_artifacts(path)
