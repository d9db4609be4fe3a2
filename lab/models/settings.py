"""The settings that all models share. They also say what a model needs and refuses, with no torch."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator

from lab.config import Settings
from lab.errors import LabError, suggest
from lab.identity import Off, Resolved, identify_settings
from lab.models.task import Task

if TYPE_CHECKING:
    from lab.models.manifest import Manifest

TypeGroup = Literal["all", "frequent", "few_shot"]
TYPE_GROUPS = "all", "frequent", "few_shot"
TRUNK, TEACHER, START = "trunk", "teacher", "start_from"


@dataclass(frozen=True)
class NeededRun:
    """A run that must come first. It has the needing run's settings, except for those given here."""

    model: "CommonSettings | Path"  # or a run file, from which all the settings come
    place: str = ""  # starts an error about it
    data: Mapping[str, Any] = field(default_factory=dict)
    run: Mapping[str, Any] = field(default_factory=dict)  # such as seed, objective and score_test
    # "predictions": its scored splits' files. "model": its weights, for a while.
    # "base": its weights for good, since the needing run goes on from them.
    gives: Literal["predictions", "model", "base"] = "model"


def in_group(name: str, group: TypeGroup | tuple[str, ...], few_shot_types: Collection[str]) -> bool:
    if isinstance(group, tuple):
        return name in group
    return group == "all" or (name in few_shot_types) == (group == "few_shot")


def require_group(task: Task, group: TypeGroup, setting: str) -> None:
    present = task.dev_types.intersection(task.corpus.types)
    if not any(in_group(name, group, task.corpus.few_shot_types) for name in present):
        raise LabError(
            f"{setting} needs {group.replace('_', '-')} types that occur in train and dev. "
            "Name the few-shot ones in data.few_shot_types; the others are the frequent ones."
        )


def no_effect(setting: str, cause: str) -> LabError:
    """A search over a setting that does nothing would report that it makes no difference."""
    return LabError(f"model.{setting} has no effect: {cause}. Leave it out of this run.")


class CommonSettings(Settings):
    summary: ClassVar[str] = ""  # one line for a report
    reads_questions: ClassVar[bool] = False
    has_graphs: ClassVar[bool] = False
    hub_config_file: ClassVar[str] = "config.json"  # one that every revision of a hub encoder has
    refused_keys: ClassVar[tuple[str, ...]] = ()  # inherited settings that this kind doesn't take
    network_keys: ClassVar[tuple[str, ...]] = ()  # those that by default come from the model in `start_from`

    kind: str = Field(description="Which model to train.")
    types: Annotated[Literal["auto"] | TypeGroup | tuple[str, ...], Off("auto"), Resolved] = Field(
        default="auto",
        description="The types to find and score: `all`, `frequent`, `few_shot` or a list. "
        "`auto` is the few-shot ones with a trunk, and otherwise all.",
    )
    threshold: float = Field(
        default=0,
        ge=0,
        lt=1,
        description="The least confidence of a mention; 0 leaves the choice to the model's own decoding.",
    )
    tune_thresholds: Annotated[Literal["none", "all", "few_shot"], Off("none")] = Field(
        default="none", description="Tunes a threshold on dev for each type of this group."
    )

    @field_validator("types", mode="before")
    @classmethod
    def _read_types(cls, types: Any) -> Any:
        if types is None or types == "auto" or types in TYPE_GROUPS:
            return types
        names = [types] if isinstance(types, str) else types
        if not isinstance(names, list | tuple) or not names:
            raise ValueError(f"needs all, frequent, few_shot or a list of types, not {types!r}")
        return tuple(sorted({str(name) for name in names}))

    @field_validator("tune_thresholds", mode="before")
    @classmethod
    def _allow_off(cls, group: Any) -> Any:
        return "none" if group is False else group

    @property
    def asked(self) -> TypeGroup | tuple[str, ...]:
        """The types that the model looks for, and is scored on."""
        return "all" if self.types == "auto" else self.types

    def asks(self, name: str, few_shot_types: Collection[str]) -> bool:
        return in_group(name, self.asked, few_shot_types)

    @property
    def hub_encoder(self) -> str | None:
        """The name in `encoder`, if the model fetches one from the hub."""
        return None

    @property
    def adapts(self) -> bool:
        """Whether a trained model is taught a few types, which takes a short training of its own kind."""
        return False

    @property
    def saved_start(self) -> Path | None:
        """The finished model that the run goes on from. `Model.prepare` finds a copy of it under START."""
        return None

    def with_implied_defaults(self) -> Self:
        """Just after reading a user's settings: with the defaults that depend on the other settings."""
        return self

    def resolved(self, task: Task, needed: "Mapping[str, Manifest]") -> Self:
        """With what depends on the corpus, or on the models that the needed runs will give, filled in."""
        return self

    def check(self, task: Task) -> None:
        """Raise a LabError if these settings don't fit the task or one another."""
        if isinstance(self.types, tuple):
            for name in (name for name in self.types if name not in task.corpus.types):
                advice = suggest(name, [*task.corpus.types, *TYPE_GROUPS])
                raise LabError(f"model.types: train has no type '{name}'. {advice}")
            if task.dev_types.isdisjoint(self.types):
                raise LabError("model.types: dev has none of these types, so the run can't be scored.")
        elif self.types != "auto":
            require_group(task, self.types, f"model.types: {self.types}")
        if self.tune_thresholds == "few_shot":
            self._require_few_shot(task, "tune_thresholds: few_shot")

    def _require_few_shot(self, task: Task, setting: str) -> None:
        require_group(task, "few_shot", f"model.{setting}")
        if set(task.types).isdisjoint(task.corpus.few_shot_types):
            raise no_effect(setting, "no few-shot type is asked")

    def questions_for(self, task: Task) -> dict[str, str]:
        """Each type's question. A model that reads none has empty ones."""
        return dict.fromkeys(task.types, "")

    def wordings_for(self, task: Task) -> dict[str, list[str]] | None:
        """Each type's several wordings, for `Model.use_wordings`."""
        return None

    def needed_runs(self) -> dict[str, NeededRun]:
        """By names that `Model.prepare` then finds them under."""
        return {}

    def can_get_weights_of(self, name: str) -> bool:
        """Whether making the run again would give it this part, which its record lists as weightless."""
        return False

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        """What the model adds to its run's id. A setting that is a path enters by its files' content."""
        return {"model": identify_settings(self, "model")} | ({"needs": needed_ids} if needed_ids else {})
