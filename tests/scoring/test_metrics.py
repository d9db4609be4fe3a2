import pytest
from pydantic import TypeAdapter, ValidationError

from lab.document import Document, Mention
from lab.errors import LabError
from lab.scoring import METRICS, Objective, Scores, merge_folds, register_metric, score

GOLD = [Document("a", "one two", (Mention(0, 3, "A"), Mention(4, 7, "B"))), Document("b", "unannotated")]
FOUND = [Document("a", "one two", (Mention(0, 3, "B"),))]


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(METRICS, "_entries", dict(METRICS))


def test_a_registered_metric_is_scored_stored_and_allowed_as_an_objective():
    with pytest.raises(ValidationError, match="'span_recall' is not allowed"):
        TypeAdapter(Objective).validate_python("span_recall")

    @register_metric("span_recall")
    def span_recall(gold, predicted):
        [truth], [found] = ([{m.spans for m in d.mentions} for d in side] for side in (gold, predicted))
        return 100 * len(truth & found) / len(truth)

    scores = score(GOLD, FOUND)
    assert scores.span_recall == scores.summary()["span_recall"] == 50
    assert scores.to_dataframe().loc["span_recall", "value"] == 50
    assert Scores.model_validate_json(scores.model_dump_json()) == scores
    assert merge_folds([(scores, ["A"]), (score(GOLD, GOLD[:1]), ["B"])]).span_recall == 75
    assert TypeAdapter(Objective).validate_python("span_recall") == "span_recall"


def test_a_failing_metric_is_named():
    register_metric("broken")(lambda gold, predicted: 1 / 0)
    with pytest.raises(LabError, match="'broken' failed: ZeroDivisionError"):
        score(GOLD, FOUND)


@pytest.mark.parametrize("name", ["macro_f1", "types", "summary", "two words", len])
def test_a_metric_needs_a_free_name(name):
    with pytest.raises(LabError, match="name"):
        register_metric(name)
