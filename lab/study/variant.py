"""One system of a study: the settings that all its runs share, and the space searched around them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.config import override, validate
from lab.errors import LabError
from lab.runs.settings import RunSettings
from lab.study.schema import BASE
from lab.study.space import Space, Values, as_text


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
