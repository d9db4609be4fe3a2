"""The one training loop."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from lab.errors import LabError
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import loss_scaler
from lab.neural.optimiser import build_optimiser, follow_schedule
from lab.neural.readings import Readings
from lab.neural.settings import Precision, TrainingSettings
from lab.progress import Progress, part_of

# Called with an epoch's number and mean loss. Returns how good the model now is; higher is better.
Validate = Callable[[int, float, Progress], float]

# Checkpoints fall between rounds, so a model may carry nothing but its weights from one round to the next.
STEPS_IN_A_ROUND = 16
_LEAST_WEIGHTS_AVERAGED = 8
_STEPS_BETWEEN_LOSS_CHECKS = 50  # reading the loss makes the host wait for the GPU


class Step(NamedTuple):
    number: int  # from 0
    done: float  # the share of all the training


@dataclass
class _Place:
    epoch: int = 1
    batches_done: int = 0  # of this epoch
    step: int = 0
    best_epoch: int = 0
    best_score: float = -np.inf
    averaged: int = 0  # how many sets of weights


class _State:
    """All that a resumed training needs to take the very steps of an uninterrupted one."""

    def __init__(
        self, weights: list[nn.Parameter], optimiser: torch.optim.AdamW, scaler: torch.amp.GradScaler
    ) -> None:
        self.weights, self.optimiser, self.scaler = weights, optimiser, scaler
        self.device = weights[0].device
        self.best_weights: list[torch.Tensor] = []
        self.mean_weights: list[torch.Tensor] = []
        self.epoch_loss = weights[0].new_zeros(())
        self.place = _Place()

    def take_step(self, losses: Iterable[torch.Tensor], clip_norm: float | None) -> None:
        """Each loss is differentiated before the next is computed, so that one at a time is in memory."""
        for loss in losses:
            self.scaler.scale(loss).backward()
            self.epoch_loss += loss.detach()
        if clip_norm is not None:
            self.scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(self.weights, clip_norm, foreach=self.device.type != "mps")
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()

    def check_loss(self) -> None:
        if not self.epoch_loss.isfinite():
            overflow = ", or set model.precision: float32" if self.scaler.is_enabled() else ""
            raise LabError(
                f"The loss is not finite in epoch {self.place.epoch}. "
                f"Lower model.training.learning_rate{overflow}."
            )

    def set_weights(self, values: Sequence[torch.Tensor]) -> None:
        for weight, value in zip(self.weights, values, strict=True):
            weight.data.copy_(value)

    def add_to_mean(self) -> None:
        self.place.averaged += 1
        self.mean_weights = self.mean_weights or [weight.detach().clone() for weight in self.weights]
        for mean, weight in zip(self.mean_weights, self.weights, strict=True):
            mean.lerp_(weight.detach(), 1 / self.place.averaged)

    def write(self, checkpoint: Checkpoint) -> None:
        self.check_loss()
        tensors = {"loss": self.epoch_loss, "random.cpu": torch.get_rng_state()}
        if self.device.type != "cpu":
            generator = torch.get_device_module(self.device)
            tensors[f"random.{self.device.type}"] = generator.get_rng_state(self.device)
        tensors |= {f"weight.{at}": tensor.data for at, tensor in enumerate(self.weights)}
        tensors |= {f"best.{at}": tensor for at, tensor in enumerate(self.best_weights)}
        tensors |= {f"mean.{at}": tensor for at, tensor in enumerate(self.mean_weights)}
        for at, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{at}.{name}": tensor for name, tensor in moments.items()}
        checkpoint.notes |= {"place": asdict(self.place), "loss_scale": self.scaler.state_dict()}
        checkpoint.write(tensors)

    def read(self, checkpoint: Checkpoint) -> None:
        # They map a file that will be replaced.
        tensors = {key: tensor.clone() for key, tensor in checkpoint.read().items()}
        shapes = {key: tensor.shape for key, tensor in tensors.items() if key.startswith("weight.")}
        if shapes != {f"weight.{at}": weight.shape for at, weight in enumerate(self.weights)}:
            checkpoint.start_again()  # it is from a release that trained other tensors
            return
        self.place = _Place(**checkpoint.notes["place"])
        places = range(len(self.weights))
        self.set_weights([tensors[f"weight.{at}"] for at in places])
        self.best_weights = [tensors[f"best.{at}"] for at in places if self.place.best_epoch]
        self.mean_weights = [tensors[f"mean.{at}"].to(self.device) for at in places if self.place.averaged]
        self.epoch_loss.copy_(tensors["loss"])
        moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key in (key for key in tensors if key.startswith("adam.")):
            _, at, name = key.split(".")
            moments[int(at)][name] = tensors[key]
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": dict(moments)})
        torch.set_rng_state(tensors["random.cpu"])
        if self.device.type != "cpu" and (key := f"random.{self.device.type}") in tensors:
            torch.get_device_module(self.device).set_rng_state(tensors[key], self.device)
        if scale := checkpoint.notes.get("loss_scale"):
            self.scaler.load_state_dict(scale)


def train(
    encoder: nn.Module,
    head: nn.Module,
    draw_epoch: Callable[[], Sequence[Readings]],
    loss_of: Callable[[Readings, Step], torch.Tensor],
    settings: TrainingSettings,
    validate: Validate | None,
    progress: Progress,
    checkpoint: Checkpoint | None = None,
    precision: Precision = "float32",
) -> int:
    """Train, or go on from the checkpoint. Leave the best epoch's weights in place and return its number."""
    assert settings.epochs is not None
    network = nn.ModuleList([encoder, head])
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = build_optimiser(encoder, head, settings)
    state = _State(weights, optimiser, loss_scaler(precision, weights[0].device))
    if checkpoint and "place" in checkpoint.notes:
        state.read(checkpoint)
    place, averaged_share = state.place, settings.averaged_share
    for _ in range(1, place.epoch):  # brings the draws to where they were
        draw_epoch()
    validation_cost = 0.2  # in epochs of training; measured from the first one on
    for epoch in range(place.epoch, settings.epochs + 1):
        place.epoch, began = epoch, time.monotonic()
        validates = validate is not None and epoch in settings.validated_epochs
        training_share = 1 / (1 + validation_cost * validates)
        stretch = (epoch - 1) / settings.epochs, epoch / settings.epochs
        report = part_of(progress, *stretch, f"epoch {epoch}/{settings.epochs}")
        batches = draw_epoch()
        averaged_steps = int(averaged_share * len(batches) * settings.epochs)
        averaging_stride = min(STEPS_IN_A_ROUND, max(1, averaged_steps // _LEAST_WEIGHTS_AVERAGED))
        network.train()
        for batch in batches[place.batches_done :]:
            if checkpoint and place.step and place.step % STEPS_IN_A_ROUND == 0 and checkpoint.is_due:
                state.write(checkpoint)
            done = (epoch - 1 + (place.batches_done + 0.5) / len(batches)) / settings.epochs
            follow_schedule(optimiser, settings, done)
            parts = _split(batch, settings.micro_batches)
            state.take_step(map(loss_of, parts, repeat(Step(place.step, done))), settings.clip_norm)
            if done > 1 - averaged_share and place.step % averaging_stride == 0:
                state.add_to_mean()
            place.step += 1
            place.batches_done += 1
            if place.step % _STEPS_BETWEEN_LOSS_CHECKS == 0 or place.batches_done == len(batches):
                state.check_loss()
            report("", training_share * place.batches_done / len(batches))
        if epoch == settings.epochs and state.mean_weights:
            state.set_weights(state.mean_weights)
        if validate and validates:
            training_seconds, mean_loss = time.monotonic() - began, state.epoch_loss.item() / len(batches)
            score = validate(epoch, mean_loss, part_of(report, training_share, 1, "dev"))
            validation_cost = (time.monotonic() - began) / training_seconds - 1
            if score >= place.best_score:  # of equals, the more trained
                place.best_score, place.best_epoch = score, epoch
                if epoch < settings.epochs:
                    state.best_weights = [weight.detach().clone() for weight in weights]
        place.batches_done = 0
        state.epoch_loss.zero_()
    if place.best_epoch not in (0, settings.epochs):
        network.train()  # which drops whatever prediction derived from the last epoch's weights
        state.set_weights(state.best_weights)
    return place.best_epoch or settings.epochs


def _split(batch: Readings, parts: int) -> list[Readings]:
    return [batch[places] for places in np.array_split(np.arange(len(batch)), min(parts, len(batch)))]
