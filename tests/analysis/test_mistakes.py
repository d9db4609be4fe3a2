import json
import time
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.analysis.mistakes import analyse_mistakes, frequency_groups, match
from lab.analysis.outputs import Outputs
from lab.analysis.overlap import Share
from lab.document import Document, Mention
from lab.errors import LabError
from lab.report.spans_page import spans_page
from tests.tiny import parse

GOLD = parse("[JOB мэр [CITY Тулы]] [NAME Анна Белова] из [CITY Сочи] и [NAME Олег] молчат")
PREDICTED = parse("[JOB мэр [CITY Тулы]] [NAME Анна] Белова из [LAND Сочи] и Олег [JOB молчат]")
OUTPUTS = Outputs([(GOLD, PREDICTED)], "dev", language="ru")


def counts(scores):
    return {name: (each.gold, each.predicted, each.correct) for name, each in scores.items()}


def test_each_kind_of_mistake():
    found = analyse_mistakes(OUTPUTS)
    assert found.kinds == {"correct": 2, "wrong span": 1, "wrong type": 1, "missed": 1, "spurious": 1}
    assert found.confusion == {
        "": {"JOB": 1, "NAME": 1},
        "CITY": {"CITY": 1, "LAND": 1},
        "JOB": {"JOB": 1},
        "NAME": {"": 2},
    }
    assert counts(found.by_depth) == {"1": (4, 3, 1), "2": (1, 2, 1)}
    assert counts(found.by_length) == {"1": (3, 4, 1), "2": (2, 1, 1)}
    assert found.by_group == found.missed_by_entropy == {}


mentions = st.lists(
    st.builds(
        lambda spans, name: Mention.from_spans([(2 * at, 2 * at + size) for at, size in spans], name),
        st.lists(st.tuples(st.integers(0, 4), st.integers(1, 2)), min_size=1, max_size=2),
        st.sampled_from("AB"),
    )
)


@given(mentions, mentions)
def test_every_mention_is_in_exactly_one_outcome(gold, predicted):
    outcomes = match(*(Document("", "x" * 10, tuple(each)) for each in (gold, predicted)))
    assert Counter(each.gold for each in outcomes if each.gold) == Counter(set(gold))
    assert Counter(each.predicted for each in outcomes if each.predicted) == Counter(set(predicted))


def test_head_body_and_tail():
    groups = frequency_groups({"D": 5, "A": 70, "B": 10, "C": 15}, ["NEW"])
    assert groups == {"A": "head", "C": "head", "B": "body", "D": "tail", "NEW": "tail"}


def test_named_groups_and_coarse_types(tmp_path):
    (glossary := tmp_path / "types.yaml").write_text("CITY: {group: PLACE}\nLAND: {group: PLACE}")
    found = analyse_mistakes(OUTPUTS, {"places": ["CITY", "LAND"]}, str(glossary))
    assert counts(found.by_group) == {"places": (2, 2, 1), "the rest": (3, 3, 1)}
    assert [each.correct for each in found.by_grain.values()] == [2, 3, 3]
    with pytest.raises(LabError, match="Did you mean 'CITY'"):
        analyse_mistakes(OUTPUTS, {"places": ["City"]})


def test_errors_by_entropy():
    train = parse(" ".join(["[CITY Сочи] [LAND Сочи] [NAME Олег] [LAND Тулы]", *["[CITY Тулы]"] * 19]))
    found = analyse_mistakes(Outputs(OUTPUTS.pairs, "dev", train=[train])).missed_by_entropy
    assert list(found.values()) == [Share(1, 1), Share(0, 1), Share(0, 0), Share(1, 1), Share(1, 2)]


def test_a_real_submissions_mistakes_add_up_to_its_official_scores(cli, shared):
    submission = shared / "cases/score/runne-test-submission.jsonl"
    found = json.loads(
        cli("mistakes", submission, "--gold", shared / "data/runne", "--split", "test", "--json").out
    )
    kinds = found["kinds"]
    assert sum(kinds.values()) - kinds["spurious"] == 5838
    assert round(100 * kinds["correct"] / (sum(kinds.values()) - kinds["missed"]), 2) == 81.31
    for table in "by_depth", "by_length", "by_group":
        assert sum(each["correct"] for each in found[table].values()) == kinds["correct"]


def test_a_document_of_many_mentions_takes_no_longer_than_its_parts():
    def seconds(documents, size):
        gold, predicted = (
            Document("", "x y " * size, tuple(Mention(4 * at, 4 * at + length, "A") for at in range(size)))
            for length in (3, 1)
        )
        began = time.process_time()
        pairs = [(replace(gold, id=str(id)), replace(predicted, id=str(id))) for id in range(documents)]
        found = analyse_mistakes(outputs := Outputs(pairs, "dev", language="en"))
        spans_page({"run": outputs})
        assert found.kinds["wrong span"] == found.by_depth["2"].predicted == documents * size
        return time.process_time() - began

    assert seconds(1, 5000) < 4 * seconds(100, 50)
