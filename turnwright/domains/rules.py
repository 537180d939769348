"""The executable part of a policy."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from turnwright.domains.state import NotFound, State
from turnwright.errors import InputError
from turnwright.schemas.base import Json

CONTEXT = ("actor", "tool")


@dataclass(frozen=True)
class Rule:
    """`function(db, ...)` takes by name the arguments it needs, or `actor` or `tool`, and returns an objection."""

    function: Callable[..., str | None]
    tools: tuple[str, ...]
    runs_anywhere: ClassVar[bool] = (
        False  # whether it is safe to run apart from the domain's code, on a copy of the data
    )

    @cached_property
    def wants(self) -> list[str]:
        return [*inspect.signature(self.function).parameters][1:]

    def covers(self, tool: str) -> bool:
        return not self.tools or tool in self.tools

    def judge(self, state: State, tool: str, arguments: dict[str, Json], actor: Json) -> str | None:
        known = {"actor": actor, "tool": tool} | arguments
        if not all(name in known for name in self.wants):
            return None
        try:
            verdict: object = self.function(state, **{name: known[name] for name in self.wants})
        except NotFound:
            return None  # the tool will refuse the call itself
        except Exception as error:
            raise InputError(f"The rule {self.function.__name__} crashed on {tool}({arguments}): {error!r}") from None
        if verdict is not None and not isinstance(verdict, str):
            raise InputError(f"The rule {self.function.__name__} must return a message or None, not {verdict!r}.")
        return verdict


def presented(function: Callable[..., Any], name: str, doc: str | None, wants: Sequence[str]) -> Callable[..., Any]:
    """A function that is made at run time, with the name and parameters that a `Rule` reads from it."""
    function.__name__, function.__doc__ = name, doc
    parameters = [inspect.Parameter(one, inspect.Parameter.KEYWORD_ONLY) for one in ("_", *wants)]
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function
