"""Continuous batching on one thread: each step adds a token to every reply and reads some of the new prompts.

`PrefixCache` keeps earlier sequences' keys and values, `TokenSampler` chooses one request's tokens, and `BatchEngine`
schedules the steps. When a GPU runs out of memory, it halves its limits and goes on with the same replies. It also
scores given tokens, for the trainers.

transformers' own continuous batching took 1.9 times as long on a CPU with the better of two page sizes
(`benchmarks/embedded_model.py`). It also draws every request's tokens from one random stream, and has no way of its own
to hold a reply to a JSON Schema.
"""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from itertools import takewhile
from typing import NamedTuple, Self

import torch
from cachetools import LRUCache
from torch import Tensor

from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.delta_net import RecurrentState
from turnwright.models.network import Network, TokenSpan, free_memory
from turnwright.models.pretrained import first_line
from turnwright.models.token_sampler import GREEDY_BELOW, GrammarError, TokenSampler, draw

BLOCK = 8  # tokens; on a CPU, recomputing half a large block costs more than keeping many small ones
_BLOCKS_PER_COPY = 64  # on a GPU, starting a copy costs more than a block does
_HALVINGS_ALONE = 4  # of the limits, before a request that runs alone is given up
_REPLIES_TO_RECOVER = 64  # before halved limits are doubled again


def block_names(tokens: Sequence[int]) -> list[int]:
    names, name = [], 0
    for end in range(BLOCK, len(tokens) + 1, BLOCK):
        name = hash((name, *tokens[end - BLOCK : end]))
        names.append(name)
    return names


