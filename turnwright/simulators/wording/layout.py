"""Other shapes for a deed than "verb and object": as a list item, a gerund, a passive or a wish."""

import random
import re
from collections.abc import Sequence

from turnwright.data import resource
from turnwright.simulators.wording.grammar import capital, say
from turnwright.verifiers.english.verbs import participle

_QUOTED = re.compile(r'"[^"]*"')
# After these the phrase is more than a verb and its object: "add the lamp to my list", "mark it as read".
# X stands for quoted words: "put the note X on order 7".
_GOES_ON = re.compile(
    r",|X on\b| (?:to|as|from|for|with|into|at|by|and|up|off|out|in(?! [A-Z])|on my|on your|through|turned)\b"
)
_DETERMINERS = ("the", "my", "your", "that", "this")
_SETTING = ("set", "change", "update")


def bulleted(items: Sequence[str], rng: random.Random) -> str:
    marker = rng.choice(["-", "-", "*", "\u2022", "{}.", "{})"])
    return "\n".join(f"{marker.format(number)} {capital(item)}" for number, item in enumerate(items, 1))


def gerund(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    past = participle(verb)
    if past == f"{verb}{verb[-1]}ed" or re.search(r"(?:^[^aeiou]*|^re[sl]|^be[g])[aeiou][^aeiouwxy]$", verb):
        stem = verb + verb[-1]
    else:
        stem = verb if verb.endswith("ee") else verb.removesuffix("e")
    return f"{stem}ing{space}{rest}"


def plain_object(phrase: str) -> str | None:
    """The phrase's object, if that is one thing and nothing follows it."""
    rest = phrase.partition(" ")[2]
    bare = _QUOTED.sub("X", rest).replace(" with the ", " ").replace(" with a ", " ")
    parts = bare.split()
    names_one = len(parts) > 1 and (parts[0] in _DETERMINERS or any(map(str.isdigit, parts[-1])))
    return rest if names_one and not _GOES_ON.search(f" {bare}") else None


def intent(phrase: str, rng: random.Random) -> str | None:
    """What the user is after, in words that don't name the deed."""
    verb, _, rest = phrase.partition(" ")
    slots = {"rest": rest}
    if plain_object(phrase.replace(" for ", " of ") if verb == "resend" else phrase):
        slots["thing"] = rest
    elif (
        verb in _SETTING and rest.count(" to ") == 1 and re.match(r"(?:the|my) [a-z ]+ (?:of|on) (?![A-Z]\w+ \d)", rest)
    ):
        slots["thing"], slots["value"] = rest.split(" to ")
    rule = "intent_set" if "value" in slots else f"intent_{verb}"
    options = resource("phrases").get(rule, ())
    if not options or (rule == "intent_set" and "value" not in slots) or ("{thing}" in options[0] and len(slots) == 1):
        return None
    return say(rule, rng, **slots)
