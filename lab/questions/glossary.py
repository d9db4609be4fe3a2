"""Glossaries: what is known of each type apart from its mentions, shipped or from a YAML file or a table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, RootModel, field_validator, model_validator

from lab.config import Settings, read_yaml, validate
from lab.corpus.tables import read_table
from lab.errors import LabError, suggest
from lab.files import RESOURCES
from lab.language.generic import normalised
from lab.questions.terms import one_line

_YAML, _TABLES = (".yaml", ".yml"), (".csv", ".tsv", ".txt", ".xlsx")
_CACHED_GLOSSARIES = 16
_TYPO_SIMILARITY = 0.75
_SHORTEST_ABBREVIATION = 3
_MOST_NAMED = 4


class Entry(Settings):
    name: str | None = None
    definition: str | None = None
    synonyms: tuple[str, ...] = ()
    encyclopedia: str | None = None
    guideline: str | None = None
    group: str | None = None  # a coarser class

    @model_validator(mode="before")
    @classmethod
    def _check_shape(cls, values: Any) -> Any:
        if isinstance(values, str):
            raise ValueError("say which this text is: put it under 'name: ' or 'definition: '")
        return values

    @field_validator("name", "definition", "encyclopedia", "guideline", "group")
    @classmethod
    def _on_one_line(cls, text: str | None) -> str | None:
        return one_line(normalised(text or "")) or None

    @field_validator("synonyms", mode="before")
    @classmethod
    def _split_a_cell(cls, synonyms: Any) -> Any:
        return re.split(r"[,;|\r\n]", synonyms) if isinstance(synonyms, str) else synonyms or ()

    @field_validator("synonyms")
    @classmethod
    def _tidy(cls, synonyms: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (one_line(normalised(text)) for text in synonyms))))


class _Entries(RootModel[dict[str, Entry]]):
    model_config = ConfigDict(coerce_numbers_to_str=True)


@dataclass(frozen=True, eq=False)
class Glossary:
    """Hashes by identity: an unchanged file gives the same object, and so hits the caches of questions."""

    source: str
    entries: Mapping[str, Entry]

    def entry(self, tag: str) -> Entry:
        return self.entries.get(tag, Entry())

    def groups(self) -> dict[str, str]:
        """The coarse class of each type that has one."""
        if not (groups := {tag: entry.group for tag, entry in self.entries.items() if entry.group}):
            raise LabError(f"The glossary {self.source} gives no type a 'group'.")
        return groups

    def check_types(self, asked: Collection[str], types: Collection[str]) -> None:
        """A type may be left out, but one whose row is misspelt would lose its name unnoticed."""
        unused = [row for row in self.entries if row not in types]
        for tag in asked:
            if tag not in self.entries and (row := _nearest_spelling(tag, unused)):
                raise LabError(
                    f"The glossary {self.source} says '{row}' where the corpus says '{tag}'. "
                    f"Spell them alike, or give '{tag}' a row of its own if they are different types."
                )
        if len(unused) == len(self.entries):
            raise LabError(
                f"The glossary {self.source} has none of the corpus's types. It has {_some(unused)}, and the "
                f"corpus has {_some(sorted(types))}. Spell them alike, or name another glossary."
            )


def shipped_glossaries() -> dict[str, Path]:
    return {path.stem: path for path in sorted((RESOURCES / "glossaries").glob("*.yaml"))}


def load_glossary(source: str) -> Glossary:
    """Read a shipped glossary by its name, or a file by its path."""
    path = shipped_glossaries().get(source, Path(source))
    if path.suffix.lower() not in (*_YAML, *_TABLES):
        raise LabError(
            f"'{source}' is neither a .yaml, .csv, .tsv or .xlsx file nor a shipped glossary. "
            f"{suggest(path.name, shipped_glossaries())}"
        )
    if not path.is_file():
        raise LabError(f"Cannot read the glossary {path}: there is no such file.")
    return _read(source, path, path.read_bytes())


@lru_cache(_CACHED_GLOSSARIES)
def _read(source: str, path: Path, content: bytes) -> Glossary:
    """`content` is only the cache's key, so that an edited file is read again."""
    is_yaml = path.suffix.lower() in _YAML
    entries = validate(_Entries, read_yaml(path), path).root if is_yaml else _read_table(path)
    if not entries:
        raise LabError(f"The glossary {source} lists no types.")
    return Glossary(source, entries)


def _nearest_spelling(tag: str, rows: Sequence[str]) -> str | None:
    """The row that is the tag in another case or number, mistyped, or abbreviated as PERSON is to PER."""
    by_letters, letters = {_letters(row): row for row in rows}, _letters(tag)
    near = get_close_matches(letters, by_letters, n=1, cutoff=_TYPO_SIMILARITY)
    for other in by_letters:
        short, long = sorted((letters, other), key=len)
        if len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short.removesuffix("y")):
            near.append(other)
    return by_letters[near[0]] if near else None


def _letters(tag: str) -> str:
    return "".join(filter(str.isalnum, normalised(tag).casefold()))


def _some(tags: Sequence[str]) -> str:
    return ", ".join(tags[:_MOST_NAMED]) + (" and others" if len(tags) > _MOST_NAMED else "")


def _read_table(path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for line, row in read_table(path, list(Entry.model_fields)):
        if (tag := row["type"]) in entries:
            raise LabError(f"{path}, line {line}: '{tag}' is listed twice. Keep one row.")
        entries[tag] = Entry.model_validate({column: row.get(column) for column in Entry.model_fields})
    return entries
