"""The settings that models share, and the readers' own. No torch here, so that checking a file is instant."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from lab.config import Settings, resolve_path
from lab.neural.settings import Precision, TrainingSettings, off_at
from lab.questions.settings import QuestionSettings

# Off is None, which a run's id leaves out.
Switch = Annotated[Literal[True] | None, BeforeValidator(lambda value: None if value is False else value)]
TypeGroup = Literal["all", "frequent", "few_shot"]


class TrunkSettings(Settings):
    """The run that an adapted one starts from. It shares that run's data, encoder and head."""

    seed: int = Field(1, ge=0, lt=2**32)
    training: TrainingSettings = TrainingSettings()
    train_documents: int | None = Field(None, gt=0)
    dev_documents: int | None = Field(None, gt=0)


class CommonSettings(Settings):
    kind: str
    types: TypeGroup | None = None
    # 0 leaves the choice to the model's own decoding.
    threshold: float = Field(0, ge=0, lt=1)
    tune_thresholds: Literal["all", "few_shot"] | None = None

    @field_validator("tune_thresholds", mode="before")
    @classmethod
    def _allow_off(cls, group: Any) -> Any:
        return None if group is False else group

    @property
    def asked(self) -> TypeGroup:
        """The types that the model looks for, and is scored on."""
        return self.types or "all"


class NeuralSettings(CommonSettings):
    encoder: str | None = Field(None, min_length=1)
    training: TrainingSettings = TrainingSettings()
    window_pieces: int = Field(128, ge=16)
    context: Annotated[Literal["sentence", "joined"] | None, off_at("sentence")] = None
    self_training: Switch = None
    precision: Precision = "auto"

    @field_validator("encoder")
    @classmethod
    def _resolve_folder(cls, encoder: str | None, info: ValidationInfo) -> str | None:
        if encoder is None:
            return None
        # transformers would load a folder in the current one too, and a run must be named by its content.
        for folder in resolve_path(encoder, info), Path(encoder).resolve():
            if folder.is_dir():
                return str(folder)
        return str(resolve_path(encoder, info)) if encoder.startswith((".", "~")) else encoder

    def encoder_for(self, language: str) -> str:
        default = "DeepPavlov/rubert-base-cased" if language == "ru" else "FacebookAI/xlm-roberta-base"
        return self.encoder or default


class SpanSettings(NeuralSettings):
    """Of a model that scores each span."""

    threshold: float = Field(0.5, gt=0, lt=1)
    max_span_words: int = Field(20, ge=1)


class ReaderSettings(SpanSettings):
    questions: QuestionSettings = QuestionSettings()
    max_question_pieces: int = Field(192, ge=1)
    trunk: TrunkSettings | None = None
    redraw_questions: Switch = None

    @field_validator("trunk", mode="before")
    @classmethod
    def _allow_switch(cls, trunk: Any) -> Any:
        return ({} if trunk else None) if isinstance(trunk, bool) else trunk

    @property
    def asked(self) -> TypeGroup:
        return self.types or ("few_shot" if self.trunk else "all")


class JointSettings(ReaderSettings):
    kind: Literal["joint"] = "joint"
    matcher: Literal["mlp", "linear"] = "mlp"
    unanswerable: int | Literal["all"] = 3

    @field_validator("unanswerable", mode="before")
    @classmethod
    def _check_unanswerable(cls, value: Any) -> Any:
        if value != "all" and (type(value) is not int or value < 1):
            raise ValueError(f"needs 'all' or a whole number from 1 up, not {value!r}")
        return value


class OnePassSettings(ReaderSettings):
    kind: Literal["one_pass"] = "one_pass"
    span_width: int = Field(256, ge=8)
    boundary_smoothing: Annotated[float | None, off_at(0)] = Field(None, ge=0, lt=0.5)
    rare_weighting: Annotated[float | None, off_at(0)] = Field(None, ge=0, le=1)
