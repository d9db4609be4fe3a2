"""One system of a study: the settings that all its runs share, and the space searched around them."""

from collections.abc import Iterator, Mapping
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
    def blame(self, values: Values) -> Iterator[None]:
        """Make an error say which part of the study file led to it."""
        try:
            yield
        except LabError as error:
            part = BASE if self.name == BASE else f"variants.{self.name}"
            part = f"the control {self.name}, which controls.kinds can leave out" if self.control else part
            point = ", ".join(f"{path}={as_text(value)}" for path, value in values.items())
            lines = [line.removeprefix(": ") for line in str(error).splitlines()]
            where = f"  (in {part}{f', where search gives {point}' if point else ''})"
            raise LabError("\n".join([f"{self.file}: {lines[0]}", *lines[1:], where])) from error
