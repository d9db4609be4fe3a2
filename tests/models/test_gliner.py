"""GLiNER's own package on a tiny local model."""

import json
import shutil

import pytest

import lab
from lab.errors import LabError
from lab.files import write_text
from lab.models.baselines.gliner import import_gliner
from lab.progress import silent
from tests.tiny import make_documents
from tests.tiny_gliner import tiny_gliner

LEARNING = {"epochs": 12, "learning_rate": 3e-3, "head_learning_rate": 5e-3}


@pytest.fixture
def train(tiny_corpus, tiny_bert, tmp_path):
    def train(data=None, progress=silent, **settings):
        model = {"kind": "gliner", "encoder": str(tiny_gliner(tiny_bert))} | settings
        data = {"path": str(tiny_corpus), "language": "ru"} | (data or {})
        return lab.train(
            {"data": data, "model": model}, tmp_path / "runs", progress, on_note=lambda note: None
        )

    return train


def test_zero_shot_gives_what_the_package_gives(train, tiny_bert):
    run = train(training={"epochs": 0}, threshold=0.3, types=["CITY", "PERSON"])
    assert run.record.best_epoch == 0 and run.record.questions["CITY"] == "city"
    text = "Анна Белова теперь мэр Тулы ."
    theirs = import_gliner().GLiNER.from_pretrained(str(tiny_gliner(tiny_bert)))
    [entities] = theirs.inference([text], list(run.record.questions.values()), False, 0.3, multi_label=True)
    [document] = lab.load_model(run.path).predict([text])
    assert entities and {
        (mention.start, mention.end, mention.type.lower()) for mention in document.mentions
    } == {(entity["start"], entity["end"], entity["label"]) for entity in entities}


def test_fine_tuning_learns_and_its_model_stands_alone(train, tmp_path, tiny_bert):
    own = shutil.copytree(tiny_gliner(tiny_bert), tmp_path / "gliner")
    run = train(training=LEARNING, encoder=str(own))
    assert run.record.dev.micro_f1 > 90 and "gliner" in run.record.versions
    shutil.rmtree(own)
    model, documents = lab.load_model(run.path), make_documents(10, seed=1)
    assert lab.score(documents, model.predict(documents)).micro_f1 == run.record.dev.micro_f1
    [long] = model.predict(["Говорит Олег, " * 100], threshold=1e-30)
    assert max(mention.end for mention in long.mentions) > len(long.text) - 30
    [odd] = model.predict([f"<<ENT>> <<SEP>> {'я' * 3000} Говорит О\u00adлег."])
    assert all(0 <= mention.start < mention.end <= len(odd.text) for mention in odd.mentions)


def test_an_interrupted_fine_tuning_ends_as_an_unbroken_one(train, monkeypatch):
    def interrupt(activity, done):
        if done > 0.9:
            raise KeyboardInterrupt

    def history(run):
        return [(epoch.loss, epoch.dev) for epoch in run.record.history]

    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    training = LEARNING | {"epochs": 3}
    unbroken = history(run := train(training=training))
    shutil.rmtree(run.path)
    with pytest.raises(KeyboardInterrupt):
        train(training=training, progress=interrupt)
    assert run.checkpoint_file.exists() and history(train(training=training)) == unbroken


def test_a_hub_name_is_pinned_to_its_commit(train, tmp_path, tiny_bert, monkeypatch):
    repository, commit = tmp_path / "hub/models--someone--gliner", "a" * 40
    shutil.copytree(tiny_gliner(tiny_bert), repository / "snapshots" / commit)
    write_text(repository / "refs/main", commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert train(encoder="someone/gliner", training={"epochs": 0}).record.encoder_revision == commit


def test_with_no_shots_it_is_not_trained(train):
    run = train({"few_shot_types": ["CITY"], "shots": 0}, types="few_shot")
    assert run.record.best_epoch == 0 and list(run.record.questions) == ["CITY"]


def test_code_that_comes_with_a_model_is_refused(train, tmp_path, tiny_bert):
    folder = shutil.copytree(tiny_gliner(tiny_bert), tmp_path / "gliner")
    config = json.loads((folder / "gliner_config.json").read_bytes())
    config["encoder_config"]["auto_map"] = {"AutoModel": "own.Model"}
    (folder / "gliner_config.json").write_text(json.dumps(config))
    with pytest.raises(LabError, match="code of its own"):
        train(encoder=str(folder))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"self_training": True}, "model.self_training has no effect"),
        ({"training": {"frozen_layers": 1}}, "model.training.frozen_layers has no effect"),
        ({"window_pieces": 500}, "Lower model.window_pieces"),
    ],
)
def test_settings_that_it_cannot_follow_are_refused(train, settings, message):
    with pytest.raises(LabError, match=message):
        train(**settings)


def test_a_plain_encoder_is_refused(train, tiny_bert):
    with pytest.raises(LabError, match="not a GLiNER's folder"):
        train(encoder=str(tiny_bert))
