"""Which systems might be the best, and which are surely worse."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from lab.analysis.matches import MatchReader
from lab.analysis.measuring import Measurer
from lab.analysis.outputs import NO_KEYS, ReadKeys
from lab.analysis.systems import System
from lab.errors import LabError
from lab.scoring import merge_folds, significance
from lab.scoring.pooling import pool_seeds
from lab.scoring.samples import Sample
from lab.scoring.significance import ALPHA, Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

Interval = tuple[float, float]


@dataclass(frozen=True)
class Gap:
    """A system's mean minus another's: in a comparison, the best one's."""

    points: float
    interval: Interval  # 95%, for this pair alone
    p: float  # corrected for all the tests that were made with it
    is_significant: bool
    covers_seeds: bool  # if not, the test is of these trained models rather than of their settings

    @classmethod
    def of(cls, estimate: Estimate, corrected_p: float | None = None) -> "Gap":
        p, margin = estimate.p if corrected_p is None else corrected_p, estimate.margin()
        interval = max(-100.0, estimate.mean - margin), min(100.0, estimate.mean + margin)
        return cls(estimate.mean, interval, p, p < ALPHA, estimate.seeds > 1)


@dataclass(frozen=True)
class Standing:
    name: str
    scores: dict[int, float]  # by seed
    mean: float
    spread: float | None
    interval: Interval
    gap: Gap | None  # None for the best
    is_control: bool = False

    @classmethod
    def of(cls, system: System, sample: Sample, gap: Gap | None = None) -> "Standing":
        margin = significance.estimate(sample).margin()
        return cls(
            system.name,
            dict(zip(sample.seeds, sample.observed.tolist(), strict=True)),
            sample.mean,
            float(sample.observed.std(ddof=1)) if len(sample.seeds) > 1 else None,
            (max(0.0, sample.mean - margin), min(100.0, sample.mean + margin)),
            gap,
            system.is_control,
        )

    @property
    def is_worse(self) -> bool:
        return bool(self.gap and self.gap.is_significant and self.gap.points < 0)


@dataclass(frozen=True)
class Comparison:
    metric: str
    split: str
    chosen_on: str  # the split whose scores ordered the systems
    documents: int
    is_pooled: bool  # whether the seeds' variance is pooled over the systems
    systems: list[Standing]  # the best first

    @property
    def pairs(self) -> int:
        return len(self.systems) - 1

    @property
    def might_be_best(self) -> list[Standing]:
        return [system for system in self.systems if not system.is_worse and not system.is_control]

    @property
    def worse(self) -> list[Standing]:
        return [system for system in self.systems if system.is_worse and not system.is_control]

    def to_dataframe(self) -> "DataFrame":
        from pandas import DataFrame

        rows = []
        for system in self.systems:
            (low, high), gap = system.interval, system.gap
            row = {self.metric: system.mean, "spread": system.spread, "low": low, "high": high}
            if gap:
                row |= {
                    "gap": gap.points,
                    "gap_low": gap.interval[0],
                    "gap_high": gap.interval[1],
                    "p": gap.p,
                }
            rows.append(row | {"is_worse": system.is_worse})
        return DataFrame(rows, index=[system.name for system in self.systems])

    def _repr_html_(self) -> str:
        return str(self.to_dataframe().round(3).to_html(na_rep=""))


def compare(
    systems: Sequence[System],
    metric: str | None = None,
    split: str | None = None,
    gold: Path | str | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    keys: ReadKeys = NO_KEYS,
    measurer: Measurer | None = None,
) -> Comparison:
    """Intervals for each system, and tests against the best. Among runs, dev always chooses the best.

    `metric` defaults to the first run's objective, or else macro F1. Files of predictions need `gold`.
    """
    if not systems:
        raise LabError("There is no finished system to compare.")
    measurer = measurer or Measurer(MatchReader(Path(gold) if gold else None, on_note, keys))
    reader = measurer.reader
    records = filter(None, (reader.record(path) for system in systems for path in system.all_paths))
    metric = metric or next((record.settings["objective"] for record in records), "macro_f1")
    measured = measurer.measure(systems, metric, split)
    samples, split = [system.sample for system in measured], reader.split_name(systems, split)

    means, chosen_on = [sample.mean for sample in samples], split
    on_dev = [_dev_mean(system, metric, reader) for system in systems]
    if None not in on_dev:
        means, chosen_on = [mean or 0 for mean in on_dev], "dev"
    ranked = sorted(range(len(systems)), key=lambda place: -means[place])
    best = next((place for place in ranked if not systems[place].is_control), ranked[0])
    others = [place for place in ranked if place != best]
    rivals = [place for place in others if not systems[place].is_control]
    controls = [place for place in others if systems[place].is_control]

    real = [samples[place] for place in (best, *rivals)]
    gaps = dict(zip(rivals, gaps_to_best(real, is_observed_best=chosen_on == split), strict=True))
    control_gaps = [paired_gap(samples[place], samples[best], real) for place in controls]
    gaps |= dict(zip(controls, corrected_together(control_gaps), strict=True))
    return Comparison(
        metric,
        split,
        chosen_on,
        documents=len(measured[0].matches[0].texts),
        is_pooled=pool_seeds(real).freedom >= 1,
        systems=[Standing.of(systems[place], samples[place], gaps.get(place)) for place in (best, *others)],
    )


def gaps_to_best(samples: Sequence[Sample], is_observed_best: bool = True) -> list[Gap]:
    """Of all but the first, which is the best. One that other scores chose needs less correction."""
    best, *others = samples
    pool = pool_seeds(samples)
    estimates = [significance.gap(sample, best, pool) for sample in others]
    if not is_observed_best:
        return corrected_together(estimates)
    return list(map(Gap.of, estimates, significance.against_observed_best([gap.p for gap in estimates])))


def paired_gap(first: Sample, second: Sample, peers: Sequence[Sample] = ()) -> Estimate:
    """First minus second, with the seeds' variance pooled over these two and their peers."""
    return significance.gap(first, second, pool_seeds([first, second, *peers]))


def corrected_together(estimates: Sequence[Estimate]) -> list[Gap]:
    """By Holm's method."""
    return list(map(Gap.of, estimates, significance.holm([estimate.p for estimate in estimates])))


def _dev_mean(system: System, metric: str, reader: MatchReader) -> float | None:
    """As the runs recorded it. None for files, and for runs that lack the metric."""
    values = []
    for seed in system.seeds:
        if not (records := list(filter(None, map(reader.record, system.folds(seed))))):
            return None
        folds = [(record.dev, record.few_shot_types) for record in records]
        scores = merge_folds(folds) if len(folds) > 1 else records[0].dev
        if (value := getattr(scores, metric, None)) is None:
            return None
        values.append(value)
    return fmean(values)
