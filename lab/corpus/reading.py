"""Reading a corpus whole, or a document at a time."""

import gc
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import fstat, stat_result
from os.path import samestat
from pathlib import Path
from typing import Any

from lab.corpus.corpus import Corpus
from lab.corpus.formats import FORMATS, runne
from lab.corpus.formats.common import SAY_IT, ReadContext, legible
from lab.corpus.layout import Layout, Source, find_layout
from lab.corpus.quality import limits
from lab.corpus.sameness import is_telling, text_key
from lab.corpus.settings import DataSettings
from lab.corpus.splits import SPLITS, UNSPLIT, choose_split, split_called
from lab.document import Document, annotated
from lab.errors import LabError
from lab.language import check_code
from lab.language.scripts import language_by_script

_FEWEST_FILES_AS_DOCUMENTS = 10  # so many files of sentences are documents, and no longer shards
_FEWEST_TELLING_COPIES = 3
_NAME_ANNOTATORS = {"label-studio", "prodigy", "doccano"}


def read_corpus(
    path: Path | str,
    language: str | None = None,
    annotator: str | None = None,
    *,
    scored: Collection[str] | None = None,
    **said: Any,
) -> Corpus:
    """Any supported file or folder. `said` takes the keys of corpus.yaml that say how to read it.

    `scored` names the splits in which it matters whether a text is annotated, if that isn't all of them.
    """
    language = None if language is None else check_code(language)
    layout = find_layout(path := Path(path), said if annotator is None else said | {"annotator": annotator})
    reading = _begin(layout)
    splits: dict[str, tuple[Document, ...]] = {}
    for name, sources in layout.splits.items():
        splits |= _read_split(name, sources, reading, layout)
        _settle_empty_labels(reading, name, splits, scored)
    sources = [source for sources in layout.splits.values() for source in sources]
    formats = {source.format.name for source in sources}
    annotator = sources[0].settings.annotator
    if annotator is not None and not (formats & _NAME_ANNOTATORS and annotated(joined(splits))):
        raise LabError(" ".join([f"{path} has no labels by '{annotator}'.", *reading.notes()]))
    described = layout.description
    corpus = Corpus(
        splits,
        language or described.language or language_by_script(document.text for document in joined(splits)),
        glossary=described.glossary,
        notes=reading.notes(),
        pretokenised=described.pretokenised or len(reading.token_files) == len(sources),
        credit=described.credit,
        readings=tuple(map(legible, _describe_readings(layout, reading))),
        split_steps=(legible(_describe_splits(layout, splits)),),
    )
    few_shot_types = tuple(type for type in described.few_shot_types or () if type in corpus.all_types)
    corpus = replace(corpus, few_shot_types=few_shot_types)
    return runne.with_implied_settings(corpus) if "runne" in formats else corpus


def read_predictions(
    path: Path | str,
    gold: Sequence[Document],
    split: str | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    **said: Any,
) -> tuple[Document, ...]:
    """Predictions in any format. A file of labels alone, such as a submission, takes the gold's texts."""
    # What a folder says of its gold's columns must not pick the gold out of a file of predictions in it.
    layout = find_layout(Path(path), said, predicted=True)
    if len(layout.splits) > 1 and split is None:
        raise LabError(f"{path} has the splits {', '.join(layout.splits)}. Choose one with --split.")
    name = (
        choose_split(split, layout.splits) if split and len(layout.splits) > 1 else next(iter(layout.splits))
    )
    reading = replace(_begin(layout), gold={document.id: document for document in gold})
    found = _read_split(name, layout.splits[name], reading, layout)
    documents = found.get(split_called(split or "") or name) or tuple(joined(found))
    for note in reading.notes():
        on_note(note)
    if all(source.format.name == "brat" for source in layout.splits[name]) and annotated(documents):
        # A system that finds nothing in a text leaves its .ann empty.
        return tuple(replace(document, mentions=document.mentions or ()) for document in documents)
    return documents


