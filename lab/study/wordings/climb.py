"""Hill climbing on one type's wording: each round races some edits, and keeps a winner that gains."""

import time
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, zip_longest
from random import Random
from typing import cast, get_args

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import TrialState

from lab.errors import LabError
from lab.questions.drafts import Draft, Edit, edited, render
from lab.questions.material import Material, Source
from lab.questions.selection import seeded
from lab.study.wordings.judge import Judge
from lab.study.wordings.packs import Pack
from lab.study.wordings.record import Candidate, Mistake, PhraseWorth, TypeSearch

_ROUND_SIZE = 40
_HEATS = (1, 12), (2, 4), (10, 1)  # how many short packs are read, and how many candidates go on
_TEMPLATE_HEATS = ((10, 2),)  # the start decides much, and templates are few
_MISTAKES_KEPT = 20
_LEAST_GAIN = 0.3  # points; a smaller one is as likely to be chance
_CHANCE_OF_SECOND_EDIT = 0.4
_ATTEMPTS = 8  # at an edit that gives a new wording


class Climb:
    """`fits` says whether the reader takes a question."""

    def __init__(
        self, search: TypeSearch, material: Material, judge: Judge, language: str, fits: Callable[[str], bool]
    ) -> None:
        self.search = search
        self._material, self._judge, self._language, self._fits = material, judge, language, fits
        self._tried = {candidate.question for candidate in search.candidates}
        self._space: dict[str, BaseDistribution] = {
            "edit": CategoricalDistribution(get_args(Edit)),
            "source": CategoricalDistribution(list(material.offered)),
        }

    def rounds(self, budget: int) -> Iterator[None]:
        """Search until `budget` candidates are scored or none is left, and pause after each round."""
        search = self.search
        while (room := budget - len(search.candidates)) > 0:
            began = time.perf_counter()
            number = search.candidates[-1].round + 1 if search.candidates else 0
            generator = seeded(search.type, number)
            entrants = self._given(number)[:room] or self._edits(number, min(room, _ROUND_SIZE), generator)
            if not entrants:
                search.is_exhausted = True
                break
            self._race(entrants, generator)
            search.candidates += entrants
            search.worth = []
            search.seconds += time.perf_counter() - began
            yield
        if not search.candidates:
            raise LabError(f"No wording of {search.type} fits the reader. Raise model.max_question_pieces.")
        search.worth = self._worth(search.best.draft)
        yield

    def _given(self, number: int) -> list[Candidate]:
        """What is tried before any edit: the shipped templates, and then each of the user's sentences."""
        templates = self._material.starts.items()
        yours = (phrase for phrase in self._material.offered.get("yours", ()) if phrase.part == "sentence")
        for drafts in templates, [("", (phrase,)) for phrase in yours]:
            new = (self._if_new(number, draft, template=name) for name, draft in drafts)
            if entrants := list(filter(None, new)):
                return entrants
        return []

    def _edits(self, number: int, count: int, generator: Random) -> list[Candidate]:
        """Optuna's TPE picks the kind of edit and the source of its phrase, by how far earlier ones got."""
        study, entrants = self._optuna_study(number), []
        for _ in range(count * _ATTEMPTS):
            trial = study.ask(self._space)
            for _ in range(_ATTEMPTS):
                draft = self._edit(trial.params["edit"], trial.params["source"], generator)
                if candidate := self._if_new(number, draft, params=trial.params):
                    entrants.append(candidate)
                    break
            else:
                study.tell(trial, state=TrialState.PRUNED)
            if len(entrants) == count:
                break
        return entrants

    def _edit(self, edit: Edit, source: Source, generator: Random) -> Draft:
        offered = self._material.offered
        draft = edited(self.search.best.draft, edit, offered[source], generator)
        if generator.random() < _CHANCE_OF_SECOND_EDIT:
            second = cast(Edit, generator.choice(get_args(Edit)))
            draft = edited(draft, second, generator.choice(list(offered.values())), generator)
        return draft

    def _optuna_study(self, number: int) -> optuna.Study:
        """Written from the record and seeded by the round, so a resumed search goes as an unbroken one."""
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=_ROUND_SIZE, n_ei_candidates=2)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if candidate.score is None else TrialState.COMPLETE,
                value=candidate.score,
                params=candidate.params,
                distributions=self._space,
                intermediate_values=dict(enumerate(candidate.heats)),
            )
            for candidate in self.search.candidates
            if candidate.params
        )
        return study

    def _if_new(
        self, number: int, draft: Draft, template: str = "", params: dict[str, str] | None = None
    ) -> Candidate | None:
        question = render(draft, self._language)
        if question in self._tried or not self._fits(question):
            return None
        self._tried.add(question)
        return Candidate(round=number, draft=draft, question=question, template=template, params=params or {})

    def _race(self, entrants: list[Candidate], generator: Random) -> None:
        """Most candidates read one short pack, and only a winner that beats the best reads every sentence."""
        if not self.search.candidates:  # the first template makes the first mistakes
            self._score_in_full(entrants[0], rival=None)
        best = self.search.best if self.search.candidates else entrants[0]
        packs = self._judge.short_packs(self._mistakes(best), generator)
        running = entrants
        for count, going_on in _TEMPLATE_HEATS if entrants[0].template else _HEATS:
            scores = self._judge.scores([candidate.draft for candidate in running], packs[:count])
            for candidate, score in zip(running, scores, strict=True):
                candidate.heats.append(score)
            running = nlargest(going_on, running, key=lambda candidate: candidate.heats[-1])
        for winner in running:
            if self._beats(winner, best, packs[:count]) and self._beats(winner, best, self._judge.first_part):
                self._score_in_full(winner, rival=best)
                best = winner if winner.is_accepted else best

    def _beats(self, candidate: Candidate, rival: Candidate, packs: Sequence[Pack]) -> bool:
        score, to_beat = self._judge.scores([candidate.draft, rival.draft], packs)
        return score > to_beat

    def _score_in_full(self, candidate: Candidate, rival: Candidate | None) -> None:
        [score] = self._judge.scores([candidate.draft], self._judge.everything)
        candidate.score = score
        candidate.mistakes = self._judge.surest_mistakes(candidate.draft, _MISTAKES_KEPT)
        candidate.is_accepted = rival is None or score > (rival.score or 0) + _LEAST_GAIN

    def _mistakes(self, best: Candidate) -> list[Mistake]:
        """The best wording's, in turn with those of the last winner, which may have lost by them."""
        last = next((candidate for candidate in reversed(self.search.candidates) if candidate.mistakes), best)
        in_turn = chain.from_iterable(zip_longest(best.mistakes, last.mistakes))
        return list(dict.fromkeys(filter(None, in_turn)))

    def _worth(self, draft: Draft) -> list[PhraseWorth]:
        without: Sequence[Draft] = [draft[:place] + draft[place + 1 :] for place in range(len(draft))]
        whole, *scores = self._judge.scores([draft, *without], self._judge.everything)
        return [
            PhraseWorth(text=text, part=part, source=self._material.source_of(text), points=whole - score)
            for (part, text), score in zip(draft, scores, strict=True)
        ]
