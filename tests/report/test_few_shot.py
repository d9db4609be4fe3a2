import json
import re

import pytest
import yaml

from lab.analysis.outputs import read_outputs
from lab.analysis.overlap import recall_by_familiarity
from lab.analysis.study import StudyAnalysis, propose_mixes, trial_outputs
from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.report.context import Report
from lab.report.page import write_report
from lab.report.protocol import departures
from lab.report.sections.ranking import ranking_table, results_table
from lab.report.sections.sweeps import sweep_item
from lab.report.summary import findings
from lab.study.file import read_study
from lab.study.planning import plan_at
from tests.report.scripted import finish_study
from tests.study.helpers import TEMPLATE, write_study

TYPES = ["COMMON", "NO", "a.b: #"]  # the few-shot two are not plain text in YAML
WORDINGS = [f"{{tag}} {at}" for at in range(5)]
SHOTS = "data.shots"


@pytest.fixture
def finish(tmp_path):
    for split in "train", "dev", "test":
        documents = [
            Document(f"{at}-{copy}", f"Имя{copy + 10} здесь, {split} {at}.", (Mention(0, 5, name),))
            for at, name in enumerate(TYPES)
            for copy in range(40)
        ]
        native.write(documents, tmp_path / "corpus" / f"{split}.jsonl")

    def results(recall, data=None, model=None, **keys):
        keys = {"seeds": [1, 2, 3], "objective": "few_shot_macro_f1"} | keys
        path = write_study(tmp_path, data={"few_shot_types": TYPES[1:]} | (data or {}), **keys)
        study = yaml.safe_load(path.read_text(encoding="utf-8"))
        study["base"]["model"] |= {"questions": {"template": "{tag}"}} | (model or {})
        path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
        return finish_study(path, recall)

    return results


def page_of(results):
    return write_report(results).read_text(encoding="utf-8")


def number(run):
    return WORDINGS.index(run.model.questions.template)


def test_an_adapted_run_compares_with_a_full_one_only_on_the_few_shot_types(finish, cli):
    results = finish(lambda *_: 0.6, variants={"adapted": {"set": {"model.trunk": True}}})
    compared = json.loads(cli("compare", "trial.yaml", "--json").out)["systems"]
    expected = [each.score("few_shot_macro_f1").mean for each in results.ranked]
    assert [each["mean"] for each in compared] == pytest.approx(expected)
    for metric in "micro_f1", "macro_f1", "general_macro_f1":
        refusal = cli("compare", "trial.yaml", "--metric", metric)
        assert refusal.code == 1 and "only the few-shot types" in refusal.err
    [adapted] = [row for row in ranking_table(Report.of(results)).content.rows if row[0] == "adapted"]
    assert adapted[3:] == ["–"] * 3
    page = page_of(results)
    assert page.index("the seeds vary only its adaptation (in 1 of 2") < page.index("<table")
    assert results.trials[1].records[0].trunk in page


def test_each_seed_of_an_episode_is_analysed_with_its_own_support(finish):
    results = finish(lambda *_: 1, data={"shots": 3}, model={"trunk": True})
    [trial] = results.ranked
    outputs = trial_outputs(trial, "dev", results)
    assert len({frozenset(each.text for each in run.train) for run in outputs.runs}) == 3
    assert recall_by_familiarity(outputs)["seen"].whole == 3 * 2 * 3
    assert read_outputs(trial.runs[2].folder.path).train == outputs.runs[2].train
    assert "is not at data.path" not in page_of(results)


def test_shots_get_a_curve_and_cut_dev_sets_are_not_tested_against_each_other(finish):
    search = {SHOTS: [5, 20, None], TEMPLATE: WORDINGS[:2]}
    options = {"search": search, "controls": True, "score_test": True, "seeds": [1, 2]}
    results = finish(lambda run, _: (run.data.shots or 36) / 40, data={"cut_dev": True}, **options)
    lines = (axes := sweep_item(Report.of(results), SHOTS).content.figure.axes[0]).lines
    assert [label.get_text() for label in axes.get_xticklabels()] == ["5", "20", "all"] and len(lines) == 4
    assert all(sorted(line.get_ydata()) == list(line.get_ydata()) for line in lines)
    page = page_of(results)
    assert "k = 5, 20 mentions" in page and "dev is cut to the same budget" in page
    assert "scored on different dev sets" in page and "dev-comparison.csv" not in page
    assert all(name in page for name in ("score-by-k.pdf", "dev-comparison-3.csv", "test-comparison.csv"))


