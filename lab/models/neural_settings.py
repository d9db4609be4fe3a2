"""The settings of the models on a pretrained encoder. No torch here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, ValidationInfo, field_validator

from lab.config import Settings, resolve_path
from lab.corpus.sentences import sentences_of
from lab.errors import LabError, suggest
from lab.identity import Off, Resolved, identify_file
from lab.models.manifest import Manifest
from lab.models.run_files import encoder_of
from lab.models.settings import (
    START,
    TEACHER,
    TRUNK,
    CommonSettings,
    NeededRun,
    TypeGroup,
    no_effect,
    require_group,
)
from lab.models.start import StartSettings
from lab.models.task import Task
from lab.neural.settings import Precision, TrainingSettings

_ENCODER_FILES = {".json", ".txt", ".model", ".safetensors", ".bin"}


class TrunkSettings(Settings):
    """The run that an adapted one starts from. It shares that run's data, encoder and head."""

    seed: int = Field(default=1, ge=0, lt=2**32, description="The trunk's seed, which a study's seeds share.")
    training: TrainingSettings = Field(
        default=TrainingSettings(), description="How the trunk trains; `model.training` is the adaptation's."
    )
    train_documents: int | None = Field(
        default=None, gt=0, description="Trains the trunk on so many documents, in place of `data`'s number."
    )
    dev_documents: int | None = Field(
        default=None, gt=0, description="Scores the trunk on so many documents, in place of `data`'s number."
    )


