"""Playing a task's groups of episodes: the first, a fork of it, and a hinted retry if it mostly failed.

A later group starts in the middle of one of the first's episodes. That parent stays out of it: it was chosen for how it
ended, which would bias the baseline. A hint stays in the retry's prompt, in training too, so the objective is the same.
"""

import asyncio
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from statistics import fmean

from turnwright.models.chat import ContextOverflow, Prompt, Reply
from turnwright.models.replies import no_reply, read_reply
from turnwright.schemas.base import digest, rng_for, seed_of
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Usage
from turnwright.schemas.training_settings import Branch, GrpoSettings, Hint
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move
from turnwright.simulators.turn_hints import finding_hint, plan_hint
from turnwright.training.on_policy.advantages import ScoredEpisode
from turnwright.training.on_policy.prose_mask import outside_prose
from turnwright.training.on_policy.token_models import Sampled, TokenModel
from turnwright.training.on_policy.turn_format import SampledTurn, TurnFormat, tools_of
from turnwright.training.rendering import Unrenderable
from turnwright.training.task_set import play
from turnwright.verifiers import rewards
from turnwright.verifiers.episode_state import EpisodeState


@dataclass
class Rollout:
    """`turns` are only those sampled for it. What came before its `start` is context, like a tool's result."""

    start: EpisodeState
    episode: Episode
    turns: list[SampledTurn] = field(default_factory=list)
    unplayed: list[SampledTurn] = field(default_factory=list)  # trained on for a teacher's sake
    is_hinted: bool = False

    def scored(self) -> ScoredEpisode:
        """A message that came of no turn, such as a crash, counts for the last turn before it."""
        earned, numbers = [0.0] * len(self.turns), self.numbers
        for position, reward in rewards.turn_rewards(self.episode.now).items():
            earlier = (number for number, turn in enumerate(self.turns) if len(turn.before.messages) <= position)
            earned[numbers[position] if position in numbers else max(earlier, default=0)] += reward
        # Later calls can move credit to or from the prefix. The total must be what was gained since the start.
        if any(message.role == "assistant" for message in self.start.messages):
            earned[0] -= rewards.reward(self.start)
        return ScoredEpisode(tuple(earned), tuple(state_key(turn.before.now) for turn in self.turns), self.is_solved)

    @property
    def numbers(self) -> dict[int, int]:
        """Of its turns, by the positions of their messages."""
        return {position: number for number, turn in enumerate(self.turns) for position in turn.positions}

    @property
    def failed(self) -> list[int]:
        """The numbers of the turns with an error of the agent's."""
        erring = rewards.failed_turns(self.episode.now)
        return [number for number, turn in enumerate(self.turns) if erring.intersection(turn.positions)]

    @property
    def is_solved(self) -> bool:
        """As far as can be told: with no reader, by its actions."""
        return bool((rewards.outcome if self.episode.reader else rewards.actions_outcome)(self.episode.now))

    @property
    def counts(self) -> bool:
        return bool(self.turns) and not rewards.spoiled_by(self.episode.now)

    def hint_for(self, turn: SampledTurn, hint: Hint) -> str:
        """A turn that has no finding gets the plan."""
        own = [finding for finding in self.episode.now.faults if finding.turn in turn.positions]
        return (finding_hint(own) if hint == "finding" else "") or plan_hint(planned_move(turn.before.now))


