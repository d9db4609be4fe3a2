"""Writing documents, and converting a corpus from one format to another."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lab.corpus.corpus import Corpus
from lab.corpus.description import write_description
from lab.corpus.folders import new_folder
from lab.corpus.formats import brat, conll, mrc, native, runne, token_spans
from lab.corpus.formats.common import Writing
from lab.corpus.layers import depth
from lab.corpus.reading import files_of, joined, read_corpus
from lab.corpus.sentences import in_sentences
from lab.corpus.sources import JSON_SUFFIXES
from lab.corpus.splits import choose_split
from lab.corpus.tokens import Tokeniser
from lab.document import Document
from lab.errors import LabError, suggest


@dataclass(frozen=True)
class Writer:
    write: Callable[[Sequence[Document], Path, Writing], list[str]]
    suffixes: tuple[str, ...]  # the first is the usual one; a format that is a folder has none


def _plain(write: Callable[[Sequence[Document], Path], list[str]], suffixes: tuple[str, ...]) -> Writer:
    return Writer(lambda documents, path, _: write(documents, path), suffixes)


_ARRAY_SUFFIXES = (".json", *JSON_SUFFIXES)
WRITERS = {
    "native": _plain(native.write, JSON_SUFFIXES),
    "brat": _plain(brat.write, ()),
    "runne": _plain(runne.write, JSON_SUFFIXES),
    "runne-submission": _plain(runne.write_submission, JSON_SUFFIXES),
    "conll": Writer(conll.write, (*conll.SUFFIXES, ".txt")),
    "conll-bioes": Writer(partial(conll.write, bioes=True), (*conll.SUFFIXES, ".txt")),
    "token-spans": Writer(token_spans.THAI_NNER.write, _ARRAY_SUFFIXES),
    "gliner": Writer(token_spans.GLINER.write, _ARRAY_SUFFIXES),
    "mrc": Writer(mrc.write, _ARRAY_SUFFIXES),
    "mrc-li": Writer(mrc.write_words, _ARRAY_SUFFIXES),
}


def write_documents(
    documents: Iterable[Document], path: Path, format: str = "native", writing: Writing | None = None
) -> list[str]:
    """Write a file, or a new folder for brat. Gives a sentence for each thing that the format dropped."""
    writer, documents = _writer(format), list(documents)
    for id, count in Counter(document.id for document in documents).items():
        if count > 1:
            raise LabError(f"{count} documents have the id '{id}'. Ids must differ.")
    return writer.write(documents, Path(path), writing or Writing())


def convert(
    source: Path,
    target: Path,
    format: str | None = None,
    split: str | None = None,
    *,
    language: str | None = None,
    annotator: str | None = None,
    sentences: bool = False,
    questions: Mapping[str, str] | None = None,
    layers: int = 1,
    force: bool = False,
) -> list[str]:
    """Write a corpus to a file, or to a folder that keeps its splits. Gives notes on every loss."""
    format = check_target(source, target, format, force)
    corpus = read_corpus(source, language, annotator)
    if split is not None:
        corpus = replace(corpus, splits={choose_split(split, corpus.splits): corpus.split(split)})
    if sentences:
        corpus = _in_sentences(corpus)
    notes = [*corpus.notes, *write_corpus(corpus, target, format, questions, layers)]
    if is_inside(target, source):
        notes.append(f"{target} is inside {source}. Move it, or it may be read as part of that corpus.")
    return notes


def _in_sentences(corpus: Corpus) -> Corpus:
    splits, parents = {}, {}
    for name, documents in corpus.splits.items():
        known = corpus.parents.get(name, {})
        parts = [
            (part, known.get(d.id, d.id)) for d in documents for part in in_sentences(d, corpus.language)
        ]
        splits[name] = tuple(part for part, _ in parts)
        parents[name] = {part.id: parent for part, parent in parts}
    return replace(corpus, splits=splits, parents=parents)


def is_inside(target: Path, source: Path) -> bool:
    return source.resolve() in target.resolve().parents


def write_corpus(
    corpus: Corpus, target: Path, format: str, questions: Mapping[str, str] | None = None, layers: int = 1
) -> list[str]:
    """Write to a target that `check_target` has passed. Every split gets the same layers and types."""
    suffixes, splits = _writer(format).suffixes, corpus.splits
    if format.startswith("conll"):
        layers = max(layers, *(depth(document.mentions or ()) for document in joined(splits)))
    asked = {type: type for type in corpus.all_types} | dict(questions or {})
    writing = Writing(Tokeniser(corpus.language, corpus.pretokenised), asked, layers)
    parents = {name: corpus.parents.get(name, {}) for name in splits}
    notes = []
    if len(splits) == 1 and any(parents.values()) and not format.startswith("conll"):
        notes.append(
            "Only CoNLL records which sentences make a document. "
            "A run that splits this copy may put sentences of one document in both train and dev."
        )
    if _is_file(target, suffixes) or (not suffixes and len(splits) == 1):
        if len(splits) > 1:
            notes.append("Joined the splits, with ids such as train/7. Name a folder to keep them apart.")
        together = {
            f"{name}/{id}" if len(splits) > 1 else id: f"{name}/{parent}"
            for name in splits
            for id, parent in parents[name].items()
        }
        notes += write_documents(joined(splits), target, format, replace(writing, parents=together))
    else:
        with new_folder(target) as folder:
            for name, documents in splits.items():
                path = folder / (name + "".join(suffixes[:1]))
                losses = write_documents(documents, path, format, replace(writing, parents=parents[name]))
                notes += [f"{name}: {loss}" for loss in losses]
    if format != "runne-submission":
        write_description(corpus, target)
    return notes


def check_target(source: Path, target: Path, format: str | None, force: bool) -> str:
    """Refuse a target that would lose a file, and give the format: the one named, or else the suffix's."""
    if target.exists() and any(
        target.samefile(path) for path in (source, *files_of(source)) if path.exists()
    ):
        raise LabError(f"{target} is part of the corpus being read. Write to another path.")
    if format is None:
        by_suffix = {**dict.fromkeys(conll.SUFFIXES, "conll"), ".bioes": "conll-bioes"}
        format = by_suffix.get(target.suffix.lower(), "native")
    suffixes = _writer(format).suffixes
    if not suffixes and _is_file(target, (*JSON_SUFFIXES, *conll.SUFFIXES)):
        raise LabError(f"{format} is a folder of files. Name a folder, not {target}.")
    if _is_file(target, suffixes):
        if target.is_dir():
            raise LabError(f"{target} is a folder. Name another file.")
        if target.exists() and not force:
            raise LabError(f"{target} already exists. Name a new file, or add --force to replace it.")
    elif suffixes and target.suffix and not target.is_dir():
        raise LabError(
            f"The {format} format can't be written to {target}. Name a {suffixes[0]} file or a folder."
        )
    return format


def _is_file(target: Path, suffixes: tuple[str, ...]) -> bool:
    return target.suffix.lower() in suffixes


def _writer(format: str) -> Writer:
    if format not in WRITERS:
        raise LabError(f"There is no format '{format}'. {suggest(format, WRITERS)}")
    return WRITERS[format]
