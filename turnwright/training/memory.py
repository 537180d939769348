"""Spending a GPU's memory on speed: how many sequences a pass takes, and which layers keep their activations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from turnwright.models.embedded.hardware import free_memory
from turnwright.training.rendering import shared_length

USABLE = 0.85  # the rest is for fragmentation and the loss
_STATE_BYTES = 12  # of a trained weight: its gradient and Adam's two moments, in fp32
_LAYERS_IN_BACKWARD = 3  # a layer's activations, their gradients, and temporaries


def room_for_activations(model: Any, free: int) -> float:
    """Of the memory that is `free` before the model is moved there. Trained weights may have a reference copy."""
    weights = sum(w.nbytes + w.requires_grad * (w.nbytes + _STATE_BYTES * w.numel()) for w in model.parameters())
    return float(USABLE * free - weights)


def sequences_that_fit(model: Any, room: float, sequences: Sequence[Sequence[int]], most: int) -> int:
    """Even if all are the longest, share only what all share, and have every layer recomputed."""
    config, longest = model.config, max(map(len, sequences))
    shared = shared_length(min(sequences), max(sequences))
    layer = 24 * config.hidden_size + 6 * config.intermediate_size  # numbers that one token leaves in one layer
    packed = model.dtype.itemsize * (config.num_hidden_layers * config.hidden_size + _LAYERS_IN_BACKWARD * layer)
    unpacked = model.dtype.itemsize * 8 * config.hidden_size  # each sequence's own keys, values and last states
    fitting = (room - shared * packed) / ((longest - shared) * packed + longest * unpacked)
    return max(1, min(most, int(fitting)))


class Checkpointing:
    """Recomputing a layer costs half as much again, so in each pass the first layers that fit keep their activations."""

    def __init__(self, backbone: Any, layers: Sequence[Any]) -> None:
        self._trained = [weight for weight in backbone.parameters() if weight.requires_grad]
        self._limit = self._cost = 0.0
        backbone.register_forward_pre_hook(self._begin)
        for number, layer in enumerate(layers):
            layer.forward = partial(self._run, layer.forward, len(layers) - number)

    def _begin(self, backbone: Any, args: Any) -> None:
        if torch.is_grad_enabled():
            state = _STATE_BYTES * sum(weight.numel() for weight in self._trained)  # it may not exist yet
            self._limit, self._cost = USABLE * (free_memory() + torch.cuda.memory_allocated()) - state, 0

    def _run(self, forward: Callable[..., Any], layers_left: int, states: Any, *args: Any, **options: Any) -> Any:
        if not torch.is_grad_enabled():
            return forward(states, *args, **options)
        before = torch.cuda.memory_allocated()
        if before + (1 + _LAYERS_IN_BACKWARD) * self._cost + layers_left * states.nbytes > self._limit:
            return checkpoint(partial(forward, **options), states, *args, use_reentrant=False)
        output = forward(states, *args, **options)
        self._cost = max(self._cost, torch.cuda.memory_allocated() - before)
        return output
