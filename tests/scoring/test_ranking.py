import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from lab.document import Document, Mention
from lab.errors import LabError
from lab.scoring import Ranking, Scores, merge_folds, rank_candidates, score

TEXT = "x" * 100


def documents(*mentions):
    return [Document("a", TEXT, mentions)]


def span(start, confidence=None, type="A"):
    return Mention(start, start + 1, type, confidence=confidence)


def scored(gold, candidates, few_shot_types=()):
    return score(gold, candidates, few_shot_types, rank_candidates(gold, candidates))


@given(
    rows=st.lists(st.tuples(st.booleans(), st.sampled_from([0.01, 0.2, 0.5, 0.9])), max_size=30),
    unreachable=st.integers(0, 3),
)
def test_average_precision_is_scikit_learns_with_unreachable_gold_missed(rows, unreachable):
    rows = [(True, 0.2), *rows]
    right = [span(start) for start, (is_right, _) in enumerate(rows) if is_right]
    gold = documents(*right, *(span(90 + extra) for extra in range(unreachable)))
    candidates = documents(*(span(start, confidence) for start, (_, confidence) in enumerate(rows)))
    expected = average_precision_score(*zip(*rows, strict=True)) * len(right) / (len(right) + unreachable)
    assert scored(gold, candidates).macro_ap == pytest.approx(100 * expected)


def test_without_confidences_average_precision_is_precision_times_recall():
    scores = scored(documents(span(0), span(1)), documents(span(1), span(2), span(3), span(4)))
    assert scores.macro_ap == pytest.approx(12.5)


def test_averages_cover_the_golds_types_and_need_a_ranking():
    gold, found = documents(span(0), span(0, type="B")), documents(span(0, 0.1), span(5, 0.9, "C"))
    scores = scored(gold, found, ["B"])
    assert (scores.macro_ap, scores.general_macro_ap, scores.few_shot_macro_ap) == (50, 100, 0)
    assert scores.types["C"].ap is None
    assert score(gold, found).macro_ap is None


def test_a_curve_has_a_point_wherever_recall_grows():
    gold = documents(span(0), span(1), span(2), span(3))
    found = documents(span(0, 0.75), span(7, 0.5), span(8, 0.25), span(1, 0.25), span(9, 0.125))
    curve = rank_candidates(gold, found).types["A"].curve()
    assert np.array([curve.thresholds, curve.precision, curve.recall]).T.tolist() == [
        [0.75, 100, 25],
        [0.25, 50, 50],
    ]
    assert curve.precision_at(np.array([10, 25, 30, 60])).tolist() == [100, 100, 50, 0]


@pytest.mark.parametrize("gold", [documents(span(0), span(1, type="Б"), span(2, type="C")), documents()])
def test_a_saved_ranking_gives_the_same_scores(tmp_path, gold):
    found, file = documents(span(0, 0.1), span(3, 0.7), span(1, 0.3, "Б")), tmp_path / "ranking.npz"
    rank_candidates(gold, found).save(file)
    assert score(gold, found, (), Ranking.load(file)) == scored(gold, found)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(LabError, match="damaged"):
        Ranking.load(file)


def test_merged_folds_score_each_type_as_it_was_while_few_shot():
    gold = documents(span(0), span(1), span(0, type="B"))
    first = scored(gold, documents(span(0, 0.9), span(0, 0.9, "B")), ["A"])
    second = scored(gold, documents(span(0, 0.9), span(1, 0.9), span(4, 0.9, "B")), ["B"])
    merged = merge_folds([(first, ["A"]), (second, ["B"])])
    assert merged == scored(gold, documents(span(0, 0.9), span(4, 0.9, "B")), ["A", "B"])
    assert Scores.model_validate_json(merged.model_dump_json()) == merged


def test_scores_show_as_a_table():
    scores = scored(documents(span(0, type="<b>")), documents(span(0, 0.9, "<b>")))
    table = scores.to_dataframe()
    assert list(table.index) == ["<b>", "micro", "macro", "general_macro"]
    assert (table.loc["macro", "ap"], table.loc["micro", "gold"]) == (100, 1)
    assert "&lt;b&gt;" in scores._repr_html_()
