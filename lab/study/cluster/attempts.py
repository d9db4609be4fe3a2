"""Where a worker trains, and how its work enters the run's folder.

A worker that has gone silent may still be alive and writing, and no lock can stop it. So no worker writes
in a run's folder. Each attempt trains in a copy of its own, and the study, which holds the run's lock,
takes checkpoints and the result from the latest attempt alone.
"""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab.models.run_files import EARLIER_FOLDER
from lab.runs.folder import RunFolder


@dataclass(frozen=True)
class Attempts:
    run: RunFolder

    @property
    def path(self) -> Path:
        return self.run.path.parent / ".attempts" / self.run.path.name

    def folder(self, attempt: str) -> RunFolder:
        return RunFolder(self.path / attempt)

    def begin(self, attempt: str) -> RunFolder:
        """With the run's checkpoint, or with the weights of one that only lacks its test scores."""
        folder = self.folder(attempt)
        # Only the run's own folder sets aside the weights that other runs were adapted from.
        left_out = shutil.ignore_patterns(".*", self.run.base_file.name, EARLIER_FOLDER)
        shutil.copytree(self.run.path, folder.path, ignore=left_out)
        return folder

    def take_checkpoint(self, attempt: str) -> None:
        with suppress(FileNotFoundError):  # the attempt has ended since, or its latest is taken already
            self.folder(attempt).checkpoint_file.replace(self.run.checkpoint_file)

    def take_result(self, attempt: str) -> None:
        source = self.folder(attempt)
        with self.run.replacing() as new:
            for path in sorted(source.path.glob("[!.]*"), key=lambda path: path == source.record_file):
                path.replace(new.path / path.name)

    def discard(self, attempt: str = "") -> None:
        """One attempt, or all."""
        shutil.rmtree(self.path / attempt, ignore_errors=True)
