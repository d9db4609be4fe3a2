"""Going on from a trained model: small trials, whole exports, `start_from`, and baselines' trunks."""

import json
import shutil

import pytest
import torch
import yaml

import lab
from lab.config import override, validate
from lab.corpus.formats import native
from lab.document import with_renamed_types, with_types
from lab.errors import LabError
from lab.files import files_under
from lab.models.head_rows import carry_over
from lab.runs import RunSettings, export_model, read_run_settings
from lab.runs.corpus import types_known_at_start
from lab.runs.folder import RunFolder
from lab.runs.plan import plan_run
from lab.testing import contract
from lab.testing.contract import confidences
from lab.testing.tiny import CITIES, make_documents, parse

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
RATES = {"batch_size": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2, "dropout": 0}
TEXTS = make_documents(10, 1)
ALL_TYPES = ["CITY", "PERSON", "PROFESSION"]


@pytest.fixture(scope="module")
def values(tiny_corpus, tiny_bert):
    trunk = {"training": RATES | {"epochs": 10}}
    training = RATES | {"epochs": 10, "frozen_layers": 1}
    model = {"kind": "one_pass", "encoder": str(tiny_bert), "precision": "float32", "training": training}
    return {
        "data": {"path": str(tiny_corpus), "language": "ru", "few_shot_types": ["CITY"]},
        "model": model | {"trunk": trunk},
    }


@pytest.fixture(scope="module")
def trained(values, tmp_path_factory):
    return lab.train(values, tmp_path_factory.mktemp("workspace") / "runs")


@pytest.fixture
def adapted(trained, tmp_path):
    """In a moved copy of its workspace."""
    return RunFolder(shutil.copytree(trained.path.parent, tmp_path / "runs") / trained.path.name)


def trunk_of(run):
    return RunFolder(run.path.with_name(run.record.trunk))


def size(folder):
    return sum(file.stat().st_size for file in files_under(folder))


def test_an_adapted_run_stores_only_what_it_changed(adapted):
    assert {file.name for file in files_under(adapted.model_folder)} == {
        "model.json",
        "head.safetensors",
        "changes.safetensors",
    }
    assert (
        size(adapted.model_folder / "changes.safetensors")
        < size(trunk_of(adapted).model_folder / "encoder") / 3
    )
    stored = list(native.read(adapted.predictions_file("dev")))
    assert confidences(lab.load_model(adapted).predict(stored)) == confidences(stored) != []
    assert adapted.record.trunk_score == trunk_of(adapted).record.dev.macro_f1 > 0
    assert adapted.record.dev.few_shot_macro_ap == 100
    assert adapted.ranking_file("dev").is_file()


def test_an_export_knows_the_trunks_types_too_and_needs_nothing_else(adapted, cli, tmp_path):
    old, new = (lab.load_model(run).predict(TEXTS) for run in (trunk_of(adapted), adapted))
    (tmp_path / "text.txt").write_text("Олег из Тулы", encoding="utf-8")
    assert "finds only CITY" in cli("predict", adapted.path, "text.txt").err
    assert "It knows 3 types: CITY, PERSON, PROFESSION." in cli("export", adapted.path, "first").out
    shutil.rmtree(tmp_path / "runs")
    assert export_model("first", "whole") == ALL_TYPES
    shutil.rmtree(tmp_path / "first")
    found = lab.load_model("whole").predict(TEXTS)
    assert confidences(with_types(found, ["PERSON", "PROFESSION"])) == confidences(old) != []
    assert confidences(with_types(found, ["CITY"])) == confidences(new) != []
    assert {file.stat().st_mode for file in files_under(tmp_path / "whole")} == {
        (tmp_path / "text.txt").stat().st_mode
    }
    (tmp_path / "whole/added/1/changes.safetensors").unlink()
    assert "lacks added/1/changes.safetensors" in cli("export", "whole", "again").err
    assert not (tmp_path / "again").exists()


