"""A study's variants, and the spaces that they search: for each dotted path, choices or a range."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from lab.config import Settings, override, validate
from lab.errors import LabError
from lab.questions.settings import QuestionSettings
from lab.runs.settings import RunSettings
from lab.study.schema import BASE

Values = dict[str, Any]  # one point of a space: a value for each dotted path

_WIDEST_LISTED_RANGE = 100_000  # no study uses up a wider one, and listing it could fill the memory


class Range(Settings):
    """Every number from `low` to `high`, both included. Whole numbers only if the bounds are ints."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low >= self.high:
            raise ValueError(f"low ({self.low}) must be below high ({self.high})")
        if self.log and self.low <= 0:
            raise ValueError(f"a log range needs low above 0, not {self.low}")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


Axis = list[Any] | Range
Space = Mapping[str, Axis]


def lists_numbers(choices: list[Any]) -> bool:
    return all(type(choice) in (int, float) for choice in choices)


def cells(space: Space) -> Iterator[Values] | None:
    """Every point of the space, with the last path changing fastest. None if there are too many to list."""
    axes: list[Sequence[Any]] = []
    for axis in space.values():
        if isinstance(axis, list):
            axes.append(axis)
        elif axis.is_whole and axis.high - axis.low < _WIDEST_LISTED_RANGE:
            axes.append(range(int(axis.low), int(axis.high) + 1))
        else:
            return None
    return (dict(zip(space, cell, strict=True)) for cell in product(*axes))


def probes(space: Space) -> list[Values]:
    """A few points that between them hold every choice and both ends of every range."""
    axes = {path: axis if isinstance(axis, list) else [axis.low, axis.high] for path, axis in space.items()}
    first = {path: axis[0] for path, axis in axes.items()}
    return [first, *(first | {path: value} for path, axis in axes.items() for value in axis[1:])]


def contains(space: Space, values: Values) -> bool:
    def allows(axis: Axis, value: Any) -> bool:
        if isinstance(axis, list):
            return value in axis
        return isinstance(value, int if axis.is_whole else int | float) and axis.low <= value <= axis.high

    return space.keys() == values.keys() and all(allows(space[path], values[path]) for path in space)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def describe(values: Values, paths: Collection[str]) -> str:
    """`template=examples, n=2`."""
    return ", ".join(f"{short_path(path, paths)}={as_text(value)}" for path, value in values.items())


def short_path(path: str, paths: Collection[str]) -> str:
    """The shortest ending that no other of `paths` has."""
    keys = path.split(".")
    endings = (".".join(keys[-length:]) for length in range(1, len(keys)))
    others = [f".{other}" for other in paths if other != path]
    return next((end for end in endings if not any(other.endswith(f".{end}") for other in others)), path)


@dataclass(frozen=True)
class Variant:
    name: str
    fixed: Mapping[str, Any]
    space: Space
    file: Path
    control_of: str | None = None  # the variant whose questions this one empties, swaps or pads
    control: str | None = None  # which control it is

    def settings(self, values: Values, seed: int | None = None) -> RunSettings:
        """The run at one point of the space."""
        with self.blame(values):
            run = override(self.fixed, values | ({} if seed is None else {"seed": seed}))
            return validate(RunSettings, run, "", self.file.parent)

    def questions(self, values: Values) -> QuestionSettings | None:
        """None for a model that reads none."""
        model = self.settings(values).model
        return getattr(model, "questions", None) if model.reads_questions else None

    @contextmanager
    def blame(self, values: Values, fold: Sequence[str] = ()) -> Iterator[None]:
        """Make an error say which part of the study file led to it."""
        try:
            yield
        except LabError as error:
            places = [BASE if self.name == BASE else f"variants.{self.name}"]
            if self.control:
                places = [f"the control {self.name}, which controls.kinds can leave out"]
            if values:
                point = ", ".join(f"{path}={as_text(value)}" for path, value in values.items())
                places.append(f"where search gives {point}")
            if fold:
                places.append(f"in the fold of {', '.join(fold)}")
            first, *others = [line.removeprefix(": ") for line in str(error).splitlines()]
            lines = f"{self.file}: {first}", *others, f"  (in {', '.join(places)})"
            raise LabError("\n".join(lines)) from error
