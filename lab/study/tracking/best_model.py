"""A study's best model in MLflow, where the registry and `mlflow models serve` can take it."""

from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri

from lab.runs.folder import RunFolder
from lab.study.tracking.artifacts import delete_artifacts

NAME = "model"
_TRAINING = "lab.training"  # which training of which run gave the weights


def log_best_model(client: MlflowClient, experiment: str, run: RunFolder, mlflow_run: str) -> None:
    """Weights are large, so they are copied once, and a beaten model's go unless it has been registered."""
    training = sha256(run.record.model_dump_json(include={"id", "seconds", "history"}).encode()).hexdigest()
    logged = [model for model in client.search_logged_models([experiment]) if _TRAINING in model.tags]
    whole = (model for model in logged if model.status == LoggedModelStatus.READY)
    if not (best := next((model for model in whole if model.tags[_TRAINING] == training), None)):
        best = client.create_logged_model(experiment, NAME, mlflow_run, {_TRAINING: training})
        _write(client, best, run)
        client.finalize_logged_model(best.model_id, LoggedModelStatus.READY)
    outputs = client.get_run(mlflow_run).outputs
    if not any(output.model_id == best.model_id for output in (outputs.model_outputs if outputs else ())):
        client.log_outputs(mlflow_run, [LoggedModelOutput(best.model_id, step=0)])
    for model in logged:
        if model.model_id != best.model_id and not _is_registered(client, model):
            delete_artifacts(client, model.artifact_location)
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
