"""A run's folder, which is the record of it. No torch here."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from lab.errors import LabError
from lab.files import files_under, flush_to_disk, write_text
from lab.models.kinds import EnsembleSettings
from lab.models.manifest import HEAD_FILE, MANIFEST_FILE
from lab.runs.plan import RunPlan
from lab.scoring import Scores
from lab.stored import read_stored

_LOCK_PATIENCE_SECONDS = 0.5  # longer than a look at `is_running` holds the lock


class RunBusy(LabError):
    """Another process is training this run."""


class Epoch(BaseModel):
    epoch: int
    loss: float
    seconds: float
    dev: dict[str, float]
    is_last: bool = Field(default=False, exclude=True)  # known only while the run trains


class RunRecord(BaseModel):
    format: Literal[1] = 1
    id: str
    settings: dict[str, Any]
    questions: dict[str, str]
    data: dict[str, str]  # each split's digest
    few_shot_types: list[str]
    trunk: str | None = None  # the id of the run that this one was adapted from
    trunk_weights: str | None = None  # their digest, since a GPU never trains the same weights twice
    teacher: str | None = None  # the id of the run that labelled the unannotated documents
    thresholds: dict[str, float] = {}  # tuned on all of dev, by type
    choices: dict[str, str] = {}  # an ensemble's member for each type, chosen on all of dev
    weightless_members: list[str] = []  # those that an ensemble uses and has no copy of
    train_mentions: dict[str, int] = {}  # by type
    versions: dict[str, str]
    hardware: dict[str, str]
    best_epoch: int
    seconds: float
    history: list[Epoch]
    dev: Scores
    test: Scores | None = None
    out_of_reach: dict[str, dict[str, int]]  # by split, then by cause

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores should know."""
        notes = [
            f"{sum(causes.values())} {split} mentions are out of the model's reach"
            f"{'' if split == 'train' else ' and count as misses'}: "
            f"{', '.join(f'{count} {cause}' for cause, count in causes.items())}."
            for split, causes in self.out_of_reach.items()
            if causes
        ]
        if not self.dev.predicted:
            notes.append(
                "The model predicted nothing on dev. Train for more epochs, or at another learning rate."
            )
        return notes


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def of(cls, plan: RunPlan, runs_folder: Path) -> "RunFolder":
        return cls(runs_folder / plan.id)

    @property
    def record_file(self) -> Path:
        """Written last, so a run is complete exactly when this exists."""
        return self.path / "run.json"

    @property
    def settings_file(self) -> Path:
        """A run file that trains this very run."""
        return self.path / "run.yaml"

    @property
    def model_folder(self) -> Path:
        return self.path / "model"

    @property
    def keep_file(self) -> Path:
        """Where this exists, no study deletes the weights."""
        return self.path / "keep"

    @property
    def checkpoint_file(self) -> Path:
        """There only while the run is unfinished."""
        return self.path / "checkpoint.safetensors"

    @property
    def own_teacher(self) -> "RunFolder":
        """Where a self-training run trains its teacher. There only while the run is unfinished."""
        return RunFolder(self.path / "teacher")

    @property
    def leftovers(self) -> list[Path]:
        """What an unfinished training leaves: its checkpoint, its teacher and half-written files."""
        folders = self._staged.path.name, self.own_teacher.path.name
        patterns = f"{self.checkpoint_file.stem}.*", *folders, ".*.tmp", ".tmp*"
        return [path for pattern in patterns for path in self.path.glob(pattern)]

    def drop_leftovers(self) -> None:
        for path in self.leftovers:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def predictions_file(self, split: str) -> Path:
        return self.path / f"{split}.predictions.jsonl"

    def gold_file(self, split: str) -> Path:
        return self.path / f"{split}.gold.jsonl"

    @property
    def record(self) -> RunRecord:
        return read_stored(RunRecord, self.record_file)

    def write_record(self, record: RunRecord) -> None:
        write_text(self.record_file, record.model_dump_json(indent=2))

    @property
    def _staged(self) -> "RunFolder":
        return RunFolder(self.path / ".new")

    @contextmanager
    def replacing(self) -> Iterator["RunFolder"]:
        """A folder to fill, record last, whose files then replace these. Hold the lock.

        Until that record is written, a kill or a full disk leaves an earlier result whole.
        """
        shutil.rmtree(self._staged.path, ignore_errors=True)
        self._staged.path.mkdir()
        try:
            yield self._staged
        except Exception:
            shutil.rmtree(self._staged.path, ignore_errors=True)
            raise
        self._take_staged()

    def _take_staged(self) -> None:
        """Only renames, which need no space, and which the next holder of the lock can finish."""
        staged = self._staged
        if not staged.record_file.is_file():
            return
        for file in files_under(staged.path):
            flush_to_disk(file)
        self.record_file.unlink(missing_ok=True)  # it must never describe the new files
        if staged.model_folder.exists():
            self.drop_weights()
        for path in sorted(staged.path.iterdir(), key=lambda path: path == staged.record_file):
            path.replace(self.path / path.name)
        self.drop_leftovers()

    def satisfies(self, plan: RunPlan, weights: bool = False) -> bool:
        """Whether the run is complete, with test scores if the plan wants them and `weights` if set."""
        if not self.record_file.is_file() or (weights and not self.has_weights):
            return False
        if weights and self._lacks_members_that_have_weights(plan):
            return False
        return not plan.settings.score_test or self.record.test is not None

    def _lacks_members_that_have_weights(self, plan: RunPlan) -> bool:
        """Or that can be trained to have them."""
        if not isinstance(model := plan.settings.model, EnsembleSettings):
            return False
        lacking = (model.members[name] for name in self.record.weightless_members)
        return any(each.model or (each.run and RunFolder(each.run).has_weights) for each in lacking)

    @property
    def has_weights(self) -> bool:
        return (self.model_folder / MANIFEST_FILE).is_file()

    @property
    def weights_digest(self) -> str:
        """Of the head alone: it is small, and differs wherever the encoder that it was trained with does."""
        return sha256((self.model_folder / HEAD_FILE).read_bytes()).hexdigest()[:16]

    def drop_weights(self) -> None:
        (self.model_folder / MANIFEST_FILE).unlink(
            missing_ok=True
        )  # first, so that no half model looks whole
        shutil.rmtree(self.model_folder, ignore_errors=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Become the folder's one writer, and finish a save that a kill cut short."""
        with self._locked(_LOCK_PATIENCE_SECONDS):
            self._take_staged()
            yield

    @contextmanager
    def _locked(self, patience: float) -> Iterator[None]:
        """The system frees the lock when its process dies, however that happens."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=patience)
        except Timeout as error:
            raise RunBusy(f"Another process is training {self.path}. Wait for it to end.") from error
        with held:
            yield

    @property
    def is_running(self) -> bool:
        if not self.path.is_dir():
            return False
        try:
            with self._locked(patience=0):
                return False
        except RunBusy:
            return True
