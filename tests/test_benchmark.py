from benchmarks import speed
from benchmarks.workload import Workload, read_sentences
from lab.models import MODELS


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
    assert set(results["whole_corpus"]) == set(MODELS) - {"joint", "one_pass", "ensemble"}
    assert all(ratio > 0 for ratio in results["times_the_floor"].values())
