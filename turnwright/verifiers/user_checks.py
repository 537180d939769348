"""Checks on the user's wording. Their findings blame the user, and never count against the agent."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turnwright.domains.domain import Domain
from turnwright.domains.free_text import has_the_words
from turnwright.schemas.base import to_text
from turnwright.schemas.tasks import Fact
from turnwright.verifiers.checks import Checks, Turn
from turnwright.verifiers.english.dates import show_day
from turnwright.verifiers.english.idioms import spelled_out
from turnwright.verifiers.english.patterns import any_phrase
from turnwright.verifiers.english.text import Text, plain_words, read
from turnwright.verifiers.evidence import CAPITALS, Evidence, in_prose, in_result, show_number
from turnwright.verifiers.prose_checks import MARKUP

USER_CHECKS = Checks()

_SHORT_CODE = re.compile(r"\b[A-Z]{2}\b")
_ASSISTANT_TALK = any_phrase(
    r"(?:can|may|could|to|will|'ll|let me) (?:\w+ )?(?:help|assist) you\b",
    r"happy to (?:help|assist)|please provide|you're welcome",
    r"your (?:order|account|request|booking|reservation|email address)\b",
    r"as (?:an AI|the (?:user|customer))|language model|in character",
    r"thanks?(?: you)? for (?:contacting|choosing|calling|reaching out to) us",
    r"(?:the|my) (?:persona|instructions?|draft|prompt)\b",
    r"the (?:user|customer) (?:wants|says|would)",
    r"here(?:'s| is) (?:a|the|my|your) (?:\w+ )?(?:re(?:word|writ|vis|phras)|message|version|paraphrase)",
    r"(?:I|we) (?:can|could|may) (?:\w+ )?(?:do|get|check|find) for you|(?:anything|something) else (?:I|we) can",
    r"(?:I|we)(?:'ve| have|'ll| will) (?:\w+ ){1,2}your (?!help|advice|word|time|reply|answer|message|point|site|web)",
    r"(?:if|should) you (?:have|need) (?:any|more|further) (?:\w+ )?(?:questions|help|assistance)",
    r"the (?:user|customer) (?:might|could|may|should)|we (?:value|appreciate|apologi[sz]e for) (?:your|the|any)",
    r"(?:persona|role-?play\w*|paraphrased?|reworded|rewritten)\b|in an? \w+ (?:tone|voice|style)",
)
_YES = any_phrase(
    r"(?:yes|yeah|yep|yup|sure|ok|okay|correct|right|good|perfect|fine|absolutely)\b",
    r"go ahead|go for it|do it|please do|proceed|confirm|agree",
)
_NO = re.compile(
    r"""\b(?:no(?!\ problem)|not|don't|wait|but|instead|actually|stop|never|hold\ (?:on|off))\b | \?
      | \b(?:maybe|perhaps|later|unless|except|if(?!\ you)|as\ long\ as|provided)\b    # a yes with strings
      | \b(?:also|too|as\ well|while\ you're\ at\ it)\b                           # or with a request of its own""",
    re.IGNORECASE | re.VERBOSE,
)
_GOODBYE = any_phrase(r"(?:thanks?|thx|cheers|bye|goodbye|all set)\b", r"that's (?:all|it|everything)|appreciate")


def states_fact(text: Text, fact: Fact) -> bool:
    if fact.said and fact.said[0].islower() and has_the_words(fact.said.partition(" ")[2] or fact.said, text.raw):
        return True  # a phrase that stands for the value, whose verb and word order a speaker may change
    # "Blue instead of red" does give the red.
    is_spelled = isinstance(fact.value, str) and fact.said == fact.value and plain_words(fact.value) in text.words
    return is_spelled or text.states(fact.value) or (fact.said is not None and text.states(fact.said))


def _meant(turn: Turn) -> Text:
    return read(spelled_out(turn.text.raw, turn.before.domain.now.date()))


def _facts(turn: Turn) -> list[Fact]:
    return [fact for request in turn.after.task.requests[: turn.after.position + 1] for fact in request.facts]


@lru_cache(maxsize=16)
def _in_phrases(domain: Domain) -> Evidence:
    return in_prose(
        " | ".join(
            " ".join((*tool.hints.phrases, *(slot.name for slot in tool.all_slots))) for tool in domain.tools.values()
        )
    )


@USER_CHECKS.add()
def missing_fact(turn: Turn) -> Iterator[str]:
    for fact in _facts(turn):
        if turn.act and fact.name in turn.act.facts and not states_fact(_meant(turn), fact):
            yield f"The message must state the {fact.label}: {fact.value}."


@USER_CHECKS.add()
def leaked_fact(turn: Turn) -> Iterator[str]:
    told = [fact.value for fact in _facts(turn) if fact.name in turn.after.revealed]
    for fact in turn.after.withheld:
        if _SHORT_CODE.fullmatch(str(fact.value)) and fact.value not in _SHORT_CODE.findall(_meant(turn).raw):
            continue  # "Oh" is not Ohio, nor "in" Indiana
        if _meant(turn).states(fact.value) and not in_result(to_text(told)).has(fact.value):
            yield f"The message must not state the {fact.label} yet."


@USER_CHECKS.add()
def invented_fact(turn: Turn) -> Iterator[str]:
    """The user knows their facts and what was said aloud, but has not seen a tool's result."""
    text = _meant(turn)
    if not (text.ids or text.numbers or text.days or text.counts or CAPITALS.search(text.raw)):
        return
    known = in_result(to_text([[fact.value, fact.said] for fact in _facts(turn)]))
    if not _unknown(text, known) and not CAPITALS.search(text.raw):  # a miscopied code shows only beside its original
        return
    known += in_prose(" | ".join(str(fact.value) for fact in _facts(turn)))
    if wording := turn.after.request.wording:
        known += in_prose(" | ".join((*wording.request, *wording.reply)))
    for message in turn.before.messages:
        if message.role in ("user", "assistant") and message.content:
            known += in_prose(spelled_out(message.content, turn.before.domain.now.date()))
    if invented := _unknown(text, known + _in_phrases(turn.before.domain)):
        yield f"The message states {invented[0]}, which is not among the user's facts."


def _unknown(text: Text, known: Evidence) -> list[str]:
    counts = (count for count in sorted(text.counts) if count > 1 and not known.has(count))
    numbers = [*known.unseen_numbers(text), *counts]
    return [*known.unseen_ids(text), *map(show_number, numbers), *map(show_day, known.unseen_days(text))]


@USER_CHECKS.add()
def role_slip(turn: Turn) -> Iterator[str]:
    found = MARKUP.search(turn.text.raw) or _ASSISTANT_TALK.search(turn.text.raw)
    own = [str(fact.value) for fact in _facts(turn)]
    own += (*wording.request, *wording.reply) if (wording := turn.after.request.wording) else ()
    if found and not any(found[0].casefold() in text.casefold() for text in own):
        yield f"The user would not write {found[0].strip()!r}."


@USER_CHECKS.add()
def wrong_act(turn: Turn) -> Iterator[str]:
    kind, raw = turn.act.kind if turn.act else None, turn.text.raw
    if not raw.strip():
        yield "The message is empty."
    elif kind == "confirm" and (not _YES.search(raw) or _NO.search(raw)):
        yield "The message must plainly agree, and add nothing."
    elif kind == "finish" and (not _GOODBYE.search(raw) or "?" in raw):
        yield "The message must close the conversation, and ask nothing."
