"""What size of gap a study's design can show."""

import numpy as np
from scipy.special import stdtrit

from lab.scoring.pooling import most_pooled_freedom
from lab.scoring.significance import ALPHA

_POWER = 0.8
_HOPELESS_DEVIATIONS = 8


def detectable_gap(settings: int, seeds: int, deviation: float = 1.0, folds: int = 1) -> float | None:
    """The true gap to the best that is found at least four times in five. None if there is nothing to test.

    `deviation` is that of a setting's score over seeds. Chance in the documents comes on top.
    """
    if settings < 2 or seeds < 2:
        return None
    own_freedom = (seeds - 1) * max(1, folds)
    freedom = own_freedom + most_pooled_freedom(settings, own_freedom)
    # Bonferroni's bound, which is a little stricter than the test itself.
    critical_t = -stdtrit(freedom, ALPHA / (settings * (settings - 1)))
    return float((critical_t + stdtrit(freedom, _POWER)) * deviation * np.sqrt(2 / seeds))


def describe_power(settings: int, seeds: int, deviation: float | None = None, folds: int = 1) -> str:
    """In a sentence or two. `deviation` is None until some settings have finished."""
    if settings < 2:
        return "With one setting, there is no gap to show."
    if (multiple := detectable_gap(settings, seeds, folds=folds)) is None:
        return "One seed can show nothing: a better setting can't be told from a luckier run. Use 5 seeds."
    if deviation:
        size = f"{multiple * deviation:.1f} points, as scores vary by {deviation:.1f} from seed to seed"
    else:
        size = f"{multiple:.1f} points for each point by which scores vary from seed to seed"
    if multiple > _HOPELESS_DEVIATIONS:
        return (
            f"With {settings} settings, {seeds} seeds can show next to nothing: "
            f"a gap would have to be {size}. Use 5 seeds."
        )
    return (
        f"With {settings} settings and {seeds} seeds, the study will probably show a gap of {size}. "
        "A small dev set needs a larger gap."
    )
