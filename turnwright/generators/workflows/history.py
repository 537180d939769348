"""Fitting a workflow's run to the requests before it, of which its code knows nothing."""

from collections.abc import Sequence
from itertools import product

from turnwright.domains.glossary import Glossary
from turnwright.domains.paths import values_in
from turnwright.domains.world import World
from turnwright.generators.planning.plan import Run
from turnwright.profiles.tables import Skipped
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Request


def seen_before(earlier: Sequence[Run], world: World, tool: str, arguments: dict[str, Json]) -> Run | None:
    """The write that returned just what this read would, or else the same read from before a write."""
    writes = [run for run in earlier if run.step.effect == "write"]
    if not writes:
        return None
    value = world.fork().call(tool, arguments).value
    reads = [run for run in earlier if _is_call(run, tool, arguments)]
    if any(run.result.value == value for run in reads):
        return None
    echoes = [run for run in writes if run.result.value == value and run.result.records]
    return next(reversed(echoes or reads), None)


def require_news(earlier: Sequence[Run], read: Run) -> None:
    """An agent doesn't look up, by another route, records that are already in view."""
    if not any(_is_call(run, read.step.tool, read.step.arguments) for run in earlier):
        seen = [fields for run in earlier if run.step.effect == "read" for fields in run.result.records]
        shown = read.result.records if seen else []
        if shown and all(any(fields.items() <= other.items() for other in seen) for fields in shown):
            raise Skipped("it reads again what an earlier request showed")


def require_fresh(earlier: Sequence[Run], write: Run, glossary: Glossary) -> None:
    """People do have two parts of a record edited, but nobody has one changed and then asks for it to be cancelled."""
    if any(_is_call(run, write.step.tool, write.step.arguments) for run in earlier):
        raise Skipped("an earlier request made the same call")
    for run in (run for run in earlier if run.result.changes):
        tools = {run.step.tool, write.step.tool}
        are_edits = len(tools) == 2 and all(glossary.tool(name).actions == {"edit"} for name in tools)
        for old, new in product(run.result.changes, write.result.changes):
            depth = 3 if are_edits and min(len(old.path), len(new.path)) > 2 else 2  # a table, a key and a field
            if old.path[:depth] == new.path[:depth]:
                raise Skipped("it changes a record that an earlier request changed")


def require_no_twin(earlier: Sequence[Request], write: Run, facts: Sequence[Json]) -> None:
    """One change may be wanted for two records, but nobody has nearly the same thing made twice."""
    if any(change.op != "add" for change in write.result.changes):
        return
    for request in (one for one in earlier if any(step.tool == write.step.tool for step in one.steps)):
        old, new = {str(fact.value) for fact in request.facts if not fact.personal}, {*map(str, facts)}
        if 2 * len(old & new) > min(len(old), len(new)):
            raise Skipped("it makes nearly what an earlier request made")


def require_no_echo(earlier: Sequence[Request], arguments: dict[str, Json], facts: Sequence[Json]) -> None:
    """Who has just dictated an address says "that one too", and doesn't send the agent to look it up."""
    told = [value for one in earlier for fact in one.facts if not fact.personal for value in values_in(fact.value)]
    if sum(isinstance(value, str) and value in told and value not in facts for value in values_in(arguments)) > 1:
        raise Skipped("it has the agent look up what the user has just said")


def require_named(earlier: Sequence[Run], arguments: dict[str, Json], known: Sequence[Json]) -> None:
    """Nobody describes a record as if it were another, just after having it changed."""
    changed = [change.path[1] for run in earlier for change in run.result.changes if len(change.path) > 1]
    if any(value in changed and value not in known for value in values_in(arguments)):
        raise Skipped("it describes a record that an earlier request changed")


def _is_call(run: Run, tool: str, arguments: dict[str, Json]) -> bool:
    return run.step.effect != "blocked" and (run.step.tool, run.step.arguments) == (tool, arguments)
