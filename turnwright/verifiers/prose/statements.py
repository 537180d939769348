"""Statements about a field that contradict what the agent read: a wrong total beside the right one, a wrong status.

Prose is cut into clauses. Each is about the record that it names, or else the one that was named last.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from turnwright.domains.english import singular, words
from turnwright.domains.names import is_id, is_money, is_name, is_trait, label, own_id_field
from turnwright.domains.paths import MISSING, leaves, value_at, values_in
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.tasks import Answer
from turnwright.verifiers.english.dates import is_date, show_day
from turnwright.verifiers.english.patterns import any_phrase, any_word
from turnwright.verifiers.english.text import NUMBER_WORDS, Text, plain_words, read, whole_number
from turnwright.verifiers.evidence import Evidence, in_result
from turnwright.verifiers.progress import actual_value, made
from turnwright.verifiers.prose.statuses import outputs_named, says_it_is
from turnwright.verifiers.situation import Situation

Row = dict[str, Json]

_CLAUSE_END = re.compile(r";| \b(?:while|whereas|but)\b ")
_LIST_BREAK = re.compile(r",? and |, (?!\d{4})")
_NUMERAL = rf"\d{{1,9}}|{'|'.join(NUMBER_WORDS)}"
_ARITHMETIC = any_phrase(any_word(r"by includ\w+ plus minus fees? difference extra additional each per") + r"\b")
_VAGUE_WORDS = frozenset("on at date new number of id".split())


@dataclass(frozen=True)
class Watched:
    """A value that the request is about, and the record that holds it."""

    field: str
    value: Json
    row: Row
    counted: bool = False


def misstatements(now: Situation, text: Text) -> Iterator[str]:
    watched = [*_watched(now)]
    beside = [one.value for one in watched]
    beside += [value_at(call.result.value, ("status",)) for call in now.recent_calls if call.has_effect]
    beside = [value for value in beside if value is not MISSING]
    for one in watched:
        found = _miscounts(text, one, beside) if one.counted else _contradictions(now, text, one, beside)
        name = f"number of {label(one.field)}" if one.counted else label(one.field)
        for true, said in islice(found, 1):
            yield f"The {name} is {to_text(true)}, but the reply says {said}."


def _watched(now: Situation) -> Iterator[Watched]:
    """The answers, the details of each deed, and the status of the records that the goals name."""
    for goal in now.request.goals:
        step = now.steps[goal.step][1]
        call = made(now, step)
        result = call.result.value if call else None
        ids = {field: value for field, value in call.arguments.items() if is_id(field)} if call else {}
        for answer in goal.answers:
            if answer.form == "list":
                yield Watched(answer.field, len(answer.value), {"result": result}, counted=True)
            elif not isinstance(answer.value, dict):
                yield Watched(answer.field, answer.value, ids | _row_of(result, answer), counted=answer.form == "count")
        for detail in goal.details:
            if (value := actual_value(now, detail.source)) is not MISSING:
                yield Watched(detail.field, value, ids | _row_of(result, detail))
        subjects = values_in(call.arguments if call else [])
        for (_, key), record in now.evidence.records.items():
            # A deed that changed a status without returning it leaves the one that was read stale.
            is_stale = call and any(change.path[-1] == "status" for change in call.result.changes)
            is_stale = is_stale and value_at(result, ("status",)) is MISSING
            if key in subjects and isinstance(record.get("status"), str) and not is_stale:
                yield Watched("status", record["status"], record)


def _row_of(result: Json, answer: Answer) -> Row:
    row = value_at(result, answer.source.path[:-1])
    return row if isinstance(row, dict) else {}


def _miscounts(text: Text, watched: Watched, beside: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Two lamps and a rug are two items or three, as the speaker likes."""
    counts = _numbers_of(text, watched.field)
    if singular(watched.field) == watched.field:  # a wishlist or a cart is counted in items
        counts += _numbers_of(text, "items") + _numbers_of(text, "things")
    quantities = (value for path, value in leaves(watched.row) if path[-1] == "quantity" and isinstance(value, int))
    excused = [*beside, sum(quantities)]
    if counts.count(watched.value) < beside.count(watched.value) or _hedges(text):
        yield from ((watched.value, count) for count in counts if count not in excused)