def stream_documents(
    path: Path | str,
    split: str | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    *,
    exclude: Iterable[Path] = (),
    **said: Any,
) -> Iterator[Document]:
    """The documents of a raw text, a folder of them or a corpus, without holding them all in memory.

    The files are listed at once, less those in `exclude` and the one that standard output goes to.
    After the last document, `on_note` is told of each thing that was passed over.
    """
    outputs = [file.stat() for file in exclude if file.exists()]
    with suppress(OSError, ValueError, AttributeError):  # a notebook's has no file
        outputs.append(fstat(sys.stdout.fileno()))

    def is_output(file: Path) -> bool:
        return file.is_file() and _is_output(file, outputs)

    if (path := Path(path)).is_file() and any(samestat(path.stat(), output) for output in outputs):
        raise LabError(f"{path} is both an input and the output. Write to another file.")
    layout = find_layout(path, said, pooled=split is None, ignores=is_output)
    chosen = list(layout.splits) if split is None else [choose_split(split, layout.splits)]
    reading = _begin(
        replace(layout, passed_over=[file for file in layout.passed_over if not is_output(file)])
    )
    sizes = {source.path: source.path.stat().st_size for name in chosen for source in layout.splits[name]}

    def stream_split(sources: list[Source], reading: ReadContext) -> Iterator[Document]:
        for source in sources:
            for document in _read_file(source, reading):
                if source.path.stat().st_size != sizes[source.path]:
                    raise LabError(f"{source.path} is growing while it is read. Is it this command's output?")
                yield document

    def stream() -> Iterator[Document]:
        yield from joined({name: stream_split(layout.splits[name], reading.renumbered()) for name in chosen})
        for note in reading.notes():
            on_note(note)

    return stream()


def _is_output(file: Path, outputs: list[stat_result]) -> bool:
    """An empty file of records is one that a pipe is about to fill."""
    status = file.stat()
    is_awaited = not status.st_size and file.suffix.lower() in FORMATS["native"].suffixes
    return is_awaited or any(samestat(status, output) for output in outputs)


def joined(splits: Mapping[str, Iterable[Document]]) -> Iterator[Document]:
    """The splits one after another. Ids may repeat across splits, so they become `train/7` and `dev/7`."""
    for name, documents in splits.items():
        for document in documents:
            if len(splits) > 1:
                parent = document.parent and f"{name}/{document.parent}"
                yield replace(document, id=f"{name}/{document.id}", parent=parent)
            else:
                yield document


def files_of(path: Path, **said: Any) -> list[Path]:
    """Every file that reading the corpus depends on."""
    return find_layout(path, said).files


def inputs_of(data: DataSettings) -> list[Path]:
    """Every file that a run's data depends on, with any glossary that is a file."""
    own = find_layout(data.path, data.reading())
    others = [find_layout(path, {}) for path in (*data.extra, *data.unannotated)]
    glossary = Path(data.glossary or own.description.glossary or "")
    return [file for layout in (own, *others) for file in layout.files] + [glossary] * glossary.is_absolute()


def _begin(layout: Layout) -> ReadContext:
    names = ", ".join(map(str, layout.passed_over))
    why = "no split names" if UNSPLIT not in layout.splits else "the lab doesn't recognise as documents"
    return ReadContext(passed_over=Counter([f"{names}, which {why}"] if names else []))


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


def _read_file(source: Source, reading: ReadContext) -> Iterator[Document]:
    for document in source.format.read(
        source.path, replace(reading, settings=source.settings, root=source.root)
    ):
        yield replace(document, sentences=()) if source.settings.split_sentences else document


