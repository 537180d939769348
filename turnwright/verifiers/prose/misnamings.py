"""Prose that names the wrong record: a number in the place of its id, or its description beside another's id."""

import re
from collections.abc import Iterator

from turnwright.domains.names import is_id, noun_of
from turnwright.domains.paths import leaves, pattern_of, values_in
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Mention
from turnwright.verifiers.english.text import Text, read
from turnwright.verifiers.progress import goal_steps, rebound
from turnwright.verifiers.situation import Situation


def wrong_numbers(now: Situation, text: Text) -> Iterator[str]:
    """An id that is a small number looks like any other, and only the noun in front shows what it is."""
    subjects = [*_subjects(now)]
    own = {str(value) for value in values_in([step.arguments for step in now.request.steps if step.effect != "read"])}
    for noun in dict.fromkeys(noun for noun, key in subjects if noun and str(key).isdecimal()):
        keys = [str(key) for other, key in subjects if other == noun]
        label = rf"\b{re.escape(noun)}(?:'s)?(?: (?:id|number|no\.)\W{{0,3}}(?: is| will be)?)? #?(\d+)\b(?![.,/:-]\d)"
        named = re.findall(label, text.raw, re.IGNORECASE)
        marked = re.findall(r"#(\d{2,18})\b", text.raw)
        named += [key for key in marked if (noun, int(key)) in now.evidence.records or not now.evidence.has(key)]
        lacking = [key for key in keys if not re.search(rf"\b{key}\b", text.raw) or (len(key) < 3 and key not in named)]
        for number in (number for number in named if number not in keys and number not in own):
            if lacking or not now.evidence.has(number):
                yield f"The reply names {noun} {number}, but the request is about {noun} {(lacking or keys)[0]}."


def wrong_new_ids(now: Situation, text: Text) -> Iterator[str]:
    """An old record's id, given as that of the one just made."""
    for noun, key in (new for call in now.recent_calls for new in call.result.minted if not text.states(str(new[1]))):
        wanted = [str(subject) for _, subject in _subjects(now)]
        for other in (str(other) for kind, other in now.evidence.records if kind == noun and str(other) not in wanted):
            if re.search(rf"\b(?:id|number|reference)\W+(?:is \W?)?{re.escape(other)}\b", text.raw, re.IGNORECASE):
                yield f"The new {noun} is {key}, but the reply says {other}."


def mismatched_ids(now: Situation, text: Text) -> Iterator[str]:
    """As in "the order of March 3 (W2)", where W1 is the order of March 3."""
    for mention in now.mentions:
        description = _description(mention)
        for sentence in map(read, text.sentences) if description else ():
            if sentence.states(description) and not sentence.states(str(mention.value)):
                wanted = [key for _, key in _subjects(now)]
                for (noun, key), record in now.evidence.records.items():
                    is_rival = (
                        noun == mention.noun and key not in wanted and len(str(key)) > 2 and sentence.states(str(key))
                    )
                    if is_rival and any(part not in values_in(record) for part in description):
                        yield f"The reply names {key}, but the {noun} that it describes is {mention.value}."


def _description(mention: Mention) -> list[Json]:
    ranked = mention.choice and mention.choice.how != "which" and mention.choice.value
    return [ranked] if ranked else [value for value in mention.where.values() if not isinstance(value, bool)]


def _subjects(now: Situation) -> Iterator[tuple[str, Json]]:
    """The records that the goals take, refer to, ask for or have made, each with its noun."""
    for step in goal_steps(now, "read", "write", "action", "blocked"):
        slots = {slot.key: slot for slot in now.domain.tools[step.tool].all_slots if slot.is_id}
        for path, value in leaves(rebound(now, step)):
            if slot := slots.get(pattern_of(path)):
                yield slot.noun or noun_of(slot.name), value
    yield from ((mention.noun, mention.value) for mention in now.mentions if mention.how != "value")
    for field, value in (pair for mention in now.mentions for pair in mention.where.items() if is_id(pair[0])):
        yield noun_of(field), value
    for answer in (answer for goal in now.request.goals for answer in goal.answers if is_id(answer.field)):
        yield from ((noun_of(answer.field), value) for value in values_in(answer.value))
    yield from (new for call in now.recent_calls for new in call.result.minted)