def _contradictions(now: Situation, text: Text, watched: Watched, beside: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Pairs of what is true and what is said."""
    field, records = watched.field, [*now.evidence.records.values()]
    holders = [record for record in records if field in record]
    subjects = [watched.row]
    for clause, named in _clauses(text, records, holders):
        subjects = named or subjects
        rows = [watched.row | {field: watched.value} if _same_record(row, watched.row) else row for row in subjects]
        if any(field not in row for row in rows):
            continue
        true = rows[0][field]
        held = [row[field] for row in subjects if field in row]
        claims = _values_for(now, clause, watched, holders)
        if not claims and not (is_date(true) and clause.days):
            continue
        allowed = _allowed(now, text, rows, field, held if named and held else [*held, *beside])
        is_labelled, hedges = _has_label(clause, field), _hedges(clause)
        # The agent's own sums and asides are harmless beside the right value.
        is_aside = not hedges and (clause.states(true) or (text.states(true) and _ARITHMETIC.search(clause.raw)))
        for said in claims:
            is_anothers = named and any(holder[field] == said for holder in holders)
            is_claimed = isinstance(said, str) or (not is_aside and (is_labelled or hedges or is_anothers))
            if is_claimed and not allowed.has(said):
                yield true, said
        if is_date(true) and is_labelled and not is_aside:
            yield from ((true, show_day(day)) for day in allowed.unseen_days(clause))


def _allowed(now: Situation, text: Text, rows: Sequence[Row], field: str, beside: list[Json]) -> Evidence:
    """What a clause about this field of one of these rows may state."""
    true = rows[0][field]
    values: list[Json] = [*beside, *(row[field] for row in rows)]
    if is_date(true) or isinstance(true, int | float):
        values += [*rows, *(mention.where for mention in now.mentions)]
        if text.states(true):  # "The total was $40.00. It's now $49.50."
            keys = [value for row in rows for name, value in row.items() if is_id(name)]
            values += [record for (_, key), record in now.evidence.records.items() if key in keys]
    return in_result(to_text(values), lengths=False)


def _clauses(text: Text, records: Sequence[Row], holders: Sequence[Row]) -> Iterator[tuple[Text, list[Row]]]:
    """Each clause with the rows that it may be about. One that names several is cut smaller."""
    for sentence in text.sentences:
        for clause in map(read, _CLAUSE_END.split(sentence)):
            if len(named := _named(clause, records, holders)) <= 1:
                yield clause, named
            else:
                pieces = map(read, _LIST_BREAK.split(clause.raw))
                yield from ((piece, _named(piece, records, holders)) for piece in pieces)


def _named(clause: Text, records: Sequence[Row], holders: Sequence[Row]) -> list[Row]:
    """Any records that a clause names by id; failing that, those with the field that it names by a name or trait."""

    def states(value: Json) -> bool:
        return isinstance(value, str) and clause.states(value)

    by_id = [record for record in records if states(record[own_id_field(record)])]
    return by_id or [row for row in holders if any(states(row[field]) for field in filter(_tells_apart, row))]


@lru_cache(maxsize=4096)
def _tells_apart(field: str) -> bool:
    return is_name(field) or (is_trait(field) and field != "status")


def _same_record(named: Row, row: Row) -> bool:
    """A row that doesn't hold this kind of id can't be told from the named one, and gets the benefit of the doubt."""
    own = own_id_field(named)
    return own not in row or row[own] == named[own]


def _values_for(now: Situation, clause: Text, watched: Watched, rows: Sequence[Row]) -> list[Json]:
    """The values that a clause gives in a form that suits the field."""
    field, value = watched.field, watched.value
    if isinstance(value, int | float):
        if is_money(field):
            return sorted(clause.amounts)
        decimals = [number for number in clause.numbers - clause.amounts if number % 1]
        return sorted(decimals if isinstance(value, float) else _numbers_of(clause, field))
    if not isinstance(value, str) or is_date(value) or is_id(field) or is_name(field):
        return []
    outputs = outputs_named(now.domain, field)
    options = [*(choice for slot in outputs for choice in slot.choices), *(row[field] for row in rows)]
    return [option for option in dict.fromkeys(filter(_is_text, options)) if says_it_is(clause, option)]


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and bool(plain_words(value).strip())


def _numbers_of(text: Text, field: str) -> list[int]:
    """The whole numbers that go with a field's last word: "3 items", "2 or 3 in stock", "a 24-month warranty"."""
    noun = re.escape(singular(words(field)[-1]))
    ungrouped = re.sub(r"(?<=\d),(?=\d{3})", "", text.raw)
    between = rf"(?:in |{re.escape(' '.join(words(field)[:-1]))} )?"
    pattern = rf"(?<![\w.$#])(?:({_NUMERAL}) or )?({_NUMERAL})[ -]{between}{noun}s?\b"
    return [whole_number(word) for pair in re.findall(pattern, ungrouped, re.IGNORECASE) for word in pair if word]


def _has_label(clause: Text, field: str) -> bool:
    return any(f" {singular(word)}" in clause.words for word in words(field) if word not in _VAGUE_WORDS)


def _hedges(clause: Text) -> bool:
    return bool(re.search(r"\d,? (?:or|maybe|perhaps|possibly) (?:\w+ ){0,2}\W?\d", clause.raw))
