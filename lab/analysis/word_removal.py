"""How much each word of a question matters to the answers, found by asking without it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lab.analysis.attention import question_of
from lab.analysis.comparison import Gap
from lab.corpus.sentences import in_sentences
from lab.document import Document, Mention
from lab.errors import LabError
from lab.language import get_language
from lab.progress import Progress, silent
from lab.runs.ask import gold_for
from lab.scoring import rank_candidates, significance
from lab.scoring.samples import ap_sample

if TYPE_CHECKING:
    from lab.models.reader import Reader

SENTENCES = 200
_MOST_ANSWERS, _NEAR_MISS = 8, 0.1


@dataclass(frozen=True)
class SentenceRemoval:
    type: str
    words: list[str]  # of the question
    answers: list[str]  # the spans that are likely with the whole question, or without some word
    confidence: list[list[float]]  # [1 + words, answers], in percent; the whole question comes first


@dataclass(frozen=True)
class CorpusRemoval:
    type: str
    words: list[str]
    sentences: int
    mentions: int
    average_precision: float  # with the whole question
    changes: list[Gap]  # without each word; Holm's correction is over the words


def remove_in_sentence(model: "Reader", text: str, type: str, question: str | None = None) -> SentenceRemoval:
    """Where nothing is likely, the likeliest span stands in for the answers."""
    document = Document("", text)
    words, found = _ask_without_each_word(model, [document], type, question)
    by_wording = [
        {mention: mention.confidence or 0.0 for mention in answered.mentions or ()} for [answered] in found
    ]
    highest = {
        mention: max(confidences.get(mention, 0) for confidences in by_wording)
        for mention in sorted(set().union(*by_wording))
    }
    # The whole question's answers come first, so that they are never the ones cut.
    threshold, whole = model.settings.threshold, by_wording[0]
    ranked = sorted(highest, key=lambda mention: (whole.get(mention, 0) < threshold, -highest[mention]))
    if not ranked:
        raise LabError(f"No span of this text is a likely '{type}', with or without any word.")
    likely = [mention for mention in ranked if highest[mention] >= min(threshold, _NEAR_MISS)]
    answers = sorted(likely[:_MOST_ANSWERS]) or ranked[:1]
    confidence = [[100 * confidences.get(answer, 0.0) for answer in answers] for confidences in by_wording]
    return SentenceRemoval(type, words, list(map(document.quote, answers)), confidence)


def remove_over_corpus(
    model: "Reader",
    documents: Sequence[Document],
    type: str,
    question: str | None = None,
    sentences: int = SENTENCES,
    progress: Progress = silent,
) -> CorpusRemoval:
    """By average precision, which a mere shift of all confidences doesn't move.

    It reads a random sample of `sentences`, of which half mention the type where the corpus allows.
    """
    gold = _sample(gold_for([type], documents), model.language, sentences)
    words, found = _ask_without_each_word(model, gold, type, question, progress)
    counts = np.array([[len(sentence.mentions or ())] for sentence in gold])
    whole, *shortened = (
        ap_sample((0,), [[rank_candidates(gold, candidates).types[type]]], counts) for candidates in found
    )
    gaps = [significance.gap(sample, whole) for sample in shortened]
    changes = list(map(Gap.of, gaps, significance.holm([gap.p for gap in gaps])))
    return CorpusRemoval(type, words, len(gold), int(counts.sum()), whole.mean, changes)


def without_each_word(question: str, language: str) -> list[tuple[str, str]]:
    """Each word, with the question that lacks it. Punctuation stays."""
    return [
        (question[start:end], (question[:start].rstrip() + question[end:]).strip())
        for start, end in get_language(language).words(question)
        if any(map(str.isalnum, question[start:end]))
    ]


def _sample(documents: Sequence[Document], language: str, size: int) -> list[Document]:
    sentences = [sentence for document in documents for sentence in in_sentences(document, language)]
    random.Random(0).shuffle(sentences)
    with_mentions = [sentence for sentence in sentences if sentence.mentions]
    others = [sentence for sentence in sentences if not sentence.mentions]
    chosen = with_mentions[: max(size // 2, size - len(others))]
    chosen += others[: size - len(chosen)]
    return [replace(sentence, id=str(number)) for number, sentence in enumerate(chosen)]


def _ask_without_each_word(
    model: "Reader",
    documents: Sequence[Document],
    type: str,
    question: str | None,
    progress: Progress = silent,
) -> tuple[list[str], list[list[Document]]]:
    """The words, and the documents' candidates for the whole question and then without each word."""
    if question is None:
        question = question_of(model, type)
        if getattr(model.settings, "learn_questions", False):
            raise LabError("This model's questions are learnt vectors, all of which go with any one word.")
    if not (shortened := without_each_word(question, model.language)):
        raise LabError(f"The question {question!r} has no words to remove.")
    # Under new names, so that the whole question has no prototype or set of wordings that the others lack.
    wordings = [question, *(wording for _, wording in shortened)]
    names = [f"{type}, wording {number}" for number in range(len(wordings))]
    found = model.asking(dict(zip(names, wordings, strict=True))).candidates(documents, progress)

    def answers(document: Document, name: str) -> tuple[Mention, ...]:
        return tuple(replace(answer, type=type) for answer in document.mentions or () if answer.type == name)

    by_wording = [
        [replace(document, mentions=answers(document, name)) for document in found] for name in names
    ]
    return [word for word, _ in shortened], by_wording
