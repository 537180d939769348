"""Spending a GPU's memory on speed: how much a pass takes, and which layers keep their activations."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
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


def units_that_fit(model: Any, room: float, units: Sequence[Sequence[Any]]) -> int:
    """Each unit is some token sequences. All may be as the largest, share only what all share, and be recomputed."""
    config, units = model.config, [sorted(unit) for unit in units]
    shared = shared_length(min(unit[0] for unit in units), max(unit[-1] for unit in units))
    layer = 24 * config.hidden_size + 6 * config.intermediate_size  # numbers that one token leaves in one layer
    packed = model.dtype.itemsize * (config.num_hidden_layers * config.hidden_size + _LAYERS_IN_BACKWARD * layer)
    unpacked = model.dtype.itemsize * 4 * config.hidden_size  # a sequence's own keys, values and last states

    def cost(unit: Sequence[Any]) -> int:
        tokens = sum(map(len, unit))
        return int(packed * (tokens - shared - sum(starmap(shared_length, pairwise(unit)))) + unpacked * tokens)

    return max(1, int((room - shared * packed) / max(map(cost, units))))


class Checkpointing:
    """Recomputing costs up to half as much again, so in each pass the first layers keep what activations fit."""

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
