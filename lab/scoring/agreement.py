"""Agreement between two annotations, as the Thai N-NER paper measures it (appendix A.5)."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from lab.corpus.layers import OUTSIDE, depth, to_tags
from lab.corpus.tokens import Tokeniser, over_tokens
from lab.document import Document, Mention, Span, annotated
from lab.errors import LabError
from lab.scoring.exact_match import score

_Table = Counter[tuple[Hashable, Hashable]]  # how many items got each pair of labels


@dataclass(frozen=True)
class Agreement:
    """A kappa is None where both annotations give every item one and the same label."""

    conll_kappa: float | None
    pyramidal_kappa: float | None
    span_f1: float
    types: dict[str, float]  # span F1
    documents: int
    left_out: int  # annotated on one side only
    tokens: int
    layers: int


def agreement(
    first: Sequence[Document], second: Sequence[Document], tokeniser: Tokeniser | None = None, layers: int = 1
) -> Agreement:
    """Compare the documents that both sides annotate, paired by id, on at least `layers` layers of tags."""
    others = {document.id: document for document in annotated(second)}
    pairs = [(document, others[document.id]) for document in annotated(first) if document.id in others]
    if not pairs:
        raise LabError("The two annotations have no annotated document in common. Documents pair by id.")
    texts = [_in_tokens(one, other, tokeniser or Tokeniser()) for one, other in pairs]
    layers = max(layers, *(depth(side) for _, *sides in texts for side in sides))
    by_tag: _Table = Counter()
    by_span: _Table = Counter()
    for tokens, one, other in texts:
        for tags in zip(*(to_tags(side, tokens, layers, bioes=True) for side in (one, other)), strict=True):
            by_tag.update(zip(*tags, strict=True))
        labels, other_labels = _labels_by_span(one), _labels_by_span(other)
        marked = labels.keys() | other_labels.keys()
        by_span.update((labels.get(span, OUTSIDE), other_labels.get(span, OUTSIDE)) for span in marked)
        by_span[OUTSIDE, OUTSIDE] += tokens * (tokens + 1) // 2 - len(marked)
    scores = score([one for one, _ in pairs], [other for _, other in pairs])
    return Agreement(
        conll_kappa=cohens_kappa(by_tag),
        pyramidal_kappa=cohens_kappa(by_span),
        span_f1=scores.micro_f1,
        types={name: of_type.f1 for name, of_type in scores.types.items()},
        documents=len(pairs),
        left_out=len(annotated(first)) + len(others) - 2 * len(pairs),
        tokens=sum(tokens for tokens, _, _ in texts),
        layers=layers,
    )


def cohens_kappa(table: _Table) -> float | None:
    rows: Counter[Hashable] = Counter()
    columns: Counter[Hashable] = Counter()
    for (one, other), count in table.items():
        rows[one] += count
        columns[other] += count
    # In whole numbers, since the pyramidal scheme's chance agreement is within rounding of 1.
    items = table.total()
    observed = items * sum(table[label, label] for label in rows)
    by_chance = sum(count * columns[label] for label, count in rows.items())
    return (observed - by_chance) / (items**2 - by_chance) if by_chance < items**2 else None


def _in_tokens(
    one: Document, other: Document, tokeniser: Tokeniser
) -> tuple[int, list[Mention], list[Mention]]:
    if one.text != other.text:
        raise LabError(f"Document '{one.id}' has different texts in the two annotations. Do the ids match?")
    mentions, other_mentions = one.mentions or (), other.mentions or ()
    tokens = tokeniser.cut(one.text, mentions + other_mentions)
    return len(tokens), over_tokens(mentions, tokens), over_tokens(other_mentions, tokens)


def _labels_by_span(mentions: Iterable[Mention]) -> dict[Span, Hashable]:
    types = defaultdict(set)
    for mention in mentions:
        types[mention.start, mention.end].add(mention.type)
    return {span: frozenset(found) for span, found in types.items()}
