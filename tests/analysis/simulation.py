"""Wordings whose true scores are known. `python -m tests.analysis.simulation` prints the error rates."""

import numpy as np
from scipy.special import expit

from lab.analysis.mix import mix_of
from lab.analysis.wording import equality
from lab.scoring.samples import MatchCounts
from lab.scoring.significance import ALPHA
from tests.scoring.simulation import RARE, SOURCES, simulate

TYPES = ["A", "B", "C"]


def false_differences(studies, seeds, source="both", **options):
    """The share of studies in which 11 equal wordings are said to differ."""
    random = np.random.default_rng(0)
    p = [equality(simulate(random, seeds, source, systems=11, **options))[1] for _ in range(studies)]
    return float(np.mean(np.array(p) < ALPHA))


def simulated_mix(random, lead=0.0, by_run=0.3, seeds=5, wordings=11, documents=90):
    """Wording 0 is truly better for type A, and 1 for B, by `lead` in log odds. A run has luck by type."""
    gold = random.poisson(0.7 * random.gamma(1, 1, (documents, len(TYPES))))
    shared = random.normal(0, 0.5, (seeds, 1, 1)) + random.normal(0, 0.7, gold.shape)
    counts = {}
    for number in range(wordings):
        own = random.normal(0, by_run, (seeds, 1, len(TYPES))) + random.normal(0, 0.4, gold.shape)
        correct = random.binomial(gold, expit(shared + own + lead * (np.array([0, 1, -1]) == number)))
        predicted = correct + random.poisson(0.15, correct.shape)
        counts[f"w{number}"] = MatchCounts(tuple(range(seeds)), predicted, correct)
    return mix_of(gold, counts, TYPES, "macro_f1")


if __name__ == "__main__":
    import sys

    for name, options in [*((each, {"source": each}) for each in SOURCES), ("rare", {"rates": RARE})]:
        rates = [false_differences(400, seeds, **options) for seeds in (2, 3, 5)]
        sys.stdout.write(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |\n")
    for lead in 0, 0.5, 1, 1.5:
        random = np.random.default_rng(0)
        mixes = [simulated_mix(random, lead) for _ in range(200)]
        rows = [(each.tempting_gain, each.gain.points, 100 * each.is_worth_running) for each in mixes]
        sys.stdout.write(f"| {lead} | {' | '.join(f'{mean:.1f}' for mean in np.mean(rows, 0))} |\n")
