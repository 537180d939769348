"""The agent in generation: each turn is tried at one fallback level after another, on forks, until it passes.

    level      decides the calls                                      writes the prose
    free       the model                                              the model
    hinted     the model, told the finding and then the plan's step   the model
    guided     the plan, from the state really reached                the model, from the grammar's draft
    scripted   the plan                                               the phrase grammar

A model's prose is kept if its reading passes. With no reader, the model is asked only for calls. A hint is never
stored. A turn that the server refuses has no fallback.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from turnwright.models.chat import ChatModel, Reply
from turnwright.models.replies import is_missing
from turnwright.schemas.base import seed_of
from turnwright.schemas.messages import Blame, FallbackLevel, Finding, Message
from turnwright.schemas.reading import is_unread
from turnwright.simulators.episode import Episode
from turnwright.simulators.rewording import Speaker, is_copy, rewording_prompt, tidy
from turnwright.simulators.script import Move, planned_move
from turnwright.simulators.turn_hints import finding_hint, plan_hint, with_hint
from turnwright.simulators.wording.action_phrases import Line
from turnwright.verifiers.checks.prose_checks import reasoning_faults
from turnwright.verifiers.episode_state import EpisodeState
from turnwright.verifiers.turn_runner import errors, new_findings, with_error

FALLBACK_LEVELS: tuple[FallbackLevel, ...] = ("free", "hinted", "guided", "scripted")
REFUSED = "server_refused"


@dataclass(frozen=True)
class Try:
    """One candidate turn, played on a fork."""

    level: FallbackLevel
    episode: Episode
    turn: int
    findings: tuple[Finding, ...]
    by_student: bool = False

    @property
    def message(self) -> Message:
        return self.episode.messages[self.turn]

    @property
    def errors(self) -> list[Finding]:
        return errors(self.findings)


@dataclass(frozen=True)
class Agent(Speaker):
    levels: tuple[FallbackLevel, ...] = ("scripted",)
    student: ChatModel | None = None  # plays the `free` level in the model's place

    async def take_turn(self, episode: Episode, salt: int = 0) -> list[Try]:
        """Every try, in order. The turn is settled if the last has no errors."""
        move = planned_move(self.worded(episode.now))
        tries: list[Try] = []
        levels = self.levels if move.kind == "call" or self._writes_prose(episode) else FALLBACK_LEVELS[-1:]
        for level in levels:
            uses_model = level != "scripted" and not (level == "guided" and move.kind == "call")
            way, is_last = f"{level} {move.kind}", level == levels[-1]
            if uses_model and not is_last and not self.pass_rates.worth_trying(way):
                continue
            for attempt in range(self.tries if uses_model else 1):
                seed = seed_of(episode.now.task.seed, len(episode.messages), level, attempt, salt)
                tried = await self._try(episode, level, move, tries, seed)
                tries.append(replace(tried, by_student=True) if self.student and level == "free" else tried)
                if not tries[-1].errors:
                    break
                if tries[-1].errors[0].check == REFUSED:  # a lower level would make it look like the model's failure
                    return tries
            self.pass_rates.record(way, not tries[-1].errors)
            # With no level left, the draft that was handed back is still a right turn, under its true author.
            if is_last and tries[-1].errors and any(map(_is_a_copy, tries)):
                tries.append(await _play(episode, level, move.message()))
            if not tries[-1].errors:
                break
        return tries

    def _writes_prose(self, episode: Episode) -> bool:
        """The free level alone has nothing to fall back on, so its prose stays, though unread and masked."""
        return episode.reader is not None or self.levels == ("free",)

    async def _try(self, episode: Episode, level: FallbackLevel, move: Move, earlier: Sequence[Try], seed: int) -> Try:
        now = episode.now
        if level == "scripted" or (level == "guided" and move.kind == "call"):
            return await _play(episode, level, move.message("scripted" if level == "scripted" else "plan"))
        if level == "guided":
            return await self._reword(episode, move, seed)
        messages = now.messages if level == "free" else with_hint(now.messages, _hint(move, earlier))
        model = self.student if self.student and level == "free" else self.model
        assert model is not None
        reply = await model.chat(self.prompt(now, messages, seed, [tool.spec for tool in now.tools.values()]))
        # Reasoning that was written with the hint in view would give it away.
        thought = reply.message.reasoning if level == "free" else None
        thought = None if thought and any(reasoning_faults(now, thought)) else thought
        is_dropped = reply.message.tool_calls and not self._writes_prose(episode)
        message = Message(
            role="assistant",
            content=None if is_dropped else reply.message.content,
            tool_calls=reply.message.tool_calls,
            author=level,
            reasoning=thought,
            reasoning_author=level if thought else None,
        )
        if reply.fault:
            return _unplayed(episode, level, message, _check_of(reply), "server", reply.fault)
        if level == "hinted" and (copy := _copy(episode, level, message, move)):
            return copy
        played = await _play(episode, level, message)
        if not played.errors and is_unread(played.message) and not self._writes_prose(episode):
            return _failed(episode, played, "unread", "agent", "There is a call to make before any reply.")
        if played.findings and not played.errors and level != self.levels[-1]:
            # A failed look-up or a needless question may be harmless, but a lower level can do without it.
            return _failed(episode, played, "warned", "agent", played.findings[0].message)
        return played

    async def _reword(self, episode: Episode, move: Move, seed: int) -> Try:
        reply = await self.paraphrase(episode.now, move.line, seed)
        message = Message(role="assistant", content=tidy(reply.message.content), author="guided")
        if reply.fault:
            return _unplayed(episode, "guided", message, _check_of(reply), "server", reply.fault)
        if copy := _copy(episode, "guided", message, move):
            return copy
        played = await _play(episode, "guided", message)
        if not played.errors and played.episode.now.acts[-1].kind != move.kind:
            return _failed(episode, played, "wording", "agent", f"It must {move.kind}.")
        return played

    async def paraphrase(self, now: EpisodeState, line: Line, seed: int) -> Reply:
        assert self.model is not None
        return await self.model.chat(self.prompt(now, rewording_prompt("agent_wording", draft=line.text), seed))


def _check_of(faulty: Reply) -> str:
    return REFUSED if is_missing(faulty) else "reply"


def _copy(episode: Episode, level: FallbackLevel, message: Message, move: Move) -> Try | None:
    """The phrase grammar's words must not pass for the model's, and aren't worth a reading."""
    if message.tool_calls or not is_copy(move.line, message.content or ""):
        return None
    return _unplayed(episode, level, message, "copied_draft", "agent", "The model handed the draft back.")


