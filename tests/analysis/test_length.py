import pytest

from lab.analysis.length import SizedWording, length_share
from tests.scoring.simulation import by_seeds_alone


def wording(label, pieces, score):
    return SizedWording(label, pieces, by_seeds_alone([score - 1, score, score + 1]))


def test_a_control_of_another_length_is_scaled_by_pieces():
    plain, padded = wording("definition", 20, 35), wording("padded", 80, 29)
    found = length_share(plain, wording("examples", 50, 30), [(padded, plain)])
    assert (found.from_length.points, found.rest.points) == pytest.approx((3, 2)) and not found.is_matched


def test_a_control_that_adds_little_says_nothing_of_a_long_question():
    plain = wording("definition", 20, 35)
    assert length_share(plain, wording("examples", 80, 30), [(wording("padded", 25, 34), plain)]) is None
