"""Which labelled text chooses a wording, and which is held out to check it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.corpus.sameness import text_key
from lab.corpus.sentences import in_sentences
from lab.document import Document, with_types
from lab.errors import LabError
from lab.questions.selection import seeded
from lab.runs.plan import RunPlan

_MOST_POSITIVES = 30
_MOST_POSITIVES_WITH_DEV = 60
_NEGATIVES = 120


@dataclass(frozen=True)
class LabelledText:
    choosing: list[Document]  # sentences
    held_out: list[Document]
    use_dev: bool

    @classmethod
    def of(cls, plan: RunPlan, use_dev: bool) -> "LabelledText":
        """Test is never read. `use_dev` moves every other document of dev to the side that chooses."""
        choosing, held_out = plan.labelled("train"), plan.labelled("dev")
        if use_dev:
            wholes = list(dict.fromkeys(map(_whole, sorted(held_out, key=lambda document: document.text))))
            moved = set(wholes[::2])
            choosing = choosing + [document for document in held_out if _whole(document) in moved]
            held_out = [document for document in held_out if _whole(document) not in moved]
        sentences = [sentence for document in choosing for sentence in in_sentences(document, plan.language)]
        return cls(sorted(sentences, key=lambda sentence: sentence.text), held_out, use_dev)

    def sample(self, tag: str) -> tuple[list[Document], list[Document]]:
        """Some sentences with a mention of the type and some with none, labelled with that type alone."""
        has_type = [any(mention.type == tag for mention in one.mentions or ()) for one in self.choosing]
        positives = [sentence for sentence, has in zip(self.choosing, has_type, strict=True) if has]
        negatives = [sentence for sentence, has in zip(self.choosing, has_type, strict=True) if not has]
        if not positives:
            raise LabError(
                f"A search scores wordings on labelled mentions, and training has none of {tag}. "
                "Give data.shots of 1 or more, or choose on half of dev with --use-dev."
            )
        most = _MOST_POSITIVES_WITH_DEV if self.use_dev else _MOST_POSITIVES
        return _some(positives, most, tag), _some(negatives, _NEGATIVES, tag)


def _whole(document: Document) -> object:
    """Sentences of one document stay on one side."""
    return document.parent or text_key(document.text)


def _some(sentences: Sequence[Document], most: int, tag: str) -> list[Document]:
    return with_types(seeded(tag).sample(sentences, min(most, len(sentences))), {tag})
