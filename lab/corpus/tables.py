"""Tables with a row for each type or name, as spreadsheets save them."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from zipfile import BadZipFile

from lab.errors import LabError

Rows = Iterator[tuple[int, list[str]]]  # each row's line number, and its cells without padding

_DELIMITERS = ",;\t"  # spreadsheets choose by locale
_TYPO_SIMILARITY = 0.75
# Where a table has two of a column's headers, the earlier one is that column.
_RUSSIAN_HEADERS = {
    "type": ("тип", "тип сущности", "тег", "тэг", "метка", "класс", "категория", "сущность", "код"),
    "name": ("название", "наименование", "имя", "название типа", "имя типа"),
    "definition": ("определение", "описание", "толкование"),
    "synonyms": ("синонимы", "синоним"),
    "encyclopedia": ("энциклопедия", "справка"),
    "guideline": ("инструкция", "руководство", "указание"),
    "group": ("группа",),
    "phrase": ("фраза", "формулировка"),
}


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and cells. The header must have `type` and at least one of `columns`."""
    find = _table_in_workbook if path.suffix.lower() == ".xlsx" else _table_in_text
    try:
        found = find(path, columns)
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from error
    if found is None:
        raise LabError(f"{path} has no header. Its first row should be: type,{','.join(columns)}")
    header, rows = found
    for line, cells in rows:
        if not any(cells) or _column_names(cells[: len(header)], columns) == header:
            continue
        if any(cells[len(header) :]):
            raise LabError(
                f"{path}, line {line}: more cells than the header has columns. "
                "Name the column, or put quotes around text that holds the separator."
            )
        row = dict(zip(header, cells, strict=False))
        if not row.get("type"):
            raise LabError(f"{path}, line {line}: the type is empty.")
        yield line, row


def _table_in_text(path: Path, columns: Sequence[str]) -> tuple[list[str], Rows] | None:
    """The column names, and the rows under them. Titles above the header are passed over."""
    lines = io.StringIO(_decode(path), newline="").readlines()
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            if header := _as_header(line.split(delimiter), columns, f"{path}, line {number}"):
                return header, _csv_rows(path, lines, number, delimiter)
    return None


def _decode(path: Path) -> str:
    """Excel saves a CSV file in the code page of its user's language."""
    import chardet

    content = path.read_bytes()
    found = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1)
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        raise LabError(f"{path} is not text in any one encoding. Save it as UTF-8 or .xlsx.") from error


def _csv_rows(path: Path, lines: list[str], skipped: int, delimiter: str) -> Rows:
    # Unless strict, an unclosed quote swallows the rest of the file.
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise LabError(f"{path}, line {line}: {error}. Check the quotes in this row.") from error


def _table_in_workbook(path: Path, columns: Sequence[str]) -> tuple[list[str], Rows] | None:
    tables = {}
    for title, rows in _sheets(path).items():
        for line, cells in rows:
            if header := _as_header(cells, columns, f"{path}, sheet '{title}', line {line}"):
                tables[title] = header, rows
                break
    if len(tables) > 1:
        raise LabError(f"{path} has such a table on the sheets {' and '.join(map(repr, tables))}. Keep one.")
    return next(iter(tables.values()), None)


def _sheets(path: Path) -> dict[str, Rows]:
    """By title. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and other things that aren't cells
            workbook = load_workbook(path, data_only=True)
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise LabError(f"{path} is not an Excel workbook ({error}). Save it again as .xlsx.") from error
    return {
        sheet.title: enumerate(map(_as_texts, sheet.iter_rows(values_only=True)), 1)
        for sheet in workbook.worksheets
    }


def _as_texts(values: Sequence[object]) -> list[str]:
    return ["" if value is None else str(value).strip() for value in values]


def _as_header(cells: Sequence[str], columns: Sequence[str], place: str) -> list[str] | None:
    """Other columns, such as notes, are allowed unless they look like a slip."""
    header = _column_names(cells, columns)
    if "type" not in header or not any(column in header for column in columns):
        return None
    known = ["type", *columns]
    others = [column for column in header if column not in known]
    for column in known:
        if header.count(column) > 1:
            raise LabError(f"{place}: two columns are called '{column}'. Keep one.")
        for spelling in () if column in header else (column, *_RUSSIAN_HEADERS.get(column, ())):
            if slips := get_close_matches(spelling, others, cutoff=_TYPO_SIMILARITY):
                raise LabError(f"{place}: unknown column '{slips[0]}'. Did you mean '{spelling}'?")
    return header


def _column_names(cells: Sequence[str], columns: Sequence[str]) -> list[str]:
    """In English and lower case, without the empty ones at the end."""
    names = [" ".join(cell.split()).strip(' "').casefold() for cell in cells]
    while names and not names[-1]:
        names.pop()
    for column in "type", *columns:
        spellings = (column, *_RUSSIAN_HEADERS.get(column, ()))
        used = next((spelling for spelling in spellings if spelling in names), None)
        names = [column if name == used else name for name in names]
    return names
