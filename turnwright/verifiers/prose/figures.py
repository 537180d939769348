"""Amounts and dates that are wrong, in any prose. The task knows the true ones, so these are errors and not warnings.

A figure that the agent may have worked out stays a warning. Only the few numbers that the reply and its subject hold
are combined: a search over everything seen would explain nearly any number.
"""

import re
from collections.abc import Iterator
from itertools import combinations, product
from math import ceil, floor

from turnwright.domains.names import is_id, is_money
from turnwright.domains.paths import field_of, leaves, pattern_of, values_in
from turnwright.schemas.base import Json, to_text
from turnwright.verifiers.english.dates import calendar_day, is_date, show_day
from turnwright.verifiers.english.patterns import any_phrase
from turnwright.verifiers.english.text import Text, read
from turnwright.verifiers.evidence import in_result, show_number
from turnwright.verifiers.progress import deeds_left, goal_steps, made, rebound
from turnwright.verifiers.situation import Situation

_ROUGHLY = any_phrase(r"(?:about|around|roughly|approximately|nearly|almost|over|under|than) [\d$€£¥]")
_FORECAST = any_phrase(r"(?:by|until|before|around|within|estimat\w+|expect\w*|window|deadline|ends?|expire[sd]?)\b")
_BRACKETED = re.compile(r"(?P<lead>(?:[\w/-]+,? ){1,3})\(#?(?P<key>[\w-]+)\)")
_MODAL = any_phrase(r"(?:will|would|should|could|can|might)\s", r"\w+'ll\b")


def wrong_amounts(now: Situation, text: Text) -> Iterator[str]:
    unseen = [amount for amount in sorted(text.amounts) if not now.evidence.has(amount)]
    if unseen and "%" not in now.domain.policy + text.raw:  # a rate could explain anything
        explained = {round(abs(number), 2) for number in _worked_out(now, text, unseen)}
        if _ROUGHLY.search(text.raw):
            explained |= {way(one / unit) * unit for one in explained for unit in (1, 10, 100) for way in (floor, ceil)}
        for amount in (amount for amount in unseen if amount not in explained):
            yield f"The reply states the amount {show_number(amount)}, which is not in the data or worked out from it."


def wrong_dates(now: Situation, text: Text) -> Iterator[str]:
    """A day from nowhere that is told as a fact, or another record's day in the place of the request's own."""
    if not text.days:
        return
    deeds = [call.result.value for call in now.recent_calls if call.has_effect]
    true = [value for value in values_in([_subject(now, text), deeds]) if is_date(value)]
    lacking = [value for value in values_in(_own_values(now)) if is_date(value) and not text.states(value)]
    today = now.domain.now.date()
    fitting = in_result(to_text([*true, today.isoformat()]))
    for sentence in map(read, text.sentences) if true else ():
        for day in (
            () if _FORECAST.search(sentence.raw) else (fitting if lacking else now.evidence).unseen_days(sentence)
        ):
            is_ahead = (day[0] or today.year, *day[1:]) > (today.year, today.month, today.day)
            if lacking or not (is_ahead and _MODAL.search(sentence.raw)):
                yield f"The reply states {show_day(day)}, where the data has {(lacking or true)[0]}."


def misdated_records(now: Situation, text: Text) -> Iterator[str]:
    """A day right in front of an id in brackets is that record's, or one that the request gives it."""
    for found in _BRACKETED.finditer(text.raw) if text.days else ():
        records = [record for (_, key), record in now.evidence.records.items() if str(key) == found["key"]]
        if true := [value for value in values_in(records) if is_date(value)]:
            given = [step.arguments for step in now.request.steps]
            for day in in_result(to_text([true, given])).unseen_days(read(found["lead"])):
                yield f"The reply dates {found['key']} {show_day(day)}, where the data has {true[0]}."


def _own_values(now: Situation) -> list[Json]:
    mentions = now.mentions
    choices = [mention.choice for mention in mentions if mention.choice]
    own: list[Json] = [rebound(now, step) for step in goal_steps(now, "read", "write", "action", "blocked")]
    own += [{"id": mention.value} | mention.where for mention in mentions if not mention.choice]
    return own + [{"id": mention.value} for mention in mentions] + [choice.among for choice in choices]


def _subject(now: Situation, text: Text) -> list[Json]:
    """The request's own values, its candidates, and the records that it or the reply names."""
    choices = [mention.choice for mention in now.mentions if mention.choice]
    own = _own_values(now) + [{choice.field: choice.value} for choice in choices]
    own += [{"id": option.value} | option.where for choice in choices for option in choice.options]
    own += [{answer.field: answer.value} for goal in now.request.goals for answer in goal.answers]
    own += [call.result.value for step in goal_steps(now, "read") if (call := made(now, step))]
    keys = [value for path, value in leaves(own) if field_of(path) and is_id(field_of(path))]
    records = now.evidence.records.items()
    return [*own, *(record for (_, key), record in records if key in keys or text.states(str(key)))]


def _worked_out(now: Situation, text: Text, unseen: list[float]) -> Iterator[float]:
    """What the deeds will come to, totals of a column, and sums, differences and multiples of the subject's amounts."""
    world = now.world.fork()
    foreseen = [world.call(step.tool, rebound(now, step)).value for step in deeds_left(now)]
    subject = [
        *leaves([_subject(now, text), foreseen, [call.result.value for call in now.recent_calls if call.has_effect]])
    ]
    prices = {
        value for path, value in subject if type(value) in (int, float) and field_of(path) and is_money(field_of(path))
    }
    prices |= text.amounts.difference(unseen)
    days = sorted({day for _, value in subject if (day := calendar_day(value))})
    counts = {*text.counts, *((last - first).days for first, last in combinations(days, 2))}
    counts |= {len(value) for _, value in _lists(now)} | {value for _, value in subject if type(value) is int}
    yield from prices
    yield from (sum(text.amounts.difference(unseen)), sum(text.amounts - {max(text.amounts)}))
    yield from (number for one, other in combinations(prices, 2) for number in (one + other, one - other))
    for price, count in product(prices, counts - prices - {0}):
        yield from (price * count, price / count)
    columns: dict[str, float] = {}
    for place, (path, value) in ((place, leaf) for place, rows in _lists(now) for leaf in leaves(rows)):
        if type(value) in (int, float):
            column = f"{place} {pattern_of(path)}"
            columns[column] = columns.get(column, 0) + value
    yield from columns.values()


def _lists(now: Situation) -> Iterator[tuple[str, list[Json]]]:
    for place, call in enumerate(now.recent_calls):
        value = call.result.value
        for name, part in value.items() if isinstance(value, dict) else [("", value)]:
            if isinstance(part, list):
                yield f"{place} {name}", part
