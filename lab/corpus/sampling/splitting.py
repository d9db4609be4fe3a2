"""Seeded splits for a corpus that has no dev, and subsets of a split."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lab.corpus.corpus import Corpus
from lab.corpus.sameness import is_telling, text_key
from lab.corpus.settings import SplitSettings
from lab.corpus.splits import SPLITS, UNSPLIT
from lab.document import Document, annotated
from lab.errors import LabError

_TRAIN_AND_TEST = {"train", "test"}


def lacks_splits(corpus: Corpus) -> bool:
    return corpus.splits.keys() in ({UNSPLIT}, _TRAIN_AND_TEST)


def with_splits(corpus: Corpus, settings: SplitSettings) -> Corpus:
    """The corpus's only split cut in three, or its train cut in two where it has a test of its own."""
    if has_test := corpus.splits.keys() == _TRAIN_AND_TEST:
        settings = settings.model_copy(update={"test": 0})
    elif len(corpus.splits) > 1:
        raise LabError(
            "data.split is for a corpus with no splits, or only train and test. "
            f"This has {', '.join(corpus.splits)}."
        )
    source = corpus.splits["train" if has_test else next(iter(corpus.splits))]
    splits = _split_documents(source, settings)
    repeated = _drop_repeats(splits)
    sizes = ", ".join(f"{name} {len(annotated(documents)):,}" for name, documents in splits.items())
    step = f"Split {'train' if has_test else 'the documents'} with data.split.seed {settings.seed}: {sizes}."
    if _has_parents(source):
        step += " These count sentences, and those of one document stay together."
    if repeated:
        step += f" Sentences left out of train, since dev or test has them too: {repeated:,}."
    if has_test:
        splits["test"] = corpus.splits["test"]
    return replace(corpus, splits=splits).after(step)


def _drop_repeats(splits: dict[str, tuple[Document, ...]]) -> int:
    """Two documents may share a sentence, and each stays whole in its split. Gives how many train lost."""
    held_out = (document for name in splits.keys() - {"train"} for document in splits[name])
    keys = {text_key(document.text) for document in held_out if is_telling(document)}
    train = splits["train"]
    splits["train"] = tuple(document for document in train if text_key(document.text) not in keys)
    return len(train) - len(splits["train"])


def _has_parents(documents: Sequence[Document]) -> bool:
    """Some tools put one -DOCSTART- line on top of all their texts, which says nothing."""
    return len({document.parent for document in documents}) > 1


def _split_documents(
    documents: Sequence[Document], settings: SplitSettings
) -> dict[str, tuple[Document, ...]]:
    """Chosen by the seed and the texts alone, so that order doesn't matter."""
    groups = _groups(documents)
    ranked = sorted(
        {group for group, document in zip(groups, documents, strict=True) if document.mentions is not None},
        key=lambda text: hashlib.sha256(f"{settings.seed} {text}".encode()).digest(),
    )
    test, dev = (
        max(1, round(share * len(ranked))) if share else 0 for share in (settings.test, settings.dev)
    )
    if len(ranked) <= test + dev:
        raise LabError(
            f"The corpus has no dev split, and its {len(ranked)} distinct annotated documents are too few "
            "to make one. Add documents, or give it train and dev files of its own."
        )
    held_out = dict.fromkeys(ranked[:test], "test") | dict.fromkeys(ranked[test : test + dev], "dev")
    splits: dict[str, list[Document]] = {name: [] for name in SPLITS if test or name != "test"}
    for group, document in zip(groups, documents, strict=True):
        splits[held_out.get(group, "train")].append(document)
    return {name: tuple(members) for name, members in splits.items()}


def _groups(documents: Sequence[Document]) -> list[str]:
    """For each document, a text that stands for it, its copies and its siblings, which share a split."""
    siblings = defaultdict(list)
    for document in documents if _has_parents(documents) else ():
        if document.parent is not None:
            siblings[document.parent].append(document.text)
    parent_texts = {parent: "\n".join(texts) for parent, texts in siblings.items()}
    wholes = [parent_texts.get(document.parent or "", document.text) for document in documents]
    first_copies: dict[str, str] = {}
    stand_ins = {whole: first_copies.setdefault(text_key(whole), whole) for whole in sorted(set(wholes))}
    return [stand_ins[whole] for whole in wholes]


def subset(documents: Sequence[Document], size: int) -> tuple[Document, ...]:
    """Chosen by the texts alone, so that seeds share a subset and a larger one contains a smaller."""
    ranked = sorted(
        annotated(documents),
        key=lambda document: (hashlib.sha256(document.text.encode()).digest(), document.mentions),
    )
    chosen = {document.id for document in ranked[:size]}
    return tuple(document for document in documents if document.id in chosen)
