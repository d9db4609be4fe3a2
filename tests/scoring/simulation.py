"""Studies whose true gaps are known. `python -m tests.scoring.simulation` prints their error rates."""

import numpy as np
from scipy.special import expit

from lab.analysis.comparison import gaps_to_best
from lab.scoring.samples import MatchCounts, Sample, f1_sample

COMMON, RARE = (2.0, 2.0, 1.0), (0.6, 0.2, 1.0)  # mentions of three types in a document
SOURCES = {  # standard deviations of the log odds of a hit: for a run, and for a system on a document
    "seeds": (0.5, 0.0),
    "documents": (0.0, 1.0),
    "both": (0.15, 0.6),
    "neither": (0.0, 0.0),
}
DEVIATIONS = {  # of 11 settings' scores over seeds
    "equal": [3.5] * 11,
    "from 1 to 7": np.linspace(1, 7, 11),
    "one 3 times the rest": [3] + [1] * 10,
    "one 5 times the rest": [5] + [1] * 10,
    "five 4 times the rest": [4] * 5 + [1] * 6,
}


def simulate(random, seeds, source, systems=2, lead=0.0, rates=COMMON, documents=90):
    """Mention by mention. Only the first system is better, by `lead`. A seed also moves all alike."""
    by_run, by_document = SOURCES[source]
    shape = (documents, len(rates))
    # Rare types come in bursts: a few documents hold most of their mentions.
    gold = random.poisson(rates * random.gamma(*((0.15, 1 / 0.15) if rates == RARE else (2, 0.5)), shape))
    shared = 0.5 + random.normal(0, 0.5, (seeds, 1, 1)) + random.normal(0, 0.5, shape)
    samples = []
    for number in range(systems):
        own = random.normal(0, by_run, (seeds, 1, 1)) + random.normal(0, by_document, (documents, 1))
        correct = random.binomial(gold, expit(shared + own + lead * (number == 0)))
        spurious = random.poisson(0.2 * np.array(rates), correct.shape)
        counts = MatchCounts(tuple(range(seeds)), correct + spurious, correct)
        samples.append(f1_sample(gold, counts, is_macro=True))
    return samples


def by_seeds_alone(scores):
    """From [seeds], or from [seeds, folds]."""
    by_fold = np.array(scores, dtype=float).reshape(len(scores), -1)
    return Sample(tuple(range(len(scores))), by_fold, np.tile(by_fold.sum(1)[:, None], 50), documents=50)


def simulate_scores(random, seeds, deviations, lead=0.0, folds=(1,)):
    """Score by score. `folds` gives each type fold's share of the variance."""
    shares = np.sqrt(np.array(folds) / sum(folds))
    shared = random.normal(10, 2, (seeds, 1))
    return [
        by_seeds_alone(
            shared + random.normal(0, deviation * shares, (seeds, len(folds))) + ahead / len(folds)
        )
        for deviation, ahead in zip(deviations, [lead] + [0] * (len(deviations) - 1), strict=True)
    ]


def called_worse(studies, simulator, *arguments, **options):
    """Which systems are called worse than the best, [studies, systems]."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(studies):
        samples = simulator(random, *arguments, **options)
        order = np.argsort([-sample.mean for sample in samples])
        gaps = gaps_to_best([samples[place] for place in order])
        verdicts.append(np.array([False, *(gap.is_significant for gap in gaps)])[np.argsort(order)])
    return np.array(verdicts)


def family_wise_error(*arguments, **options):
    return called_worse(*arguments, **options).any(1).mean()


def power(*arguments, **options):
    return called_worse(*arguments, **options)[:, 1:].mean()


if __name__ == "__main__":
    import sys

    def row(name, rate, *arguments, **options):
        simulator, *arguments = arguments
        rates = [rate(1000, simulator, seeds, *arguments, **options) for seeds in (2, 3, 5)]
        sys.stdout.write(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |\n")

    for name, deviations in DEVIATIONS.items():
        row(name, family_wise_error, simulate_scores, deviations)
    for name in "equal", "one 3 times the rest":
        row(f"{name}, 3 unequal folds", family_wise_error, simulate_scores, DEVIATIONS[name], folds=(2, 1, 1))
    row("documents", family_wise_error, simulate, "documents", systems=11)
    row("both, with rare types", family_wise_error, simulate, "both", systems=11, rates=RARE)
    row("two settings", family_wise_error, simulate, "both")
    row("power", power, simulate_scores, DEVIATIONS["equal"], lead=14)
    row("power, 3 folds", power, simulate_scores, DEVIATIONS["equal"], lead=14, folds=(2, 1, 1))
