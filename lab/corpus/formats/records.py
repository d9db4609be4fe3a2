"""Records that hold a text or its tokens, with spans or tags, under whatever keys."""

import json
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lab.corpus.formats import jsonl, tags
from lab.corpus.formats.common import SAY_IT, ReadContext, checked_sentences, refuse_address
from lab.corpus.formats.labels import (
    LABEL_KEYS,
    Label,
    holds_labels,
    holds_tags,
    parse_labels,
    refuse_second_labels,
    refuse_unknown_labels,
)
from lab.corpus.formats.offsets import Placing, Spans, Text
from lab.corpus.formats.table import Sample
from lab.corpus.formats.tokenised import as_one_sentence, token_mention
from lab.corpus.settings import Ends
from lab.corpus.tokens import join_tokens
from lab.document import Document, Mention, Span
from lab.errors import LabError
from lab.files import read_text
from lab.language.scripts import language_by_script

_TEXT_KEYS = ("text", "tokens", "tokenized_text", "words", "word", "sentence", "sentences", "content", "data")
_ID_KEYS = ("sentence_id", "id")
_PARENT_KEYS = ("doc_id", "doc_key", "document_id", "org_id", "parent")
_EXCLUSIVE_OVER_TOKENS = ("entities", "entity_mentions")  # in SpERT, Thai N-NER, OneIE and their heirs
_NAME_FILES = ("dataset_info.json", "label.json")  # Hugging Face's and T-NER's


@dataclass(frozen=True)
class Dialect:
    """What a family of files does that its records don't show."""

    ends: Ends | None = None
    text_key: str | None = None
    prepare: Callable[[jsonl.Record], Iterable[jsonl.Record]] | None = None  # into plain records
    in_characters: Callable[[ReadContext, list[Span], str], list[Span]] | None = None


def recognises(sample: Sample) -> bool:
    """Any records with a text, but for the native ones, which can be read one at a time."""
    if sample.settings.text_key or sample.settings.label_key is not None:
        return bool(sample.records)
    keys = {key for record in sample.records for key in record}
    texts = [record.get(key) for record in sample.records for key in _TEXT_KEYS]
    mentions = [record["mentions"] for record in sample.records if record.get("mentions")]
    if "mentions" in keys and not any(map(_are_labelled_otherwise, mentions)):
        return False
    is_native = "text" in keys and keys.isdisjoint(LABEL_KEYS)
    return any(text == [] or _are_tokens(text) for text in texts) or (
        not is_native and any(isinstance(text, str) for text in texts)
    )


def read(path: Path, reading: ReadContext, dialect: Dialect | None = None) -> Iterator[Document]:
    dialect = dialect or Dialect()
    entries = []
    for entry in jsonl.entries(path):
        with entry.blame():
            prepared = dialect.prepare(entry.record) if dialect.prepare else [entry.record]
            entries += [entry._replace(record=record) for record in prepared]
    return _File(path, entries, reading, dialect).documents() if entries else iter(())


def name_files(path: Path) -> list[Path]:
    return [file for name in _NAME_FILES if (file := path.with_name(name)).is_file()]


def _are_labelled_otherwise(mentions: Any) -> bool:
    match mentions:
        case [{"label": _} as mention, *_]:
            return "type" not in mention
    return False


def _was_skipped(record: jsonl.Record) -> bool:
    is_flagged = any(record.get(key) is True for key in ("skipped", "was_cancelled"))
    return is_flagged or str(record.get("status")).lower() in (
        "skipped",
        "cancelled",
        "discarded",
        "rejected",
    )


