import json
from dataclasses import replace

import pytest
import yaml

from lab.config import validate
from lab.corpus.formats import native
from lab.document import Document, Mention, with_types
from lab.errors import LabError
from lab.runs import RunSettings, load_model, train_run
from lab.runs.execution import execute
from lab.runs.folder import RunBusy, RunFolder
from lab.runs.plan import plan_run
from lab.scoring import score
from lab.scoring.sources import choose_sources, cross_chosen
from tests.tiny import make_documents, parse

DEV, TEST = make_documents(10, 1), make_documents(10, 2)


@pytest.fixture
def ensemble(tiny_corpus, tmp_path):
    def settings(members, score_test=False, data=None, **model):
        data = {"path": str(tiny_corpus), "language": "ru", "few_shot_types": ["CITY"], **(data or {})}
        model = {"kind": "ensemble", "members": members, **model}
        return validate(
            RunSettings, {"data": data, "model": model, "score_test": score_test}, "run", tmp_path
        )

    return settings


@pytest.fixture
def outside(tmp_path):
    """A member that finds some types, with one confidence."""

    def write(name, types, confidence=None):
        for split, documents in {"dev": DEV, "test": TEST}.items():
            kept = with_types(documents, types)
            found = [
                replace(d, mentions=tuple(replace(m, confidence=confidence) for m in d.mentions))
                for d in kept
            ]
            native.write(found, tmp_path / f"{name}.{split}.jsonl")
        return {split: f"{name}.{split}.jsonl" for split in ("dev", "test")}

    return write


def found_types(scores):
    return [name for name, each in scores.types.items() if each.f1 == 100]


@pytest.mark.parametrize(
    ("combine", "types"),
    [
        ("type", ["CITY", "PERSON", "PROFESSION"]),
        ("group", ["CITY", "PERSON"]),
        ("vote", ["CITY"]),
        ("mean", []),
    ],
)
def test_each_way_of_combining(ensemble, outside, tmp_path, combine, types):
    members = {
        "a": outside("a", {"CITY", "PERSON"}, 0.6),
        "b": outside("b", {"CITY"}, 0.7),
        "c": outside("c", {"PROFESSION"}),
    }
    record = train_run(ensemble(members, True, combine=combine), tmp_path / "runs").record
    assert found_types(record.dev) == found_types(record.test) == types
    if combine == "type":
        assert record.choices == {"CITY": "a", "PERSON": "a", "PROFESSION": "c"}


def test_a_choice_is_scored_on_documents_that_did_not_make_it():
    gold = [parse(f"[CITY Тулы] {at}", str(at)) for at in range(2)]
    systems = {
        name: [each if each.id == name else replace(each, mentions=()) for each in gold] for name in "01"
    }
    assert choose_sources(gold, systems, [["CITY"]]) == {"CITY": "0"}
    assert score(gold, cross_chosen(gold, systems, [["CITY"]])).micro_f1 == 0


def test_members_are_shared_runs_and_the_ensemble_reads_new_text(ensemble, tmp_path):
    runs, members = tmp_path / "runs", {kind: {"model": {"kind": kind}} for kind in ("crf", "gazetteer")}
    settings = ensemble(members, combine="vote")
    crf = train_run(plan_run(settings).needed["member crf"].plan.settings, runs)
    trained = crf.record_file.stat().st_mtime_ns
    folder = train_run(settings, runs)
    assert (len(list(runs.iterdir())), crf.record_file.stat().st_mtime_ns) == (3, trained)
    assert train_run(ensemble(members, True, combine="vote"), runs).record.test.micro_f1 == 100
    by_folder = ensemble(members | {"crf": {"run": str(crf.path)}}, combine="vote")
    assert train_run(by_folder, runs).record.dev == folder.record.dev
    crf.drop_weights()
    [new] = load_model(folder.path).predict([Document("new", "Сегодня говорит Олег.")])
    assert new.mentions == (Mention(16, 20, "PERSON"),)
    assert plan_run(settings).with_seed(2).needed["member crf"].plan.settings.seed == 2


def test_a_changed_file_is_another_run_and_a_file_cannot_read_new_text(ensemble, outside, tmp_path):
    members = {"a": outside("a", {"CITY"}), "b": outside("b", {"PERSON"})}
    folder = train_run(ensemble(members), tmp_path / "runs")
    with pytest.raises(LabError, match="member 'a' has no predictions for document 'new'"):
        load_model(folder.path).predict([Document("new", "Олег")])
    outside("a", {"PROFESSION"})
    assert plan_run(ensemble(members)).id != folder.record.id


def test_a_bad_member_is_refused_before_any_training(ensemble, outside, tmp_path):
    good = outside("a", {"CITY"})
    native.write([replace(each, mentions=(Mention(0, 1, "LOC"),)) for each in DEV], tmp_path / "loc.jsonl")
    native.write(DEV[1:], tmp_path / "short.jsonl")
    for member, message in [
        ({"dev": "absent.jsonl"}, "there is no file"),
        ({"dev": good["dev"]}, "no predictions for test"),
        (good | {"dev": "short.jsonl"}, "lack these gold documents"),
        ({"dev": good["test"], "test": good["test"]}, "ids that the gold lacks"),
        (good | {"run": "."}, "needs one of"),
        ({"model": {"kind": "crf", "iteration": 2}}, "Did you mean 'iterations'"),
    ]:
        with pytest.raises(LabError, match=rf"members\.bad.*{message}"):
            train_run(ensemble({"crf": {"model": {"kind": "crf"}}, "bad": member}, True), tmp_path / "runs")
    with pytest.raises(LabError, match=r"None of its types \(LOC\)"):
        train_run(ensemble({"a": good, "bad": {"dev": "loc.jsonl"}}), tmp_path / "runs")
    assert not list(tmp_path.glob("runs/*/run.json"))


