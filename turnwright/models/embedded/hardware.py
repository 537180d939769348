"""Putting a model on this machine's fastest device, number format and matrix layout."""

from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from turnwright.models.loading import load_cached_first

TYPICAL_BATCH = 16


def accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None


def free_memory() -> int:
    """Of the CUDA GPU, with what torch holds for reuse."""
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def load_weights(name: str) -> Any:
    device = accelerator()
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    model: Any = load_cached_first(
        lambda local: AutoModelForCausalLM.from_pretrained(name, dtype=dtype, local_files_only=local)
    )
    if device is None:
        prepack_linear_layers(model)
    return model.to(device or "cpu")


def prepack_linear_layers(model: nn.Module) -> None:
    """oneDNN otherwise rearranges each weight matrix on every call, which doubles the cost of a small batch."""
    for layer in model.modules():
        if type(layer) is nn.Linear:
            with suppress(AttributeError, RuntimeError), torch.no_grad():  # these operators are private to torch
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, TYPICAL_BATCH)
                forward = partial(_packed_linear, packed, layer.bias)
                forward(layer.weight[:1])
                layer.forward = forward  # type: ignore[method-assign]
                # Or the model is in memory twice. A new parameter, since the embedding may share the old one.
                layer.weight = nn.Parameter(layer.weight.new_empty(0), requires_grad=False)


def _packed_linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    if not inputs.numel():  # a step in the middle of a long prompt wants no logits
        return inputs.new_empty((*inputs.shape[:-1], weight.shape[0]))
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return outputs


def has_fast_bfloat16(device: torch.device | None) -> bool:
    """Without instructions for it, bfloat16 is emulated."""
    if device is None:
        return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
