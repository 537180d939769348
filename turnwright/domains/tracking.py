"""Dicts and lists that note which of their records they hand out, so that only those are checked after a call."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, ItemsView, Iterator, ValuesView
from copy import copy
from typing import Any


class Tracked:
    """Mixed into a built-in container. A copy or a pickle of one is the plain container."""

    plain: Any
    handed_out: list[Any]
    is_edited = False

    def __new__(cls, *_: Any, **__: Any) -> Any:
        made = cls.plain.__new__(cls)
        made.handed_out = []
        return made

    def __reduce_ex__(self, _: Any) -> Any:
        if isinstance(self, list):
            return list, (), None, iter(self)
        assert isinstance(self, dict)
        return (
            self.plain,
            (self.default_factory,) if isinstance(self, defaultdict) else (),
            None,
            None,
            iter(self.items()),
        )

    def __copy__(self) -> Any:
        return self.copy()  # type: ignore[attr-defined]


class _Values(ValuesView[Any]):
    _mapping: Any

    def __iter__(self) -> Iterator[Any]:
        return _noting(self._mapping, self._mapping.plain.values(self._mapping))

    def __reversed__(self) -> Iterator[Any]:
        return _noting(self._mapping, reversed(self._mapping.plain.values(self._mapping)))


class _Items(ItemsView[Any, Any]):
    _mapping: Any

    def __iter__(self) -> Iterator[Any]:
        return zip(self._mapping, self._mapping.values(), strict=True)

    def __reversed__(self) -> Iterator[Any]:
        return zip(reversed(self._mapping), reversed(self._mapping.values()), strict=True)


def _noting(container: Tracked, records: Any) -> Iterator[Any]:
    for record in records:
        container.handed_out.append(record)
        yield record


def _giving(method: Callable[..., Any]) -> Callable[..., Any]:
    def give(self: Tracked, /, *arguments: Any) -> Any:
        self.handed_out.append(found := method(self, *arguments))
        return found

    return give


def _giving_all(method: Callable[..., Any]) -> Callable[..., Any]:
    def give_all(self: Any, /, *arguments: Any, **named: Any) -> Any:
        self.handed_out += list.copy(self) if isinstance(self, list) else dict.values(self)
        return method(self, *arguments, **named)

    return give_all


def _editing(method: Callable[..., Any]) -> Callable[..., Any]:
    def edit(self: Tracked, /, *arguments: Any, **named: Any) -> Any:
        self.is_edited = True
        self.handed_out.append(found := method(self, *arguments, **named))
        return found

    return edit


def _tracked_dict(plain: Any) -> type:
    edits = "__setitem__ __delitem__ __ior__ clear pop popitem setdefault update move_to_end".split()
    members = {name: _editing(getattr(plain, name)) for name in edits if hasattr(plain, name)}
    members |= {name: _giving(getattr(plain, name)) for name in ("__getitem__", "get")}
    members |= {name: _giving_all(getattr(plain, name)) for name in ("__or__", "__ror__")}
    members |= {
        "__iter__": lambda self: plain.__iter__(self),  # or `dict(...)` and `{**...}` would read it directly
        "values": lambda self: _Values(self),
        "items": lambda self: _Items(self),
        "copy": lambda self: _filled(plain(*self.__reduce_ex__(4)[1]), self.items()),
    }
    return type(plain.__name__, (Tracked, plain), members | {"plain": plain})


def _filled(mapping: Any, items: Any) -> Any:
    mapping.update(items)
    return mapping


def _element(self: Any, at: Any) -> Any:
    found = list.__getitem__(self, at)
    self.handed_out += found if isinstance(at, slice) else [found]
    return found


def _tracked_list() -> type:
    """Its edits aren't noted: `heapq` makes them behind a subclass's back, so its elements are always compared."""
    members = {name: _giving_all(getattr(list, name)) for name in "copy sort __add__ __mul__ __rmul__".split()}
    members |= {
        "pop": _giving(list.pop),
        "__getitem__": _element,
        "__iter__": lambda self: _noting(self, list.__iter__(self)),
        "__reversed__": lambda self: _noting(self, list.__reversed__(self)),
        "__radd__": _giving_all(lambda *_: NotImplemented),
    }
    return type("list", (Tracked, list), members | {"plain": list})


TRACKED: dict[type, Any] = {plain: _tracked_dict(plain) for plain in (dict, defaultdict, OrderedDict)}
TRACKED[list] = _tracked_list()


def empty_twin(container: Any) -> Any:
    twin = TRACKED[type(container)]()
    if isinstance(container, defaultdict):
        twin.default_factory = copy(container.default_factory)
    return twin