def test_adaptations_outlive_a_retrained_trunk_and_come_back_after_a_dropped_one(adapted, cli, monkeypatch):
    trunk, before = trunk_of(adapted), confidences(lab.load_model(adapted).predict(TEXTS))
    digest = trunk.weights_digest
    with monkeypatch.context() as patch:  # as on a GPU, which never trains the same weights twice
        patch.setattr(torch, "manual_seed", lambda seed: torch.default_generator.manual_seed(seed + 1))
        assert cli("train", trunk.settings_file, "--retrain").code == 0
    assert trunk.weights_digest != digest
    assert confidences(lab.load_model(adapted).predict(TEXTS)) == before
    trunk.drop_weights()
    assert not adapted.has_weights
    assert "from which it was adapted" in cli("export", adapted.path, "out").err
    assert "The trunk" in cli("train", adapted.settings_file).err
    assert confidences(lab.load_model(adapted).predict(TEXTS)) == before


def test_a_trunk_that_learnt_nothing_is_not_adapted(values, tmp_path):
    with pytest.raises(LabError, match=r"trunk .* scored 0\.0"):
        lab.train(override(values, {"model.trunk.training": {"epochs": 1}}), tmp_path)
    assert len(list(tmp_path.glob("*/run.json"))) == 1


@pytest.mark.parametrize("changes", [{"data.shots": 0}, {"data.shots": 2, "model.training.epochs": 0}])
def test_with_no_training_a_run_asks_the_trunk(adapted, values, changes):
    run = lab.train(override(values, changes | {"model.questions.template": "keyword"}), adapted.path.parent)
    asked = lab.load_model(trunk_of(adapted)).asking(run.record.questions)
    assert (
        confidences(lab.load_model(run).predict(TEXTS, 1e-9)) == confidences(asked.predict(TEXTS, 1e-9)) != []
    )
    assert (run.record.best_epoch, run.record.train_mentions.get("CITY", 0)) == (0, changes["data.shots"])
    assert plan_run(read_run_settings(run.settings_file)).id == run.path.name


def test_a_start_enters_the_id_by_its_content(adapted, values, tmp_path):
    def run_id(start):
        model = {"kind": "one_pass", "start_from": str(start)}
        (tmp_path / "run.yaml").write_text(yaml.safe_dump(values | {"model": model}))
        return plan_run(read_run_settings(tmp_path / "run.yaml")).id

    trunk = trunk_of(adapted)
    for run in trunk, adapted:
        export_model(run, tmp_path / run.path.name)
    assert run_id(trunk.path) == run_id(trunk.path.name) != run_id(adapted.path) == run_id(adapted.path.name)
    with (tmp_path / trunk.path.name / "encoder/model.safetensors").open("ab") as weights:
        weights.write(b" ")
    assert run_id(trunk.path) != run_id(trunk.path.name)
    with pytest.raises(LabError, match="needs itself"):
        run_id("run.yaml")


@pytest.mark.parametrize("kind", ["tagger", "span", "layered"])
def test_a_baseline_adapts_from_its_own_trunk_and_carries_its_types_to_another_corpus(values, kind, tmp_path):
    values = override(
        values, {"model.kind": kind, "data.few_shot_types": ["PERSON"], "model.training.epochs": 20}
    )
    run = lab.train(values, tmp_path / "runs")
    assert (trunk_of(run).record.model.kind, list(run.record.dev.types)) == (kind, ["PERSON"])
    assert run.record.dev.macro_f1 > 80
    assert export_model(run, tmp_path / "whole") == ALL_TYPES

    rename = {"PROFESSION": "AJOB"}  # which now comes first among the types
    for seed, split in enumerate(["train", "dev"]):
        native.write(with_renamed_types(make_documents(10, seed), rename), tmp_path / f"other/{split}.jsonl")
    start = {"path": str(trunk_of(run).path), "rename": rename}
    model = {"kind": kind, "start_from": start, "types": ["AJOB", "CITY"], "training": {"epochs": 0}}
    moved = lab.train(
        {"data": {"path": tmp_path / "other", "language": "ru"}, "model": model}, tmp_path / "runs"
    )
    assert moved.record.dev.types["AJOB"].f1 == trunk_of(run).record.dev.types["PROFESSION"].f1 > 0
    assert set(moved.record.dev.types) == {"AJOB", "CITY"}


