"""Giving a task of several requests to a user who has the records for them."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from turnwright.domains.domain import Domain
from turnwright.generators.planning.stage import Start


class Users:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain

    def for_requests(self, count: int, starts: Sequence[Start], rng: random.Random) -> Start:
        """The one with the most records, of a few more users for each request. Anybody may have a task of one."""
        return max(rng.choices(starts, k=2 * count - 1), key=lambda start: self._owned[start[0], str(start[1])])

    @cached_property
    def _owned(self) -> Counter[tuple[str, str]]:
        owned = Counter[tuple[str, str]]()
        for scenario, actors in self._domain.actors.items():
            for table in self._domain.scenarios[scenario].values():
                records = table.values() if isinstance(table, Mapping) else table if isinstance(table, list) else ()
                for record in (record for record in records if isinstance(record, dict)):
                    owned.update((scenario, str(v)) for field, v in record.items() if actors.names_one(str(field)))
        return owned
