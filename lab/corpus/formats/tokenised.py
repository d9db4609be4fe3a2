"""What the formats that hold tokens, rather than texts, share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.corpus.formats import jsonl
from lab.corpus.formats.common import Writing, border_losses, checked_mention, count_losses, fragment_losses
from lab.corpus.tokens import SPACE, Tokeniser, join_tokens, over_tokens, split_fragments
from lab.document import Document, Mention, Span
from lab.errors import LabError
from lab.language.scripts import language_by_script


@dataclass(frozen=True)
class Tokenised:
    id: str
    tokens: list[str]
    mentions: list[Mention] | None  # in tokens
    parent: str | None


def as_one_sentence(text: str) -> tuple[Span, ...]:
    """The borders of a text that was joined from one sentence's tokens."""
    return ((0, len(text)),) if text else ()


def token_mention(start: int, end: int, type: object, text: str, tokens: Sequence[Span]) -> Mention:
    """The mention over the tokens from `start` up to, but not including, `end`."""
    if not 0 <= start < end <= len(tokens):
        raise LabError(
            f"the {type} mention, from token {start} to token {end - 1} counting from 0, "
            f"is not a stretch of the {len(tokens)} tokens."
        )
    return checked_mention([(tokens[start][0], tokens[end - 1][1])], type, text)


def _with_gaps(words: list[Span], text: str) -> list[Span]:
    """Each space or invisible sign becomes a token. A byte-order mark can't, since reading drops it."""
    covered = {at for start, end in words for at in range(start, end)}
    gaps = [(at, at + 1) for at, sign in enumerate(text) if at not in covered and sign != "\ufeff"]
    return sorted(words + gaps)


def tokenise(
    documents: Sequence[Document], tokeniser: Tokeniser, mark_spaces: bool = True
) -> tuple[list[Tokenised], list[str]]:
    """The documents as tokens, and a sentence for each thing that reading them would not give back."""
    script = language_by_script(document.text for document in documents)
    if script == "th" and not mark_spaces:
        script = None
    results = []
    losses: Counter[str] = Counter()
    for document in documents:
        text, mentions = document.text, split_fragments(document.mentions or ())
        spans = tokeniser.cut(text, mentions)
        if script == "th":
            spans = _with_gaps(spans, text)
        tokens = [SPACE if text[start:end].isspace() else text[start:end] for start, end in spans]
        placed = over_tokens(mentions, spans)
        kept = {Mention(spans[m.start][0], spans[m.end - 1][1], m.type) for m in placed}
        losses["Texts whose spacing changes, since the format holds only tokens"] += (
            join_tokens(tokens, script)[0] != text
        )
        losses["Mentions trimmed of spaces or invisible signs"] += len(placed) - len(kept & {*mentions})
        losses["Mentions dropped, since they have no token of their own"] += len(mentions) - len(placed)
        labels = None if document.mentions is None else placed
        results.append(Tokenised(document.id, tokens, labels, document.parent))
    return results, count_losses(losses) + fragment_losses(documents) + border_losses(documents, kept=1)


def write_spans(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    """Thai N-NER's records."""

    def to_label(mention: Mention, tokens: list[str]) -> jsonl.Record:
        quote = " ".join(tokens[mention.start : mention.end])
        return {"span": [mention.start, mention.end], "entity_type": mention.type, "text": quote}

    return _write_records(documents, path, writing, ("sentence_id", "tokens", "entities"), to_label)


def write_gliner(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    def to_label(mention: Mention, tokens: list[str]) -> list[int | str]:
        return [mention.start, mention.end - 1, mention.type]

    return _write_records(documents, path, writing, ("id", "tokenized_text", "ner"), to_label)


def _write_records(
    documents: Sequence[Document],
    path: Path,
    writing: Writing,
    keys: tuple[str, str, str],
    to_label: Callable[[Mention, list[str]], object],
) -> list[str]:
    id_key, tokens_key, labels_key = keys
    sentences, losses = tokenise(documents, writing.tokeniser)
    records = []
    for sentence in sentences:
        record: jsonl.Record = {id_key: jsonl.as_number(sentence.id), tokens_key: sentence.tokens}
        if sentence.mentions is not None:
            record[labels_key] = [to_label(mention, sentence.tokens) for mention in sentence.mentions]
        if sentence.parent is not None:
            record["doc_id"] = sentence.parent
        records.append(record)
    jsonl.write_records(records, path)
    return losses
