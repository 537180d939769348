"""What a class's code shows about its transient state: who is logged in, where they are, caches and counters."""

import dis
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from turnwright.domains.code import codes_of
from turnwright.domains.english import words
from turnwright.domains.hints import ToolHints
from turnwright.domains.names import ABOUT_LOGIN, READ_VERBS, verb_of

_LOGIN = re.compile(r"\b(log ?(in|on)|sign ?in|authenticate)\b")
_LOGOUT = re.compile(r"\b(log ?(out|off)|sign ?out)\b")
_SESSION = re.compile(r"(current|working|active) (user|dir|directory|folder|path|session)( id)?|cwd")
_CREDENTIALS = re.compile(r".*\b(sessions?|tokens?|logged in)")
_BOOKKEEPING = re.compile(r".*\b(cache|memo|id counter)|(next|last|generated|used) (\w+ )?ids?")
_PLAIN_READS = frozenset("get list find search fetch".split())
_OUTWARD_VERBS = frozenset("send notify contact email alert".split())


@dataclass
class _Use:
    """The attributes that a method names and assigns, itself or through decorators and other methods."""

    named: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)


class Session:
    def __init__(self, kind: type, methods: Mapping[str, Callable[..., Any]], attributes: list[str]) -> None:
        self._uses = {name: _use_of(kind, method) for name, method in methods.items()}
        self._logins = [name for name in methods if _LOGIN.search(_spaced(name)) and self._opens(name)]
        self._who: set[str] = set()
        for use in map(self._uses.__getitem__, self._logins):
            self._who |= use.assigned | {name for name in use.named if _CREDENTIALS.fullmatch(_spaced(name))}
        self._who = {name for name in self._who if not _BOOKKEEPING.fullmatch(_spaced(name))}
        self._place = {name for name in attributes if _SESSION.fullmatch(_spaced(name))}
        caches = {
            name
            for method, use in self._uses.items()
            for name in use.assigned
            if name[0] == "_" and verb_of(method) in _PLAIN_READS
        }
        bookkeeping = {name for name in attributes if _BOOKKEEPING.fullmatch(_spaced(name))}
        self.transient = tuple(sorted(self._who | self._place | caches | bookkeeping))

    def hints(self, method: str) -> ToolHints:
        use, name = self._uses[method], _spaced(method)
        if method in self._logins:
            return ToolHints(login=True)
        moves = bool(use.assigned & (self._who | self._place)) and self.sets_state(method)
        leaves = bool(_LOGOUT.search(name))
        return ToolHints(
            public=bool(self._logins) and (leaves or bool(ABOUT_LOGIN.search(name)) or not use.named & self._who),
            acts=leaves or moves or verb_of(method) in _OUTWARD_VERBS,
        )

    def sets_state(self, method: str) -> bool:
        ignored = {*self.transient} - self._who - self._place
        return bool(self._uses[method].assigned - ignored) and verb_of(method) not in READ_VERBS

    def _opens(self, method: str) -> bool:
        use = self._uses[method]
        keeps_something = use.assigned or any(_CREDENTIALS.fullmatch(_spaced(name)) for name in use.named)
        return bool(keeps_something) and not READ_VERBS.intersection(words(method))


def _spaced(name: str) -> str:
    return " ".join(words(name))


def _use_of(kind: type, method: Callable[..., Any]) -> _Use:
    use, waiting = _Use(), [method]
    while waiting:
        for code in codes_of(waiting.pop()):
            for before, step in pairwise(dis.get_instructions(code)):
                owner = before.argval[-1] if isinstance(before.argval, tuple) and before.argval else before.argval
                if step.opname == "STORE_ATTR" and owner == "self":
                    use.assigned.add(step.argval)
            for name in {*code.co_names} - use.named:
                use.named.add(name)
                member = inspect.getattr_static(kind, name, None)
                waiting += [getattr(member, "fget", member)] if member else []
    return use