def test_plain_training_has_no_protocol_to_name(finish):
    assert not departures(Report.of(finish(lambda *_: 1, seeds=[1])))
    results = finish(lambda *_: 1, {"train_documents": 60}, {"tune_thresholds": "all"}, seeds=[1])
    words = " ".join(departures(Report.of(results)))
    assert "thresholds are tuned on dev" in words and "train is limited to 60 documents" in words


@pytest.mark.parametrize("shortcuts", [{}, {"screen": 0.5}, {"one_way_attention": True}])
def test_a_shortcut_in_reading_is_named_among_the_limits(finish, shortcuts):
    words = " ".join(findings(finish(lambda *_: 1, model={"kind": "joint", **shortcuts}, seeds=[1])))
    assert ("A screen chose" in words) == ("screen" in shortcuts)
    assert ("one-way attention" in words) == ("one_way_attention" in shortcuts)


def test_published_scores_stand_apart_from_another_protocols(finish, monkeypatch):
    quoted = {"note": "A note.", "systems": [{"name": "Theirs", "source": "A paper", "macro_f1": 1.0}]}
    monkeypatch.setattr("lab.report.sections.ranking._published", lambda *_: quoted)
    assert "Theirs" in results_table(Report.of(finish(lambda *_: 1, seeds=[1]))).content.to_csv()
    results = finish(lambda *_: 1, model={"trunk": True}, seeds=[1])
    assert "Theirs" not in results_table(Report.of(results)).content.to_csv()
    assert "for reference only" in page_of(results)


@pytest.mark.parametrize(
    ("recalls", "verdict"),
    [
        (
            {"none": (0.7, 0.7), "swapped": (0.7,), "empty": (0.1,)},
            "Nothing shows that the questions' meaning matters",
        ),
        ({"none": (0.8, 0.8), "swapped": (0.2,), "empty": (0.1,)}, "The questions' meaning matters"),
        ({"none": (0.3, 0.9), "swapped": (0.3,), "empty": (0.1,)}, "Avoid “{tag} 0”"),
    ],
)
def test_controls_say_whether_the_wording_mattered(finish, recalls, verdict):
    def recall(run, _):
        return recalls[run.model.questions.control][number(run)]

    results = finish(recall, search={TEMPLATE: WORDINGS[:2]}, controls=True, seeds=[1, 2, 3, 4, 5])
    assert findings(results)[1].startswith(
        verdict
    ) and "Emptying the questions of “{tag} 0” costs" in page_of(results)
    swapped, _ = (evidence := StudyAnalysis(results)).effect(evidence.groups[0]).controls
    own, _, _, control = (each.score("few_shot_macro_f1").mean for each in results.trials)
    assert swapped.gap.points == pytest.approx(own - control)


def test_one_seed_claims_nothing_of_a_setting_and_denies_no_clear_gap(finish):
    def recall(run, _):
        return (0.4, 0.9)[number(run)] if run.model.questions.control == "none" else 0

    results = finish(recall, search={TEMPLATE: WORDINGS[:2]}, controls=True, seeds=[1])
    assert findings(results)[2].startswith("On this seed the questions' meaning matters: ")
    assert not re.search("might be the best|that gap", page_of(results))


