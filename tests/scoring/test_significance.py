from itertools import compress

import numpy as np
import pytest
from scipy import stats

from lab.analysis.comparison import gaps_to_best
from lab.document import Document, Mention
from lab.errors import LabError
from lab.scoring import rank_candidates
from lab.scoring.jackknife import Jackknife
from lab.scoring.pooling import pool_seeds
from lab.scoring.power import describe_power, detectable_gap
from lab.scoring.samples import MatchCounts, f1_sample
from lab.scoring.significance import against_observed_best, contrast, gap, holm
from tests.scoring.simulation import (
    DEVIATIONS,
    RARE,
    by_seeds_alone,
    family_wise_error,
    power,
    simulate,
    simulate_scores,
)


@pytest.mark.parametrize(
    ("simulator", "options"),
    [
        (simulate, {"seeds": 2, "source": "seeds"}),
        (simulate, {"seeds": 3, "source": "both", "rates": RARE}),
        (simulate, {"seeds": 1, "source": "documents"}),
        (simulate_scores, {"seeds": 5, "deviations": DEVIATIONS["equal"]}),
        (simulate_scores, {"seeds": 5, "deviations": DEVIATIONS["one 5 times the rest"]}),
        (simulate_scores, {"seeds": 3, "deviations": DEVIATIONS["from 1 to 7"], "folds": (2, 1, 1)}),
    ],
)
def test_among_equal_systems_one_study_in_twenty_at_most_calls_any_worse(simulator, options):
    assert 0 < family_wise_error(150, simulator, **options) < 0.05 + 2 * (0.05 * 0.95 / 150) ** 0.5


def test_a_gap_of_14_among_11_settings_is_found_19_times_in_20():
    assert power(100, simulate_scores, 5, DEVIATIONS["equal"], lead=14) >= 0.95


def test_the_gap_that_a_plan_promises_is_found_four_times_in_five_and_not_much_more():
    assert 0.8 < power(60, simulate_scores, 5, DEVIATIONS["equal"], lead=detectable_gap(11, 5, 3.5)) < 0.97
    assert f"{detectable_gap(11, 5, 3.5):.1f} points" in describe_power(11, 5, 3.5)
    assert "2 seeds can show next to nothing" in describe_power(11, 2)
    assert "One seed can show nothing" in describe_power(11, 1)


def test_for_two_systems_where_documents_add_nothing_it_is_the_paired_t_test():
    first, second = [70, 78, 62, 75], [69, 76, 61.5, 73]
    [found] = gaps_to_best([by_seeds_alone(first), by_seeds_alone(second)])
    expected = stats.ttest_rel(second, first)
    assert found.p == pytest.approx(expected.pvalue, rel=1e-3)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_a_setting_that_diverges_is_not_pooled_with_the_rest():
    samples = simulate_scores(np.random.default_rng(0), 5, [1] * 10 + [30])
    assert pool_seeds(samples[:10]).freedom > 5 > 2 * pool_seeds(samples).freedom
    *steady, wild = (found.interval[1] - found.points for found in gaps_to_best(samples))
    assert np.median(steady) < 5 and wild > 15


def test_a_system_in_several_pairs_brings_its_seeds_luck_once():
    samples = simulate_scores(np.random.default_rng(0), 5, [1] * 6)
    first, second, third, pool = *samples[:3], pool_seeds(samples)
    repeated = contrast([first, second, first, third], [0.5, -0.5, 0.5, -0.5], pool)
    assert repeated == contrast([first, second, third], [1, -0.5, -0.5], pool)


def test_seeds_that_differ_are_not_paired():
    found = gap(by_seeds_alone([70, 78, 62]), by_seeds_alone([69, 77, 61, 69]))
    assert found.mean == 1 and found.p > 0.5


def test_corrections():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    # Tukey's table has a range of 3.314 for three means at 5%.
    p = 2 * stats.norm.sf(3.314 / 2**0.5)
    assert against_observed_best([0.3, p]) == pytest.approx([0.3, 0.05], abs=1e-3)


def test_leaving_out_a_types_only_document_averages_the_rest():
    gold = np.array([[1, 1], [1, 0], [0, 0], [0, 0]])
    perfect = MatchCounts((1,), gold[None], gold[None])
    assert (f1_sample(gold, perfect, is_macro=True).left_out == 100).all()
    with pytest.raises(LabError, match="at least 2 documents, not 1"):
        f1_sample(gold[:, 1:], MatchCounts((1,), gold[None, :, 1:], gold[None, :, 1:]), is_macro=True)


def test_the_jackknifes_average_precision_is_that_of_the_remaining_documents():
    random, gold, found = np.random.default_rng(0), [], []
    for id in "abcdefg":
        for side, share in (gold, 0.3), (found, 0.7):
            starts = np.flatnonzero(random.random(20) < share).tolist()
            mentions = (Mention(at, at + 1, "A", confidence=random.integers(1, 9) / 10) for at in starts)
            side.append(Document(id, "x" * 20, tuple(mentions)))
    document = np.array([place for place, truth in enumerate(gold) for _ in truth.mentions])
    jackknife = Jackknife(len(gold), most_groups=4)
    precision = jackknife.precision_at_gold(rank_candidates(gold, found).types["A"], document)
    for keeps, row in zip(jackknife.keeps, precision, strict=True):
        ranking = rank_candidates(list(compress(gold, keeps)), list(compress(found, keeps)))
        assert row[keeps[document]].mean() == pytest.approx(ranking.types["A"].curve().average_precision)
