"""What run.json holds. No torch here."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from lab.models import CommonSettings, stored_settings
from lab.scoring import Scores


class Epoch(BaseModel):
    epoch: int  # 0 for a model that was scored with no training
    loss: float
    seconds: float
    dev: dict[str, float]
    is_last: bool = Field(default=False, exclude=True)  # known only while the run trains


class RunRecord(BaseModel):
    """A field with a default may be absent from an older run."""

    format: Literal[1] = 1
    id: str
    settings: dict[str, Any]
    data: dict[str, str]  # each split's digest
    identity: dict[str, Any] = {}  # what the id is the digest of, with any sets of wordings as their digest
    questions: dict[str, str]
    question_pieces: dict[str, float] = {}  # each question's length; of a set of wordings, the mean
    few_shot_types: list[str]
    splits: dict[str, list[str]] = {}  # "how" they were made, and the "leaks" between them
    credit: str | None = None  # the corpus's
    encoder_revision: str | None = None  # a hub encoder's commit
    needed: dict[str, str] = {}  # the ids of the runs that came first, by role
    trunk: str | None = None  # the id of the run that this one was adapted from
    trunk_weights: str | None = None  # their digest, since a GPU never trains the same weights twice
    trunk_score: float | None = None  # its dev macro F1, over its own types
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
    def model(self) -> CommonSettings:
        return stored_settings(self.settings["model"])

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores should know."""
        notes = [
            f"Mentions of {split} that are out of the model's reach"
            f"{'' if split == 'train' else ', and count as misses'}: "
            f"{', '.join(f'{count} {cause}' for cause, count in causes.items())}."
            for split, causes in self.out_of_reach.items()
            if causes
        ]
        if self.trunk_score is not None:
            notes.append(
                f"The trunk, {self.trunk}, scored {self.trunk_score:.1f} macro F1 on its types in dev."
            )
        if not self.dev.predicted and self.best_epoch:
            notes.append(
                "The model predicted nothing on dev. Train for more epochs, or at another learning rate."
            )
        return notes
