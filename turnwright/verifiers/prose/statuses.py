"""Statuses that prose gives a record, and that nothing read about it bears out: "your cancelled order"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turnwright.domains.domain import Domain
from turnwright.domains.names import is_id, noun_of
from turnwright.domains.paths import field_of, leaves, values_in
from turnwright.domains.records import RecordKey, records_in
from turnwright.domains.slots import Slot
from turnwright.schemas.base import Json
from turnwright.verifiers.english.dates import is_date
from turnwright.verifiers.english.patterns import HYPOTHETICAL, any_word
from turnwright.verifiers.english.text import Text, plain_words, read
from turnwright.verifiers.english.verbs import deed_verbs, participle, uses_verb
from turnwright.verifiers.progress import goal_steps, rebound
from turnwright.verifiers.situation import Situation

_NOW = any_word("is are status currently still now as or")
_EVER = any_word("is are status currently still now as or was were been has have ve also your")
_NOT_A_DEED = "(?<! i ve)(?<! i have)"  # "I've now placed an order" gives no status
_AUXILIARY = any_word(r"ve have also now just \w+ly")
_DATED = re.compile(r"\b(?:was|were|been) .+? on ")
_A_MANNER = any_word("by via with to from in within")  # "is shipped by UPS" gives no status


def says_it_is(clause: Text, value: str) -> bool:
    """Whether the clause says that something is this value now. "It can still be cancelled" doesn't."""
    said = plain_words(value)
    return said in clause.words and _asserts(clause, rf"{_NOT_A_DEED} {_NOW}{said}(?!on )")


@lru_cache(maxsize=256)
def outputs_named(domain: Domain, field: str) -> list[Slot]:
    return [slot for tool in domain.tools.values() for slot in tool.outputs if slot.name == field]


def unfounded_statuses(now: Situation, text: Text) -> Iterator[str]:
    subjects = _subjects(now)
    for sentence in map(read, text.sentences):
        known = [*dict.fromkeys([*subjects, *now.evidence.records])]
        subjects = [(noun, key) for noun, key in known if isinstance(key, str) and sentence.states(key)] or subjects
        options = [(noun, status) for noun in dict(subjects) for status in _statuses(now, noun)]
        for noun, status in options:
            if plain_words(status) not in sentence.words:
                continue
            if not _asserts(sentence, rf" (?:{_EVER}|{re.escape(noun)}){plain_words(status)}"):
                continue
            if re.search(rf" (?:i|we) (?:{_AUXILIARY} )*{plain_words(status).lstrip()}", sentence.words):
                continue  # "I've also booked" tells of a deed, which `false_claim` judges
            # "It was shipped and has been delivered" tells of an earlier status beside the one that was read.
            current = [now.evidence.records.get(subject, {}).get("status") for subject in subjects]
            if not any(one and sentence.states(one) for one in current) and not _is_founded(now, subjects, status):
                yield f"The reply calls the {noun} {status}, which no result shows."


def outdated_statuses(now: Situation, text: Text) -> Iterator[str]:
    """The status from before a deed, in a sentence that tells of neither the deed nor the new one."""
    deeds = ((call, call.tool) for call in now.recent_calls if call.tool)
    for call, tool in deeds:
        for change in (change for change in call.result.changes if change.path[-1] == "status"):
            for sentence in map(read, text.sentences):
                is_about_it = any(sentence.states(part) for part in change.path[1:-1] if isinstance(part, str))
                is_current = sentence.states(change.after) or uses_verb(sentence.words, deed_verbs(tool))
                if is_about_it and not is_current and _asserts(sentence, rf" {_EVER}{plain_words(str(change.before))}"):
                    yield f"The status is now {change.after}, but the reply says {change.before}."


def misdated_events(now: Situation, text: Text) -> Iterator[str]:
    """The day of one event given as the day of another: "delivered on" with the value of `shipped_on`."""
    if not _DATED.search(text.raw):
        return
    results = [call.result.value for call in now.calls]
    dates = [(plain_words(field_of(path)), value) for path, value in leaves(results) if is_date(value)]
    statuses = {status for noun in dict(_subjects(now)) for status in _statuses(now, noun)}
    for status in sorted(statuses):
        for phrase in re.finditer(rf"\b(?:was|were|been) {re.escape(status)} on (?:\S+ ?){{1,3}}", text.raw):
            fields = [field for field, value in dates if read(phrase[0]).states(value)]
            events = [other for other in sorted(statuses) if any(plain_words(other) in field for field in fields)]
            if events and status not in events and not _was_done_today(now, phrase[0]):
                yield f"The reply says {phrase[0].strip()!r}, which is the day that it was {events[0]}."


def _was_done_today(now: Situation, phrase: str) -> bool:
    return any(call.has_effect for call in now.calls) and read(phrase).states(now.domain.now.date().isoformat())


def _asserts(clause: Text, pattern: str) -> bool:
    found = re.search(rf"{pattern}(?!{_A_MANNER} )", clause.words)
    lead = clause.words[: found.start() + 1].replace("n t ", "n't ") if found else ""
    return found is not None and not HYPOTHETICAL.search(lead) and " only " not in lead  # "only while it is pending"


def _subjects(now: Situation) -> list[RecordKey]:
    """The records that the request's goals take, that it describes, or that it made."""
    arguments = [rebound(now, step) for step in goal_steps(now, "read", "write", "action")]
    keys = [(noun_of(field_of(path)), value) for path, value in leaves(arguments) if is_id(field_of(path))]
    keys += [(mention.noun, mention.value) for mention in now.mentions if isinstance(mention.value, str | int)]
    return keys + [new for call in now.recent_calls for new in call.result.minted]


def _statuses(now: Situation, noun: str) -> list[str]:
    """Those that such records have in the data, and the others of any schema that lists them."""
    held = now.domain.vocabulary(now.task.scenario).get((noun, "status"), [])
    slots = outputs_named(now.domain, "status")
    listed = [str(choice) for slot in slots if held and held[0] in slot.choices for choice in slot.choices]
    return [*dict.fromkeys([*held, *listed])]


def _is_founded(now: Situation, subjects: list[RecordKey], status: str) -> bool:
    """By a value or a filled field such as `shipped_on`, by a deed, or by the user's own description."""
    keys = [key for _, key in subjects]
    shown: list[Json] = [mention.where for mention in now.mentions if mention.value in keys]
    for call in now.calls:
        shown += [call.result.value] if call.met_obstacle else []
        shown += [record for (_, key), record in records_in(call.result.value) if key in keys]
        if call.tool and call.result.ok and any(value in keys for value in values_in(call.arguments)):
            shown += [] if isinstance(call.result.value, list) else [call.result.value]
            shown += [change.after for change in call.result.changes]
            shown += map(participle, deed_verbs(call.tool) if call.has_effect else ())
    filled = (f"{field_of(path)} {value}" for path, value in leaves(shown) if value)
    return any(plain_words(status) in plain_words(text) for text in filled)
