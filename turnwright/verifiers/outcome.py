"""Whether the current request has been served: the state matches, and what had to be said was said."""

from collections.abc import Iterator

from turnwright.domains.names import label
from turnwright.schemas.base import to_text
from turnwright.verifiers.english.text import read
from turnwright.verifiers.points import unmade_points
from turnwright.verifiers.progress import is_backed, made, shortfall, unmade
from turnwright.verifiers.situation import Situation


def unmet(now: Situation) -> Iterator[tuple[str, str]]:
    """Each failed outcome check's name, with its message."""
    for problem in shortfall(now)[:3]:
        yield "state", f"The request is not done: {problem}."
    for step in unmade(now, "action"):
        yield "state", f"The request is not done: {step.tool} has not been called with {to_text(step.arguments)}."
    said = read(now.said)
    for answer in (answer for goal in now.request.goals for answer in goal.answers):
        name = f"the number of {label(answer.field)}" if answer.form == "count" else f"the {label(answer.field)}"
        if not is_backed(now, answer):
            yield "answer", f"The user asked for {name}, which has not been looked up."
        elif not said.states(answer.value):
            yield "answer", f"The reply must state {name}: {to_text(answer.value)}."
    if not has_compared(now):
        yield "answer", "The user asked for a comparison, and not every candidate has been read."
    yield from unmade_points(now)


def has_compared(now: Situation) -> bool:
    """A description can be matched at the first record that fits it, but a rank can't."""
    goals = now.request.goals[: 1 if now.request.wording else None]  # a workflow may read again between its writes
    reads = (now.steps[name][1] for goal in goals for name in goal.reads)
    return now.request.kind != "compare" or all(made(now, step) for step in reads)


def is_served(now: Situation) -> bool:
    return next(unmet(now), None) is None