def test_a_run_file_is_trained_first_and_a_trunk_starts_from_it(adapted, values, tmp_path):
    start = str(trunk_of(adapted).settings_file)
    changes = {"model.start_from": start, "model.encoder": None, "model.trunk.training.epochs": 0}
    run = lab.train(override(values, changes), adapted.path.parent)
    assert trunk_of(run).record.needed == {"start_from": adapted.record.trunk}
    assert trunk_of(run).record.dev == trunk_of(adapted).record.dev
    assert export_model(run, tmp_path / "whole") == ALL_TYPES
    found = lab.load_model(tmp_path / "whole").predict(TEXTS)
    assert with_types(found, ["CITY"]) == with_types(TEXTS, ["CITY"])


def test_a_start_brings_its_kind_and_shape(values, tmp_path):
    first = override(values, {"model.trunk": None, "model.span_width": 16})
    (tmp_path / "first.yaml").write_text(yaml.safe_dump(first))
    run = lab.train(first, tmp_path / "runs")
    for start in run.path, tmp_path / "first.yaml":
        model = {"start_from": start, "training": {"epochs": 0}}
        again = lab.train(values | {"model": model}, tmp_path / "runs")
        assert (again.record.model.kind, again.record.model.span_width) == ("one_pass", 16)
        assert again.record.dev.micro_f1 == run.record.dev.micro_f1 > 0
    other = validate(RunSettings, values | {"model": {"kind": "span", "start_from": run.path}}, "")
    assert other.model.span_width == 256


@pytest.mark.parametrize("has_trunk", [False, True])
def test_runs_from_an_export_are_small_and_whole_and_outlive_it(trained, values, tmp_path, has_trunk):
    export_model(trunk_of(trained), start := tmp_path / "start")
    changes = {"model.start_from": start, "model.encoder": None, "model.types": "few_shot"}
    values = override(values, changes | ({} if has_trunk else {"model.trunk": None}))
    runs = [lab.train(values | {"seed": seed}, tmp_path / "runs") for seed in (1, 2)]
    assert len(list(tmp_path.glob("runs/**/model.safetensors"))) == 1
    shutil.rmtree(start)
    moved = RunFolder((tmp_path / "runs").rename(tmp_path / "moved") / runs[1].path.name)
    assert export_model(moved, tmp_path / "whole") == ALL_TYPES
    stored = list(native.read(moved.predictions_file("dev")))
    shutil.rmtree(tmp_path / "moved")
    found = lab.load_model(tmp_path / "whole").predict(stored)
    assert confidences(with_types(found, ["CITY"])) == confidences(stored) != []


@pytest.mark.parametrize("as_file", [False, True])
def test_texts_that_the_start_was_trained_on_are_a_leak(adapted, tiny_corpus, tmp_path, as_file):
    trunk, seen = trunk_of(adapted), list(native.read(tiny_corpus / "train.jsonl"))
    native.write([parse("[PERSON Вера] поёт.")], tmp_path / "other/train.jsonl")
    native.write([seen[0], parse("[PERSON Олег] спит.")], tmp_path / "other/dev.jsonl")
    model = {"start_from": trunk.settings_file if as_file else trunk.path, "training": {"epochs": 0}}
    values, notes = {"data": {"path": tmp_path / "other", "language": "ru"}, "model": model}, []
    [leak] = lab.train(values, tmp_path / "runs", on_note=notes.append).record.splits["leaks"]
    assert leak == "The train set of model.start_from has 1 of dev's 2 texts too." and leak in notes


