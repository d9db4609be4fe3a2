"""A student learns from its teacher's labels for the unannotated documents."""

import shutil
from dataclasses import replace

import pytest
import yaml

from lab.config import override, validate
from lab.corpus.formats import native
from lab.document import Document
from lab.errors import LabError
from lab.models.neural import NeuralModel
from lab.runs import RunSettings, train_run
from lab.runs.execution import execute
from lab.runs.plan import plan_run
from lab.study.file import read_study
from lab.study.runner import run_study
from lab.workspace import Workspace
from tests.tiny import parse

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split", "ignore:.*unannotated")
NEW = parse("Говорит [PERSON Олег]. Говорит [PERSON Вера].", "new")


@pytest.fixture
def values(tiny_corpus, tiny_bert, tmp_path):
    corpus = shutil.copytree(tiny_corpus, tmp_path / "corpus")
    dev, test = (list(native.read(corpus / f"{split}.jsonl")) for split in ("dev", "test"))
    held_out = Document("held out", "Это есть в test.")
    unannotated = [Document(NEW.id, NEW.text), Document("twin", dev[0].text), held_out]
    native.write(dev + unannotated, corpus / "dev.jsonl")
    native.write([*test, held_out], corpus / "test.jsonl")
    training = {"epochs": 25, "batch_size": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    model = {"kind": "one_pass", "encoder": str(tiny_bert), "self_training": True, "training": training}
    return {"data": {"path": str(corpus), "language": "ru"}, "model": model | {"precision": "float32"}}


def settings(values, changes=()):
    return validate(RunSettings, override(values, dict(changes)), "")


def test_the_student_learns_train_and_the_teachers_labels_and_no_text_of_dev_or_test(
    values, tmp_path, monkeypatch
):
    seen, fit = [], NeuralModel.fit
    monkeypatch.setattr(
        NeuralModel, "fit", lambda its, texts, *rest: seen.append(texts) or fit(its, texts, *rest)
    )
    student = train_run(settings(values), tmp_path)
    teacher = plan_run(settings(values, {"model.self_training": False}))
    assert student.record.teacher == teacher.id
    assert seen[0] == teacher.labelled("train") and seen[1][:-1] == seen[0]
    assert replace(seen[1][-1], mentions=None) == replace(NEW, mentions=None)
    assert {(each.start, each.end, each.type) for each in seen[1][-1].mentions} >= {(8, 12, "PERSON")}

    assert {file.parent.name for file in tmp_path.glob("*/run.json")} == {teacher.id, student.path.name}
    assert not student.leftovers

    student.drop_weights()
    train_run(settings(values), tmp_path)
    assert seen[2:] == [seen[1]]


@pytest.mark.parametrize(("keep", "trainings"), [("all", 4), ("none", 6)])
def test_a_trial_serves_as_its_seeds_teacher_and_is_never_rewritten(
    values, tmp_path, monkeypatch, keep, trainings
):
    seeds, fit = [], NeuralModel.fit
    monkeypatch.setattr(NeuralModel, "fit", lambda its, *given: seeds.append(given[2]) or fit(its, *given))
    study = {"name": "taught", "base": override(values, {"model.training.epochs": 1}), "keep_weights": keep}

    def run(choices):
        search = {"search": {"model.self_training": choices}, "seeds": [1, 2]}
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study | search))
        return run_study(read_study(tmp_path / "study.yaml"), Workspace(tmp_path)).trials

    [before] = run([False])
    teachers, students = run([False, True])
    assert teachers.records == before.records
    assert [each.teacher for each in students.records] == [each.id for each in teachers.records]
    assert sorted(seeds) == [1] * (trainings // 2) + [2] * (trainings // 2)


def test_an_interrupted_teacher_goes_on_from_its_checkpoint(values, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    plan, heard = plan_run(settings(values, {"model.training.epochs": 6})), []

    def interrupt(activity, done):
        if "epoch 5" in activity:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        execute(plan, tmp_path, interrupt)
    execute(plan, tmp_path, lambda activity, done: heard.append(activity))
    assert heard[0].startswith("teacher") and "epoch 4" in heard[0]


def test_raw_files_and_other_corpora_give_their_texts_but_no_labels(values, tiny_corpus, tmp_path):
    (tmp_path / "raw.txt").write_text("Сырой текст.", encoding="utf-8")
    native.write([NEW], tmp_path / "other.jsonl")
    data = {"data.path": str(tiny_corpus), "data.train_documents": 30}
    files = {"data.unannotated": [str(tmp_path / "raw.txt"), str(tmp_path / "other.jsonl")]}
    plan = plan_run(settings(values, data | files))
    assert [(each.text, each.mentions) for each in plan.task.unannotated()] == [
        (NEW.text, None),
        ("Сырой текст.", None),
    ]
    assert len(plan.labelled("train")) == 30
    (tmp_path / "raw.txt").write_text("Другой сырой текст.", encoding="utf-8")
    assert plan_run(settings(values, data | files)).id != plan.id


def test_a_corpus_with_nothing_to_label_is_refused(values, tiny_corpus):
    with pytest.raises(LabError, match="needs unannotated documents"):
        plan_run(settings(values, {"data.path": str(tiny_corpus)}))


def test_joined_sentences_are_refused_where_train_has_none_to_join(values):
    with pytest.raises(LabError, match="single sentence"):
        plan_run(settings(values, {"model.context": "joined"}))
    changes = {"data.shots": 1, "data.few_shot_types": ["CITY"], "model.context": "joined"}
    with pytest.raises(LabError, match="cuts train into sentences"):
        plan_run(settings(values, changes))


def test_a_setting_that_is_off_names_the_same_run(values):
    off = {"context": "sentence", "boundary_smoothing": 0, "rare_weighting": 0}
    off |= {"training.layer_decay": 1, "training.averaged_share": 0}
    changes = {f"model.{key}": value for key, value in off.items()}
    assert plan_run(settings(values, changes)).id == plan_run(settings(values)).id
