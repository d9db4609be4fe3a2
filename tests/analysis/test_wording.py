import numpy as np
import pytest
from scipy.stats import spearmanr, ttest_rel

from lab.analysis.concordance import concordance
from lab.analysis.wording import equality
from lab.errors import LabError
from tests.analysis.simulation import false_differences
from tests.scoring.simulation import by_seeds_alone, simulate


def test_for_two_wordings_it_is_the_paired_t_test():
    first, second = [50.0, 58, 43, 61, 55], [48.0, 57, 43.5, 57, 52]
    assert equality([by_seeds_alone(first), by_seeds_alone(second)])[1] == pytest.approx(
        ttest_rel(first, second).pvalue
    )


def test_what_a_seed_does_to_all_wordings_is_no_difference():
    assert equality([by_seeds_alone([40, 60, 50]) for _ in range(3)]) == (0, 1)


@pytest.mark.parametrize("source", ["seeds", "documents"])
def test_equal_wordings_seldom_differ(source):
    assert false_differences(100, 5, source) <= 0.09


def test_one_better_wording_among_many_is_found():
    assert equality(simulate(np.random.default_rng(0), 5, "both", systems=11, lead=0.8))[1] < 0.001


def test_the_correlation_is_spearmans_with_ties():
    first, second = [1, 2, 2, 4, 5, 7, 9], [2, 1, 4, 3, 7, 7, 8]
    found = concordance(
        dict(zip("abcdefg", first, strict=True)), dict(zip("gfedcba", second[::-1], strict=True))
    )
    assert found.correlation == pytest.approx(spearmanr(first, second).statistic)
    assert found.interval[0] < found.correlation < found.interval[1] < 1


def test_equal_orders_are_two_of_all_the_shuffles():
    scores = dict(zip("abcde", range(5), strict=True))
    found = concordance(scores, scores | {"only here": 9})
    assert found.p == pytest.approx(2 / 120, abs=0.003) and found.is_significant
    assert found.interval[0] < 0.5 and found.interval[1] == pytest.approx(1)
    for other, message in ({"a": 1}, "needs 5 shared wordings"), (dict.fromkeys(scores, 3), "no order"):
        with pytest.raises(LabError, match=message):
            concordance(scores, other)
