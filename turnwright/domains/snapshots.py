"""Any Python object as JSON that is the same in every process, whatever cycles it has."""

import io
import logging
import random
import threading
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from math import isfinite
from numbers import Real
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any
from uuid import UUID

from pydantic_core import to_jsonable_python

from turnwright.domains.names import is_id, is_name
from turnwright.schemas.base import Json, to_text

# Forks share these: none holds data, most can't be copied, and dice are seeded anew for each call.
_SHARED = (random.Random, type(threading.Lock()), type(threading.RLock()), ModuleType, logging.Logger, io.TextIOBase)
_CODE = (type, FunctionType, BuiltinFunctionType, MethodType)
_ATOMS = frozenset({str, int, bool, type(None)})
LEFT_OUT = _SHARED + _CODE

Place = tuple[str | int, ...]


class Snapshot:
    """Each object is spelled out once, where it is nearest the top. Elsewhere, its id or name stands for it.

    The attributes in `last` get only what no other has, so that a cursor doesn't take the record that it points at.
    """

    def __init__(self, value: Any, *, private: bool, last: Collection[str] = ()) -> None:
        self.shared: list[Any] = []
        self._private = private
        self._met: dict[int, Any] = {}
        self._sets: list[list[Json]] = []
        self._queue: deque[tuple[Any, Any, Any, tuple[int, ...], Place]] = deque()
        self.json: Json = self._spell(value, (), ())
        entries = [*self._queue]
        for is_last in (False, True):
            self._queue = deque(entry for entry in entries if (entry[1] in last) == is_last)
            while self._queue:
                holder, key, child, around, place = self._queue.popleft()
                holder[key] = self._spell(child, around, place)
            self._after_a_pass()
        for elements in reversed(self._sets):
            elements.sort(key=to_text)

    def _after_a_pass(self) -> None:
        pass

    def _spell(self, value: Any, around: tuple[int, ...], place: Place) -> Json:
        if (identity := id(value)) in around or identity in self._met:
            return stand_in(value)
        spelled: Any
        if isinstance(value, Mapping):
            children = [(key_text(key), child) for key, child in value.items()]
        elif isinstance(value, tuple) and hasattr(value, "_fields"):
            children = [*zip(value._fields, value, strict=True)]
        elif isinstance(value, list | tuple | set | frozenset | deque):
            spelled = [child for child in value if self._is_data(child)]
            self._sets += [spelled] if isinstance(value, set | frozenset) else []
            self._fill_later(spelled, enumerate(spelled), (*around, identity), place)
            return spelled
        elif (fields := attributes(value)) is not None:
            self._met[identity] = value
            children = [(name, child) for name, child in fields.items() if self._private or name[0] != "_"]
        else:
            return _scalar(value)
        spelled = {key: child for key, child in children if self._is_data(child)}
        self._fill_later(spelled, spelled.items(), (*around, identity), place)
        return spelled

    def _fill_later(self, holder: Any, children: Any, around: tuple[int, ...], place: Place) -> None:
        for key, child in children:
            if (kind := type(child)) not in _ATOMS and not (kind is float and isfinite(child)):
                self._queue.append((holder, key, child, around, (*place, key)))

    def _is_data(self, value: Any) -> bool:
        if type(value) in _ATOMS or not isinstance(value, LEFT_OUT):
            return True
        if isinstance(value, _SHARED) and not isinstance(value, io.StringIO):
            self.shared.append(value)
        return False


def attributes(value: Any) -> dict[str, Any] | None:
    """An object's own attributes; None for a single value, such as a date or a Decimal."""
    if isinstance(value, Enum | PurePath | UUID | str | Real) or hasattr(value, "tolist"):
        return None
    slots = _slots(type(value))  # type: ignore[arg-type]
    if not slots and not hasattr(value, "__dict__"):
        return None
    fields = getattr(value, "__dict__", {}) | (getattr(value, "__pydantic_private__", None) or {})
    fields |= {name: getattr(value, name) for name in slots if not name.startswith("__") and hasattr(value, name)}
    return {name: field for name, field in fields.items() if not name.startswith("__")}


@lru_cache(maxsize=1024)
def _slots(kind: type) -> list[str]:
    declared = (vars(base).get("__slots__", ()) for base in kind.__mro__)
    return [name for slots in declared for name in ([slots] if isinstance(slots, str) else slots)]


def stand_in(value: Any) -> Json:
    fields = value if isinstance(value, Mapping) else attributes(value) or {}
    plain = {key: field for key, field in fields.items() if isinstance(key, str) and type(field) in (str, int)}
    names = [key for key in plain if is_id(key)] or [key for key in plain if is_name(key)]
    return plain[names[0]] if names else type(value).__name__


def key_text(key: Any) -> str:
    spelled = key if type(key) is str else Snapshot(key, private=False).json
    return spelled if isinstance(spelled, str) else to_text(spelled)


def _scalar(value: Any) -> Json:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Real) and not isinstance(value, int | float):  # a Fraction, or a library's own number
        return _scalar(float(value))
    with suppress(ValueError):
        # An iterator would be used up by looking at it.
        if not hasattr(value, "__next__"):
            return to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64")
    return type(value).__name__
