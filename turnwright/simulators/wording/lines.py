"""What both speakers' scripted turns share."""

from collections.abc import Sequence
from dataclasses import dataclass

from turnwright.domains.paths import leaves
from turnwright.domains.tools import Tool
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Goal, Mention
from turnwright.simulators.wording.deeds import Deed, deed
from turnwright.simulators.wording.references import Voice
from turnwright.verifiers.english.text import read
from turnwright.verifiers.progress import rebound
from turnwright.verifiers.situation import Situation


@dataclass(frozen=True)
class Line:
    """A scripted turn, with the values that a model's rewording of it has to keep."""

    text: str
    values: tuple[Json, ...] = ()


def as_it_is(now: Situation) -> Situation:
    return now


def mentioned(text: str, mentions: Sequence[Mention]) -> list[Json]:
    """The values of these mentions that the text states."""
    values = [value for m in mentions for value in (m.value, *m.where.values(), *mentioned(text, m.within))]
    return [value for value in values if read(text).states(value)]


def current_mentions(now: Situation, goal: Goal) -> list[Mention]:
    """A goal's mentions, with the ids that this conversation's writes really made."""
    step = now.steps[goal.step][1]
    pairs = zip(leaves(step.arguments), leaves(rebound(now, step)), strict=True)
    renamed = {planned: actual for (_, planned), (_, actual) in pairs if planned != actual}
    return [
        m if m.how == "value" else m.model_copy(update={"value": renamed.get(m.value, m.value)}) for m in goal.mentions
    ]


def as_spoken(now: Situation, goals: Sequence[Goal]) -> list[tuple[Tool, list[Mention]]]:
    """One deed a goal, or one for all where they differ in a single record: "cancel A and B"."""
    tools = [now.domain.tools[now.steps[goal.step][1].tool] for goal in goals]
    mentions = [current_mentions(now, goal) for goal in goals]
    differing = [m for others in mentions[1:] for m in others if m not in mentions[0]]
    alike = len({*tools}) == 1 and len({len(one) for one in mentions}) == 1
    # "Two of A and B" doesn't say how many of B.
    counted = any(m.how == "value" and isinstance(m.value, int | float) for m in mentions[0])
    if alike and not counted and len({m.parameter for m in differing}) == 1 and differing[0].how != "value":
        return [(tools[0], mentions[0] + differing)]
    return [*zip(tools, mentions, strict=True)]


def deeds_of(now: Situation, voice: Voice, goals: Sequence[Goal]) -> list[Deed]:
    """A deed with a reason comes last, next to the sentence that gives it."""
    return sorted((deed(voice, *spoken) for spoken in as_spoken(now, goals)), key=lambda one: bool(one.asides))
