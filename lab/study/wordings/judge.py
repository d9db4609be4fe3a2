"""Scoring wordings of one type on a few labelled sentences."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import ceil
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit, logit

from lab.document import Document, Span
from lab.language import Language
from lab.questions.drafts import Draft, render
from lab.questions.material import Material
from lab.scoring import LEAST_CONFIDENCE
from lab.study.wordings.packs import Pack, join, join_as_fit
from lab.study.wordings.record import Mistake

if TYPE_CHECKING:
    from lab.models.reader import Reader

_SENTENCES_IN_A_SHORT_PACK = 3
_MISTAKES_IN_A_SHORT_PACK = 2
_SOFTNESS = 0.5  # in logits
_UNFOUND = -30.0


class _Answers(NamedTuple):
    """The logits that one question gets in one pack."""

    right: list[float]  # one for each gold mention
    wrong: dict[Span, float]


class Judge:
    """`positives` are sentences with a mention of the type, and `negatives` have none."""

    def __init__(
        self,
        reader: "Reader",
        language: Language,
        material: Material,
        positives: Sequence[Document],
        negatives: Sequence[Document],
    ) -> None:
        self._reader, self._language = reader, language
        quotations = _quotations(material, positives, language)
        self._positives = [
            Pack(sentence.text, sentence.mentions or (), frozenset(quoting))
            for sentence, quoting in zip(positives, quotations, strict=True)
        ]
        self._negatives = join_as_fit(Pack(sentence.text) for sentence in negatives)
        self.everything = self._positives + self._negatives
        self.first_part = self._positives + self._negatives[::3]
        self._answers: dict[tuple[str, Pack], _Answers] = {}

    def scores(self, drafts: Sequence[Draft], packs: Sequence[Pack]) -> list[float]:
        """Each draft's smoothed average precision on these texts, in percent."""
        asked = [[(self._question(draft, pack), pack) for pack in packs] for draft in drafts]
        self._read([pair for pairs in asked for pair in pairs])
        return [_smooth_average_precision([self._answers[pair] for pair in pairs]) for pairs in asked]

    def surest_mistakes(self, draft: Draft, count: int) -> list[Mistake]:
        """Of a draft that was scored on everything: one at most in each pack of negatives."""
        mistakes = []
        for place, pack in enumerate(self._negatives):
            if wrong := self._answers[self._question(draft, pack), pack].wrong:
                span = max(wrong, key=wrong.__getitem__)
                mistakes.append((wrong[span], Mistake(place, span)))
        return [mistake for _, mistake in nlargest(count, mistakes)]

    def short_packs(self, mistakes: Sequence[Mistake], generator: Random) -> list[Pack]:
        """Each has a few mentions and a few of those mistakes, with only the words around them."""
        rights = [
            pack.around(generator.choice(pack.mentions).spans[0], self._language)
            for pack in generator.sample(self._positives, len(self._positives))
        ]
        wrongs = [self._negatives[place].around(span, self._language) for place, span in mistakes]
        count = ceil(len(rights) / _SENTENCES_IN_A_SHORT_PACK)
        wrongs = wrongs[: count * _MISTAKES_IN_A_SHORT_PACK]
        groups = (rights[first::count] + wrongs[first::count] for first in range(count))
        return [join(generator.sample(group, len(group))) for group in groups]

    def _question(self, draft: Draft, pack: Pack) -> str:
        """Without the phrases that quote the pack's mentions, which must earn nothing there."""
        kept = tuple(phrase for phrase in draft if phrase.text not in pack.quoting)
        return render(kept, self._language.code)

    def _read(self, pairs: Sequence[tuple[str, Pack]]) -> None:
        """A reader asks all its questions of all its texts, so packs that need the same go together."""
        needed: dict[Pack, set[str]] = defaultdict(set)
        for question, pack in pairs:
            if (question, pack) not in self._answers:
                needed[pack].add(question)
        groups = defaultdict(list)
        for pack, questions in needed.items():
            groups[tuple(sorted(questions))].append(pack)
        for group, packs in groups.items():
            reader = self._reader.asking({str(number): question for number, question in enumerate(group)})
            predictions = reader.predict([pack.document() for pack in packs], LEAST_CONFIDENCE)
            for pack, predicted in zip(packs, predictions, strict=True):
                for question, answers in zip(group, _sort_answers(pack, predicted, len(group)), strict=True):
                    self._answers[question, pack] = answers


def _sort_answers(pack: Pack, predicted: Document, questions: int) -> list[_Answers]:
    gold_places = {mention.spans: place for place, mention in enumerate(pack.mentions)}
    answers = [_Answers([_UNFOUND] * len(gold_places), {}) for _ in range(questions)]
    found = predicted.mentions or ()
    logits = logit(np.array([mention.confidence for mention in found], dtype=float).clip(max=1 - 1e-6))
    for mention, value in zip(found, logits.tolist(), strict=True):
        right, wrong = answers[int(mention.type)]
        if mention.spans in gold_places:
            right[gold_places[mention.spans]] = value
        else:
            wrong[mention.start, mention.end] = value
    return answers


def _smooth_average_precision(answers: Sequence[_Answers]) -> float:
    """Ranks are soft: with ten mentions, most edits would leave the exact ones as they are."""
    right = np.array([value for answer in answers for value in answer.right])[:, None]  # [mentions, 1]
    wrong = np.array([value for answer in answers for value in answer.wrong.values()])
    right_above = expit((right.T - right) / _SOFTNESS).sum(1) + 0.5  # itself counts in full
    wrong_above = expit((wrong - right) / _SOFTNESS).sum(1)
    is_found = right[:, 0] > _UNFOUND
    return 100 * float(np.mean(is_found * right_above / (right_above + wrong_above)))


def _quotations(material: Material, positives: Sequence[Document], language: Language) -> list[set[str]]:
    """For each sentence, the phrases that hold one of its mentions whole, or were taken from it alone.

    The glossary was written apart from these sentences, so its phrases quote none.
    """
    mentions = [
        [language.lemmas(sentence.quote(mention)) for mention in sentence.mentions or ()]
        for sentence in positives
    ]
    quotations: list[set[str]] = [set() for _ in positives]
    for text in {phrase.text for phrases in material.offered.values() for phrase in phrases}:
        if (source := material.source_of(text)) == "glossary":
            continue
        # A component is a lemma already, and lemmatising one again may change it.
        lemmas = (text,) if source == "component" else language.lemmas(text)
        holders = [place for place, own in enumerate(mentions) if any(_holds(one, lemmas) for one in own)]
        for place, own in enumerate(mentions):
            if holders == [place] or any(_holds(lemmas, mention) for mention in own):
                quotations[place].add(text)
    return quotations


def _holds(whole: tuple[str, ...], part: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))
