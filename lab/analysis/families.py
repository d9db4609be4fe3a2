"""Which of a study's trials are controls, and which belong together in a test."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from lab.analysis.concordance import LEAST_WORDINGS
from lab.analysis.labels import ignored_paths, variant_name
from lab.analysis.outputs import questions_of_run
from lab.analysis.trials import QUESTIONS, N, control_kind, questions_of, settings_of
from lab.study.results import StudyResults, TrialResult
from lab.study.space import as_text, describe

_NOT_THE_MODEL: Any = {"model": {"questions"}, "device": True, "score_test": True}


@dataclass(frozen=True)
class Family:
    """Finished trials that are tested together, in the file's order. None is a control."""

    name: str  # empty where the study has no other
    results: StudyResults


@dataclass(frozen=True)
class Wordings:
    """Finished trials that differ in nothing but their questions, in the file's order."""

    name: str
    real: list[TrialResult]
    controls: list[TrialResult]
    sizes: Collection[object] = ()  # the searched numbers of terms

    @property
    def variant(self) -> str:
        return self.real[0].trial.variant

    @property
    def by_wording(self) -> dict[str, TrialResult]:
        return {self.name_of(trial): trial for trial in self.real}

    def name_of(self, trial: TrialResult) -> str:
        """`template=examples, n=2`: without what the group shares."""
        if trial.trial.variant != self.variant:
            return trial.label
        values, ignored = trial.trial.values, ignored_paths(trial)
        own = {
            path: value
            for path, value in values.items()
            if path.startswith(QUESTIONS) and path not in ignored
        }
        return describe(own, values) or trial.label

    def counterpart(self, control: TrialResult) -> TrialResult | None:
        """The wording that a control was made from.

        An empty one takes the swapped one's, or else the first wording: never the best.
        """
        kind = control_kind(control)
        if kind == "empty":
            swapped = (self.counterpart(other) for other in self.controls if control_kind(other) == "swapped")
            return next(filter(None, swapped), self.real[0])
        key = _question_texts if kind == "swapped" else _wording
        if same := next((trial for trial in self.real if key(trial) == key(control)), None):
            return same
        if kind != "absent_terms" or (n := questions_of(control).n) not in self.sizes:
            return None
        # A few shots have too few terms for that n, whose trial is then that of a smaller one.
        shorter = [
            trial
            for trial in self.real
            if _wording(trial) | {"n": n} == _wording(control) and questions_of(trial).n < n
        ]
        return max(shorter, key=lambda trial: questions_of(trial).n, default=None)


def _question_texts(trial: TrialResult) -> object:
    return sorted(trial.records[0].questions.values())


def _wording(trial: TrialResult) -> dict[str, Any]:
    """Its question settings, less those that make a control and those that the template doesn't read."""
    questions = questions_of(trial)
    unread = set() if questions.lists_terms else {"n", "selection"}
    return questions.model_dump(exclude={"control", "pad_to", *unread})


def without_controls(results: StudyResults) -> StudyResults:
    return replace(results, trials=[trial for trial in results.trials if not control_kind(trial)])


def families(results: StudyResults) -> list[Family]:
    """Trials on one dev set with one number of shots, and of one variant if several are searched."""
    real = [trial for trial in without_controls(results).trials if trial.is_complete]

    def budget(trial: TrialResult) -> Hashable:
        return trial.records[0].data.get("dev"), settings_of(results, trial).data.shots

    groups = []
    for trials in _grouped(real, budget):
        by_variant = _grouped(trials, lambda trial: trial.trial.variant)
        searched = [variant for variant in by_variant if len(variant) > 1]
        groups += by_variant if len(searched) > 1 else [trials]
    return [
        Family(name, replace(results, trials=trials))
        for name, trials in zip(_names(results, groups), groups, strict=True)
    ]


def wording_groups(results: StudyResults) -> list[Wordings]:
    def all_but_questions(trial: TrialResult) -> str:
        return settings_of(results, trial).model_dump_json(exclude=_NOT_THE_MODEL)

    readers = [trial for trial in results.trials if trial.is_complete and questions_of_run(trial.records[0])]
    groups = [trials for trials in _grouped(readers, all_but_questions) if not all(map(control_kind, trials))]
    real = [[trial for trial in trials if not control_kind(trial)] for trials in groups]

    def sizes(trial: TrialResult) -> list[object]:
        axis = results.study.variants[trial.trial.variant].space.get(N)
        return axis if isinstance(axis, list) and results.study.sampler.kind == "grid" else []

    return [
        Wordings(name, wordings, list(filter(control_kind, trials)), sizes(wordings[0]))
        for name, wordings, trials in zip(_names(results, real), real, groups, strict=True)
    ]


def rival_groups(groups: Iterable[Wordings]) -> list[tuple[Wordings, Wordings]]:
    """Pairs of variants that tried the same wordings, at the same values of whatever else both search."""

    def are_rivals(first: Wordings, second: Wordings) -> bool:
        ours, theirs = _other_values(first.real[0]), _other_values(second.real[0])
        return (
            first.variant != second.variant
            and all(theirs.get(path, value) == value for path, value in ours.items())
            and len(first.by_wording.keys() & second.by_wording.keys()) >= LEAST_WORDINGS
        )

    return [pair for pair in combinations(groups, 2) if are_rivals(*pair)]


def _other_values(trial: TrialResult) -> dict[str, object]:
    return {path: value for path, value in trial.trial.values.items() if not path.startswith(QUESTIONS)}


def _grouped(
    trials: Iterable[TrialResult], key: Callable[[TrialResult], Hashable]
) -> list[list[TrialResult]]:
    groups: dict[Hashable, list[TrialResult]] = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return list(groups.values())


def _names(results: StudyResults, groups: list[list[TrialResult]]) -> list[str]:
    """By the variant and the searched values that set each group apart."""
    if len(groups) < 2:
        return [""] * len(groups)
    variants = {trials[0].trial.variant for trials in groups}
    prefixes = {variant: variant_name(results, variant) if len(variants) > 1 else "" for variant in variants}
    names = []
    for first, *others in groups:
        shared = {
            path: value
            for path, value in _other_values(first).items()
            if all(as_text(other.trial.values.get(path, value)) == as_text(value) for other in others)
        }
        parts = prefixes[first.trial.variant], describe(shared, first.trial.values)
        names.append(", ".join(filter(None, parts)) or first.label)
    return names
