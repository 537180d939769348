"""The form that a phrasing must have before it is tried, whether a model or a person wrote it."""

import re
from collections.abc import Iterator

from turnwright.domains.domain import Domain
from turnwright.domains.hints import suggestion
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.simulators.phrase_bank import Bank, Phrasings
from turnwright.simulators.wording.grammar import slots_in

MAX_CHARACTERS = 200
_PLAIN = re.compile(r"[^\W\d_]|[ ,'\u2019.!-]")


def form_fault(tool: Tool, kind: str, text: str) -> str | None:
    slots, bare = slots_in(text), re.sub(r"\{\w+\}", "", text)
    known = {"address", *(name for slot in tool.slots for name in (str(slot.path[0]), slot.name))}
    allowed = set() if kind == "says" else known | ({"it"} if kind == "questions" else set())
    if not text.strip() or len(text) > MAX_CHARACTERS or _PLAIN.sub("", bare):
        return f"must be plain words, with no digit, and at most {MAX_CHARACTERS} characters"
    if len({*slots}) < len(slots) or {*slots} - allowed:
        return "repeats a slot, or has one that is no parameter"
    if kind == "says":
        return None if text[0].isupper() and text[-1] in ".!" else "must be a whole sentence"
    if re.search(r"[.!]", bare) or not text[0].islower():
        return "must start in lower case, and not end a sentence"
    return None


def check_bank(domain: Domain, bank: Bank, source: str) -> None:
    for name, phrasings in bank.tools.items():
        if name not in domain.tools:
            raise InputError(
                f"{source} has phrasings for the unknown tool {name!r}.{suggestion(name, [*domain.tools])}"
            )
        for kind, text in _entries(phrasings):
            if fault := form_fault(domain.tools[name], kind, text):
                raise InputError(f"{source}: {text[:80]!r}, among the {kind} of {name}, {fault}.")


def _entries(phrasings: Phrasings) -> Iterator[tuple[str, str]]:
    for kind, held in phrasings:
        for texts in held.values() if isinstance(held, dict) else [held]:
            yield from ((kind, text) for text in texts)


def count_phrasings(bank: Bank) -> int:
    return sum(1 for phrasings in bank.tools.values() for _ in _entries(phrasings))
