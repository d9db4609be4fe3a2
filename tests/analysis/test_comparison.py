import json
from dataclasses import replace

import pytest

from lab.analysis.comparison import compare
from lab.analysis.systems import System, find_systems
from lab.corpus import read_corpus
from lab.corpus.formats import native
from lab.errors import LabError
from lab.runs import RunSettings
from lab.runs.plan import plan_run
from tests.study.helpers import write_run


@pytest.fixture
def run(tmp_path, tiny_corpus):
    def write(template, seed, dev, test=0.5, questions=None, **data):
        model = {"encoder": "some/encoder", "questions": {"template": template} | (questions or {})}
        data = {"path": tiny_corpus, "language": "ru", "few_shot_types": ["CITY"]} | data
        settings = RunSettings(data=data, model=model, seed=seed, objective="micro_f1", score_test=True)
        return write_run(plan_run(settings), tmp_path / "runs", dev, test)

    return write


@pytest.mark.parametrize("metric", ["micro_f1", "macro_f1", "general_macro_f1", "few_shot_macro_f1"])
def test_the_scores_are_the_scorers(run, metric):
    folders = [run("keyword", 2, 0.4), run("keyword", 1, 0.7)]
    [standing] = compare(find_systems(folder.path for folder in folders), metric).systems
    expected = {each.record.settings["seed"]: getattr(each.record.dev, metric) for each in folders}
    assert standing.scores == pytest.approx(expected)


def test_runs_are_grouped_by_setting_and_dev_chooses_the_best_even_for_test(run, cli):
    folders = [run("keyword", seed, 0.3, test=1) for seed in (1, 2)]
    folders += [run("examples", seed, 1, test=0.2) for seed in (1, 2)]
    result = json.loads(cli("compare", *(folder.path for folder in folders), "--split", "test", "--json").out)
    best, other = result["systems"]
    assert (result["chosen_on"], best["name"], other["name"]) == (
        "dev",
        "template=examples",
        "template=keyword",
    )
    assert other["gap"]["points"] == pytest.approx(100 - best["mean"]) and other["gap"]["is_significant"]
    assert "Surely better than" in cli("compare", *(folder.path for folder in folders), "--split", "test").out


def test_files_compare_with_runs_whatever_their_order_and_ids(run, cli, tmp_path, tiny_corpus):
    folder = run("keyword", 1, 0.5)

    def renamed(documents):
        return [replace(each, id=f"x{each.id}") for each in reversed(list(documents))]

    native.write(renamed(read_corpus(tiny_corpus).split("dev")), tmp_path / "gold.jsonl")
    native.write(renamed(native.read(folder.predictions_file("dev"))), tmp_path / "a=b.jsonl")
    result = cli("compare", folder.path, "copy=a=b.jsonl", "--gold", "gold.jsonl", "--json")
    _, copy = json.loads(result.out)["systems"]
    assert copy["name"] == "copy" and copy["gap"]["interval"] == [0, 0] and copy["gap"]["p"] == 1


def test_what_cannot_be_compared_is_refused(run, cli):
    first, other_dev = run("keyword", 1, 0.5), run("keyword", 1, 0.5, dev_documents=5)
    for arguments, message in (
        ([first.path, other_dev.path], "scored on different dev sets"),
        ([first.path, first.path], "given twice"),
        ([first.predictions_file("dev")], "--gold"),
        ([first.path, "--metric", "micro"], "Did you mean 'micro_f1'"),
        (["absent"], "no file or folder absent"),
    ):
        result = cli("compare", *arguments)
        assert result.code == 1 and message in result.err
    for damaged in "", '{"id": "1", "te', "[]":
        first.predictions_file("dev").write_text(damaged)
        with pytest.raises(LabError, match="damaged"):
            compare([System("", {1: first.path})])


def test_a_real_submission_gets_its_official_score(shared):
    system = System("submission", {1: shared / "cases/score/runne-test-submission.jsonl"})
    [standing] = compare([system], "few_shot_macro_f1", "test", shared / "data/runne").systems
    assert round(standing.mean, 2) == 48.16 and standing.interval[0] < 43 and standing.interval[1] > 53


def test_runs_that_differ_only_in_a_setting_that_one_lacks_are_two_systems(run):
    folders = run("keyword", 1, 0.5), run("keyword", 1, 0.5, rename={"PERSON": "NAME"})
    assert [system.name for system in find_systems(folder.path for folder in folders)] == [
        "runs",
        "PERSON=NAME",
    ]


def test_a_control_is_never_the_best(run):
    real, control = run("keyword", 1, 0.3), run("keyword", 1, 0.9, questions={"control": "swapped"})
    comparison = compare(find_systems([control.path, real.path]))
    assert [system.name for system in comparison.might_be_best] == ["control=none"]
    assert comparison.systems[1].is_control and comparison.systems[1].gap.points > 0


def test_the_gold_and_the_predictions_are_each_read_as_the_user_says(cli, tmp_path):
    (tmp_path / "both.conll").write_text("Anna B-PER B-PER\nsings O O\n\nOleg B-PER O\nsleeps O O\n")
    options = (
        "--gold",
        "both.conll",
        "--read",
        "tag_columns=2",
        "--read-predictions",
        "tag_columns=3",
        "--json",
    )
    assert json.loads(cli("compare", "both.conll", *options).out)["systems"][0]["mean"] == pytest.approx(
        200 / 3
    )
    assert json.loads(cli("mistakes", "both.conll", *options).out)["kinds"]["missed"] == 1
