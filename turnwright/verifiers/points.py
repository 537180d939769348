"""Whether a reply gets a point across: that something can't be done and why, or what the user wanted to hear."""

import re
from collections.abc import Iterable, Iterator

from turnwright.domains.paths import MISSING, values_in
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Point
from turnwright.verifiers.english import cues
from turnwright.verifiers.english.patterns import any_phrase
from turnwright.verifiers.english.text import Text, plain_words, read
from turnwright.verifiers.progress import actual_value, attempts, goal_steps, made
from turnwright.verifiers.situation import Situation

_STEM = 5
_FILLER = frozenset(
    "a an the this that these those it its is are was were be been being has have had do does did can cannot could "
    "t s not no only and or but to of in on at by for from with as than more less most must may will would should "
    "there here you your they their i we if so any all one up out please sorry error again try chat another".split()
)
# Beside the true reason, these are enough: "Unfortunately it has shipped."
_REGRET = any_phrase(r"unfortunately|sorry|afraid|already|failed|(?:did not|didn't) (?:go through|work)|no longer")
# A reason of its own, as against one that points back to what was said or to the policy.
_BECAUSE = any_phrase(
    r"(?:because|since|due to|owing to|as (?=there|your|it))\b(?! of th(?:at|is)| that\b)"
    r"(?![^.]*\b(?:polic|rule|exception|authori|allow|permit|mentioned|explained))"
)
# Whoever words a reason of the first sort anew is likely to use a word of the second.
_REWORDINGS = [
    (
        r"twice|once|at most|(?:more|less|fewer) than|over \W?\d|allows \d",
        "limit|maximum|exceed|allowance|window|period|capped|too \\w",
    ),
    (r"there is no \w+|not found", "match|recogni|no record|not in (?:our|the)|missing"),
    (r"unavailable", "trouble|respond|fail|temporar|working|disabled|switched off"),
]


def telling_words(text: str, beside: Iterable[str] = ()) -> tuple[str, ...]:
    """The words that show this text was meant, given that a reply would use those of `beside` anyway."""
    common = {word[:_STEM] for other in beside for word in plain_words(other).split()}
    return tuple(dict.fromkeys(w for w in plain_words(text).split() if w not in _FILLER and w[:_STEM] not in common))


def cues_of(now: Situation, point: Point) -> tuple[Json, ...]:
    actual = actual_value(now, point.source) if point.source else MISSING
    return point.cues if actual is MISSING else (actual,)


def unmade_points(now: Situation) -> Iterator[tuple[str, str]]:
    """Each failed outcome check's name, with its message."""
    request, point = now.request, now.request.point
    if now.closing:
        return
    if request.declined and not _knows_why(now):
        if _declines(now):
            yield "refusal", "Nothing read or tried so far shows that the request can't be done."
        else:
            yield "state", "The request is not done, and nothing read or tried so far shows that it can't be."
    elif request.declined and not _declines(now):
        yield "refusal", f"The reply must say that the request can't be done. {point.text if point else ''}".strip()
    elif point and not _makes(now, point, read(_explanation(now))):
        check, what = ("refusal", "the true reason") if request.declined else ("answer", "this answer")
        yield check, f"The reply must give {what}: {point.text or cues_of(now, point)[0]}"


def _makes(now: Situation, point: Point, text: Text) -> bool:
    reworded = (other for words, other in _REWORDINGS if now.request.declined and any_phrase(words).search(point.text))
    return any(_shows(text, cue) for cue in cues_of(now, point)) or any(
        any_phrase(one).search(text.raw) for one in reworded
    )


def _explanation(now: Situation) -> str:
    """What was said since the last call, as a proposal is no reason. A reply that gives a reason stands alone."""
    replies: list[str] = []
    for message in now.messages[now.request_start :]:
        if message.role == "assistant":
            replies = [] if message.tool_calls else [*replies, message.content or ""]
    return replies[-1] if replies and now.request.declined and _BECAUSE.search(replies[-1]) else "\n".join(replies)


def _knows_why(now: Situation) -> bool:
    if now.request.wording and not _has_looked(now):
        return False
    seen = [value for call in now.calls if call.result.ok for value in values_in(call.result.value)]
    grounds = now.request.point.grounds if now.request.point else ()
    return all(
        attempts(now, step) or ((grounds or not step.tries) and all(value in seen for value in grounds))
        for step in goal_steps(now, "blocked")
    )


def _has_looked(now: Situation) -> bool:
    """Where a workflow's refusal quotes nothing that was read, only its own last read shows the reason."""
    point, reads = now.request.point, [name for goal in now.request.goals for name in goal.reads]
    needs_login = any(step.effect == "login" for step in now.request.steps)
    has_read = not reads or bool(point and point.grounds) or made(now, now.steps[reads[-1]][1]) is not None
    return has_read and (now.logged_in or not needs_login)


def _declines(now: Situation) -> bool:
    """In the last reply, so that giving in to a user who insists is no refusal."""
    if now.messages[-1].role != "assistant":
        return False
    reply = read(now.messages[-1].content or "").raw
    is_read_so = any(act.kind == "refuse" and act.turn == len(now.messages) - 1 for act in now.acts[-1:])
    is_negative = re.search(r"\b(?:no|not)\b|n't", reply) and not cues.STALL.search(reply) and "?" not in reply
    return is_read_so or bool(
        cues.REFUSAL.search(reply) or ((now.request.point or is_negative) and _REGRET.search(reply))
    )


def _shows(text: Text, cue: Json) -> bool:
    """A lower-case word shows in any of its forms, and anything else as a whole value."""
    if isinstance(cue, str) and re.fullmatch(r"[a-z]+", cue):
        return f" {cue[:_STEM]}{' ' * (len(cue) < 4)}" in text.words
    return text.states(cue)
