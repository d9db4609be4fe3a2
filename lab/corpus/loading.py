"""The corpus that a run's settings describe."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lab.corpus.cleaning import clean
from lab.corpus.corpus import Corpus
from lab.corpus.extra import with_extra
from lab.corpus.reading import files_of, read_corpus
from lab.corpus.sampling.episodes import episode
from lab.corpus.sampling.splitting import split_documents
from lab.corpus.settings import DataSettings, SplitSettings
from lab.corpus.splits import UNSPLIT
from lab.document import Document, annotated
from lab.errors import LabError

_TRAIN_AND_TEST = {"train", "test"}
_Stamps = tuple[tuple[Path, int, int], ...]  # each file with its size and time of change


def load_corpus(settings: DataSettings, make_splits: bool = True, seed: int = 1) -> Corpus:
    """The corpus with the settings applied. It is read again only when its files change.

    `seed` is the run's. It draws the support, so it matters only with `shots`.
    """
    stamps = map(_stamps, (settings.path, *settings.extra, *settings.unannotated))
    if settings.shots is None:
        return _load(settings, make_splits, *stamps)
    return _load_episode(settings, make_splits, seed, *stamps)


def _stamps(path: Path) -> _Stamps:
    statuses = ((file, file.stat()) for file in files_of(path))
    return tuple((file, status.st_size, status.st_mtime_ns) for file, status in statuses)


@lru_cache(maxsize=8)
def _read(path: Path, stamps: _Stamps) -> Corpus:
    return read_corpus(path)


@lru_cache(maxsize=128)
def _load_episode(settings: DataSettings, make_splits: bool, seed: int, *stamps: _Stamps) -> Corpus:
    assert settings.shots is not None
    whole = _load(settings.model_copy(update={"shots": None, "cut_dev": False}), make_splits, *stamps)
    return episode(whole, settings.shots, seed, settings.cut_dev)


@lru_cache(maxsize=32)
def _load(settings: DataSettings, make_splits: bool, stamps: _Stamps, *more_stamps: _Stamps) -> Corpus:
    corpus = _read(settings.path, stamps)
    stamps_of = dict(zip((*settings.extra, *settings.unannotated), more_stamps, strict=True))
    if not (language := settings.language or corpus.language):
        raise LabError(
            f"{settings.path} doesn't say what language it is in. Give a code such as ru or en, "
            "as data.language in a settings file or as --language."
        )
    corpus = replace(corpus, language=language, glossary=settings.glossary or corpus.glossary)
    if settings.split or (make_splits and set(corpus.splits) in ({UNSPLIT}, _TRAIN_AND_TEST)):
        corpus = _with_splits(corpus, settings.split or SplitSettings())
    splits = dict(corpus.splits)
    for name, size in (("train", settings.train_documents), ("dev", settings.dev_documents)):
        if size is not None:
            splits[name] = _subset(corpus.split(name), size)
    if settings.extra:
        extras = {path: _read(path, stamps_of[path]) for path in settings.extra}
        # Against the whole of dev, even where the run uses only a part.
        corpus = with_extra(
            replace(corpus, splits={**corpus.splits, "train": splits.get("train", ())}), extras
        )
        splits["train"] = corpus.split("train")
    whole, corpus = corpus, replace(corpus, splits=splits)
    if settings.clean:
        corpus = _with_clean_train(corpus, settings.clean)
    for path in settings.unannotated:
        corpus = _with_unannotated(corpus, path, _read(path, stamps_of[path]))
    if settings.cut_dev:
        corpus = replace(corpus, notes=(*corpus.notes, "Dev stays whole: data.cut_dev needs data.shots."))
    few_shot_types = settings.few_shot_types
    if few_shot_types is None:
        few_shot_types = tuple(type for type in corpus.few_shot_types if type in corpus.all_types)
        if absent := sorted(set(corpus.few_shot_types) - whole.all_types):
            note = f"Few-shot types that the corpus names but never uses, left out: {', '.join(absent)}."
            corpus = replace(corpus, notes=(*corpus.notes, note))
    # A type that only the documents left out have is no misspelling.
    left_out = whole.all_types - corpus.all_types if few_shot_types else frozenset()
    return replace(corpus, few_shot_types=tuple(type for type in few_shot_types if type not in left_out))


def _with_splits(corpus: Corpus, settings: SplitSettings) -> Corpus:
    if has_test := corpus.splits.keys() == _TRAIN_AND_TEST:
        settings = settings.model_copy(update={"test": 0})
    elif len(corpus.splits) > 1:
        raise LabError(
            "data.split is for a corpus with no splits, or only train and test. "
            f"This has {', '.join(corpus.splits)}."
        )
    source = "train" if has_test else next(iter(corpus.splits))
    splits = split_documents(corpus.splits[source], settings, corpus.parents.get(source, {}))
    if has_test:
        splits["test"] = corpus.splits["test"]
    sizes = ", ".join(f"{name} {len(annotated(documents)):,}" for name, documents in splits.items())
    note = f"Split {'train' if has_test else 'the documents'} with data.split.seed {settings.seed}: {sizes}."
    if corpus.parents:
        note += " These count sentences, and those of one document stay together."
    return replace(corpus, splits=splits, notes=(*corpus.notes, note), parents={}, split_steps=(note,))


def _with_unannotated(corpus: Corpus, path: Path, other: Corpus) -> Corpus:
    """Train, and the other's texts without any labels that they have."""
    train = corpus.split("train")
    texts = (each.text for documents in other.splits.values() for each in documents)
    added = (Document(f"{path.name}/{number}", text) for number, text in enumerate(texts, len(train) + 1))
    return replace(
        corpus, splits={**corpus.splits, "train": (*train, *added)}, notes=(*corpus.notes, *other.notes)
    )


def _with_clean_train(corpus: Corpus, rules: tuple[str, ...]) -> Corpus:
    train, changes = clean(corpus.split("train"), rules, corpus.language)
    counts = Counter(change.rule for change in changes)
    note = f"Changes to train by cleaning: {', '.join(f'{rule} {counts[rule]:,}' for rule in rules)}."
    return replace(corpus, splits={**corpus.splits, "train": train}, notes=(*corpus.notes, note))


def _subset(documents: Sequence[Document], size: int) -> tuple[Document, ...]:
    """Chosen by the texts alone, so that seeds share a subset and a larger one contains a smaller."""
    ranked = sorted(
        annotated(documents), key=lambda d: (hashlib.sha256(d.text.encode()).digest(), d.mentions)
    )
    chosen = {document.id for document in ranked[:size]}
    return tuple(document for document in documents if document.id in chosen)
