"""Prose that a task's own workflow wrote. It was made from the calls' results, so it needs no reading."""

import re
from functools import cache

from turnwright.data import resource
from turnwright.domains.paths import MISSING, values_in
from turnwright.schemas.verdicts import Act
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
    wording = now.request.wording
    return wording is not None and any(_is_just(prose, text, "go_ahead") for text in wording.proposal)


def own_act(now: Situation, prose: str) -> Act | None:
    """What the turn does, if it is one of the workflow's wordings. With any other word it is prose like anyone's."""
    if not (wording := now.request.wording) or now.closing:
        return None
    turn = len(now.messages)
    if is_own_proposal(now, prose):
        return Act(turn=turn, kind="propose")
    if any(_is_just(prose, text, "offer") for text in outcomes(now)):
        return Act(turn=turn, kind="refuse" if now.request.declined else "report")
    if any(_is_just(prose, text, "offer") for text in wording.question):
        return Act(turn=turn, kind="ask", facts=tuple(fact.name for fact in now.withheld if not fact.personal))
    return None


def _is_just(prose: str, text: str, ending: str) -> bool:
    """Whether all that is around the text is the grammar's thanks, and its own ending."""
    before, found, after = prose.partition(text)
    return bool(found and _frame("thanks", "noted").fullmatch(before) and _frame(ending).fullmatch(after))


@cache
def _frame(*rules: str) -> re.Pattern[str]:
    """Anything that these rules of the phrase grammar can say, or nothing."""
    phrases = resource("phrases")
    options = values_in([phrases.get(name, []) for rule in rules for name in (rule, f"{rule}@test")])
    tokens = {
        r"\(": "(?:",
        r"\)": ")",
        r"\|": "|",
        r"\{name\}": r"(?:, [^\W\d_][\w'-]{0,30})?",
    }
    patterns = (
        re.sub("|".join(map(re.escape, tokens)), lambda found: tokens[found[0]], re.escape(one.strip()))
        for one in options
    )
    return re.compile(rf"\s*(?:{'|'.join(patterns)})?\s*")
