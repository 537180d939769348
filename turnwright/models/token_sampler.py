"""Choosing the engine's tokens: each request has its own random stream, and may be held to a JSON Schema."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from torch import Tensor

from turnwright.schemas.base import Json

GREEDY_BELOW = 1e-4


class GrammarError(Exception):
    """A schema can't be compiled, or can't be followed any further."""


class Grammars:
    def __init__(self, tokenizer: Any, vocabulary_size: int, stop_tokens: Collection[int]) -> None:
        self._arguments = tokenizer, max(vocabulary_size, len(tokenizer)), sorted(stop_tokens)

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        return from_tokenizer(*self._arguments)  # takes a second, and many runs never need it

    def matcher(self, schema: Json) -> LLMatcher:
        # With free white space, a small model can write it until the cap.
        grammar = LLMatcher.grammar_from_json_schema(
            json.dumps(schema), overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise GrammarError(matcher.get_error())
        return matcher


class TokenSampler:
    """Tokens come from a request's own random stream, within its JSON Schema if it has one."""

    def __init__(self, temperature: float = 0.0, seed: int = 0, matcher: LLMatcher | None = None) -> None:
        self.temperature = temperature
        self.random = torch.Generator().manual_seed(seed % 2**63)
        self._matcher = matcher

    @property
    def is_complete(self) -> bool:
        return self._matcher is not None and self._matcher.is_stopped()

    def accept(self, token: int) -> None:
        if self._matcher is not None and not self._matcher.consume_token(token):
            raise GrammarError(self._matcher.get_error())

    def restrict(self, logits: Tensor) -> None:
        if self._matcher is not None:
            allowed = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
            logits.masked_fill_(torch.from_numpy(allowed[: len(logits)] == 0).to(logits.device), -torch.inf)


def draw(samplers: Sequence[TokenSampler], logits: Tensor) -> list[int]:
    """A token from each row, for its sampler to accept. The rows go together, so that a GPU is waited for once."""
    if not logits.is_cuda:
        logits = logits.cpu()  # Apple's GPUs have no float64
    for sampler, row in zip(samplers, logits, strict=True):
        sampler.restrict(row)
    tokens = logits.argmax(1)
    if warm := [row for row, sampler in enumerate(samplers) if sampler.temperature >= GREEDY_BELOW]:
        temperatures = logits.new_tensor([[samplers[row].temperature] for row in warm])
        # torch.multinomial draws a number for every token in the vocabulary; this draws one.
        points = torch.stack([torch.rand(1, generator=samplers[row].random, dtype=torch.float64) for row in warm])
        cumulative = torch.softmax(logits[warm] / temperatures, 1).cumsum(1, dtype=torch.float64)
        tokens[warm] = torch.searchsorted(cumulative, points.to(logits.device) * cumulative[:, -1:], right=True)[:, 0]
    return tokens.tolist()
