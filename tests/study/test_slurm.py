"""`--slurm`, with stand-ins for Slurm's three commands that run the real job script on this machine."""

import os
import re
import shlex
import shutil
import stat
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import dask
import dask_jobqueue  # noqa: F401  (it adds its settings to Dask's)
import pytest
from distributed import Client, Security

from lab.errors import LabError
from lab.study.cluster import open_executor
from lab.study.runner import run_study
from lab.workspace import Workspace
from tests.study.helpers import write_study
from tests.study.servers import HOST, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
# A job's id is that of its process.
RUN_THE_JOB = """cp "$1" "$HERE/job"
bash "$HERE/job" >"$HERE/log" 2>&1 &
echo $! >>"$HERE/jobs"
echo Submitted batch job $!"""
ON_LOOPBACK = {
    "jobqueue.slurm.scheduler-options": {"host": HOST},
    "jobqueue.slurm.worker-extra-args": ["--host", HOST],
}


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Installs the commands, with these bodies in place of the usual ones, and gives their folder."""
    folder = tmp_path / "slurm"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(**bodies):
        usual = {
            "sbatch": RUN_THE_JOB,
            "scancel": 'echo $1 >>"$HERE/cancelled"',
            "squeue": 'cat "$HERE/jobs"',
        }
        for name, body in (usual | bodies).items():
            (folder / name).write_text(f"#!/bin/sh\nHERE={shlex.quote(str(folder))}\n{body}\n")
            (folder / name).chmod(0o755)
        return folder

    with dask.config.set(ON_LOOPBACK):
        yield install


@pytest.fixture
def study(workspace):
    return write_study(
        workspace.root, base={"data": {"path": "corpus", "language": "ru"}, "model": {"kind": "gazetteer"}}
    )


def test_a_study_runs_on_a_job_under_tls_with_no_pages(slurm, study, workspace, tmp_path):
    commands, spaced = slurm(), Workspace(tmp_path / "Мои опыты 100%")
    shutil.copytree(workspace.mlruns, spaced.mlruns)
    executor = open_executor(spaced, slurm=1)
    scheduler = executor._cluster.scheduler
    assert scheduler.address.startswith(f"tls://{HOST}:") and scheduler.http_server.address == HOST
    for page in "/", "/status", "/json/identity.json", "/metrics":
        with closing(HTTPConnection(HOST, scheduler.http_server.port)) as connection:
            connection.request("GET", page)
            assert connection.getresponse().status == 404
    with pytest.raises(OSError):
        Client(scheduler.address.replace("tls:", "tcp:"), timeout=0.3, set_as_default=False)
    with pytest.raises((OSError, TypeError)):
        Client(scheduler.address, timeout=0.3, security=Security.temporary(), set_as_default=False)
    keys = list(spaced.runs.glob("slurm/.keys-*/*"))
    assert len(keys) == 2 and {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}

    assert run_study(study, spaced, executor=executor).counts()["complete"] == 1
    assert re.findall("#SBATCH (.*)", (commands / "job").read_text()) == [
        "-J mrc-lab",
        "-n 1",
        "--cpus-per-task=4",
        "--mem=32G",
        "-t 04:00:00",
        "--gres=gpu:1",
        f"--output='{tmp_path}/Мои опыты 100%%/runs/slurm/%j.log'",
    ]
    job = (commands / "jobs").read_text()
    assert (commands / "cancelled").read_text() == job and not any(key.exists() for key in keys)
    wait_until(lambda: "Stopping worker" in (commands / "log").read_text())


def test_a_site_chooses_its_queue_and_gpus_and_a_finished_study_asks_for_none(slurm, study, workspace):
    commands = slurm(sbatch='cp "$1" "$HERE/job"; echo "sbatch: error: invalid partition: big" >&2; exit 1')
    site = {"queue": "big", "walltime": "2-00:00:00", "job-extra-directives": ["--gpus=a100:1"]}
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in site.items()}):
        with pytest.raises(LabError, match="Slurm refused a worker's job: sbatch: error: invalid partition"):
            run_study(study, workspace, executor=open_executor(workspace, slurm=2))
        script = (commands / "job").read_text()
        assert all(line in script for line in ("-p big", "-t 2-00:00:00", "--gpus=a100:1"))
        assert "--gres" not in script
        run_study(study, workspace)
        assert (
            run_study(study, workspace, executor=open_executor(workspace, slurm=2)).counts()["complete"] == 1
        )


@pytest.mark.parametrize(
    ("directive", "adds_gpu"),
    [("--partition gpu", True), ("--gres-flags=enforce-binding", True), ("-G 1", False)],
)
def test_a_job_asks_for_one_gpu_unless_the_site_does(slurm, study, workspace, directive, adds_gpu):
    commands = slurm(sbatch='cp "$1" "$HERE/job"; exit 1')
    with dask.config.set({"jobqueue.slurm.job-extra-directives": [directive]}), pytest.raises(LabError):
        run_study(study, workspace, executor=open_executor(workspace, slurm=1))
    assert ("--gres=gpu:1" in (commands / "job").read_text()) == adds_gpu


def test_jobs_that_end_before_they_connect_stop_the_study(slurm, study, workspace, monkeypatch):
    slurm(sbatch='echo "Submitted batch job 7"', squeue="echo 8")
    monkeypatch.setattr("lab.study.cluster.slurm._SECONDS_BETWEEN_LOOKS_AT_JOBS", 0)
    with pytest.raises(LabError, match="ended before any worker connected"):
        run_study(study, workspace, executor=open_executor(workspace, slurm=1))


def test_a_machine_without_slurm_says_so(study, cli, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(study).parent))
    result = cli("study", "run", study, "--slurm", 2)
    assert result.code == 1 and "sbatch, which is not on the PATH" in result.err
