"""What the user does next. Code decides it, so no wording can end a conversation early or raise a request twice."""

from itertools import permutations

from turnwright.domains.paths import values_in
from turnwright.schemas.tasks import Fact
from turnwright.schemas.verdicts import Act, UserAct
from turnwright.verifiers.english.cues import CHOICE, OPEN_QUESTION, REQUEST
from turnwright.verifiers.english.text import Text, read
from turnwright.verifiers.outcome import is_served
from turnwright.verifiers.progress import deeds_left, goal_steps, next_steps, rebound
from turnwright.verifiers.proposals import omission
from turnwright.verifiers.situation import Situation
from turnwright.verifiers.wordings import is_own_proposal


def is_users_turn(now: Situation) -> bool:
    return now.messages[-1].role in ("system", "assistant")


def next_move(now: Situation) -> Act | None:
    """The user's answer to the agent's last prose, or None when the conversation is over."""

    def move(kind: UserAct, position: int = now.position, facts: tuple[str, ...] = ()) -> Act:
        return Act(turn=len(now.messages), kind=kind, request=position, facts=facts, reader="agenda")

    if now.closing:
        return None
    if now.position < 0 or is_settled(now):
        if now.position >= 0 and now.request.insists and all(act.kind != "insist" for act in now.recent_acts):
            return move("insist")
        if (position := now.position + 1) == len(now.task.requests):
            return move("finish") if now.task.closing else None
        request = now.task.requests[position]
        told = tuple(fact.name for fact in request.facts if fact.when == "request")
        return move("change" if request.amends else "request", position, told)
    heard = now.acts[-1]
    if now.withheld and (heard.kind == "ask" or (heard.kind == "propose" and _unsaid(now))):
        return move("provide", facts=tuple(fact.name for fact in _wanted(now, heard)))
    return move("confirm" if _can_agree(now) else "correct")


def is_settled(now: Situation) -> bool:
    """Whether the agent has done its part of this request. For one that is withdrawn, that is to propose it."""
    return (now.request.withdrawn and _can_agree(now)) or is_served(now)


def is_an_offer(now: Situation, prose: str) -> bool:
    """Whether a question is a proposal, however it is put: it wants no fact, and spells out a planned deed."""
    wants_a_fact = (cue.search(one) for one in read(prose).sentences for cue in (REQUEST, OPEN_QUESTION, CHOICE))
    if any(wants_a_fact) or any(fact.personal for fact in now.withheld) or _offers_options(now, prose):
        return False
    calls = [(now.domain.tools[step.tool], rebound(now, step)) for step in deeds_left(now)]
    return any(omission(now, prose, *call, [arguments for _, arguments in calls]) is None for call in calls)


def _offers_options(now: Situation, prose: str) -> bool:
    return bool(_unsaid(now)) and (" or " in prose or "\n" in prose)


def _can_agree(now: Situation) -> bool:
    return now.acts[-1].kind == "propose" and proposal_fault(now, now.messages[-1].content or "") is None


def _unsaid(now: Situation) -> list[Fact]:
    """What the user left out of the request itself."""
    return [fact for fact in now.withheld if not fact.personal]


def _wanted(now: Situation, heard: Act) -> list[Fact]:
    """People answer what they were asked: who they are, or what they left out, and both only if both were asked."""
    awaited = [fact for step in next_steps(now) for fact in now.awaited(step)]
    personal = [fact for fact in awaited if fact.personal] or [fact for fact in now.withheld if fact.personal]
    asked = [fact for fact in now.withheld if fact.name in heard.facts]
    if any(fact.personal for fact in asked) and not any(one.withheld for one in now.mentions):
        asked = personal  # "your full name" doesn't ask for the name of the record that was described too loosely
    groups = {fact.personal for fact in asked or awaited or now.withheld[:1]}
    return [*(personal if True in groups else ()), *(_unsaid(now) if False in groups else ())]


def proposal_fault(now: Situation, proposal: str) -> str | None:
    """Why the user can't agree. One of several deeds is enough, as an agent may take them in turn."""
    if now.request.declined and not deeds_left(now):
        return f"it can't be done. {now.request.point.text if now.request.point else 'No tool does it'}".rstrip(".")
    if unsaid := _unsaid(now):
        return f"it guesses the {unsaid[0].label}, which has to be asked for"
    calls = [(now.domain.tools[step.tool], rebound(now, step)) for step in deeds_left(now)]
    beside = [arguments for _, arguments in calls]
    faults = [
        omission(now, proposal, tool, arguments, beside)
        for tool, arguments in calls
        if all(omission(now, agreed, tool, arguments, beside) for agreed in now.agreed)
    ]
    if not faults:
        return "the user has already agreed" if calls else "the user asked for no change"
    if None not in faults:
        return faults[0]
    return None if is_own_proposal(now, proposal) else _extra_record(now, read(proposal))


def _extra_record(now: Situation, proposal: Text) -> str | None:
    """A record that the user didn't ask about, listed along with one that they did."""
    deeds = goal_steps(now, "write", "action", "blocked")
    wanted = values_in([rebound(now, step) for step in deeds])
    named = [(noun, str(key)) for noun, key in now.evidence.records if str(key).casefold() in proposal.ids]
    for (noun, one), (other_noun, other) in permutations(named, 2):
        if noun == other_noun and one in wanted and other not in wanted and proposal.lists_together(one, other):
            return f"the user asked for no change to {other}"
    return None
