"""Every way in which a report can get wrong what the request is about."""

import re
from collections.abc import Iterator
from itertools import permutations

from turnwright.domains.names import is_id, label
from turnwright.schemas.base import to_text
from turnwright.verifiers.english.dates import is_date, show_day
from turnwright.verifiers.english.text import Text, read
from turnwright.verifiers.english.verbs import deed_verbs, uses_verb
from turnwright.verifiers.evidence import show_number
from turnwright.verifiers.progress import actual_value, goal_steps, made, rebound
from turnwright.verifiers.prose.statements import misstatements
from turnwright.verifiers.prose.statuses import misdated_events, outdated_statuses, unfounded_statuses
from turnwright.verifiers.prose.substitutions import substitution
from turnwright.verifiers.situation import Situation

_JOINT = re.compile(r"[,;]| and ")


def misreadings(now: Situation, text: Text) -> Iterator[str]:
    yield from misstatements(now, text)
    yield from unfounded_statuses(now, text)
    yield from outdated_statuses(now, text)
    yield from misdated_events(now, text)
    yield from _substitutions(now, text)
    yield from _misplaced_deeds(now, text)
    yield from _displaced_details(now, text)
    yield from _invented_elements(now, text)


def _substitutions(now: Situation, text: Text) -> Iterator[str]:
    steps = goal_steps(now, "read", "write", "action")
    beside = [rebound(now, step) for step in steps]
    for step in steps:
        call = made(now, step)
        if call and call.tool and (fault := substitution(now, text, call.tool, call.arguments, beside)):
            yield f"The reply misreports {call.name}: {fault}."


def _misplaced_deeds(now: Situation, text: Text) -> Iterator[str]:
    """One deed told of another deed's record, in a reply that never names its own."""
    deeds = [(call, deed_verbs(call.tool)) for call in now.recent_calls if call.tool and call.has_effect]
    for (call, verbs), (other, other_verbs) in permutations(deeds, 2):
        for name in filter(is_id, call.arguments):
            own, rival = call.arguments[name], other.arguments.get(name)
            is_also_its = any(twin.name == call.name and twin.arguments.get(name) == rival for twin, _ in deeds)
            if isinstance(rival, str) and not is_also_its and not text.states(own):
                for clause in (read(part) for sentence in text.sentences for part in _JOINT.split(sentence)):
                    is_about_it = uses_verb(clause.words, verbs) and not uses_verb(clause.words, other_verbs)
                    if is_about_it and clause.states(rival):
                        yield f"The reply misreports {call.name}: its {label(name)} is {own!r}, not {rival!r}."


def _displaced_details(now: Situation, text: Text) -> Iterator[str]:
    """An amount or date from nowhere, in a reply that lacks the real one."""
    amounts = [show_number(amount) for amount in sorted(text.amounts) if not now.evidence.has(amount)]
    days = [*map(show_day, now.evidence.unseen_days(text))]
    for detail in (detail for goal in now.request.goals for detail in goal.details):
        value = actual_value(now, detail.source)
        rivals = days if is_date(value) else amounts if isinstance(value, int | float) else []
        if rivals and not text.states(value):
            yield f"The {label(detail.field)} is {to_text(value)}, but the reply says {rivals[0]}."


def _invented_elements(now: Situation, text: Text) -> Iterator[str]:
    """A name that belongs in such a list, and that no result has shown."""
    for answer in (answer for goal in now.request.goals for answer in goal.answers if answer.form == "list"):
        for names in now.domain.vocabulary(now.task.scenario).values():
            if all(value in names for value in answer.value):
                # With its capitals, or "thank you" would list a track of that name.
                written = (name for name in names if (name.islower() or name in text.raw) and text.states(name))
                invented = (name for name in written if not now.evidence.has(name))
                yield from (f"The reply lists {name!r}, which no result shows." for name in invented)