def _is_a_copy(played: Try) -> bool:
    return [finding.check for finding in played.errors] == ["copied_draft"]


async def _play(episode: Episode, level: FallbackLevel, message: Message) -> Try:
    fork = episode.fork()
    played = Try(level, fork, len(episode.messages), await fork.act(message))
    if not played.errors and episode.reader and is_unread(played.message):
        return _failed(episode, played, "unread", "server", "The reader gave no reading of the reply.")
    return played


def _unplayed(episode: Episode, level: FallbackLevel, message: Message, check: str, blame: Blame, fault: str) -> Try:
    """A reply that is never run or read, such as one that was cut off."""
    fork = episode.fork()
    fork.now = fork.now.with_message(message)
    return _failed(episode, Try(level, fork, len(episode.messages), ()), check, blame, fault)


def _failed(episode: Episode, played: Try, check: str, blame: Blame, message: str) -> Try:
    played.episode.now = with_error(played.episode.now, played.turn, check, blame, message)
    return Try(played.level, played.episode, played.turn, new_findings(episode.now, played.episode.now))


def _hint(move: Move, earlier: Sequence[Try]) -> str:
    """The first hint is what went wrong; a later one is the plan's next step."""
    is_first = earlier and earlier[-1].level == "free"
    return finding_hint(earlier[-1].findings if is_first else ()) or plan_hint(move)
