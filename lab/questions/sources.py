"""What questions are made from: a corpus's training split and its glossary."""

from collections.abc import Iterable
from dataclasses import dataclass

from lab.corpus import Corpus
from lab.corpus.splits import UNSPLIT
from lab.errors import LabError, suggest
from lab.questions.glossary import Entry, Glossary, load_glossary
from lab.questions.searched import SearchedWordings
from lab.questions.terms import LabelledSet


@dataclass(frozen=True)
class Sources:
    """Hashable, so that what is made from equal sources is cached."""

    training: LabelledSet
    glossary: Glossary | None
    searched: SearchedWordings | None = None
    avoided: LabelledSet | None = None  # no listed term may occur in its mentions

    def entry(self, tag: str) -> Entry:
        return self.glossary.entry(tag) if self.glossary else Entry()


def open_sources(corpus: Corpus, types: Iterable[str] | None) -> tuple[Sources, tuple[str, ...]]:
    """The sources, and the types to ask about, checked and sorted. None means every training type."""
    training = labelled_split(corpus, UNSPLIT if UNSPLIT in corpus.splits else "train")
    if not training.types:
        raise LabError("The training documents have no mentions, so there is nothing to ask about.")
    asked = training.types if types is None else tuple(sorted(set(types)))
    if not asked:
        raise LabError("The list of types to ask about is empty. Name at least one training type.")
    check_types(asked, training, "The types to ask about")
    glossary = load_glossary(corpus.glossary) if corpus.glossary else None
    if glossary:
        glossary.check_types(asked, {*corpus.all_types, *training.types})
    return Sources(training, glossary), asked


def check_types(types: Iterable[str], training: LabelledSet, where: str) -> None:
    for tag in types:
        if tag not in training.types:
            raise LabError(f"{where}: '{tag}' is not a training type. {suggest(tag, training.types)}")


def labelled_split(corpus: Corpus, split: str) -> LabelledSet:
    if corpus.language is None:
        raise LabError("Questions need the corpus's language. Read it with one: read_corpus(path, 'ru').")
    documents = corpus.split(split)
    return LabelledSet(corpus.digests[split], corpus.language, corpus.types, documents)
