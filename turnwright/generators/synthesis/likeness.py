"""Telling near-duplicates, by the share of their words that two ideas or two specs have in common."""

from collections.abc import Mapping
from typing import TypeVar

from turnwright.domains.declared.spec import Spec
from turnwright.domains.english import singular, words

Key = TypeVar("Key")

TOO_ALIKE = 0.6
_FILLER = frozenset("a an the that which for of to and with in on by at from its their service customer user".split())


def idea_words(description: str) -> frozenset[str]:
    return frozenset(map(singular, words(description))) - _FILLER


def spec_words(spec: Spec) -> frozenset[str]:
    """What the model chose. The user's own fields and the look-ups are the same in every domain."""
    entities = {noun: entity for noun, entity in spec.entities.items() if noun != spec.actor}
    names = [*entities, *(name for entity in entities.values() for name in (*entity.fields, *entity.statuses))]
    names += [name for name, tool in spec.tools.items() if tool.does in ("create", "transition", "code")]
    return frozenset(singular(word) for name in names for word in words(name)) - {"name"}


def twin_of(own: frozenset[str], others: Mapping[Key, frozenset[str]]) -> Key | None:
    return next((name for name, other in others.items() if len(own & other) >= TOO_ALIKE * len(own | other)), None)
