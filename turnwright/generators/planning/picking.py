"""Pointing at a record without describing it: by its rank among the others, or so loosely that several fit."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from turnwright.generators.planning.descriptions import Row, attributes, describe, fits
from turnwright.generators.planning.plan import DeadEnd, Plan
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Choice, Mention
from turnwright.verifiers.english.dates import is_date

MAX_OPTIONS = 3  # that an agent would read out
MAX_RANKED = 9  # a longer list may have been cut, so its best need not be the best


@dataclass(frozen=True)
class Pick:
    value: Json
    where: Row  # what tells it apart, once it is known
    choice: Choice
    fact: str | None = None  # which the agent has to ask for


def rankings(plan: Plan, rows: Mapping[Json, Row]) -> Iterator[tuple[str, Literal["min", "max", "under"]]]:
    """With two amounts or dates in a record, "cheapest" or "latest" could mean either, so the first date counts."""
    first, term = next(iter(rows.values())), plan.glossary.field
    numbers = [key for key in first if all(type(row.get(key)) in (int, float) for row in rows.values())]
    if len(amounts := [key for key in numbers if term(key).has("money")]) == 1:
        yield from ((amounts[0], how) for how in ("min", "min", "max", "under"))
    yield from ((key, "max") for key in numbers if term(key).has("score"))
    dates = [key for key, value, weight in attributes(first, plan.glossary) if is_date(value) and weight > 1]
    if dates and all(is_date(row.get(dates[0])) for row in rows.values()):
        yield from ((dates[0], how) for how in ("min", "max"))


def by_rank(plan: Plan, rows: Mapping[Json, Row], mention: Mention) -> Pick:
    if not (ways := [*rankings(plan, rows)]) or len(rows) > MAX_RANKED:
        raise DeadEnd(f"the {mention.noun} records have no amount, score or date to compare")
    # A limit is for shopping. Nobody speaks of "my order under $50".
    field, how = plan.rng.choice([way for way in ways if way[1] != "under" or not mention.owned])
    cells = (cell for row in rows.values() for cell in row.items())
    traits = [{key: value} for key, value in cells if value and plan.glossary.field(key).has("trait")]
    shared = [one for one in traits if 1 < sum(fits(row, one) for row in rows.values()) < len(rows)]
    trait = plan.rng.choice(shared) if shared and plan.rng.random() < 0.6 else {}
    ranked = sorted((key for key in rows if fits(rows[key], trait)), key=lambda key: rows[key][field])
    best, second = (rows[key][field] for key in (ranked[::-1] if how == "max" else ranked)[:2])
    if (best[:10] == second[:10]) if is_date(best) else best == second:
        raise DeadEnd(f"two {mention.noun} records tie")
    value = ranked[-1] if how == "max" else ranked[0]
    limit = _round_number_between(best, second) if how == "under" else None
    dated = {field: best} if is_date(best) else {}
    others = [row for key, row in rows.items() if key != value]
    if (where := describe(plan, rows[value], others, mention.where | trait | dated)) is None:
        raise DeadEnd(f"no description tells the {mention.noun} records apart")
    for name, told in (*trait.items(), *([("limit", limit)] if limit else ())):
        plan.tell(name, told)
    return Pick(value, where, Choice(how=how, among=mention.where | trait, field=field, value=best, limit=limit))


def _round_number_between(low: float, high: float) -> int:
    for unit in (1000, 500, 100, 50, 10, 5):
        if (limit := (math.floor(low / unit) + 1) * unit) < high and low > 0:
            return limit
    raise DeadEnd("no round limit separates the two lowest amounts")


def loosely(plan: Plan, rows: Mapping[Json, Row], mention: Mention) -> Pick:
    """The user gives what two or three records share, and the rest when asked which."""
    value = plan.rng.choice([*rows])
    shared: list[Row] = [{key: part} for key, part, weight in attributes(rows[value], plan.glossary) if weight >= 0.5]
    shared += [{}] if mention.owned or mention.within or mention.where else []
    plan.rng.shuffle(shared)
    for trait in shared:
        alike = {key: row for key, row in rows.items() if fits(row, trait)}
        others = [row for key, row in alike.items() if key != value]
        if 1 < len(alike) <= MAX_OPTIONS and (detail := describe(plan, rows[value], others)):
            options = [{field: row.get(field) for field in detail} for row in alike.values()]
            if all(None not in option.values() and options.count(option) == 1 for option in options):
                break
    else:
        raise DeadEnd(f"no two {mention.noun} records are alike")
    for name, told in trait.items():
        plan.tell(name.rpartition(".")[2], told)
    facts = [plan.tell(name, told, later=True).fact for name, told in detail.items()]
    bare = mention.model_copy(update={"within": (), "place": "", "owned": False})
    listed = tuple(
        bare.model_copy(update={"value": key, "where": where}) for key, where in zip(alike, options, strict=True)
    )
    among = mention.where | trait
    return Pick(value, among | detail, Choice(how="which", among=among, options=listed), facts[0])
