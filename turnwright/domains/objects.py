"""A world's data when it is the attributes of somebody's own object.

A call to a small object works on a deep copy, which is then stored in turn. An object with tables lives in a `Heap`,
where a call costs what it touches.
"""

import datetime
import random
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from turnwright.domains.heap import Edits, Heap, Unwindable
from turnwright.domains.paths import MISSING
from turnwright.domains.spelling import Spelling, Survey
from turnwright.domains.state import Edit, State
from turnwright.schemas.base import Json


@dataclass(frozen=True, eq=False)
class Version:
    """The object at one moment: an `instance` that is never handed out, or `edits` to a `heap`."""

    spelling: Spelling
    instance: Any = None
    heap: Heap | None = None
    edits: Edits | None = None

    @cached_property
    def view(self) -> State:
        return State(self.spelling.json, datetime.datetime.min)


def whole_version(instance: Any, transient: tuple[str, ...]) -> Version:
    """As for a small object, however large this one is."""
    return Version(Spelling.first(instance, transient, (), None), instance)


def first_version(instance: Any, transient: tuple[str, ...]) -> Version:
    survey = Survey(instance, transient)
    if survey.tables:
        with suppress(Unwindable):
            try:
                heap = Heap(instance, survey.tables.values(), survey.shared + survey.counters)
            except TypeError:  # a record has a lock, which only a look at every record finds
                shared = Spelling.first(instance, transient, (), None).shared
                heap = Heap(instance, survey.tables.values(), shared + survey.counters)
            return Version(Spelling.first(heap.root, transient, {*survey.tables}, heap), heap=heap, edits={})
    return Version(Spelling.first(instance, transient, {*survey.tables}, None), instance)


class ObjectState(State):
    """Rules read it as they read any `db`: by the names of the attributes, as JSON."""

    _holds_json = True

    def __init__(self, version: Version, now: datetime.datetime) -> None:
        self._first = self._committed = self._version = version
        self.session, self.now = {}, now

    def __getattr__(self, name: str) -> Any:
        """The tables that a rule reads are made on demand, since most forks only run calls."""
        if name not in ("_tables", "_places", "_own", "_rest"):
            raise AttributeError(name)
        vars(self).update(vars(self._version.view._fork()), now=self.now)
        return vars(self)[name]

    def run(self, work: Callable[[Any], Json]) -> Json:
        """One call, on the object. What it changed stays changed if it fails."""
        old = self._version
        for shared in old.spelling.shared:
            if isinstance(shared, random.Random):
                shared.seed(random.getrandbits(64))  # or an extra read would change every later id
        if old.heap is None or old.edits is None:
            instance = _copied(old.instance, old.spelling)
            try:
                return work(instance)
            finally:
                self._version = Version(old.spelling.of_a_copy(instance), instance)
        with old.heap.lock:
            instance = old.heap.open(old.edits)
            try:
                return work(instance)
            finally:
                self._version = _after(old, old.heap)

    def _fork(self) -> "ObjectState":
        twin = ObjectState(self._version, self.now)
        twin._first, twin._committed = self._first, self._committed
        return twin

    def _commit(self) -> list[Edit]:
        before, self._committed = self._committed, self._version
        return _edits(before, self._version)

    def _edits(self) -> list[Edit]:
        return _edits(self._first, self._version)


def _after(old: Version, heap: Heap) -> Version:
    try:
        changed = heap.close(strict=True)
    except Unwindable:  # the call has stored such a value, so this line of versions goes on by copying
        instance = _copied(heap.root, old.spelling.of_a_copy(heap.root))
        return Version(old.spelling.of_a_copy(instance), instance)
    return Version(old.spelling.after(heap.root, changed), heap=heap, edits=heap.version) if changed else old


def _copied(instance: Any, spelling: Spelling) -> Any:
    return deepcopy(instance, {id(shared): shared for shared in spelling.shared})


def _edits(old: Version, new: Version) -> list[Edit]:
    if old is new:
        return []
    before, after = old.spelling.json, new.spelling.json
    pairs = ((name, before.get(name, MISSING), after.get(name, MISSING)) for name in before | after)
    return [((name,), old, new) for name, old, new in pairs if old != new]
