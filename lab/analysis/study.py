"""Handing a study's runs to the analyses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import pstdev

from lab.analysis import families
from lab.analysis.comparison import Comparison, compare
from lab.analysis.concordance import Concordance, concordance
from lab.analysis.families import Family, Wordings, control_kind, marked, settings_of, variant_name
from lab.analysis.mix import propose_mix
from lab.analysis.mix_variant import Proposal, mix_variant
from lab.analysis.outputs import Outputs, outputs_of_run
from lab.analysis.systems import System
from lab.analysis.wording import Control, WordingEffect, wording_effect
from lab.corpus import Corpus, load_corpus
from lab.errors import LabError
from lab.study.results import Split, StudyResults, TrialResult, objective_of, rank
from lab.study.space import short_path

_LEAST_TRIALS_TO_WEIGH = 6


@dataclass(frozen=True)
class Agreement:
    """Of two variants over the same wordings."""

    names: tuple[str, str]
    effects: tuple[WordingEffect, WordingEffect]
    scores: tuple[dict[str, float], dict[str, float]]
    concordance: Concordance


class StudyAnalysis:
    """A study's analyses, each made once. A method raises a LabError where the runs can't support it."""

    def __init__(self, results: StudyResults) -> None:
        self.results = marked(results)
        self.real = families.without_controls(self.results)
        self.families = families.families(self.results)
        self._comparisons: dict[tuple[str, ...], Comparison] = {}
        self._effects: dict[tuple[str, Split], WordingEffect] = {}
        self._proposals: dict[str, Proposal] = {}

    @cached_property
    def groups(self) -> list[Wordings]:
        return families.wording_groups(self.results)

    def differs_in(self, split: str) -> bool:
        return len({record.data.get(split) for each in self.results.ranked for record in each.records}) > 1

    def overall(self, split: Split = "dev") -> Comparison:
        """Of all the settings, or where they fall into families, of the best of each."""
        if len(self.families) < 2:
            return self._compare(self.real, split)
        bests = [each.results.ranked[0] for each in self.families]
        return self._compare(replace(self.real, trials=bests), split)

    def within(self, family: Family, split: Split = "dev") -> Comparison:
        """Its name says the variant, so the labels needn't."""
        comparison = self._compare(family.results, split)
        prefixes = {f"{variant_name(self.results, each.trial.variant)}: " for each in family.results.ranked}
        prefix = prefixes.pop() if len(prefixes) == 1 else ""
        systems = [replace(each, name=each.name.removeprefix(prefix)) for each in comparison.systems]
        return replace(comparison, systems=systems)

    def _compare(self, results: StudyResults, split: Split) -> Comparison:
        if (key := (split, *(each.trial.id for each in results.ranked))) not in self._comparisons:
            self._comparisons[key] = compare_study(results, split)
        return self._comparisons[key]

    def effect(self, group: Wordings, split: Split = "dev") -> WordingEffect:
        if (key := (group.real[0].trial.id, split)) not in self._effects:
            controls = [
                Control(control_kind(each) or "", _system(each, each.label), group.name_of(own))
                for each in sorted(group.controls, key=lambda each: control_kind(each) == "empty")
                if (own := group.counterpart(each))
            ]
            wordings = [_system(each, name) for name, each in group.by_wording.items()]
            self._effects[key] = wording_effect(wordings, controls, self.results.study.objective, split)
        return self._effects[key]

    def agreement(self, first: Wordings, second: Wordings) -> Agreement:
        """On dev, where a wording would be chosen."""
        effects = self.effect(first), self.effect(second)
        ours, theirs = ({each.name: each.mean for each in effect.wordings} for effect in effects)
        return Agreement((first.name, second.name), effects, (ours, theirs), concordance(ours, theirs))

    @cached_property
    def mixable(self) -> list[Wordings]:
        """For each variant that tried several wordings, those around its best trial."""
        best: dict[str, Wordings] = {}
        candidates = [replace(each, real=self._unmixed(each)) for each in self.groups]
        for trial in rank(
            self.results.study, (each for its in candidates if its.real[1:] for each in its.real)
        ):
            group = next(each for each in candidates if any(trial is its for its in each.real))
            best.setdefault(group.variant, group)
        return [best[name] for name in self.results.study.variants if name in best]

    def _unmixed(self, group: Wordings) -> list[TrialResult]:
        """An earlier mix was chosen on all of dev, so no document is held out from it."""
        return [
            each
            for each in group.real
            if each.trial.variant == group.variant or not families.questions_of(self.results, each).per_type
        ]

    def proposal(self, group: Wordings) -> Proposal:
        if (key := group.real[0].trial.id) not in self._proposals:
            wordings = [_system(each, name) for name, each in group.by_wording.items()]
            mix = propose_mix(wordings, self.results.study.objective)
            variant = mix_variant(self.results, group, mix) if mix.changes else None
            self._proposals[key] = Proposal(group.name, mix, variant)
        return self._proposals[key]


