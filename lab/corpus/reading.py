"""Reading a corpus whole, or a document at a time."""

import gc
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lab.corpus import limits, runne_release
from lab.corpus.corpus import Corpus
from lab.corpus.description import described, find_descriptions
from lab.corpus.formats import tokenised
from lab.corpus.formats.common import Reading
from lab.corpus.layout import find_splits
from lab.corpus.sources import Source
from lab.corpus.splits import choose_split
from lab.document import Document, annotated
from lab.errors import LabError
from lab.language import check_code, is_thai


def read_corpus(path: Path, language: str | None = None, annotator: str | None = None) -> Corpus:
    """Any supported file or folder, with splits as subfolders or files named for them.

    `annotator` picks one person's labels from a Label Studio export.
    """
    language = None if language is None else check_code(language)
    reading = Reading(annotator=annotator)
    found = find_splits(path := Path(path), reading)
    readings = {name: replace(reading, parents={}) for name in found}
    splits = {name: _read_split(sources, readings[name]) for name, sources in found.items()}
    splits = {
        n: tuple(replace(d, parent=readings[n].parents.get(d.id, d.parent)) for d in s)
        if readings[n].parents
        else s
        for n, s in splits.items()
    }
    parents = {name: each.parents for name, each in readings.items() if _tells_apart(each, splits[name])}
    if annotator is not None and not ("label-studio" in reading.formats and annotated(joined(splits))):
        raise LabError(" ".join([f"{path} has no Label Studio labels by '{annotator}'.", *reading.notes()]))
    pretokenised = bool(reading.formats) and reading.formats <= tokenised.FORMATS
    corpus = Corpus(splits, language, notes=reading.notes(), pretokenised=pretokenised, parents=parents)
    corpus = replace(corpus, split_steps=("The splits are the corpus's own.",))
    corpus = described(corpus, find_descriptions(path, _files(found)))
    if corpus.language is None and is_thai(document.text for document in joined(splits)):
        corpus = replace(corpus, language="th")
    return runne_release.with_implied_settings(corpus) if "runne" in reading.formats else corpus


def _tells_apart(reading: Reading, documents: Sequence[Document]) -> bool:
    """Some tools put one -DOCSTART- line on top of all their texts, which says nothing."""
    return bool(reading.parents) and len({reading.parents.get(d.id, d.id) for d in documents}) > 1


def read_predictions(
    path: Path,
    gold: Sequence[Document],
    split: str | None = None,
    on_note: Callable[[str], object] = warnings.warn,
) -> tuple[Document, ...]:
    """Predictions in any format. A file of labels alone, such as a submission, takes the gold's texts."""
    reading = Reading(texts={document.id: document.text for document in gold})
    splits = find_splits(Path(path), reading)
    if len(splits) == 1:
        [sources] = splits.values()
    elif split is None:
        raise LabError(f"{path} has the splits {', '.join(splits)}. Choose one with --split.")
    else:
        sources = splits[choose_split(split, splits)]
    # At a low threshold, predictions nest deeper than any corpus.
    documents = _read_split(sources, reading, is_limited=False)
    for note in reading.notes():
        on_note(note)
    if reading.formats == {"brat"} and any(document.mentions for document in documents):
        # A system that finds nothing in a text leaves its .ann empty.
        return tuple(replace(document, mentions=document.mentions or ()) for document in documents)
    return documents


def stream_documents(
    path: Path, split: str | None = None, on_note: Callable[[str], object] = warnings.warn
) -> Iterator[Document]:
    """The documents of a raw text, a folder of them or a corpus, without holding them all in memory.

    After the last, `on_note` is told of each thing that was passed over.
    """
    reading = Reading()
    splits = find_splits(Path(path), reading)
    chosen = list(splits) if split is None else [choose_split(split, splits)]

    def stream() -> Iterator[Document]:
        yield from joined({name: _stream(splits[name], reading.renumbered()) for name in chosen})
        for note in reading.notes():
            on_note(note)

    return stream()


def joined(splits: Mapping[str, Iterable[Document]]) -> Iterator[Document]:
    """The splits one after another. Ids may repeat across splits, so they become `train/7` and `dev/7`."""
    for name, documents in splits.items():
        for document in documents:
            yield replace(document, id=f"{name}/{document.id}") if len(splits) > 1 else document


def files_of(path: Path) -> list[Path]:
    """Every file that reading the corpus depends on."""
    files = _files(find_splits(path, Reading()))
    return files + find_descriptions(path, files)


def _files(splits: Mapping[str, list[Source]]) -> list[Path]:
    return [file for sources in splits.values() for source in sources for file in source.files]


def _stream(sources: list[Source], reading: Reading) -> Iterator[Document]:
    return (document for source in sources for document in source.read(reading))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes no cycles, and searching millions of new objects for them takes more than linear time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def _read_split(sources: list[Source], reading: Reading, is_limited: bool = True) -> tuple[Document, ...]:
    documents, reading = [], reading.renumbered()
    origins: dict[str, Path] = {}
    for source in sources:
        for file in source.files:
            limits.check_file(file)
        for document in source.read(reading):
            file = source.files[0]
            if is_limited:
                limits.check_document(document, file)
            if document.id in origins:
                elsewhere = "" if origins[document.id] == file else f", first in {origins[document.id]}"
                raise LabError(f"{file}: the id '{document.id}' is used twice{elsewhere}. Ids must differ.")
            origins[document.id] = file
            documents.append(document)
    if not documents:
        raise LabError(f"{sources[0].files[0]} holds no documents.")
    return tuple(documents)
