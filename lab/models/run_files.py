"""The files of a saved model, and what a model may read of a run's folder. No torch here."""

import json
import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from lab.errors import LabError
from lab.identity import identify_file
from lab.stored import read_stored

MANIFEST_FILE, HEAD_FILE, ENCODER_FOLDER = "model.json", "head.safetensors", "encoder"
CHANGES_FILE = "changes.safetensors"  # an adapted model's encoder weights, where they differ from its base's
ADDED_FOLDER = "added"  # in a whole model, the parts that answer later types
EARLIER_FOLDER = "earlier"  # in a run that was trained again, the weights that other runs were adapted from


class RunSummary(BaseModel):
    """The part of a run's record that says what it was trained on."""

    format: Literal[1] = 1
    id: str
    data: dict[str, str]  # each split's digest
    trunk: str | None = None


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
    def settings_file(self) -> Path:
        """A run file that trains this very run."""
        return self.path / "run.yaml"

    @property
    def model_folder(self) -> Path:
        return self.path / "model"

    @property
    def keep_file(self) -> Path:
        """Where this exists, a user has asked for the weights, and no study deletes them."""
        return self.path / "keep"

    @property
    def has_weights(self) -> bool:
        return missing_part(self.model_folder) is None

    def predictions_file(self, split: str) -> Path:
        return self.path / f"{split}.predictions.jsonl"


def is_run_file(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()


def find_model(folder: Path) -> Path:
    """The saved model in a run's folder, or the folder itself, with all of its files."""
    if (run := RunFiles(folder)).record_file.is_file():
        if missing := missing_part(run.model_folder):
            cause = (
                "a study keeps only its best trials'" if missing == MANIFEST_FILE else f"it lacks {missing}"
            )
            raise LabError(
                f"The run {folder} has no weights, because {cause}. "
                f"To get them back: lab train {shlex.quote(str(run.settings_file))}"
            )
        return run.model_folder
    if not folder.exists():
        raise LabError(f"There is no run or model {folder}.")
    if missing := missing_part(folder):
        raise LabError(f"{folder} is neither a finished run nor a whole exported model: it lacks {missing}.")
    return folder


def missing_part(model: Path) -> str | None:
    if not (model / MANIFEST_FILE).is_file():
        return MANIFEST_FILE
    manifest = peek_manifest(model)
    files = manifest.get("files")
    if files is None:  # format 1 lists none
        files = (
            [HEAD_FILE, f"{ENCODER_FOLDER}/model.safetensors"] if (model / ENCODER_FOLDER).is_dir() else []
        )
    if missing := [name for name in files if not (model / name).is_file()]:
        return missing[0]
    if manifest.get("base") and not base_of(model):
        return f"the weights of the run {manifest['base']['run']}, from which it was adapted"
    return None


def base_of(model: Path) -> Path | None:
    """The saved model that this one stores its differences from, wherever both have moved together."""
    if not (base := peek_manifest(model).get("base")):
        return None
    model = model.resolve()
    for folder in model.parents:
        run = folder / base["run"]
        for whole in folder, RunFiles(run).model_folder, run / EARLIER_FOLDER / base["digest"]:
            parts = whole, *sorted(whole.glob(f"{ADDED_FOLDER}/*"), key=lambda part: part.name.zfill(9))
            for part in takewhile(lambda part: part != model, parts):
                if (part / HEAD_FILE).is_file() and weights_digest(part) == base["digest"]:
                    return part if missing_part(part) is None else None
    return None


def lineage_of(model: Path) -> list[Path]:
    """The saved model that has all the encoder's weights, and each that changes them, up to this one."""
    return [*lineage_of(base), model] if (base := base_of(model)) else [model]


def encoder_of(model: Path) -> Path:
    return lineage_of(model)[0].resolve() / ENCODER_FOLDER


def weights_digest(model: Path) -> str:
    """Of the head alone: it is small, and differs wherever the encoder that it was trained with does."""
    return identify_file(model / HEAD_FILE)[:16]


def peek_manifest(model: Path) -> dict[str, Any]:
    """The manifest unchecked, so that no plugin is needed. Reading it properly says what is wrong."""
    with suppress(OSError, ValueError):
        if isinstance(values := json.loads((model / MANIFEST_FILE).read_bytes()), dict):
            return values
    return {}
