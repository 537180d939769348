"""What a model may be told about its next turn: why its last try failed, or the plan's step.

Generation, evaluation and training all word a hint this way. It is in the prompt only, and never in the episode.
"""

from collections.abc import Sequence

from turnwright.data import resource
from turnwright.schemas.messages import Finding, Message
from turnwright.simulators.script import Move
from turnwright.simulators.wording.grammar import fill


def finding_hint(findings: Sequence[Finding]) -> str:
    """Empty if none of them is an error of the agent's."""
    faults = [one.message for one in findings if (one.severity, one.blame) == ("error", "agent")]
    return f"An earlier reply of yours was rejected. {' '.join(faults[:2])}" if faults else ""


def plan_hint(move: Move) -> str:
    if move.calls:
        return "Now call " + " and ".join(f"{c.function.name} with {c.function.arguments}" for c in move.calls) + "."
    return f"Make no call now. Tell the user this in your own words: {move.line.text}"


def with_hint(messages: Sequence[Message], hint: str) -> list[Message]:
    """It rides on the last message, since many templates refuse a second one of the same role."""
    marked = fill(resource("prompts")["hint"], {"advice": hint})
    return [*messages[:-1], messages[-1].model_copy(update={"content": f"{messages[-1].content}\n\n{marked}"})]
