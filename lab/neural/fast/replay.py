"""Training a network through CUDA graphs.

A batch of sentences is so little work that a GPU waits on Python for most of a step. A graph records the
kernels for one shape of input, and launches them all in one call.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn

Compute = Callable[..., torch.Tensor]


class Replays:
    """Stands in for `compute(*inputs)`. Each call's backward pass must come before the next call.

    That lets every shape share one pool of memory, and one tensor for the weights' gradients.
    """

    def __init__(self, compute: Compute, weights: Sequence[nn.Parameter]) -> None:
        self.compute, self.weights = compute, weights
        sizes = [weight.numel() for weight in weights]
        self.gradient = weights[0].new_empty(sum(sizes))
        self.gradients = [
            part.view_as(weight) for part, weight in zip(self.gradient.split(sizes), weights, strict=True)
        ]
        self.pool, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(self.gradient.device)
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}
        self._anchor = torch.zeros((), requires_grad=True)  # makes autograd call `_Replay.backward`

    def __call__(self, *inputs: torch.Tensor) -> torch.Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = _Recording(self, inputs)
        recording = self._recordings[shapes]
        for recorded, given in zip(recording.inputs, inputs, strict=True):
            recorded.copy_(given)
        return _Replay.apply(self._anchor, self, recording)


class _Recording:
    def __init__(self, owner: Replays, inputs: Sequence[torch.Tensor]) -> None:
        self.inputs = [tensor.clone() for tensor in inputs]
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        device = owner.gradient.device
        # A cast that autocast had cached would be recorded as a constant.
        casting = torch.autocast(
            "cuda", torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda"), cache_enabled=False
        )

        def differentiate(output: torch.Tensor, output_gradient: torch.Tensor, into: torch.Tensor) -> None:
            with torch.autocast("cuda", enabled=False):
                parts = torch.autograd.grad(output, owner.weights, output_gradient)
                torch.cat([part.flatten() for part in parts], out=into)

        # The trial run must not move the random state, or a resumed run would draw other dropout.
        # Nor may it touch the gradient, which holds the sum of the step's earlier micro-batches.
        with torch.cuda.device(device), torch.random.fork_rng([device]), casting:
            owner.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(owner.stream):  # libraries set themselves up at first use, unrecordably
                output = owner.compute(*self.inputs)
                differentiate(output, torch.zeros_like(output), torch.empty_like(owner.gradient))
            torch.cuda.current_stream().wait_stream(owner.stream)
            self.output_gradient = torch.empty_like(output)
            with torch.cuda.graph(self.forward, owner.pool, owner.stream):
                output = owner.compute(*self.inputs)
            with torch.cuda.graph(self.backward, owner.pool, owner.stream):
                differentiate(output, self.output_gradient, owner.gradient)
        self.output = output.detach()


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, anchor: torch.Tensor, owner: Replays, recording: _Recording) -> torch.Tensor:
        context.owner, context.recording = owner, recording
        recording.forward.replay()
        return recording.output.clone()

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, None, None]:
        owner, recording = context.owner, context.recording
        # The graph overwrites the tensor that holds what the step's earlier micro-batches have added up.
        earlier = None if owner.weights[0].grad is None else owner.gradient.clone()
        recording.output_gradient.copy_(gradients[0])
        recording.backward.replay()
        if earlier is not None:
            owner.gradient.add_(earlier)
        for weight, gradient in zip(owner.weights, owner.gradients, strict=True):
            weight.grad = gradient
        return None, None, None
