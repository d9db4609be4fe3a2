"""What a model may read of a run's folder. No torch here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from lab.stored import read_stored

MANIFEST_FILE, HEAD_FILE, ENCODER_FOLDER = "model.json", "head.safetensors", "encoder"


class RunSummary(BaseModel):
    """The part of a run's record that says what it was trained on."""

    format: Literal[1] = 1
    id: str
    data: dict[str, str]  # each split's digest


@dataclass(frozen=True)
class RunFiles:
    path: Path

    @property
    def record_file(self) -> Path:
        """Written last, so a run is complete exactly when this exists."""
        return self.path / "run.json"

    @property
    def summary(self) -> RunSummary:
        return read_stored(RunSummary, self.record_file)

    @property
    def model_folder(self) -> Path:
        return self.path / "model"

    @property
    def has_weights(self) -> bool:
        return (self.model_folder / MANIFEST_FILE).is_file()

    def predictions_file(self, split: str) -> Path:
        return self.path / f"{split}.predictions.jsonl"
