"""Candidates ranked by confidence, from which come average precision and precision-recall curves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from lab.document import Document, Mention
from lab.errors import LabError
from lab.files import write_bytes
from lab.scoring.pairing import pair_documents

# A run ranks its candidates down to this. One that fits its few examples puts true mentions very low.
LEAST_CONFIDENCE = 1e-4
WRONG = -1
_FORMAT = 1


@dataclass(frozen=True)
class Curve:
    """A point for each confidence at which recall grows, from the highest down. In percent."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision) / 100

    def precision_at(self, recall: np.ndarray) -> np.ndarray:
        """Where each recall is first reached, and 0 if it never is."""
        return np.append(self.precision, 0)[np.searchsorted(self.recall, recall - 1e-9)]


@dataclass(frozen=True)
class TypeRanking:
    """One type's candidates, the most confident first. The arrays are [candidates]."""

    gold: int  # all the gold mentions, also those that no candidate reaches
    confidence: np.ndarray
    document: np.ndarray  # its place among the annotated gold documents
    mention: np.ndarray  # its place among that document's gold mentions of the type, or WRONG

    @property
    def is_right(self) -> np.ndarray:
        return self.mention != WRONG

    @property
    def thresholds(self) -> np.ndarray:
        """The right candidates' distinct confidences, from the highest down."""
        return np.unique(self.confidence[self.is_right])[::-1]

    def curve(self) -> Curve:
        """Candidates of equal confidence pass a threshold together, so their order plays no part."""
        thresholds = self.thresholds
        passed = np.searchsorted(-self.confidence, -thresholds, side="right")
        right = np.cumsum(self.is_right)[passed - 1]
        return Curve(thresholds, 100 * right / passed, 100 * right / self.gold)


@dataclass(frozen=True)
class Ranking:
    """Of each type in the gold."""

    types: dict[str, TypeRanking]

    def save(self, path: Path) -> None:
        """As NumPy arrays, with the types' candidates end to end."""
        rankings, content = self.types.values(), BytesIO()
        np.savez_compressed(
            content,
            format=_FORMAT,
            types=np.array(list(self.types), dtype=str),
            gold=[ranking.gold for ranking in rankings],
            candidates=[len(ranking.confidence) for ranking in rankings],
            confidence=np.concatenate([[], *(ranking.confidence for ranking in rankings)]).astype(np.float32),
            document=np.concatenate([[], *(ranking.document for ranking in rankings)]).astype(np.int32),
            mention=np.concatenate([[], *(ranking.mention for ranking in rankings)]).astype(np.int32),
        )
        write_bytes(path, [content.getvalue()])

    @classmethod
    def load(cls, path: Path) -> "Ranking":
        try:
            with np.load(path, allow_pickle=False) as stored:
                if stored["format"] > _FORMAT:
                    raise LabError(f"{path} was written by a later release. Upgrade mrc-lab.")
                ends = np.cumsum(stored["candidates"], dtype=int)
                columns = [np.split(stored[name], ends) for name in ("confidence", "document", "mention")]
                rankings = map(TypeRanking, stored["gold"].tolist(), *columns)
                return cls(dict(zip(stored["types"].tolist(), rankings, strict=True)))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, ZlibError) as error:
            raise LabError(f"{path} is missing or damaged ({error}).") from error


def rank_candidates(gold: Sequence[Document], candidates: Sequence[Document]) -> Ranking:
    """`candidates` are predictions at a low threshold. One with no confidence counts as certain."""
    gold_counts: Counter[str] = Counter()
    rows: dict[str, list[tuple[float, int, int]]] = {}
    for document, (truth, predicted) in enumerate(pair_documents(gold, candidates)):
        gold_counts.update(mention.type for mention in truth.mentions or ())
        places = places_in_type(truth)
        for mention in predicted.mentions or ():
            confidence = 1.0 if mention.confidence is None else mention.confidence
            rows.setdefault(mention.type, []).append((confidence, document, places.get(mention, WRONG)))
    return Ranking({name: _rank(rows.get(name, []), gold_counts[name]) for name in sorted(gold_counts)})


def places_in_type(document: Document) -> dict[Mention, int]:
    """Each mention's place among the document's mentions of its type."""
    seen: Counter[str] = Counter()
    places = {}
    for mention in document.mentions or ():
        places[mention] = seen[mention.type]
        seen[mention.type] += 1
    return places


def _rank(rows: list[tuple[float, int, int]], gold: int) -> TypeRanking:
    confidence, document, mention = np.array(rows).reshape(-1, 3).T
    confidence = confidence.astype(np.float32)  # as it is stored, so that ties are the same after loading
    # Candidates below the last right one change no point of the curve, and are most of the file.
    lowest = confidence[mention != WRONG].min(initial=np.inf)
    order = np.argsort(-confidence, kind="stable")[: np.count_nonzero(confidence >= lowest)]
    return TypeRanking(gold, confidence[order], document[order].astype(int), mention[order].astype(int))