def test_an_adapted_start_knows_its_trunks_types_too(adapted, values):
    settings = validate(RunSettings, {"data": values["data"], "model": {"start_from": adapted.path}}, "run")
    assert types_known_at_start(plan_run(settings)) == set(ALL_TYPES)


def test_a_start_needs_no_encoder_but_its_own(trained, values, tmp_path):
    export_model(trunk_of(trained), start := tmp_path / "start")
    manifest = json.loads((start / "model.json").read_bytes())
    manifest["settings"]["encoder"] = str(tmp_path / "gone")
    (start / "model.json").write_text(json.dumps(manifest))
    model = {"start_from": start, "questions": {"pad_to": 60}, "training": {"epochs": 0}}
    run = lab.train(values | {"model": model}, tmp_path / "runs")
    assert min(run.record.question_pieces.values()) > 50


def test_a_whole_model_starts_a_run_with_the_part_that_knows_its_types(trained, values, tmp_path):
    export_model(trained, start := tmp_path / "start")
    before = lab.load_model(start).predict(TEXTS)
    for types in ["CITY"], ["PERSON", "PROFESSION"]:
        model = {"start_from": start, "types": types, "precision": "float32", "training": {"epochs": 0}}
        model["questions"] = {"overrides": {name: lab.load_model(start).questions[name] for name in types}}
        run = lab.train(values | {"model": model}, tmp_path / "runs")
        found = lab.load_model(run).predict(TEXTS)
        assert confidences(found) == confidences(with_types(before, types)) != []
        assert export_model(run, whole := tmp_path / types[0]) == ALL_TYPES
        assert confidences(lab.load_model(whole).predict(TEXTS)) == confidences(before)


def test_prototypes_take_no_step_on_a_span_classifiers_trunk(values, tmp_path):
    values = override(values, {"model.kind": "prototypes", "data.shots": 5})
    with pytest.raises(LabError, match=r"model\.training has no effect"):
        lab.train(values, tmp_path / "runs")
    run = lab.train(override(values, {"model.training": None}), tmp_path / "runs")
    assert trunk_of(run).record.model.kind == "span"
    assert run.record.dev.macro_ap > 80
    assert plan_run(read_run_settings(run.settings_file)).id == run.path.name
    assert {file.name for file in files_under(run.model_folder)} == {"model.json", "head.safetensors"}
    assert export_model(run, tmp_path / "whole") == ALL_TYPES
    model = lab.load_model(run)
    contract.a_batch_equals_its_single_documents(model)
    contract.a_reloaded_model_predicts_the_same(model)
    contract.texts_with_no_words_get_no_mentions(model)


