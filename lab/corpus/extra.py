"""Adding other corpora to the training split."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lab.corpus.corpus import Corpus, types_in
from lab.corpus.formats.common import count_losses
from lab.corpus.quality.checks import check_spelling
from lab.corpus.quality.overlap import excerpts, near_duplicates
from lab.document import Document, annotated
from lab.errors import LabError

_SHORTEST_SENTENCE = 10  # letters; little is lost if a text that short matches by chance


def with_extra(corpus: Corpus, extras: Mapping[Path, Corpus]) -> Corpus:
    """Train gains each corpus's training documents, but no new type and no text of dev or test."""
    train, notes = list(corpus.split("train")), list(corpus.notes)
    held_out = [d.text for name, split in corpus.splits.items() if name != "train" for d in split]
    for number, (path, extra) in enumerate(extras.items(), 1):
        documents = _training_documents(path, extra)
        types = types_in(documents)
        check_spelling({"the corpus": set(corpus.all_types), str(path): types})
        if types.isdisjoint(corpus.all_types):
            raise LabError(f"data.extra: {path} shares no type with the corpus, so it has nothing to teach.")
        leaks = _leaks([document.text for document in documents], held_out)
        kept = [document for at, document in enumerate(documents) if at not in leaks]
        losses = Counter({"documents left out, since dev or test has the text": len(documents) - len(kept)})
        for document in kept:
            mentions = document.mentions or ()
            losses.update(
                f"{m.type} mentions left out, a foreign type"
                for m in mentions
                if m.type not in corpus.all_types
            )
            known = tuple(mention for mention in mentions if mention.type in corpus.all_types)
            train.append(Document(f"extra{number}/{document.id}", document.text, known))
        notes += [*extra.notes, f"Documents added to train from {path}: {len(kept):,}."]
        notes += [f"{path}: {loss}" for loss in count_losses(losses)]
        if unseen := sorted({*corpus.types} - types):
            notes.append(f"{path} has no {', '.join(unseen)}, so its texts teach that these are absent.")
    return replace(corpus, splits={**corpus.splits, "train": tuple(train)}, notes=tuple(notes))


def _leaks(texts: list[str], held_out: list[str]) -> set[int]:
    """One corpus may hold as sentences what the other holds as documents."""
    copies = (copy for original, copy, _ in near_duplicates(held_out + texts) if original < len(held_out))
    return {
        *(copy - len(held_out) for copy in copies),
        *(part for part, _ in excerpts(texts, held_out, _SHORTEST_SENTENCE)),
        *(whole for _, whole in excerpts(held_out, texts)),
    }


def _training_documents(path: Path, extra: Corpus) -> list[Document]:
    if len(extra.splits) > 1 and "train" not in extra.splits:
        raise LabError(
            f"data.extra: {path} has {', '.join(extra.splits)} and no train. Name one split's file."
        )
    return annotated(extra.splits.get("train") or next(iter(extra.splits.values())))
