"""Making up the values that a user brings along. Running a tool proves nothing about them, so the glossary decides."""

import datetime
import math
import random
import re
import string
from functools import cache
from typing import Any

from turnwright.data import resource
from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.generators.planning.documented import documented_bounds
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Path

_FAKER_PROVIDERS = {
    "first_name": "first_name",
    "last_name": "last_name",
    "full_name": "name",
    "username": "user_name",
    "company": "company",
    "color": "safe_color_name",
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
        """A value for a slot whose entry or schema says what it holds; otherwise None."""
        term, form = slot.term, slot.schema.get("format")
        if len(slot.path) > 1 + slot.many and self._object != slot.path[:-1]:  # a recipient is not the sender
            self._object, self._person = slot.path[:-1], "" if self._object else self._person
        if slot.type in ("integer", "number"):
            if term.format == "card_code":
                return self.rng.randint(100, 999)
            bounded = any(key in slot.schema | documented_bounds(slot) for key in ("maximum", "exclusiveMaximum"))
            return self._number(slot) if bounded or term.has("quantity") else None
        if term.format == "card_number":
            return self.rng.choice(_TEST_CARDS)
        if term.format == "password":
            return "".join(self.rng.choices(string.ascii_letters + string.digits, k=10))
        if month := re.search(r"(?<![/\w])MM/YY(YY)?\b", slot.schema.get("description") or ""):
            return (
                f"{self.rng.randint(1, 12):02}/{str(self._day.year + self.rng.randint(1, 4))[0 if month[1] else 2 :]}"
            )
        if form in ("date", "date-time") or term.format == "date":
            timed = form == "date-time"
            # A source's schema means RFC 3339, which has a zone. A Python function's datetime is naive, as `now` is.
            return self._date(term.has("birth"), timed) + "Z" * bool(timed and self.tool.usage)
        if "time" in (form, term.format):
            return f"{self.rng.randint(9, 18):02}:{self.rng.choice(['00', '30'])}"
        if "email" in (form, term.format):
            handle = self.rng.choice([".", "_", ""]).join((self._person or self._fake("name")).lower().split()[-2:])
            return f"{handle}{self.rng.randint(2, 99)}@example.{self.rng.choice(['com', 'org', 'net'])}"
        if term.format == "phone":
            return f"{self.rng.randint(201, 899)}-555-01{self.rng.randint(10, 99)}"
        if form == "uri" or term.format == "url":
            return f"https://example.com/{self._fake('uri_page')}"
        in_an_address = sum(bool(other.term.address_part) for other in self.tool.slots) > 1
        if (part := term.address_part) and (in_an_address or part != "state"):
            twins = [other.key for other in self.tool.slots if other.term.address_part == part]
            beside = [key for key in twins if key.rpartition(".")[0] == slot.key.rpartition(".")[0]]
            address = self._address((*slot.path[:-1], beside.index(slot.key) if slot.key in beside else 0))
            whole = part == "street" and not in_an_address
            return "{street}, {city}, {state} {zip}".format_map(address) if whole else address[part]
        names_a_person = term.words[-1] == "name" and self.tool.glossary.record(self.tool.term.noun).is_person
        if provider := _FAKER_PROVIDERS.get(term.format, "name" if names_a_person else None):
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
        bank = resource("values").get(" ".join(slot.term.words[-2:])) or resource("values").get(slot.term.words[-1])
        unused = [value for value in bank or () if value not in self._used]
        self._used += self.rng.sample(unused, 1) if unused else []
        return self._used[-1] if unused else None

    def _number(self, slot: Slot) -> float:
        schema = documented_bounds(slot) | slot.schema
        low: float = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
        high: float = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)
        if slot.term.has("money"):
            scale = 5 if slot.term.words[0] in ("max", "maximum") else 1  # so that it is above a minimum
            return min(max(self.rng.randrange(10, 205, 5) * scale, low), high)
        if (step := schema.get("multipleOf")) and high < math.inf:
            return float(step) * self.rng.randint(math.ceil(max(low, step) / step), math.floor(max(high, step) / step))
        if slot.type == "number" and (low, high) == (0, 1):
            return self.rng.choice([0.25, 0.5, 0.75, 1.0, 1.0])
        low = math.ceil(max(low, min(1, high)))
        if slot.term.has("quantity"):
            return min(low + self.rng.choice([0, 0, 0, 1, 1, 2]), high)
        return self.rng.randint(low, max(low, math.floor(high if high <= 100 else low + 5)))

    def _date(self, of_birth: bool, timed: bool) -> str:
        if of_birth:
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
