"""Every number that a study's report can quote, each computed once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from lab.analysis import by_type, families
from lab.analysis.by_type import AcrossTypes
from lab.analysis.comparison import Comparison, Gap, compare, paired_gap
from lab.analysis.concordance import Concordance, concordance
from lab.analysis.curves import MeanCurve, mean_curve
from lab.analysis.disagreement import Disagreement, disagreement
from lab.analysis.factors import FactorEffect, factor_effects, path_importances
from lab.analysis.families import Family, Wordings
from lab.analysis.gain import Gain, length_between, overlap_between
from lab.analysis.labels import marked, variant_name
from lab.analysis.measuring import Measured, Measurer
from lab.analysis.mix import propose_mix
from lab.analysis.mix_variant import Proposal, mix_variant
from lab.analysis.overlap import Overlap
from lab.analysis.systems import System
from lab.analysis.trials import (
    control_kind,
    mean_pieces,
    questions_of,
    system_of,
    trial_corpus,
    trial_outputs,
    trial_overlap,
)
from lab.analysis.wording import Control, WordingEffect, wording_effect
from lab.errors import LabError, suggest
from lab.scoring import find_metric
from lab.study.results import Split, StudyResults, TrialResult, rank
from lab.study.schema import BASE

__all__ = [
    "Agreement",
    "StudyAnalysis",
    "compare_study",
    "path_importances",
    "propose_mixes",
    "study_systems",
    "trial_corpus",
    "trial_outputs",
]


@dataclass(frozen=True)
class Agreement:
    """Of two variants over the same wordings."""

    names: tuple[str, str]
    effects: tuple[WordingEffect, WordingEffect]
    scores: tuple[dict[str, float], dict[str, float]]
    concordance: Concordance


class StudyAnalysis:
    """A method raises a LabError where the runs can't support it. `metric` defaults to the objective."""

    def __init__(self, results: StudyResults) -> None:
        self.results = marked(results)
        self.real = families.without_controls(self.results)
        self.families = families.families(self.results)
        self._objective = results.study.objective
        self._measurer = Measurer()
        self._comparisons: dict[tuple[str, ...], Comparison] = {}
        self._effects: dict[tuple[str, Split], WordingEffect] = {}
        self._gains: dict[tuple[str, str, Split], Gain] = {}
        self._proposals: dict[str, Proposal] = {}

    @cached_property
    def groups(self) -> list[Wordings]:
        return families.wording_groups(self.results)

    @cached_property
    def metrics(self) -> list[str]:
        """The objective, then its F1 or average precision if every run has that too."""
        twin = find_metric(self._objective).twin
        scores = [repeat.dev for trial in self.results.ranked for repeat in trial.repeats]
        has_twin = all(getattr(of_seed, twin) is not None for of_seed in scores)
        return [self._objective, twin] if scores and has_twin else [self._objective]

    def trial(self, label: str) -> TrialResult:
        """A finished one, by its label (the base needs no name in it) or by a variant that has no other."""
        trials = self.results.ranked
        of_variant = [trial for trial in trials if trial.trial.variant == label]
        labels = label, f"{variant_name(self.results, BASE)}: {label}"
        if found := [trial for trial in trials if trial.label in labels] or of_variant:
            if len(found) == 1:
                return found[0]
            raise LabError(f"'{label}' has several settings: {'; '.join(trial.label for trial in found)}.")
        raise LabError(
            f"No finished setting is called '{label}'. {suggest(label, (t.label for t in trials))}"
        )

    def differs_in(self, split: str) -> bool:
        return len({record.data.get(split) for trial in self.results.ranked for record in trial.records}) > 1

    # Many settings against their best

    def compare(
        self, trials: Sequence[TrialResult], metric: str | None = None, split: Split = "dev"
    ) -> Comparison:
        key = metric or self._objective, split, *(trial.label for trial in trials)
        if key not in self._comparisons:
            systems = [system_of(trial) for trial in trials]
            self._comparisons[key] = compare(systems, key[0], split, measurer=self._measurer)
        return self._comparisons[key]

    def overall(self, split: Split = "dev", metric: str | None = None) -> Comparison:
        """Of all the settings, or where they fall into families, of the best of each."""
        return self.compare(self._contenders, metric, split)

    def within(self, family: Family, split: Split = "dev", metric: str | None = None) -> Comparison:
        """Its name says the variant, so the labels needn't."""
        comparison = self.compare(family.results.ranked, metric, split)
        variant, *others = {trial.trial.variant for trial in family.results.ranked}
        prefix = "" if others else f"{variant_name(self.results, variant)}: "
        systems = [replace(system, name=system.name.removeprefix(prefix)) for system in comparison.systems]
        return replace(comparison, systems=systems)

    def disagreement(
        self, trials: Sequence[TrialResult] | None = None, split: Split = "dev"
    ) -> Disagreement | None:
        """Between F1 and average precision. None without both, or without two settings."""
        trials = trials or self._contenders
        if len(self.metrics) < 2 or len(trials) < 2:
            return None
        return disagreement(*(self.compare(trials, metric, split) for metric in self.metrics))

    def type_wins(
        self, trials: Sequence[TrialResult], metric: str | None = None, split: Split = "dev"
    ) -> dict[str, int]:
        measured = zip(trials, self._measure(trials, metric, split), strict=True)
        return by_type.type_wins({trial.label: scores.by_type for trial, scores in measured})

    def factor_effects(
        self, family: Family, split: Split = "dev", metric: str | None = None
    ) -> list[FactorEffect]:
        trials = family.results.trials
        return factor_effects(trials, [measured.sample for measured in self._measure(trials, metric, split)])

    @property
    def _contenders(self) -> list[TrialResult]:
        if len(self.families) < 2:
            return self.real.ranked
        return rank(self.results.study, (family.results.ranked[0] for family in self.families))

    # One setting against another

    def gap(
        self, first: TrialResult, second: TrialResult, metric: str | None = None, split: Split = "dev"
    ) -> Gap:
        """First minus second, with a p for this pair alone."""
        samples = [
            measured.sample for measured in self._measure(self._with_peers(first, second), metric, split)
        ]
        return Gap.of(paired_gap(samples[0], samples[1], samples))

    def across_types(
        self, first: TrialResult, second: TrialResult, metric: str | None = None, split: Split = "dev"
    ) -> AcrossTypes:
        ours, theirs = self._measure([first, second], metric, split)
        overall = self.gap(first, second, metric, split)
        return by_type.across_types(ours.by_type, theirs.by_type, metric or self._objective, overall)

    def gain(self, first: TrialResult, second: TrialResult, split: Split = "dev") -> Gain:
        """The gap on each metric, by type, by the mentions' overlap with the questions, and by length."""
        if (key := (first.label, second.label, split)) in self._gains:
            return self._gains[key]
        gaps = {metric: self.gap(first, second, metric, split) for metric in self.metrics}
        types = overlap = length = None
        with suppress(LabError):
            types = self.across_types(first, second, split=split)
        with suppress(LabError):
            overlap = overlap_between(self.results, self._with_peers(first, second), self._measurer, split)
        for group in self.groups:
            if first in group.real and second in group.real:
                with suppress(LabError):
                    length = length_between(group, first, second, self._measurer, self._objective, split)
        self._gains[key] = Gain(*key, gaps, types, overlap, length)
        return self._gains[key]

    def telling_pair(self, group: Wordings) -> tuple[TrialResult, TrialResult] | None:
        """The wording to use, and the one to avoid."""
        ranked = rank(self.results.study, group.real)
        return (ranked[0], ranked[-1]) if len(ranked) > 1 else None

    def _with_peers(self, first: TrialResult, second: TrialResult) -> list[TrialResult]:
        """These two, then the rest of their family if they share one, who lend their seeds' variance."""
        own = [
            family
            for family in self.families
            if first in family.results.trials or second in family.results.trials
        ]
        peers = own[0].results.ranked if len(own) == 1 and first.repeats[1:] else []
        return [first, second, *(trial for trial in peers if trial not in (first, second))]

    def _measure(self, trials: Sequence[TrialResult], metric: str | None, split: Split) -> list[Measured]:
        return self._measurer.measure(
            [system_of(trial) for trial in trials], metric or self._objective, split
        )

    # One setting

    def pieces(self, trial: TrialResult) -> float | None:
        return mean_pieces(trial)

    def curve(self, trial: TrialResult, split: Split = "dev") -> MeanCurve:
        """Over the types of the objective."""
        return mean_curve(self._measure([trial], None, split)[0].matches)

    # Settings that differ only in their questions

    def effect(self, group: Wordings, split: Split = "dev") -> WordingEffect:
        if (key := (group.real[0].trial.id, split)) not in self._effects:
            controls = [
                Control(control_kind(control), system_of(control), group.name_of(real))
                for control in sorted(group.controls, key=lambda control: control_kind(control) == "empty")
                if (real := group.counterpart(control)) and control.score(self._objective, split)
            ]
            self._effects[key] = wording_effect(
                _wordings(group), controls, self._objective, split, self._measurer
            )
        return self._effects[key]

    def overlap_table(self, group: Wordings, split: Split = "dev") -> dict[str, dict[str, Overlap]]:
        """By wording and type, with the terms of the first seed."""
        return {name: trial_overlap(self.results, trial, split) for name, trial in group.by_wording.items()}

    def agreement(self, first: Wordings, second: Wordings) -> Agreement:
        """On dev, where a wording would be chosen."""
        effects = self.effect(first), self.effect(second)
        ours, theirs = ({wording.name: wording.mean for wording in effect.wordings} for effect in effects)
        return Agreement((first.name, second.name), effects, (ours, theirs), concordance(ours, theirs))

    @cached_property
    def mixable(self) -> list[Wordings]:
        """For each variant that tried several wordings, those around its best trial."""
        groups = [replace(group, real=_unmixed(group)) for group in self.groups]
        group_of = {trial.label: group for group in groups if len(group.real) > 1 for trial in group.real}
        best: dict[str, Wordings] = {}
        for trial in self.real.ranked:
            if group := group_of.get(trial.label):
                best.setdefault(group.variant, group)
        return [best[name] for name in self.results.study.variants if name in best]

    def proposal(self, group: Wordings) -> Proposal:
        if (key := group.real[0].trial.id) not in self._proposals:
            mix = propose_mix(_wordings(group), self._objective, self._measurer)
            variant = mix_variant(self.results, group, mix) if mix.changes else None
            self._proposals[key] = Proposal(group.name, mix, variant)
        return self._proposals[key]


