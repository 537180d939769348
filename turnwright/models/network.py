"""The embedded model's weights, on this machine's fastest device, number format and matrix layout.

`Network` makes one forward pass over new tokens from many sequences, whose keys and values lie in one pool.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from turnwright.models.attention import PACKED, PackedLayout
from turnwright.models.delta_net import RecurrentState, delta_layers, packed_sequences, state_bytes
from turnwright.models.pretrained import from_pretrained

ATTENTION_LAYERS = {"attention", "full_attention", "sliding_attention"}


TYPICAL_BATCH = 16


class TokenSpan(NamedTuple):
    """Tokens that go at `start` in the sequence that begins at `offset` in the pool."""

    tokens: Sequence[int]
    start: int
    offset: int
    wants_logits: bool
    state: RecurrentState | None = None  # of the sequence so far, which the pass advances
    scored: Sequence[int] = ()  # further positions in the sequence whose logits are wanted


def has_plain_attention(config: Any) -> bool:
    return set(getattr(config, "layer_types", None) or ()) <= ATTENTION_LAYERS


class Network:
    def __init__(self, model: Any) -> None:
        config = model.config.get_text_config()
        self._recurrent = delta_layers(model)
        if not self._recurrent and not (model.is_backend_compatible() and has_plain_attention(config)):
            raise NotImplementedError("its layers are neither plain attention nor Qwen3.5's")
        model.set_attn_implementation(PACKED)
        self._model = model.eval()
        attending = sorted({*range(config.num_hidden_layers)} - {layer.layer_idx for layer in self._recurrent})
        self._places = {layer: place for place, layer in enumerate(attending)}  # in the pool
        self._heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self._channels = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self.device: torch.device = model.device
        self.window: int = config.max_position_embeddings
        self.vocabulary_size: int = config.vocab_size
        self.bytes_per_token: int = self.new_pool(1).nbytes
        self.bytes_per_sequence: int = state_bytes(self._recurrent)
        self.generation_config = model.generation_config

    def new_pool(self, tokens: int) -> Tensor:
        """[layer, key or value, head, position, channel]"""
        shape = (len(self._places), 2, self._heads, tokens, self._channels)
        return torch.empty(shape, dtype=self._model.dtype, device=self.device)

    def forward(self, spans: Sequence[TokenSpan], pool: Tensor) -> Tensor:
        """Add the spans' keys and values to the pool.

        Returns the next token's logits for each span that wants them, and after those, the logits at each `scored`.
        """
        sizes = [len(span.tokens) for span in spans]
        ends = [*zip(spans, accumulate(sizes), strict=True)]
        wanted = [end - 1 for span, end in ends if span.wants_logits]
        wanted += [end - len(span.tokens) + place - span.start for span, end in ends for place in span.scored]
        places = [
            (token, position, span.offset + position)
            for span in spans
            for position, token in enumerate(span.tokens, span.start)
        ]
        tokens, positions, slots = torch.tensor([*zip(*places, strict=True)], device=self.device)

        def lookup(layer: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
            keys, values = pool[self._places[layer]]
            # A trainer's fp32 weights run under autocast, which makes keys of another type than the pool's.
            return keys.index_copy_(1, slots, key.to(pool.dtype)), values.index_copy_(1, slots, value.to(pool.dtype))

        lengths = [span.start + len(span.tokens) for span in spans]
        with packed_sequences(self._recurrent, sizes, [{} if span.state is None else span.state for span in spans]):
            output = self._model(
                input_ids=tokens[None],
                position_ids=positions[None],
                logits_to_keep=torch.tensor(wanted, dtype=torch.long, device=self.device),
                use_cache=False,
                layout=PackedLayout(sizes, lengths, lookup, self.device, [span.offset for span in spans]),
            )
        logits: Tensor = output.logits[0].float()
        return logits


def accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None


def free_memory() -> int:
    """Of the CUDA GPU, with what torch holds for reuse."""
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def load_weights(name: str) -> Any:
    device = accelerator()
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    model = from_pretrained(AutoModelForCausalLM, name, dtype=dtype)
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
