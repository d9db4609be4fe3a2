from benchmarks import accuracy, reading_less, speed
from benchmarks.workload import Workload, read_sentences
from lab.models import MODELS
from tests.tiny import tiny_model


def test_the_benchmark_times_every_side(tiny_corpus, tiny_bert, monkeypatch):
    monkeypatch.setattr(speed, "alone", lambda name, side, *arguments: side(*arguments))
    results = speed.measure(
        Workload(*read_sentences(tiny_corpus), str(tiny_bert), "cpu", 0.25), with_gliner=False
    )
    named = {"joint_train", "joint_predict", "joint_sampled_train", "one_pass_train", "one_pass_predict"}
    assert named <= set(results["ratios"])
    whole = results["whole_corpus"]
    assert (
        results["ratios"]["joint_train"] == whole["baseline_train"]["seconds"] / whole["joint"]["train"] > 0
    )


def test_the_benchmark_times_the_screen(tiny_corpus, tiny_bert, monkeypatch):
    monkeypatch.setattr(speed, "alone", lambda name, side, *arguments: side(*arguments))
    workload = Workload(*read_sentences(tiny_corpus), str(tiny_bert), "cpu", 0.25)
    results = speed.measure_screen(workload, tiny_corpus, trained=None)
    seconds = results["whole_corpus"]["joint_on_dev"]
    assert results["ratios"]["joint_screened_predict"] == seconds["every_pair"] / seconds["screened"] > 0


def test_the_benchmark_times_every_baseline(tiny_corpus, tiny_bert, monkeypatch):
    monkeypatch.setattr(speed, "alone", lambda name, side, *arguments: side(*arguments))
    results = speed.measure_baselines(Workload(*read_sentences(tiny_corpus), str(tiny_bert), "cpu", 0.05))
    assert set(results["whole_corpus"]) == set(MODELS) - {"joint", "one_pass", "ensemble", "gliner"}
    assert all(ratio > 0 for ratio in results["times_the_floor"].values())


def test_the_benchmark_scores_what_reading_less_costs(tiny_corpus, tiny_bert, tmp_path, monkeypatch):
    training = {"epochs": 12, "batch_size": 4, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    workload = Workload(*read_sentences(tiny_corpus), str(tiny_bert), "cpu", 1)
    reader = tiny_model("joint", tiny_bert, {"PERSON": "Олег"}, training=training | {"dropout": 0})
    reader.fit(workload.sentences)
    reader.save(tmp_path)
    nothing_lost = {"micro_f1_lost": 0, "macro_f1_lost": 0}
    assert accuracy.lost_to_int8(workload, tiny_corpus, tmp_path) == nothing_lost
    assert accuracy.lost_to_screen(workload, tiny_corpus, tmp_path) == nothing_lost
    monkeypatch.setattr(accuracy, "_WORDINGS", dict(list(accuracy._WORDINGS.items())[::4]))
    ranked = accuracy.wordings_ranked(workload, tiny_corpus, tmp_path)
    for wording in "keyword", "examples_10":
        assert ranked[f"{wording}_ap"] > 0 and -100 < ranked[f"{wording}_ap_lost"] < 10
    monkeypatch.setattr(reading_less, "SCREEN", 9)  # lets nothing through
    assert accuracy.lost_to_screen(workload, tiny_corpus, tmp_path)["micro_f1_lost"] > 90
