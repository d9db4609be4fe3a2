"""A run that is interrupted goes on from its checkpoint, to the very same end."""

import pytest
import torch

from lab.config import validate
from lab.runs import RunSettings
from lab.runs.execution import execute
from lab.runs.folder import RunFolder
from lab.runs.plan import plan_run


def plan_of(corpus, encoder, kind, training=(), **model):
    # At this rate the best epoch is not the last.
    rates = {"epochs": 4, "batch_size": 3, "learning_rate": 0.03, "head_learning_rate": 0.05}
    model |= {"kind": kind, "encoder": str(encoder), "training": rates | dict(training)}
    return plan_run(validate(RunSettings, {"data": {"path": corpus, "language": "ru"}, "model": model}, ""))


def run_for(plan, runs, steps=None):
    """How many steps it took before it ended or was interrupted."""
    taken = []

    def progress(activity, done):
        taken.extend([done] * (not activity.endswith("dev")))
        if len(taken) == steps:
            raise KeyboardInterrupt

    if steps:
        with pytest.raises(KeyboardInterrupt):
            execute(plan, runs, progress)
    else:
        execute(plan, runs, progress)
    return len(taken)


def outcome(plan, runs):
    folder = RunFolder.of(plan, runs)
    record = folder.record.model_dump(exclude={"seconds": True, "history": {"__all__": {"seconds"}}})
    files = [folder.predictions_file("dev"), *sorted(folder.path.rglob("*.safetensors"))]
    return record, [file.read_bytes() for file in files]


@pytest.mark.parametrize("kind", ["joint", "one_pass"])
@pytest.mark.parametrize(
    "model",
    [
        {},
        {
            "redraw_questions": True,
            "tune_thresholds": "all",
            "training": {"averaged_share": 0.8, "layer_decay": 0.9},
        },
    ],
    ids=str,
)
def test_a_resumed_run_equals_an_uninterrupted_one(
    tiny_corpus, tiny_bert, tmp_path, monkeypatch, kind, model
):
    plan = plan_of(tiny_corpus, tiny_bert, kind, **model)
    whole = run_for(plan, tmp_path / "whole")
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    last_round = (whole - 2) // 16 * 16
    run_for(plan, tmp_path / "parts", 20)
    torch.manual_seed(99)
    run_for(plan, tmp_path / "parts", last_round - 16 + 1)
    assert run_for(plan, tmp_path / "parts") == whole - last_round
    assert outcome(plan, tmp_path / "parts") == outcome(plan, tmp_path / "whole")


def test_the_best_epoch_survives_an_interruption(tiny_corpus, tiny_bert, tmp_path, monkeypatch):
    plan = plan_of(tiny_corpus, tiny_bert, "one_pass")
    summary = type(execute(plan, tmp_path / "first").record.dev).summary
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    for name, stops in ("whole", [None]), ("parts", [50, None]):
        scores = iter([1, 9, 2, 3])
        monkeypatch.setattr(
            "lab.scoring.Scores.summary", lambda its, s=scores: summary(its) | {"macro_f1": next(s)}
        )
        for steps in stops:
            run_for(plan, tmp_path / name, steps)
    assert outcome(plan, tmp_path / "parts") == outcome(plan, tmp_path / "whole")
    assert outcome(plan, tmp_path / "parts")[0]["best_epoch"] == 2


def test_a_damaged_checkpoint_costs_only_time(tiny_corpus, tiny_bert, tmp_path, monkeypatch):
    plan = plan_of(tiny_corpus, tiny_bert, "one_pass")
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    run_for(plan, tmp_path, 20)
    file = RunFolder.of(plan, tmp_path).checkpoint_file
    file.write_bytes(file.read_bytes()[:-9])
    assert run_for(plan, tmp_path) == 4 * 14
    assert not file.exists()
