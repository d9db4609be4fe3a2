"""The report's sections, and the tables and figures in them, which a paper can also ask for by name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lab.registry import Registry
from lab.report.chart import Chart
from lab.report.context import Report
from lab.report.table import Table


@dataclass(frozen=True)
class ReportItem:
    name: str  # of its files, so never a user's text; one with no name is only on the page
    content: Table | Chart
    caption: str  # in the report's language
    note: str = ""  # more of the caption, for the page alone


@dataclass
class Section:
    """One topic, which the page folds under its title and gist. An empty one is left out."""

    title: str
    gist: str = ""
    parts: list[str | ReportItem] = field(default_factory=list)  # paragraphs and items, in order
    folded: list[ReportItem] = field(default_factory=list)  # long tables, behind a fold of their own
    files: dict[str, str | bytes] = field(default_factory=dict)  # further ones, by path inside the report
    links: dict[str, str] = field(default_factory=dict)  # the text of each, by path

    def add(self, *parts: str | ReportItem | None) -> None:
        self.parts += filter(None, parts)

    def fold(self, *items: ReportItem | None) -> None:
        self.folded += filter(None, items)

    def link(self, path: str, text: str, content: str | bytes) -> None:
        self.files[path], self.links[path] = content, text

    @property
    def items(self) -> list[ReportItem]:
        return [part for part in self.parts if isinstance(part, ReportItem)] + self.folded

    @property
    def is_empty(self) -> bool:
        return not (self.parts or self.folded or self.links)


FillSection = Callable[[Report, Section], object]
MakeItem = Callable[[Report], ReportItem | None]  # None where the study has nothing for it
Maker = TypeVar("Maker", bound=MakeItem)

SECTIONS: Registry[FillSection] = Registry("report section")
TABLES: Registry[MakeItem] = Registry("table")
FIGURES: Registry[MakeItem] = Registry("figure")


def register_section(title: str) -> Callable[[FillSection], FillSection]:
    """Add `function(report, section)` to every report that has a finished setting."""
    return _registering(SECTIONS, title)


def register_table(name: str) -> Callable[[Maker], Maker]:
    """Offer a table to `lab table`."""
    return _registering(TABLES, name)


def register_figure(name: str) -> Callable[[Maker], Maker]:
    """Offer a figure to `lab figure`."""
    return _registering(FIGURES, name)


def _registering(registry: Registry[Any], name: str) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        registry.add(name, function, function.__module__)
        return function

    return register


def numbered(name: str, number: int) -> str:
    """A file's name, for the first of its kind and for later ones."""
    return f"{name}-{number}" if number > 1 else name


def only_first(shown: int, count: int, what: str = "settings") -> str:
    return f"The first {shown} of {count} {what} are shown." if count > shown else ""
