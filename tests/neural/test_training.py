import pytest
import torch
from torch import nn

from lab.errors import LabError
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import autocast
from lab.neural.encoder import Encoder
from lab.neural.optimiser import build_optimiser, schedule
from lab.neural.readings import all_readings
from lab.neural.settings import TrainingSettings
from lab.neural.training import train
from lab.progress import silent


def test_one_cycle_follows_torchs_scheduler():
    settings, steps = TrainingSettings(schedule="one_cycle", warmup=0.3), 5000
    optimiser = torch.optim.AdamW([nn.Parameter(torch.zeros(1))], betas=(0.9, 0.98))
    cycle = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1, steps, anneal_strategy="linear", final_div_factor=1e4
    )
    for step in range(steps):
        group = optimiser.param_groups[0]
        assert schedule(settings, (step + 0.5) / steps) == pytest.approx(
            (group["lr"], group["betas"][0]), abs=1e-3
        )
        optimiser.step()
        cycle.step()


def batches(count, size=1):
    return [all_readings(size, 1)] * count


def fit(loss_of, validate, encoder, head, epochs=4):
    settings = TrainingSettings(epochs=epochs, learning_rate=0.1)
    return train(encoder, head, lambda: batches(3), loss_of, settings, validate, silent)


def test_the_best_epochs_weights_are_kept():
    encoder, head = nn.Linear(2, 2), nn.Linear(2, 1)
    seen = []

    def validate(epoch, loss, progress):
        seen.append(encoder.weight.detach().clone())
        return [10, 30, 20, 5][len(seen) - 1]

    assert fit(lambda batch, step: head(encoder(torch.ones(2))).sum(), validate, encoder, head) == 2
    assert torch.equal(encoder.weight, seen[1])
    assert not torch.equal(encoder.weight, seen[3])


def test_the_rate_decays_from_the_top_layer_down(tiny_bert):
    encoder, head = Encoder(str(tiny_bert)), nn.Linear(2, 1)
    settings = TrainingSettings(learning_rate=0.4, layer_decay=0.5)
    groups = build_optimiser(encoder, head, settings).param_groups
    rates = {weight: group["peak"] for group in groups for weight in group["params"]}
    parts = encoder.transformer.embeddings, *encoder.transformer.encoder.layer, head
    assert [{rates[each] for each in part.parameters()} for part in parts] == [{0.1}, {0.2}, {0.4}, {1e-3}]


def test_the_last_epoch_is_scored_and_kept_with_the_mean_of_the_late_weights():
    encoder, head, before_step, scored = nn.Linear(2, 2), nn.Linear(2, 1), [], []

    def loss_of(batch, step):
        before_step.append(encoder.weight.detach().clone())
        return head(encoder(torch.ones(2))).sum()

    def validate(*_):
        scored.append(encoder.weight.detach().clone())
        return 0

    settings = TrainingSettings(epochs=2, learning_rate=0.1, averaged_share=0.4)
    train(encoder, head, lambda: batches(50), loss_of, settings, validate, silent)
    torch.testing.assert_close(encoder.weight.data, sum(before_step[61::5]) / 8)
    assert torch.equal(scored[0], before_step[50]) and torch.equal(scored[1], encoder.weight)


def test_many_short_epochs_are_validated_only_now_and_then_and_at_the_end():
    encoder, head, seen = nn.Linear(2, 2), nn.Linear(2, 1), []
    fit(
        lambda *_: head(encoder(torch.ones(2))).sum(),
        lambda epoch, *_: seen.append(epoch) or 0,
        encoder,
        head,
        60,
    )
    assert seen == [4, 12, 20, 28, 36, 44, 52, 60]


def test_a_loss_that_is_not_finite_stops_training():
    encoder, head = nn.Linear(2, 2), nn.Linear(2, 1)
    with pytest.raises(LabError, match=r"not finite in epoch 1.*learning_rate"):
        fit(lambda batch, step: head(encoder(torch.ones(2))).sum() * torch.nan, None, encoder, head)


def test_micro_batches_take_the_steps_of_whole_batches():
    def trained(parts):
        torch.manual_seed(0)
        encoder, head, inputs, sizes = nn.Linear(2, 2), nn.Linear(2, 1), torch.randn(5, 2), set()

        def loss_of(readings, step):
            sizes.add(len(readings))
            return head(encoder(inputs[readings.window])).square().sum()

        settings = TrainingSettings(epochs=1, learning_rate=0.1, micro_batches=parts)
        train(encoder, head, lambda: batches(4, size=5), loss_of, settings, None, silent)
        return encoder.weight, sizes

    whole, _ = trained(1)
    for parts, sizes in (2, {2, 3}), (8, {1}):
        weight, found_sizes = trained(parts)
        torch.testing.assert_close(weight, whole)
        assert found_sizes == sizes


@pytest.mark.parametrize("factor", [1e-9, 1e4], ids=["would vanish", "would overflow"])
def test_float16_learns_from_gradients_at_the_edges_of_its_range(factor, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")

    def trained():
        torch.manual_seed(0)
        encoder, head = nn.Linear(2, 2), nn.Linear(2, 1)
        before = head.bias.item()

        def loss_of(readings, step):
            with autocast("float16", torch.device("cpu")):
                return head(encoder(torch.ones(2))).float().sum() * factor

        settings = TrainingSettings(epochs=1, learning_rate=1e-3, epsilon=1e-12)
        checkpoint = Checkpoint(tmp_path / "checkpoint")
        train(encoder, head, lambda: batches(20), loss_of, settings, None, silent, checkpoint, "float16")
        return head.bias.item() - before

    unbroken, resumed = trained(), trained()
    assert resumed == unbroken < -1e-3


def test_a_checkpoint_of_other_tensors_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")

    def trained(width):
        encoder, head, steps = nn.Linear(2, width), nn.Linear(width, 1), []
        checkpoint = Checkpoint(tmp_path / "checkpoint")
        history = checkpoint.notes.setdefault("history", [])

        def loss_of(readings, step):
            steps.append(step.number)
            history.append(step.number)
            return head(encoder(torch.ones(2))).sum()

        settings = TrainingSettings(epochs=1, learning_rate=1e-3)
        train(encoder, head, lambda: batches(20), loss_of, settings, None, silent, checkpoint)
        return steps[0], history

    whole = list(range(20))
    assert [trained(2), trained(2), trained(3)] == [(0, whole), (16, whole), (0, whole)]
