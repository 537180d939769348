"""Dates and times of day, as people write them."""

import re
from datetime import date

from turnwright.schemas.base import Json

Day = tuple[int | None, int, int]  # year if stated, month, day
Clock = tuple[int, int]

MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
ISO_MOMENT = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)\S*)?")
# A pattern that opens with a digit, and only then looks behind, lets the search skip the letters.
TIME = re.compile(
    r"""(?P<hour>\d (?<![\w:.-]\d) \d?) (?=:\d\d|\ ?[ap]\.?m\b)
        (?: :(?P<minute>\d\d) (?::\d\d(?:\.\d+)?)? (?:Z|[+-]\d\d:\d\d)? )?
        (?: \ ?(?P<half>[ap])\.?m\b )?""",
    re.IGNORECASE | re.VERBOSE,
)

_SHORT_MONTHS = [name[:3].lower() for name in MONTHS]
_MONTH = rf"(?P<name>{'|'.join([*MONTHS, 'Sept', *_SHORT_MONTHS])})\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_DATES = [
    re.compile(r"(?P<year>\d(?<![\w-]\d)\d{3})[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:T(?=\d)|(?![\w-]))"),
    re.compile(rf"(?=[jfmasond])\b{_MONTH} (?:the )?(?P<day>\d\d?){_ORDINAL}(?![:.]\d){_YEAR}", re.IGNORECASE),
    re.compile(rf"(?P<day>\d(?<![\w.$-]\d)\d?){_ORDINAL} (?:of )?{_MONTH}{_YEAR}", re.IGNORECASE),
    re.compile(r"(?P<month>\d(?<!\w\d)\d?)/(?P<day>\d{1,2})/(?P<year>\d{4})\b"),
]


def take_moments(text: str) -> tuple[set[Day], set[Clock], str]:
    """The days and times in a text, and the text without them."""
    days: set[Day] = set()
    times: set[Clock] = set()

    def take(match: re.Match[str]) -> str:
        times.add(clock_of(match)) if match.re is TIME else days.add(_day_of(match))
        return " "

    has_month, has_slash = any(map(text.lower().__contains__, _SHORT_MONTHS)), "/" in text
    for pattern, may_match in zip(_DATES, ("-" in text or has_slash, has_month, has_month, has_slash), strict=True):
        text = pattern.sub(take, text) if may_match else text
    return days, times, TIME.sub(take, text)


def clock_of(match: re.Match[str]) -> Clock:
    hour = int(match["hour"])
    if half := match["half"]:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return hour, int(match["minute"] or 0)


def is_date(value: Json) -> bool:
    return isinstance(value, str) and ISO_MOMENT.fullmatch(value) is not None


def calendar_day(value: Json) -> date | None:
    """None also for what only looks like a date, such as the 0000-00-00 that a database writes for "never"."""
    try:
        return date.fromisoformat(value[:10]) if is_date(value) else None
    except ValueError:
        return None


def same_day(one: Day, other: Day) -> bool:
    return one[1:] == other[1:] and (one[0] is None or other[0] is None or one[0] == other[0])


def show_day(day: Day) -> str:
    year, month, number = day
    return f"{MONTHS[(month - 1) % 12]} {number}" + (f", {year}" if year else "")


def _day_of(match: re.Match[str]) -> Day:
    name = match["name"] if "name" in match.re.groupindex else None
    month = _SHORT_MONTHS.index(name[:3].casefold()) + 1 if name else int(match["month"])
    day = int(match["day"])
    if month > 12 >= day:  # 25/01/2031 can only have its day first
        month, day = day, month
    return int(match["year"]) if match["year"] else None, month, day
