"""Many wordings of each type's question, to train a reader that favours no template."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice

from lab.corpus import Corpus
from lab.document import Document, Mention, with_types
from lab.questions.filler import pad_for_training
from lab.questions.glossary import Entry
from lab.questions.lengths import limits
from lab.questions.selection import seeded
from lab.questions.settings import Wording
from lab.questions.sources import Sources, open_sources
from lab.questions.subject import Subject, ask
from lab.questions.templates import shipped_templates
from lab.questions.terms import CACHED_SETS, LabelledSet, count_examples, one_line

WORDINGS_PER_TYPE = 45  # three of each shipped template
LONG_WORDINGS_PER_TYPE = 30
_MOST_TERMS = 10
_LONG_LISTS = 8, 16  # terms, at least and at most
_MENTIONS_SAMPLED = 150


def draw_wordings(corpus: Corpus, types: Iterable[str], long: bool = False) -> dict[str, list[str]]:
    """For each type, sorted, the same number of wordings, going round the templates that can be filled.

    Other types count only for `index`. A template that lists nothing repeats, and so keeps its share.
    `long` adds wordings of the lengths that ten examples have: long lists, and others padded with filler.
    """
    return {tag: list(wordings) for tag, wordings in _draw(*open_sources(corpus, types), long).items()}


@lru_cache(CACHED_SETS)
def _draw(sources: Sources, types: tuple[str, ...], long: bool) -> Mapping[str, list[str]]:
    whole = replace(sources, training=_labelled_only_with(types, sources.training))
    sample = replace(sources, training=_sample_mentions(whole.training))
    drawn = {}
    for tag in types:
        # Lemmatising every mention would take seconds, and lists need only a sample. Quotations need texts.
        subjects = [
            Subject(tag, sample if _is_list(wording) else whole, wording)
            for wording in (Wording(template=name, selection="weighted") for name in shipped_templates())
            if _can_fill(Subject(tag, whole, wording))
        ]
        drawn[tag] = _usual_wordings(subjects) + (_long_wordings(subjects) if long else [])
    return drawn


def _labelled_only_with(types: tuple[str, ...], training: LabelledSet) -> LabelledSet:
    """Otherwise the other types would show in brackets, and sway the choice of sentences."""
    documents = with_types(training.documents, set(types))
    return replace(training, digest=f"{training.digest} {types}", documents=documents)


def _sample_mentions(training: LabelledSet) -> LabelledSet:
    """Random mentions of each type as documents of their own. Terms keep their shares, on average."""
    quotes = defaultdict(list)
    for document in training.documents:
        for mention in document.mentions or ():
            quotes[mention.type].append(one_line(document.quote(mention)))
    documents = []
    for tag, examples in quotes.items():
        for example in seeded("sample", tag).sample(sorted(examples), min(len(examples), _MENTIONS_SAMPLED)):
            documents.append(Document("", example, (Mention(0, len(example), tag),)))
    return replace(training, digest=f"{training.digest} sample", documents=documents)


def _usual_wordings(subjects: Sequence[Subject]) -> list[str]:
    generator = seeded(subjects[0].tag)
    return [
        _fitting_wording(subject, generator.randint(1, _MOST_TERMS), seed)
        for seed, subject in enumerate(islice(cycle(subjects), WORDINGS_PER_TYPE))
    ]


def _long_wordings(subjects: Sequence[Subject]) -> list[str]:
    generator = seeded(subjects[0].tag, "long")
    language = subjects[0].language.code
    longest = limits(language).drawn_wording
    lists = [subject for subject in subjects if _is_list(subject.wording)]
    wordings = []
    for seed in range(WORDINGS_PER_TYPE, WORDINGS_PER_TYPE + LONG_WORDINGS_PER_TYPE):
        if lists and seed % 2:
            wordings.append(_fitting_wording(generator.choice(lists), generator.randint(*_LONG_LISTS), seed))
        else:
            text = _fitting_wording(generator.choice(subjects), generator.randint(1, _MOST_TERMS), seed)
            wordings.append(
                pad_for_training(text, generator.randint(longest // 2, longest), language, generator)
            )
    return wordings


def _fitting_wording(subject: Subject, most_terms: int, seed: int) -> str:
    """With as many terms as its length allows."""
    for n in range(most_terms, 0, -1):
        text = ask(replace(subject, wording=subject.wording.model_copy(update={"n": n, "seed": seed}))).text
        if len(text) <= limits(subject.language.code).drawn_wording:
            break
    return text


def _is_list(wording: Wording) -> bool:
    return "examples" in wording.slots or "components" in wording.slots


def _can_fill(subject: Subject) -> bool:
    if subject.wording.lists_terms and subject.tag not in count_examples(subject.sources.training):
        return False
    fields = (Entry.model_fields.keys() - {"name"}) & set(subject.wording.slots)
    return all(getattr(subject.entry, field) for field in fields)
