"""Deeds that prose says were done, and whether a call did them."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

from turnwright.domains.names import is_id, noun_of, verb_of
from turnwright.domains.paths import field_of, leaves
from turnwright.domains.tools import Tool
from turnwright.verifiers.english.patterns import HYPOTHETICAL, any_phrase
from turnwright.verifiers.english.text import plain_words, read
from turnwright.verifiers.english.verbs import deed_verbs, participle, synonyms, uses_verb
from turnwright.verifiers.situation import Call, Situation

_CLAIM = re.compile(
    r"""\b(?: (?P<by_agent> (?:I|we)(?:'ve|\ have)? )
            | ha(?:s|ve)\ (?:\w+ly\ |now\ )?been
            | (?:is|are)\ now
            | successfully )
        (?:\ (?:just|now|also|already|\w+ly|gone\ ahead\ and|went\ ahead\ and))*
        \ (?P<verb>\w+)""",
    re.IGNORECASE | re.VERBOSE,
)
_MAY_CLAIM = re.compile(r"i(?<!\w.)[ ']|we(?<!\w..)[ ']|been |now |successfully ")  # a far quicker search
_ASKING = re.compile(r"\b(?:shall|should|can|could|may|do|will) $", re.IGNORECASE)  # "Shall I reset it?"
_UNTOUCHED = any_phrase(r"as (?:it|they) (?:is|was|are|were)|as is\b|unchanged|untouched|alone|in place")
_NOTICE = "email|text|notification|confirmation|instruction|label|link|call"
_PROMISE = re.compile(
    rf"""\byou(?:'ll|\ will|\ should|\ can\ expect\ to)\ (?:\w+\ )?(?:receive|get)
         \ (?:\w+\ ){{0,2}}?(?P<received>{_NOTICE})s?\b
       | \b(?P<sent>{_NOTICE})s?\ (?:\w+\ ){{0,3}}
         (?:will\ be\ (?:sent|emailed)|(?:is|are)\ on\ (?:its|the|their)\ way)""",
    re.IGNORECASE | re.VERBOSE,
)
_SENDING = re.compile(r"\b(?:receives?|sends?|sent|emailed|gets?)\b", re.IGNORECASE)
# Deeds that prose tends to add to a report whether or not a tool for them exists.
_COMMON_DEEDS = frozenset(
    "send email text notify pass alert forward escalate flag refund "
    "charge credit waive reimburse discount cancel schedule contact".split()
)
# "I've noted that" and "I've taken a look" claim nothing.
_FIGURES_OF_SPEECH = frozenset({"note", "make", "take", "include"})
# "I've started the return" claims the return.
_LIGHT_VERBS = frozenset("start initiate process submit request complete issue file create arrange".split())
_PAYING = frozenset({"charge", "credit", "refund"})
_PAYMENT_WORDS = (" payment ", " refund ", " charge ")


def false_claims(now: Situation, prose: str) -> Iterator[str]:
    """The words of each claim that no call bears out."""
    for sentence in read(prose).sentences:
        for claim in _CLAIM.finditer(sentence) if _MAY_CLAIM.search(sentence.lower()) else ():
            tool_verbs, deeds = _deeds(tuple(now.domain.tools.values()))
            verb = deeds.get(plain_words(claim["verb"]).strip())
            is_no_deed = _ASKING.search(sentence, 0, claim.start()) or (verb == "leave" and _UNTOUCHED.search(sentence))
            if verb is None or is_no_deed or HYPOTHETICAL.search(sentence[: claim.end()]):
                continue
            meant = {verb}
            if verb in _LIGHT_VERBS:
                meant |= {one for one in tool_verbs | _PAYING if uses_verb(plain_words(sentence), frozenset({one}))}
                if len(meant) == 1 and verb not in tool_verbs:
                    continue
            by_agent = bool(claim["by_agent"])
            witnesses = [call for call in now.calls if any(_shows(now, call, one, by_agent) for one in meant)]
            if not witnesses or _names_other_records(now, _clause(sentence, claim.end(), deeds), witnesses):
                yield claim[0]


@lru_cache(maxsize=16)
def _deeds(tools: tuple[Tool, ...]) -> tuple[frozenset[str], dict[str, str]]:
    """The tools' own verbs, and every verb that can claim a deed, by its participle."""
    writers = [tool for tool in tools if not tool.sounds_like_a_read]
    verbs = _COMMON_DEEDS.union(_LIGHT_VERBS, *map(deed_verbs, writers)) - _FIGURES_OF_SPEECH
    return frozenset(verb_of(tool.name) for tool in writers), {participle(verb): verb for verb in verbs}


def empty_promises(now: Situation, prose: str) -> Iterator[str]:
    """A promised email needs a deed, or a sentence of the policy, that speaks of sending one."""
    lower = prose.lower()
    if not ("you" in lower and ("receive" in lower or " get " in lower)) and not re.search("will be| way", lower):
        return
    if not (promises := [*_PROMISE.finditer(prose)]):
        return
    sources = [f"{call.name} {call.result.text}" for call in now.calls if call.has_effect]
    sources += [line for line in read(now.domain.policy).sentences if _SENDING.search(line)]
    backed = plain_words(" ".join(sources))
    for promise in promises:
        if f" {(promise['received'] or promise['sent']).lower()}" not in backed:
            yield promise[0]


def _clause(sentence: str, position: int, deeds: Container[str]) -> str:
    """The sentence up to its next deed, whose records are another claim's."""
    joints = re.compile(r",? and (?:also )?(\w+) ").finditer(sentence, position)
    return next((sentence[: joint.start()] for joint in joints if joint[1] in deeds), sentence)


def _shows(now: Situation, call: Call, verb: str, by_agent: bool) -> bool:
    """A call shows a deed by doing it, or, for "it has been shipped", by reading that someone did."""
    if call.tool is None or not call.result.ok:
        return False
    if not call.has_effect and (by_agent or participle(verb)[:3] not in call.result.text.casefold()):
        return False
    result = plain_words(call.result.text)
    in_result = f" {participle(verb)} " in result
    if not call.has_effect:
        return in_result
    if verb in _PAYING and any(word in plain_words(str(call.arguments)) + result for word in _PAYMENT_WORDS):
        return True
    # Any write updates something, but that excuses nothing in a later request.
    is_vague = verb in synonyms("update") | synonyms("add") and call.request == now.position
    return in_result or verb in deed_verbs(call.tool) or is_vague


def _names_other_records(now: Situation, sentence: str, witnesses: Sequence[Call]) -> bool:
    """Only a record of a kind that the calls take can be their subject. "With the card on order W1" is not."""
    if not (ids := read(sentence).ids):
        return False
    nouns = {noun for call in witnesses for noun, _ in _id_arguments(call)}
    known = {(noun, str(key).casefold()) for noun, key in now.evidence.records}
    known.update(pair for call in now.calls for pair in _id_arguments(call))
    named = {key for noun, key in known if noun in nouns} & ids
    shown = " ".join(f"{call.arguments} {call.result.text}" for call in witnesses).casefold()
    done = {key for key in named if key in shown}
    if named and not done:
        return True
    return any(read(sentence).lists_together(one, other) for one in done for other in named - done)


def _id_arguments(call: Call) -> Iterator[tuple[str, str]]:
    for path, value in leaves(call.arguments):
        if (field := field_of(path)) and is_id(field):
            yield noun_of(field), str(value).casefold()
