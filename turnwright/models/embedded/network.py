"""One forward pass over new tokens from many sequences, whose keys and values lie in one pool."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor

from turnwright.models.embedded.attention import PACKED, Layout

ATTENTION_LAYERS = {"attention", "full_attention", "sliding_attention"}


class Span(NamedTuple):
    """Tokens that go at `start` in the sequence that begins at `offset` in the pool."""

    tokens: Sequence[int]
    start: int
    offset: int
    wants_logits: bool


def has_plain_attention(config: Any) -> bool:
    return set(getattr(config, "layer_types", None) or ()) <= ATTENTION_LAYERS


class Network:
    def __init__(self, model: Any) -> None:
        config = model.config.get_text_config()
        if not model.is_backend_compatible() or not has_plain_attention(config):
            raise NotImplementedError("its layers are not all plain attention")
        model.set_attn_implementation(PACKED)
        self._model = model.eval()
        self._layers = config.num_hidden_layers
        self._heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self._channels = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self.device: torch.device = model.device
        self.window: int = config.max_position_embeddings
        self.vocabulary_size: int = config.vocab_size
        self.bytes_per_token: int = self.new_pool(1).nbytes
        self.generation_config = model.generation_config

    def new_pool(self, tokens: int) -> Tensor:
        """[layer, key or value, head, position, channel]"""
        shape = (self._layers, 2, self._heads, tokens, self._channels)
        return torch.empty(shape, dtype=self._model.dtype, device=self.device)

    def forward(self, spans: Sequence[Span], pool: Tensor) -> Tensor:
        """Add the spans' keys and values to the pool. Returns the next token's logits for each span that wants them."""
        sizes = [len(span.tokens) for span in spans]
        wanted = [end - 1 for span, end in zip(spans, accumulate(sizes), strict=True) if span.wants_logits]
        places = [
            (token, position, span.offset + position)
            for span in spans
            for position, token in enumerate(span.tokens, span.start)
        ]
        tokens, positions, slots = torch.tensor([*zip(*places, strict=True)], device=self.device)

        def lookup(layer: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
            keys, values = pool[layer]
            return keys.index_copy_(1, slots, key), values.index_copy_(1, slots, value)

        lengths = [span.start + len(span.tokens) for span in spans]
        output = self._model(
            input_ids=tokens[None],
            position_ids=positions[None],
            logits_to_keep=torch.tensor(wanted, dtype=torch.long, device=self.device),
            use_cache=False,
            layout=Layout(sizes, lengths, lookup, self.device, [span.offset for span in spans]),
        )
        logits: Tensor = output.logits[0].float()
        return logits
