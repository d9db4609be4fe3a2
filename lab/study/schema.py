"""The keys of a study file."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StrictInt,
    field_validator,
    model_validator,
)

from lab.config import Settings
from lab.scoring import Objective

BASE = "base"  # the name of the variant that changes nothing
QUESTIONS = "model.questions"
ControlKind = Literal["empty", "swapped", "padded", "absent_terms"]
CONTROL_KINDS = get_args(ControlKind)

# Leading or trailing dots and the names of Windows devices are not safe folder names either.
_SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w.-]{0,78}\w)?", re.IGNORECASE)

Group = Annotated[dict[str, JsonValue], BeforeValidator(lambda value: {} if value is None else value)]


def _each_once(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError(f"{values} lists one of them twice")
    return values


Seeds = Annotated[list[StrictInt], Field(min_length=1), AfterValidator(_each_once)]
Objectives = Annotated[
    list[Objective],
    Field(min_length=1, max_length=2),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_each_once),
]


class Sampler(Settings):
    kind: Literal["grid", "tpe"] = Field(
        "grid", description="A grid runs every cell, and TPE learns where to look."
    )
    trials: int | None = Field(None, ge=1, description="How many distinct settings TPE tries per variant.")
    seed: int = Field(0, ge=0, description="Seeds TPE's proposals, not the training.")
    minutes: float | None = Field(None, gt=0, description="The training time that TPE may spend per variant.")

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        if self.kind == "tpe" and self.trials is None:
            raise ValueError("tpe needs a number of trials, such as {kind: tpe, trials: 40}")
        if self.kind == "grid" and self.trials is not None:
            raise ValueError("a grid runs every cell, so 'trials' is only for kind: tpe")
        if self.kind == "grid" and self.minutes is not None:
            raise ValueError("a grid runs every cell. To limit one command's time, use --max-minutes")
        return self


class Pruner(Settings):
    kind: Literal["median", "hyperband"] = Field(
        description="Stops a trial below the median of finished ones, or outside its bracket's best third."
    )
    first_epoch: int = Field(
        2,
        ge=1,
        description="No trial is stopped before this epoch has ended, or this run where runs are the steps.",
    )


class Finalists(Settings):
    trials: int = Field(3, ge=1, description="How many of the best trials are trained again.")
    seeds: Seeds = Field(description="The fresh seeds, none of which the search may use.")


class Controls(Settings):
    kinds: tuple[ControlKind, ...] = Field(
        (), description="Which controls to run; by default, all that apply to the study's wordings."
    )
    wording: Group = Field(
        default_factory=dict,
        description="Paths under `model.questions`, written beside `kinds`, that give the controls' wording "
        "and the length to pad to.",
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if values is True or values is None:
            return {}
        if not isinstance(values, dict):
            return {"kinds": values if isinstance(values, list) else [values]}
        wording = {path: value for path, value in values.items() if path != "kinds"}
        if other := next((path for path in wording if not str(path).startswith(f"{QUESTIONS}.")), None):
            raise ValueError(
                f"takes true, a list of kinds, or `kinds` and paths under {QUESTIONS}, not '{other}'"
            )
        kinds = values.get("kinds") or []
        return {"wording": wording, "kinds": kinds if isinstance(kinds, list) else [kinds]}


class VariantEntry(Settings):
    set: Group = Field(default_factory=dict, description="Dotted paths whose values replace the base's.")
    search: dict[str, JsonValue] | None = Field(
        None, description="Replaces the search that it inherits; `{}` makes it a single trial."
    )


class StudyFile(Settings):
    name: str = Field(description="Names the report's folder and the MLflow experiment.")
    base: Group = Field(description="A run, as `lab train` takes it, with paths relative to the study file.")
    search: Group = Field(
        default_factory=dict,
        description="For each dotted path, a list of choices or, with TPE, a range `{low, high, log}`.",
    )
    variants: dict[str, VariantEntry] = Field(
        default_factory=dict, description="Other systems, run besides the base."
    )
    controls: Controls | None = Field(
        None, description="`true`, or a list of kinds, adds runs with empty, swapped, padded or absent terms."
    )
    type_folds: StrictInt = Field(
        0, ge=0, description="Deals the types into this many folds, each of which is few-shot in turn."
    )
    sampler: Sampler = Field(Sampler(), description="How the trials are chosen.")
    pruner: Pruner | None = Field(None, description="Stops trials that fall behind on dev.")
    seeds: Seeds | None = Field(
        None, description="A trial's score is the mean over these; by default, the base's one seed."
    )
    finalists: Finalists | None = Field(None, description="Trains the best trials again on fresh seeds.")
    objective: Objectives | None = Field(
        None,
        description="The dev score that picks epochs and ranks trials, or a list of two for TPE.",
    )
    score_test: bool | None = Field(
        None, description="Also scores test, which reaches no choice; by default as in the base."
    )
    keep_weights: Literal["best", "all", "none"] = Field(
        "best", description="`best` is each variant's best trial and the best finalist. Controls keep none."
    )
    paper: Group = Field(
        default_factory=dict, description="The tables and figures that `lab table` and `lab figure` make."
    )

    @field_validator("controls", mode="before")
    @classmethod
    def _allow_off(cls, controls: Any) -> Any:
        return None if controls is False or controls == [] else controls

    @field_validator("type_folds")
    @classmethod
    def _check_folds(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold would leave no type to learn the task from. Give 2 or more")
        return folds

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not _SAFE_NAME.fullmatch(name):
            raise ValueError(
                f"{name!r} is not a safe folder name. Use up to 80 letters, digits, '-', '_' and '.', "
                "such as runne-questions"
            )
        return name

    @field_validator("variants", mode="before")
    @classmethod
    def _check_variants(cls, variants: Any) -> Any:
        if isinstance(variants, dict) and BASE in variants:
            raise ValueError(f"'{BASE}' is the name of the unchanged base. Give this variant another name")
        return {} if variants is None else variants

    @model_validator(mode="after")
    def _check_pruner(self) -> Self:
        if self.pruner and len(self.objective or ()) > 1:
            raise ValueError("a pruner follows one score, so it can't go with two objectives. Drop one")
        return self
