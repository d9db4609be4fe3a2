"""A workspace's MLflow database: made safely, and repaired after a move or a kill."""

import logging
import os
import re
import sqlite3
from collections.abc import Container
from contextlib import closing
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import URL, make_url

from lab.errors import LabError
from lab.study.servers import Address
from lab.workspace import Workspace

STUDY_TAG = "lab.study"  # marks the experiments that the lab made
KEY = "lab.key"  # which study, trial or run of the lab an MLflow run stands for
STUDY_KEY = "study"
_MODEL_PATHS = (
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)

_login: dict[str, tuple[str, str | None]] = {}  # by variable: what the last URL put there, and what it hid


def database_uri(database: Path) -> str:
    """Spelt by SQLAlchemy itself, since 2.1 decodes a percent-encoded path and 2.0 doesn't."""
    path = database.resolve().as_posix()
    uri = URL.create("sqlite", database=path).render_as_string()
    if make_url(uri).database != path:
        raise LabError(f"SQLAlchemy cannot open {path}. Rename the folder, or run: pip install -U sqlalchemy")
    return uri


def database_file(workspace: Workspace) -> Path:
    return workspace.mlruns / "mlflow.db"


def artifact_root(workspace: Workspace) -> str:
    return (workspace.mlruns.resolve() / "artifacts").as_uri()


def connect(workspace: Workspace, server: Address | None = None) -> MlflowClient:
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    if server:
        return _connect_to(server)
    database = database_file(workspace)
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_suffix(".lock")):
        if not database.exists():
            _create(database, artifact_root(workspace))
        try:
            _point_artifacts_here(database, artifact_root(workspace))
        except sqlite3.DatabaseError as error:
            raise LabError(
                f"Cannot open MLflow's database {database}: {error}. It is only an index: "
                "if it is damaged, delete it, and `lab study sync` rebuilds it from the run folders."
            ) from error
    return MlflowClient(database_uri(database), database_uri(database))


def _connect_to(server: Address) -> MlflowClient:
    _log_in(server)
    # By default, each call to a server that is down holds the study up for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)
    return MlflowClient(server.url, server.url)


def _log_in(server: Address) -> None:
    """MLflow quotes its URL in errors and logs, so the login goes by the variables that it reads instead."""
    while _login:  # one server's login must not be sent to the next
        name, (ours, hidden) = _login.popitem()
        if os.environ.get(name) == ours:
            del os.environ[name]
            os.environ.update({} if hidden is None else {name: hidden})
    for name, value in (
        ("MLFLOW_TRACKING_USERNAME", server.user),
        ("MLFLOW_TRACKING_PASSWORD", server.password),
    ):
        if value:
            _login[name] = value, os.environ.get(name)
            os.environ[name] = value


def _create(database: Path, artifacts: str) -> None:
    """Under a temporary name, because a kill during the migrations leaves a file that can't be opened."""
    for leftover in database.parent.glob(".creating-*"):
        leftover.unlink()
    temporary = database.with_name(f".creating-{uuid4().hex}.db")  # MLflow caches engines by their path
    SqlAlchemyStore(database_uri(temporary), artifacts).engine.dispose()
    temporary.replace(database)


def _point_artifacts_here(database: Path, root: str) -> None:
    """MLflow stores absolute paths and has no call to change them, so a move would lose the files."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        experiments = connection.execute(
            "SELECT experiment_id, artifact_location, value FROM experiments "
            "JOIN experiment_tags USING (experiment_id) WHERE key = ?",
            (STUDY_TAG,),
        )
        for experiment, old, study in experiments.fetchall():
            if old != (new := f"{root}/{quote(study)}"):
                connection.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", (new, experiment)
                )
                connection.execute(
                    "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts' "
                    "WHERE experiment_id = ?",
                    (new, experiment),
                )
                for table, column in _MODEL_PATHS:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column}, :old || '/') = 1",
                        {"old": old, "new": new},
                    )


def experiment_of(client: MlflowClient, study: str, artifacts: str | None) -> str:
    """The id of a study's experiment, which is made or brought back from the bin if need be."""
    experiment = client.get_experiment_by_name(study)
    if experiment is None:
        return client.create_experiment(
            study, artifacts and f"{artifacts}/{quote(study)}", {STUDY_TAG: study}
        )
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def study_experiments(client: MlflowClient) -> list[Experiment]:
    return [experiment for experiment in client.search_experiments() if STUDY_TAG in experiment.tags]


def all_runs(client: MlflowClient, experiment: str, condition: str = "") -> list[Run]:
    page = client.search_runs([experiment], condition)
    runs = list(page)
    while page.token:
        page = client.search_runs([experiment], condition, page_token=page.token)
        runs += page
    return runs


def runs_with_key(client: MlflowClient, experiment: str, key: str) -> list[Run]:
    return all_runs(client, experiment, f"tags.`{KEY}` = '{key}'") if re.fullmatch(r"[\w-]+", key) else []


def close_interrupted(client: MlflowClient, experiment: str, live: Container[str] = ()) -> None:
    """A killed process leaves its runs RUNNING. `live` has the keys of those that really are."""
    for run in all_runs(client, experiment, "attributes.status = 'RUNNING'"):
        if (key := run.data.tags.get(KEY)) and key not in live:
            client.set_terminated(run.info.run_id, "KILLED")
