"""A table, and how it is written for the terminal, CSV and Markdown. Text in it stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from lab.errors import LabError, suggest
from lab.report.style import PLAIN, Style, plain_label
from lab.report.words import capitalised, one_line, plain, signed, written
from lab.study.results import Summary


class Signed(float):
    """A gap, which is written with its sign."""


class Chance(float):
    """A p-value."""


class Label(str):
    """The label of a setting."""


class Heading(str):
    """A column's heading in two levels, such as `Few-shot` above `F1`. `key` is what a user may call it."""

    group: str
    member: str
    key: str

    def __new__(cls, group: str, member: str, key: str = "") -> Self:
        heading = super().__new__(cls, capitalised(f"{group} {member}".strip()))
        heading.group, heading.member, heading.key = group, member, key
        return heading


Cell = str | int | float | Summary | None
Place = tuple[int, int]  # a row and a column


@dataclass(frozen=True)
class Table:
    header: list[str]
    cells: list[list[Cell]]
    bold: frozenset[Place] = frozenset()
    marks: dict[Place, str] = field(default_factory=dict)  # such as † after a score
    rules: frozenset[int] = frozenset()  # rows that start another kind of row
    digits: int = 2

    @cached_property
    def rows(self) -> list[list[str]]:
        return [[self._rounded(cell) for cell in row] for row in self.cells]

    @cached_property
    def is_number(self) -> list[bool]:
        return [not any(isinstance(row[at], str) for row in self.cells) for at in range(len(self.header))]

    def _rounded(self, cell: Cell) -> str:
        match cell:
            case str():
                return cell
            case int():
                return f"{cell:,}"
            case Signed():
                return signed(cell, self.digits)
            case Chance():
                return "<0.001" if cell < 0.001 else f"{cell:.3f}"
            case float():
                return plain(cell, self.digits)
        return written(cell, self.digits)

    def take(self, rows: Sequence[int] | None = None, columns: Sequence[int] | None = None) -> "Table":
        """These rows and columns, in this order."""
        row_at = {old: new for new, old in enumerate(range(len(self.cells)) if rows is None else rows)}
        column_at = {
            old: new for new, old in enumerate(range(len(self.header)) if columns is None else columns)
        }
        moved = {
            (row, column): (row_at[row], column_at[column])
            for row, column in (*self.bold, *self.marks)
            if row in row_at and column in column_at
        }
        return replace(
            self,
            header=[self.header[column] for column in column_at],
            cells=[[self.cells[row][column] for column in column_at] for row in row_at],
            bold=frozenset(moved[place] for place in self.bold if place in moved),
            marks={moved[place]: mark for place, mark in self.marks.items() if place in moved},
            rules=frozenset(row_at[row] for row in self.rules if row_at.get(row)),
        )

    def without_empty_columns(self) -> "Table":
        filled = [at for at in range(len(self.header)) if any(row[at] is not None for row in self.cells)]
        return self.take(columns=filled)

    def with_columns(self, names: Sequence[str]) -> "Table":
        """The first column, which names the rows, and then those with these headings or keys.

        `macro_f1` stands for the last of `dev.macro_f1` and `test.macro_f1`, and `name?` may be absent.
        """
        places: dict[str, int] = {}
        for at, heading in enumerate(self.header):
            key = heading.key if isinstance(heading, Heading) else heading
            places |= {_key(name): at for name in (heading, key, key.rpartition(".")[2])}
        for name in names:
            if _key(name) not in places and not name.endswith("?"):
                raise LabError(f"The table has no column '{name}'. {suggest(name, self.header)}")
        keys = (_key(name.removesuffix("?")) for name in names)
        return self.take(columns=[0, *(places[key] for key in keys if key in places)])

    def with_rows(self, names: Sequence[str]) -> "Table":
        """The rows that start with these texts."""
        places = {plain_label(row[0]): at for at, row in enumerate(self.rows)}
        for name in names:
            if plain_label(name) not in places:
                raise LabError(f"The table has no row '{name}'. {suggest(name, places)}")
        return self.take(rows=[places[plain_label(name)] for name in names])

    def in_style(self, style: Style) -> "Table":
        """With its texts renamed and translated."""

        def shown(text: str) -> str:
            if isinstance(text, Heading) and text not in style.names and text.key not in style.names:
                return Heading(shown(text.group), shown(text.member))
            if isinstance(text, Heading) and text.key in style.names:
                return style.name(text.key)
            return style.setting(text) if isinstance(text, Label) else style.name(text)

        cells = [[shown(cell) if isinstance(cell, str) else cell for cell in row] for row in self.cells]
        return replace(self, header=list(map(shown, self.header)), cells=cells)

    def files(self, name: str, style: Style = PLAIN) -> dict[str, str]:
        """The CSV file keeps the labels and headings that programs know."""
        shown = self.in_style(style)
        return {
            f"{name}.tex": shown.to_latex(),
            f"{name}.csv": self.to_csv(),
            f"{name}.md": shown.to_markdown(),
        }

    def to_csv(self) -> str:
        """Unrounded, with a score's spread in a column of its own."""
        lines: list[list[object]] = [[] for _ in range(len(self.cells) + 1)]
        for column, heading in enumerate(self.header):
            has_spread = any(isinstance(row[column], Summary) for row in self.cells)
            lines[0] += [heading, f"{heading} SD"] if has_spread else [heading]
            for line, row in zip(lines[1:], self.cells, strict=True):
                if isinstance(cell := row[column], Summary):
                    line += [cell.mean, cell.spread]
                else:
                    line += [cell, None] if has_spread else [cell]
        text = io.StringIO()
        csv.writer(text).writerows([map(_as_data, line) for line in lines])
        return text.getvalue()

    def to_markdown(self) -> str:
        rows = [list(map(_markdown, row)) for row in self.rows]
        for row, column in self.bold:
            rows[row][column] = f"**{rows[row][column]}**"
        for (row, column), mark in self.marks.items():
            rows[row][column] += mark
        rule = ["---:" if is_number else "---" for is_number in self.is_number]
        return "".join(f"| {' | '.join(row)} |\n" for row in [list(map(_markdown, self.header)), rule, *rows])

    def to_latex(self) -> str:
        """For booktabs, at the width of a page at most."""
        from lab.report.latex import tabulars

        return tabulars(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def with_best_in_bold(
    table: Table, columns: Sequence[int], rows: Sequence[int], is_by_row: bool = False
) -> Table:
    """Among these cells, the highest of each column or row, as rounded, so that equal numbers look equal."""
    contests = [[(row, column) for row in rows] for column in columns]
    bold: set[Place] = set()
    for places in zip(*contests, strict=True) if is_by_row else contests:
        cells = {(row, column): table.cells[row][column] for row, column in places}
        means = {place: cell.mean if isinstance(cell, Summary) else cell for place, cell in cells.items()}
        scores = {
            place: round(mean, table.digits) for place, mean in means.items() if isinstance(mean, float)
        }
        if len(distinct := set(scores.values())) > 1:
            highest = max(distinct)
            bold |= {place for place, score in scores.items() if score == highest}
    return replace(table, bold=frozenset(bold))


def _key(heading: str) -> str:
    return re.sub(r"[\s_.-]+", " ", plain_label(heading).casefold())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", one_line(text))


def _as_data(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
