"""From a corpus and the settings to each type's questions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lab.corpus import Corpus
from lab.errors import LabError
from lab.questions.filler import CountPieces, pad_to_pieces
from lab.questions.searched import load_searched
from lab.questions.settings import QuestionSettings
from lab.questions.sources import Sources, check_types, labelled_split, open_sources
from lab.questions.subject import Question, Subject, ask

QuestionSets = dict[str, list[Question]]


def build_questions(
    corpus: Corpus,
    settings: QuestionSettings,
    types: Iterable[str] | None = None,
    count_pieces: CountPieces | None = None,
) -> dict[str, str]:
    """The question for each of `types`, or for every training type, sorted by type. Of a set, the first."""
    return {tag: texts[0] for tag, texts in build_wordings(corpus, settings, types, count_pieces).items()}


def build_wordings(
    corpus: Corpus,
    settings: QuestionSettings,
    types: Iterable[str] | None = None,
    count_pieces: CountPieces | None = None,
) -> dict[str, list[str]]:
    """Every wording of each type, the same number for all. Only `pad_to` needs `count_pieces`."""
    sources, asked = _open(corpus, settings, types)
    texts = {
        tag: [question.text for question in questions]
        for tag, questions in _ask_all(sources, settings, asked).items()
    }
    if not settings.pad_to:
        return texts
    if count_pieces is None:
        raise LabError("questions.pad_to counts an encoder's pieces, so it needs an encoder.")
    for tag in asked:
        if isinstance(settings.pad_to, int):
            pieces = settings.pad_to
        else:
            [pieces] = count_pieces([ask(Subject(tag, sources, settings.reworded(settings.pad_to))).text])
        texts[tag] = [
            pad_to_pieces(text, pieces, sources.training.language, count_pieces) for text in texts[tag]
        ]
    return texts


def explain_questions(
    corpus: Corpus, settings: QuestionSettings, types: Iterable[str] | None = None
) -> dict[str, Question]:
    """Each type's first question before any padding, with each term's count, source forms and ties."""
    sources, asked = _open(corpus, settings, types)
    return {tag: questions[0] for tag, questions in _ask_all(sources, settings, asked).items()}


def _open(
    corpus: Corpus, settings: QuestionSettings, types: Iterable[str] | None
) -> tuple[Sources, tuple[str, ...]]:
    sources, asked = open_sources(corpus, types)
    check_types(settings.overrides, sources.training, "questions.overrides")
    check_types(settings.per_type, sources.training, "questions.per_type")
    if settings.searched:
        sources = replace(sources, searched=load_searched(settings.searched))
    if settings.control == "absent_terms":
        if not settings.lists_terms:
            raise LabError(
                f"questions.control: absent_terms replaces the terms that a question lists, and "
                f"'{settings.template_name}' lists none. Use a template such as examples or components."
            )
        sources = replace(sources, avoided=labelled_split(corpus, "dev"))
    return sources, asked


def _ask_all(sources: Sources, settings: QuestionSettings, asked: tuple[str, ...]) -> QuestionSets:
    if settings.control == "empty":
        return {tag: [Question("")] for tag in asked}
    if settings.control == "swapped":
        return _swapped(sources, settings, asked)
    return _own_questions(sources, settings, asked)


def _own_questions(sources: Sources, settings: QuestionSettings, types: Sequence[str]) -> QuestionSets:
    questions = {
        tag: [Question(settings.overrides[tag])]
        if tag in settings.overrides
        else [ask(Subject(tag, sources, wording)) for wording in settings.wordings(tag)]
        for tag in types
    }
    _check_distinct(questions)
    return _equally_many(questions)


def _equally_many(questions: QuestionSets) -> QuestionSets:
    """A lone wording is repeated, which leaves its mean as it is."""
    sizes = {len(wordings): tag for tag, wordings in questions.items() if len(wordings) > 1}
    if len(sizes) > 1:
        counts = " and ".join(f"{tag} has {size}" for size, tag in sizes.items())
        raise LabError(f"Sets of wordings must be equally long, but {counts}. Change questions.per_type.")
    size = max(sizes, default=1)
    return {tag: wordings * (size // len(wordings)) for tag, wordings in questions.items()}


def _swapped(sources: Sources, settings: QuestionSettings, asked: tuple[str, ...]) -> QuestionSets:
    """Each gets the next asked type's question, and a lone one that of the next type in training."""
    circle = asked if len(asked) > 1 else sources.training.types
    if len(circle) == 1:
        raise LabError(
            f"questions.control: swapped needs two types or more, and training has only {asked[0]}. "
            "Use the control 'empty'."
        )
    following = [circle[(circle.index(tag) + 1) % len(circle)] for tag in asked]
    questions = _own_questions(sources, settings, following)
    return {tag: questions[other] for tag, other in zip(asked, following, strict=True)}


def _check_distinct(questions: Mapping[str, list[Question]]) -> None:
    types_by_texts = defaultdict(list)
    for tag, wordings in questions.items():
        types_by_texts[tuple(question.text for question in wordings)].append(tag)
    clashes = [
        f"{' and '.join(tags)} get the same question, '{texts[0]}'"
        for texts, tags in types_by_texts.items()
        if len(tags) > 1
    ]
    if clashes:
        raise LabError(
            f"{'; '.join(clashes)}. A reader could not tell them apart. "
            "Add {tag} to the template, or reword one under questions.overrides."
        )
