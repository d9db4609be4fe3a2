"""Applying rules to documents, and keeping a record of each change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lab.corpus.cleaning.rules import RULES, Knowledge, choose_rules
from lab.corpus.quality.findings import quoted, show
from lab.corpus.quality.overlap import cross
from lab.document import Document, Mention
from lab.language import UNKNOWN, get_language


@dataclass(frozen=True)
class Change:
    rule: str
    document: Document
    before: Mention | None  # None where the rule adds a mention
    after: Mention

    def to_record(self) -> dict[str, object]:
        before, after = (
            m and {"start": m.start, "end": m.end, "type": m.type, "text": self.document.quote(m)}
            for m in (self.before, self.after)
        )
        return {"id": self.document.id, "rule": self.rule, "before": before, "after": after}

    def __str__(self) -> str:
        if self.before is None:
            return f"added {show(self.document, self.after)}"
        return f"{show(self.document, self.before)} becomes {quoted(self.document.quote(self.after))}"


def clean(
    documents: Sequence[Document], rules: Iterable[str], language: str | None = None
) -> tuple[tuple[Document, ...], list[Change]]:
    """The corrected documents and the changes. Texts never change, and no change makes mentions cross."""
    changes: list[Change] = []
    for name in choose_rules(rules):
        knowledge = Knowledge(documents, get_language(language or UNKNOWN))
        documents = [_apply(name, document, knowledge, changes) for document in documents]
    return tuple(documents), changes


def _apply(name: str, document: Document, knowledge: Knowledge, changes: list[Change]) -> Document:
    if not document.mentions:
        return document
    rule, mentions = RULES[name], set(document.mentions)
    # A border that grows moves in the outer mention first, and one that shrinks in the inner.
    for mention in sorted(document.mentions, key=lambda m: m.end - m.start, reverse=not rule.shrinks):
        proposal = None if mention.fragments else rule.propose(mention, document, knowledge)
        if proposal is None or proposal == mention or (proposal in mentions and not rule.shrinks):
            continue
        if any(cross(proposal, other) and not cross(mention, other) for other in mentions):
            continue
        if not rule.adds:
            mentions.remove(mention)
        mentions.add(proposal)
        changes.append(Change(name, document, None if rule.adds else mention, proposal))
    return replace(document, mentions=tuple(mentions))
