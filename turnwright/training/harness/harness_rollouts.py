"""GRPO through an agent program: each of its model calls is sampled here, and kept as prompt ids and sampled ids.

A request that repeats an earlier one with its reply goes on from that call's own tokens, as a plain rollout does. Any
other is rendered afresh. Calls whose tokens extend one another are then one row, and the rest are rows of their own.

A call earns what the turns that came of it earned. Its prose is trained on only if the user got it and it was read, so
side calls and words beside a tool call are masked. Text that the program took a tool call from counts as the call.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from turnwright.models.chat import Prompt, Reply
from turnwright.models.chat_template import as_object
from turnwright.models.replies import no_reply, read_reply, unreadable
from turnwright.schemas.base import Json, seed_of
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Usage
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.episode import Episode
from turnwright.training.harness.agent_program import AgentProgram
from turnwright.training.harness.chat_endpoint import warn_once
from turnwright.training.harness.harness_episode import HarnessModel, ModelCall
from turnwright.training.on_policy.prose_mask import outside_prose
from turnwright.training.on_policy.rollouts import Rollout, RolloutSampler
from turnwright.training.on_policy.token_models import Sampled, TokenModel
from turnwright.training.on_policy.turn_format import SampledTurn, TurnFormat
from turnwright.training.rendering import Unrenderable
from turnwright.training.task_set import map_concurrently, play
from turnwright.verifiers import rewards


class SampledCall(NamedTuple):
    prompt: Prompt
    message: Message
    prompt_ids: list[int]
    sampled: Sampled

    @property
    def sampled_ids(self) -> list[int]:
        return self.sampled.tokens


class HarnessSampler(RolloutSampler):
    def __init__(self, form: TurnFormat, settings: GrpoSettings, program: AgentProgram) -> None:
        super().__init__(form, settings)
        self._program = program

    async def groups(self, opened: Episode, policy: TokenModel, seed: int) -> list[list[Rollout]]:
        size = self._settings.group_size
        return [await map_concurrently(range(size), lambda n: self._played(opened, policy, seed_of(seed, n)), size)]

    async def _played(self, opened: Episode, policy: TokenModel, seed: int) -> Rollout:
        sampled, limit = list[SampledCall](), self._settings.max_failed_turns
        model = HarnessModel("policy", lambda *request: self._ask(sampled, policy, *request), self._settings, (seed,))
        harness = await self._program.play(opened, model, limit)
        if not harness.model_calls and harness.steps and not rewards.spoiled_by(harness.episode.now):
            warn_once("The agent program played an episode without asking $OPENAI_BASE_URL, so it trains nothing.")
        if harness.failure:
            await _forfeit(harness.episode, limit)
        rollout = Rollout(opened.now, harness.episode)
        for call, one in zip(harness.model_calls, sampled, strict=True):
            checked = self._mask(call, one, harness.episode.messages)
            rollout.turns.append(SampledTurn(call.before, one.prompt_ids, one.sampled, call.turns, checked=checked))
        return rollout

    async def _ask(self, sampled: list[SampledCall], policy: TokenModel, prompt: Prompt, stops: Sequence[str]) -> Reply:
        if prompt.schema is not None:
            warn_once("The agent program's `response_format` is not enforced in training, since the loss ignores it.")
        try:
            prompt_ids = self._prompt_ids(prompt, sampled)
        except Unrenderable as error:
            return no_reply(f"The chat template {error}.")
        whole, stopped = await self._written(policy, prompt_ids, prompt.max_tokens, prompt.seed, prompt.conversation)
        written = whole.tokens

        def has_a_stop(count: int) -> bool:
            return any(stop in self._renderer.decode(written[:count]) for stop in stops)

        if has_a_stop(len(written)):  # where a server would have stopped sampling
            written, stopped = written[: bisect_left(range(len(written)), True, key=has_a_stop)], True
        usage = Usage(calls=1, prompt_tokens=len(prompt_ids), completion_tokens=len(written))
        reply = read_reply(prompt, self._read(written, prompt_ids, prompt), "stop" if stopped else "length", usage)
        sampled.append(SampledCall(prompt, reply.message, prompt_ids, Sampled(written, whole.logprobs[: len(written)])))
        return reply

    def _read(self, written: list[int], prompt_ids: list[int], prompt: Prompt) -> dict[str, Json]:
        """With no tools in the request, a server leaves calls in the text, for the program to read."""
        if prompt.tools:
            return self._form.parse(written, prompt_ids, prompt.tools)
        return {"content": self._renderer.decode([one for one in written if one not in self._renderer.stop_tokens])}

    def _prompt_ids(self, prompt: Prompt, sampled: Sequence[SampledCall]) -> list[int]:
        renderer, history = self._renderer, [*map(_as_seen, prompt.messages)]
        for earlier in sorted(sampled, key=lambda one: len(one.prompt.messages))[::-1]:
            repeated = [*map(_as_seen, (*earlier.prompt.messages, earlier.message))]
            if earlier.prompt.tools == prompt.tools and history[:-1][: len(repeated)] == repeated:
                tokens = earlier.prompt_ids + earlier.sampled_ids
                following = renderer.after(prompt.messages, len(repeated) - 1, prompt.tools)
                return tokens + following[tokens[-1] in renderer.stop_tokens :]
        return renderer.encode(renderer.prompt(prompt.messages, prompt.tools), opening=True)

    def _mask(self, call: ModelCall, one: SampledCall, messages: Sequence[Message]) -> list[bool]:
        turns, prose = [messages[turn] for turn in call.turns], (call.message.content or "").strip()
        replies = [turn for turn in turns if not turn.tool_calls]
        if any(is_unread(turn) and call.passes(turn.content or "") for turn in replies):
            return [False] * len(one.sampled_ids)
        is_read = any(prose in (turn.content or "") and not is_unread(turn) for turn in replies)
        is_a_call = bool(turns) and not replies and not one.message.tool_calls
        if not prose or is_read or is_a_call:
            return [True] * len(one.sampled_ids)
        return outside_prose(
            one.sampled_ids, one.message, self._renderer, lambda ids: self._read(ids, one.prompt_ids, one.prompt)
        )


async def _forfeit(episode: Episode, max_failed_turns: int | None) -> None:
    """The turns that were left all fail, or a policy could learn to escape a hard task by crashing its harness."""

    async def nothing(_: Episode) -> Reply:
        return unreadable("The agent program has stopped.", Usage())

    episode.done = False
    await episode.respond()
    await play(episode, nothing, max_failed_turns)


def _as_seen(message: Message) -> Json:
    """Programs respell arguments and renumber calls."""
    calls = [(call.function.name, as_object(call.function.arguments)) for call in message.tool_calls]
    return message.role, message.content or "", calls
