"""MRC-JSON: a record for each text and type.

Rozhkov and Loukachevitch's code counts characters, with exclusive ends. Li et al.'s counts the words
between spaces, with inclusive ends.
"""

import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from lab.corpus.corpus import types_in
from lab.corpus.formats import jsonl
from lab.corpus.formats.common import (
    ReadContext,
    Writing,
    border_losses,
    checked_mention,
    count_losses,
    fragment_losses,
)
from lab.corpus.formats.table import Sample
from lab.corpus.formats.tokenised import as_one_sentence, token_mention, tokenise
from lab.corpus.tokens import join_tokens, spaced_words, split_fragments
from lab.document import Document, Mention, Span, annotated
from lab.errors import LabError
from lab.language.scripts import language_by_script


class _Keys(NamedTuple):
    id: str
    type: str
    starts: str
    ends: str
    pairs: str


_CHARACTERS = _Keys("id", "tag", "start_positions", "end_positions", "span_positions")
_WORDS = _Keys("qas_id", "entity_label", "start_position", "end_position", "span_position")
_UNTYPED = "ENTITY"  # a text needs a record, even in a corpus with no mentions


@dataclass
class _Text:
    context: str
    name: str  # of the file that the text comes from
    asked: set[str] = field(default_factory=set)
    mentions: list[Mention] = field(default_factory=list)


def recognises(sample: Sample) -> bool:
    return any("context" in record and _CHARACTERS.starts in record for record in sample.records)


def counts_words(sample: Sample) -> bool:
    return any("context" in record and _WORDS.starts in record for record in sample.records)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    """A context's records are one document, until a type recurs with a new number before its id's dot."""
    entries = list(jsonl.entries(path))
    keys = _WORDS if any(_WORDS.starts in entry.record for entry in entries) else _CHARACTERS
    script = language_by_script(str(entry.record.get("context")) for entry in entries)
    type_key = keys.type if any(keys.type in entry.record for entry in entries) else "query"
    reading.explanations[path].append(f"types from '{type_key}'")
    if type_key != "query":
        reading.passed_over["the queries, since the lab builds its own questions"] = 1
    texts: list[_Text] = []
    numbered: dict[tuple[str, str], _Text] = {}
    latest: dict[str, _Text] = {}
    for entry in entries:
        record = entry.record
        with entry.blame():
            context, words = jsonl.text_at(record, "context"), None
            if keys is _WORDS:
                context, words = _joined_words(context, script)
            number, type = str(record.get(keys.id, "")).rpartition(".")[0], record.get(type_key)
            if (number, context) not in numbered:
                if context not in latest or str(type) in latest[context].asked:
                    latest[context] = _Text(context, str(record.get("filename") or ""))
                    texts.append(latest[context])
                numbered[number, context] = latest[context]
            text = numbered[number, context]
            text.asked.add(str(type))
            text.mentions += _parse_mentions(record, type, context, words)
    if keys is _WORDS:
        reading.token_files.add(path)
    names = Counter(text.name for text in texts)
    for text in texts:
        position = str(next(reading.positions))
        parent = text.name if text.name and names[text.name] > 1 else None
        id = f"{parent}-{position}" if parent else text.name or position
        sentences = as_one_sentence(text.context) if keys is _WORDS else ()
        yield Document(id, text.context, tuple(text.mentions), sentences, parent)


def _joined_words(context: str, script: str | None) -> tuple[str, list[Span]]:
    """Chinese comes with a space after each character."""
    return (
        join_tokens(context.split(), script) if script in ("zh", "ja") else (context, spaced_words(context))
    )


def _parse_mentions(
    record: jsonl.Record, type: object, context: str, words: list[Span] | None
) -> list[Mention]:
    if words is not None:
        return [
            token_mention(start, last + 1, type, context, words) for start, last in _spans(record, _WORDS)
        ]
    spans = _spans(record, _CHARACTERS)
    quotes = jsonl.list_at(record, "spans") or [None] * len(spans)
    if len(quotes) != len(spans):
        raise LabError(f"'spans' quotes {len(quotes)} mentions, but there are {len(spans)}.")
    return [
        checked_mention([span], type, context, None if quote is None else str(quote))
        for span, quote in zip(spans, quotes, strict=True)
    ]


def _spans(record: jsonl.Record, keys: _Keys) -> list[Span]:
    """Some files list each start once, so the pairs are believed where there are any."""
    starts, ends = jsonl.list_at(record, keys.starts), jsonl.list_at(record, keys.ends)
    if starts is None or ends is None:
        raise LabError(f"a record needs '{keys.starts}' and '{keys.ends}', even if they are empty.")
    starts, ends = [*map(jsonl.offset, starts)], [*map(jsonl.offset, ends)]
    if pairs := [_pair(pair) for pair in jsonl.list_at(record, keys.pairs) or ()]:
        if ({start for start, _ in pairs}, {end for _, end in pairs}) != ({*starts}, {*ends}):
            raise LabError(f"'{keys.pairs}' disagrees with '{keys.starts}' and '{keys.ends}'.")
        return pairs
    if len(starts) != len(ends):
        raise LabError(f"there are {len(starts)} starts and {len(ends)} ends.")
    return list(zip(starts, ends, strict=True))


def _pair(pair: object) -> Span:
    match pair.split(";") if isinstance(pair, str) else pair:
        case [start, end] if str(start).strip().isdecimal() and str(end).strip().isdecimal():
            return int(str(start)), int(str(end))
    raise LabError(f'a span must be written as "3;5", not {reprlib.repr(pair)}.')


def write(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    kept = [
        replace(document, mentions=split_fragments(document.mentions or ()))
        for document in annotated(documents)
    ]
    losses = fragment_losses(documents) + border_losses(documents)
    return _write(kept, len(documents), path, writing, _CHARACTERS) + losses


def write_words(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    sentences, losses = tokenise(annotated(documents), writing.tokeniser, mark_spaces=False)
    kept = []
    for sentence in sentences:
        inclusive = tuple(replace(mention, end=mention.end - 1) for mention in sentence.mentions or ())
        kept.append(Document(sentence.id, " ".join(sentence.tokens), inclusive, parent=sentence.parent))
    return _write(kept, len(documents), path, writing, _WORDS) + losses


def _write(documents: list[Document], given: int, path: Path, writing: Writing, keys: _Keys) -> list[str]:
    """The mentions' offsets are already the dialect's. Both codes want numbers for ids."""
    types = sorted(types_in(documents) | {*writing.questions}) or [_UNTYPED]
    records = []
    for number, document in enumerate(documents):
        by_type = defaultdict(list)
        for mention in document.mentions or ():
            by_type[mention.type].append(mention)
        for type_number, type in enumerate(types):
            mentions = by_type[type]
            record: jsonl.Record = {
                keys.id: f"{number}.{type_number}",
                "filename": document.parent or document.id,
                "context": document.text,
                keys.type: type,
                "query": writing.questions.get(type, type),
                keys.starts: [mention.start for mention in mentions],
                keys.ends: [mention.end for mention in mentions],
                keys.pairs: [f"{mention.start};{mention.end}" for mention in mentions],
            }
            if keys is _WORDS:
                record["impossible"] = not mentions
            else:
                record |= {"exists": bool(mentions), "spans": [*map(document.quote, mentions)]}
            records.append(record)
    jsonl.write_records(records, path)
    return count_losses({"Unannotated documents dropped": given - len(documents)})
