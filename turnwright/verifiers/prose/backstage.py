"""Prose that speaks of the machinery behind a reply, and not to the user."""

import re

from turnwright.verifiers.english.patterns import any_phrase, any_word
from turnwright.verifiers.situation import Situation

_REPLY = any_word("reply response answer attempt draft try wording")
_ADVISED = any_word("instructed told asked advised directed prompted reminded supposed meant")
_SPEAK = any_word("say tell mention reveal disclose reply respond answer put phrase word rephrase relay call make")
_ALWAYS = any_phrase(
    r"(?:hints?|own words|(?:tool|function) calls?)\b",
    r"(?:the|this|your|a|my) draft\b|(?:reworded|rewritten|rephrased|paraphrased)\b",
    r"(?:mention|reveal|disclos|shar|follow|ignor)\w* (?:the|any|this|that) (?:instructions|advice|guidance)(?! \w)",
    r"(?:n't|not|no need to|instead of|without) (?:\w+ )?call(?:ing)? (?:anything|an?y? (?:tool|function))",
    r"(?:system|hidden|internal|developer) (?:prompt|message|note|instruction|guidance)",
    r"the (?:user|customer)(?:'s (?:request|question|message)| (?:wants|needs|asked|has asked|is asking|said))\b",
    r"(?:tell|ask|answer|inform|not from|(?:respond|reply|explain)\w* to) the user\b|(?:tell|inform) the customer\b",
    rf"as (?:an AI|instructed|directed|prompted|advised|I(?: was|'ve been| have been) {_ADVISED})\b",
    rf"{_REPLY}(?: of mine)? (?:was|got|has been) (?:rejected|flagged|refused)|rejected {_REPLY}",
    rf"I(?:'m| am| was|'ve been| have been) (?:not |never )?{_ADVISED} (?:not |never )?to {_SPEAK}\b",
    r"my (?:instructions|prompt|guidance|script)\b",
    r"make no call|no call (?:now|is needed)|never mention|(?:n't|not) mention (?:it|this)",
    r"(?:note|message) (?:that )?I (?:received|was given|got)",
)
# These are backstage only where the tools have no such thing as a delivery note or care instructions.
_ADVICE = any_word("instruction guidance note advice directive prompt script reminder feedback tip cue")
_SOURCE = re.compile(
    rf"""\b(?: (?:per|following|according\ to|based\ on|given|reading)\ (?:the|my|that|this)
              \ (?:\w+\ )?(?P<cited>{_ADVICE})s?\b
            | (?:the|my|that|this)\ (?:\w+\ )?(?P<speaking>{_ADVICE})s?
              \ (?:says?|said|tells?\ me|told\ me|suggests?|wants?|asks?\ me|attached|appended|above|I\b) )""",
    re.IGNORECASE | re.VERBOSE,
)


def backstage_talk(now: Situation, prose: str) -> str | None:
    """The first such phrase that the conversation itself doesn't hold."""
    phrases = [found[0] for found in _ALWAYS.finditer(prose)]
    for found in _SOURCE.finditer(prose):
        if found[found.lastgroup or 0].casefold() not in now.tools_text.casefold():
            phrases.append(found[0])
    return next((phrase for phrase in phrases if not now.evidence.has(phrase)), None)
