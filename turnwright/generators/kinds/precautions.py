"""Looking at a record before a deed that it could rule out.

An agent can't know beforehand which requests it will have to refuse. If it read the record only in those, the data
would show a choice with no visible cause, and a model would learn never to look. So the fields that decide a tool's
refusals are read before every call of it.
"""

from contextlib import suppress

from turnwright.domains.tools import Tool
from turnwright.domains.world import ANY_RULE
from turnwright.generators.kinds.grounds import reading
from turnwright.generators.kinds.refusing import is_foretold, refusal_of
from turnwright.generators.planning.binding import bind
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan
from turnwright.generators.planning.stage import Stage
from turnwright.schemas.base import rng_for

TRIALS = 48


class Precautions:
    """Found when a tool is first asked about, with its own dice, so the order of asking changes nothing."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._fields: dict[str, frozenset[str]] = {}

    def __call__(self, plan: Plan, bound: Bound) -> list[str]:
        """The reads that had to be added to the plan."""
        if (tool := bound.tool).name not in self._fields:
            self._fields[tool.name] = self._deciding_fields(tool)
        return reading(plan, bound, self._fields[tool.name])

    def _deciding_fields(self, tool: Tool) -> frozenset[str]:
        """Those that its rules read, and those behind a refusal that an agent should see coming before it proposes."""
        stage, fields = self._stage, set[str]()
        node, rng, starts = stage.graph.nodes[tool.name], rng_for("precautions", tool.name), stage.suiting(tool.name)
        is_guarded = tool.hints.confirm or any(rule.covers(tool.name) for rule in stage.domain.rules)
        for _ in range(TRIALS if is_guarded and node.effect in ("write", "action") and not node.after else 0):
            plan = stage.plan(rng, starts)
            with suppress(DeadEnd):
                bound = bind(plan, tool, Aim(silent=True))
                plan.require_possible(bound)
                call = tool.name, bound.arguments, plan.actor
                fields.update(field for field, _ in plan.world.grounds(*call, ANY_RULE))
                if tool.hints.confirm and is_foretold(plan, tool, refusal_of(plan, bound)):
                    fields.update(field for field, _ in plan.world.grounds(*call))
        return frozenset(fields)
