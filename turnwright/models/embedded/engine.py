"""Continuous batching on one thread: each step adds a token to every reply and reads some of the new prompts."""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from typing import NamedTuple, Self

import torch
from torch import Tensor

from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.embedded.hardware import free_memory
from turnwright.models.embedded.network import Network, Span
from turnwright.models.embedded.prefixes import BLOCK, PrefixCache, block_names
from turnwright.models.embedded.sampling import GrammarError, Sampler, draw
from turnwright.models.loading import first_line

_HALVINGS_ALONE = 4  # of the limits, before a job that runs alone is given up
_REPLIES_TO_RECOVER = 64  # before halved limits are doubled again


@dataclass(frozen=True)
class Limits:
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


@dataclass(eq=False)
class Job:
    tokens: list[int]  # the prompt, then the reply so far
    prompt_length: int
    max_length: int
    sampler: Sampler
    names: list[int]  # of the prompt's blocks that a cache could supply
    result: Future[Completion] = field(default_factory=Future)
    offset: int = 0  # of its keys and values in the pool
    computed: int = 0
    cached: int = 0

    @property
    def unread(self) -> int:
        """Prompt tokens, or after a lack of memory those of the reply too. A reply's newest token doesn't count."""
        left = len(self.tokens) - self.computed
        return 0 if left == 1 and self.computed >= self.prompt_length else left

    def settle(self, outcome: Completion | Exception) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            if isinstance(outcome, Exception):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)


class Engine:
    def __init__(self, network: Network, stop_tokens: Collection[int], limits: Limits) -> None:
        self._network = network
        self._stop_tokens = stop_tokens
        self._full_limits, self._halvings, self._replies = limits, 0, 0
        self._forget()
        self._arrived: list[Job] = []  # shared between threads, as is `_stopped`
        self._stopped: str | None = None
        self._changed = threading.Condition()
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._thread = threading.Thread(target=self._serve, name="turnwright-model", daemon=True)
        self._thread.start()

    def submit(self, prompt: Sequence[int], max_tokens: int, sampler: Sampler) -> Future[Completion]:
        """Cancelling the future drops the job at the next step."""
        # The last token is always computed, for its logits.
        job = Job(list(prompt), len(prompt), len(prompt) + max_tokens, sampler, block_names(prompt[:-1]))
        with self._changed:
            if self._stopped:
                raise ServerDown(self._stopped)
            self._arrived.append(job)
            self._changed.notify()
        return job.result

    def close(self) -> None:
        self._stop("The embedded model is closed.")
        self._thread.join()
        self._forget()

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
        for job in (*self._arrived, *self._waiting, *self._running):
            job.settle(ServerDown(self._stopped))

    def _wait_for_work(self) -> bool:
        with self._changed:
            while not self._stopped:
                self._running = [job for job in self._running if not job.result.done()]
                self._waiting = [job for job in self._waiting + self._arrived if not job.result.done()]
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
        """Free all memory, and take the running jobs up again, fewer at a time. Their replies so far are kept."""
        jobs = [job for job in self._running if not job.result.done()]
        self._halvings, self._replies = self._halvings + 1, 0
        if len(jobs) == 1 and self._halvings > _HALVINGS_ALONE:
            problem = f"The GPU's memory can't hold a prompt and reply of {jobs[0].max_length:,} tokens."
            jobs[0].settle(ContextOverflow(problem))
            self._halvings = 0
        self._running, self._waiting = [], jobs + self._waiting
        self._forget()

    def _forget(self) -> None:
        self._limits = self._full_limits.halved(self._halvings)
        self.prefixes = PrefixCache(self._limits.prefix_bytes // self._network.bytes_per_token)
        self._pool = self._network.new_pool(0)
        torch.cuda.empty_cache()

    def _step(self) -> None:
        self._admit()
        work = self._plan()
        logits = self._network.forward([span for _, span in work], self._pool)
        for job, span in work:
            job.computed += len(span.tokens)
            if span.start < job.prompt_length:
                self._remember(job)
        writing = [job for job, span in work if span.wants_logits]
        for job, token in zip(writing, draw([job.sampler for job in writing], logits), strict=True):
            self._extend(job, token)

    def _admit(self) -> None:
        """Start jobs while this step has room for their prompts; a later start may find more in the cache."""
        for job in list(self._waiting):
            job.offset = self._first_gap(job.max_length)
            if self._running and not self._has_room_for(job):
                return
            if not self._prefix_is_on_its_way(job):
                self._running.append(job)
                self._waiting.remove(job)
                self._grow_pool(job.offset + job.max_length)
                job.computed = job.cached = self.prefixes.restore(job.names, self._memory_of(job))

    def _first_gap(self, length: int) -> int:
        offset = 0
        for other in sorted(self._running, key=lambda other: other.offset):
            if offset + length <= other.offset:
                break
            offset = other.offset + other.max_length
        return offset

    def _has_room_for(self, job: Job) -> bool:
        return (
            len(self._running) < self._limits.sequences
            and sum(other.unread for other in self._running) < self._limits.prompt_tokens_per_step
            and (job.offset + job.max_length) * self._network.bytes_per_token <= self._limits.running_bytes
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

    def _memory_of(self, job: Job) -> Tensor:
        return self._pool.narrow(3, job.offset, job.max_length)

    def _prefix_is_on_its_way(self, job: Job) -> bool:
        """Whether a running job is about to compute the first block that this one lacks."""
        index = self.prefixes.known_blocks(job.names)
        return index < len(job.names) and any(
            other.computed < (index + 1) * BLOCK and other.names[index : index + 1] == [job.names[index]]
            for other in self._running
        )

    def _plan(self) -> list[tuple[Job, Span]]:
        work, room = [], self._limits.prompt_tokens_per_step
        for job in self._running:
            size = 1
            if job.unread:
                size = min(job.unread, room)
                room -= size
            if size:
                end = job.computed + size
                work.append(
                    (job, Span(job.tokens[job.computed : end], job.computed, job.offset, end == len(job.tokens)))
                )
        return work

    def _extend(self, job: Job, token: int) -> None:
        try:
            job.sampler.accept(token)
        except GrammarError as error:
            job.settle(error)
            return
        job.tokens.append(token)
        finished = token in self._stop_tokens or job.sampler.is_complete
        if finished or len(job.tokens) >= job.max_length:
            try:
                self._remember(job)  # the next turn's prompt starts with this reply
            finally:
                job.settle(Completion(job.tokens[job.prompt_length :], job.cached, finished))
            self._replies += 1
            if self._halvings and self._replies % _REPLIES_TO_RECOVER == 0:
                self._halvings -= 1
                self._limits = self._full_limits.halved(self._halvings)
                self.prefixes.resize(self._limits.prefix_bytes // self._network.bytes_per_token)

    def _remember(self, job: Job) -> None:
        self.prefixes.store(block_names(job.tokens[: job.computed]), self._memory_of(job))