def test_a_control_is_held_against_its_own_wording_and_never_wins(finish):
    options = {"search": {TEMPLATE: WORDINGS[:2]}, "controls": {TEMPLATE: WORDINGS[1]}}
    results = finish(lambda run, _: 1 if run.model.questions.control == "swapped" else 0.5, **options)
    evidence = StudyAnalysis(results)
    assert {each.against for each in evidence.effect(evidence.groups[0]).controls} == {"template={tag} 1"}
    assert "swapped" not in findings(results)[0] and "has the highest" in findings(results)[0]
    table = ranking_table(Report.of(results)).content
    assert table.rows[0][:2] == ["swapped (control)", "–"] and all(row for row, _ in table.bold)
    page = page_of(results)
    assert "No setting scores above “swapped (control)”" in page and "tell the types apart" in page
    assert "For “{tag} " in page


@pytest.mark.parametrize(("sign", "words"), [(1, "in a similar order"), (-1, "in opposite orders")])
def test_two_readers_are_tested_apart_and_their_orders_compared(finish, cli, sign, words):
    def recall(run, _):
        return 0.5 + 0.2 * (number(run) - 2) * (sign if run.model.kind == "joint" else 1)

    results = finish(
        recall, search={TEMPLATE: WORDINGS}, variants={"joint": {"set": {"model.kind": "joint"}}}
    )
    evidence = StudyAnalysis(results)
    assert [(each.name, evidence.within(each).pairs) for each in evidence.families] == [
        ("one_pass", 4),
        ("joint", 4),
    ]
    assert [each.name for each in evidence.overall().systems if each.name.startswith("one_pass: template=")]
    assert evidence.overall().pairs == 1
    assert evidence.agreement(*evidence.groups).concordance.correlation == pytest.approx(sign)
    page = page_of(results)
    assert words in page and "noise" not in page and "agreement.pdf" in page
    assert len(json.loads(cli("compare", "trial.yaml", "--variant", "joint", "--json").out)["systems"]) == 5


def test_a_pasted_mix_asks_each_type_its_best_question(finish, cli, tmp_path):
    wordings = [*WORDINGS[:2], "<b>{tag}: 'да' #"]

    def recall(run, name):
        best = wordings[TYPES.index(name)]
        return 0.95 if run.model.kind == "joint" and run.model.questions.template == best else 0.3

    model = {"kind": "joint", "encoder": "some/encoder", "trunk": True}
    options = {"search": {TEMPLATE: wordings}, "variants": {"joint": {"set": {"model": model}}}}
    results = finish(recall, seeds=[1, 2, 3, 4], **options)
    plain, planted = json.loads(cli("mix", "trial.yaml", "--json").out)
    assert plain["yaml"] is None and not plain["mix"]["is_worth_running"]
    assert planted["mix"]["is_worth_running"] and planted["yaml"] == propose_mixes(results)[1].yaml
    assert planted["yaml"] in cli("mix", "trial.yaml").out

    study = yaml.safe_load((path := tmp_path / "trial.yaml").read_text(encoding="utf-8"))
    study["variants"] |= yaml.safe_load(planted["yaml"])["variants"]
    path.write_text(yaml.safe_dump(study), encoding="utf-8")
    variants = read_study(path).variants
    mixed, single = plan_at(variants["joint-mix"], {}, 1), plan_at(variants["joint"], {}, 1)
    assert mixed.questions == {"NO": "NO 1", "a.b: #": "<b>a.b: #: 'да' #"}
    assert mixed.trunk.id == single.trunk.id and not variants["joint-mix"].space
    page = page_of(results)
    assert "joint: A question per type is worth running" in page and "<b>" not in page
    # Once it has run, the mix is no candidate for another.
    assert propose_mixes(finish_study(path, recall))[1].mix == propose_mixes(results)[1].mix


def test_a_mix_needs_two_wordings(finish, cli):
    finish(lambda *_: 1, seeds=[1], controls=True)
    assert "differ only in their questions" in cli("mix", "trial.yaml").err


def test_the_page_says_what_a_variant_leaves_out(finish):
    variants = {"plain": {"set": {"model": {"kind": "one_pass", "encoder": "some/encoder"}}}}
    assert "no model.trunk" in page_of(finish(lambda *_: 0.6, model={"trunk": True}, variants=variants))
