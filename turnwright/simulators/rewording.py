"""A model says a scripted line in its own words, and code checks that it still says the same."""

import re
from collections.abc import Iterator
from functools import cache

from turnwright.data import resource
from turnwright.domains.english import plural, singular
from turnwright.schemas.messages import Message
from turnwright.simulators.wording.grammar import fill
from turnwright.simulators.wording.lines import Line
from turnwright.verifiers.english.dates import MONTHS
from turnwright.verifiers.english.text import Text, plain_words, read
from turnwright.verifiers.english.verbs import participle, synonyms, uses_verb

MAX_GROWTH = 2.0
# Words that change what a message commits to, however small.
_LOADED = re.compile(
    r"(?<= )(?:apolog|unfortunate|not |never|guarantee|promise|shortly|soon|urgent|sorry(?! to bother))"
)
_PARTICIPLE = re.compile(r"(?<= )(?:\w{2,}[^e ]ed|made|sent|paid|sold|given|taken)(?= )")
_HARMLESS = frozenset(
    "noted recorded listed priced requested located identified called named titled dated associated rated "
    "needed wanted hoped wondered interested pleased delighted appreciated".split()
)
_PROPER = re.compile(r"(?<=[a-z,] )(?!ID\b)[A-Z][a-z]{2,}\b")
_MONTH = "|".join(month[:3].lower() for month in MONTHS)
_PAST, _FUTURE = re.compile(r" i (?:ve|have) "), re.compile(r" (?:i ll|will|going to) ")
# An order with a question mark: "Please give me your name?"
_ORDERING = re.compile(r"^(?:(?!\b(?:could|would|can|may)\b).)*\b(?:please|kindly) \w+ .*\?$", re.IGNORECASE)
# An agent that takes the user's part: "I would like you to change it", "I have 1 item".
_SWAPPED_SIDES = re.compile(
    r" i (?:d like|would like|want|wish|need) (?:you to|to (?!confirm|check|verify|make sure|find|locate|look))"
    r"| i have (?:\d|an? |no )| do i | my (?!pleasure)| too $"
)
_SUBJECT = re.compile(r" (?:i|we|you|your|is|are|was|has|have) ")


def rewording_prompt(name: str, **slots: str) -> list[Message]:
    return [*_opening(name), Message(role="user", content=fill(resource("prompts")[name]["turn"], slots))]


@cache
def _opening(name: str) -> list[Message]:
    """The instructions and examples come first and never vary, so that a server's prefix cache holds them."""
    prompt = resource("prompts")[name]
    messages = [Message(role="system", content=prompt["system"])]
    for example in prompt["examples"]:
        messages.append(Message(role="user", content=fill(prompt["turn"], example)))
        messages.append(Message(role="assistant", content=example["reply"]))
    return messages


def tidy(content: str | None) -> str:
    text = (content or "").strip()
    return text[1:-1].strip() if text[:1] == text[-1:] == '"' and text.count('"') == 2 else text


def is_copy(line: Line, text: str) -> bool:
    """A model that hands the draft back, or a part of it, has written nothing."""
    return plain_words(text) in plain_words(line.text)


def drift(line: Line, prose: str) -> Iterator[str]:
    """How a rewording departs from its line. It needn't be more than the line is: a fragment may stay one."""
    if faults := [*_departures(line, prose)]:
        excused = {*_departures(line, line.text)}
        yield from (fault for fault in faults if fault not in excused)


def _departures(line: Line, prose: str) -> Iterator[str]:
    text, draft = read(prose), read(line.text)
    yield from _losses(line, draft, text)
    yield from _additions(line, draft, text)
    if any(map(_ORDERING.search, text.sentences)) or (line.values and not _SUBJECT.search(text.words)):
        yield "It must be in whole, well-formed sentences."


def swaps_sides(line: Line, prose: str) -> bool:
    draft, words = plain_words(line.text), plain_words(prose)
    disowns = " you have " in draft and not re.search(r" (?:you|your|there) ", words)
    return disowns or any(found not in draft for found in _SWAPPED_SIDES.findall(words))


def _losses(line: Line, draft: Text, text: Text) -> Iterator[str]:
    for value in line.values:
        if not text.states(value) and not (isinstance(value, str) and text.states(plural(value))):
            yield f"It must state {value}."
    for verb in line.verbs:
        if not uses_verb(text.words, synonyms(verb)):
            yield f"It must speak of the deed: {verb}."
    for topic in line.topics:
        telling = [singular(word) for word in plain_words(topic).split() if f" {singular(word)}" in draft.words]
        if telling and not any(f" {word}" in text.words for word in telling):
            yield f"It must speak of the {topic}."
    if not re.search(line.cue, text.words) or (" or your " in draft.words and " or " not in text.words):
        yield "It must do what the draft does."
    if _PAST.search(draft.words) and _FUTURE.search(text.words) and not _FUTURE.search(draft.words):
        yield "It must say that the deed is done."
    for event, month in re.findall(rf" (\w+ed|due) on (?:the )?(?:\d+\w* (?:of )?)?({_MONTH})", draft.words):
        as_good = "|from|made" if event in ("placed", "created", "opened") else ""
        if not re.search(rf" (?:{event}{as_good}) (?:\w+ ){{0,5}}{month}", text.words):
            yield f"It must say what was {event} on that day."


def _additions(line: Line, draft: Text, text: Text) -> Iterator[str]:
    if text.numbers - draft.numbers or text.ids - draft.ids or len(text.days) > len(draft.days):
        yield "It must add no number, id or date."
    # A new participle is a new claim: "I have received the receipt", "the order has been completed".
    deeds = [{participle(other) for other in synonyms(verb)} for verb in line.verbs]
    allowed = _HARMLESS.union(*(forms for forms in deeds if not forms.isdisjoint(draft.words.split())))
    claims = [word for word in _PARTICIPLE.findall(text.words) if word not in allowed]
    names = [plain_words(name).strip().rstrip("s") for name in _PROPER.findall(text.raw)]
    for word in (*_LOADED.findall(text.words), *claims, *names):
        if f" {word}" not in draft.words:
            yield f"It must not add {word.strip()!r}."
    if len(text.words.split()) > MAX_GROWTH * len(draft.words.split()) + 12:
        yield "It must not be much longer."
