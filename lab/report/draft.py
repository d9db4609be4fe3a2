"""A report as it is put together: its sections, its further pages, and what it had to leave out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from lab.analysis.study import StudyAnalysis
from lab.errors import LabError
from lab.report.chart import Chart
from lab.report.names import SCORE_NAMES
from lab.report.table import Table
from lab.report.tables import scored_splits


@dataclass(frozen=True)
class Exhibit:
    name: str  # of its files; never a user's text
    content: Table | Chart
    caption: str
    is_folded: bool = False


@dataclass
class Section:
    title: str
    lead: list[str] = field(default_factory=list)
    is_part: bool = False  # of the last section that isn't
    exhibits: list[Exhibit] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)  # the text of each, by file
    listing: str | None = None  # for the reader to copy

    def add(self, name: str, content: Table | Chart, caption: str, is_folded: bool = False) -> None:
        self.exhibits.append(Exhibit(name, content, caption, is_folded))


class Draft:
    """Dev chooses the best setting. Its analyses are on test only if the study scores test."""

    def __init__(self, evidence: StudyAnalysis, with_text: bool) -> None:
        self.evidence, self.with_text = evidence, with_text
        self.results, self.real = evidence.results, evidence.real
        self.split = scored_splits(self.results)[-1]
        self.objective = SCORE_NAMES[self.results.study.objective]
        self.has_seeds = len(self.results.study.seeds) > 1
        self.sections: list[Section] = []
        self.pages: dict[str, str] = {}  # by file
        self.left_out: list[str] = []

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        try:
            yield
        except LabError as error:
            # Its further lines advise on training, and the workspace's place is not for a shared page.
            cause = str(error).splitlines()[0].replace(f"{self.results.workspace.root}", ".")
            self.left_out.append(f"{what}. {cause}")

    def section(self, title: str, *lead: str, is_part: bool = False) -> Section:
        self.sections.append(Section(title, list(lead), is_part))
        return self.sections[-1]


def best_of(most: int, count: int) -> str:
    return f" The best {most} of {count} settings are shown." if count > most else ""


def numbered(name: str, number: int) -> str:
    """A file's name, for the first of its kind and for later ones."""
    return f"{name}-{number}" if number > 1 else name
