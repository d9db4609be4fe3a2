"""The shipped slots: each is a small function of one type, the training set and the glossary."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

from lab.errors import LabError
from lab.questions.contexts import choose_passages
from lab.questions.filler import control_filler
from lab.questions.glossary import shipped_glossaries
from lab.questions.passages import Passage
from lab.questions.selection import select
from lab.questions.subject import Question, Subject
from lab.questions.templates import register_slot
from lab.questions.terms import TermCounts, absent_from, count_components, count_examples, one_line

_CACHED_QUESTIONS = 8192


@register_slot("tag")
def tag(subject: Subject) -> str:
    return subject.tag


@register_slot("name")
def name(subject: Subject) -> str:
    return subject.name


@register_slot("index")
def index(subject: Subject) -> str:
    return str(subject.sources.training.types.index(subject.tag) + 1)


@register_slot("definition")
def definition(subject: Subject) -> str:
    return _glossary_field(subject, "definition").removesuffix(".")  # the template supplies the stop


@register_slot("synonyms")
def synonyms(subject: Subject) -> str:
    return _glossary_field(subject, "synonyms")


@register_slot("encyclopedia")
def encyclopedia(subject: Subject) -> str:
    return _glossary_field(subject, "encyclopedia")


@register_slot("guideline")
def guideline(subject: Subject) -> str:
    return _glossary_field(subject, "guideline")


@register_slot("searched")
def searched(subject: Subject) -> str:
    if subject.sources.searched is None:
        raise LabError(
            "The slot {searched} needs questions.searched: the file that `lab questions search` wrote."
        )
    return subject.sources.searched.question(subject.sources.training.digest, subject.tag)


@register_slot("examples", lists_terms=True)
@lru_cache(_CACHED_QUESTIONS)
def examples(subject: Subject) -> Question:
    return _listing(subject, count_examples(subject.sources.training))


@register_slot("components", lists_terms=True)
@lru_cache(_CACHED_QUESTIONS)
def components(subject: Subject) -> Question:
    wording = subject.wording
    counts = count_components(subject.sources.training, wording.lemmatise, wording.stop_words == "keep")
    # A type made only of stop words or signs, such as pronouns, has no components.
    return _listing(subject, counts) if counts.get(subject.tag) else examples(subject)


@register_slot("context", lists_terms=True)
def context(subject: Subject) -> Question:
    return _quotation(subject, Passage.plain)


@register_slot("lexical", lists_terms=True)
def lexical(subject: Subject) -> Question:
    return _quotation(subject, Passage.replaced)


@register_slot("structural", lists_terms=True)
def structural(subject: Subject) -> Question:
    return _quotation(subject, Passage.bracketed)


def _glossary_field(subject: Subject, field: str) -> str:
    glossary = subject.sources.glossary
    if glossary is None:
        raise LabError(
            f"The template needs each type's {field}, and the corpus has no glossary. Name one with "
            f"data.glossary or --glossary ({', '.join(shipped_glossaries())} or your file), or use a "
            "template that needs none, such as keyword, examples or components."
        )
    if not (value := getattr(subject.entry, field)):
        raise LabError(
            f"The glossary {glossary.source} has no {field} of '{subject.tag}'. Fill in its '{field}', "
            "or give the type another template under questions.per_type, or a fixed question under "
            "questions.overrides."
        )
    return value if isinstance(value, str) else ", ".join(value)


def _listing(subject: Subject, counts: Mapping[str, TermCounts]) -> Question:
    if not (allowed := _allowed_terms(subject, counts)):
        return Question(control_filler(subject.language.code))
    terms = select(counts, subject.tag, subject.wording, subject.wording.n, allowed)
    return Question(", ".join(term.text for term in terms), terms)


@lru_cache(_CACHED_QUESTIONS)
def _quotation(subject: Subject, render: Callable[[Passage, Callable[[str], str]], str]) -> Question:
    training = subject.sources.training
    if not (allowed := _allowed_terms(subject, count_examples(training))):
        return Question(control_filler(subject.language.code))
    chosen = choose_passages(training, subject.tag, subject.wording, allowed)
    sentences = (one_line(render(passage, subject.name_of)) for passage in chosen.values())
    return Question(" ".join(sentences), tuple(chosen))


def _allowed_terms(subject: Subject, counts: Mapping[str, TermCounts]) -> Collection[str]:
    """All of the type's, unless the control `absent_terms` rules some out."""
    if subject.tag not in counts:
        raise LabError(
            f"The template lists examples of '{subject.tag}', and training has no mention of it. "
            "Use one that needs none, such as keyword or definition."
        )
    avoided = subject.sources.avoided
    return absent_from(avoided, subject.tag, counts[subject.tag]) if avoided else counts[subject.tag].keys()