def propose_mixes(results: StudyResults) -> list[Proposal]:
    """A question per type, for each variant that has finished several wordings."""
    if not (evidence := StudyAnalysis(results)).mixable:
        raise LabError(
            "A mix needs two finished settings that differ only in their questions. "
            "Search a path such as model.questions.template, and run the study."
        )
    return [evidence.proposal(each) for each in evidence.mixable]


def _system(trial: TrialResult, name: str) -> System:
    return System(name, {run.seed: run.folder.path for run in trial.runs})


def study_systems(results: StudyResults, prefix: str = "") -> list[System]:
    """The settings that have finished all their seeds."""
    return [_system(each, prefix + each.label) for each in marked(results).ranked]


def compare_study(results: StudyResults, split: Split = "dev") -> Comparison:
    return compare(study_systems(results), results.study.objective, split)


def trial_corpus(results: StudyResults, trial: TrialResult, at: int = 0) -> Corpus:
    """Of one of its runs, since an episode differs by seed.

    Found through the study file: the path in a run's record is stale once the workspace moves.
    """
    settings = settings_of(results, trial, trial.runs[at].seed)
    with suppress(LabError):
        if (corpus := load_corpus(settings.data, seed=settings.seed)).digests == trial.records[at].data:
            return corpus
    raise LabError("The corpus that the runs read is not at data.path.")


def trial_outputs(trial: TrialResult, split: Split, results: StudyResults | None = None) -> Outputs:
    """Its seeds, pooled. Given the study's `results`, each also gets its training set."""
    runs = [outputs_of_run(run.folder, split) for run in trial.runs]
    if results:
        runs = [each.with_corpus(trial_corpus(results, trial, at)) for at, each in enumerate(runs)]
    return Outputs.pool(runs)


def path_importances(results: StudyResults) -> Sequence[tuple[str, float]]:
    """For each variant that varied several paths over enough trials. Only then is Optuna needed."""
    study, shares = results.study, []
    for name, variant in study.variants.items():
        scored = [
            (each.trial, objective_of(study, each) or 0)
            for each in results.ranked
            if each.trial.variant == name
        ]
        varied = [
            path for path in variant.space if len({repr(trial.values[path]) for trial, _ in scored}) > 1
        ]
        if (
            len(varied) < 2
            or len(scored) < _LEAST_TRIALS_TO_WEIGH
            or not pstdev(score for _, score in scored)
        ):
            continue
        try:
            from lab.study.search import importances

            weighed = importances(variant, scored)
        except ImportError as error:
            raise LabError(f"They need Optuna and scikit-learn: {error}") from error
        has_others = any(each.trial.variant != name for each in results.ranked)
        prefix = f"{variant_name(results, name)}: " * has_others
        shares += [(prefix + short_path(path, variant.space), share) for path, share in weighed.items()]
    return shares
