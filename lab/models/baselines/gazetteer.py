"""A floor: the training mentions, lemmatised and looked up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from lab.document import Document, Mention
from lab.files import write_text
from lab.language import get_language
from lab.models.baselines.settings import GazetteerSettings
from lab.models.model import Model
from lab.neural.checkpoint import Checkpoint
from lab.neural.windows import Window
from lab.progress import Progress
from lab.stored import read_stored

_ENTRIES_FILE = "entries.json"


class _Entries(BaseModel):
    format: Literal[1] = 1
    # By lemmas, then by type: the share of their uses in train that have the label.
    shares: dict[str, dict[str, float]]


class Gazetteer(Model[GazetteerSettings]):
    def learn(
        self, documents: Sequence[Document], progress: Progress, checkpoint: Checkpoint | None
    ) -> float:
        windows, gold = self.training_set(documents)
        sentences = [self._lemmas(documents, each) for each in windows]
        labels: dict[str, Counter[str]] = defaultdict(Counter)
        for lemmas, mentions in zip(sentences, gold, strict=True):
            for first, last, kind in mentions.tolist():
                labels[" ".join(lemmas[first : last + 1])][self.types[kind]] += 1
        self._index({key: {} for key in labels})
        uses = Counter(key for lemmas in sentences for *_, key in self._look_up(lemmas))
        self._index({key: {name: n / uses[key] for name, n in its.items()} for key, its in labels.items()})
        return 0

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in documents]
        for window in self.windows_of(documents):
            words = window.words.tolist()
            mentions[window.document] += [
                Mention(words[first][0], words[last][1], name, (), round(share, 6))
                for first, last, key in self._look_up(self._lemmas(documents, window))
                for name, share in self._shares[key].items()
            ]
        return mentions

    def _lemmas(self, documents: Sequence[Document], window: Window) -> list[str]:
        text, lemma = documents[window.document].text, get_language(self.language).lemma
        return [lemma(text[start:end]) for start, end in window.words.tolist()]

    def _index(self, shares: dict[str, dict[str, float]]) -> None:
        self._shares = shares
        self._prefixes = {key[:at] for key in shares for at, sign in enumerate(key) if sign == " "}

    def _look_up(self, lemmas: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Every entry's first and last word, nested ones too."""
        for first in range(len(lemmas)):
            for last in range(first, len(lemmas)):
                if (key := " ".join(lemmas[first : last + 1])) in self._shares:
                    yield first, last, key
                if key not in self._prefixes:
                    break

    def save_files(self, folder: Path) -> None:
        write_text(folder / _ENTRIES_FILE, _Entries(shares=self._shares).model_dump_json())

    def load_files(self, folder: Path) -> None:
        self._index(read_stored(_Entries, folder / _ENTRIES_FILE).shares)
