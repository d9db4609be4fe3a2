"""Cutting a corpus down to k mentions of each few-shot type."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lab.corpus.corpus import Corpus, digest
from lab.corpus.quality.checks import check_few_shot_types
from lab.corpus.sentences import in_sentences
from lab.document import Document, annotated
from lab.errors import LabError

_DEV_SEED = 0  # not the run's, so that all the seeds of a study share one dev
_EXACT_SHOTS = 3
_ROUND_SHOTS = 5


@dataclass(frozen=True, eq=False)
class _Sentence:
    document: Document
    key: bytes  # tells it from others by content, never by id or file order
    shots: Counter[str]


def episode(corpus: Corpus, shots: int, seed: int, cut_dev: bool = False) -> Corpus:
    """The corpus with train in sentences, and only the support among those that have a few-shot mention."""
    if not corpus.few_shot_types:
        raise LabError(
            "data.shots needs few-shot types, and there are none. Name them in data.few_shot_types."
        )
    check_few_shot_types(corpus.few_shot_types, corpus.all_types)
    sentences = _sentences(corpus.split("train"), corpus.language, corpus.few_shot_types)
    available = _count(sentences)
    scarcest = min(corpus.few_shot_types, key=lambda type: available[type])
    if available[scarcest] < shots:
        raise LabError(
            f"data.shots is {shots}, but train has only {available[scarcest]} of the type {scarcest}. "
            "Ask for fewer shots, train on more documents, or take the type out of data.few_shot_types."
        )
    kept = _support(sentences, shots, seed) | {sentence for sentence in sentences if not sentence.shots}
    corpus = _keep(corpus, "train", sentences, kept, f"data.shots {shots} with seed {seed}")
    if not shots:
        corpus = replace(corpus, zero_shot_types=corpus.few_shot_types)
    # A dev with no few-shot mention could give no score.
    return _with_cut_dev(corpus, max(shots, 1)) if cut_dev else corpus


def _with_cut_dev(corpus: Corpus, shots: int) -> Corpus:
    sentences = _sentences(corpus.split("dev"), corpus.language, corpus.few_shot_types)
    if not (total := _count(sentences).total()):
        raise LabError("data.cut_dev needs few-shot mentions in dev, and it has none. Turn it off.")
    support = _support(sentences, shots, _DEV_SEED)
    # False hits come from the other sentences, so they must shrink as much as the true ones do.
    others = _shuffled((sentence for sentence in sentences if not sentence.shots), _DEV_SEED)
    size = round(len(others) * _count(support).total() / total)
    return _keep(corpus, "dev", sentences, support | set(others[:size]), "data.cut_dev")


@lru_cache(maxsize=16)
def _sentences(
    documents: tuple[Document, ...], language: str | None, types: tuple[str, ...]
) -> tuple[_Sentence, ...]:
    return tuple(
        _Sentence(
            part, key, Counter(mention.type for mention in part.mentions or () if mention.type in types)
        )
        for part, key in _keyed_sentences(documents, language)
    )


@lru_cache(maxsize=8)  # the folds of a study share them
def _keyed_sentences(documents: tuple[Document, ...], language: str | None) -> list[tuple[Document, bytes]]:
    keyed = []
    for document in annotated(documents):
        whole = digest(document)
        keyed += [(part, whole + b"%d" % at) for at, part in enumerate(in_sentences(document, language))]
    return keyed


def _support(sentences: Sequence[_Sentence], shots: int, seed: int) -> set[_Sentence]:
    """Grown a shot at a time, with no regard to where it will stop, so a larger one contains a smaller."""
    shuffled = _shuffled((sentence for sentence in sentences if sentence.shots), seed)
    available = _count(shuffled)
    # The rarest type has the least choice, so it chooses first.
    types = sorted(available, key=lambda type: (available[type], type))
    holders = {type: [sentence for sentence in shuffled if type in sentence.shots] for type in types}
    support: set[_Sentence] = set()
    counts: Counter[str] = Counter()
    for level in range(1, shots + 1):
        for type in types:
            if counts[type] < min(level, available[type]):
                unused = (sentence for sentence in holders[type] if sentence not in support)
                chosen = _best_fit(unused, counts, _ceiling(level))
                support.add(chosen)
                counts.update(chosen.shots)
    return support


def _ceiling(level: int) -> int:
    """Were every level exact, only lone mentions would fit, and a support would never show nesting."""
    return level if level <= _EXACT_SHOTS else level + -level % _ROUND_SHOTS


def _best_fit(candidates: Iterable[_Sentence], counts: Counter[str], ceiling: int) -> _Sentence:
    """The first that keeps every type within the ceiling, or else the one that adds least beyond it."""
    excesses = {}
    for sentence in candidates:
        excesses[sentence] = sum(
            max(0, n - max(0, ceiling - counts[type])) for type, n in sentence.shots.items()
        )
        if not excesses[sentence]:
            return sentence
    return min(excesses, key=excesses.__getitem__)


def _shuffled(sentences: Iterable[_Sentence], seed: int) -> list[_Sentence]:
    return sorted(sentences, key=lambda sentence: hashlib.sha256(b"%d " % seed + sentence.key).digest())


def _count(sentences: Iterable[_Sentence]) -> Counter[str]:
    return Counter(type for sentence in sentences if sentence.shots for type in sentence.shots.elements())


def _keep(
    corpus: Corpus, split: str, sentences: Sequence[_Sentence], kept: set[_Sentence], cause: str
) -> Corpus:
    chosen = [sentence for sentence in sentences if sentence in kept]
    before, after = _count(sentences), _count(chosen)
    counts = ", ".join(f"{type} {after[type]:,} of {before[type]:,}" for type in corpus.few_shot_types)
    note = f"{cause} keeps {len(chosen):,} of {split}'s {len(sentences):,} sentences. Mentions: {counts}."
    return corpus.with_split(split, (sentence.document for sentence in chosen)).after(note)
