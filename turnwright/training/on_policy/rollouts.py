"""GRPO's episodes as token ids. What the policy sampled is kept as it was, and the environment's text is appended.

So a model's earlier reasoning stays in its context. User turns, tool results and a task's staged mistake are masked.
So is prose that nobody has read, since the reward says nothing of it: `outside_prose` finds which tokens those are.
"""

import asyncio
import json
from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from turnwright.models.chat import ContextOverflow, Prompt, Reply
from turnwright.models.replies import no_reply, read_reply
from turnwright.schemas.base import Json, digest, rng_for, seed_of
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Usage
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.episode import Episode
from turnwright.training.on_policy.advantages import ADVANTAGES, ScoredEpisode, has_signal
from turnwright.training.rendering import Renderer, Unrenderable
from turnwright.training.task_set import play
from turnwright.verifiers import rewards
from turnwright.verifiers.episode_state import EpisodeState

# From a prompt, a cap, a seed and a conversation's number to the tokens written, with the stop token if one came.
Sample = Callable[[list[int], int, int, int], Awaitable[list[int]]]
Parse = Callable[[list[int], list[int], Sequence[Json]], dict[str, Json]]


class SampledTurn(NamedTuple):
    before: Episode
    start: int  # of the policy's tokens
    end: int


@dataclass
class Rollout:
    """`turns` are only those sampled for this rollout. A branch's prefix is context, like a tool's result."""

    episode: Episode
    tokens: list[int]
    turns: list[SampledTurn] = field(default_factory=list)

    def branch(self, turn: int) -> "Rollout":
        return Rollout(self.turns[turn].before.fork(), self.tokens[: self.turns[turn].start])

    def scored(self) -> ScoredEpisode:
        now = self.episode.now
        by_message = rewards.turn_rewards(now)
        earned = [by_message.get(len(turn.before.messages), 0.0) for turn in self.turns]
        # Later calls can move credit to or from the prefix. The total must be what was gained since the fork.
        earned[0] += rewards.reward(now) - rewards.reward(self.turns[0].before.now) - sum(earned)
        return ScoredEpisode(tuple(earned), tuple(state_key(turn.before.now) for turn in self.turns), self.is_solved)

    @property
    def is_solved(self) -> bool:
        """As far as can be told: with no reader, by its actions."""
        return bool((rewards.outcome if self.episode.reader else rewards.actions_outcome)(self.episode.now))

    @property
    def counts(self) -> bool:
        return bool(self.turns) and not rewards.spoiled_by(self.episode.now)


class TokenRow(NamedTuple):
    tokens: list[int]
    mask: list[bool]
    advantages: list[float]


class RolloutSampler:
    def __init__(self, renderer: Renderer, parse: Parse, settings: GrpoSettings, max_length: int) -> None:
        self._renderer, self._parse, self._settings, self._max_length = renderer, parse, settings, max_length
        self.sampled_tokens = 0

    async def groups(self, opened: Episode, sample: Sample, seed: int) -> list[list[Rollout]]:
        """The group that starts at the beginning, and the one that starts at a fork of it, if there is one."""
        prompt = self._renderer.prompt(opened.messages, tools_of(opened))
        first = await self._group(Rollout(opened, self._renderer.encode(prompt, opening=True)), sample, seed)
        fork = self._fork(first, seed)
        # The parent stays out of the new group: it was chosen for how it ended, which would bias the baseline.
        return [first, await self._group(fork, sample, seed_of(seed, "fork"))] if fork else [first]

    def rows(self, group: Sequence[Rollout]) -> list[TokenRow]:
        """None for a group whose unspoiled episodes all earned the same, nor for an episode with only unread prose."""
        kept = [rollout for rollout in group if rollout.counts]
        scored, rows = [rollout.scored() for rollout in kept], []
        if not has_signal(scored):
            return []
        by_rollout = ADVANTAGES[self._settings.advantage](scored, self._settings.discount)
        for rollout, by_turn in zip(kept, by_rollout, strict=True):
            for tokens, mask, advantages in self._rows_of(rollout, by_turn):
                if length := max((place for place, on in enumerate(mask, 1) if on), default=0):
                    rows.append(TokenRow(tokens[:length], mask[:length], advantages[:length]))
        return rows

    def _rows_of(self, rollout: Rollout, advantages: Sequence[float]) -> list[TokenRow]:
        row = TokenRow(rollout.tokens, [False] * len(rollout.tokens), [0.0] * len(rollout.tokens))
        for turn, advantage in zip(rollout.turns, advantages, strict=True):
            row.mask[turn.start : turn.end] = trained = self._trained(rollout, turn)
            row.advantages[turn.start : turn.end] = [advantage * on for on in trained]
        return [row]

    def _trained(self, rollout: Rollout, turn: SampledTurn) -> list[bool]:
        """Unread prose is left out: the reward says nothing of it, so the policy could drift to anything there."""
        prompt, written = rollout.tokens[: turn.start], rollout.tokens[turn.start : turn.end]
        if not is_unread(message := rollout.episode.messages[len(turn.before.messages)]):
            return [True] * len(written)
        tools = tools_of(turn.before)
        return outside_prose(written, message, self._renderer, lambda tokens: self._parse(tokens, prompt, tools))

    async def _group(self, start: Rollout, sample: Sample, seed: int) -> list[Rollout]:
        group = [Rollout(start.episode.fork(), start.tokens[:]) for _ in range(self._settings.group_size)]

        async def played(member: int) -> None:
            rollout, limit = group[member], self._settings.max_failed_turns
            await play(rollout.episode, lambda _: self._reply(rollout, sample, seed_of(seed, member)), limit)

        await asyncio.gather(*map(played, range(len(group))))
        return group

    async def _reply(self, rollout: Rollout, sample: Sample, seed: int) -> Reply:
        episode, tokens, cap = rollout.episode, rollout.tokens, self._settings.max_tokens
        tools, stops = tools_of(episode), self._renderer.stop_tokens
        if rollout.turns:
            try:
                following = self._renderer.after(episode.messages, len(rollout.turns[-1].before.messages), tools)
            except Unrenderable as error:
                return no_reply(f"The chat template {error}.")
            tokens += following[tokens[-1] in stops :]  # a turn that was cut off is closed for it
        seed = seed_of(seed, len(episode.messages))
        written, stopped = await self._written(sample, tokens, cap, seed, episode.now.task.index)
        message = self._parse(written, tokens, tools)
        rollout.turns.append(SampledTurn(episode.fork(), len(tokens), len(tokens) + len(written)))
        tokens += written
        reply = read_reply(
            Prompt(episode.messages, tools, seed=seed), message, "stop" if stopped else "length", Usage()
        )
        if len(reply.message.tool_calls) > 1 and not reply.fault:
            try:
                self._renderer.turn(episode.messages, reply.message, tools)
            except Unrenderable as error:
                return replace(reply, fault=f"The chat template {error}.")
        return reply

    async def _written(
        self, sample: Sample, prompt: list[int], cap: int, seed: int, conversation: int
    ) -> tuple[list[int], bool]:
        """The sampled ids, and whether the policy ended them itself."""
        if (room := min(cap, self._max_length - len(prompt))) < 1:
            raise ContextOverflow(f"The episode outgrew {self._max_length} tokens.")
        written = await sample(prompt[:], room, seed, conversation)
        self.sampled_tokens += len(written)
        if not (stopped := written[-1] in self._renderer.stop_tokens) and room < cap:
            raise ContextOverflow(f"The episode outgrew {self._max_length} tokens.")
        return written, stopped

    def _fork(self, group: Sequence[Rollout], seed: int) -> Rollout | None:
        how, places = self._settings.branch, list[tuple[Rollout, int]]()
        for rollout in (rollout for rollout in group if rollout.counts and how != "never"):
            erring = rewards.failed_turns(rollout.episode.now)
            failed = [number for number, turn in enumerate(rollout.turns) if len(turn.before.messages) in erring]
            wanted = range(1, len(rollout.turns)) if how == "random" else [n + (how != "failure") for n in failed[:1]]
            places += [(rollout, number) for number in wanted if number < len(rollout.turns)]
        return Rollout.branch(*rng_for(seed).choice(places)) if places else None


