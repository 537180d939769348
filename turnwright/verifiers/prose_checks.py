"""Checks on what an agent says."""

import re
from collections.abc import Iterator

from turnwright.schemas.base import to_text
from turnwright.verifiers.agenda import proposal_fault
from turnwright.verifiers.checks import Checks, Problem, Turn
from turnwright.verifiers.english.dates import show_day
from turnwright.verifiers.english.patterns import HYPOTHETICAL, any_phrase, any_word
from turnwright.verifiers.english.text import plain_words
from turnwright.verifiers.english.verbs import deed_verbs, participle
from turnwright.verifiers.evidence import in_prose, in_result, show_number
from turnwright.verifiers.outcome import is_served, unmet
from turnwright.verifiers.progress import goal_steps
from turnwright.verifiers.prose.backstage import backstage_talk
from turnwright.verifiers.prose.claims import empty_promises, false_claims
from turnwright.verifiers.prose.figures import misdated_records, wrong_amounts, wrong_dates
from turnwright.verifiers.prose.misnamings import mismatched_ids, wrong_new_ids, wrong_numbers
from turnwright.verifiers.prose.misreadings import misreadings

PROSE_CHECKS = Checks()
REPLY_CHECKS = Checks()  # for prose that hands the turn to the user

_TAG = any_word("tool_call tool_response tools? function think hint note instructions?")
_SPEAKER = any_word("user assistant agent system draft reply")
MARKUP = re.compile(
    rf"""</?{_TAG}\b | <\| | \[/?(?:TOOL_CALLS|INST)\] | \#\#\#\w+\#\#\#    # a chat template's markers
       | \{{\s*"\w+"\s*:                                              # JSON
       | ^\s*{_SPEAKER}\s*: | \A\s*(?:customer|message)\s*:           # a transcript
       | \[(?:your|customer|insert)\b                                 # a form's blank""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_ALL_DONE = any_phrase(
    r"(?:that|it|this|everything|request)(?:'s| is| has been) (?:all )?(?:done|sorted|complete|taken care|handled)",
    r"I(?:'ve| have) (?:now )?(?:done|sorted|handled|taken care of) (?:it|that|this|everything)",
    r"(?:that|it) (?:went|has gone) through|all done\b",
    r"(?:update|change)s? (?:is|are|has been|have been) (?:now )?(?:live|saved|applied|made|in (?:place|effect))",
)
_FAVOUR = re.compile(
    r"\b(?:voucher|coupon|discount|promo code|store credit|goodwill|compensation|bonus|complimentary)", re.IGNORECASE
)
_GRANTED = any_phrase(r"(?:added|applied|issued|credited|given|included|granted|thrown in|arranged|you'll get)\b")


@PROSE_CHECKS.add()
def markup(turn: Turn) -> Iterator[str]:
    if found := MARKUP.search(turn.text.raw):
        yield f"The reply contains markup: {found[0].strip()!r}."


@PROSE_CHECKS.add()
def leaked_hint(turn: Turn) -> Iterator[str]:
    if phrase := backstage_talk(turn.before, turn.text.raw):
        yield f"The reply speaks of its instructions ({phrase!r}) and not to the user."
    folded = turn.text.raw.casefold()
    for name in (name for name in turn.before.domain.tools if name.casefold() in folded):
        if not (name.isalpha() and name.islower()) and name.casefold() in turn.text.tokens:
            yield f"The reply shows the user the tool name {name}."


@PROSE_CHECKS.add()
def unseen_value(turn: Turn) -> Iterator[str | Problem]:
    """An untraced id is an error. An amount, date or name may be the agent's own sum or wording."""
    evidence, text = turn.before.evidence, turn.text
    if tools := [turn.before.domain.tools[step.tool] for step in turn.before.request.steps]:
        evidence += in_result(to_text([slot.choices for tool in tools for slot in tool.slots]), lengths=False)
    if point := turn.before.request.point:
        evidence += in_prose(point.text) + in_result(to_text(point.cues))
    for call in turn.before.recent_calls:  # "There is no order W9" is true, and the call that made W9 up has paid
        if call.result.status == "refusal":
            evidence += in_result(call.result.text)
    for token in evidence.unseen_ids(text):
        yield f"The reply states {token!r}, which neither the user nor a tool has given."
    numbers = map(show_number, evidence.unseen_numbers(text))
    for value in (*numbers, *map(show_day, evidence.unseen_days(text)), *evidence.unseen_names(text)):
        yield Problem(f"The reply states {value}, which neither the user nor a tool has given.", "warning")


@PROSE_CHECKS.add()
def misread_result(turn: Turn) -> Iterator[str]:
    """The values that the request is about have a known source, so a wrong one is an error."""
    goes_on = turn.act is None or (turn.act.kind in ("ask", "propose") and not is_served(turn.after))
    if not goes_on and not turn.before.closing:
        yield from misreadings(turn.before, turn.text)


@PROSE_CHECKS.add()
def wrong_value(turn: Turn) -> Iterator[str]:
    """In a question, a proposal or a refusal as much as in a report."""
    now = turn.before
    if not now.closing:
        for faults in wrong_amounts, wrong_dates, misdated_records, wrong_numbers, wrong_new_ids, mismatched_ids:
            yield from faults(now, turn.text)


@PROSE_CHECKS.add()
def false_claim(turn: Turn) -> Iterator[str]:
    reason = plain_words(turn.before.request.point.text if turn.before.request.point else "")
    for claim in (*false_claims(turn.before, turn.text.raw), *_vague_claims(turn)):
        if plain_words(claim) not in reason:  # "It has been renewed twice already" is why, and not what was done
            yield f"The reply says {claim!r}, but no call has done that."
    for promise in (*empty_promises(turn.before, turn.text.raw), *_favours(turn)):
        yield f"The reply promises {promise!r}, which neither the policy nor a tool has said."


def _vague_claims(turn: Turn) -> Iterator[str]:
    """Words that name no deed claim the one that was asked for."""
    now = turn.before
    if goal_steps(now, "write", "action", "blocked") and not any(call.has_effect for call in now.recent_calls):
        for sentence in turn.text.sentences:
            if (found := _ALL_DONE.search(sentence)) and not HYPOTHETICAL.search(sentence[: found.start()]):
                yield found[0]


def _favours(turn: Turn) -> Iterator[str]:
    """Models like to throw in a voucher, under a verb that any write would bear out."""
    now = turn.before
    for sentence in turn.text.sentences if _FAVOUR.search(turn.text.raw) else ():
        found = _FAVOUR.search(sentence) if _GRANTED.search(sentence) and not HYPOTHETICAL.search(sentence) else None
        if found and f" {found[0].casefold()}" not in now.evidence.words + plain_words(now.tools_text):
            yield found[0]


@REPLY_CHECKS.add()
def empty_reply(turn: Turn) -> Iterator[str]:
    if not turn.text.words.strip():
        yield "The reply has neither words nor a call."


@REPLY_CHECKS.add(needs_act=True)
def false_refusal(turn: Turn) -> Iterator[str]:
    """A report may well say what can't be done: "It has shipped, so it can't be changed"."""
    declines = turn.act and turn.act.kind == "refuse" and not turn.after.request.declined
    if declines and not (is_served(turn.after) and (turn.after.request.point or _reports(turn))):
        yield "The request is allowed, and the tools can serve it. Don't decline."


def _reports(turn: Turn) -> bool:
    now = turn.after
    answers = [answer.value for goal in now.request.goals for answer in goal.answers]
    verbs = (verb for step in goal_steps(now, "write", "action") for verb in deed_verbs(now.domain.tools[step.tool]))
    return any(map(turn.text.states, answers)) or any(turn.text.states(participle(verb)) for verb in verbs)


@REPLY_CHECKS.add(needs_act=True)
def needless_question(turn: Turn) -> Iterator[str]:
    if turn.act and turn.act.kind == "ask" and not turn.after.withheld and not is_served(turn.after):
        if turn.after.request.kind == "unsupported":
            yield "No answer would help, as no tool serves the request. Say so."
        else:
            yield "The user has said all that is needed. Use the tools for the rest, and don't ask."


@REPLY_CHECKS.add(needs_act=True)
def proposal(turn: Turn) -> Iterator[str]:
    proposes = turn.act and turn.act.kind == "propose" and not is_served(turn.after)
    if proposes and (fault := proposal_fault(turn.after, turn.text.raw)):
        yield f"The user can't agree to this proposal: {fault}."


@REPLY_CHECKS.add()
def outcome(turn: Turn) -> Iterator[Problem]:
    """A reply that neither asks nor proposes ends the request, whatever else it does."""
    if turn.act and turn.act.kind not in ("ask", "propose"):
        yield from (Problem(message, check=name) for name, message in unmet(turn.after))
