"""Verified multi-turn tool-calling conversations from your own tools.

The names in `__all__` are the whole public interface. They load on first use, which keeps the CLI's start quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from turnwright.errors import InputError, TurnwrightError
from turnwright.version import __version__ as __version__

if TYPE_CHECKING:
    from turnwright.api.authoring import check, graph, init, profile
    from turnwright.api.evolving import evolve
    from turnwright.api.exporting import export
    from turnwright.api.generating import generate, preview
    from turnwright.api.publishing import publish
    from turnwright.api.reporting import report
    from turnwright.api.scheduling import schedule
    from turnwright.api.serving import serve
    from turnwright.api.synthesizing import synth
    from turnwright.api.training import evaluate, train
    from turnwright.api.verifying import verify
    from turnwright.domains.domain import Domain
    from turnwright.domains.hints import Actor, Hints
    from turnwright.domains.state import State
    from turnwright.domains.tools import ToolError
    from turnwright.schemas.recipe import Recipe
    from turnwright.verifiers.own.functions import turn_check

__all__ = [
    "Actor",
    "Domain",
    "Hints",
    "InputError",
    "Recipe",
    "State",
    "ToolError",
    "TurnwrightError",
    "check",
    "evaluate",
    "evolve",
    "export",
    "generate",
    "graph",
    "init",
    "preview",
    "profile",
    "publish",
    "report",
    "schedule",
    "serve",
    "synth",
    "train",
    "turn_check",
    "verify",
]

_MODULES = {
    "Actor": "domains.hints",
    "Domain": "domains.domain",
    "Hints": "domains.hints",
    "Recipe": "schemas.recipe",
    "State": "domains.state",
    "ToolError": "domains.tools",
    "check": "api.authoring",
    "evaluate": "api.training",
    "evolve": "api.evolving",
    "export": "api.exporting",
    "generate": "api.generating",
    "graph": "api.authoring",
    "init": "api.authoring",
    "preview": "api.generating",
    "profile": "api.authoring",
    "publish": "api.publishing",
    "report": "api.reporting",
    "schedule": "api.scheduling",
    "serve": "api.serving",
    "synth": "api.synthesizing",
    "train": "api.training",
    "turn_check": "verifiers.own.functions",
    "verify": "api.verifying",
}

if not TYPE_CHECKING:  # hidden, or a type checker would accept any name at all

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'turnwright' has no attribute {name!r}")
        return getattr(import_module(f"turnwright.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
