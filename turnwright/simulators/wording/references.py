"""How a speaker writes a value, and refers to a record."""

import datetime
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from turnwright.domains.domain import Domain
from turnwright.domains.english import article, plural, words
from turnwright.domains.names import PEOPLE, SEARCH_WORDS, address_part, is_id, is_money, is_name, is_trait, label
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Mention
from turnwright.simulators.wording.grammar import listing
from turnwright.verifiers.english.dates import MONTHS, is_date
from turnwright.verifiers.english.text import NUMBER_WORDS

# Nobody says "the item Desk Lamp" or "the employee Jane Park".
_UNSPOKEN_NOUNS = frozenset("item product line entry article good".split()) | {"payment method", "line item"}
_HOLDINGS = frozenset({"loan", "rental", "copy", "purchase"})  # titled after the thing that is held
_KNOWN_BY_TYPE = frozenset("device vehicle appliance pet animal instrument".split())  # "my laptop"
_VENUES = frozenset("hotel restaurant venue clinic branch store gym".split())
_TITLED = frozenset("book film movie album song".split())
_BRANDED = _VENUES | {"app", "application"}
_UNDER = ("reports_to", "manager", "supervisor", "parent")
_VERSIONS = frozenset({"variant", "version", "option"})


@dataclass(frozen=True)
class Voice:
    domain: Domain
    rng: random.Random
    seed: int = 0  # the task's: both speakers keep to one phrase for a deed
    is_agent: bool = False
    brief: bool = False  # the records have been spelled out once already
    has_seen: Callable[[Json], bool] = lambda _: False

    @property
    def my(self) -> str:
        return "your" if self.is_agent else "my"

    def value(self, name: str, value: Json) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict):
            fields = [f"{label(key)} {self.value(key, part)}" for key, part in value.items()]
            return self._address(value) if any(map(address_part, value)) else listing(fields)
        if isinstance(value, list):
            return listing([self.value(name, element) for element in value])
        if isinstance(value, int | float):
            return self._number(name, value)
        if is_date(value):
            return self._date(value)
        text = str(value)
        if re.fullmatch(r"[a-z]+(_[a-z]+)+", text) and not is_id(name):
            return text.replace("_", " ")
        is_sentence = len(text.split()) > 2 and text.split()[-1].islower() and not is_name(name)
        return f'"{text}"' if is_sentence or words(name)[-1] in ("title", "subject", "reason") else text

    def argument(self, name: str, value: Json) -> str:
        """A value that is passed on as it is, where quotes show where it starts and ends."""
        if isinstance(value, bool):
            return "on" if value else "off"
        text = self.value(name, value)
        free = is_name(name) or words(name)[-1] in SEARCH_WORDS
        return f'"{text}"' if free and isinstance(value, str) and not text.startswith('"') else text

    def refer(self, mention: Mention) -> str:
        if mention.how == "value" and mention.said and mention.said[0].islower():
            return mention.said  # a phrase that stands for the value, and not a sentence about it
        if mention.how == "value":
            return self.argument(mention.noun, mention.value)
        by_id = f"{mention.noun} {mention.value}"
        shows_id = self.is_agent and not mention.hidden and self.has_seen(mention.value)
        if mention.how == "id":
            return f"{self.my} {by_id}" if mention.owned and self.rng.random() < 0.3 else by_id
        if mention.how == "earlier" and not (self.is_agent and (shows_id or mention.where)):
            if mention.noun in _UNSPOKEN_NOUNS:
                return self.rng.choice(["it", "that one"])
            return f"{self.rng.choice(['that', 'that', 'this', 'that same'])} {mention.noun}"
        if mention.how == "relation":
            if not mention.within:
                return f"{self.my} {mention.noun}" if mention.owned else f"the original {mention.noun}"
            owner = self.refer(mention.within[0])
            return f"the same {mention.noun} as {owner}" if mention.hidden else f"the {mention.noun} of {owner}"
        if not shows_id or any(map(is_name, mention.where)):
            return self._describe(mention)
        if mention.how == "earlier" or not mention.where or self.brief:
            return by_id
        return f"{self._describe(mention)} ({'#' * isinstance(mention.value, int)}{mention.value})"

    def _describe(self, mention: Mention) -> str:
        """Traits go before the noun, and everything else behind it: "my pending order with the lamp"."""
        where = mention.where
        names = [str(value) for key, value in where.items() if is_name(key)]
        traits = [self.value(key, value) for key, value in where.items() if is_trait(key)]
        tails = [self._tail(key, where[key], mention.noun) for key in where if not (is_name(key) or is_trait(key))]
        outer = [(one.noun, replace(self, has_seen=self._if_plain(one)).refer(one)) for one in mention.within]
        if mention.noun in _VERSIONS and not names and not tails:
            merges = bool(outer) and outer[0][0] in _UNSPOKEN_NOUNS and outer[0][1].startswith("the ")
            head = ["the", *traits, outer.pop(0)[1].removeprefix("the ") if merges else "version" if outer else "one"]
        else:
            head = self._head(mention, names, traits)
        tails += [mention.said] if mention.said else []
        place = [f"from my {mention.place}"] if mention.place and not self.is_agent else []
        among_people = {mention.noun, *(noun for noun, _ in outer)} <= PEOPLE
        if any(among_people or one.parameter.startswith(_UNDER) for one in mention.within):
            return " ".join([*head, *tails, f"under {outer[0][1]}"])
        link = "of" if mention.noun in _VERSIONS else "from"
        around = [f"{'of' if noun in PEOPLE else 'at' if noun in _VENUES else link} {text}" for noun, text in outer]
        return " ".join([*head, *tails, *place, *around])

    def _if_plain(self, outer: Mention) -> Callable[[Json], bool]:
        """One id in brackets is enough, and it belongs to the inner record."""
        return lambda value: (self.brief or outer.how != "description") and self.has_seen(value)

    def _head(self, mention: Mention, names: list[str], traits: list[str]) -> list[str]:
        owned = mention.owned and not mention.place
        the = self.my if owned and (self.is_agent or names or traits or self.rng.random() < 0.7) else "the"
        if not names:
            typed = [words(key)[-1] for key in mention.where if is_trait(key)][-1:] in (["type"], ["kind"])
            noun = [] if typed and mention.noun in _KNOWN_BY_TYPE else [mention.noun]
            if mention.choice and mention.choice.how == "which" and not mention.where:  # it is one of several
                return [f"one of {self.my} {plural(mention.noun)}"] if owned else [article(mention.noun), mention.noun]
            return [the if mention.where or not owned else self.my, *traits, *noun]
        if mention.noun in PEOPLE or len(names) > 1:
            # A record store may hold several kinds of people, and the agent has to know which to search.
            return names if self.domain.results == "executed" else ["the", mention.noun, *names]
        if mention.noun in _UNSPOKEN_NOUNS:
            return [the, *traits, names[0].removeprefix("The ")]
        is_evident = self.domain.results == "executed" and mention.noun in _TITLED | _BRANDED
        if is_evident and not traits and not owned and self.seed // 3 % 4:
            return [f'"{names[0]}"' if mention.noun in _TITLED else names[0]]
        return [the, *traits, mention.noun, *["of"] * (mention.noun in _HOLDINGS), f'"{names[0]}"']

    def _tail(self, key: str, value: Json, noun: str) -> str:
        field = key.rpartition(".")[2]
        parts, text = words(field), self.value(field, value)
        if "[]" in key:
            return f"with {text}" if text.startswith('"') else f"with the {text}" if "item" in key else f'with "{text}"'
        if is_date(value):
            event = [word for word in parts if word not in ("on", "at", "date", "time", *noun.split())]
            if not event:
                return f"{'on' if value[:10] >= self.domain.now.date().isoformat() else 'from'} {text}"
            return (
                f"{' '.join(event)} on {text}"
                if event[-1].endswith(("ed", "due"))
                else f"with {article(label(field))} {label(field)} of {text}"
            )
        if parts[-1] in ("author", "artist", "composer", "director"):
            return f"by {text}"
        if parts[-1] == "destination":
            return f"to {text}"
        if parts[-1] in ("city", "country", "location", "region"):
            return f"in {text}"
        return f'matching "{value}"' if parts[-1] in SEARCH_WORDS else f"with the {label(field)} {text}"

    def _number(self, name: str, number: float) -> str:
        if is_money(name):
            return f"{'-' * (number < 0)}{self.domain.hints.currency}{abs(number):,.2f}"
        if words(name)[-1] in ("quantity", "qty") and number in range(1, 6):
            return NUMBER_WORDS[int(number)]
        return str(round(number, 2) if abs(number) >= 1 else number).removesuffix(".0")

    def _date(self, iso: str) -> str:
        try:
            moment = datetime.datetime.fromisoformat(iso)
        except ValueError:
            return iso
        year = "" if moment.year == self.domain.now.year else f", {moment.year}"
        day = f"{MONTHS[moment.month - 1]} {moment.day}{year}"
        if moment.hour or moment.minute:
            return f"{day} at {moment.hour % 12 or 12}:{moment.minute:02} {'pm' if moment.hour >= 12 else 'am'}"
        return day

    def _address(self, parts: dict[str, Json]) -> str:
        text = ""
        for name, value in parts.items():
            if value is not None:
                text += f"{' ' if address_part(name) == 'zip' else ', '}{value}"
        return text.lstrip(", ")
