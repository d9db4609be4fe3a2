"""From what each system found to the samples that the tests work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from lab.analysis.matches import Matches, MatchReader, Pairs
from lab.analysis.systems import System
from lab.errors import LabError
from lab.scoring import Metric, find_metric
from lab.scoring.jackknife import Jackknife
from lab.scoring.samples import MatchCounts, Sample, ap_sample, f1_sample

_CUSTOM_GROUPS = 20  # a registered metric is called once for each group of documents that is left out


@dataclass(frozen=True)
class Measured:
    """One system on one metric and split."""

    matches: list[Matches]  # by seed
    sample: Sample
    by_type: dict[str, float]  # average precision if that is the metric, or else F1; the mean over seeds


class Measurer:
    """Measures each system once on each metric and split."""

    def __init__(self, reader: MatchReader | None = None) -> None:
        self.reader = reader or MatchReader()
        self._measured: dict[tuple[object, ...], Measured] = {}

    def measure(self, systems: Sequence[System], metric: str, split: str | None) -> list[Measured]:
        """On the same documents and gold, or else a LabError says why they don't compare."""
        found = find_metric(metric)
        keys = [(metric, split, system.seeds, *system.all_paths) for system in systems]
        for system, key, matches in zip(systems, keys, self.reader.read(systems, found, split), strict=True):
            if key not in self._measured:
                self._measured[key] = _measure(system.seeds, matches, found)
        return [self._measured[key] for key in keys]

    def samples(self, systems: Sequence[System], metric: str, split: str | None) -> list[Sample]:
        return [measured.sample for measured in self.measure(systems, metric, split)]


def gold_counts(matches: Matches, types: Sequence[str]) -> np.ndarray:
    """[documents, types]."""
    return _per_document(matches, types, only_found=False)


def match_counts(seeds: tuple[int, ...], by_seed: Sequence[Matches], types: Sequence[str]) -> MatchCounts:
    nothing = np.zeros(len(by_seed[0].texts), dtype=int)
    predicted = [
        np.stack([matches.types[name].predicted if name in matches.types else nothing for name in types], -1)
        for matches in by_seed
    ]
    correct = [_per_document(matches, types, only_found=True) for matches in by_seed]
    return MatchCounts(seeds, np.array(predicted), np.array(correct))


def _per_document(matches: Matches, types: Sequence[str], only_found: bool) -> np.ndarray:
    counts = np.zeros((len(matches.texts), len(types)), dtype=int)
    for column, name in enumerate(types):
        if of_type := matches.types.get(name):
            documents = of_type.gold_document[of_type.found] if only_found else of_type.gold_document
            counts[:, column] = np.bincount(documents, minlength=len(counts))
    return counts


def _measure(seeds: tuple[int, ...], by_seed: list[Matches], metric: Metric) -> Measured:
    first = by_seed[0]
    # A type that only the predictions have comes last, and counts only in micro F1.
    types = list(dict.fromkeys([*first.gold_types, *(name for matches in by_seed for name in matches.types)]))
    gold, counts = gold_counts(first, types), match_counts(seeds, by_seed, types)
    folds = np.array([first.types[name].fold if name in first.types else 0 for name in types])
    if metric.measure == "ap":
        rankings = [[matches.types[name].ranking() for name in first.gold_types] for matches in by_seed]
        scored = len(first.gold_types)
        sample = ap_sample(seeds, rankings, gold[:, :scored], folds[:scored])
        by_type = np.array(
            [[ranking.curve().average_precision for ranking in of_seed] for of_seed in rankings]
        )
    else:
        by_type = 200 * counts.correct.sum(1) / (gold + counts.predicted).sum(1).clip(min=1)
        if metric.measure == "f1":
            sample = f1_sample(gold, counts, metric.is_macro, folds)
        else:
            sample = _custom_sample(seeds, by_seed, metric, documents=int(gold.any(1).sum()))
    return Measured(by_seed, sample, dict(zip(first.gold_types, by_type.mean(0).tolist(), strict=False)))


def _custom_sample(
    seeds: tuple[int, ...], by_seed: Sequence[Matches], metric: Metric, documents: int
) -> Sample:
    keeps = Jackknife(len(by_seed[0].texts), _CUSTOM_GROUPS).keeps

    def values(pairs: Pairs) -> list[float | None]:
        kept = (list(compress(pairs, row)) for row in keeps)
        return [metric.compute([gold for gold, _ in part], [found for _, found in part]) for part in kept]

    # [seeds, folds, rows]; None becomes NaN
    table = np.array([[values(pairs()) for pairs in matches.pairs] for matches in by_seed], dtype=float)
    if np.isnan(table).any():
        raise LabError(f"The metric '{metric.name}' has no value for some of the runs or documents.")
    return Sample(seeds, table[..., 0] / table.shape[1], table[..., 1:].mean(1), documents)
