"""Making up the values that a user brings along. Running a tool proves nothing about them, so names decide."""

import datetime
import math
import random
import re
import string
from functools import cache
from typing import Any

from turnwright.data import resource
from turnwright.domains.english import singular, words
from turnwright.domains.names import PEOPLE, address_part, is_money, object_of
from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.generators.planning.documented import documented_bounds
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Path

_STAYS = (("check", "in"), ("check", "out"))
_FAKED = {
    ("first", "name"): "first_name",
    ("last", "name"): "last_name",
    ("full", "name"): "name",
    ("username",): "user_name",
    ("company",): "company",
    ("color",): "safe_color_name",
    ("cardholder", "name"): "name",
}
_TEST_CARDS = ("4111111111111111", "4242424242424242", "5555555555554444", "378282246310005")  # nobody's


class Inventor:
    """The values of one call, which must agree: an address's parts, a name and its email, a start and an end."""

    def __init__(self, tool: Tool, rng: random.Random, now: datetime.datetime, person: str) -> None:
        self.tool, self.rng = tool, rng
        self._person = person
        self._object: Path | None = None  # the part of the arguments that the person is from
        self._day = now.date()
        self._used: list[str] = []
        self._places: dict[Path, dict[str, str]] = {}

    def specific(self, slot: Slot) -> Json:
        """A value for a slot whose name or schema says what it holds; otherwise None."""
        parts = tuple(word for word in words(slot.name) if word != "new") or ("new",)
        form = slot.schema.get("format")
        if len(slot.path) > 1 + slot.many and self._object != slot.path[:-1]:  # a recipient is not the sender
            self._object, self._person = slot.path[:-1], "" if self._object else self._person
        if slot.type in ("integer", "number"):
            if parts[-1] in ("cvv", "cvc") or parts[:2] in (("card", "verification"), ("card", "security")):
                return self.rng.randint(100, 999)
            bounded = any(key in slot.schema | documented_bounds(slot) for key in ("maximum", "exclusiveMaximum"))
            return self._number(slot) if bounded or parts[-1] in ("quantity", "qty") else None
        if parts[-2:] == ("card", "number"):
            return self.rng.choice(_TEST_CARDS)
        if parts[-1] in ("password", "secret"):
            return "".join(self.rng.choices(string.ascii_letters + string.digits, k=10))
        if month := re.search(r"(?<![/\w])MM/YY(YY)?\b", slot.schema.get("description") or ""):
            return (
                f"{self.rng.randint(1, 12):02}/{str(self._day.year + self.rng.randint(1, 4))[0 if month[1] else 2 :]}"
            )
        if form in ("date", "date-time") or parts[-1] in ("date", "day", "deadline", "due") or parts[:2] in _STAYS:
            # A source's schema means RFC 3339, which has a zone. A Python function's datetime is naive, as `now` is.
            return self._date(parts, timed=form == "date-time") + "Z" * bool(form == "date-time" and self.tool.usage)
        if form == "time" or parts[-1] == "time":
            return f"{self.rng.randint(9, 18):02}:{self.rng.choice(['00', '30'])}"
        if form == "email" or "email" in parts:
            handle = self.rng.choice([".", "_", ""]).join((self._person or self._fake("name")).lower().split()[-2:])
            return f"{handle}{self.rng.randint(2, 99)}@example.{self.rng.choice(['com', 'org', 'net'])}"
        if {"phone", "mobile"} & {*parts}:
            return f"{self.rng.randint(201, 899)}-555-01{self.rng.randint(10, 99)}"
        if form == "uri" or parts[-1] in ("url", "website"):
            return f"https://example.com/{self._fake('uri_page')}"
        in_an_address = sum(bool(address_part(other.name)) for other in self.tool.slots) > 1
        if (part := address_part(slot.name)) and (in_an_address or part != "state"):
            twins = [other.key for other in self.tool.slots if address_part(other.name) == part]
            beside = [key for key in twins if key.rpartition(".")[0] == slot.key.rpartition(".")[0]]
            address = self._address((*slot.path[:-1], beside.index(slot.key) if slot.key in beside else 0))
            whole = part == "street" and not in_an_address
            return "{street}, {city}, {state} {zip}".format_map(address) if whole else address[part]
        about_a_person = singular(object_of(self.tool.name)) in PEOPLE or parts[0] in PEOPLE
        if provider := _FAKED.get(parts[parts[0] in PEOPLE :]) or (
            "name" if parts[-1] == "name" and about_a_person else None
        ):
            value = self._fake(provider)
            if provider.endswith("name") and provider != "user_name":
                self._person = f"{self._person if provider == 'last_name' else ''} {value}"
            return value
        return None

    def generic(self, slot: Slot) -> Json:
        """A last resort, or None where any value would be a stray one."""
        if slot.type in ("integer", "number") and not slot.is_id:
            return self._number(slot)
        if slot.is_id:
            number = self.rng.randint(10_000, 99_999)
            return number if slot.type == "integer" else f"{slot.name[0].upper()}{number}"
        bank = resource("values").get(" ".join(words(slot.name)[-2:])) or resource("values").get(words(slot.name)[-1])
        unused = [value for value in bank or () if value not in self._used]
        self._used += self.rng.sample(unused, 1) if unused else []
        return self._used[-1] if unused else None

    def _number(self, slot: Slot) -> float:
        schema = documented_bounds(slot) | slot.schema
        low: float = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
        high: float = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)
        if is_money(slot.name):
            scale = 5 if words(slot.name)[0] in ("max", "maximum") else 1  # so that it is above a minimum
            return min(max(self.rng.randrange(10, 205, 5) * scale, low), high)
        if (step := schema.get("multipleOf")) and high < math.inf:
            return float(step) * self.rng.randint(math.ceil(max(low, step) / step), math.floor(max(high, step) / step))
        if slot.type == "number" and (low, high) == (0, 1):
            return self.rng.choice([0.25, 0.5, 0.75, 1.0, 1.0])
        low = math.ceil(max(low, min(1, high)))
        if words(slot.name)[-1] in ("quantity", "qty"):
            return min(low + self.rng.choice([0, 0, 0, 1, 1, 2]), high)
        return self.rng.randint(low, max(low, math.floor(high if high <= 100 else low + 5)))

    def _date(self, parts: tuple[str, ...], timed: bool) -> str:
        if {"birth", "dob"} & {*parts}:
            return (
                self._day - datetime.timedelta(days=self.rng.randint(20 * 365, 70 * 365))
            ).isoformat() + "T00:00:00" * timed
        self._day += datetime.timedelta(days=self.rng.randint(2, 12))
        return self._day.isoformat() + (f"T{self.rng.randint(9, 17):02}:00:00" if timed else "")

    def _address(self, owner: Path) -> dict[str, str]:
        """One for each object of the arguments, and another for a second street in it, as billing's and shipping's."""
        if owner not in self._places:
            city, state, code = self.rng.choice(resource("places"))
            kind = self.rng.choice(["Street", "Avenue", "Road", "Lane", "Drive"])
            street = f"{self.rng.randint(12, 2999)} {self._fake('last_name')} {kind}"
            self._places[owner] = {"street": street, "city": city, "state": state, "zip": code, "country": "USA"}
        return self._places[owner]

    def _fake(self, provider: str) -> str:
        faker = _faker()
        faker.seed_instance(self.rng.getrandbits(32))
        return str(getattr(faker, provider)())


@cache
def _faker() -> Any:
    from faker import Faker

    return Faker("en_US")
