"""Training on this machine: in this process, or in several."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from lab.registry import load_plugin, plugin_files
from lab.runs.folder import Epoch
from lab.study.executors.jobs import Ended, Job, Listen, Step, train_job

_SECONDS_BETWEEN_STEPS = 0.5  # that a worker reports; a full pipe would hold it up


class ThisProcess:
    """Trains one job at a time, while the study waits."""

    def __init__(self) -> None:
        self._started: list[tuple[Job, Path]] = []

    @property
    def has_room(self) -> bool:
        return not self._started

    def start(self, job: Job, runs_folder: Path) -> None:
        self._started.append((job, runs_folder))

    def wait(self, listen: Listen) -> list[Ended]:
        job, runs_folder = self._started.pop()
        return [train_job(job, runs_folder, listen)]

    def close(self) -> None:
        self._started.clear()


class LocalProcesses:
    """Workers take the visible GPUs in turn, and divide the CPU's threads. One that dies is replaced."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._workers: dict[int, _Worker] = {}

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._count

    @property
    def _busy(self) -> dict[int, "_Worker"]:
        return {place: worker for place, worker in self._workers.items() if worker.job}

    def start(self, job: Job, runs_folder: Path) -> None:
        place = min(set(range(self._count)) - self._busy.keys())
        if place not in self._workers or not self._workers[place].process.is_alive():
            self._workers[place] = _Worker(place, self._count)
        self._workers[place].start(job, runs_folder)

    def wait(self, listen: Listen) -> list[Ended]:
        busy = list(self._busy.values())
        wait([worker.pipe for worker in busy])
        return [ended for worker in busy if (ended := worker.relay(listen))]

    def close(self) -> None:
        for worker in self._workers.values():
            worker.process.kill()
        for worker in self._workers.values():
            worker.process.join()
        self._workers.clear()


class _Worker:
    """A child process that keeps its device, its libraries and its corpus from one run to the next."""

    def __init__(self, place: int, workers: int) -> None:
        import torch

        gpu = None
        if gpus := torch.cuda.device_count():
            visible = os.environ.get("CUDA_VISIBLE_DEVICES")
            gpu = visible.split(",")[place % gpus] if visible else str(place % gpus)
        threads = max(1, torch.get_num_threads() // workers)
        context = multiprocessing.get_context("spawn")  # CUDA doesn't survive a fork
        self.pipe, far_end = context.Pipe()
        arguments = far_end, gpu, threads, plugin_files()
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        far_end.close()
        self.job: Job | None = None

    def start(self, job: Job, runs_folder: Path) -> None:
        self.job = job
        self._send((job, runs_folder))

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # a dead worker is reported by `relay`
            self.pipe.send(message)

    def relay(self, listen: Listen) -> Ended | None:
        """Pass on all that the worker has said so far."""
        assert self.job is not None
        while self.pipe.poll():
            event = self._receive(self.job)
            if isinstance(event, Ended):
                self.job = None
                return event
            should_stop = listen(self.job.id, event)
            if isinstance(event, Epoch) and self.job.prunable:
                self._send(should_stop)
        return None

    def _receive(self, job: Job) -> Step | Epoch | Ended:
        try:
            return self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            return Ended(
                job.id,
                f"Its worker process died with exit code {self.process.exitcode}. "
                "If the machine ran out of memory, use fewer workers.",
            )


def _serve(pipe: Connection, gpu: str | None, threads: int, plugins: list[Path]) -> None:
    for number in signal.SIGINT, signal.SIGTERM:  # they may reach every process; the parent stops this one
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    import torch

    torch.set_num_threads(threads)
    for plugin in plugins:
        load_plugin(plugin)
    with suppress(EOFError, ConnectionError):
        while True:
            job, runs_folder = pipe.recv()
            pipe.send(train_job(job, runs_folder, _listener(pipe, job)))


def _listener(pipe: Connection, job: Job) -> Listen:
    next_step = 0.0

    def tell(run: str, event: Step | Epoch) -> bool:
        nonlocal next_step
        if isinstance(event, Epoch):
            pipe.send(event)
            return job.prunable and pipe.recv()
        if time.monotonic() >= next_step:
            next_step = time.monotonic() + _SECONDS_BETWEEN_STEPS
            pipe.send(event)
        return False

    return tell


def _exit_with_parent() -> None:
    """An orphan would go on holding its run's lock and its GPU."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
