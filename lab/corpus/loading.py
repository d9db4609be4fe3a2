"""The corpus that a run's settings describe."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from lab.config import validate
from lab.corpus.cleaning import clean
from lab.corpus.corpus import Corpus
from lab.corpus.description import description_file
from lab.corpus.folders import Stamp, stamp
from lab.corpus.reading import files_of, read_corpus
from lab.corpus.sampling.episodes import episode
from lab.corpus.sampling.extra import with_extra, with_unannotated
from lab.corpus.sampling.splitting import lacks_splits, subset, with_splits
from lab.corpus.settings import DataSettings, SplitSettings
from lab.document import with_renamed_types
from lab.errors import LabError, suggest

Said = tuple[tuple[str, Any], ...]  # the settings that say how to read the files


def load_corpus(
    settings: DataSettings | Path | str, make_splits: bool = True, seed: int = 1, **more: Any
) -> Corpus:
    """The corpus as a run sees it. It is read again only when its files change.

    Give a run's `data` settings, or a path and any others by name: `load_corpus("data/mine", language="en")`.
    `seed` is the run's. It draws the support, so it matters only with `shots`.
    """
    # A run must know its language, while a person who only wants the documents needn't say it.
    needs_language = isinstance(settings, DataSettings)
    if not isinstance(settings, DataSettings):
        settings = validate(DataSettings, {"path": settings, **more}, "load_corpus")
    elif more:
        settings = validate(DataSettings, settings.model_dump() | more, "load_corpus")
    others = (_stamp(path, ()) for path in (*settings.extra, *settings.unannotated))
    stamps = (_stamp(settings.path, tuple(settings.reading().items())), *others)
    if settings.shots is None:
        corpus = _load(settings, make_splits, stamps)
    else:
        corpus = _load_episode(settings, make_splits, seed, stamps)
    if needs_language and corpus.language is None:
        raise LabError(
            f"{settings.path} doesn't say what language it is in. Give a code such as ru or en, "
            "as data.language in a settings file or as --language."
        )
    return corpus


def _stamp(path: Path, said: Said) -> Stamp:
    """Walking a folder whole is ten times as quick as working out which of its files are read."""
    beside = [] if path.is_dir() else [description_file(path)]
    near = stamp([path, *beside, description_file(path.parent)])
    return near | stamp(_far_files(path, said, near))


@lru_cache(maxsize=32)
def _far_files(path: Path, said: Said, near: Stamp) -> list[Path]:
    return [file for file in files_of(path, **dict(said)) if path not in file.parents or ".." in file.parts]


@lru_cache(maxsize=8)
def _read(path: Path, files: Stamp, said: Said = (), is_scored: bool = True) -> Corpus:
    return read_corpus(path, scored=None if is_scored else (), **dict(said))


@lru_cache(maxsize=512)
def _load_episode(settings: DataSettings, make_splits: bool, seed: int, stamps: tuple[Stamp, ...]) -> Corpus:
    assert settings.shots is not None
    whole = _load(settings.model_copy(update={"shots": None, "cut_dev": False}), make_splits, stamps)
    return episode(whole, settings.shots, seed, settings.cut_dev)


@lru_cache(maxsize=32)
def _load(settings: DataSettings, make_splits: bool, stamps: tuple[Stamp, ...]) -> Corpus:
    stamp_of = dict(zip((settings.path, *settings.extra, *settings.unannotated), stamps, strict=True))
    whole = _read(
        settings.path, stamp_of[settings.path], tuple(settings.reading().items()), is_scored=make_splits
    )
    extras = {path: _read(path, stamp_of[path]) for path in settings.extra}
    _check_renamed(settings.rename, whole.all_types.union(*(extra.all_types for extra in extras.values())))
    whole = replace(
        _renamed(whole, settings.rename),
        language=settings.language or whole.language,
        glossary=settings.glossary or whole.glossary,
    )
    if settings.split or (make_splits and lacks_splits(whole)):
        whole = with_splits(whole, settings.split or SplitSettings())
    corpus = whole
    for name, size in (("train", settings.train_documents), ("dev", settings.dev_documents)):
        if size is not None:
            kept = subset(whole.split(name), size)
            step = f"data.{name}_documents keeps {len(kept):,} of {name}'s documents, chosen by their texts."
            corpus = replace(corpus.with_split(name, kept), split_steps=(*corpus.split_steps, step))
    for number, (path, extra) in enumerate(extras.items(), 1):
        corpus = with_extra(corpus, whole, number, path, _renamed(extra, settings.rename))
    if settings.clean:
        corpus = _with_clean_train(corpus, settings.clean)
    for path in settings.unannotated:
        corpus = with_unannotated(corpus, whole, path, _read(path, stamp_of[path], is_scored=False))
    if settings.cut_dev:
        corpus = corpus.noting("Dev stays whole: data.cut_dev needs data.shots.")
    return _with_few_shot_types(corpus, whole, settings.few_shot_types)


def _check_renamed(names: Mapping[str, str], types: Collection[str]) -> None:
    for old in names:
        if old not in types:
            raise LabError(
                f"data.rename: neither the corpus nor data.extra has the type '{old}'. {suggest(old, types)}"
            )


def _renamed(corpus: Corpus, names: Mapping[str, str]) -> Corpus:
    if not names:
        return corpus
    return replace(
        corpus,
        splits={name: tuple(with_renamed_types(split, names)) for name, split in corpus.splits.items()},
        few_shot_types=tuple(sorted({names.get(type, type) for type in corpus.few_shot_types})),
    )


def _with_clean_train(corpus: Corpus, rules: tuple[str, ...]) -> Corpus:
    train, changes = clean(corpus.split("train"), rules, corpus.language)
    counts = Counter(change.rule for change in changes)
    note = f"Changes to train by cleaning: {', '.join(f'{rule} {counts[rule]:,}' for rule in rules)}."
    return corpus.with_split("train", train).noting(note)


def _with_few_shot_types(corpus: Corpus, whole: Corpus, named: tuple[str, ...] | None) -> Corpus:
    """A type that only the documents left out of `whole` have is dropped, since it is no misspelling."""
    left_out = whole.all_types - corpus.all_types
    types = whole.few_shot_types if named is None else named
    return replace(corpus, few_shot_types=tuple(type for type in types if type not in left_out))
