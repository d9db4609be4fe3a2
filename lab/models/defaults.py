"""Fitting the training settings that a user leaves open to the corpus and the encoder."""

import math
from dataclasses import dataclass

from lab.neural.settings import TrainingSettings


@dataclass(frozen=True)
class Defaults:
    batch_size: int  # of single sentences
    epochs: int
    least_steps: int  # a small corpus gets more epochs to make up this many
    negatives: float | None = None
    validates_once: bool = False  # where scoring dev costs more than all the training

    def settle(
        self, training: TrainingSettings, readings: int, width: int, sentences: int
    ) -> TrainingSettings:
        """Given an epoch's readings, the encoder's width, and about how many sentences a window holds."""
        batch_size = training.batch_size or math.ceil(self.batch_size / max(1, sentences))
        enough_epochs = math.ceil(self.least_steps / math.ceil(readings / batch_size))
        epochs = training.epochs or max(self.epochs, enough_epochs)
        # 1.5e-4 suits an encoder 384 wide and 5e-5 one 768 wide.
        rate = min(1e-3, 1.5e-4 * (384 / width) ** 1.6)
        settled = {
            "batch_size": batch_size,
            "epochs": epochs,
            "learning_rate": training.learning_rate or float(f"{rate:.2g}"),
            "negatives": training.negatives or self.negatives,
            "validate_every": training.validate_every or (epochs if self.validates_once else None),
        }
        return training.model_copy(update=settled)
