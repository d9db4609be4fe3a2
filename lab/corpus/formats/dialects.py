"""Families of JSON files whose records need a little reshaping before the one reader takes them."""

import reprlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from lab.corpus.formats import jsonl, records
from lab.corpus.formats.common import SAY_IT, ReadContext
from lab.corpus.formats.jsonl import Record
from lab.corpus.formats.labels import refuse_unknown_labels
from lab.corpus.formats.records import Dialect
from lab.corpus.formats.table import Sample
from lab.document import Document, annotated
from lab.errors import LabError

_BINDER_KEYS = ("entity_start_chars", "entity_end_chars", "entity_types")
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "blocks", "review", "relations")  # Prodigy's
_EPISODE_SPLITS = {"support": "train", "query": "test"}


def is_gliner(sample: Sample) -> bool:
    return any("tokenized_text" in record and "ner" in record for record in sample.records)


def read_gliner(path: Path, reading: ReadContext) -> Iterator[Document]:
    return records.read(path, reading, Dialect(ends="inclusive", text_key="tokenized_text"))


def is_spacy(sample: Sample) -> bool:
    """`Doc.to_json`, or the examples of an annotation tool for spaCy, all in one record."""
    return any(
        record.keys() >= {"text", "ents", "tokens"} or record.keys() == {"classes", "annotations"}
        for record in sample.records
    )


def read_spacy(path: Path, reading: ReadContext) -> Iterator[Document]:
    def prepare(record: Record) -> Iterator[Record]:
        if "classes" not in record:
            groups = record.get("spans")
            if isinstance(groups, dict) and reading.settings.label_key != "spans":
                record = record | {"spans": None} | {f"spans.{name}": spans for name, spans in groups.items()}
            yield record
            return
        for example in jsonl.list_at(record, "annotations") or ():
            match example:
                case [str() as text, dict() as labels]:
                    yield labels | {"text": text}
                case None:
                    reading.passed_over[f"a skipped example in {path}"] += 1
                case _:
                    raise LabError(f"an example must be a text and its labels, not {reprlib.repr(example)}.")

    return records.read(path, reading, Dialect(prepare=prepare))


def is_prodigy(sample: Sample) -> bool:
    return any(
        "text" in record and record.get("answer") in ("accept", "reject", "ignore")
        for record in sample.records
    )


def read_prodigy(path: Path, reading: ReadContext) -> Iterator[Document]:
    """A task with no spans may lack the key, and so does every task of a classification."""
    keys: set[str] = set()
    annotators = set()

    def prepare(task: Record) -> Iterator[Record]:
        if (view := task.get("view_id") or task.get("_view_id", "ner_manual")) not in _MANUAL_VIEWS:
            raise LabError(
                f"the task comes from Prodigy's {view!r} view, where an answer doesn't "
                "cover all of a text's mentions. Export a dataset made with a manual recipe."
            )
        keys.update(task)
        annotators.add(annotator := str(task.get("_annotator_id") or task.get("_session_id") or "unnamed"))
        if not reading.wants(annotator):
            return
        kept = {key: value for key, value in task.items() if key in ("text", "id", "split")}
        if task.get("answer", "accept") == "accept":
            spans = jsonl.list_at(task, "spans") or []
            kept["spans"] = [
                span for span in spans if not (isinstance(span, dict) and span.get("answer") == "reject")
            ]
        else:
            reading.counted[
                f"Prodigy tasks in {path} that were rejected or ignored, read as unannotated"
            ] += 1
        yield kept

    documents = list(records.read(path, reading, Dialect(ends="exclusive", prepare=prepare)))
    if "spans" not in keys and not keys.isdisjoint(("label", "accept")):
        raise LabError(f"{path} holds Prodigy's answers about whole texts, and no spans.")
    versions: dict[str, Document] = {}
    for document in annotated(documents):
        if versions.setdefault(document.text, document).mentions != document.mentions:
            raise LabError(
                f"{path} has annotations of {reprlib.repr(document.text)} that differ. Settle them with "
                f"`prodigy review`, or say whose to take, as annotator: {', '.join(sorted(annotators))}. "
                f"{SAY_IT}"
            )
    return iter(documents)


