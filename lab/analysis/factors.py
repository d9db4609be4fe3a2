"""What each searched factor does to the score: the template, N, a definition with or without examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from statistics import pstdev

from lab.analysis.comparison import Gap, corrected_together
from lab.analysis.labels import ignored_paths, variant_name
from lab.analysis.trials import QUESTIONS, questions_of
from lab.errors import LabError
from lab.scoring.pooling import pool_seeds
from lab.scoring.samples import Sample
from lab.scoring.significance import contrast
from lab.study.results import StudyResults, TrialResult, objective_of
from lab.study.space import as_text, short_path

ADDED_SLOT = "added slot"
_TEMPLATE = f"{QUESTIONS}.template"
_MOST_LEVELS = 20  # a path with more is a range, whose trials don't pair up
_LEAST_TRIALS_TO_WEIGH, _LEAST_PATHS_TO_WEIGH = 6, 3


@dataclass(frozen=True)
class FactorEffect:
    """One level minus another, as the mean over the pairs of settings that differ in nothing else."""

    factor: str  # a searched path's short name, or ADDED_SLOT for a template with one more slot
    level: str
    reference: str
    pairs: int
    gap: Gap


def factor_effects(trials: Sequence[TrialResult], samples: Sequence[Sample]) -> list[FactorEffect]:
    """Each level against the first that was tried. The p-values are corrected together by Holm's method."""
    values = [_read_values(trial) for trial in trials]

    def differ_only_in(path: str, first: int, second: int) -> bool:
        shared = values[first].keys() & values[second].keys() - {path}
        same_variant = trials[first].trial.variant == trials[second].trial.variant
        return same_variant and all(values[first][key] == values[second][key] for key in shared)

    paths = list(dict.fromkeys(path for trial in trials for path in trial.trial.values))
    pool, rows, estimates = pool_seeds(samples), [], []
    for path in paths:
        by_level: dict[str, list[int]] = defaultdict(list)
        for place, of_trial in enumerate(values):
            if path in of_trial:
                by_level[of_trial[path]].append(place)
        if not 1 < len(by_level) <= _MOST_LEVELS:
            continue
        first, *others = by_level
        questions = [(short_path(path, paths), level, first) for level in others]
        if path == _TEMPLATE:
            questions += _added_slots({level: trials[places[0]] for level, places in by_level.items()})
        for factor, level, reference in questions:
            pairs = [
                pair for pair in product(by_level[level], by_level[reference]) if differ_only_in(path, *pair)
            ]
            if pairs:
                paired = [samples[place] for pair in pairs for place in pair]
                estimates.append(contrast(paired, [1 / len(pairs), -1 / len(pairs)] * len(pairs), pool))
                rows.append((factor, level, reference, len(pairs)))
    return [FactorEffect(*row, gap) for row, gap in zip(rows, corrected_together(estimates), strict=True)]


def _read_values(trial: TrialResult) -> dict[str, str]:
    ignored = ignored_paths(trial)
    return {path: as_text(value) for path, value in trial.trial.values.items() if path not in ignored}


def _added_slots(templates: dict[str, TrialResult]) -> Iterator[tuple[str, str, str]]:
    """Such as a definition with examples, against the definition alone and against the examples alone."""
    members = {level: questions_of(trial).members() for level, trial in templates.items()}
    slots = {level: set(wordings[0].slots) for level, wordings in members.items() if len(wordings) == 1}
    for fuller, plainer in permutations(slots, 2):
        if (
            len(slots[plainer]) > 1
            and slots[fuller] > slots[plainer]
            and len(slots[fuller] - slots[plainer]) == 1
        ):
            yield ADDED_SLOT, fuller, plainer


def path_importances(results: StudyResults) -> Sequence[tuple[str, float]]:
    """For each variant that varied several paths over enough trials. Only then is Optuna needed."""
    study, shares = results.study, []
    for name, variant in study.variants.items():
        trials = [trial for trial in results.ranked if trial.trial.variant == name]
        scores = [objective_of(study, trial) or 0 for trial in trials]
        varied = [
            path for path in variant.space if len({repr(trial.trial.values[path]) for trial in trials}) > 1
        ]
        if len(varied) < _LEAST_PATHS_TO_WEIGH or len(trials) < _LEAST_TRIALS_TO_WEIGH or not pstdev(scores):
            continue
        try:
            from lab.study.search import importances

            weighed = importances(
                variant, [(trial.trial, score) for trial, score in zip(trials, scores, strict=True)]
            )
        except ImportError as error:
            raise LabError(f"They need Optuna and scikit-learn: {error}") from error
        prefix = f"{variant_name(results, name)}: " if len(trials) < len(results.ranked) else ""
        shares += [(prefix + short_path(path, variant.space), share) for path, share in weighed.items()]
    return shares
