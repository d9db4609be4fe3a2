"""What a Dask worker does with a job. It tells the study everything by events, which keep their order."""

import pickle
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

from distributed import Status, get_worker

import lab
from lab.errors import LabError
from lab.registry import forget_plugins, load_plugin
from lab.runs.folder import Epoch, RunFolder
from lab.study.cluster.attempts import Attempts
from lab.study.executors import Step, train_job

_SECONDS_BETWEEN_STEPS = 0.5  # that a worker reports
_one_at_a_time = threading.Lock()  # runs in one process would share its device and its random numbers
_loaded_plugins: dict[Path, bytes] = {}


def _digest_of_code() -> str:
    package = Path(lab.__file__).parent
    files = sorted(package.rglob("*.py"))
    training = [
        file for file in files if file.relative_to(package).parts[0] not in ("cli", "report", "analysis")
    ]
    return sha256(b"".join(file.read_bytes() for file in training)).hexdigest()


CODE = _digest_of_code()  # as this process found it: a worker goes on running what it has imported


@dataclass(frozen=True)
class Order:
    run: RunFolder
    job: bytes  # pickled apart, since it may need the plugins
    plugins: dict[Path, bytes]
    code: str
    topic: str  # of the events


def train(order: Order) -> None:
    """A run's failure is an event. An exception means that this worker can train no run of the study."""
    with _one_at_a_time:
        attempts = Attempts(order.run)
        reporter = _Reporter(order, attempts)
        if not reporter.is_wanted:
            return
        _check(order, attempts)
        _load(order.plugins)
        reporter.send("began")
        folder = attempts.begin(reporter.attempt)
        reporter.note_checkpoint()
        ended = train_job(pickle.loads(order.job), order.run.path.parent, reporter.listen, folder)
        if reporter.is_wanted:
            reporter.send("ended", ended.failure)
        else:
            attempts.discard(reporter.attempt)


def _check(order: Order, attempts: Attempts) -> None:
    worker = get_worker().address
    if order.code != CODE:
        raise LabError(
            f"The worker {worker} runs another version of the lab's code. Install this one there, and "
            "restart the workers."
        )
    if not attempts.path.is_dir():
        raise LabError(
            f"The worker {worker} doesn't see {order.run.path.parent}. Every machine needs the workspace, "
            "the corpus and the encoder under the same paths."
        )


def _load(plugins: dict[Path, bytes]) -> None:
    """In place of the last study's. A plugin is run where it lies if it can be, to find its neighbours."""
    if plugins == _loaded_plugins:
        return
    _loaded_plugins.clear()
    forget_plugins()
    for path, source in plugins.items():
        if not (path.is_file() and path.read_bytes() == source):
            path = Path(mkdtemp(dir=get_worker().local_directory), path.name)
            path.write_bytes(source)
        load_plugin(path)
    _loaded_plugins.update(plugins)


class _Reporter:
    def __init__(self, order: Order, attempts: Attempts) -> None:
        self.attempt = uuid4().hex
        self._order, self._worker = order, get_worker()
        self._task = self._worker.state.tasks[self._worker.get_current_task()]
        self._checkpoint_file = attempts.folder(self.attempt).checkpoint_file
        self._checkpoint_seen: tuple[int, int] | None = None
        self._next_step = 0.0

    @property
    def is_wanted(self) -> bool:
        """Not once the run is pruned, the command is killed, or the scheduler has given this worker up."""
        return self._task.state == "executing" and self._worker.status not in (Status.closing, Status.closed)

    def send(self, kind: str, content: Any = None) -> None:
        self._worker.log_event(self._order.topic, [self._order.run.path.name, self.attempt, kind, content])

    def note_checkpoint(self) -> bool:
        """Whether one has been written since the last call."""
        before = self._checkpoint_seen
        with suppress(FileNotFoundError):
            status = self._checkpoint_file.stat()
            self._checkpoint_seen = status.st_ino, status.st_mtime_ns
        return self._checkpoint_seen != before

    def listen(self, run: str, event: Step | Epoch) -> bool:
        """It waits for no verdict on an epoch: the study takes nothing more from a run that it prunes."""
        if not self.is_wanted:
            raise LabError("The study no longer waits for this attempt.")
        if self.note_checkpoint():
            self.send("checkpoint")
        if isinstance(event, Epoch):
            self.send("epoch", event.model_dump() | {"is_last": event.is_last})
        elif time.monotonic() >= self._next_step:
            self._next_step = time.monotonic() + _SECONDS_BETWEEN_STEPS
            self.send("step", [event.activity, float(event.done)])
        return False
