"""A real PostgreSQL and a real MLflow server on loopback, each with its data in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from lab.study.tracking.database import database_uri
from lab.study.tracking.server import HOST, answers

PASSWORD = "s3cret/@ pa55"


def free_port():
    with socket.create_server((HOST, 0)) as taken:
        return taken.getsockname()[1]


def wait_until(is_ready, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.1)


@contextmanager
def running(command, stop=signal.SIGKILL, **options):
    """A process and its children, all stopped on leaving."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, stop)


@contextmanager
def postgresql():
    """The URL of a server that asks for a password."""
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
        *filter(None, [shutil.which("initdb")]),
    ]
    if not found:
        (pytest.fail if os.environ.get("LAB_REQUIRE_POSTGRESQL") else pytest.skip)(
            "PostgreSQL is not installed"
        )
    programs, port = Path(found[-1]).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        create = [programs / "initdb", "-D", "data", "-U", "lab", "--pwfile", "password", "--no-sync"]
        subprocess.run([*create, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"], check=True, **options)
        serve = [programs / "postgres", "-D", "data", "-F", "-k", "", "-h", HOST, "-p", str(port)]
        with running(serve, signal.SIGQUIT, stderr=subprocess.DEVNULL, **options) as process:
            ask = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
            wait_until(lambda: subprocess.run(ask).returncode == 0, process)
            yield f"postgresql://lab:{quote(PASSWORD, safe='')}@{HOST}:{port}/postgres"


@contextmanager
def mlflow_server(folder, empty_database):
    """The URL of a server that keeps the artifacts itself. It has no login, and ignores this one."""
    port, database = free_port(), Path(shutil.copy(empty_database, folder))
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    command += [
        "--backend-store-uri",
        database_uri(database),
        "--allowed-hosts",
        f"{HOST}:{port}",
        "--artifacts-destination",
        folder / "artifacts",
    ]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        (folder / "log").open("w") as log,
        running(command, env=environment, cwd=folder, stdout=log, stderr=log) as process,
    ):
        wait_until(lambda: answers(port), process)
        yield f"http://lab:{quote(PASSWORD, safe='')}@{HOST}:{port}"


def assert_no_password(*places):
    """In these texts, or in the files under these folders."""
    for place in places:
        files = [path for path in place.rglob("*") if path.is_file()] if isinstance(place, Path) else []
        for content in [file.read_bytes() for file in files] or [place.encode()]:
            assert b"s3cret" not in content and b"pa55" not in content
