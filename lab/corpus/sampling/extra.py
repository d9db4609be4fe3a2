"""Adding other corpora to the training split, without the texts of dev and test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lab.corpus.corpus import Corpus, mentions_in, types_in
from lab.corpus.quality.checks import check_spelling
from lab.corpus.quality.overlap import excerpts, near_duplicates
from lab.corpus.sameness import text_key
from lab.document import Document, annotated, with_types
from lab.errors import LabError

_SHORTEST_SENTENCE = 10  # letters; little is lost if a text that short matches by chance


def held_out_texts(corpus: Corpus) -> list[str]:
    """All of test, and what is scored of dev."""
    scored = [*annotated(corpus.splits.get("dev", ())), *corpus.splits.get("test", ())]
    return [document.text for document in scored]


def with_extra(corpus: Corpus, whole: Corpus, number: int, path: Path, extra: Corpus) -> Corpus:
    """Train gains the other corpus's training documents, less new types and what `whole` holds out."""
    documents = _training_documents(path, extra)
    types = types_in(documents)
    check_spelling({"the corpus": set(corpus.all_types), str(path): types})
    if types.isdisjoint(corpus.all_types):
        raise LabError(
            f"data.extra: {path} shares no type with the corpus, so it has nothing to teach. "
            "Match its types to the corpus's with data.rename."
        )
    kept = _without_leaks(documents, held_out_texts(whole))
    foreign = Counter(mention.type for mention in mentions_in(kept) if mention.type not in corpus.all_types)
    notes = [
        f"{path}: {type} mentions left out, a foreign type: {count:,}." for type, count in foreign.items()
    ]
    if unseen := sorted({*whole.types} - types):
        notes.append(f"{path} has no {', '.join(unseen)}, so its texts teach that these are absent.")
    added = [
        replace(document, id=f"extra{number}/{document.id}")
        for document in with_types(kept, corpus.all_types)
    ]
    return _with_more_train(corpus.noting(*extra.notes, *notes), path, added, len(documents))


def with_unannotated(corpus: Corpus, whole: Corpus, path: Path, other: Corpus) -> Corpus:
    """Train gains the other corpus's texts without their labels, but none that `whole` holds out."""
    documents = [document for split in other.splits.values() for document in split]
    kept = _without_leaks(documents, held_out_texts(whole))
    added = [
        replace(document, id=f"{path.name}/{number}", mentions=None)
        for number, document in enumerate(kept, len(corpus.split("train")) + 1)
    ]
    return _with_more_train(corpus.noting(*other.notes), path, added, len(documents))


def _with_more_train(corpus: Corpus, path: Path, added: Sequence[Document], offered: int) -> Corpus:
    step = f"Documents added to train from {path.name}: {len(added):,}."
    if leaks := offered - len(added):
        step += f" Other documents left out, since dev or test has the text: {leaks:,}."
    return corpus.with_split("train", (*corpus.split("train"), *added)).after(step)


def _without_leaks(documents: Sequence[Document], held_out: list[str]) -> list[Document]:
    """One corpus may hold as sentences what the other holds as documents."""
    texts = [document.text for document in documents]
    keys = set(map(text_key, held_out))
    copies = (copy for original, copy, _ in near_duplicates(held_out + texts) if original < len(held_out))
    leaks = {
        *(at for at, text in enumerate(texts) if text_key(text) in keys),
        *(copy - len(held_out) for copy in copies),
        *(part for part, _ in excerpts(texts, held_out, _SHORTEST_SENTENCE)),
        *(whole for _, whole in excerpts(held_out, texts)),
    }
    return [document for at, document in enumerate(documents) if at not in leaks]


def _training_documents(path: Path, extra: Corpus) -> list[Document]:
    if len(extra.splits) > 1 and "train" not in extra.splits:
        raise LabError(
            f"data.extra: {path} has {', '.join(extra.splits)} and no train. Name one split's file."
        )
    return annotated(extra.splits.get("train") or next(iter(extra.splits.values())))