def is_binder(sample: Sample) -> bool:
    return any(_BINDER_KEYS[0] in record for record in sample.records)


def read_binder(path: Path, reading: ReadContext) -> Iterator[Document]:
    def prepare(record: Record) -> Iterator[Record]:
        spans = [list(span) for span in _side_by_side(record, *_BINDER_KEYS)]
        yield {key: value for key, value in record.items() if key not in _BINDER_KEYS} | {"spans": spans}

    return records.read(path, reading, Dialect(ends="exclusive", prepare=prepare))


def is_dygie(sample: Sample) -> bool:
    sentences = (record.get("sentences") for record in sample.records if "text" not in record)
    return any(isinstance(found, list) and found and isinstance(found[0], list) for found in sentences)


def read_dygie(path: Path, reading: ReadContext) -> Iterator[Document]:
    """DyGIE's "ner" counts a document's tokens, and the biaffine tagger's "ners" each sentence's."""
    numbers = count(1)

    def prepare(document: Record) -> Iterator[Record]:
        keys = ("ners", "ner") if reading.gold is None else ("predicted_ner", "ners", "ner")
        key = reading.settings.label_key or next((key for key in keys if key in document), "ner")
        parent = jsonl.parent_at(document, ["doc_key"]) or f"{path.name}:{next(numbers)}"
        if key not in document:
            refuse_unknown_labels(document, known=["sentences"])
            yield from (
                {"tokens": tokens, "doc_key": parent} for tokens in jsonl.list_at(document, "sentences") or ()
            )
            return
        jsonl.pass_over_keys(document, ("doc_key", "sentences", key), reading)
        start = 0
        for tokens, spans in _side_by_side(document, "sentences", key):
            if not isinstance(tokens, list) or not isinstance(spans, list):
                raise LabError(f"'sentences' and '{key}' must hold a list for each sentence.")
            moved = [_moved(span, -start) for span in spans]
            yield {"tokens": tokens, reading.settings.label_key or "ner": moved, "doc_key": parent}
            start += len(tokens) if key != "ners" else 0

    return records.read(path, reading, Dialect(ends="inclusive", prepare=prepare))


def _moved(span: Any, distance: int) -> list[Any]:
    match span:
        case [start, end, type, *_]:  # predictions add their scores
            return [jsonl.offset(start) + distance, jsonl.offset(end) + distance, type]
    raise LabError(f"a span must be [start, end, type], not {reprlib.repr(span)}.")


def is_episode(sample: Sample) -> bool:
    return any(
        all(isinstance(record.get(part), dict) for part in _EPISODE_SPLITS) for record in sample.records
    )


def read_episodes(path: Path, reading: ReadContext) -> Iterator[Document]:
    """Few-NERD's. One episode gives train and test. Otherwise an id says its episode and part."""
    numbers, chosen = count(1), reading.settings.episode

    def prepare(episode: Record) -> Iterator[Record]:
        if (number := next(numbers)) != chosen and chosen is not None:
            return
        for part, split in _EPISODE_SPLITS.items():
            if not isinstance(sentences := episode.get(part), dict):
                raise LabError(f"an episode needs a '{part}' with 'word' and 'label'.")
            for at, (tokens, tags) in enumerate(_side_by_side(sentences, "word", "label"), 1):
                yield {
                    "id": f"{number}/{part}/{at}",
                    "tokens": tokens,
                    "tags": tags,
                    "split": chosen and split,
                }

    documents = list(records.read(path, reading, Dialect(prepare=prepare)))
    if not documents and chosen:
        raise LabError(f"{path} has {next(numbers) - 1:,} episodes, and no episode {chosen}.")
    return iter(documents)


def _side_by_side(record: Record, *keys: str) -> Iterator[tuple[Any, ...]]:
    lists = [jsonl.list_at(record, key) for key in keys]
    if None in lists or len({len(items or ()) for items in lists}) > 1:
        raise LabError(f"{' and '.join(map(repr, keys))} must be lists of one length.")
    return zip(*(items or () for items in lists), strict=True)