def test_a_tie_does_not_depend_on_the_order_of_the_members():
    assert choose_sources(DEV, {"b": DEV, "a": DEV}, [["CITY"]]) == {"CITY": "a"}


def test_a_file_for_all_of_dev_serves_a_run_on_part_of_it(ensemble, outside, tmp_path):
    members = {"a": outside("a", {"CITY", "PERSON"}), "b": outside("b", {"PROFESSION"})}
    run = train_run(ensemble(members, data={"dev_documents": 5}, combine="vote"), tmp_path / "runs")
    assert (run.record.dev.micro_f1, len(list(native.read(run.predictions_file("dev"))))) == (100, 5)
    with pytest.raises(LabError, match="cut_dev cuts dev into sentences"):
        train_run(ensemble(members, data={"shots": 1, "cut_dev": True}), tmp_path / "runs")


def test_a_run_that_may_have_learnt_test_is_refused_and_is_another_member(ensemble, outside, tmp_path):
    def with_run_on(name, **splits):
        for split, documents in splits.items():
            native.write(documents, tmp_path / name / f"{split}.jsonl")
        run = {"data": {"path": name, "language": "ru"}, "model": {"kind": "gazetteer"}}
        folder = train_run(validate(RunSettings, run, "run", tmp_path), tmp_path / "runs")
        return ensemble({"a": outside("a", {"CITY"}), "b": {"run": str(folder.path)}}, True)

    train = make_documents(40, 0)
    fair = with_run_on("fair", train=train, dev=DEV)
    leaky = with_run_on("leaky", train=[*train, *TEST], dev=DEV)
    assert plan_run(fair).id != plan_run(leaky).id
    assert train_run(fair, tmp_path / "runs").record.test.micro_f1 == 100
    with pytest.raises(LabError, match="may have been trained on this test set"):
        train_run(leaky, tmp_path / "runs")


def test_an_ensemble_gets_its_members_weights_back_and_keeps_them(ensemble, tmp_path):
    members = {
        name: {"model": {"kind": "gazetteer", "threshold": at}} for name, at in (("a", 0.1), ("b", 0.2))
    }
    runs, new = tmp_path / "runs", [parse("Сегодня говорит [PERSON Олег].")]
    plan, with_test = (plan_run(ensemble(members, each)) for each in (False, True))
    execute(with_test.needed["member a"].plan, runs).drop_weights()
    assert execute(plan, runs).record.weightless_members == ["a"]
    assert load_model(train_run(plan.settings, runs).path).predict(new) == new
    execute(with_test.needed["member a"].plan, runs).drop_weights()
    assert load_model(execute(with_test, runs).path).predict(new) == new


def test_analyses_claim_no_questions_and_no_ceiling(ensemble, cli, tiny_corpus, tmp_path):
    members = {name: {"model": {"kind": "gazetteer"}} for name in "ab"}
    folder, corpus = train_run(ensemble(members), tmp_path / "runs").path, (tiny_corpus, "--language", "ru")
    overlap = cli("overlap", *corpus, "--run", folder, "--split", "dev", "--json")
    assert "Recall is by the terms at N=10" in overlap.err
    assert "with a term" in json.loads(overlap.out)["recall"]
    assert json.loads(cli("data", "check", *corpus, "--model", folder, "--json").out)["best_reachable"] == {}


def test_a_study_sets_baselines_beside_a_reader(cli, tiny_corpus, tiny_bert, tmp_path):
    neural, brief = {"encoder": str(tiny_bert)}, ("all.yaml", "--set", "model.training.epochs=1")
    members = {"crf": {"model": {"kind": "crf"}}, "sodner": {"model": {"kind": "sodner", **neural}}}
    study = {
        "name": "all",
        "base": {
            "data": {"path": str(tiny_corpus), "language": "ru"},
            "model": {"kind": "one_pass", **neural},
        },
        "search": {"model.questions.template": ["keyword", "examples"]},
        "variants": {name: {"set": each} for name, each in members.items()}
        | {"ensemble": {"set": {"model": {"kind": "ensemble", "members": members}}}},
        "controls": ["empty", "swapped"],
    }
    (tmp_path / "all.yaml").write_text(yaml.safe_dump(study))
    assert cli("study", "plan", *brief).code == 0
    assert cli("study", "run", *brief).code == 0
    assert json.loads(cli("study", "status", *brief, "--json").out)["complete"] == 7
    assert len(list(tmp_path.glob("runs/*/run.json"))) == 7
    assert (tmp_path / "reports" / "all" / "figures" / "entity-graph.pdf").is_file()


def test_a_busy_member_is_awaited_quietly_and_is_locked_while_it_is_copied(ensemble, tmp_path, monkeypatch):
    plan = plan_run(ensemble({kind: {"model": {"kind": kind}} for kind in ("gazetteer", "crf")}))
    member, heard, locked = RunFolder.of(plan.needed["member gazetteer"].plan, tmp_path), [], []
    with member.lock(), pytest.raises(RunBusy):
        execute(plan, tmp_path, lambda *step: heard.append(step))
    assert not heard
    monkeypatch.setattr(
        "lab.models.baselines.ensemble.copy_model", lambda *_: locked.append(member.is_running)
    )
    execute(plan, tmp_path)
    assert locked and all(locked) and not member.is_running