@_collector_paused()
def _read_split(
    name: str, sources: list[Source], reading: ReadContext, layout: Layout
) -> dict[str, tuple[Document, ...]]:
    """The split's documents, or several splits where every record names its own."""
    reading = reading.renumbered()
    by_file: dict[Path, list[Document]] = {}
    origins: dict[str, Path] = {}
    for source in sources:
        limits.check_file(source.path)
        by_file[source.path] = list(_read_file(source, reading))
        for document in by_file[source.path]:
            if (first := origins.get(document.id)) is not None:
                elsewhere = "" if first == source.path else f", first in {first}"
                raise LabError(
                    f"{source.path}: the id '{document.id}' is used twice{elsewhere}. Ids must differ."
                )
            origins[document.id] = source.path
            if reading.gold is None:  # at a low threshold, predictions nest deeper than any corpus
                limits.check_document(document, source.path)
    if not origins:
        raise LabError(f"{sources[0].path} holds no documents.")
    if not layout.description.splits:
        _refuse_copied_files(by_file)
    documents = [
        replace(document, parent=legible(source.path.relative_to(source.root).as_posix()))
        if len(sources) >= _FEWEST_FILES_AS_DOCUMENTS and document.sentences and document.parent is None
        else document
        for source in sources
        for document in by_file[source.path]
    ]
    if len(layout.splits) > 1 or not reading.splits:
        return {name: tuple(documents)}
    if stray := next((id for id in origins if id not in reading.splits), None):
        raise LabError(
            f"{origins[stray]}: '{stray}' has no 'split' of train, dev or test, unlike other records."
        )
    own = {split: tuple(d for d in documents if reading.splits[d.id] == split) for split in SPLITS}
    return {split: members for split, members in own.items() if members}


def _refuse_copied_files(by_file: Mapping[Path, list[Document]]) -> None:
    """Predictions or a second copy beside the gold would otherwise be joined to it."""
    if len(by_file) == 1 or all(len(documents) < _FEWEST_TELLING_COPIES for documents in by_file.values()):
        return
    keys = {
        file: {text_key(document.text) for document in annotated(documents) if is_telling(document)}
        for file, documents in by_file.items()
    }
    holders = Counter(key for found in keys.values() for key in found)
    for file, found in keys.items():
        shared = {key for key in found if holders[key] > 1}
        if len(shared) >= _FEWEST_TELLING_COPIES and 2 * len(shared) > len(found):
            other = next(other for other in keys if other != file and not shared.isdisjoint(keys[other]))
            raise LabError(
                f"{file} repeats the texts of {other}, as a copy or predictions would. "
                "Move one of them away, or name each split's files under 'splits' in corpus.yaml."
            )


def _settle_empty_labels(
    reading: ReadContext, name: str, splits: Mapping[str, Sequence[Document]], scored: Collection[str] | None
) -> None:
    """A split with no labels at all is raw text. In any other, the corpus must say what an empty .ann is."""
    empty = list(reading.empty_labels)
    reading.empty_labels.clear()
    if not empty or not annotated(splits.get(name, ())):
        return
    doubt = (
        f"{len(empty):,} of the brat texts have an empty .ann file, such as {empty[0]}. "
        "If they hold no mention, they count in training and scoring: say empty_ann: no_mentions. "
        f"If nobody has annotated them, they don't: say empty_ann: unannotated. {SAY_IT}"
    )
    if scored is None or name in {split_called(split) or split for split in scored}:
        raise LabError(doubt)
    reading.remarks.append(doubt)


def _describe_readings(layout: Layout, reading: ReadContext) -> tuple[str, ...]:
    lines = []
    for split, sources in layout.splits.items():
        texts = defaultdict(list)
        for source in sources:
            if source.format.is_one_text:
                texts[source.root, source.format.name].append(source.path)
            else:
                how = ", ".join([source.format.name, *reading.explanations[source.path]])
                lines.append(f"{split}: read {source.path} as {how}.")
        for (root, format), paths in texts.items():
            what = paths[0] if len(paths) == 1 else f"{len(paths):,} texts in {root}"
            lines.append(f"{split}: read {what} as {format}.")
    return *lines, *(f"Did not read {file}." for file in layout.paperwork)


def _describe_splits(layout: Layout, splits: Collection[str]) -> str:
    if UNSPLIT in splits:
        return "The corpus has no splits of its own."
    if layout.parts.keys() != set(splits):
        return f"The corpus's records name their own splits: {', '.join(splits)}."
    named = (f"{split} is {', '.join(path.name for path in paths)}" for split, paths in layout.parts.items())
    return f"The corpus's own splits: {'; '.join(named)}."
