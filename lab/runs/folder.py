"""A run's folder, which is the record of it. No torch here."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from lab.errors import LabError
from lab.files import files_under, flush_to_disk, write_text
from lab.models.run_files import EARLIER_FOLDER, MANIFEST_FILE, RunFiles, weights_digest
from lab.runs.plan import Need, RunPlan
from lab.runs.record import Epoch as Epoch
from lab.runs.record import RunRecord as RunRecord
from lab.stored import read_stored

if TYPE_CHECKING:
    from pandas import DataFrame

_STAND_INS = ".needed"
_LOCK_PATIENCE_SECONDS = 0.5  # longer than a look at `is_running` holds the lock


class RunBusy(LabError):
    """Another process is training this run."""


@dataclass(frozen=True)
class RunFolder(RunFiles):
    @classmethod
    def of(cls, plan: RunPlan, runs_folder: Path) -> "RunFolder":
        return cls(runs_folder / plan.id)

    @property
    def base_file(self) -> Path:
        """Where this exists, other runs were adapted from these weights, and store only their differences."""
        return self.path / "base"

    def stand_in(self, role: str) -> "RunFolder":
        """Where it trains a finished run that it needs, and that has lost its weights."""
        return RunFolder(self.path / _STAND_INS / role)

    @property
    def checkpoint_file(self) -> Path:
        """There only while the run is unfinished."""
        return self.path / "checkpoint.safetensors"

    @property
    def leftovers(self) -> list[Path]:
        """What an unfinished training leaves: its checkpoint and half-written files."""
        folders = (
            self._staged.path.name,
            _STAND_INS,
            "teacher",
        )  # format 1 trained a teacher in its student's folder
        patterns = f"{self.checkpoint_file.stem}.*", *folders, ".*.tmp", ".tmp*"
        return [path for pattern in patterns for path in self.path.glob(pattern)]

    def drop_leftovers(self) -> None:
        for path in self.leftovers:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def ranking_file(self, split: str) -> Path:
        """The low-confidence predictions, ranked against the gold file's documents."""
        return self.path / f"{split}.ranking.npz"

    def gold_file(self, split: str) -> Path:
        return self.path / f"{split}.gold.jsonl"

    @property
    def record(self) -> RunRecord:
        return read_stored(RunRecord, self.record_file)

    def write_record(self, record: RunRecord) -> None:
        write_text(self.record_file, record.model_dump_json(indent=2))

    def write_settings(self, plan: RunPlan, runs_folder: Path) -> None:
        write_text(self.settings_file, plan.settings.to_yaml(runs_folder / plan.id, runs_folder.parent))

    def to_dataframe(self) -> "DataFrame":
        """Each score on dev, and on test if it was scored."""
        from pandas import DataFrame

        splits = {"dev": (record := self.record).dev, "test": record.test}
        return DataFrame({name: scores.summary() for name, scores in splits.items() if scores})

    def _repr_html_(self) -> str:
        return f"<p>{escape(str(self.path))}</p>{self.to_dataframe().round(2).to_html()}"

    def __fspath__(self) -> str:
        return str(self.path)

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
            self._make_room_for(staged)
        for path in sorted(staged.path.iterdir(), key=lambda path: path == staged.record_file):
            path.replace(self.path / path.name)
        self.drop_leftovers()

    def _make_room_for(self, staged: "RunFolder") -> None:
        """Weights that other runs were adapted from are set aside, unless the new ones are the same."""
        is_base = self.base_file.exists() and self.has_weights
        if is_base and (digest := self.weights_digest) != staged.weights_digest:
            earlier = self.path / EARLIER_FOLDER / digest
            shutil.rmtree(earlier, ignore_errors=True)
            earlier.parent.mkdir(exist_ok=True)
            self.model_folder.replace(earlier)
        self._drop_model()

    def satisfies(self, plan: RunPlan, weights: bool = False) -> bool:
        """Whether the run is complete, with test scores if the plan wants them and `weights` if set."""
        if not self.record_file.is_file() or (weights and not self.has_weights):
            return False
        record = self.record
        if weights and any(map(plan.settings.model.can_get_weights_of, record.weightless_members)):
            return False
        return not plan.settings.score_test or record.test is not None

    @property
    def weights_digest(self) -> str:
        return weights_digest(self.model_folder)

    def drop_weights(self) -> None:
        self._drop_model()
        shutil.rmtree(self.path / EARLIER_FOLDER, ignore_errors=True)

    def _drop_model(self) -> None:
        # First, so that no half model looks whole.
        (self.model_folder / MANIFEST_FILE).unlink(missing_ok=True)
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


def unmet_needs(plan: RunPlan, runs_folder: Path, weights: bool = False) -> list[Need]:
    """The runs to `execute` before this one, each with its `weights`."""
    if RunFolder.of(plan, runs_folder).satisfies(plan, weights):
        return []
    unmet = []
    for need in plan.needed.values():
        folder, wanted = RunFolder.of(need.plan, runs_folder), need.weights or weights
        if not folder.satisfies(need.plan, wanted) and not takes_stand_in(need, folder):
            unmet.append(replace(need, weights=wanted))
    return unmet


def takes_stand_in(need: Need, folder: RunFolder) -> bool:
    """A loan of weights is no reason to replace a finished run, whose scores a GPU would change."""
    return need.weights and not need.is_base and folder.record_file.is_file() and not folder.has_weights


def check_needs(plan: RunPlan, runs_folder: Path) -> None:
    """Raise a LabError if the run would go on from one that has finished and learnt nothing."""
    for need in plan.needed.values():
        folder = RunFolder.of(need.plan, runs_folder)
        if need.is_base and folder.record_file.is_file() and not folder.record.dev.correct:
            raise LabError(
                f"The {need.role} {folder.path} scored 0.0 on dev, so it has learnt nothing to adapt. Give "
                f"it more epochs or documents, or another learning rate, under model.{need.role}."
            )
