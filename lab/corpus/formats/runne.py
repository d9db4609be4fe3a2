"""RuNNE's lines of {"id", "sentences", "ners": [[start, end, type]]} with inclusive ends, and its release."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lab.corpus.corpus import Corpus
from lab.corpus.folders import entries
from lab.corpus.formats import brat, jsonl, records
from lab.corpus.formats.common import ReadContext, Writing, border_losses, count_losses, fragment_losses
from lab.corpus.formats.table import Sample
from lab.corpus.tokens import split_fragments
from lab.document import Document, annotated
from lab.errors import LabError

LINES = brat.RUNNE_TRAIN.parent.name
ANSWERS = "_with_answers"  # X_with_answers.jsonl labels the texts of X.jsonl
_FEW_SHOT_TYPES = ("DISEASE", "PENALTY", "WORK_OF_ART")
_GENERAL_TYPES = """
    AGE AWARD CITY COUNTRY CRIME DATE DISTRICT EVENT FACILITY FAMILY IDEOLOGY LANGUAGE LAW LOCATION MONEY
    NATIONALITY NUMBER ORDINAL ORGANIZATION PERCENT PERSON PRODUCT PROFESSION RELIGION STATE_OR_PROVINCE TIME
"""
_DIALECT = records.Dialect(ends="inclusive", text_key="sentences")


def recognises(sample: Sample) -> bool:
    return any(
        record.keys().isdisjoint(("text", "tokens", "mentions"))
        and ("ners" in record or isinstance(record.get("sentences"), str))
        for record in sample.records[:1]
    )


def is_release(folder: Path) -> bool:
    return (folder / brat.RUNNE_TRAIN).is_file()


def answers_to(texts: Path) -> Path:
    return texts.with_name(texts.stem + ANSWERS + texts.suffix)


def companions(path: Path) -> list[Path]:
    return [*_answered_texts(path), *_brat_files(path)]


def _answered_texts(path: Path) -> list[Path]:
    texts = path.with_name(path.name.replace(ANSWERS, ""))
    return [texts] if texts != path and texts.is_file() else []


def _brat_files(path: Path) -> list[Path]:
    """The release has dev's labels only as brat."""
    folder = path.parent.parent / "data" / "dev"
    return entries(folder) if (path.parent.name, path.stem) == (LINES, "dev") and folder.is_dir() else []


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    for texts in _answered_texts(path):
        unanswered = {document.id: document for document in records.read(texts, reading, _DIALECT)}
        for document in records.read(path, replace(reading.renumbered(), gold=dict(unanswered)), _DIALECT):
            unanswered.pop(document.id, None)
            yield document
        yield from unanswered.values()
        return
    documents = list(records.read(path, reading, _DIALECT))
    is_in_release = reading.root is not None and is_release(reading.root)
    yield from _with_brat_labels(documents, path, reading) if is_in_release else documents


def _with_brat_labels(documents: list[Document], path: Path, reading: ReadContext) -> Iterator[Document]:
    """Matched by their texts, and with each fragment as a mention."""
    texts, labels = {document.text for document in documents}, {}
    for file in (file for file in _brat_files(path) if file.suffix == ".ann"):
        for labelled in annotated(brat.read(file, reading)):
            if labelled.text not in texts:
                raise LabError(f"The text of {file} is not in {path}. Was it edited?")
            labels[labelled.text] = split_fragments(labelled.mentions or ())
    if labels:
        reading.explanations[path].append("but those of data/dev")
    for document in documents:
        yield replace(document, mentions=labels.get(document.text)) if document.mentions is None else document


def with_implied_settings(corpus: Corpus) -> Corpus:
    """A corpus in RuNNE's format with no type but RuNNE's is RuNNE, or a part of it."""
    if not corpus.all_types <= {*_FEW_SHOT_TYPES, *_GENERAL_TYPES.split()}:
        return corpus
    few_shot = tuple(type for type in _FEW_SHOT_TYPES if type in corpus.all_types)
    return replace(
        corpus,
        language=corpus.language or "ru",
        few_shot_types=corpus.few_shot_types or few_shot,
        glossary=corpus.glossary or "nerel",
    )


def write(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    """Write texts and labels, and say what the format could not hold."""
    lines = []
    for document in documents:
        parent = {} if document.parent is None else {"doc_id": document.parent}
        lines.append(jsonl.to_line(_to_record(document) | {"sentences": document.text} | parent))
    jsonl.write(lines, path)
    return fragment_losses(documents) + border_losses(documents)


def write_submission(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    """Write labels alone, as the competition takes them, and say what the format could not hold."""
    for document in documents:
        if document.mentions is None:
            raise LabError(f"A submission holds only labels, and document '{document.id}' is unannotated.")
    jsonl.write((jsonl.to_line(_to_record(document)) for document in documents), path)
    texts = count_losses({"Texts dropped, since a submission has none": len(documents)})
    return fragment_losses(documents) + texts


def _to_record(document: Document) -> jsonl.Record:
    record: jsonl.Record = {"id": jsonl.as_number(document.id)}
    if document.mentions is not None:
        record["ners"] = [[m.start, m.end - 1, m.type] for m in split_fragments(document.mentions)]
    return record
