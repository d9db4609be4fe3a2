"""AdamW, and its rate over the course of training."""

from collections import defaultdict

import numpy as np
import torch
from torch import nn

from lab.neural.layers import layers_of_weights
from lab.neural.settings import TrainingSettings


def build_optimiser(encoder: nn.Module, head: nn.Module, settings: TrainingSettings) -> torch.optim.AdamW:
    assert settings.learning_rate is not None
    layers = layers_of_weights(encoder)
    top, by_rate = max(layers.values()), defaultdict(list)
    for weight, layer in layers.items():
        by_rate[settings.learning_rate * settings.layer_decay ** (top - layer)].append(weight)
    groups = [
        {
            "params": [weight for weight in weights if weight.requires_grad and (weight.ndim > 1) == decays],
            "peak": rate,
            "weight_decay": settings.weight_decay * decays,  # not for biases and norms
        }
        for rate, weights in (*by_rate.items(), (settings.head_learning_rate, list(head.parameters())))
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=settings.betas, eps=settings.epsilon, fused=True)


def schedule(settings: TrainingSettings, done: float) -> tuple[float, float]:
    """The share of the peak rate, and Adam's first beta, when this share of training is done."""
    knots = 0, settings.warmup, 1
    if settings.schedule == "linear":
        return float(np.interp(done, knots, (0, 1, 0))), settings.betas[0]
    # torch's OneCycleLR with linear annealing and its other defaults, which cycle the first beta too.
    rate, beta = np.interp(done, knots, (1 / 25, 1, 1 / 25e4)), np.interp(done, knots, (0.95, 0.85, 0.95))
    return float(rate), float(beta)


def follow_schedule(optimiser: torch.optim.AdamW, settings: TrainingSettings, done: float) -> None:
    share, beta = schedule(settings, done)
    for group in optimiser.param_groups:
        group["lr"], group["betas"] = group["peak"] * share, (beta, settings.betas[1])
