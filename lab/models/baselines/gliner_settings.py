"""The GLiNER baseline's settings. No torch here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from lab.errors import LabError
from lab.identity import Resolved, identify_file
from lab.models.neural_settings import NeuralSettings
from lab.models.settings import CommonSettings, no_effect
from lab.models.task import Task
from lab.neural.settings import TrainingSettings
from lab.questions import build_questions
from lab.questions.settings import QuestionSettings

CONFIG_FILE = "gliner_config.json"
_NOT_IN_TRAINING = "dropout", "frozen_layers", "negatives", "rare_repeats", "replaced_copies"


class GlinerTraining(TrainingSettings):
    """With the rates at which GLiNER was trained."""

    learning_rate: float | None = Field(default=1e-5, gt=0, lt=1, description="The encoder's peak rate.")
    head_learning_rate: float = Field(default=5e-5, gt=0, lt=1, description="The peak rate of the rest.")
    train_embeddings: bool = Field(default=True, description="Whether the word embeddings learn.")


class GlinerSettings(NeuralSettings):
    summary = "A pretrained GLiNER, which matches spans with the types' names (Zaratiana et al., 2024)."
    hub_config_file: ClassVar[str] = CONFIG_FILE
    refused_keys = ("context", "self_training", "start_from", "trunk")

    kind: Literal["gliner"] = "gliner"
    encoder: Annotated[str | None, Resolved] = Field(
        default="urchade/gliner_multi-v2.1",
        min_length=1,
        description="A trained GLiNER with one encoder: a folder, a hub name or `NAME@REVISION`.",
    )
    threshold: float = Field(default=0.5, gt=0, lt=1, description="The least confidence of a mention.")
    training: GlinerTraining = Field(
        default=GlinerTraining(), description="How it is fine-tuned; `epochs: 0` scores it zero-shot."
    )
    spacing: Literal["spaced"] = Field(default="spaced", description="GLiNER reads a list of words.")
    precision: Literal["float32"] = Field(default="float32", description="GLiNER computes in float32.")

    def check(self, task: Task) -> None:
        for settings, prefix, keys in (
            (self, "", self.refused_keys),
            (self.training, "training.", _NOT_IN_TRAINING),
        ):
            for key, field in type(settings).model_fields.items():
                if key in keys and getattr(settings, key) != field.default:
                    raise no_effect(prefix + key, "GLiNER is fine-tuned in its own way")
        super().check(task)

    def questions_for(self, task: Task) -> dict[str, str]:
        """Its labels are the glossary's names, in lower case as it was trained to read them."""
        names = build_questions(task.corpus, QuestionSettings(template="keyword"), task.types)
        labels = {tag: name.lower() for tag, name in names.items()}
        tags: dict[str, str] = {}
        for tag, label in labels.items():
            if tags.setdefault(label, tag) != tag:
                raise LabError(
                    f"GLiNER can't tell {tags[label]} from {tag}: both are called '{label}'. "
                    "Give them different names in the glossary."
                )
        return labels

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        folder, content = Path(self.encoder or ""), None
        if folder.is_absolute():
            if not (folder / CONFIG_FILE).is_file():
                raise LabError(f"model.encoder: {folder} is not a GLiNER's folder, with a {CONFIG_FILE}.")
            content = {file.name: identify_file(file) for file in folder.glob("[!.]*") if file.is_file()}
        return CommonSettings.identity(self, needed_ids) | {"encoder": content or self.encoder}
