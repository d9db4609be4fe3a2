"""Settings of the training loop. No torch here, so that checking a file is instant."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, StringConstraints, ValidationInfo, model_validator

from lab.config import Settings
from lab.identity import Off

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]
Device = Annotated[str, StringConstraints(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
Share = Annotated[float, Field(ge=0, lt=1)]

LEAST_PROTOTYPE_MENTIONS = 5  # of a type, for its prototype to be fitted

# A small corpus takes many short epochs, and validating after each would be nearly all of its cost.
_MOST_EPOCHS_ALL_VALIDATED, _VALIDATIONS_OF_MORE = 16, 8


class TrainingSettings(Settings):
    """`None` leaves a value to the model, which fits it to the corpus and the encoder."""

    epochs: int | None = Field(
        None,
        ge=0,
        description="Passes over train, or 0 to score a trunk as it is; by default a few, or more on a small"
        " corpus, to make up enough steps.",
    )
    batch_size: int | None = Field(
        None,
        ge=1,
        description="Readings in a step; by default 32 pairs of question and window, or 16 lone windows, "
        "half as many from a trunk, and fewer where windows join sentences.",
    )
    micro_batches: Annotated[int, Off(1)] = Field(
        1,
        ge=1,
        description="Gradient accumulation: each batch is read in so many parts, for the same step in less "
        "memory.",
    )
    learning_rate: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The encoder's peak rate; by default 1.5e-4 at a width of 384, 4.9e-5 at 768 and 3.1e-5"
        " at 1,024.",
    )
    head_learning_rate: float = Field(1e-3, gt=0, lt=1, description="The peak rate of all but the encoder.")
    layer_decay: Annotated[float, Off(1)] = Field(
        1, gt=0, le=1, description="Each layer learns at this times the rate of the one above it."
    )
    schedule: Literal["linear", "one_cycle"] = Field(
        "linear",
        description="How the rate rises and falls; `one_cycle` is torch's `OneCycleLR` with linear "
        "annealing, which also cycles the first beta.",
    )
    warmup: Share = Field(0.06, description="The share of training during which the rate rises.")
    betas: tuple[Share, Share] = Field((0.9, 0.98), description="AdamW's betas.")
    epsilon: float = Field(1e-8, gt=0, description="AdamW's epsilon.")
    weight_decay: float = Field(0.01, ge=0, description="AdamW's decay, which spares biases and norms.")
    clip_norm: float | None = Field(
        1.0, gt=0, description="The largest norm of a step's gradient; `null` for no limit."
    )
    dropout: float = Field(
        0.1,
        ge=0,
        le=0.9,
        description="The rate of every dropout layer in the encoder and the head; by default 0 when `joint` "
        "adapts.",
    )
    train_embeddings: bool = Field(False, description="Whether the word embeddings learn.")
    frozen_layers: Annotated[NonNegativeInt | Literal["half", "third"], Off(0)] = Field(
        0,
        description="How many of the lowest layers don't learn, or `half`, or as by default when `joint` "
        "adapts, a `third`; with any, no embedding does.",
    )
    rare_repeats: int = Field(
        4, ge=1, description="The most times that an epoch reads a window with a rare type; 1 turns it off."
    )
    replaced_copies: Annotated[int, Off(0)] = Field(
        0,
        ge=0,
        description="Adds so many copies of each sentence with a few-shot mention, with another mention in "
        "its place.",
    )
    averaged_share: Annotated[Share, Off(0)] = Field(
        0, description="The last epoch ends with the mean of the weights over this last share of training."
    )
    negatives: float | None = Field(
        None,
        gt=0,
        description="An epoch reads every answer once, and so many readings without one for each, in place "
        "of `rare_repeats` and `unanswerable`; a run that adapts a trunk always has some.",
    )
    validate_every: int | None = Field(
        None,
        ge=1,
        description="Epochs between scorings of dev, counted back from the last; by default 1, about 8 "
        "scorings in all past 16 epochs, and from a trunk only the last.",
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_retired_keys(cls, values: Any, info: ValidationInfo) -> Any:
        """A stored model may name a way of training that is gone, and predicts as well without it.

        A run's own run file names it too, turned off.
        """
        is_stored = (info.context or {}).get("stored")
        if isinstance(values, dict) and (is_stored or values.get("unlabelled_weight") == 1):
            return {key: value for key, value in values.items() if key != "unlabelled_weight"}
        return values

    @property
    def validated_epochs(self) -> range:
        """Counted back from the last, which is always one of them."""
        epochs = self.epochs or 1
        stride = 1 if epochs <= _MOST_EPOCHS_ALL_VALIDATED else -(-epochs // _VALIDATIONS_OF_MORE)
        return range(epochs, 0, -(self.validate_every or stride))
