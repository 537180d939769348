"""Dates and amounts as people say them. Each rewriting is read back, and kept only if it means the same."""

import random
import re
from collections.abc import Iterator
from datetime import date

from turnwright.simulators.personas import Persona
from turnwright.verifiers.english.dates import MONTHS, WEEKDAYS
from turnwright.verifiers.english.idioms import CURRENCY_WORDS, OFFSETS, TENS, UNITS, day_meant, spelled_out
from turnwright.verifiers.english.text import read
from turnwright.verifiers.situation import Situation

_SHORT = [month[:3] for month in MONTHS]
_VALUE = re.compile(
    rf"""(?P<quoted>"[^"]*")
       | (?P<on>\bon\ )? \b(?P<month>{"|".join([*MONTHS, *_SHORT])})\ (?P<day>\d\d?)\b (?:,\ (?P<year>\d{{4}})\b)?
       | (?P<symbol>[$€£]?) (?<![\w.,]) (?P<whole>\d[\d,]*)\.00\b(?!\.\d)""",
    re.VERBOSE,
)
RELATIVE_CHANCE = 0.6


def colloquial(text: str, now: Situation, persona: Persona, rng: random.Random) -> str:
    relative = rng.random() < RELATIVE_CHANCE * (0.3 if persona.style == "formal" else 1)
    if not (values := [found for found in _VALUE.finditer(text) if not found["quoted"]]):
        return text
    today = now.domain.now.date()
    meaning = _meaning(text, today)
    literal = [str(fact.value) for request in now.task.requests for fact in request.facts]
    for found in reversed(values):
        if any(found[0].removeprefix("on ") in value for value in literal):
            continue
        if found["month"]:
            ways = [*_relative(found, today, rng)] if relative else []
            ways.append((found["on"] or "") + _absolute(found, persona, now.task.seed))
        else:
            ways = [_amount(found["symbol"], int(found["whole"].replace(",", "")), persona, rng)]
        rewritten = (text[: found.start()] + way + text[found.end() :] for way in ways)
        text = next((one for one in rewritten if _meaning(one, today) == meaning), text)
    return text


def _meaning(text: str, today: date) -> object:
    meant = read(spelled_out(text, today))
    return {(year or today.year, month, day) for year, month, day in meant.days}, meant.numbers, meant.ids, meant.times


def _relative(found: re.Match[str], today: date, rng: random.Random) -> Iterator[str]:
    try:
        day = date(int(found["year"] or today.year), _SHORT.index(found["month"][:3]) + 1, int(found["day"]))
    except ValueError:
        return
    weekday, nth = WEEKDAYS[day.weekday()], f"the {_ordinal(day.day)}"
    adverbs = [*OFFSETS, *(f"{week} {weekday}" for week in ("this", "next", "last"))]
    nouns = [f"{weekday} next week", f"{weekday} last week", nth, f"{nth} of next month", f"{nth} of last month"]
    for phrases, lead in ((adverbs, ""), (nouns, found["on"] or "")):
        fitting = [lead + phrase for phrase in phrases if day_meant(phrase, today) == day]
        yield from rng.sample(fitting, len(fitting))


def _absolute(found: re.Match[str], persona: Persona, seed: int) -> str:
    """One person keeps to one way of writing dates."""
    month, day, year = MONTHS[_SHORT.index(found["month"][:3])], int(found["day"]), found["year"]
    short = month[:3] if persona.style in ("terse", "casual") and seed // 7 % 3 else month
    day_first = [f"{day} {short}", f"{_ordinal(day)} {short}", f"the {_ordinal(day)} of {month}"]
    ways = day_first if persona.day_first else [f"{short} {day}", f"{short} {day}", f"{short} {_ordinal(day)}"]
    ways = ways if persona.language or persona.style == "terse" else [*ways, day_first[2]]
    text = ways[seed // 21 % len(ways)]
    return f"{text}{',' * text.startswith(short)} {year}" if year else text


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _amount(symbol: str, whole: int, persona: Persona, rng: random.Random) -> str:
    ways = [f"{symbol}{whole:,}", f"{symbol}{whole}"]
    if symbol and whole > 1:
        proper, *slang = CURRENCY_WORDS[symbol]
        for name in (proper, *(slang if persona.style in ("terse", "casual", "chatty") else ())):
            ways += [f"{figure} {name}" for figure in (str(whole), _in_words(whole)) if figure]
    return rng.choice(ways)


def _in_words(number: int) -> str | None:
    """Only numbers that are short to say."""
    if number < 20:
        return UNITS[number]
    if number < 100:
        return [*TENS][number // 10 - 2] + (f"-{UNITS[number % 10]}" if number % 10 else "")
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number % size == 0 and number // size < 10:
            return f"{UNITS[number // size] if number > size else 'a'} {name}"
    return None