def _wordings(group: Wordings) -> list[System]:
    return [system_of(trial, name) for name, trial in group.by_wording.items()]


def _unmixed(group: Wordings) -> list[TrialResult]:
    """An earlier mix was chosen on all of dev, so no document is held out from it."""
    return [
        trial
        for trial in group.real
        if trial.trial.variant == group.variant or not questions_of(trial).per_type
    ]


def propose_mixes(results: StudyResults) -> list[Proposal]:
    """A question per type, for each variant that has finished several wordings."""
    if not (analysis := StudyAnalysis(results)).mixable:
        raise LabError(
            "A mix needs two finished settings that differ only in their questions. "
            "Search a path such as model.questions.template, and run the study."
        )
    return [analysis.proposal(group) for group in analysis.mixable]


def study_systems(results: StudyResults, prefix: str = "", split: str = "dev") -> list[System]:
    """The settings that have finished all their seeds. A diagnostic is scored on dev only."""
    trials = marked(results).ranked
    if split != "dev":
        trials = [
            trial for trial in trials if not (control_kind(trial) and questions_of(trial).is_diagnostic)
        ]
    return [system_of(trial, prefix + trial.label) for trial in trials]


def compare_study(results: StudyResults, split: Split = "dev") -> Comparison:
    return compare(study_systems(results, split=split), results.study.objective, split)
