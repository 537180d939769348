"""A server's state and tools, in the form that a World runs."""

import datetime
from copy import copy
from dataclasses import dataclass

from turnwright.domains.english import plural, singular, words
from turnwright.domains.mcp.fleet import Point
from turnwright.domains.mcp.pool import Pool
from turnwright.domains.mcp.processes import Reply
from turnwright.domains.mcp.texts import structured
from turnwright.domains.mcp.views import data_of
from turnwright.domains.paths import MISSING
from turnwright.domains.state import Edit, State
from turnwright.domains.tools import Tool, ToolError
from turnwright.domains.world import Result
from turnwright.schemas.base import Json

UNSEEN = "(writes)"  # where the state lists the calls whose effect can't be seen


class ServerState(State):
    _keeps_time = True

    def __init__(self, pool: Pool, now: datetime.datetime) -> None:
        super().__init__({}, now)
        self.pool, self.point = pool, pool.start
        self._committed = pool.start

    def _fork(self) -> "ServerState":
        return copy(self)

    def _view(self) -> State:
        return State(data_of(self.point.tree, self.point.view), self.now)

    def _commit(self) -> list[Edit]:
        before, self._committed = self._committed, self.point
        return [] if before is self.point else self._since(before)

    def _edits(self) -> list[Edit]:
        return self._since(self.pool.start)

    def _since(self, before: Point) -> list[Edit]:
        old, new = (
            point.view | {UNSEEN: [{write.name: [write.arguments]} for write in point.unseen]}
            for point in (before, self.point)
        )
        old, new = _differing(old, new)
        return [((name,), old.get(name, MISSING), new.get(name, MISSING)) for name in old | new]


def _differing(old: Json, new: Json) -> tuple[Json, Json]:
    """Without the parts that they share, so that a write costs what it touched."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    pairs = ((key, old.get(key, MISSING), new.get(key, MISSING)) for key in old | new)
    left = {key: _differing(one, other) for key, one, other in pairs if one is not other and one != other}
    return {key: left[key][0] for key in left if key in old}, {key: left[key][1] for key in left if key in new}


@dataclass(frozen=True)
class ServerTool:
    # Part of each run's fingerprint. Change it only when the same reply of a server gives another result.
    VERSION = "35e401f2440a43606ab613a7"

    tool: Tool
    own_name: str
    is_wrapped: bool

    def __call__(self, state: State, arguments: dict[str, Json]) -> Result:
        assert isinstance(state, ServerState)
        if problem := self.tool.argument_problem(arguments):
            raise ToolError(problem)
        defaults = self.tool.with_defaults({})
        given = {key: arguments[key] for key in sorted(arguments) if defaults.get(key, MISSING) != arguments[key]}
        reply, state.point = state.pool.call(state.point, self.own_name, given)
        return self._result(reply)

    def _result(self, reply: Reply) -> Result:
        if reply.status != "success":  # before anything else: an error needn't fit the output schema
            cause = reply.text or reply.structure or "The call failed."
            return Result("crash" if reply.status == "crash" else "refusal", {"error": cause}, said=reply.text or None)
        value = reply.structure
        if self.is_wrapped and isinstance(value, dict) and [*value] == ["result"]:
            value = value["result"]
        if value is not None and not isinstance(value, str):
            return Result("success", value, said=reply.text if reply.blocks == 1 and reply.text else None)
        text = reply.text or value or ""
        return Result("success", self._in_context(structured(text)), said=text or None)

    def _in_context(self, value: Json) -> Json:
        """The tool says what a bare list is of, and that a query's one row is its answer."""
        if isinstance(value, dict) and [*value] == ["current", "results"]:
            thing = singular(words(self.tool.name)[-1])
            return {f"current_{thing}": value["current"], plural(thing): value["results"]}
        if not (isinstance(value, list) and value and all(isinstance(row, dict) for row in value)):
            return value
        if self.tool.hints.says and len(value) == 1:
            return value[0]
        if {"describe", "schema"} & {*words(self.tool.name)} and all({"name", "type"} <= {*row} for row in value):
            parts = "columns" if "table" in words(self.tool.name) else "fields"
            return {parts: [{"name": row["name"], "type": row["type"]} for row in value]}
        return value
