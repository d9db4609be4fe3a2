"""Settings of the training loop. No torch here, so that checking a file is instant."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from lab.config import Settings

Precision = Literal["auto", "float32", "bfloat16"]
Device = Annotated[str, StringConstraints(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
Share = Annotated[float, Field(ge=0, lt=1)]

# A small corpus takes many short epochs, and validating after each would be nearly all of its cost.
_MOST_EPOCHS_ALL_VALIDATED, _VALIDATIONS_OF_MORE = 16, 8


def off_at(value: object) -> AfterValidator:
    """Off is None, which a run's id leaves out. So a search over this value has the default run."""
    return AfterValidator(lambda given: None if given == value else given)


class TrainingSettings(Settings):
    """`None` leaves a value to the model, which fits it to the corpus and the encoder."""

    epochs: int | None = Field(None, ge=1)
    batch_size: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0, lt=1)
    head_learning_rate: float = Field(1e-3, gt=0, lt=1)
    layer_decay: Annotated[float | None, off_at(1)] = Field(None, gt=0, le=1)
    schedule: Literal["linear", "one_cycle"] = "linear"
    warmup: Share = 0.06
    betas: tuple[Share, Share] = (0.9, 0.98)
    epsilon: float = Field(1e-8, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    clip_norm: float | None = Field(1.0, gt=0)
    dropout: float = Field(0.1, ge=0, le=0.9)
    train_embeddings: bool = False
    frozen_layers: Annotated[int | None, off_at(0)] = Field(None, ge=0)
    rare_repeats: int = Field(4, ge=1)
    replaced_copies: Annotated[int | None, off_at(0)] = Field(None, ge=0)
    averaged_share: Annotated[Share | None, off_at(0)] = None
    negatives: float | None = Field(None, gt=0)
    validate_every: int | None = Field(None, ge=1)

    @property
    def validated_epochs(self) -> range:
        """Counted back from the last, which is always one of them."""
        epochs = self.epochs or 1
        stride = 1 if epochs <= _MOST_EPOCHS_ALL_VALIDATED else -(-epochs // _VALIDATIONS_OF_MORE)
        return range(epochs, 0, -(self.validate_every or stride))
