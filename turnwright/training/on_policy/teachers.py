"""The teacher's term: one number for each token that is taught, which is added to the token's advantage.

| Teacher  | Tokens                          | Term                                                              |
|----------|---------------------------------|-------------------------------------------------------------------|
| a model  | the student's                   | the gap, log p(teacher) - log p(student), which lowers reverse KL |
| `self`   | the student's                   | a gate on the gap between its hinted and its plain self           |
| `plan`   | the gold turn in the same state | 1, which makes the loss their cross-entropy                       |
| takeover | the model's own turn            | 1, if it passes the checks; for unread prose, only where it opens |

Unread prose has no reward, and so nothing to keep it from drifting. A model does keep it, near its own prose, and only
the first token of such a turn can teach that a call was due. So a model teaches unread prose too. The student's own
hinted self is no such anchor, and teaches only what the checks saw.

The plan's prose is scripted, and would wear a model's own away. So it is taught only where the run's prose is scripted
too, and no reader pays for it. Elsewhere a reply teaches only its first token, without which a model would over-call.
"""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from turnwright.models.chat import ContextOverflow
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.script import planned_move
from turnwright.training.on_policy.rollouts import Rollout
from turnwright.training.on_policy.token_models import Sampled, TokenModel
from turnwright.training.on_policy.token_rows import chains
from turnwright.training.on_policy.turn_format import SampledTurn, TurnFormat
from turnwright.training.rendering import Unrenderable
from turnwright.verifiers.turn_runner import agent_turn, errors, new_findings

RECOVERY_TURNS = 2  # after the first failed turn, within its request
MAX_GAP = 10.0  # nats; vLLM gives -9999 for a token that the teacher rules out


async def teach(
    rollout: Rollout,
    settings: GrpoSettings,
    form: TurnFormat,
    policy: TokenModel,
    model: TokenModel | None,
    is_scripted: bool,
) -> None:
    """Gives the rollout's turns their terms, and adds any that are taught without having been played.

    `is_scripted` says that the plan may teach its wording.
    """
    is_all = settings.teacher_turns == "all" or (settings.teacher_turns == "auto" and settings.teacher_kind != "self")
    turns = rollout.turns if is_all else failure_and_recovery(rollout)
    if model:
        await _by_a_model(rollout, turns, form, model)
    elif settings.teacher_kind == "self":
        hints = [rollout.hint_for(turn, settings.hint) for turn in turns]
        await asyncio.gather(*(_by_itself(*pair, form, policy) for pair in zip(turns, hints, strict=True)))
    elif settings.teacher_kind == "plan":
        rollout.unplayed += filter(None, (_by_the_plan(turn, form, is_scripted) for turn in turns))


def failure_and_recovery(rollout: Rollout) -> list[SampledTurn]:
    turns = [turn for first in rollout.failed[:1] for turn in rollout.turns[first : first + 1 + RECOVERY_TURNS]]
    return [turn for turn in turns if turn.before.now.position == turns[0].before.now.position]


def gaps(teacher: Sequence[float], student: Sequence[float]) -> list[float]:
    return [max(-MAX_GAP, min(theirs - own, MAX_GAP)) for theirs, own in zip(teacher, student, strict=True)]


def gated(gap: float) -> float:
    """The gate sigmoid(2 gap), stretched to lie around 0. A hint that is misread can then cost a token at most 1."""
    return math.tanh(gap)


async def _by_a_model(rollout: Rollout, turns: Sequence[SampledTurn], form: TurnFormat, model: TokenModel) -> None:
    """One request scores all the turns of a row."""
    for chain in chains(turn for turn in turns if turn.sampled.logprobs and not turn.sampled.scores):
        places = [len(turn.prompt) + place for turn in chain for place in range(len(turn.tokens))]
        scores = iter(await model.score(chain[-1].prompt + chain[-1].tokens, places, rollout.start.task.index))
        for turn in chain:
            turn.sampled = turn.sampled._replace(scores=[*islice(scores, len(turn.tokens))])
    failed = [rollout.turns[number] for number in rollout.failed]
    for turn in rollout.turns:
        if own := turn.sampled.replaces:
            rollout.unplayed.append(SampledTurn(turn.before, turn.prompt, own, taught=_gaps_of(own)))
            places = form.action(turn.tokens) + [place for place, on in enumerate(turn.checked) if on]
            turn.taught = {} if any(turn is one for one in failed) else dict.fromkeys(places, 1.0)
    for turn in (turn for turn in turns if not turn.sampled.replaces):
        turn.taught = _gaps_of(turn.sampled)


async def _by_itself(turn: SampledTurn, hint: str, form: TurnFormat, policy: TokenModel) -> None:
    with suppress(Unrenderable, ContextOverflow):  # the hint has no room
        prompt, checked = form.prompt(turn.before, turn.earlier, hint), [n for n, on in enumerate(turn.checked) if on]
        if checked and len(prompt) + len(turn.tokens) < form.max_length:
            places = [len(prompt) + place for place in checked]
            hinted = await policy.score(prompt + turn.tokens, places, turn.before.now.task.index)
            found = gaps(hinted, [turn.sampled.logprobs[place] for place in checked])
            turn.taught = dict(zip(checked, map(gated, found), strict=True))


def _by_the_plan(turn: SampledTurn, form: TurnFormat, is_scripted: bool) -> SampledTurn | None:
    """None if the plan's own turn would fail here, as it may after a write that can't be undone."""
    now = turn.before.now
    if not errors(new_findings(now, agent_turn(now, gold := planned_move(now).message()))):
        with suppress(Unrenderable):
            prompt, tokens = form.instead_of(turn, gold)
            if len(prompt) + len(tokens) <= form.max_length:
                taught = dict.fromkeys(range(len(tokens)) if is_scripted else form.action(tokens), 1.0)
                return replace(turn, prompt=prompt, sampled=Sampled(tokens), checked=(), taught=taught)
    return None


def _gaps_of(sampled: Sampled) -> dict[int, float]:
    return dict(enumerate(gaps(sampled.scores, sampled.logprobs)))


class Takeover:
    """The policy, but that the teacher writes any turn in whose action it gives a token less than `least`.

    One wrong id makes a call wrong and hardly moves its mean, while most prose has some unlikely word.
    """

    sampled_tokens = 0  # each of the two counts its own

    def __init__(self, policy: TokenModel, teacher: TokenModel, form: TurnFormat, least: float) -> None:
        self._policy, self._teacher, self._form, self._least = policy, teacher, form, math.log(least)

    async def sample(self, prompt: list[int], cap: int, seed: int, conversation: int) -> Sampled:
        own = await self._policy.sample(prompt, cap, seed, conversation)
        places = range(len(prompt), len(prompt) + len(own.tokens))
        own = own._replace(scores=await self._teacher.score(prompt + own.tokens, places, conversation))
        if all(own.scores[place] >= self._least for place in self._form.action(own.tokens)):
            return own
        # With the student's seed it would draw the same numbers, and lean towards the same mistake.
        return Sampled((await self._teacher.sample(prompt, cap, seed + 1, conversation)).tokens, replaces=own)

    async def score(self, tokens: list[int], places: Sequence[int], conversation: int) -> Sequence[float]:
        return await self._policy.score(tokens, places, conversation)