def _are_tokens(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


class _File:
    def __init__(
        self, path: Path, entries: list[jsonl.Entry], reading: ReadContext, dialect: Dialect
    ) -> None:
        self._path, self._entries, self._reading, self._dialect = path, entries, reading, dialect
        self._records = [entry.record for entry in entries]
        self._label_key = self._find_label_key()
        for record in filter(_was_skipped, self._records):
            record[self._label_key] = None
            reading.counted[f"Skipped or discarded records in {path}, read as unannotated"] += 1
        self._tag_names = reading.settings.tag_names or _stored_tag_names(path, self._label_key)
        self._ids = [self._id(entry) for entry in entries]

    def _stop(self, cause: str) -> LabError:
        first = reprlib.repr(self._records[0])
        return LabError(f"{self._path}: {cause} {SAY_IT} The first record is {first}.")

    def _values(self, key: str) -> Iterator[Any]:
        return (record[key] for record in self._records if record.get(key) is not None)

    def _find_label_key(self) -> str:
        """Empty where the file has no labels."""
        said = self._reading.settings.label_key
        if said and not any(said in record for record in self._records):
            raise self._stop(f"no record has the label_key '{said}'.")
        if said is not None:
            return said
        found = {key for record in self._records for key in record}
        groups = sorted(key for key in found if key.startswith("spans."))  # spaCy's
        present = [key for key in (*LABEL_KEYS, *groups) if key in found]
        keys = [key for key in present if any(holds_labels(key, record) for record in self._records)]
        if len(keys) > 1:
            raise self._stop(
                f"both '{keys[0]}' and '{keys[1]}' may hold the labels. Say which, as label_key."
            )
        known = (*_TEXT_KEYS, self._reading.settings.text_key or "")
        for entry in self._entries:
            with entry.blame():
                if keys:
                    refuse_second_labels(entry.record, keys[0], self._reading.gold is not None)
                else:
                    refuse_unknown_labels(entry.record, known)
        if keys:
            return keys[0]
        # With no tag for any token, nobody has said that they are outside mentions.
        present = [key for key in present if "tags" not in key]
        # A key that holds a topic in some records says nothing of mentions where it is empty.
        return next((key for key in present if set(map(repr, self._values(key))) == {"[]"}), "")

    def _id(self, entry: jsonl.Entry) -> str:
        position = next(self._reading.positions)
        given = (entry.record[key] for key in _ID_KEYS if key in entry.record)
        with entry.blame():
            return jsonl.checked_id(next(given, position))

    def documents(self) -> Iterator[Document]:
        if any(holds_tags(record.get(self._label_key), record) for record in self._records):
            text_key = self._find_text_keys(needs_tokens=True)[0]
            texts = self._texts(text_key, needs_tokens=True)
            mentions, how = self._tagged_mentions(texts), f"tags in '{self._label_key}'"
        else:
            text_key, placing = self._place_spans(self._find_text_keys(needs_tokens=False))
            texts, mentions = list(placing.texts), placing.mentions
            how = f"spans in '{self._label_key}' with {placing.ends} ends" if self._label_key else "no labels"
        if are_tokens := texts[0].tokens is not None:
            self._reading.token_files.add(self._path)
        self._reading.explanations[self._path] += [
            f"{'tokens' if are_tokens else 'text'} in '{text_key}'",
            how,
        ]
        known = (text_key, self._label_key, "sents", *_ID_KEYS, *_PARENT_KEYS)
        uses = Counter(self._ids)
        for at, entry in enumerate(self._entries):
            id, text, parent = self._ids[at], texts[at].text, jsonl.parent_at(entry.record, _PARENT_KEYS)
            if are_tokens and uses[id] > 1:  # the id is that of the sentence's document
                id, parent = f"{id}-{at + 1}", parent or id
            jsonl.pass_over_keys(entry.record, known, self._reading)
            jsonl.note_split(entry.record, id, self._reading)
            with entry.blame():
                sentences = as_one_sentence(text) if are_tokens else _spacy_sentences(entry.record, text)
            yield Document(id, text, mentions[at], sentences, parent)

    def _find_text_keys(self, needs_tokens: bool) -> list[str]:
        """A text and its tokens may both be there, and then only the spans can tell which they count."""
        if said := self._reading.settings.text_key or self._dialect.text_key:
            return [said]
        strings = [key for key in _TEXT_KEYS if any(isinstance(value, str) for value in self._values(key))]
        lists = [key for key in _TEXT_KEYS if any(map(_are_tokens, self._values(key)))]
        strings = ["text"] if "text" in strings else strings
        if lists and needs_tokens:
            strings = []
        elif strings and not self._label_key:
            lists = []
        for keys in (strings, lists):
            if len(keys) > 1:
                raise self._stop(
                    f"both '{keys[0]}' and '{keys[1]}' may hold the text. Say which, as text_key."
                )
        return strings + lists or [next((key for key in _TEXT_KEYS if key in self._records[0]), "text")]

    def _texts(self, key: str, needs_tokens: bool = False) -> list[Text]:
        values = [record.get(key) for record in self._records]
        if needs_tokens:
            values = [value.split() if isinstance(value, str) else value for value in values]
        lists = [value for value in values if isinstance(value, list)]
        script = language_by_script(str(token) for tokens in lists for token in tokens)
        texts = []
        for entry, id, tokens in zip(self._entries, self._ids, values, strict=True):
            with entry.blame():
                if not lists:
                    texts.append(Text(jsonl.text_or_gold(entry.record, key, id, self._reading)))
                elif isinstance(tokens, list) and all(isinstance(token, str) for token in tokens):
                    text, spans = join_tokens(tokens, script)
                    texts.append(Text(text, tokens, spans))
                else:
                    raise LabError(f"'{key}' must be a list of strings, not {reprlib.repr(tokens)}.")
        return texts

    def _tagged_mentions(self, texts: list[Text]) -> list[tuple[Mention, ...] | None]:
        key = self._label_key
        rows = (row for row in self._values(key) if isinstance(row, list))
        decoder = tags.Decoder(Counter(str(cell) for row in rows for cell in row), self._tag_names)
        mentions: list[tuple[Mention, ...] | None] = []
        faults = []
        for entry, (text, tokens, spans) in zip(self._entries, texts, strict=True):
            with entry.blame():
                if (row := jsonl.list_at(entry.record, key)) is None:
                    mentions.append(None)
                    continue
                if tokens is None or len(row) != len(tokens):
                    raise LabError(f"'{key}' has {len(row)} tags for a list of {len(spans)} tokens.")
                cells = [str(cell) for cell in row]
                for cell in filter(decoder.bad_cells.__contains__, cells):
                    decoder.refuse(cell, f"in '{key}'")
                found, its_faults = decoder.mentions(cells)
                mentions.append(tuple(token_mention(m.start, m.end, m.type, text, spans) for m in found))
            faults += [f"line {entry.line}: {fault}" for _, fault in its_faults]
        self._reading.tolerate(self._path, faults)
        return mentions

    def _place_spans(self, text_keys: list[str]) -> tuple[str, Placing]:
        labels: list[list[Label] | None] = []
        for entry in self._entries:
            value = entry.record.get(self._label_key)
            with entry.blame():
                parsed = parse_labels(value or [], self._label_key, self._reading.settings, self._tag_names)
                if parsed and isinstance(text := entry.record.get(text_keys[0]), str):
                    ends = {end for label in parsed for _, end in label.spans}
                    if ends != {len(text)}:  # or else the address is itself the mention
                        refuse_address(text)
            labels.append(None if value is None else parsed)
        if len(text_keys) == 1 or not any(labels):
            return text_keys[0], self._place_in(text_keys[0], labels)
        fitting = []
        for key in text_keys:
            with suppress(LabError):
                if not (placing := self._place_in(key, labels)).is_ragged():
                    fitting.append((key, placing))
        if len(fitting) != 1:
            raise self._stop(
                f"the spans may count in '{text_keys[0]}' or '{text_keys[1]}'. Say which, as text_key."
            )
        return fitting[0]

    def _place_in(self, text_key: str, labels: list[list[Label] | None]) -> Placing:
        texts, convert = self._texts(text_key), self._dialect.in_characters
        spans = Spans(self._entries, texts, labels, partial(convert, self._reading) if convert else None)
        if ends := self._reading.settings.ends or self._dialect.ends:
            return spans.place(ends)
        has_custom = texts[0].tokens is None or self._label_key in _EXCLUSIVE_OVER_TOKENS
        return spans.infer("exclusive" if has_custom else None)


def _spacy_sentences(record: jsonl.Record, text: str) -> tuple[Span, ...]:
    sentences = jsonl.list_at(record, "sents") or []
    if not all(isinstance(sentence, dict) for sentence in sentences):
        return ()
    spans = [
        (jsonl.offset(sentence.get("start")), jsonl.offset(sentence.get("end"))) for sentence in sentences
    ]
    return checked_sentences(spans, text)


def _stored_tag_names(path: Path, label_key: str) -> list[str] | None:
    """The names of numbered tags, from a Parquet file's own description or from a file beside the corpus."""
    descriptions = [read_text(file) for file in name_files(path)]
    if jsonl.is_parquet(path):
        with jsonl.open_parquet(path) as table:
            descriptions.insert(0, (table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    for description in descriptions:
        with suppress(ValueError):
            match json.loads(description):
                case {"info": {"features": dict() as features}} | {"features": dict() as features}:
                    match features.get(label_key):
                        case {"feature": {"names": [*names]}} | [{"names": [*names]}]:
                            return [str(name) for name in names]
                case {"O": int()} as numbers if set(map(repr, numbers.values())) == set(
                    map(repr, range(len(numbers)))
                ):
                    return sorted(numbers, key=numbers.__getitem__)
    return None
