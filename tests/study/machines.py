"""Dask's scheduler and workers and the lab's commands, as real processes on loopback that a test can kill.

They are forked from one import of the libraries, which is most of what each would cost.
"""

import json
import multiprocessing
import os
import sys
from pkgutil import resolve_name

from tests.study.servers import HOST, free_port, wait_until

_LIBRARIES = [
    "distributed.cli.dask_scheduler",
    "distributed.cli.dask_worker",
    "lab.cli.main",
    "lab.models.one_pass",
    "lab.runs.execution",
    "lab.study.runner",
    "lab.study.tracking.mirror",
    "torch._dynamo",
    "transformers.models.bert.modeling_bert",
]
_LOOPBACK = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]


class Machines:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_LIBRARIES)
        folder.mkdir()

    def start_scheduler(self):
        self.address, ready = f"tcp://{HOST}:{(port := free_port())}", self._folder / f"{port}.json"
        arguments = *_LOOPBACK, "--port", port, "--scheduler-file", ready
        self.scheduler = self._start("distributed.cli.dask_scheduler:main", *arguments)
        wait_until(ready.exists)

    def start_worker(self, resources="GPU=1"):
        arguments = self.address, *_LOOPBACK, "--no-nanny", "--nthreads", 1, "--memory-limit", 0
        arguments += "--local-directory", self._folder, *(["--resources", resources] if resources else [])
        return self._start("distributed.cli.dask_worker:main", *arguments)

    def start_command(self, workspace, *arguments):
        return self._start("lab.cli.main:main", *arguments, folder=workspace.root)

    def _start(self, program, *arguments, folder=None):
        log = self._folder / f"{len(self._processes)}.log"
        process = self._context.Process(
            target=_run, args=(program, list(map(str, arguments)), folder or self._folder, log)
        )
        process.start()
        process.log = log
        self._processes.append(process)
        return process

    def close(self):
        for process in self._processes:
            process.kill()
            process.join()
        assert not (self._folder / "outside").exists(), (self._folder / "outside").read_text()


def _run(program, arguments, folder, log):
    def stay_on_loopback(event, details):
        address = details[1] if event in ("socket.bind", "socket.connect", "socket.sendto") else None
        if isinstance(address, tuple) and address[0] != HOST:
            log.with_name("outside").write_text(json.dumps([program, event, address]))
            raise PermissionError

    sys.addaudithook(stay_on_loopback)
    os.chdir(folder)
    os.environ.update(LAB_CHECKPOINT_SECONDS="0", CUDA_VISIBLE_DEVICES="")
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = ["program", *arguments]
    resolve_name(program)()
