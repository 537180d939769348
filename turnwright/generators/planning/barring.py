"""The statuses in which a tool turns a record down, so that the sampler doesn't describe such records in vain."""

from collections import Counter
from contextlib import suppress

from turnwright.domains.remembering import RememberingWorld
from turnwright.domains.tools import Tool
from turnwright.generators.planning.binding import bind
from turnwright.generators.planning.plan import Aim, DeadEnd
from turnwright.generators.planning.stage import Stage
from turnwright.schemas.base import rng_for

TRIALS = 48
REFUSALS = 3  # after reading a status, with no success, before it counts as the cause


class Barred:
    """Found when a tool is first asked about, with its own dice, so the order of asking changes nothing."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._is_in_memory = isinstance(stage.plan(rng_for("barred")).world, RememberingWorld)
        self._statuses: dict[str, frozenset[str]] = {}

    def __call__(self, tool: Tool) -> frozenset[str]:
        if tool.name not in self._statuses:
            node = self._stage.graph.nodes[tool.name]
            is_cheap = self._is_in_memory and node.effect == "write" and not node.after
            self._statuses[tool.name] = self._find(tool) if is_cheap else frozenset()
        return self._statuses[tool.name]

    def _find(self, tool: Tool) -> frozenset[str]:
        rng, starts = rng_for("barred", tool.name), self._stage.suiting(tool.name)
        refused, accepted = Counter[str](), set[str]()
        for trial in range(TRIALS):
            if trial == TRIALS // 4 and not refused:
                break
            plan = self._stage.plan(rng, starts)
            with suppress(DeadEnd):
                arguments = bind(plan, tool, Aim()).arguments
                if plan.world.fork().call(tool.name, arguments).ok:
                    accepted.update(plan.statuses)
                else:
                    read = plan.world.grounds(tool.name, arguments, plan.actor)
                    last = [value for field, value in read if plan.glossary.field(field).has("status")][-1:]
                    refused.update(value for value in last if value in plan.statuses)
        return frozenset(status for status, count in refused.items() if count >= REFUSALS) - accepted
