"""Where a study's runs are trained: in this process, in local ones, or (in `lab.study.cluster`) on Dask.

Executors only train. The study keeps all the state.
"""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Protocol

from lab.errors import LabError
from lab.registry import load_plugin, plugin_files
from lab.runs.folder import Epoch, RunBusy, RunFolder
from lab.runs.plan import RunPlan, plan_run
from lab.runs.settings import RunSettings

DATA_CHANGED = "The study's data changed while it ran. Run it again to train on the new data."
_SECONDS_BETWEEN_STEPS = 0.5  # that a worker reports; a full pipe would hold it up


@dataclass(frozen=True)
class Job:
    """One run to train. The runs that it needs are complete."""

    id: str
    settings: RunSettings = field(compare=False)
    scores_test: bool = False
    weights: bool = False  # a complete run that has lost its weights is trained again
    retrain: bool = False  # so is any complete run
    prunable: bool = field(default=False, compare=False)  # only then does the answer to an epoch matter
    save_weights: bool = field(default=True, compare=False)
    plan: RunPlan | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, plan: RunPlan, **options: bool) -> "Job":
        return cls(plan.id, plan.settings, plan.settings.score_test, plan=plan, **options)

    def __getstate__(self) -> dict[str, Any]:
        """A plan holds its corpus, so another process plans from the settings and reads the files once."""
        return self.__dict__ | {"plan": None}


@dataclass(frozen=True)
class Step:
    activity: str
    done: float  # the share of the run


@dataclass(frozen=True)
class Ended:
    run: str
    failure: str | None = None  # None for a run that is complete, or that the listener stopped


Listen = Callable[[str, Step | Epoch], bool]  # told a run's id; answers an epoch with whether to stop there


class Executor(Protocol):
    @property
    def has_room(self) -> bool:
        """Whether to start another job now. It is true whenever no job is under way."""

    def start(self, job: Job, runs_folder: Path) -> None:
        """Take the job, and return at once."""

    def wait(self, listen: Listen) -> list[Ended]:
        """Tell `listen` of the jobs' progress, in this thread, and give those that have ended.

        It may return with none, as it should when a worker has joined. Each job ends exactly once.
        """

    def close(self) -> None:
        """Stop whatever is under way."""


class _Stopped(Exception):
    """The listener stopped the run."""


def train_job(job: Job, runs_folder: Path, listen: Listen, folder: RunFolder | None = None) -> Ended:
    """What every kind of worker does with a job. It writes in `folder`, by default the run's own."""
    from lab.runs.execution import execute

    def on_step(activity: str, done: float) -> None:
        listen(job.id, Step(activity, done))

    def on_epoch(epoch: Epoch) -> None:
        if listen(job.id, epoch):
            raise _Stopped

    try:
        plan = job.plan or plan_run(job.settings)
        if plan.id != job.id:
            return Ended(job.id, DATA_CHANGED)
        while True:
            try:
                execute(
                    plan,
                    runs_folder,
                    on_step,
                    on_epoch,
                    weights=job.weights,
                    retrain=job.retrain,
                    save_weights=job.save_weights,
                    folder=folder,
                )
                return Ended(job.id)
            except RunBusy:
                on_step("waiting for another process that trains this run", 0)
                time.sleep(1)
    except _Stopped:
        return Ended(job.id)
    except LabError as error:
        return Ended(job.id, str(error))
    except Exception as error:  # whatever ends one run must not end a study of days
        origin = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(origin.filename).name}:{origin.lineno}"
        return Ended(job.id, f"{type(error).__name__}: {error} (at {place})")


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
