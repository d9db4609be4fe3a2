"""Writing documents, and converting a corpus from one format to another."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.corpus.corpus import Corpus
from lab.corpus.description import description_file, to_yaml
from lab.corpus.folders import new_folder
from lab.corpus.formats.common import Writing
from lab.corpus.formats.table import FORMATS, Format, format_called, format_of_suffix
from lab.corpus.layers import depth
from lab.corpus.reading import files_of, joined, read_corpus
from lab.corpus.sentences import in_sentences, sentences_of
from lab.corpus.settings import CorpusFile
from lab.corpus.splits import choose_split
from lab.corpus.tokens import Tokeniser
from lab.document import Document, annotated
from lab.errors import LabError
from lab.files import read_text, write_text


def write_documents(
    documents: Iterable[Document], path: Path | str, format: str = "native", writing: Writing | None = None
) -> list[str]:
    """Write a file, or a new folder for brat. Gives a sentence for each thing that the format dropped."""
    write, documents = _writable(format).write, list(documents)
    for id, count in Counter(document.id for document in documents).items():
        if count > 1:
            raise LabError(f"{count} documents have the id '{id}'. Ids must differ.")
    assert write is not None
    return write(documents, Path(path), writing or Writing()) or []


def convert(
    source: Path | str,
    target: Path | str,
    format: str | None = None,
    split: str | None = None,
    *,
    language: str | None = None,
    annotator: str | None = None,
    sentences: bool = False,
    questions: Mapping[str, str] | None = None,
    layers: int = 1,
    force: bool = False,
    read: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write a corpus to a file, or to a folder that keeps its splits. Gives notes on every loss.

    `read` takes the keys of corpus.yaml that say how to read the source.
    """
    source, target = Path(source), Path(target)
    said = {**(read or {}), **({} if annotator is None else {"annotator": annotator})}
    format = check_target(target, files_of(source, **said), format, force, source)
    corpus = read_corpus(source, language, scored=None if split is None else [split], **said)
    if split is not None:
        corpus = replace(corpus, splits={choose_split(split, corpus.splits): corpus.split(split)})
    for name, documents in corpus.splits.items() if sentences else ():
        parts = (part for document in documents for part in in_sentences(document, corpus.language))
        corpus = corpus.with_split(name, parts)
    notes = [*corpus.notes, *write_corpus(corpus, target, format, force, questions, layers)]
    if is_inside(target, source):
        notes.append(f"{target} is inside {source}. Move it, or it may be read as part of that corpus.")
    return notes


def is_inside(target: Path, source: Path) -> bool:
    return source.resolve() in target.resolve().parents


def check_target(target: Path, inputs: Iterable[Path], format: str | None, force: bool, source: Path) -> str:
    """Refuse a target that would lose a file, and give the format: the one named, or else the suffix's."""
    if target.exists() and any(target.samefile(path) for path in (source, *inputs)):
        raise LabError(f"{target} is part of the corpus being read. Write to another path.")
    usual = format_of_suffix(target)
    chosen = _writable(format or (usual.name if usual and usual.write else "native"))
    if chosen.is_one_text and usual:
        raise LabError(f"{chosen.name} is a folder of files. Name a folder, not {target}.")
    if _is_file(target, chosen):
        if target.is_dir():
            raise LabError(f"{target} is a folder. Name another file.")
        if (target.exists() or target.is_symlink()) and not force:
            raise LabError(f"{target} already exists. Name a new file, or add --force to replace it.")
    elif not chosen.is_one_text and target.suffix and not target.is_dir():
        raise LabError(
            f"The {chosen.name} format can't be written to {target}. "
            f"Name a {''.join(chosen.suffixes[:1])} file or a folder."
        )
    return chosen.name


def write_corpus(
    corpus: Corpus,
    target: Path,
    format: str,
    force: bool,
    questions: Mapping[str, str] | None = None,
    layers: int = 1,
) -> list[str]:
    """Write to a target that `check_target` has passed. Every split gets the same layers and types."""
    chosen, splits = _writable(format), corpus.splits
    description = _describe(corpus, chosen)
    earlier = description_file(target)
    if _is_file(target, chosen) and earlier.exists() and read_text(earlier) != description and not force:
        raise LabError(f"{earlier} already exists, and describes another file. Delete it, or add --force.")
    layers = max(layers, *(depth(document.mentions or ()) for document in joined(splits)))
    asked = {type: type for type in corpus.all_types} | dict(questions or {})
    writing = Writing(Tokeniser(corpus.language, corpus.pretokenised), asked, layers)
    notes = []
    if _is_file(target, chosen) or (chosen.is_one_text and len(splits) == 1):
        if len(splits) > 1:
            notes.append("Joined the splits, with ids such as train/7. Name a folder to keep them apart.")
        notes += write_documents(joined(splits), target, format, writing)
    else:
        suffix = "" if chosen.is_one_text else "".join(chosen.suffixes[:1])
        with new_folder(target) as folder:
            for name, documents in splits.items():
                losses = write_documents(documents, folder / (name + suffix), format, writing)
                notes += [f"{name}: {loss}" for loss in losses]
    if description:
        write_text(description_file(target), description)
    else:
        description_file(target).unlink(missing_ok=True)
    return notes


def _describe(corpus: Corpus, format: Format) -> str:
    """What the copy's files won't say."""
    if format.name == "runne-submission":
        return ""
    documents = [document for split in corpus.splits.values() for document in split]
    has_empty_ann = format.name == "brat" and len(annotated(documents)) < len(documents)
    return to_yaml(
        CorpusFile(
            language=corpus.language,
            glossary=corpus.glossary,
            few_shot_types=corpus.few_shot_types,
            empty_ann="unannotated" if has_empty_ann else None,
            credit=corpus.credit,
            pretokenised=corpus.pretokenised and not format.holds_tokens,
            split_sentences=format.holds_tokens
            and any(len(sentences_of(document, corpus.language)) > 1 for document in documents),
        )
    )


def _is_file(target: Path, format: Format) -> bool:
    return not format.is_one_text and target.suffix.lower() in format.suffixes


def _writable(name: str) -> Format:
    if (format := format_called(name)).write is None:
        writable = ", ".join(format.name for format in FORMATS.values() if format.write)
        raise LabError(f"The lab reads the format '{name}', but doesn't write it. It writes {writable}.")
    return format