class RolloutSampler:
    def __init__(self, form: TurnFormat, settings: GrpoSettings) -> None:
        self._form, self._renderer, self._settings = form, form.renderer, settings

    async def groups(self, opened: Episode, policy: TokenModel, seed: int) -> list[list[Rollout]]:
        """The first is the one that starts at `opened`."""
        settings, later = self._settings, []
        first = await self.group(opened, policy, seed)
        kept = [rollout for rollout in first if rollout.counts]
        if places := fork_places(kept, settings.branch):
            turn = rng_for(seed).choice(places)[1]
            later.append(self.group(turn.before, policy, seed_of(seed, "fork"), turn.earlier))
        failures = fork_places(kept, "failure")
        if len(kept) - len(failures) < settings.hint_below * len(kept):
            parent, turn = rng_for(seed, "hint").choice(failures)
            hint = parent.hint_for(turn, settings.hint)
            later.append(self.group(turn.before, policy, seed_of(seed, "hint"), turn.earlier, hint))
        return [first, *await asyncio.gather(*later)]

    async def group(
        self, start: Episode, policy: TokenModel, seed: int, earlier: SampledTurn | None = None, hint: str = ""
    ) -> list[Rollout]:
        settings = self._settings
        group = [Rollout(start.now, start.fork(), is_hinted=bool(hint)) for _ in range(settings.group_size)]
        try:
            opening = self._form.prompt(start, earlier, hint)
        except Unrenderable:
            return group  # with no turns, so none counts
        most = 1 if settings.prefix == "stored" else None
        await asyncio.gather(
            *(self.play(one, opening, earlier, policy, seed_of(seed, member), most) for member, one in enumerate(group))
        )
        return group

    async def play(
        self,
        rollout: Rollout,
        opening: list[int],
        earlier: SampledTurn | None,
        policy: TokenModel,
        seed: int,
        max_turns: int | None,
    ) -> None:
        """`opening` is the first turn's prompt, which goes on from `earlier`."""

        async def reply(episode: Episode) -> Reply:
            last = rollout.turns[-1] if rollout.turns else earlier
            try:
                prompt = self._form.prompt(episode, last) if rollout.turns else opening
            except Unrenderable as error:
                return no_reply(f"The chat template {error}.")
            return await self._reply(rollout, prompt, last, policy, seed_of(seed, len(episode.messages)))

        await play(rollout.episode, reply, self._settings.max_failed_turns, max_turns)
        for turn in rollout.turns if rollout.counts else ():
            turn.checked = self._checked(turn, rollout.episode)

    async def _reply(
        self, rollout: Rollout, prompt: list[int], earlier: SampledTurn | None, policy: TokenModel, seed: int
    ) -> Reply:
        episode, tools = rollout.episode, tools_of(rollout.episode)
        sampled, stopped = await self._written(policy, prompt, self._settings.max_tokens, seed, episode.now.task.index)
        rollout.turns.append(SampledTurn(episode.fork(), prompt, sampled, (len(episode.messages),), earlier))
        message, ending = self._form.parse(sampled.tokens, prompt, tools), "stop" if stopped else "length"
        reply = read_reply(Prompt(episode.messages, tools, seed=seed), message, ending, Usage())
        if len(reply.message.tool_calls) > 1 and not reply.fault:
            try:
                self._renderer.turn(episode.messages, reply.message, tools)
            except Unrenderable as error:
                return replace(reply, fault=f"The chat template {error}.")
        return reply

    async def _written(
        self, policy: TokenModel, prompt: list[int], cap: int, seed: int, conversation: int
    ) -> tuple[Sampled, bool]:
        """With whether the policy ended the turn itself."""
        overflow = f"The episode outgrew {self._form.max_length} tokens."
        if (room := min(cap, self._form.max_length - len(prompt))) < 1:
            raise ContextOverflow(overflow)
        sampled = await policy.sample(prompt, room, seed, conversation)
        if not (stopped := sampled.tokens[-1] in self._renderer.stop_tokens) and room < cap:
            raise ContextOverflow(overflow)
        return sampled, stopped

    def _checked(self, turn: SampledTurn, episode: Episode) -> list[bool]:
        """Unread prose is left out: the reward says nothing of it, so the policy could drift to anything there."""
        if not (played := episode.messages[len(turn.before.messages) :]):  # the episode was abandoned at this turn
            return [False] * len(turn.tokens)
        if not is_unread(played[0]):
            return [True] * len(turn.tokens)
        tools, parse = tools_of(turn.before), self._form.parse
        return outside_prose(turn.tokens, played[0], self._renderer, lambda tokens: parse(tokens, turn.prompt, tools))


def fork_places(group: Sequence[Rollout], how: Branch) -> list[tuple[Rollout, SampledTurn]]:
    """The turns before which a new group may start."""
    if how == "entropy":
        places = [(rollout, turn) for rollout in group for turn in rollout.turns if entropy(turn)]
        return sorted(places, key=lambda place: -entropy(place[1]))[:1]
    if how == "random":
        return [(rollout, turn) for rollout in group for turn in rollout.turns[1:]]
    numbers = [(one, number + (how != "failure")) for one in group if how != "never" for number in one.failed[:1]]
    return [(rollout, rollout.turns[number]) for rollout, number in numbers if number < len(rollout.turns)]


def entropy(turn: SampledTurn) -> float:
    """Per token that a reward speaks of. A server gives only the sampled tokens' surprise, whose mean estimates it."""
    return -fmean([*compress(turn.sampled.logprobs, turn.checked)] or [0])


def state_key(now: EpisodeState) -> Hashable:
    """The same for two conversations that differ only in wording, or in the order of their calls."""
    calls = sorted({digest(call.name, call.arguments, call.result.text) for call in now.calls})
    heard = now.acts[-1].kind if now.messages[-1].role == "user" else None
    return digest(now.position, calls, sorted(now.revealed), len(now.agreed), heard, bool(now.faults))
