"""Checks on an agent's reasoning. Unlike prose, it may name tools and speak of the user."""

import re
from collections.abc import Iterator

from turnwright.verifiers.checks import Checks, Turn
from turnwright.verifiers.english.text import read
from turnwright.verifiers.evidence import in_prose
from turnwright.verifiers.situation import Situation

REASONING_CHECKS = Checks()

_TEMPLATE_MARKUP = re.compile(r"</?(?:think|hint|tool_response)\b|<\||###\w+###", re.IGNORECASE)


@REASONING_CHECKS.add()
def reasoning(turn: Turn) -> Iterator[str]:
    yield from reasoning_faults(turn.before, turn.message.reasoning or "")


def reasoning_faults(before: Situation, thought: str) -> Iterator[str]:
    """It is held to what the agent had seen before the turn, so it can't know the results of the turn's own calls."""
    if found := _TEMPLATE_MARKUP.search(thought):
        yield f"The reasoning contains markup: {found[0]!r}."
    for token in before.evidence.unseen_ids(read(thought)):
        # A call that was refused, and a tool's own description, were in view too.
        seen = (before.tools_text, *(f"{call.arguments} {call.result.text}" for call in before.calls))
        if not in_prose(" ".join(seen)).has(token):
            yield f"The reasoning states {token!r}, which neither the user nor a tool has given."
