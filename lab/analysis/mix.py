"""A question per type: choosing each type's wording, and checking the choice on what it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from lab.analysis.comparison import Gap
from lab.analysis.measuring import Measurer, gold_counts, match_counts
from lab.analysis.systems import System
from lab.errors import LabError
from lab.scoring import find_metric, significance
from lab.scoring.samples import MatchCounts, f1_sample
from lab.scoring.significance import ALPHA

FOLDS = 5


@dataclass(frozen=True)
class TypeChoice:
    """Scores are the type's mean F1 on all of dev, which flatters the highest."""

    mentions: int
    shared_f1: float
    highest: str  # the wording with the highest F1
    highest_f1: float
    is_taken: bool  # whether its lead over the shared wording is clear enough


@dataclass(frozen=True)
class Mix:
    metric: str
    shared: str  # the best single wording, which a type keeps unless it has a clearly better one
    types: dict[str, TypeChoice]
    tempting_gain: float  # of taking every type's highest and scoring it on the same runs and documents
    gain: Gap  # of the mix over the best single wording, both chosen on other documents and seeds
    is_worth_running: bool

    @property
    def changes(self) -> dict[str, str]:
        """The wording of each type that leaves the shared one."""
        return {name: choice.highest for name, choice in self.types.items() if choice.is_taken}


@dataclass(frozen=True)
class _Choice:
    shared: int
    highest: np.ndarray  # [types]
    is_taken: np.ndarray  # [types]
    f1: np.ndarray  # [wordings, types]

    @property
    def mixed(self) -> np.ndarray:
        return np.where(self.is_taken, self.highest, self.shared)


def propose_mix(wordings: Sequence[System], metric: str, measurer: Measurer | None = None) -> Mix:
    """From the dev predictions of systems that differ only in their questions, and have the same seeds.

    A mix is chosen and checked on F1: on `metric` if it is one, or else on the macro F1 of the same types.
    """
    if len(wordings) < 2 or len({wording.seeds for wording in wordings}) > 1:
        raise LabError("A mix needs at least two wordings, with the same seeds.")
    if (given := find_metric(metric)).measure != "f1":
        metric = given.twin
    matches = [measured.matches for measured in (measurer or Measurer()).measure(wordings, metric, "dev")]
    types = sorted({name for by_seed in matches for of_seed in by_seed for name in of_seed.types})
    counts = {
        wording.name: match_counts(wording.seeds, by_seed, types)
        for wording, by_seed in zip(wordings, matches, strict=True)
    }
    return mix_of(gold_counts(matches[0][0], types), counts, types, metric)


def mix_of(gold: np.ndarray, wordings: Mapping[str, MatchCounts], types: Sequence[str], metric: str) -> Mix:
    """`gold` is [documents, types]."""
    names = list(wordings)
    seeds = wordings[names[0]].seeds
    if (documents := int(gold.any(1).sum())) < FOLDS:
        raise LabError(f"Checking a mix needs the scored types in {FOLDS} dev documents, not {documents}.")
    # [predicted or correct, wordings, seeds, documents, types]
    counts = np.array([[wording.predicted, wording.correct] for wording in wordings.values()]).swapaxes(0, 1)
    is_micro = not find_metric(metric).is_macro
    held_out = np.zeros((2, *counts[:, 0].shape), dtype=int)  # the mix's counts, then the single wording's
    fold_of = _folds(gold)
    for fold in range(FOLDS):
        checked, others = fold_of == fold, fold_of != fold
        seen, unseen = counts[..., others, :], counts[..., checked, :]
        for seed in range(len(seeds)):
            # A lucky run is lucky on every document, so a seed has no say in its own choice either.
            other_seeds = [at for at in range(len(seeds)) if at != seed] or [seed]
            choice = _choose(gold[others], seen[:, :, other_seeds], is_micro)
            held_out[0, :, seed][:, checked] = _pick(unseen[:, :, seed], choice.mixed)
            held_out[1, :, seed][:, checked] = unseen[:, choice.shared, seed]
    final = _choose(gold, counts, is_micro)
    systems = [*held_out, _pick(counts, final.highest), counts[:, final.shared]]
    mixed, single, highest, shared = (
        f1_sample(gold, MatchCounts(seeds, predicted, correct), is_macro=not is_micro)
        for predicted, correct in systems
    )
    gain = Gap.of(significance.gap(mixed, single))
    return Mix(
        metric,
        names[final.shared],
        {
            types[at]: TypeChoice(
                int(gold[:, at].sum()),
                float(final.f1[final.shared, at]),
                names[final.highest[at]],
                float(final.f1[final.highest[at], at]),
                bool(final.is_taken[at]),
            )
            for at in np.flatnonzero(gold.any(0)).tolist()
        },
        significance.gap(highest, shared).mean,
        gain,
        bool(final.is_taken.any() and gain.is_significant and gain.points > 0 and gain.covers_seeds),
    )


def _folds(gold: np.ndarray) -> np.ndarray:
    """Documents are dealt out by their rarest type, so that every fold gets its share of each."""
    rarest = np.where(gold > 0, gold.sum(0), np.inf).min(1)
    return np.lexsort((gold.sum(1), rarest)).argsort() % FOLDS


def _pick(counts: np.ndarray, wording_of_type: np.ndarray) -> np.ndarray:
    """Each type's counts under its own wording. The wordings are on axis 1, and the types on the last."""
    return np.stack([counts[:, wording, ..., at] for at, wording in enumerate(wording_of_type)], -1)


def _choose(gold: np.ndarray, counts: np.ndarray, is_micro: bool) -> _Choice:
    predicted, correct = counts.sum(3)  # [wordings, seeds, types]
    both = gold.sum(0) + predicted
    by_seed = 200 * correct / both.clip(min=1)
    f1 = by_seed.mean(1)
    overall = (correct.sum(2) / both.sum(2).clip(min=1)).mean(1) if is_micro else f1.sum(1)
    shared = int(overall.argmax())
    highest = np.where(f1.max(0) > f1[shared], f1.argmax(0), shared)
    lead, seeds = f1.max(0) - f1[shared], by_seed.shape[1]
    # Each document's part in the lead, [seeds, documents, types]. Resampling in every fold would be slow.
    parts = _influence(gold, _pick(counts, highest)) - _influence(gold, counts[:, shared])
    variance = (parts.mean(0) ** 2).sum(0)
    if seeds > 1:
        noise = parts.var(0, ddof=1).sum(0) / seeds
        # Pooled over the wordings, since one pair's few seeds may agree by chance.
        by_seeds = 2 * (by_seed - by_seed.mean(0)).var(1, ddof=1).sum(0) / (len(f1) - 1) / seeds
        variance = (variance - noise).clip(min=0) + np.maximum(by_seeds, noise)
    needed = ndtri(1 - ALPHA / (len(f1) - 1)) * np.sqrt(variance)  # the highest won among all the rivals
    # One document alone would show no variance, whatever the lead.
    return _Choice(shared, highest, (lead > needed) & ((gold > 0).sum(0) > 1), f1)


def _influence(gold: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How a type's F1 moves with each document's weight."""
    predicted, correct = counts
    both = gold + predicted
    total = both.sum(1, keepdims=True).clip(min=1)
    return 200 * (correct - both * correct.sum(1, keepdims=True) / total) / total
