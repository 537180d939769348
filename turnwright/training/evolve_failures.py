"""A probe's failed episodes, chosen and written out for the model that answers them with workflows or advice."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from turnwright.generators.weaknesses import RequestCase
from turnwright.profiles.summaries import cut
from turnwright.schemas.messages import Finding, Message
from turnwright.schemas.results import Evaluation, Failure

TURNS_SHOWN, CHARACTERS_SHOWN = 7, 400
OF_A_RESULT = 800  # characters. What the agent overlooked is mostly there
ROOM = 14_000  # characters, for all the episodes in one prompt
_SPEAKERS = {"user": "User", "assistant": "Agent", "tool": "Result"}


@dataclass(frozen=True)
class FailedRequest:
    case: RequestCase
    failure: Failure

    @property
    def error(self) -> Finding:
        return next(one for one in self.failure.findings if (one.severity, one.blame) == ("error", "agent"))

    @property
    def text(self) -> str:
        """The request, the last turns up to the first wrong one, and what was right."""
        request, *turns = self.failure.messages[self.failure.request_start : self.error.turn + 1]
        lines = [_line(request), *["…"] * (len(turns) > TURNS_SHOWN), *map(_line, turns[-TURNS_SHOWN:])]
        lines.append(f"What was wrong: {cut(self.error.message, CHARACTERS_SHOWN)}")
        if self.failure.expected:
            lines.append(f"The right turn, as an instruction: {cut(self.failure.expected, CHARACTERS_SHOWN)}")
        return "\n".join(lines)


def failed_requests(probe: Evaluation) -> list[FailedRequest]:
    if probe.split != "train":
        raise ValueError("Nothing may learn from the failures of a held-out split.")
    tasks = {task.id: task for task in probe.by_task}
    return [
        FailedRequest(RequestCase(tasks[one.task_id].domain, tasks[one.task_id].outlines[: one.request + 1]), one)
        for one in probe.failures
    ]


def examples(groups: Iterable[Sequence[FailedRequest]], room: int = ROOM) -> list[FailedRequest]:
    """As many as fit, and at least one. The groups take turns, and so do the sorts of request within each."""
    chosen: dict[str, FailedRequest] = {}
    size = 0
    for one in _in_turn(_in_turn(_alike(group)) for group in groups):
        if one.failure.task_id not in chosen:
            if (size := size + len(one.text)) > room and chosen:
                break
            chosen[one.failure.task_id] = one
    return [*chosen.values()]


def _alike(failed: Sequence[FailedRequest]) -> Iterable[list[FailedRequest]]:
    found: defaultdict[Hashable, list[FailedRequest]] = defaultdict(list)
    for one in failed:
        found[one.case.domain, one.case.requests[-1]].append(one)
    return sorted(found.values(), key=len, reverse=True)


def _in_turn(groups: Iterable[Sequence[FailedRequest]]) -> list[FailedRequest]:
    return [one for row in zip_longest(*groups) for one in row if one]


def _line(message: Message) -> str:
    calls = (f"{call.function.name}({call.function.arguments})" for call in message.tool_calls)
    text = cut(" ".join([message.content or "", *calls]), OF_A_RESULT if message.role == "tool" else CHARACTERS_SHOWN)
    return f"{_SPEAKERS[message.role]}: {text}"
