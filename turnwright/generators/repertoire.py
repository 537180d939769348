"""Which ways of making a request work in a domain, and with which goals."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from turnwright.domains.hints import suggestion
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.generators.kinds.catalog import KINDS, Entry, Way
from turnwright.generators.planning.plan import DeadEnd
from turnwright.generators.planning.requests import Draft
from turnwright.generators.planning.stage import Stage
from turnwright.schemas.base import Kind, rng_for

TRIES = 30  # of a way with one goal
MAX_PROBED = 24  # goals in a row, before a way is given up


class Repertoire:
    """Goals are tried only when they come up. Each trial has its own dice, so the order of asking changes nothing."""

    def __init__(self, stage: Stage, hold_out: Sequence[str] = (), kinds: Mapping[Kind, Entry] = KINDS) -> None:
        self._stage, self._kinds = stage, kinds
        self._held = [_family(entry, stage) for entry in hold_out]
        self._candidates: dict[Way, list[Tool]] = {}
        self._works: dict[tuple[Way, str], bool] = {}
        self._ways: dict[tuple[Kind, bool], list[Way]] = {}

    def ways(self, kind: Kind, for_test: bool) -> list[Way]:
        if (kind, for_test) not in self._ways:
            working = (way for way in self._kinds[kind].ways if any(self.goals(kind, way, 0, for_test)))
            self._ways[kind, for_test] = [*working]
        return self._ways[kind, for_test]

    def goals(self, kind: Kind, way: Way, turn: int, for_test: bool, first: Sequence[str] = ()) -> Iterator[Tool]:
        """Those named `first`, and then the others from the one whose turn it is. This is each tool's quota."""
        tools = self._suited(kind, way)
        if self._held and not for_test:
            tools = [tool for tool in tools if not self.is_held_out(kind, tool.name if way.aimed else "")]
        start = turn % max(len(tools), 1)
        rotated = tools[start:] + tools[:start]
        if first:
            named = [tool for tool in tools if tool.name in first]
            start = turn % max(len(named), 1)
            rotated = named[start:] + named[:start] + [tool for tool in rotated if tool.name not in first]
        return (tool for tool in islice(rotated, None if way.sure else MAX_PROBED) if self._is_proven(way, tool))

    def ways_at(self, kind: Kind, for_test: bool, leads: bool) -> list[Way]:
        """Those for a place that a follow-up does, or doesn't, come after."""
        return [way for way in self.ways(kind, for_test) if (way.leads if leads else not way.only_leads)]

    def leads(self, way: Way, tool: Tool) -> bool:
        """Whether a follow-up can come after a request with this goal."""
        return way.by_workflow or self._stage.graph.nodes[tool.name].leads

    def is_held_out(self, kind: Kind, tool: str) -> bool:
        return any(held_kind in ("", kind) and held_tool in ("", tool) for held_kind, held_tool in self._held)

    def held_out_tools(self, kind: Kind) -> list[str]:
        return [tool for held_kind, tool in self._held if tool and held_kind in ("", kind)]

    def _suited(self, kind: Kind, way: Way) -> list[Tool]:
        if way not in self._candidates:
            tools, nodes = self._stage.domain.tools, self._stage.graph.nodes
            suited = [tools[name] for name, node in nodes.items() if way.suits(node, tools[name])]
            deeds = [tool for tool in suited if nodes[tool.name].effect != "read"]
            suited = deeds if deeds and kind in ("direct", "lookup") and not way.by_workflow else suited
            if len(suited) > MAX_PROBED:  # neighbours in a long list tend to fail alike
                rng_for("goals").shuffle(suited)
            self._candidates[way] = suited if way.aimed else suited[:1]
        return self._candidates[way]

    def _is_proven(self, way: Way, tool: Tool) -> bool:
        if not way.sure and (way, tool.name) not in self._works:
            rng, starts = rng_for("probe", tool.name), self._stage.suiting(tool.name)
            trials = (_makes(way, Draft(self._stage.plan(rng, starts)), tool) for _ in range(TRIES))
            self._works[way, tool.name] = any(trials)
        return way.sure or self._works[way, tool.name]


def _makes(way: Way, draft: Draft, tool: Tool) -> bool:
    with suppress(DeadEnd):
        return bool(way.make(draft, tool))
    return False


def _family(entry: str, stage: Stage) -> tuple[str, str]:
    """A kind and a tool, of which one may be empty."""
    kind, _, tool = entry.rpartition(":") if entry not in KINDS else (entry, "", "")
    for name, known in ((kind, [*map(str, KINDS)]), (tool, [*stage.domain.tools])):
        if (name and name not in known) or not entry:
            raise InputError(f"hold_out names {name!r}, which is no kind or tool.{suggestion(name, known)}")
    return kind, tool
