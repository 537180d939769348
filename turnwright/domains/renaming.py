"""New ids compare up to renaming: each is replaced by a placeholder that doesn't depend on how it was made."""

import re
from collections.abc import Iterator, Mapping, Sequence

from turnwright.domains.english import singular
from turnwright.domains.glossary import Glossary
from turnwright.domains.paths import field_of, leaves
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.tasks import Change

Minted = tuple[str, Json]  # the noun of a new record, and its id


def held_in(container: str, glossary: Glossary) -> str:
    """`order_queue` and `orders_by_id` both hold an "order"."""
    term = glossary.field(container)
    if (given := glossary.corrections.fields.get(container)) and given.noun:
        return term.noun
    held = re.sub(r"(?<=.) (queue|list|map|table|records?|history|by id)$", "", " ".join(term.words))
    return glossary.field(held).noun


def minted_ids(changes: Sequence[Change], arguments: Json, glossary: Glossary) -> Iterator[Minted]:
    """The ids of the records that a call made, unless the caller chose them."""
    # A quantity of 5 doesn't choose the id 5.
    field = glossary.field
    given = {str(value) for path, value in leaves(arguments) if isinstance(value, str) or field(field_of(path)).is_id}
    for change in changes:
        if not isinstance(change.after, dict) or change.op not in ("add", "append"):
            continue
        noun = held_in(field_of(change.path[:-1] if change.op == "add" else change.path), glossary)
        for key, value in change.after.items():
            own = field(key).is_id and (field(key).noun in ("", noun) or str(value) == change.path[-1])
            if own and isinstance(value, str | int) and str(value) not in given:
                yield field(key).noun or noun, value
                break
        else:
            key = str(change.path[-1])
            if change.op == "add" and key not in given and any(character.isdigit() for character in key):
                yield noun, key


def with_placeholders(changes: Sequence[Change], minted: Sequence[Minted], glossary: Glossary) -> tuple[Change, ...]:
    """Placeholders are numbered by the records' content, so the order of making them doesn't matter."""
    if not minted:
        return tuple(changes)
    blank = dict.fromkeys(minted, "")

    def content(new: Minted) -> str:
        records = [change for change in changes if new in minted_ids([change], None, glossary)]
        return to_text([_renamed(record.after, "", new[0], blank, glossary) for record in records]).casefold()

    names = {new: f"<new {number}>" for number, new in enumerate(sorted(minted, key=content), 1)}
    by_key = {(noun, str(value)): name for (noun, value), name in names.items()}
    renamed = []
    for change in changes:
        path, noun = [], ""
        for part in change.path:
            name = by_key.get((noun, str(part))) or _renamed(part, "", "", names, glossary)
            path.append(name)
            if isinstance(part, str) and name == part and not part.isdigit():
                noun = glossary.field(part).noun
        after = _renamed(change.after, field_of(change.path), noun, names, glossary)
        renamed.append(Change(op=change.op, path=tuple(path), before=change.before, after=after))
    return tuple(renamed)


def _renamed(value: Json, field: str, owner: str, names: Mapping[Minted, str], glossary: Glossary) -> Json:
    if isinstance(value, dict):
        return {key: _renamed(child, key, owner, names, glossary) for key, child in value.items()}
    if isinstance(value, list):
        return [_renamed(child, field, owner, names, glossary) for child in value]
    for (noun, new), name in names.items():
        if value == new and not isinstance(value, bool):
            # A new id of 5 must not rename a quantity of 5.
            distinctive = isinstance(new, str) and not new.isdigit()
            term = glossary.field(field)
            if distinctive or singular(field) == noun or (term.is_id and (term.noun or owner) == noun):
                return name
    return value
