"""What a study hands to an executor and hears back. Executors only train: the study keeps all the state."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from lab.errors import LabError
from lab.runs.folder import Epoch, RunBusy, RunFolder
from lab.runs.plan import RunPlan, plan_run
from lab.runs.settings import RunSettings

DATA_CHANGED = "The study's data changed while it ran. Run it again to train on the new data."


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
