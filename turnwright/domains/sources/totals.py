"""Keeping each record's total the sum of its lines."""

from collections.abc import Mapping
from typing import Any

from turnwright.domains.sources.entities import Entity
from turnwright.schemas.base import Json


def with_total(
    record: dict[str, Json], entity: Entity, entities: Mapping[str, Entity], db: Mapping[str, Any]
) -> dict[str, Json]:
    """A line without a price leaves the record without a total."""
    if not (total := entity.total):
        return record
    lines = record.get(total.nested) or [] if total.nested else [record]
    if total.children:
        noun, link = total.children
        rows = db[entities[noun].table].values() if entities.get(noun) else ()
        lines = [row for row in rows if row.get(link) == record.get(entity.id or "")]
    amount = 0.0
    for line in lines:
        priced = line
        if total.priced_by:
            link, noun = total.priced_by
            priced = db[entities[noun].table].get(str(line.get(link))) or {}
        price, quantity = priced.get(total.price), line.get(total.quantity or "", 1)
        if not isinstance(price, int | float) or not isinstance(quantity, int | float):
            return {name: value for name, value in record.items() if name != total.field}
        amount += price * quantity
    return record | {total.field: round(amount, 2)}
