"""The files that MLflow holds of a study: its report, attention views and best model."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri

from lab.runs.folder import RunFolder
from lab.study.results import StudyResults
from lab.study.servers import Address
from lab.study.tracking import database
from lab.workspace import Workspace

_REPORT, _ATTENTION = "report", "attention"
_MODEL = "model"
_TRAINING = "lab.training"  # which training of which run gave the weights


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
            _delete_artifacts(client, root.info.artifact_uri, _REPORT)
        client.log_artifacts(root.info.run_id, str(folder), _REPORT)
    for views in folder.rglob(f"{_ATTENTION}/*/"):
        for run in database.runs_with_key(client, experiment.experiment_id, views.name):
            there = {Path(file.path).name for file in client.list_artifacts(run.info.run_id, _ATTENTION)}
            for page in views.glob("*.html"):
                if page.name not in there:
                    client.log_artifact(run.info.run_id, str(page), _ATTENTION)


def _delete_artifacts(client: MlflowClient, location: str, path: str | None = None) -> None:
    get_artifact_repository(location, tracking_uri=client.tracking_uri).delete_artifacts(path)


def log_best_model(client: MlflowClient, experiment: str, run: RunFolder, mlflow_run: str) -> None:
    """Weights are large, so they are copied once, and a beaten model's go unless it has been registered."""
    training = sha256(run.record.model_dump_json(include={"id", "seconds", "history"}).encode()).hexdigest()
    logged = [model for model in client.search_logged_models([experiment]) if _TRAINING in model.tags]
    whole = (model for model in logged if model.status == LoggedModelStatus.READY)
    if not (best := next((model for model in whole if model.tags[_TRAINING] == training), None)):
        best = client.create_logged_model(experiment, _MODEL, mlflow_run, {_TRAINING: training})
        _write(client, best, run)
        client.finalize_logged_model(best.model_id, LoggedModelStatus.READY)
    outputs = client.get_run(mlflow_run).outputs
    if not any(output.model_id == best.model_id for output in (outputs.model_outputs if outputs else ())):
        client.log_outputs(mlflow_run, [LoggedModelOutput(best.model_id, step=0)])
    for model in logged:
        if model.model_id != best.model_id and not _is_registered(client, model):
            _delete_artifacts(client, model.artifact_location)
            client.delete_logged_model(model.model_id)


def _write(client: MlflowClient, model: LoggedModel, run: RunFolder) -> None:
    from mlflow.models import Model

    from lab.study.tracking.pyfunc import save_pyfunc  # slow to import

    description = Model(model.artifact_location, model.source_run_id, model_id=model.model_id)
    if is_local_uri(model.artifact_location, is_tracking_or_registry_uri=False):
        folder = Path(local_file_uri_to_path(model.artifact_location))
        folder.parent.mkdir(parents=True, exist_ok=True)
        save_pyfunc(run.path, folder, description)
        return
    with TemporaryDirectory(prefix=".upload-", dir=run.path.parent) as scratch:  # /tmp may be too small
        save_pyfunc(run.path, Path(scratch, "artifacts"), description)
        client.log_model_artifacts(model.model_id, str(Path(scratch, "artifacts")))


def _is_registered(client: MlflowClient, model: LoggedModel) -> bool:
    """Under any of the addresses that it has."""
    conditions = f"run_id = '{model.source_run_id}'", f"source_path LIKE '%{model.model_id}%'"
    return any(client.search_model_versions(condition, max_results=1) for condition in conditions)
