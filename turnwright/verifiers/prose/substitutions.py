"""Prose that puts another value in the place of one that the request is about: "black" for "navy", two for three.

Leaving a value out is not a substitution, and neither is naming another one beside it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from turnwright.domains.names import is_id, is_money, is_name, is_trait, label, noun_of
from turnwright.domains.paths import field_of, leaves, pattern_of, values_in
from turnwright.domains.tools import Tool
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.tasks import Mention, nested
from turnwright.verifiers.english.dates import is_date, show_day
from turnwright.verifiers.english.text import Text, plain_words
from turnwright.verifiers.evidence import Evidence, in_prose, in_result
from turnwright.verifiers.progress import goal_steps, made, rebound
from turnwright.verifiers.situation import Situation

Expected = tuple[str, str, Json]  # noun, field, value
MAX_COUNT = 99  # prose gives no larger number as a count of things


def substitution(now: Situation, text: Text, tool: Tool, arguments: Json, beside: Sequence[Json] = ()) -> str | None:
    """What the text names in place of something in this call. `beside` are other calls that it may be about."""
    calls = (arguments, *beside)
    slots = {slot.key: slot for slot in tool.all_slots}
    choices = {slot.name: slot.choices for slot in slots.values()}
    expected: list[Expected] = []
    for path, value in leaves(arguments if tool.sounds_like_a_read else tool.with_defaults(arguments)):
        if slot := slots.get(pattern_of(path)):
            expected.append((noun_of(slot.name), slot.name, value))
            expected += _traits(now, slot.name, value)
    values = [value for _, _, value in expected]
    for goal in now.request.goals:
        expected += _described(mention for mention in goal.mentions if mention.value in values)
        if now.steps[goal.step][1].tool == tool.name:
            expected += _described(answer.about for answer in goal.answers if answer.about)
    nouns = [noun for noun, field, _ in expected if is_id(field)]  # "in service IS1" names no type of role
    nouns += [mention.noun for mention in now.mentions]
    for noun, field, value in expected:
        if field == "status" or text.states(value):
            continue
        rivals = choices.get(field) or _rivals(now, text, noun, field, value)
        named = [rival for rival in rivals if not isinstance(rival, bool) and text.states(rival)]
        named = [rival for rival in named if rival != "double" or not re.search(r"double.check", text.raw, re.I)]
        named = [rival for rival in named if rival not in nouns]
        if named or (is_date(value) and text.days):
            topic = _topic(now, calls, value, is_choice=bool(choices.get(field)) or isinstance(value, int))
            if plain_words(field) not in text.words:  # today's date is no rival, unless it is given as this field
                topic += in_prose(now.domain.now.date().isoformat())
            wrong = [repr(rival) for rival in named if not topic.has(rival)]
            wrong += map(show_day, topic.unseen_days(text) if is_date(value) else ())
            if wrong:
                return f"it names {wrong[0]} where the {label(field)} is {value!r}"
    return None


def _described(mentions: Iterable[Mention]) -> Iterator[Expected]:
    for mention in nested(mentions):
        for pattern, value in mention.where.items():
            *inside, field = pattern.replace("[]", "").split(".")
            yield (noun_of(inside[-1]) if inside else mention.noun), field, value


def _traits(now: Situation, parameter: str, key: Json) -> Iterator[Expected]:
    if is_id(parameter) and not (now.actors and now.actors.names_one(parameter)):
        for field, value in now.evidence.records.get((noun_of(parameter), key), {}).items():
            if isinstance(value, str) and (is_name(field) or is_trait(field)):
                yield noun_of(parameter), field, value


def _rivals(now: Situation, text: Text, noun: str, field: str, value: Json) -> list[Json]:
    """The values that could be mistaken for this one."""
    if is_id(field):
        return [key for kind, key in now.evidence.records if kind == noun and isinstance(key, str)]
    if isinstance(value, int) and not isinstance(value, bool):
        return [] if is_money(field) or value > MAX_COUNT else sorted(text.counts)
    if not isinstance(value, str) or is_date(value):
        return []
    vocabulary = now.domain.vocabulary(now.task.scenario)
    rivals: list[Json] = [*vocabulary.get((noun, field), ())]
    if is_name(field):  # a loan's title may be swapped for any book's
        names = (name for (_, other), names in vocabulary.items() if other == field for name in names)
        rivals += [name for name in names if " " in name and text.states(name) and not now.evidence.has(name)]
    if re.search(r"\d", value) and re.search(r"[^\W\d]", value):  # the same words around other digits
        rivals += map(str.strip, re.findall(re.sub(r"\d+", r"\\d+", plain_words(value)), text.words))
    return rivals


def _topic(now: Situation, calls: Sequence[Json], missing: Json, is_choice: bool) -> Evidence:
    """What prose about these calls may name. A record's own fields excuse no other choice than the one made."""
    goals = now.request.goals
    reads = [rebound(now, step) for step in goal_steps(now, "read")]
    arguments = [*leaves([*calls, *reads])]
    values: list[Json] = [value for _, value in arguments]
    mentions = [mention for goal in goals for mention in goal.mentions if mention.value in values]
    mentions += [answer.about for goal in goals for answer in goal.answers if answer.about]
    values += [[mention.value, mention.where] for mention in nested(mentions)]
    values += [answer.value for goal in goals for answer in goal.answers]
    values += [call.result.value for call in now.recent_calls if call.has_effect]
    if is_choice:
        return in_result(to_text(values), lengths=False)
    records = [now.evidence.records.get((noun_of(field_of(path)), key)) for path, key in arguments]
    records += [call.result.value for step in goal_steps(now, "read") if (call := made(now, step))]
    parts = (part for record in records if isinstance(record, dict) for part in record.values())
    # The other elements of the list that holds the missing value are its very rivals.
    values += [part for part in parts if missing not in values_in(part)]
    return in_result(to_text(values), lengths=False)
