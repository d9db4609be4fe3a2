"""MLflow's UI, served for one workspace."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

from mlflow.server.constants import (
    ARTIFACT_ROOT_ENV_VAR,
    BACKEND_STORE_URI_ENV_VAR,
    REGISTRY_STORE_URI_ENV_VAR,
)

from lab.errors import LabError
from lab.study.folder import StudyFolder
from lab.study.tracking import database
from lab.study.tracking.entries import page_of
from lab.workspace import Workspace

HOST = "127.0.0.1"  # the UI has no login


@dataclass(frozen=True)
class Server:
    links: dict[str, str]  # by study, the latest first
    wait: Callable[[], None]  # blocks for as long as the server runs


@contextmanager
def serve_ui(workspace: Workspace, port: int = 5000) -> Iterator[Server]:
    """Start the UI, give it once it answers, and stop it on leaving."""
    if not database.database_file(workspace).exists():
        raise LabError(
            f"{workspace.mlruns} holds no studies yet. Run `lab study run STUDY.yaml` or `lab demo`."
        )
    _check_free(port)
    client = database.connect(workspace)
    links = {}
    for experiment in database.study_experiments(client):
        with StudyFolder(workspace, experiment.tags[database.STUDY_TAG]).lock_if_free() as is_free:
            if is_free:
                database.close_interrupted(client, experiment.experiment_id)
        links[experiment.name] = f"http://{HOST}:{port}/{page_of(experiment.experiment_id)}"

    app = "lab.study.tracking.app:app"
    command = [sys.executable, "-m", "uvicorn", app, "--host", HOST, "--port", str(port)]
    uri = database.database_uri(database.database_file(workspace))
    environment = os.environ | {
        BACKEND_STORE_URI_ENV_VAR: uri,
        REGISTRY_STORE_URI_ENV_VAR: uri,
        ARTIFACT_ROOT_ENV_VAR: database.artifact_root(workspace),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # the lab has no use for its job runners
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, env=environment, cwd=workspace.mlruns, stdout=log, stderr=log) as process,
    ):

        def wait() -> None:
            if process.wait():
                log.seek(0)
                raise LabError(f"MLflow's UI stopped:\n{log.read()[-2000:].decode(errors='replace')}")

        try:
            while not answers(port):
                if process.poll() is not None:
                    wait()
                    raise LabError("MLflow's UI stopped before it was ready.")
                time.sleep(0.2)
            yield Server(links or {"MLflow": f"http://{HOST}:{port}/"}, wait)
        finally:
            process.terminate()


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise LabError(
            f"Cannot listen on {HOST}:{port}: {cause}. Choose another port with --port."
        ) from error


def answers(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=2)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
