"""Whether one wording's gain over another comes from the mentions that the questions give away.

Recall and average precision are both means over the gold mentions: of being found, and of the precision at
which each is found. So either splits exactly between groups of mentions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from lab.analysis.comparison import Gap, paired_gap
from lab.analysis.matches import Matches
from lab.analysis.overlap import WITHOUT_TERM
from lab.scoring import Metric
from lab.scoring.jackknife import Jackknife
from lab.scoring.samples import Sample, weighted_sum

ALL = "all"
Groups = Mapping[str, np.ndarray]  # which of the gold mentions, in the order of `gold_quotes`, each holds


@dataclass(frozen=True)
class GroupGain:
    mentions: int  # the mean over seeds, whose supports differ
    first: float
    second: float
    gap: Gap


@dataclass(frozen=True)
class OverlapGain:
    measure: Literal["ap", "recall"]
    groups: dict[str, GroupGain]  # without those that fewer than two documents hold
    from_overlap: Gap | None  # the gain on all mentions, minus the gain on those without a term


def gold_quotes(matches: Matches) -> list[tuple[str, str]]:
    """Each gold mention's type and text."""
    return [
        (name, " ".join(matches.texts[document][start:end] for start, end in fragments or [whole]))
        for name in matches.gold_types
        for document, *whole, fragments in matches.types[name].gold
    ]


def overlap_gain(
    systems: Sequence[Sequence[Matches]], groups: Mapping[int, Groups], metric: Metric
) -> OverlapGain:
    """Of the first system over the second. Any others lend their seeds' variance.

    Each system has its matches by seed, and `groups` has those of the same seeds.
    """
    gold = systems[0][0]
    document = np.concatenate([gold.types[name].gold_document for name in gold.gold_types])
    by_seed = [{ALL: np.ones(len(document), dtype=bool), **of_seed} for of_seed in groups.values()]
    documents = {name: min(len(set(document[of_seed[name]])) for of_seed in by_seed) for name in by_seed[0]}
    names = [name for name, count in documents.items() if count > 1]
    members = [np.stack([of_seed[name] for name in names], -1) for of_seed in by_seed]  # [mentions, groups]

    samples: dict[str, list[Sample]] = {name: [] for name in names}
    for system in systems:
        # [seeds, rows, folds, groups]
        shares = np.array([_shares(*of_seed, metric) for of_seed in zip(system, members, strict=True)])
        for column, name in enumerate(names):
            by_fold, left_out = shares[:, 0, :, column], shares[:, 1:, :, column].sum(-1)
            samples[name].append(Sample(tuple(groups), by_fold, left_out, documents[name]))

    def gain(of_systems: Sequence[Sample]) -> Gap:
        return Gap.of(paired_gap(of_systems[0], of_systems[1], of_systems))

    gains = {
        name: GroupGain(
            mentions=round(fmean(of_seed[name].sum() for of_seed in by_seed)),
            first=samples[name][0].mean,
            second=samples[name][1].mean,
            gap=gain(samples[name]),
        )
        for name in names
    }
    from_overlap = None
    if WITHOUT_TERM in samples:
        pairs = zip(samples[ALL], samples[WITHOUT_TERM], strict=True)
        from_overlap = gain([weighted_sum(pair, [1, -1]) for pair in pairs])
    return OverlapGain("ap" if metric.measure == "ap" else "recall", gains, from_overlap)


def _shares(matches: Matches, members: np.ndarray, metric: Metric) -> np.ndarray:
    """Each fold's part of each group's mean, [rows of the jackknife, folds, groups].

    Under a macro average a mention weighs less the more its type has, so that the whole is that average.
    """
    jackknife, start = Jackknife(len(matches.texts)), 0
    credit = np.zeros((len(jackknife.keeps), len(matches.pairs), members.shape[1]))
    weight = np.zeros((len(jackknife.keeps), 1, members.shape[1]))
    for name in matches.gold_types:
        of_type = matches.types[name]
        in_group, start = members[start : start + len(of_type.gold)], start + len(of_type.gold)
        weights = jackknife.keeps[:, of_type.gold_document].astype(float)  # [rows, mentions]
        if metric.is_macro:
            weights /= weights.sum(1, keepdims=True).clip(min=1)
        if metric.measure == "ap":
            earned = jackknife.precision_at_gold(of_type.ranking(), of_type.gold_document)
        else:
            earned = 100.0 * of_type.found
        credit[:, of_type.fold] += (weights * earned) @ in_group
        weight[:, 0] += weights @ in_group
    return credit / weight.clip(min=1e-12)