def tools_of(episode: Episode) -> list[Json]:
    return list(json.loads(episode.now.tools_text))


def state_key(now: EpisodeState) -> Hashable:
    """The same for two conversations that differ only in wording, or in the order of their calls."""
    calls = sorted({digest(call.name, call.arguments, call.result.text) for call in now.calls})
    heard = now.acts[-1].kind if now.messages[-1].role == "user" else None
    return digest(now.position, calls, sorted(now.revealed), len(now.agreed), heard, bool(now.faults))


def outside_prose(
    written: Sequence[int], turn: Message, renderer: Renderer, parse: Callable[[list[int]], dict[str, Json]]
) -> list[bool]:
    """For each token, whether it holds none of the prose. In doubt, and for a turn without calls, none does.

    No template is assumed. The prose is looked for in the text, and is taken to be found if the template's parser
    reads the rest as the same calls and no prose.
    """
    text, calls = renderer.decode(written), parse([*written]).get("tool_calls")
    start = text.find(turn.reasoning) + len(turn.reasoning) if turn.reasoning and turn.reasoning in text else 0
    for from_the_end in (False, True) if turn.tool_calls else ():
        spans = _spans(text, turn.content or "", start, from_the_end)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        rest = "".join(text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))
        left = parse(renderer.encode(rest))
        if left.get("tool_calls") == calls and not (left.get("content") or "").strip():
            return _outside(written, text, spans, renderer)
    return [False] * len(written)


def _spans(text: str, prose: str, start: int, from_the_end: bool) -> list[tuple[int, int]]:
    """Calls may cut the prose into pieces. Each is the longest still to be found, as early or late as can be."""
    if from_the_end:
        found = _spans(text[start:][::-1], prose[::-1], 0, False)
        return [(len(text) - high, len(text) - low) for low, high in reversed(found)]
    spans = []
    while prose := prose.lstrip():
        length = bisect_left(range(1, len(prose) + 1), True, key=lambda n: text.find(prose[:n], start) < 0)
        if not length:
            break
        low = text.find(prose[:length], start)
        spans.append((low, start := low + length))
        prose = prose[length:]
    return spans


def _outside(written: Sequence[int], text: str, spans: list[tuple[int, int]], renderer: Renderer) -> list[bool]:
    def whole(count: int) -> int:
        """The characters that so many tokens finish. One character may take several."""
        head = renderer.decode(written[:count])
        return len(head) if text.startswith(head) else len(head.rstrip("\ufffd"))

    mask, counts = [True] * len(written), range(1, len(written) + 1)
    for low, high in spans:
        first, last = bisect_right(counts, low, key=whole), bisect_left(counts, high, key=whole)
        mask[first : last + 1] = [False] * len(mask[first : last + 1])
    return mask
