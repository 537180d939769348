"""From one task to its rows: choose the start, play the groups, ask the teacher, and give each turn its advantage."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import pstdev

from turnwright.schemas.base import rng_for
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Trajectory
from turnwright.schemas.tasks import Task
from turnwright.schemas.training_settings import DistillSettings, GrpoSettings
from turnwright.simulators.episode import Episode
from turnwright.simulators.user import User
from turnwright.training.harness.agent_program import AgentProgram
from turnwright.training.harness.harness_episode import unstaged
from turnwright.training.harness.harness_rollouts import HarnessSampler
from turnwright.training.on_policy.advantages import ADVANTAGES, ScoredEpisode, has_signal, returns_of
from turnwright.training.on_policy.critic import Critic, Features, features_of
from turnwright.training.on_policy.data_flow import turn_uses
from turnwright.training.on_policy.gold_likelihood import likelihood_gains
from turnwright.training.on_policy.prefixes import shrinking_turn, stored_starts, stored_turn
from turnwright.training.on_policy.rollouts import Rollout, RolloutSampler
from turnwright.training.on_policy.teachers import Takeover, teach
from turnwright.training.on_policy.token_models import TokenModel
from turnwright.training.on_policy.token_rows import TokenRow, rows_of
from turnwright.training.on_policy.turn_format import TurnFormat
from turnwright.training.task_set import TaskSet
from turnwright.verifiers import rewards


@dataclass
class PlayedTask:
    """It holds no episode, so that processes can send it to one another."""

    rows: list[TokenRow] = field(default_factory=list)
    figures: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # a curve is their mean
    spread: float = 0  # of the first group's rewards
    returns: list[tuple[Features, float]] = field(default_factory=list)  # for the critic


class TaskPlayer:
    def __init__(
        self,
        form: TurnFormat,
        settings: GrpoSettings,
        task_set: TaskSet,
        user: User,
        program: AgentProgram | None = None,
        stored: Mapping[str, Trajectory] | None = None,
        is_scripted: bool = True,
    ) -> None:
        """`stored` has each task's conversation, if `prefix` needs them. `is_scripted` is about the run's prose."""
        self._is_scripted = is_scripted and not task_set.reader
        self._form, self._settings, self._stored = form, settings, stored or {}
        self._task_set, self._user, self.critic = task_set, user, Critic()
        self._sampler = HarnessSampler(form, settings, program) if program else RolloutSampler(form, settings)

    async def played(
        self, task: Task, policy: TokenModel, teacher: TokenModel | None, seed: int, progress: float
    ) -> PlayedTask:
        """`progress` is the share of the training that is done."""
        settings, acting = self._settings, policy
        if teacher and isinstance(settings, DistillSettings) and settings.prefix == "takeover":
            acting = Takeover(policy, teacher, self._form, settings.takeover_below)
        groups = await self._sampler.groups(await self._start(task, seed, progress), acting, seed)
        kept = [[rollout for rollout in group if rollout.counts] for group in groups]
        teaching = settings, self._form, policy, teacher, self._is_scripted
        await asyncio.gather(*(teach(rollout, *teaching) for group in kept for rollout in group))
        played = PlayedTask()
        for group in kept:
            scored = await self._scored(group, policy, played)
            is_paid = has_signal(scored) and not isinstance(settings, DistillSettings)
            advantages = ADVANTAGES[settings.advantage](scored, settings.discount) if is_paid else [None] * len(group)
            pairs = zip(group, advantages, strict=True)
            rows = [row for rollout, by_turn in pairs for row in rows_of(rollout, by_turn, settings.teacher_weight)]
            played.rows += rows
            played.figures["dropped_groups"].append(float(not rows))
            if group and group is kept[0]:
                played.spread = pstdev(totals := [one.total for one in scored])
                played.figures["reward"] += totals if settings.prefix == "own" else []
        self._note_figures(groups, played.figures)
        return played

    async def _start(self, task: Task, seed: int, progress: float) -> Episode:
        opened = await self._task_set.opened(unstaged(task) if self._settings.agent_command else task, self._user)
        if task.id not in self._stored or not (starts := stored_starts(opened, self._stored[task.id])):
            return opened
        if self._settings.prefix == "stored":
            return starts[stored_turn(len(starts), rng_for(seed, "prefix"))]
        return starts[shrinking_turn(len(starts), progress)]

    async def _scored(self, group: Sequence[Rollout], policy: TokenModel, played: PlayedTask) -> list[ScoredEpisode]:
        """With whatever else the chosen advantage needs."""
        advantage, pairs = self._settings.advantage, [(rollout, rollout.scored()) for rollout in group]
        if advantage == "data_flow":
            return [replace(one, uses=turn_uses(rollout)) for rollout, one in pairs]
        if advantage == "likelihood":
            gains = await likelihood_gains(group, self._form, policy)
            return [replace(one, gains=own) for (_, one), own in zip(pairs, gains, strict=True)]
        if advantage == "critic":
            scored = []
            for rollout, one in pairs:
                features = [features_of(turn.before.now) for turn in rollout.turns]
                played.returns += zip(features, returns_of(one.rewards, self._settings.discount), strict=True)
                scored.append(replace(one, values=tuple(map(self.critic.value, features))))
            return scored
        return [one for _, one in pairs]

    def _note_figures(self, groups: Sequence[Sequence[Rollout]], figures: defaultdict[str, list[float]]) -> None:
        """Only the first group's episodes are scored, and only if the student played all of them."""
        settings = self._settings
        figures["spoiled"] += [float(not rollout.counts) for rollout in groups[0]]
        for rollout in (rollout for rollout in groups[0] if rollout.counts):
            now, turns = rollout.episode.now, [turn.sampled for turn in rollout.turns]
            figures["failed"].append(float(bool(rollout.failed)))
            if settings.prefix == "own":
                figures["actions"].append(rewards.actions_outcome(now))
                figures["success"] += [float(rollout.is_solved)] * bool(rollout.episode.reader)
            figures["unread"] += [float(any(map(is_unread, now.messages)))] * bool(rollout.episode.reader)
            figures["takeovers"] += [float(bool(turn.replaces)) for turn in turns if settings.prefix == "takeover"]
            for own in (turn.replaces or turn for turn in turns):
                figures["teacher_kl"] += [ours - theirs for ours, theirs in zip(own.logprobs, own.scores, strict=False)]
        hinted = [rollout for group in groups for rollout in group if rollout.is_hinted]
        figures["hinted_groups"] += [float(bool(hinted))] * bool(settings.hint_below)
        figures["hinted_failed"] += [float(bool(rollout.failed)) for rollout in hinted if rollout.counts]
