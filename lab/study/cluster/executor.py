"""The study's side of a Dask cluster. Dask places each job, and places it again if its worker is lost."""

import logging
import pickle
import re
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from lab.errors import LabError
from lab.registry import plugin_files
from lab.runs.folder import Epoch, RunBusy, RunFolder
from lab.study.cluster import worker
from lab.study.cluster.attempts import Attempts
from lab.study.executors import Ended, Job, Listen, Step

GPU = "GPU"  # the resource that a worker declares with `--resources GPU=1`
_SECONDS_BETWEEN_LOOKS = 1  # at the workers


def connect(address: str) -> Client:
    if not re.fullmatch(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}/?", address):
        raise LabError("The scheduler's address must look like tcp://HOST:8786 or tls://HOST:8786.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return Client(address.rstrip("/"), set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:  # the last three, for TLS settings
        raise LabError(f"Cannot reach a Dask scheduler at {address}: {error}") from error


@dataclass
class _Task:
    job: Job
    attempts: Attempts
    lock: ExitStack = field(default_factory=ExitStack)  # holds the run's, from the job's first submission
    is_locked: bool = False
    future: Future | None = None
    attempt: str | None = None  # the latest, which alone is listened to
    last_epoch: int = -1
    has_advanced: bool = False  # a checkpoint has come since the last submission


class DaskExecutor:
    """One job for each worker. If any workers declare a GPU, only those are used."""

    waiting = "waiting for a worker"

    def __init__(self, client: Client) -> None:
        self._client, self._address = client, client.scheduler.address
        self._plugins = {path: path.read_bytes() for path in plugin_files()}
        self._tasks: dict[str, _Task] = {}
        self._events: SimpleQueue[Any] = SimpleQueue()  # filled by Dask's threads
        self._topic = f"lab-{uuid4().hex}"
        self._workers: list[str] = []  # their names
        self._wants_gpu, self._next_look = False, 0.0
        client.subscribe_topic(self._topic, lambda event: self._events.put(event[1]))

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < max(1, len(self._workers))

    def start(self, job: Job, runs_folder: Path) -> None:
        self._tasks[job.id] = _Task(job, Attempts(RunFolder(runs_folder.resolve() / job.id)))

    def wait(self, listen: Listen) -> list[Ended]:
        if self._client.status == "running":
            self._hand_out(listen)
        elif self._events.empty():  # what the workers have finished is taken first
            raise self._lost()
        events = []
        with suppress(Empty):
            events.append(self._events.get(timeout=_SECONDS_BETWEEN_LOOKS))
            while True:
                events.append(self._events.get_nowait())
        return [ended for event in events if (ended := self._hear(listen, *event))]

    def _hand_out(self, listen: Listen) -> None:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            self._look_at_workers()
        for run, task in self._tasks.items():
            if not self._workers:
                listen(run, Step(self.waiting, 0))
            elif not task.future and not self._submit(task):
                listen(run, Step("waiting for another process that trains this run", 0))

    def close(self) -> None:
        for task in list(self._tasks.values()):
            self._end(task)
        self._client.close()

    def _lost(self) -> LabError:
        return LabError(
            f"Lost the Dask scheduler at {self._address}. Finished runs and checkpoints are safe: "
            "the same command carries on once a scheduler runs."
        )

    def _look_at_workers(self) -> None:
        info: dict[str, Any] = self._client.scheduler_info(n_workers=-1) or {}
        workers = info.get("workers", {}).values()
        with_gpu = [entry for entry in workers if entry["resources"].get(GPU)]
        self._workers, self._wants_gpu = [entry["name"] for entry in with_gpu or workers], bool(with_gpu)

    def _submit(self, task: _Task) -> bool:
        if not task.is_locked:
            try:
                task.lock.enter_context(task.attempts.run.lock())
            except RunBusy:
                return False
            task.is_locked = True
            task.attempts.discard()  # those of a command that was killed
            task.attempts.path.mkdir(parents=True, exist_ok=True)
        run = task.job.id
        order = worker.Order(
            task.attempts.run, pickle.dumps(task.job), self._plugins, worker.CODE, self._topic
        )
        resources = {GPU: 1} if self._wants_gpu else None
        task.future = self._client.submit(
            worker.train, order, key=f"run-{run}-{uuid4().hex}", resources=resources
        )
        task.future.add_done_callback(lambda future: self._events.put([run, None, "done", future]))
        task.has_advanced = False
        return True

    def _hear(self, listen: Listen, run: str, attempt: str | None, kind: str, content: Any) -> Ended | None:
        if not (task := self._tasks.get(run)):
            return None
        if kind == "done":
            return self._hear_of_fault(task) if content is task.future else None
        if kind == "began":
            task.attempt = attempt
        elif attempt is None or attempt != task.attempt:
            pass
        elif kind == "step":
            listen(run, Step(*content))
        elif kind == "checkpoint":
            task.attempts.take_checkpoint(attempt)
            task.has_advanced = True
        elif kind == "epoch" and content["epoch"] > task.last_epoch:  # a resumed run tells them all again
            task.last_epoch = content["epoch"]
            if listen(run, Epoch(**content)):
                return self._end(task)
        elif kind == "ended":
            if content is None:
                task.attempts.take_result(attempt)
            return self._end(task, failure=content)
        return None

    def _hear_of_fault(self, task: _Task) -> Ended | None:
        """Dask is done with a job that no attempt has ended."""
        assert task.future is not None
        if task.future.cancelled():
            raise self._lost()
        error = task.future.exception()
        if error is None or (isinstance(error, KilledWorker) and task.has_advanced):
            task.future = None  # as when a long run outlasts several workers' time limits
            return None
        if isinstance(error, KilledWorker):
            failure = "Its workers kept dying before a checkpoint. They may have run out of memory."
            return self._end(task, failure)
        if isinstance(error, LabError):
            raise LabError(str(error))
        raise LabError(
            f"Dask could not run a job: {type(error).__name__}: {error}. The scheduler and the workers need "
            "the same Python environment as this command."
        )

    def _end(self, task: _Task, failure: str | None = None) -> Ended:
        """Releasing the future tells a worker that is still at it to stop."""
        if task.future:
            task.future.release()
        if task.is_locked:
            task.attempts.discard()
        task.lock.close()
        del self._tasks[task.job.id]
        return Ended(task.job.id, failure)
