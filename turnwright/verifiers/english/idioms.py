"""Dates and amounts as people say them, turned into the plain forms that the other checks read.

An expression is read only where it has one meaning. On a Monday, some people mean this week's by "next Friday" and some
the week after's, so it is left as it is and grounds no date.
"""

import re
from datetime import date, timedelta
from functools import lru_cache

from turnwright.verifiers.english.dates import MONTHS, WEEKDAYS

UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
TENS = dict(zip("twenty thirty forty fifty sixty seventy eighty ninety".split(), range(20, 100, 10), strict=True))
CURRENCY_WORDS = {"$": ("dollars", "bucks"), "€": ("euros",), "£": ("pounds", "quid")}
_SUNDAY = 6
OFFSETS = {
    "the day after tomorrow": 2,
    "the day before yesterday": -2,
    "a week from today": 7,
    "two weeks from today": 14,
    "a week ago today": -7,
    "tomorrow": 1,
    "yesterday": -1,
}
_WEEKDAY = "|".join(WEEKDAYS)
_MONTH = "|".join(month[:3] for month in MONTHS)
_DAY = re.compile(
    rf"""\b(?: {"|".join(phrase.replace(" ", "[ ]") for phrase in OFFSETS)}
             | (?:{_WEEKDAY})\ (?:next|last)\ week
             | (?:this|next|last)\ (?:{_WEEKDAY})
             | the\ \d\d?(?:st|nd|rd|th)(?:\ of\ (?:this|next|last)\ month)? )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMED_MONTH = re.compile(rf"\b({_MONTH})[a-z]*\.? (?:the )?\d|\d(?:st|nd|rd|th)? (?:of )?({_MONTH})", re.IGNORECASE)
# What can follow "the 5th" when it is a day, and not "the 5th floor" or "the 5th of May".
_AFTER_A_DAY = re.compile(r"\s*(?:[.,;:!?)\n]|$)| (?:to|through|until|and|for|at|with|please|if|instead)\b", re.I)
_NUMBER_WORD = "|".join([*TENS, *reversed(UNITS), "hundred", "thousand"])
_SYMBOLS = {word: symbol for symbol, spoken in CURRENCY_WORDS.items() for word in spoken}
_AMOUNT = re.compile(
    rf"""\b(?P<words>(?:a\ (?=hundred|thousand))?(?:{_NUMBER_WORD})(?:(?:\ and\ |[ -])(?:{_NUMBER_WORD}))*)
         \ (?P<currency>{"|".join(_SYMBOLS)})\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Every match of `_DAY` or `_AMOUNT` holds one of these, which are much quicker to look for.
_HINT = re.compile("|".join(["day", "tomorrow", r"the \d", *_SYMBOLS]))
_QUOTED = re.compile(r'("[^"\n]*")')


@lru_cache(maxsize=4096)
def spelled_out(text: str, today: date) -> str:
    """With "March 3, 2026" for "tomorrow" and "$50" for "fifty bucks". Quotations stay as they are."""
    if text.isascii() and not _HINT.search(text.lower()):
        return text
    this_month = MONTHS[today.month - 1][:3].casefold()
    other_months = any("".join(found).casefold() != this_month for found in _NAMED_MONTH.findall(text))
    other_months = other_months or bool(re.search(r"(?:next|last) month", text, re.IGNORECASE))

    def day(found: re.Match[str]) -> str:
        if found[0][-2:].casefold() in ("st", "nd", "rd", "th") and found[0][-3].isdigit():
            after_its_month = re.search(rf"\b(?:{_MONTH})[a-z]* $", found.string[: found.start()], re.IGNORECASE)
            if other_months or after_its_month or not _AFTER_A_DAY.match(found.string, found.end()):
                return found[0]
        meant = day_meant(found[0], today)
        return f"{MONTHS[meant.month - 1]} {meant.day}, {meant.year}" if meant else found[0]

    parts = _QUOTED.split(text)
    parts[::2] = [_AMOUNT.sub(_amount, _DAY.sub(day, part)) for part in parts[::2]]
    return "".join(parts)


def day_meant(phrase: str, today: date) -> date | None:
    """None where people would disagree."""
    phrase = phrase.casefold()
    if phrase in OFFSETS:
        return today + timedelta(OFFSETS[phrase])
    if ordinal := re.fullmatch(r"the (\d+)\w\w(?: of (\w+) month)?", phrase):
        months = today.year * 12 + today.month - 1 + {"next": 1, "last": -1}.get(ordinal[2], 0)
        try:
            meant = date(months // 12, months % 12 + 1, int(ordinal[1]))
        except ValueError:
            return None
        return meant if ordinal[2] or meant > today else None
    parts = phrase.split()
    weekday = next(number for number, name in enumerate(WEEKDAYS) if name.casefold() in parts)
    if _SUNDAY in (weekday, today.weekday()):  # it starts the week for some, and ends it for others
        return None
    week = 1 if "next" in parts else -1 if "last" in parts else 0
    meant = today + timedelta(7 * week + weekday - today.weekday())
    distance = (meant - today).days
    return meant if "week" in parts or (0 < distance * (week or 1) <= 7) else None


def _amount(found: re.Match[str]) -> str:
    total = part = 0
    for word in re.findall(r"[a-z]+", found["words"].casefold()):
        if word == "thousand":
            total, part = total + max(part, 1) * 1000, 0
        elif word == "hundred":
            part = max(part, 1) * 100
        elif word in TENS or word in UNITS:
            number = TENS.get(word) or UNITS.index(word)
            if part % (100 if number >= 10 else 10):  # "five and ten dollars" is two amounts
                return found[0]
            part += number
    return f"{_SYMBOLS[found['currency'].casefold()]}{total + part}"