class PrefixCache:
    """Keys and values of earlier sequences, in blocks named by all the tokens up to their end."""

    def __init__(self, max_tokens: int) -> None:
        self._blocks: LRUCache[int, Tensor] = LRUCache(max(max_tokens // BLOCK, 1))

    def __len__(self) -> int:
        return len(self._blocks) * BLOCK

    def known_blocks(self, names: Sequence[int]) -> int:
        return sum(1 for _ in takewhile(self._blocks.__contains__, names))

    def restore(self, names: Sequence[int], memory: Tensor) -> int:
        """Copy the longest known prefix into `memory`, and return its length in tokens."""
        known = self.known_blocks(names)
        for first in range(0, known, _BLOCKS_PER_COPY):
            blocks = torch.cat([self._blocks[name] for name in names[first : min(known, first + _BLOCKS_PER_COPY)]], 3)
            memory.narrow(3, first * BLOCK, blocks.shape[3]).copy_(blocks)
        return known * BLOCK

    def store(self, names: Sequence[int], memory: Tensor) -> None:
        # Last block first, so that a prefix is always fresher than its continuations and outlives them.
        for index, name in reversed(list(enumerate(names))):
            if self._blocks.get(name) is None:  # reading it makes it fresh
                self._blocks[name] = memory.narrow(3, index * BLOCK, BLOCK).clone()


@dataclass(frozen=True)
class EngineLimits:
    sequences: int = 32
    prompt_tokens_per_step: int = 512  # also bounds how long a cancellation or a shutdown waits
    running_bytes: int = 3 * 2**30
    prefix_bytes: int = 2**30

    @classmethod
    def of(cls, network: Network) -> Self:
        """On a GPU, shares of what is free. The rest is for activations, and for the old pool while it grows."""
        if network.device.type != "cuda":
            return cls()
        free = free_memory()
        return cls(sequences=128, prompt_tokens_per_step=4096, running_bytes=free * 2 // 5, prefix_bytes=free // 6)

    def halved(self, times: int) -> Self:
        return type(self)(*(max(1, limit >> times) for limit in astuple(self)))


class Completion(NamedTuple):
    tokens: list[int]
    cached_tokens: int
    finished: bool  # false if the cap ended it
    logprobs: Sequence[float] = ()  # of `tokens`, if they were asked for


@dataclass(eq=False)
class EngineRequest:
    tokens: list[int]  # the prompt, then the reply so far
    prompt_length: int
    max_length: int
    sampler: TokenSampler
    names: list[int]  # of the prompt's blocks that a cache could supply
    result: Future[Completion] = field(default_factory=Future)
    offset: int = 0  # of its keys and values in the pool
    computed: int = 0
    cached: int = 0
    state: RecurrentState = field(default_factory=dict)
    given: dict[int, int] = field(default_factory=dict)  # tokens to score, by the position that predicts each
    logprobs: dict[int, float] | None = None  # by the same positions; None if they are not wanted

    def completion(self, tokens: list[int], finished: bool) -> Completion:
        return Completion(tokens, self.cached, finished, [*(self.logprobs or {}).values()])

    @property
    def unread(self) -> int:
        """Prompt tokens, or after a lack of memory those of the reply too. A reply's newest token doesn't count."""
        left = len(self.tokens) - self.computed
        return 0 if left == 1 and self.computed >= self.prompt_length else left

    def resolve(self, outcome: Completion | Exception) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            if isinstance(outcome, Exception):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)


def _note_logprobs(chosen: Sequence[tuple[EngineRequest, int, int]], logits: Tensor) -> None:
    """For each row of logits: its request, its position and a token."""
    if any(request.logprobs is not None for request, _, _ in chosen):
        scaled = logits / logits.new_tensor([[max(one.sampler.temperature, GREEDY_BELOW)] for one, _, _ in chosen])
        tokens = torch.tensor([token for _, _, token in chosen], device=logits.device)
        losses = torch.nn.functional.cross_entropy(scaled, tokens, reduction="none").tolist()
        for (request, position, _), loss in zip(chosen, losses, strict=True):
            if request.logprobs is not None:
                request.logprobs[position] = -loss


class BatchEngine:
    def __init__(self, network: Network, stop_tokens: Collection[int], limits: EngineLimits) -> None:
        self._network = network
        self._stop_tokens = stop_tokens
        self._full_limits, self._halvings, self._replies = limits, 0, 0
        self._forget()
        self._arrived: list[EngineRequest] = []  # shared between threads, as is `_stopped`
        self._stopped: str | None = None
        self._changed = threading.Condition()
        self._waiting: list[EngineRequest] = []
        self._running: list[EngineRequest] = []
        self._thread = threading.Thread(target=self._serve, name="turnwright-model", daemon=True)
        self._thread.start()

    def submit(
        self, prompt: Sequence[int], max_tokens: int, sampler: TokenSampler, *, logprobs: bool = False
    ) -> Future[Completion]:
        """Cancelling the future drops the request at the next step. `logprobs` are at the sampler's temperature."""
        # The last token is always computed, for its logits.
        request = EngineRequest(list(prompt), len(prompt), len(prompt) + max_tokens, sampler, self._names(prompt[:-1]))
        request.logprobs = {} if logprobs else None
        return self._queued(request)

    def score(self, tokens: Sequence[int], places: Sequence[int]) -> Future[Completion]:
        """The log-probabilities of the tokens at these places, which ascend from at least 1. Nothing is sampled."""
        prompt, given = list(tokens[: places[-1]]), {place - 1: tokens[place] for place in places}
        names = self._names(prompt[: places[0] - 1])
        return self._queued(
            EngineRequest(prompt, len(prompt), len(prompt), TokenSampler(1), names, given=given, logprobs={})
        )

    def _queued(self, request: EngineRequest) -> Future[Completion]:
        with self._changed:
            if self._stopped:
                raise ServerDown(self._stopped)
            self._arrived.append(request)
            self._changed.notify()
        return request.result

    def close(self) -> None:
        self._stop("The embedded model is closed.")
        self._thread.join()
        self._forget()

    def _names(self, tokens: Sequence[int]) -> list[int]:
        """A recurrent state can't be wound back to a prefix, so such a model reads each prompt in full."""
        return [] if self._network.bytes_per_sequence else block_names(tokens)

    def _stop(self, reason: str) -> None:
        with self._changed:
            self._stopped = self._stopped or reason
            self._changed.notify()

    def _serve(self) -> None:
        try:
            with torch.inference_mode():
                while self._wait_for_work():
                    if not self._step_fits():
                        self._make_room()
        except Exception as error:
            self._stop(f"The embedded model failed: {first_line(error)}")
        for request in (*self._arrived, *self._waiting, *self._running):
            request.resolve(ServerDown(self._stopped))

    def _wait_for_work(self) -> bool:
        with self._changed:
            while not self._stopped:
                self._running = [request for request in self._running if not request.result.done()]
                self._waiting = [request for request in self._waiting + self._arrived if not request.result.done()]
                self._arrived = []
                if self._running or self._waiting:
                    return True
                self._changed.wait()
        return False

    def _step_fits(self) -> bool:
        try:
            self._step()
        except torch.OutOfMemoryError:
            return False  # the error holds the step's tensors, so it must be gone before room is made
        return True

    def _make_room(self) -> None:
        """Free all memory, and take the running requests up again, fewer at a time. Their replies so far are kept."""
        requests = [request for request in self._running if not request.result.done()]
        for request in self._running:
            request.state.clear()
        self._halvings, self._replies = self._halvings + 1, 0
        if len(requests) == 1 and self._halvings > _HALVINGS_ALONE:
            problem = f"The GPU's memory can't hold a prompt and reply of {requests[0].max_length:,} tokens."
            requests[0].resolve(ContextOverflow(problem))
            self._halvings = 0
        self._running, self._waiting = [], requests + self._waiting
        self._forget()

    def _set_limits(self) -> None:
        self._limits = self._full_limits.halved(self._halvings)
        self.prefixes = PrefixCache(self._limits.prefix_bytes // self._network.bytes_per_token)

    def _forget(self) -> None:
        self._set_limits()
        self._pool = self._network.new_pool(0)
        torch.cuda.empty_cache()

    def _step(self) -> None:
        self._admit()
        work = self._plan()
        logits = self._network.forward([span for _, span in work], self._pool)
        for request, span in work:
            request.computed += len(span.tokens)
            if span.start < request.prompt_length:
                self._remember(request)
        writing = [request for request, span in work if span.wants_logits]
        drawn = draw([request.sampler for request in writing], logits[: len(writing)])
        chosen = [(request, request.computed - 1, token) for request, token in zip(writing, drawn, strict=True)]
        _note_logprobs([*chosen, *((one, at, one.given[at]) for one, span in work for at in span.scored)], logits)
        for request, token in zip(writing, drawn, strict=True):
            self._extend(request, token)
        for request, _ in work:
            if request.given and not request.unread:
                request.resolve(request.completion([*request.given.values()], True))

    def _admit(self) -> None:
        """Start requests while this step has room for their prompts; a later start may find more in the cache."""
        for request in list(self._waiting):
            request.offset = self._first_gap(request.max_length)
            if self._running and not self._has_room_for(request):
                return
            if not self._prefix_is_on_its_way(request):
                self._running.append(request)
                self._waiting.remove(request)
                self._grow_pool(request.offset + request.max_length)
                request.computed = request.cached = self.prefixes.restore(request.names, self._memory_of(request))

    def _first_gap(self, length: int) -> int:
        offset = 0
        for other in sorted(self._running, key=lambda other: other.offset):
            if offset + length <= other.offset:
                break
            offset = other.offset + other.max_length
        return offset

    def _has_room_for(self, request: EngineRequest) -> bool:
        states = (len(self._running) + 1) * self._network.bytes_per_sequence  # in the unused prefix cache's place
        return (
            states <= self._limits.prefix_bytes
            and len(self._running) < self._limits.sequences
            and sum(other.unread for other in self._running) < self._limits.prompt_tokens_per_step
            and (request.offset + request.max_length) * self._network.bytes_per_token <= self._limits.running_bytes
        )

    def _grow_pool(self, needed: int) -> None:
        """By doubling up to the limit, so that a light load leaves the memory to others."""
        if needed > (held := self._pool.shape[3]):
            size = max(needed, self._limits.running_bytes // self._network.bytes_per_token)
            while size // 2 >= needed:
                size //= 2
            pool = self._network.new_pool(size)
            pool.narrow(3, 0, held).copy_(self._pool)
            self._pool = pool
            torch.cuda.empty_cache()

    def _memory_of(self, request: EngineRequest) -> Tensor:
        return self._pool.narrow(3, request.offset, request.max_length)

    def _prefix_is_on_its_way(self, request: EngineRequest) -> bool:
        """Whether a running request is about to compute the first block that this one lacks."""
        index = self.prefixes.known_blocks(request.names)
        return index < len(request.names) and any(
            other.computed < (index + 1) * BLOCK and other.names[index : index + 1] == [request.names[index]]
            for other in self._running
        )

    def _plan(self) -> list[tuple[EngineRequest, TokenSpan]]:
        work, room = [], self._limits.prompt_tokens_per_step
        for request in self._running:
            size = 1
            if request.unread:
                size = min(request.unread, room)
                room -= size
            if size:
                end = request.computed + size
                start, writes = request.computed, end == len(request.tokens) and not request.given
                scored = [place for place in request.given if start <= place < end]
                span = TokenSpan(request.tokens[start:end], start, request.offset, writes, request.state, scored)
                work.append((request, span))
        return work

    def _extend(self, request: EngineRequest, token: int) -> None:
        try:
            request.sampler.accept(token)
        except GrammarError as error:
            request.resolve(error)
            return
        request.tokens.append(token)
        finished = token in self._stop_tokens or request.sampler.is_complete
        if finished or len(request.tokens) >= request.max_length:
            try:
                self._remember(request)  # the next turn's prompt starts with this reply
            finally:
                request.resolve(request.completion(request.tokens[request.prompt_length :], finished))
            self._replies += 1
            if self._halvings and self._replies % _REPLIES_TO_RECOVER == 0:
                self._halvings -= 1
                self._set_limits()

    def _remember(self, request: EngineRequest) -> None:
        self.prefixes.store(self._names(request.tokens[: request.computed]), self._memory_of(request))
