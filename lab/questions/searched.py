"""The file in which a search leaves each type's wording, for the slot {searched}."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from lab.config import Settings, read_yaml, validate
from lab.errors import LabError
from lab.files import read_text


class SupportWordings(Settings):
    seed: int
    questions: dict[str, str]


class SearchedFile(Settings):
    """By the digest of the training split, so that a wording never brings a run labels beyond its own."""

    format: Literal[1] = 1
    chosen_on: Literal["support", "dev"] = "support"
    supports: dict[str, SupportWordings]


@dataclass(frozen=True, eq=False)
class SearchedWordings:
    """Hashes by identity, as a glossary does."""

    path: Path
    content: SearchedFile

    def question(self, digest: str, tag: str) -> str:
        support = self.content.supports.get(digest)
        if support is None or tag not in support.questions:
            seeds = ", ".join(map(str, sorted({found.seed for found in self.content.supports.values()})))
            raise LabError(
                f"{self.path} has no wording of '{tag}' that was searched on this run's training examples. "
                f"It covers the seeds {seeds}, with the data and shots of that search. "
                "Run `lab questions search` on this study again."
            )
        return support.questions[tag]


def load_searched(path: Path) -> SearchedWordings:
    return _read(path, read_text(path))


@lru_cache(4)
def _read(path: Path, text: str) -> SearchedWordings:
    """`text` is only the cache's key, so that an edited file is read again."""
    return SearchedWordings(path, validate(SearchedFile, read_yaml(path), path))
