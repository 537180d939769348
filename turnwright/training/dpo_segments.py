"""Preference pairs over several turns, since a wrong turn's harm often shows only in what follows it.

The chosen side goes on as the stored conversation does. The rejected side goes on as the starting model plays it, with
a scripted user. Both have as many turns, and of the later ones only the calls count: there is no reader here, and the
two sides' prose has different authors. A pair stays as it is if either side ends there, or if it was translated.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from accelerate import PartialState  # type: ignore[import-untyped]
from accelerate.utils import gather_object  # type: ignore[import-untyped]

from turnwright.errors import InputError
from turnwright.interrupts import until_interrupted
from turnwright.models.network import Network, load_weights
from turnwright.schemas.base import seed_of
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import DpoSettings, GrpoSettings
from turnwright.simulators.episode import Episode
from turnwright.simulators.user import User
from turnwright.training.examples import Examples
from turnwright.training.on_policy.prefixes import stored_starts
from turnwright.training.on_policy.rollouts import Rollout, RolloutSampler
from turnwright.training.on_policy.token_models import LocalTokens, Sampled, TokenModel
from turnwright.training.on_policy.turn_format import SampledTurn, TurnFormat, tools_of
from turnwright.training.rendering import Unrenderable
from turnwright.training.task_set import RunData, TaskSet, map_concurrently
from turnwright.training.trainer_setup import StartingModel

log = logging.getLogger(__name__)

Side = tuple[list[int], list[bool]]  # what follows the prompt, and which of it counts


@dataclass
class Segments:
    data: RunData
    task_set: TaskSet
    sampled_tokens: int = 0

    def extend(self, examples: Examples, start: StartingModel, settings: DpoSettings) -> None:
        """Each process plays a share of the pairs. The seeds are the pairs', so a resumed training gets the same."""
        log.info("Playing on after %s wrong turns", f"{len(examples.pairs):,}")
        wanted, state = {pair.task_id for pair in examples.pairs}, PartialState()
        rows = self.data.rows("trajectories", "train", Trajectory)
        stored = {row.task_id: row for row in rows if row.task_id in wanted and row.language == "en"}
        player = SegmentPlayer(TurnFormat(start.renderer, start.max_length), settings, self.task_set, stored)
        own = range(state.process_index, len(examples.pairs), state.num_processes)
        try:
            policy = LocalTokens(Network(load_weights(start.name)), start.renderer.stop_tokens, 1)
        except NotImplementedError as error:
            raise InputError(f"segment_turns samples in process, which this model can't do: {error}.") from None

        async def played(number: int) -> tuple[int, list[Side]]:
            prompt, *sides = ([*examples.columns[f"{part}_ids"][number]] for part in ("prompt", "chosen", "rejected"))
            return number, await player.sides(examples.pairs[number], prompt, sides, policy)

        with closing(policy):
            found = asyncio.run(until_interrupted(map_concurrently(own, played, player.playing.concurrency)))
        self.sampled_tokens = sum(gather_object([policy.sampled_tokens]))
        examples.replace_sides([sides for _, sides in sorted(gather_object(found))])


class SegmentPlayer:
    def __init__(
        self, form: TurnFormat, settings: DpoSettings, task_set: TaskSet, stored: Mapping[str, Trajectory]
    ) -> None:
        self._form, self._settings, self._task_set, self._stored = form, settings, task_set, stored
        self._tasks = {task.id: task for task in task_set.tasks}
        self.playing = GrpoSettings(model=settings.model, out=settings.out, max_failed_turns=None)

    async def sides(
        self, pair: Preference, prompt: list[int], written: Sequence[list[int]], policy: TokenModel
    ) -> list[Side]:
        """`written` are the chosen turn's tokens and the rejected one's."""
        plain = [(tokens, [True] * len(tokens)) for tokens in written]
        if not (task := self._tasks.get(pair.task_id)) or not (row := self._stored.get(task.id)):
            return plain
        starts = stored_starts(await self._task_set.opened(task, User()), row)
        starts = [one for one in starts if len(pair.prompt) <= len(one.messages) < len(row.messages)]
        if not starts or len(starts[0].messages) != len(pair.prompt):
            return plain
        good, bad = (SampledTurn(starts[0], prompt, Sampled(own), checked=mask) for own, mask in plain)
        try:
            chosen = self._as_stored(good, starts[1 : self._settings.segment_turns], row)
            rejected = await self._as_played(bad, pair, len(chosen) - 1, policy)
        except Unrenderable:
            return plain
        return [_side(turns[: len(rejected)], len(prompt)) for turns in (chosen, rejected)]

    def _as_stored(self, first: SampledTurn, later: Sequence[Episode], row: Trajectory) -> list[SampledTurn]:
        turns, renderer = [first], self._form.renderer
        for episode in later:
            prompt, message = self._form.prompt(episode, turns[-1]), row.messages[len(episode.messages)]
            calls = message.model_copy(update={"content": None}) if message.tool_calls else message
            tokens = renderer.encode(renderer.turn(episode.messages, calls, tools_of(episode))[1])
            if len(prompt) + len(tokens) > self._form.max_length:
                break
            turns.append(SampledTurn(episode, prompt, Sampled(tokens), checked=[bool(calls.tool_calls)] * len(tokens)))
        return turns

    async def _as_played(
        self, first: SampledTurn, pair: Preference, more: int, policy: TokenModel
    ) -> list[SampledTurn]:
        await (episode := first.before.fork()).step(pair.rejected[0])
        rollout, seed = Rollout(episode.now, episode), seed_of(self._settings.seed, pair.id)
        if more and not episode.done:
            opening = self._form.prompt(episode, first)
            await RolloutSampler(self._form, self.playing).play(rollout, opening, first, policy, seed, more)
        return [first, *rollout.turns] if rollout.counts else [first]


def _side(turns: Sequence[SampledTurn], start: int) -> Side:
    tokens = turns[-1].prompt + turns[-1].tokens
    mask = [False] * len(tokens)
    for turn in turns:
        mask[len(turn.prompt) : len(turn.prompt) + len(turn.tokens)] = turn.checked
    end = len(mask) - mask[::-1].index(True)
    return tokens[start:end], mask[start:end]
