"""A study over type folds in which length costs, a quoted mention gains, and keywords are timid."""

import json
import shutil

import pytest

from lab.analysis.overlap import content_lemmas
from lab.analysis.study import StudyAnalysis, compare_study, trial_outputs
from lab.corpus.formats import native
from lab.errors import LabError
from lab.scoring import METRICS, register_metric
from tests.analysis.scripted import finish_ranked_study, pieces
from tests.study.helpers import TEMPLATE, N, write_study
from tests.tiny import make_documents

KEYWORD, EXAMPLES = "template=keyword", "template=examples, n=2"


def level(plan, tag, text):
    question = plan.questions[tag]
    is_quoted = set(content_lemmas(text, "ru")) & set(content_lemmas(question, "ru"))
    return 1 - 1.5 * (pieces(question) > 1) + 1.2 * bool(is_quoted)


def shift(plan):
    return -3 if plan.settings.model.questions.template == "keyword" else 0


@pytest.fixture(scope="module")
def study_file(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("folds")
    for seed, (split, count) in enumerate({"train": 40, "dev": 120}.items()):
        native.write(make_documents(count, seed), folder / "corpus" / f"{split}.jsonl")
    padded = {TEMPLATE: "keyword", "model.questions.pad_to": {"template": "examples", "n": 2}}
    return write_study(
        folder,
        encoder=tiny_bert,
        data={"shots": 2},
        search={TEMPLATE: ["keyword", "examples"], N: [1, 2]},
        variants={"padded": {"set": padded, "search": {}}},
        type_folds=3,
        seeds=[1, 2, 3],
        objective="macro_ap",
    )


@pytest.fixture(scope="module")
def analysis(study_file):
    return StudyAnalysis(finish_ranked_study(study_file, level, shift))


def named(analysis, ending):
    return next(trial for trial in analysis.results.ranked if trial.label.endswith(ending))


@pytest.mark.parametrize("metric", ["macro_ap", "macro_f1", "micro_f1", "few_shot_macro_ap"])
def test_the_scores_are_those_merged_over_the_folds(analysis, metric):
    for system in analysis.overall(metric=metric).systems:
        repeats = analysis.trial(system.name).repeats
        assert system.scores == pytest.approx(
            {repeat.seed: getattr(repeat.dev, metric) for repeat in repeats}
        )


def test_the_best_is_told_from_the_worse_and_a_control_is_neither(analysis):
    comparison = compare_study(analysis.results)
    assert [system.name for system in comparison.might_be_best] == [named(analysis, KEYWORD).label]
    assert len(comparison.worse) == 2 and comparison.is_pooled
    assert comparison.worse == analysis.overall().worse
    assert comparison.to_dataframe()["is_worse"].sum() == 3 and "gap_low" in comparison._repr_html_()


def test_a_pairs_gap_is_the_one_in_the_comparison(analysis):
    best, other, _ = analysis.overall().systems
    gap = analysis.gap(analysis.trial(other.name), analysis.trial(best.name))
    assert gap.interval == pytest.approx(other.gap.interval) and gap.p <= other.gap.p


def test_f1_and_average_precision_disagree_on_a_timid_wording(analysis):
    found = analysis.disagreement()
    assert found.disagree and found.bests[0].endswith(KEYWORD) and "examples" in found.bests[1]
    assert found.bests[0] in found.reversed


def test_a_gain_is_split_by_type_overlap_and_length(analysis):
    examples, keyword = named(analysis, EXAMPLES), named(analysis, KEYWORD)
    gain = analysis.gain(examples, keyword)
    gap, groups = gain.gaps["macro_ap"], gain.overlap.groups
    assert gap.points < 0 < gain.gaps["macro_f1"].points
    assert sum(gain.types.gaps.values()) / 3 == pytest.approx(gap.points) and gain.types.losses == 3
    assert analysis.type_wins([examples, keyword]) == {examples.label: 0, keyword.label: 3}

    assert groups["all"].gap.interval == pytest.approx(gap.interval)
    assert groups["with a term"].mentions + groups["without a term"].mentions == groups["all"].mentions
    assert groups["without a term"].gap.interval[1] < groups["with a term"].gap.interval[0]
    assert {"seen", "unseen"} <= groups.keys() and gain.overlap.from_overlap.interval[0] > 0

    assert gain.length.from_length.interval[1] < 0 < gain.length.rest.interval[0]
    assert gain.length.from_length.points + gain.length.rest.points == pytest.approx(gap.points)
    assert gain.length.is_matched and gain.length.shorter == keyword.label and analysis.pieces(keyword) == 1


def test_each_factor_is_judged_on_settings_that_differ_in_nothing_else(analysis):
    template, n = analysis.factor_effects(analysis.families[0])
    assert (template.factor, template.level, template.reference, template.pairs) == (
        "template",
        "examples",
        "keyword",
        2,
    )
    assert (n.factor, n.level, n.reference, n.pairs) == ("n", "2", "1", 1)
    two, one = named(analysis, EXAMPLES), named(analysis, "n=1")
    assert n.gap.interval == pytest.approx(analysis.gap(two, one).interval)


def test_a_curves_area_is_the_average_precision(analysis):
    trial = named(analysis, EXAMPLES)
    curve = analysis.curve(trial)
    assert curve.ap == pytest.approx(trial.score("macro_ap").mean)
    assert sum(curve.precision) / 100 == pytest.approx(curve.ap, abs=0.5)
    assert curve.operating_point[0] == pytest.approx(trial.score("macro_recall").mean)


def test_the_overlap_table_has_the_terms_that_the_runs_asked(analysis):
    trial = named(analysis, "n=1")
    asked = trial_outputs(trial, "dev").questions
    for tag, overlap in analysis.overlap_table(analysis.groups[0])["template=examples, n=1"].items():
        assert (
            set(overlap.terms) <= set(content_lemmas(asked[tag], "ru")) and 0 < overlap.mentions.percent < 100
        )


def test_outputs_hold_each_mention_once_a_seed(analysis):
    trial = analysis.real.ranked[0]
    pairs = trial_outputs(trial, "dev", analysis.results).pairs
    assert sum(len(found.mentions) for _, found in pairs) == sum(r.dev.predicted for r in trial.repeats)
    assert sum(len(gold.mentions) for gold, _ in pairs) == sum(r.dev.gold for r in trial.repeats)


def test_a_registered_metric_gets_intervals(analysis, monkeypatch):
    monkeypatch.setattr(METRICS, "_entries", dict(METRICS))

    @register_metric("talkative")
    def talkative(gold, predicted):
        return 100 * sum(bool(document.mentions) for document in predicted) / len(gold)

    gap = analysis.gap(named(analysis, EXAMPLES), named(analysis, KEYWORD), "talkative")
    assert 0 < gap.interval[0] < gap.points < gap.interval[1]


def test_the_command_gives_a_gain_between_named_settings(analysis, study_file, cli, monkeypatch):
    monkeypatch.chdir(study_file.parent)
    keyword = named(analysis, KEYWORD)
    found = json.loads(cli("gain", study_file, KEYWORD, "padded", "--json").out)
    assert found["gaps"]["macro_ap"]["points"] == analysis.gap(keyword, analysis.trial("padded")).points
    assert "AP, without a term" in cli("gain", study_file, named(analysis, EXAMPLES).label, keyword.label).out
    with pytest.raises(LabError, match="several settings"):
        analysis.trial("base")


def test_old_scores_are_not_passed_off_after_the_data_changed(cli, tmp_path, tiny_corpus):
    shutil.copytree(tiny_corpus, tmp_path / "corpus")
    path = write_study(tmp_path, search={TEMPLATE: ["keyword", "examples"]}, seeds=[1, 2])
    results = finish_ranked_study(path, level)
    run = results.trials[0].runs[0].folder.path
    assert cli("compare", path).code == 0 and not cli("compare", run).err

    native.write(make_documents(9, 1), tmp_path / "corpus/dev.jsonl")
    for command in "compare", "mix":
        result = cli(command, path)
        assert result.code == 1 and "out of date" in result.err and not result.out
    assert "data has changed" in cli("compare", run).err


def test_a_study_of_an_earlier_model_still_compares_on_unchanged_data(cli, tmp_path, tiny_corpus, tiny_bert):
    shutil.copytree(tiny_bert, tmp_path / "encoder")
    search = {TEMPLATE: ["keyword", "examples"]}
    path = write_study(tmp_path, tiny_corpus, tmp_path / "encoder", search=search)
    finish_ranked_study(path, level)
    before = cli("compare", path).out
    with (tmp_path / "encoder/vocab.txt").open("a") as vocabulary:
        vocabulary.write("new\n")
    after = cli("compare", path)
    assert after.out == before and "an earlier model" in after.err
