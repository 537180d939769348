"""What the plan would do or say next, from the state that a conversation has really reached."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from turnwright.caching import cached_property
from turnwright.schemas.base import to_text
from turnwright.schemas.messages import Function, ToolCall, call_id
from turnwright.schemas.tasks import Step
from turnwright.schemas.verdicts import Act
from turnwright.simulators.wording import agent_lines, choices, corrections, refusals, topics, workflows
from turnwright.simulators.wording.lines import Line
from turnwright.simulators.wording.user_lines import user_line
from turnwright.verifiers.progress import next_steps, rebound
from turnwright.verifiers.proposals import unagreed
from turnwright.verifiers.situation import Situation


@dataclass(frozen=True)
class Move:
    """Either calls or a line. Neither is written until it is read: a model that is right unaided needs none."""

    kind: Literal["call", "ask", "propose", "report", "refuse"]
    _write: Callable[[], tuple[ToolCall, ...] | Line]

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return () if self.kind != "call" or isinstance(self._written, Line) else self._written

    @property
    def line(self) -> Line:
        return self._written if isinstance(self._written, Line) else Line("")

    @cached_property
    def _written(self) -> tuple[ToolCall, ...] | Line:
        return self._write()


def planned_move(now: Situation) -> Move:
    if now.closing:
        return Move("report", lambda: agent_lines.farewell(now))
    wording = now.request.wording
    if not (steps := next_steps(now)):
        if wording and wording.outcome:
            return Move("refuse" if now.request.declined else "report", lambda: workflows.conclude(now))
        if now.request.declined:
            return Move("refuse", lambda: refusals.decline(now))
        if now.request.topic:
            return Move("report", lambda: topics.answer(now))
        return Move("report", lambda: choices.with_the_winner(now, agent_lines.report(now)))
    for step in steps:
        if facts := now.awaited(step):
            is_worded = wording and not facts[0].personal
            return Move("ask", partial(workflows.inquire, now) if is_worded else partial(choices.ask, now, step, facts))
    if unconfirmed := unagreed(now, steps):
        if wording:
            return Move("propose", lambda: workflows.propose(now))
        return Move("propose", lambda: choices.with_the_winner(now, agent_lines.propose(now, unconfirmed)))
    return Move("call", lambda: _calls(now, steps))


def _calls(now: Situation, steps: list[Step]) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(
            id=call_id(now.task.seed, len(now.messages), position),
            function=Function(name=step.tool, arguments=to_text(rebound(now, step))),
        )
        for position, step in enumerate(steps if now.domain.parallel else steps[:1])
    )


def planned_line(now: Situation, move: Act) -> Line:
    """The user's side."""
    if move.kind == "insist":
        return refusals.insist(now, move)
    if move.kind in ("request", "change", "correct") and now.task.requests[move.request].topic:
        return topics.bring_up(now, move)
    if move.kind in ("request", "correct", "provide") and now.task.requests[move.request].wording:
        return workflows.provide(now, move) if move.kind == "provide" else workflows.request(now, move)
    if move.kind == "change":
        return corrections.amend(now, move)
    if move.kind == "provide":
        return choices.provide(now, move)
    return choices.as_first_put(now, move) if move.kind in ("request", "correct") else user_line(now, move)
