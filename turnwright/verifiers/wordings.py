"""Prose that a task's own workflow wrote. It was made from the calls' results, so it needs no reading."""

from turnwright.domains.paths import MISSING
from turnwright.schemas.verdicts import Act, AgentAct
from turnwright.verifiers.progress import actual_value
from turnwright.verifiers.situation import Situation


def outcomes(now: Situation) -> list[str]:
    """The ways to report or refuse, with the ids that this conversation's own writes made in place of the plan's."""
    texts = [*now.request.wording.outcome] if now.request.wording else []
    for detail in (detail for goal in now.request.goals for detail in goal.details):
        if (value := actual_value(now, detail.source)) is not MISSING and value != detail.value:
            texts = [text.replace(str(detail.value), str(value)) for text in texts]
    return texts


def is_own_proposal(now: Situation, prose: str) -> bool:
    return now.request.wording is not None and any(text in prose for text in now.request.wording.proposal)


def own_wording(now: Situation, prose: str) -> tuple[Act | None, str]:
    """What the turn does, if it holds one of the workflow's wordings, and the rest, which is yet to be checked."""
    if not (wording := now.request.wording) or now.closing:
        return None, prose
    acts: list[tuple[str, AgentAct]] = [(text, "propose") for text in wording.proposal]
    acts += ((text, "ask") for text in wording.question)
    acts += ((text, "refuse" if now.request.declined else "report") for text in outcomes(now))
    if not (found := max((pair for pair in acts if pair[0] in prose), key=lambda pair: len(pair[0]), default=None)):
        return None, prose
    text, kind = found
    asked = tuple(fact.name for fact in now.withheld if kind == "ask" and not fact.personal)
    return Act(turn=len(now.messages), kind=kind, facts=asked), prose.replace(text, "", 1).strip()