def test_a_renamed_type_keeps_the_question_that_the_reader_knows(trained, values):
    start = {"path": trunk_of(trained).path, "rename": {"PERSON": "CITY"}}
    run = values | {"model": {"start_from": start, "types": ["CITY"]}}
    assert (
        plan_run(validate(RunSettings, run, "")).questions["CITY"]
        == trunk_of(trained).record.questions["PERSON"]
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start_from.rename": {"PERSN": "CITY"}}, "the model has no type 'PERSN'. Did you mean 'PERSON'"),
        ({"start_from.rename": {"PERSON": "CTY"}}, "the corpus has no type 'CTY'"),
        ({"start_from.path": "absent"}, "model.start_from: There is no run or model .*absent"),
        ({"encoder": "another/encoder"}, "Leave model.encoder out"),
        ({"span_width": 16}, "doesn't fit this model"),
        ({"types": ["CTY"]}, "no type 'CTY'. Did you mean 'CITY'"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(trained, values, tmp_path, changes, message):
    model = override({"kind": "one_pass", "start_from": {"path": trunk_of(trained).path}}, changes)
    with pytest.raises(LabError, match=message):
        lab.train(values | {"model": model}, tmp_path)
    assert not list(tmp_path.iterdir())


def test_rows_follow_their_types_and_merged_ones_get_the_mean():
    stored = {"rows": torch.tensor([9.0, 1, 2, 3, 4, 5, 6]), "other": torch.ones(2)}
    fresh, wider = ({"rows": torch.zeros(1 + 2 * types), "other": torch.zeros(2)} for types in (3, 4))
    carried = carry_over(stored, ["B", "A", "B"], fresh, wider, ["A", "B", "NEW"], sets=1)
    assert carried["rows"].tolist() == [9, 3, 4, 3, 4, 0, 0]
    assert carried["other"].tolist() == [1, 1]


EXAMPLES = [parse(f"Вчера губернатор приехал из [TOWN {city}].", city) for city in CITIES] + [
    parse("[PERSON Олег], врач из [TOWN Сочи], молчит.", "both"),
    parse("Сегодня идёт дождь.", "none"),
]


def test_teaching_adds_a_type_and_changes_no_other_answer(trained, cli, tmp_path):
    native.write(EXAMPLES, tmp_path / "examples.jsonl")
    result = cli("teach", trained.path, "examples.jsonl", "taught", "-d", "место {на карте}.")
    assert "It knows 4 types: CITY, PERSON, PROFESSION, TOWN." in result.out, result.err
    assert "already knows PERSON" in result.err
    export_model(trained, "before")
    before, after = (lab.load_model(folder) for folder in ("before", "taught"))
    assert after.questions["TOWN"] == "Town - это место {на карте}."
    assert (
        confidences(with_types(after.predict(TEXTS), ALL_TYPES)) == confidences(before.predict(TEXTS)) != []
    )
    assert with_types(after.predict(EXAMPLES), ["TOWN"]) == with_types(EXAMPLES, ["TOWN"])
    native.write(with_renamed_types(EXAMPLES, {"TOWN": "big town"}), tmp_path / "spaced.jsonl")
    assert cli("teach", "before", "spaced.jsonl", "spaced", "-d", "big town=a=b").code == 0
    assert lab.load_model("spaced").questions["big town"] == "big town - это a=b."
    assert "Омска" in cli("ask", "taught", "-q", f"TOWN={after.questions['TOWN']}", EXAMPLES[1].text).out

    again = lab.load_model(
        lab.teach("taught", with_renamed_types(EXAMPLES, {"TOWN": "PLACE"}), "again", types="PLACE")
    )
    assert confidences(with_types(again.predict(TEXTS), after.types)) == confidences(after.predict(TEXTS))
    assert again.types == sorted([*after.types, "PLACE"])
    card = (tmp_path / "again/README.md").read_text(encoding="utf-8")
    assert card.startswith((tmp_path / "before/README.md").read_text(encoding="utf-8"))
    assert card.count("Micro average") == 2 and "`TOWN` (5)" in card and "`PLACE` (5)" in card
    assert (
        len({part.encoder.transformer.get_input_embeddings().weight.data_ptr() for part in again.parts}) == 1
    )


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        (TEXTS, {}, "already knows CITY, PERSON, PROFESSION"),
        (EXAMPLES[-1:], {}, "no labelled mention"),
        (with_renamed_types(EXAMPLES, {"TOWN": "City"}), {}, "differ only in case"),
        (EXAMPLES, {"definitions": {"TWON": "город"}}, "Did you mean 'TOWN'"),
        (EXAMPLES, {"types": ["CITY"]}, "no mention of the type 'CITY'"),
        ([parse("[TOWN Ту]154 летит.")], {}, "No example of TOWN .* word borders"),
    ],
)
def test_examples_that_can_teach_nothing_leave_no_model(trained, tmp_path, examples, options, message):
    with pytest.raises(LabError, match=message):
        lab.teach(trained, examples, tmp_path / "out", on_note=lambda note: None, **options)
    assert not list(tmp_path.iterdir())
