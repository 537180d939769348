"""All that the host may know of a sandboxed domain, as JSON."""

import inspect
from collections.abc import Sequence

from turnwright.domains.domain import Domain
from turnwright.domains.hints import Hints, ToolHints
from turnwright.domains.values import as_json
from turnwright.domains.world import Result
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Change

PREDICATES = ("is_error", "valid")


def describe(domain: Domain) -> dict[str, Json]:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "returns": tool.returns,
            "hints": _hints(tool.hints),
            "literals": domain.literals(tool.name),
        }
        for tool in domain.tools.values()
    ]
    rules = [
        {
            "name": rule.function.__name__,
            "doc": inspect.getdoc(rule.function),
            "tools": rule.tools,
            "wants": rule.wants,
        }
        for rule in domain.rules
    ]
    return {
        "name": domain.name,
        "scenarios": as_json(domain.scenarios),
        "policy": domain.policy,
        "now": domain.now.isoformat(),
        "actor": domain.actor and domain.actor.model_dump(),
        "parallel": domain.parallel,
        "synthetic": domain.synthetic,
        "hints": _hints(domain.hints),
        "tools": tools,
        "rules": rules,
        "citations": [[one.quote, one.by, one.name] for one in domain.citations],
        "notes": domain.notes,
        "setters": sorted(domain.setters),
        "fingerprint": domain.fingerprint,
    }


def result_to_json(result: Result, since_start: Sequence[Change] | None) -> Json:
    changes = [None if some is None else [one.model_dump() for one in some] for some in (result.changes, since_start)]
    return [result.status, result.value, result.minted, result.moved, result.said, *changes]


def result_from_json(fields: Json) -> tuple[Result, tuple[Change, ...] | None]:
    status, value, minted, moved, said, changes, since_start = fields
    made = tuple(map(Change.model_validate, changes)), tuple(map(tuple, minted))
    result = Result(status, value, *made, moved, None if said is None else str(said))
    return result, None if since_start is None else tuple(map(Change.model_validate, since_start))


def _hints(hints: Hints | ToolHints) -> Json:
    """A predicate stays in the sandbox, so only whether there is one is told."""
    told = {key: bool(value) if key in PREDICATES else value for key, value in hints}
    return as_json(told | hints.model_dump(include={"glossary"}))
