"""A study's folder beside the run folders: its state, its Optuna journal and its lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from lab.config import read_yaml
from lab.errors import LabError
from lab.files import write_text
from lab.progress import Progress
from lab.stored import read_stored
from lab.study.state import StudyState
from lab.workspace import Workspace


@dataclass(frozen=True)
class StudyFolder:
    workspace: Workspace
    name: str

    @property
    def path(self) -> Path:
        return self.workspace.runs / "studies" / self.name

    @property
    def journal(self) -> Path:
        return self.path / "optuna.log"

    @property
    def _state_file(self) -> Path:
        return self.path / "study.json"

    def read(self) -> StudyState:
        if not self._state_file.exists():
            return StudyState()
        try:
            return read_stored(StudyState, self._state_file)
        except LabError as error:
            raise LabError(
                f"{error}\nDeleting it loses no run, only TPE's proposals, failures and pruning verdicts."
            ) from error

    def read_for(self, study_file: Path) -> StudyState:
        """The state, unless it is that of another file that is still there and still has this name."""
        state, root = self.read(), self.workspace.root.resolve()
        owner = (root / state.file).resolve()
        if self._is_named_by(owner) and not owner.samefile(study_file):
            raise LabError(
                f"{study_file}: name: '{self.name}' is taken by {owner}, whose report and MLflow runs it "
                "would replace. Give this study another name; runs that they share aren't trained again."
            )
        state.file = Path(os.path.relpath(study_file.resolve(), root)).as_posix()
        return state

    def _is_named_by(self, study_file: Path) -> bool:
        """Some file systems give two names that differ in case one folder."""
        try:
            name = study_file.is_file() and read_yaml(study_file).get("name")
            return bool(name) and str(name).casefold() == self.name.casefold()
        except LabError:  # it is being edited
            return True

    def write(self, state: StudyState) -> None:
        write_text(self._state_file, state.model_dump_json())

    def others(self) -> list["StudyFolder"]:
        names = (file.parent.name for file in self.path.parent.glob(f"*/{self._state_file.name}"))
        return [StudyFolder(self.workspace, name) for name in names if name != self.name]

    @contextmanager
    def lock_if_free(self, seconds: float = 0) -> Iterator[bool]:
        """Hold the study unless another process does, and tell which."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / "lock")
        with suppress(Timeout):
            lock.acquire(timeout=seconds)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @contextmanager
    def lock(self, progress: Progress) -> Iterator[None]:
        """One process at a time runs a study, so that its state, Optuna and MLflow have one writer."""
        while True:
            with self.lock_if_free(seconds=1) as is_free:
                if is_free:
                    yield
                    return
            progress("waiting for another process that runs this study", 0)
