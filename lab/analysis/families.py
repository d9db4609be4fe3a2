"""Which of a study's trials are controls, and which belong together in a test."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import combinations

from lab.analysis.concordance import LEAST_WORDINGS
from lab.models.settings import ReaderSettings
from lab.questions.settings import QuestionSettings
from lab.runs.settings import RunSettings
from lab.study.results import StudyResults, TrialResult, label_without
from lab.study.schema import BASE
from lab.study.space import as_text, describe, probes

QUESTIONS, N, SHOTS = "model.questions", "model.questions.n", "data.shots"
CONTROL_MARK = " (control)"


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

    @property
    def variant(self) -> str:
        return self.real[0].trial.variant

    @property
    def by_wording(self) -> dict[str, TrialResult]:
        return {self.name_of(each): each for each in self.real}

    def name_of(self, trial: TrialResult) -> str:
        """`template=examples, n=2`: without what the group shares."""
        point = trial.trial
        values = {
            path: value
            for path, value in point.values.items()
            if path.startswith(QUESTIONS) and path not in point.ignores
        }
        return (point.variant == self.variant and describe(values, point.values)) or trial.label

    def counterpart(self, control: TrialResult) -> TrialResult | None:
        """The wording that a control swapped. An empty one takes the same, or the first: never the best."""
        if control_kind(control) == "empty":
            swapped = (self.counterpart(each) for each in self.controls if control_kind(each) == "swapped")
            return next(filter(None, swapped), self.real[0])
        asked = sorted(control.records[0].questions.values())
        return next((each for each in self.real if sorted(each.records[0].questions.values()) == asked), None)


def control_kind(trial: TrialResult) -> str | None:
    """Known once a run is complete."""
    return next((each.settings["model"].get("questions", {}).get("control") for each in trial.records), None)


def marked(results: StudyResults) -> StudyResults:
    """With labels for a reader: they say which trials are controls, and what `base` stands for."""
    variants, base = results.study.variants, base_name(results)

    def label(trial: TrialResult) -> str:
        text, variant = label_without(results.study, trial.trial), trial.trial.variant
        if variant == BASE and len(variants) > 1:
            text = (base + text.removeprefix(BASE)).removeprefix(": ") or BASE
        elif variants[variant].control_of == BASE and base not in ("", BASE):
            text = f"{base}-{text}"
        return text + CONTROL_MARK * bool(control_kind(trial))

    return replace(results, trials=[replace(each, label=label(each)) for each in results.trials])


def base_name(results: StudyResults) -> str:
    """Its kind of model, if that sets it apart from the other variants. Empty if they are all controls."""
    variants = [each for each in results.study.variants.values() if not each.control_of]
    own, *others = ({each.settings(point).model.kind for point in probes(each.space)} for each in variants)
    if not others:
        return ""
    kind = min(own)
    return (
        kind
        if own == {kind} and kind not in results.study.variants and not all(own == each for each in others)
        else BASE
    )


def without_controls(results: StudyResults) -> StudyResults:
    return replace(results, trials=[each for each in results.trials if not control_kind(each)])


def settings_of(results: StudyResults, trial: TrialResult, seed: int | None = None) -> RunSettings:
    return results.study.variants[trial.trial.variant].settings(trial.trial.values, seed)


def questions_of(results: StudyResults, trial: TrialResult) -> QuestionSettings:
    """Of a trial in a group of wordings, which only a reader can be."""
    model = settings_of(results, trial).model
    assert isinstance(model, ReaderSettings)
    return model.questions


def families(results: StudyResults) -> list[Family]:
    """Trials on one dev set with one number of shots, and of one variant if several are searched."""
    real = [each for each in without_controls(results).trials if each.is_complete]

    def budget(trial: TrialResult) -> Hashable:
        return trial.records[0].data.get("dev"), trial.records[0].settings["data"].get("shots")

    groups = []
    for trials in _grouped(real, budget):
        by_variant = _grouped(trials, lambda each: each.trial.variant)
        groups += by_variant if sum(len(each) > 1 for each in by_variant) > 1 else [trials]
    return [
        Family(name, replace(results, trials=trials))
        for name, trials in zip(_names(results, groups), groups, strict=True)
    ]


def wording_groups(results: StudyResults) -> list[Wordings]:
    def all_but_questions(trial: TrialResult) -> str:
        return settings_of(results, trial).model_dump_json(exclude={"model": {"questions"}, "device": True})

    finished = (each for each in results.trials if each.is_complete)
    readers = (each for each in finished if isinstance(settings_of(results, each).model, ReaderSettings))
    groups = _grouped(readers, all_but_questions)
    groups = [trials for trials in groups if not all(map(control_kind, trials))]
    real = [[each for each in trials if not control_kind(each)] for trials in groups]
    return [
        Wordings(name, its, list(filter(control_kind, trials)))
        for name, its, trials in zip(_names(results, real), real, groups, strict=True)
    ]


def rival_groups(groups: Iterable[Wordings]) -> list[tuple[Wordings, Wordings]]:
    """Pairs of variants that tried the same wordings, at the same values of whatever else both search."""

    def are_rivals(first: Wordings, second: Wordings) -> bool:
        ours, theirs = (_other_values(each.real[0]) for each in (first, second))
        shared = first.by_wording.keys() & second.by_wording.keys()
        return (
            first.variant != second.variant
            and all(theirs.get(path, value) == value for path, value in ours.items())
            and len(shared) >= LEAST_WORDINGS
        )

    return [pair for pair in combinations(groups, 2) if are_rivals(*pair)]


def variant_name(results: StudyResults, variant: str) -> str:
    return (variant == BASE and base_name(results)) or variant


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
    has_variants = len({trials[0].trial.variant for trials in groups}) > 1
    names = []
    for first, *others in groups:
        shared = {
            path: value
            for path, value in _other_values(first).items()
            if all(as_text(each.trial.values.get(path, value)) == as_text(value) for each in others)
        }
        variant = variant_name(results, first.trial.variant) if has_variants else ""
        names.append(", ".join(filter(None, (variant, describe(shared, first.trial.values)))) or first.label)
    return names
