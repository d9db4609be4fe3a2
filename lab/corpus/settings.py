"""The `data` section of a run, and what a corpus may say of itself."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from lab.config import Settings, SettingsPath, resolve_path
from lab.corpus.cleaning import choose_rules
from lab.errors import LabError
from lab.language import check_code

Ends = Literal["exclusive", "inclusive"]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Path | int) else value


class ReadSettings(Settings):
    """What a corpus's files are. Each is needed only where the files can be read in two ways."""

    format: str | None = Field(default=None, description="The files' format, where it isn't recognised.")
    word_column: PositiveInt | None = Field(
        default=None, description="The column of a CoNLL file that holds the words, counting from 1."
    )
    tag_columns: tuple[PositiveInt, ...] | None = Field(
        default=None, description="The columns that hold entity tags, one for each layer, or `[]` for none."
    )
    text_key: str | None = Field(default=None, description="The key of a record's text or list of tokens.")
    label_key: str | None = Field(
        default=None, description="The key of a record's spans or tags, or of CoNLL-U's tags; `''` for none."
    )
    span_keys: tuple[str, str, str] | None = Field(
        default=None, description="The keys of a span's start, end and type."
    )
    ends: Ends | None = Field(
        default=None, description="Whether a span's end is just past it (`exclusive`) or in it (`inclusive`)."
    )
    tag_names: tuple[str, ...] | None = Field(
        default=None, description="The tags that the numbers 0, 1, 2 and so on stand for."
    )
    annotator: str | None = Field(
        default=None, description="Whose labels to take from a Label Studio, Prodigy or doccano export."
    )
    episode: PositiveInt | None = Field(
        default=None, description="One episode of a Few-NERD file, whose support is train and query is test."
    )
    empty_ann: Literal["no_mentions", "unannotated"] | None = Field(
        default=None, description="What a brat text with an empty .ann file is."
    )
    split_sentences: bool | None = Field(
        default=None, description="Split into sentences even the texts whose files give them as one each."
    )

    @field_validator("tag_columns", "span_keys", "tag_names", mode="before")
    @classmethod
    def _allow_commas(cls, value: Any) -> Any:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else _as_list(value)

    def reading(self) -> dict[str, Any]:
        """Those of these settings that are given."""
        values = {key: getattr(self, key) for key in ReadSettings.model_fields}
        return {key: value for key, value in values.items() if value is not None}


class Description(ReadSettings):
    """What a corpus may say of itself, and a run may overrule."""

    language: str | None = Field(default=None, description="A code such as `ru` or `en`.")
    glossary: str | None = Field(
        default=None, description="A shipped glossary's name, or a file, which has a suffix or a slash."
    )
    few_shot_types: tuple[str, ...] | None = Field(
        default=None, description="The types of the few-shot average, and those that `shots` cuts."
    )

    _allow_one_type = field_validator("few_shot_types", mode="before")(_as_list)

    @field_validator("language")
    @classmethod
    def _check_language(cls, code: str | None) -> str | None:
        try:
            return None if code is None else check_code(code)
        except LabError as error:
            raise ValueError(str(error)) from error

    @field_validator("glossary")
    @classmethod
    def _resolve_glossary_file(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None and (Path(name).suffix or Path(name).name != name):
            return str(resolve_path(name, info))
        return name

    @field_validator("few_shot_types")
    @classmethod
    def _ignore_order(cls, types: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """The same group, listed in another order, is the same run."""
        return types and tuple(sorted(set(types)))


class CorpusFile(Description):
    """A corpus.yaml file."""

    splits: dict[Literal["train", "dev", "test", "all"], tuple[str, ...]] | None = Field(
        default=None, description="Each split's files or folders, relative to corpus.yaml; `*` matches any."
    )
    credit: str | None = Field(default=None, description="Who wrote and labelled the corpus, for reports.")
    pretokenised: bool | None = Field(
        default=None, description="Whether the texts are tokens with spaces between them."
    )

    @field_validator("splits", mode="before")
    @classmethod
    def _allow_one_file(cls, splits: Any) -> Any:
        if isinstance(splits, dict):
            return {name: _as_list(files) for name, files in splits.items()}
        return splits


class SplitSettings(Settings):
    """Shares of the documents."""

    dev: float = Field(default=0.1, gt=0, lt=1, description="The share of the documents that go to dev.")
    test: float = Field(
        default=0.1, ge=0, lt=1, description="The share that go to test, where the corpus has none."
    )
    seed: int = Field(
        default=0, ge=0, description="Draws the splits; it isn't the run's, so that a study has one dev."
    )

    @model_validator(mode="after")
    def _leave_some_to_train(self) -> Self:
        if self.dev + self.test >= 1:
            raise ValueError("dev and test leave nothing to train on")
        return self


class DataSettings(Description):
    """Where the corpus is. A setting left out takes the value that the corpus implies."""

    path: SettingsPath = Field(description="The corpus, relative to the settings file.")
    train_documents: PositiveInt | None = Field(
        default=None,
        description="Use only this many of train's documents, the same for every seed; "
        "a larger subset contains a smaller.",
    )
    dev_documents: PositiveInt | None = Field(
        default=None, description="Use only this many of dev's documents, chosen in the same way."
    )
    split: SplitSettings | None = Field(
        default=None,
        description="How to make the splits that the corpus lacks; "
        "given explicitly, it also splits a single file such as train.jsonl.",
    )
    extra: tuple[SettingsPath, ...] = Field(
        default=(),
        description="Other corpora whose train joins this one's, less foreign types and the texts that "
        "repeat, hold or are part of a text of dev or test.",
    )
    unannotated: tuple[SettingsPath, ...] = Field(
        default=(), description="Raw texts or corpora for self-training, filtered like `extra`."
    )
    rename: dict[str, str] = Field(
        default_factory=dict,
        description="New names for types of the corpus and of `extra`, as in `{DISEASE: DISO}`; "
        "types given one name are merged.",
    )
    clean: tuple[str, ...] = Field(
        default=(), description="Cleaning rules for train, or `all`, applied after `extra`."
    )
    shots: int | None = Field(
        default=None,
        ge=0,
        description="Keep this many mentions of each few-shot type in train, drawn by the run's seed.",
    )
    cut_dev: bool = Field(default=False, description="With `shots`, cut dev to the same budget.")

    def __hash__(self) -> int:
        return hash((self.path, self.few_shot_types, self.shots))  # `rename` has no hash

    @field_validator("extra", "unannotated", "clean", mode="before")
    @classmethod
    def _allow_one_or_none(cls, value: Any) -> Any:
        return () if value is None else _as_list(value)

    @field_validator("clean")
    @classmethod
    def _check_rules(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return choose_rules(names)
        except LabError as error:
            raise ValueError(str(error)) from error
