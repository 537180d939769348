"""Expanding the phrase grammar."""

import random
import re
from collections.abc import Mapping, Sequence

from turnwright.data import resource
from turnwright.domains.english import article
from turnwright.schemas.base import digest
from turnwright.schemas.tasks import Task

HELD_OUT = "@test"
_CHOICE, _RULE = re.compile(r"\(([^()]*\|[^()]*)\)"), re.compile(r"<(\w+)>")
_SLOT = re.compile(r"(\ba )?\{(\w+)\}")


class Dice(random.Random):
    """A speaker's choices in one turn. In the test split they fall on the phrasings that are held out."""

    held_out = False


def dice(task: Task, speaker: str, turn: int) -> Dice:
    rng = Dice(digest(task.seed, speaker, turn))
    rng.held_out = task.split == "test"
    return rng


def say(rule: str, rng: random.Random, style: str = "any", turn: int | None = None, /, **slots: str) -> str:
    """One expansion of a rule. With `turn` its options rotate, so that a speaker doesn't repeat one.

    Slots are filled last, so that users' text is never read as grammar.
    """
    return fill(_expand(rule, rng, style, turn), slots)


def _expand(rule: str, rng: random.Random, style: str, turn: int | None = None) -> str:
    rules = resource("phrases")
    options = rules.get(rule + HELD_OUT, rules[rule]) if isinstance(rng, Dice) and rng.held_out else rules[rule]
    if isinstance(options, dict):
        options = options.get(style) or options["any"]
    option = rng.choice(options) if turn is None else options[turn % len(options)]
    text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), option)
    return _RULE.sub(lambda inner: _expand(inner[1], rng, style), text)


def fill(template: str, slots: Mapping[str, str]) -> str:
    def value(slot: re.Match[str]) -> str:
        text = slots[slot[2]] if slot[2] in slots else capital(slots[slot[2].lower()])
        is_a_word = slot[1] and text[1:2].islower() and not text.startswith("one")
        return f"{article(text.lower())} {text}" if is_a_word else (slot[1] or "") + text

    return _SLOT.sub(value, template) if "{" in template else template


def slots_in(template: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", template)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def after(lead: str, sentence: str) -> str:
    """A sentence behind its lead-in, with a capital unless the lead-in runs on into it."""
    if lead.endswith(": ") and re.match(r"[^.?!:]{1,35}:", sentence):  # not two colons in a row
        lead = f"{lead[:-2]}. "
    return lead + (capital(sentence) if not lead or lead.rstrip(" ")[-1] in ".!?\n" else sentence)


def listing(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)
