"""Workers as Slurm jobs, through dask-jobqueue. A site's own choices go in its `jobqueue.yaml`."""

import getpass
import logging
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import Client, Security, Status

from lab.errors import LabError
from lab.study.cluster.executor import GPU, DaskExecutor
from lab.workspace import Workspace

_DEFAULTS = {"name": "mrc-lab", "cores": 4, "memory": "32GiB", "walltime": "04:00:00"}
_ONE_GPU = "--gres=gpu:1"
_GPU_OPTION = re.compile(r"(^|\s)(--gres(?!-)|--gpus|--tres-per-task\S*gpu|-G)")
_NO_PAGES = "127.0.0.1:0"  # Dask always opens a port for HTTP. It stays on loopback, with no routes
_SECONDS_BETWEEN_LOOKS_AT_JOBS = 20


class SlurmExecutor(DaskExecutor):
    """Keeps `count` jobs in the queue, and cancels them on closing.

    Whoever can talk to Dask can run code as the user, so all talk is under TLS, with keys made for this
    command that only the user can read.
    """

    def __init__(self, workspace: Workspace, count: int) -> None:
        if count < 1:
            raise LabError(f"--slurm needs 1 or more workers, not {count}.")
        if not shutil.which("sbatch"):
            raise LabError("--slurm needs Slurm's sbatch, which is not on the PATH. Run it on a login node.")
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._count, self._logs = count, workspace.runs.resolve() / "slurm"
        self._logs.mkdir(parents=True, exist_ok=True)
        self._connected: set[str] = set()  # the jobs whose workers ever did
        self._next_look_at_jobs = 0.0
        self.waiting = "waiting for Slurm to start a worker"
        with ExitStack() as stack:
            keys = stack.enter_context(TemporaryDirectory(prefix=".keys-", dir=self._logs))
            self._cluster = stack.enter_context(_cluster(self._logs, _new_keys(Path(keys))))
            super().__init__(stack.enter_context(Client(self._cluster, set_as_default=False)))
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._resources:
            super().close()

    def _look_at_workers(self) -> None:
        super()._look_at_workers()
        by_name = dict(self._cluster.workers)
        jobs = list(by_name.values())
        self._connected |= {job.job_id for name, job in by_name.items() if name in self._workers}
        if jobs and all(job.refusal for job in jobs):
            raise LabError(
                f"Slurm refused a worker's job: {jobs[0].refusal}\n"
                "Set the queue, account and limits in ~/.config/dask/jobqueue.yaml."
            )
        if time.monotonic() >= self._next_look_at_jobs:
            self._next_look_at_jobs = time.monotonic() + _SECONDS_BETWEEN_LOOKS_AT_JOBS
            ids = {job.job_id for job in jobs}
            if ids and not self._workers and ids.isdisjoint(self._connected) and _have_ended(ids):
                raise LabError(
                    f"Slurm's jobs ended before any worker connected. See their logs in {self._logs}."
                )
            self._cluster.scale(jobs=self._count)  # again and again, to replace those at their time limit


def _have_ended(jobs: set[str]) -> bool:
    ask = ["squeue", "--noheader", "--format=%i", f"--user={getpass.getuser()}"]
    queue = subprocess.run(ask, capture_output=True, text=True)
    return queue.returncode == 0 and jobs.isdisjoint(queue.stdout.split())


def _new_keys(folder: Path) -> Security:
    """As files, which the workers read from the shared folder."""
    made, certificate, key = Security.temporary(), folder / "certificate.pem", folder / "key.pem"
    for file, text in (certificate, made.tls_ca_file), (key, made.tls_worker_key):
        file.touch(0o600)
        file.write_text(text)
    files = {"tls_ca_file": str(certificate)}
    for role in "scheduler", "worker", "client":
        files |= {f"tls_{role}_cert": str(certificate), f"tls_{role}_key": str(key)}
    return Security(require_encryption=True, **files)


def _cluster(logs: Path, security: Security) -> SLURMCluster:
    dask.config.update_defaults({"jobqueue": {"slurm": _DEFAULTS}})
    site = dask.config.get("jobqueue.slurm")
    directives = list(site["job-extra-directives"])
    if not any(map(_GPU_OPTION.search, (*directives, *site["job-directives-skip"]))):
        directives.append(_ONE_GPU)
    if not site["log-directory"]:
        directives.append(f"--output={shlex.quote(str(logs).replace('%', '%%') + '/%j.log')}")
    worker = [
        "--resources",
        f"{GPU}=1",
        "--memory-limit",
        "0",
        "--no-dashboard",
        "--dashboard-address",
        _NO_PAGES,
    ]
    scheduler = dict(site["scheduler-options"])
    if not (site["interface"] or {"host", "interface"} & scheduler.keys()):
        scheduler["host"] = socket.gethostname()  # or Dask would listen on every network
    with dask.config.set({"distributed.scheduler.http.routes": []}):
        return SLURMCluster(
            job_cls=_Job,  # type: ignore[arg-type]
            processes=1,
            nanny=False,
            python=shlex.quote(site["python"] or sys.executable),
            security=security,
            scheduler_options=scheduler | {"dashboard": False, "dashboard_address": _NO_PAGES},
            job_extra_directives=directives,
            job_script_prologue=[
                *site["job-script-prologue"],
                "export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'",
            ],
            worker_extra_args=[*worker, *site["worker-extra-args"]],
            silence_logs="critical",
        )


class _Job(SLURMJob):
    refusal = ""  # what sbatch has said, which the cluster would only log

    def __init__(self, *arguments: Any, security: Security, **options: Any) -> None:
        quoted = copy(security)  # the keys' paths go into the script as they are, spaces and all
        for name in "tls_ca_file", "tls_worker_key", "tls_worker_cert":
            setattr(quoted, name, shlex.quote(getattr(security, name)))
        super().__init__(*arguments, security=quoted, **options)

    async def start(self) -> None:
        try:
            await super().start()
        except RuntimeError as error:
            self.refusal = str(error).rpartition("stderr:")[2].strip() or "sbatch failed."

    async def close(self) -> None:
        await super().close()
        self.status = Status.closed  # which the cluster asserts, and dask-jobqueue 0.9 leaves unset
