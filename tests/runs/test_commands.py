import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lab.corpus.formats import native
from lab.errors import LabError
from lab.files import write_text
from lab.runs import predict_files, read_run_settings, train_run
from lab.runs.estimate import estimate_seconds
from lab.runs.execution import check_run
from lab.runs.folder import RunBusy, RunFolder
from lab.runs.plan import plan_run
from tests.tiny import make_documents, parse


@pytest.fixture
def run_file(tmp_path, tiny_corpus, tiny_bert):
    training = {"epochs": 8, "batch_size": 4, "learning_rate": 3e-3}
    values = {
        "data": {"path": str(tiny_corpus), "language": "ru"},
        "model": {
            "kind": "one_pass",
            "encoder": str(tiny_bert),
            "precision": "float32",
            "training": training,
        },
    }
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(values))
    return tmp_path / "run.yaml"


def run_id(run_file, **overrides):
    return plan_run(read_run_settings(run_file, {k.replace("__", "."): v for k, v in overrides.items()})).id


def forbid_training(monkeypatch):
    monkeypatch.setattr("lab.models.reader.Reader.fit", lambda *_: pytest.fail("trained again"))


def test_train_export_predict_and_score_agree(cli, run_file, tiny_corpus, tmp_path, monkeypatch):
    result = json.loads(cli("train", run_file, "--json").out)
    assert set(result) == {"folder", "dev"}
    assert result["dev"]["micro_f1"] > 60
    folder = RunFolder(Path(result["folder"]))
    record = folder.record
    assert record.dev.macro_f1 == max(epoch.dev["macro_f1"] for epoch in record.history)
    assert set(record.questions) == {"CITY", "PERSON", "PROFESSION"}
    assert not folder.predictions_file("test").exists()

    assert cli("export", folder.path, "exported").code == 0
    predicted = cli("predict", "exported", tiny_corpus, "--split", "dev").out
    assert predicted == folder.predictions_file("dev").read_text(encoding="utf-8")
    scores = json.loads(cli("score", folder.gold_file("dev"), folder.predictions_file("dev"), "--json").out)
    assert scores["micro_f1"] == result["dev"]["micro_f1"]

    (tmp_path / "raw.txt").write_bytes("\ufeffСегодня идёт дождь.\r\nГоворит Олег.\r\n".encode())
    line = json.loads(cli("predict", folder.path, "raw.txt").out)
    assert [line["text"][each["start"] : each["end"]] for each in line["mentions"]] == ["Олег"]

    assert "already exists" in cli("export", folder.path, "exported").err
    assert "no file or folder" in cli("predict", "exported", "raw.txt", "absent.txt").err
    assert "between 0 and 1" in cli("predict", "exported", "raw.txt", "--threshold", "50").err
    assert "neither a finished run" in cli("predict", tmp_path, "raw.txt").err

    forbid_training(monkeypatch)
    assert json.loads(cli("train", run_file, "--json").out) == result
    with_test = json.loads(cli("train", run_file, "--json", "--set", "score_test=true").out)
    assert (with_test["dev"], with_test["test"]["gold"]) == (result["dev"], 18)


def test_dropped_weights_come_back_the_same(cli, run_file, tmp_path):
    settings = read_run_settings(run_file, {"model.training.epochs": 2, "model.kind": "joint"})
    folder = train_run(settings, tmp_path / "runs")
    head = (folder.model_folder / "head.safetensors").read_bytes()
    folder.drop_weights()
    assert f"lab train {folder.settings_file}" in cli("export", folder.path, "exported").err
    assert cli("train", folder.settings_file).code == 0
    assert (folder.model_folder / "head.safetensors").read_bytes() == head


def test_the_order_of_the_training_file_changes_nothing(run_file, tiny_corpus, tmp_path):
    corpus = shutil.copytree(tiny_corpus, tmp_path / "corpus")
    native.write(list(native.read(corpus / "train.jsonl"))[::-1], corpus / "train.jsonl")
    records = [
        train_run(
            read_run_settings(run_file, {"model.training.epochs": 1, "data.path": str(path)}), runs
        ).record
        for path, runs in ((tiny_corpus, tmp_path / "one"), (corpus, tmp_path / "two"))
    ]
    assert len({(record.id, record.history[0].loss) for record in records}) == 1


def test_an_interrupted_test_pass_keeps_the_training(run_file, tmp_path, monkeypatch):
    settings = read_run_settings(run_file, {"model.training.epochs": 1, "score_test": True})
    with pytest.raises(SystemExit):
        train_run(settings, tmp_path, progress=lambda activity, _: activity == "test" and sys.exit())
    forbid_training(monkeypatch)
    assert train_run(settings, tmp_path).record.test.gold == 18


def test_an_encoder_in_the_current_folder_is_named_by_its_content(run_file, tiny_bert, monkeypatch):
    monkeypatch.chdir(tiny_bert.parent)
    assert run_id(run_file, model__encoder=tiny_bert.name) == run_id(run_file)


@pytest.mark.parametrize("weights", [None, b"version https://git-lfs.github.com/spec/v1", b"PK\x03\x04", b""])
def test_absent_or_damaged_weights_fail_the_check(run_file, tiny_bert, tmp_path, weights):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert", ignore=shutil.ignore_patterns("*.bin"))
    if weights is not None:
        (folder / "pytorch_model.bin").write_bytes(weights)
    with pytest.raises(LabError, match="Cannot load the encoder"):
        check_run(plan_run(read_run_settings(run_file, {"model.encoder": "bert"})))