class NeuralSettings(CommonSettings):
    """Of a model on a pretrained encoder."""

    encoder: Annotated[str | None, Resolved] = Field(
        default=None,
        min_length=1,
        description="A folder, a hub name or `NAME@REVISION`; by default RuBERT for Russian, else XLM-R.",
    )
    training: TrainingSettings = Field(default=TrainingSettings(), description="How the model trains.")
    trunk: Annotated[TrunkSettings | None, Resolved] = Field(
        default=None,
        description="Trains on the frequent types first, once for all trials; `true` takes the defaults.",
    )
    start_from: Annotated[StartSettings | None, Resolved] = Field(
        default=None,
        description="The run, or its trunk, starts as this model, by default with its kind and its head.",
    )
    window_pieces: int = Field(
        default=128, ge=16, description="A sentence with more pieces is read in overlapping windows."
    )
    context: Annotated[Literal["sentence", "joined"], Off("sentence")] = Field(
        default="sentence", description="`joined` reads as many neighbouring sentences as fit a window."
    )
    spacing: Annotated[Literal["auto", "as_written", "spaced"], Off("as_written")] = Field(
        default="auto",
        description="`spaced` gives the encoder a space between any two words; "
        "`auto` does so for a corpus that came as tokens.",
    )
    self_training: Annotated[bool, Off(False)] = Field(
        default=False, description="Also trains on the unannotated texts, as labelled by a first such run."
    )
    precision: Precision = Field(
        default="auto",
        description="`auto` is bfloat16 on a device that computes in it, float16 on an older GPU and "
        "otherwise float32; `int8` trains like `auto` and predicts faster on an x86 CPU.",
    )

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

    @field_validator("trunk", mode="before")
    @classmethod
    def _allow_switch(cls, trunk: Any) -> Any:
        return ({} if trunk else None) if isinstance(trunk, bool) else trunk

    def encoder_for(self, language: str) -> str:
        default = "DeepPavlov/rubert-base-cased" if language == "ru" else "FacebookAI/xlm-roberta-base"
        return self.encoder or default

    def tokenizer_for(self, language: str) -> str:
        """A saved model has its own, and the encoder that it was trained on may not be at hand."""
        if self.start_from and not self.start_from.is_run_file:
            return str(encoder_of(self.start_from.model_folder))
        return self.encoder_for(language)

    @property
    def asked(self) -> TypeGroup | tuple[str, ...]:
        return "few_shot" if self.trunk and self.types == "auto" else super().asked

    @property
    def adapts(self) -> bool:
        return bool(self.trunk or (self.start_from and self.asked not in ("all", "frequent")))

    @property
    def saved_start(self) -> Path | None:
        start = None if self.trunk else self.start_from
        return start.path if start and not start.is_run_file else None

    @property
    def hub_encoder(self) -> str | None:
        is_fetched = self.encoder and not self.start_from and not Path(self.encoder).is_absolute()
        return self.encoder if is_fetched else None

    def resolved(self, task: Task, needed: Mapping[str, Manifest]) -> Self:
        changes: dict[str, Any] = {"encoder": self.encoder_for(task.language)}
        if self.start_from and self.trunk:
            changes["encoder"] = cast(NeuralSettings, needed[TRUNK].settings).encoder
        elif self.start_from:
            changes |= self.inherited(self.start_from.manifest(needed), self.start_from.rename, task)
        if self.spacing == "auto":
            changes["spacing"] = "spaced" if task.corpus.pretokenised else "as_written"
        if task.data.shots == 0 and set(task.types) <= set(task.corpus.few_shot_types):
            changes["training"] = self.training.model_copy(update={"epochs": 0})  # nothing to learn from
        return self.model_copy(update=changes)

    def inherited(self, start: Manifest, rename: Mapping[str, str], task: Task) -> dict[str, Any]:
        """The settings that follow from the model that the run starts from."""
        if not isinstance(start.settings, NeuralSettings) or START in start.settings.refused_keys:
            raise LabError(f"model.start_from: a {start.settings.kind} model has no encoder to start from.")
        encoder = start.settings.encoder_for(start.language)
        if self.encoder and _short_name(self.encoder) != _short_name(encoder):
            raise LabError(
                f"model.encoder is {self.encoder}, but model.start_from was trained on {encoder}. "
                "Leave model.encoder out."
            )
        for old, new in rename.items():
            for name, known, owner in (
                (old, start.questions, "the model"),
                (new, task.corpus.all_types, "the corpus"),
            ):
                if name not in known:
                    raise LabError(
                        f"model.start_from.rename: {owner} has no type '{name}'. {suggest(name, known)}"
                    )
        return {"encoder": encoder}

    def check(self, task: Task) -> None:
        if self.trunk:
            require_group(task, "few_shot", "model.trunk")
            require_group(task, "frequent", "model.trunk")
        super().check(task)
        self._check_training(task)
        if self.context == "joined":
            if task.data.shots is not None:
                raise LabError(
                    "model.context: joined can't go with data.shots, which cuts train into sentences."
                )
            if all(
                len(sentences_of(document, task.language)) <= 1 for document in task.corpus.split("train")
            ):
                raise no_effect("context: joined", "each document of train is a single sentence")
        if self.self_training and not task.unannotated():
            raise LabError(
                "model.self_training needs unannotated documents, and this run has none. Name raw texts in "
                "data.unannotated. An episode keeps none, and nor does a split that is cut to some documents."
            )

    def _check_training(self, task: Task) -> None:
        training = self.training
        if training.replaced_copies:
            self._require_few_shot(task, "training.replaced_copies")
        if (self.adapts or training.negatives) and training.rare_repeats != TrainingSettings().rare_repeats:
            raise no_effect(
                "training.rare_repeats",
                "with training.negatives, which an adapted run always has, an epoch reads each answer once",
            )
        if training.train_embeddings and training.frozen_layers:
            raise no_effect("training.train_embeddings", "training.frozen_layers freezes the embeddings too")

    def needed_runs(self) -> dict[str, NeededRun]:
        needed = {}
        if self.trunk:
            sizes = self.trunk.model_dump(include={"train_documents", "dev_documents"}, exclude_none=True)
            needed[TRUNK] = NeededRun(
                self.trunk_model(),
                "In the trunk, which has its own settings under model.trunk",
                data={"shots": None, "cut_dev": False, **sizes},
                run={"seed": self.trunk.seed, "objective": "general_macro_f1", "score_test": False},
                gives="base",
            )
        elif self.start_from and self.start_from.is_run_file:
            needed[START] = NeededRun(self.start_from.path, "model.start_from", gives="base")
        if self.self_training:
            alone = self.model_copy(update={"self_training": False})
            needed[TEACHER] = NeededRun(alone, run={"score_test": False})
        return needed

    def trunk_model(self) -> Self:
        """The trunk has nothing that trials vary, so that they can share it."""
        assert self.trunk
        changes = self.defaults_of("self_training", "threshold", "trunk", "tune_thresholds")
        return self.model_copy(update=changes | {"types": "frequent", "training": self.trunk.training})

    def for_any_text(self) -> Self:
        """Without the files that serve only the corpus's own sentences, which a timed sample cuts."""
        return self

    @classmethod
    def defaults_of(cls, *keys: str) -> dict[str, Any]:
        return {key: cls.model_fields[key].get_default(call_default_factory=True) for key in keys}

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        # The teacher follows from the other settings.
        others = {name: run for name, run in needed_ids.items() if name not in (TRUNK, TEACHER, START)}
        identity = super().identity(others)
        if self.trunk:
            identity[TRUNK] = needed_ids[TRUNK]
        if not self.start_from:
            identity["encoder"] = identify_encoder(self.encoder or "")
        elif not self.trunk:
            identity[START] = self.start_from.identity(needed_ids)
        return identity


class SpanSettings(NeuralSettings):
    """Of a model that scores each span."""

    network_keys: ClassVar[tuple[str, ...]] = ("max_span_words",)

    threshold: float = Field(default=0.5, gt=0, lt=1, description="The least confidence of a mention.")
    max_span_words: int = Field(
        default=20, ge=1, description="The longest mention, counting each punctuation mark as a word."
    )


def _short_name(encoder: str) -> str:
    """Without a revision, or the place of a folder, which may have moved."""
    return Path(encoder.partition("@")[0]).name


def identify_encoder(encoder: str) -> str | dict[str, str]:
    """A hub model's name, or the content of a folder."""
    folder = Path(encoder)
    if not folder.is_absolute():
        return encoder
    if not (folder / "config.json").is_file():
        raise LabError(f"model.encoder: {folder} is not a folder with a config.json.")
    return {file.name: identify_file(file) for file in folder.iterdir() if file.suffix in _ENCODER_FILES}
