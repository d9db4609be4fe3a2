"""Putting new questions to a trained model, with no training."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lab.corpus.corpus import types_in
from lab.document import Document, Mention, annotated, with_types
from lab.errors import LabError, suggest
from lab.progress import Progress, part_of, silent
from lab.scoring import Scores, rank_candidates, score
from lab.scoring.thresholds import keep_confident

if TYPE_CHECKING:
    from lab.models.model import Model


def parse_questions(arguments: Iterable[str], types: Collection[str] = ()) -> dict[str, str]:
    """From `TYPE=QUESTION` strings. A question with no type is named by its own text.

    A name with spaces must be one of `types`.
    """
    questions = {}
    for argument in arguments:
        name, _, question = (part.strip() for part in argument.partition("="))
        if "=" not in argument or (name not in types and len(name.split()) != 1):
            name = question = argument.strip()
        if not question:
            raise LabError(f"'{argument}' has no question. Write TYPE=QUESTION, or the question alone.")
        if name in questions:
            raise LabError(f"'{name}' is asked twice. Give each wording a name of its own: NAME=QUESTION.")
        questions[name] = question
    return questions


def ask(
    model: "Model",
    questions: Mapping[str, str],
    documents: Sequence[Document],
    threshold: float | None = None,
    progress: Progress = silent,
) -> list[Document]:
    """The documents with each question's answers as mentions of its type.

    Each question is read in batches of its own, so that not even rounding depends on the others.
    """
    return _read_apart(
        model,
        questions,
        documents,
        lambda reader, report: reader.predict(documents, threshold, report),
        progress,
    )


def _read_apart(
    model: "Model",
    questions: Mapping[str, str],
    documents: Sequence[Document],
    read: Callable[["Model", Progress], list[Document]],
    progress: Progress,
) -> list[Document]:
    readers = [model.asking({name: question}) for name, question in questions.items()]
    answers: list[list[Mention]] = [[] for _ in documents]
    for number, reader in enumerate(readers):
        report = part_of(progress, number / len(readers), (number + 1) / len(readers), reader.types[0])
        for mentions, answered in zip(answers, read(reader, report), strict=True):
            mentions += answered.mentions or ()
    return [
        replace(document, mentions=tuple(mentions))
        for document, mentions in zip(documents, answers, strict=True)
    ]


def gold_for(types: Collection[str], documents: Sequence[Document]) -> list[Document]:
    """The labelled documents with their mentions of these types, each of which must have some."""
    known = types_in(documents)
    for name in types:
        if name not in known:
            raise LabError(
                f"These documents have no mention of the type '{name}', so its answers can't be scored. "
                f"Say which type a question asks for: TYPE=QUESTION. {suggest(name, known)}"
            )
    return with_types(annotated(documents), types)


def score_questions(
    model: "Model",
    questions: Mapping[str, str],
    documents: Sequence[Document],
    threshold: float | None = None,
    progress: Progress = silent,
    few_shot_types: Sequence[str] = (),
) -> Scores:
    """The scores of the asked types on labelled documents."""
    gold = gold_for(questions, documents)
    candidates = _read_apart(
        model, questions, gold, lambda reader, report: reader.candidates(gold, report), progress
    )
    if threshold is None:
        own = {name: model.asking({name: wording}).threshold_of(name) for name, wording in questions.items()}
        predicted = [keep_confident(document, own, 0) for document in candidates]
    else:
        predicted = ask(model, questions, gold, threshold, progress)
    return score(gold, predicted, few_shot_types, rank_candidates(gold, candidates))