def test_predictions_stream_and_files_of_one_name_stay_apart(run_file, tmp_path, monkeypatch):
    folder = train_run(read_run_settings(run_file, {"model.training.epochs": 1}), tmp_path)
    files = [tmp_path / name / "news.txt" for name in "abc"]
    for file in files:
        write_text(file, "Говорит Олег.")
    monkeypatch.setattr("lab.runs.api._CHARACTERS_AT_ONCE", 1)
    predicted = predict_files(folder.path, files)
    assert next(predicted).id == str(files[0])
    write_text(files[2], "Говорит Вера.")
    assert [(each.id, each.text) for each in predicted][1] == (str(files[2]), "Говорит Вера.")


def test_a_run_is_named_by_its_content(run_file, tiny_corpus, tiny_bert, tmp_path):
    plain = run_id(run_file)
    corpus, encoder = (
        shutil.copytree(tiny_corpus, tmp_path / "corpus"),
        shutil.copytree(tiny_bert, tmp_path / "bert"),
    )
    assert (
        run_id(run_file, data__path="corpus", model__encoder="bert", device="cpu", score_test=True) == plain
    )
    assert len({run_id(run_file, model__questions={"template": "keyword", "n": n}) for n in (2, 5)}) == 1

    (corpus / "dev.jsonl").write_bytes(b"".join((corpus / "dev.jsonl").read_bytes().splitlines(True)[1:]))
    (encoder / "vocab.txt").write_text("[UNK]")
    changes = {"seed": 2, "objective": "micro_f1", "model__threshold": 0.4, "model__questions__n": 1}
    changes |= {"data__path": "corpus", "model__encoder": "bert"}
    assert len({plain, *(run_id(run_file, **{key: value}) for key, value in changes.items())}) == 7


def test_a_locked_run_is_not_trained_by_another(run_file, tmp_path):
    settings = read_run_settings(run_file)
    folder = RunFolder.of(plan_run(settings), tmp_path)
    with folder.lock():
        assert folder.is_running
        with pytest.raises(RunBusy):
            train_run(settings, tmp_path)
    assert not folder.is_running


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.training.epoch=3", "model.training: unknown key 'epoch'. Did you mean 'epochs'?"),
        ("model.training.epochs=-1", "model.training.epochs: Input should be greater than or equal to 0"),
        ("model.training.epochs=true", "'epochs' needs a number"),
        ("model.training.learning_rate=.nan", "model.training.learning_rate"),
        ("model.kind=onepass", "Did you mean 'one_pass'?"),
        ("model.matcher=mlp", "unknown key 'matcher'"),
        ("model.encoder=./absent", "is not a folder with a config.json"),
        ("model.window_pieces=600", "reads 512 pieces at most"),
        ("data.path=absent", "absent"),
        ("objective=micro", "Did you mean 'micro_f1'?"),
        ("objective=few_shot_macro_f1", "data.few_shot_types"),
        ("device=cuda:99", "no device 'cuda:99'"),
        ("seed", "path=value"),
    ],
)
def test_a_bad_setting_is_named_before_training(cli, run_file, tmp_path, assignment, message):
    result = cli("train", run_file, "--json", "--set", assignment)
    assert (result.code, result.out) == (1, "")
    assert message in result.err
    assert not (tmp_path / "runs").exists()


def test_yaml_as_people_type_it(tmp_path):
    file = tmp_path / "run.yaml"
    file.write_bytes(b"\xef\xbb\xbfdata: {path: corpus}\r\nmodel:\r\n  training: {learning_rate: 2e-5}\r\n")
    settings = read_run_settings(file)
    assert (settings.model.kind, settings.model.training.learning_rate) == ("joint", 2e-5)
    assert settings.data.path == tmp_path / "corpus"
    file.write_text("seed: 1\ndata: {path: corpus}\nseed: 2\n")
    with pytest.raises(LabError, match="line 3: duplicate key 'seed'"):
        read_run_settings(file)


def test_russian_defaults_to_rubert_and_the_error_says_how_to_name_another(run_file, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "lab", "train", run_file, "--set", "model.encoder=null"]
    result = subprocess.run(command, env=offline, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "DeepPavlov/rubert-base-cased" in result.stderr
    assert "--set model.encoder=" in result.stderr
    assert "Traceback" not in result.stderr


def test_training_needs_neither_optuna_nor_mlflow_and_planning_needs_no_torch(run_file, tmp_path):
    script = f"""
import sys
from pathlib import Path
sys.modules.update(optuna=None, mlflow=None)
import lab.cli.main
from lab.runs import read_run_settings, train_run
from lab.runs.plan import plan_run
settings = read_run_settings(Path({str(run_file)!r}), {{"model.training.epochs": 1}})
plan_run(settings)
assert "torch" not in sys.modules
print(train_run(settings).record.best_epoch)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "1\n", result.stderr


def test_the_estimate_grows_with_the_epochs(run_file):
    one, four = (
        estimate_seconds(plan_run(read_run_settings(run_file, {"model.training.epochs": n}))) for n in (1, 4)
    )
    assert four == pytest.approx(4 * one)
    assert one > 0


@pytest.mark.parametrize("command", [["train", "run.yaml"], ["study", "run", "study.yaml"]])
def test_an_invisible_edge_is_named_before_the_first_step(
    cli, run_file, tiny_corpus, tmp_path, monkeypatch, command
):
    corpus = shutil.copytree(tiny_corpus, tmp_path / "corpus")
    native.write(
        [*make_documents(499, 0), parse("Из [CITY Сочи\u200b] едут.", "the-last")], corpus / "train.jsonl"
    )
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"name": "s", "base": yaml.safe_load(run_file.read_text())})
    )
    monkeypatch.setattr("lab.models.reader.Reader.fit", lambda *_: sys.exit(7))
    result = cli(*command, "--set", "data.path=corpus")
    assert result.code == 7
    assert "invisible sign" in result.err
    assert "the-last" in result.err
