"""The roles that are worth trying for each argument of a tool, best first."""

from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.generators.discovery.probing import JUNK
from turnwright.generators.discovery.trials import Trials
from turnwright.generators.planning.plan import is_empty
from turnwright.generators.planning.roles import COLUMN, candidate_roles
from turnwright.schemas.base import rng_for

SCENARIOS = 12  # whose columns suggest roles


class Options:
    def __init__(self, trials: Trials) -> None:
        self.domain, rng = trials.domain, rng_for("roles")
        count = 1 if len(self.domain.scenarios) == 1 else trials.effort(SCENARIOS, 1)
        plans = [trials.stage.plan(rng) for _ in range(count)]
        self._plans = [*{(plan.scenario, plan.actor): plan for plan in plans}.values()]

    def of(self, tool: Tool, fall_back: bool) -> dict[str, list[str]]:
        return {slot.key: ways for slot in tool.slots if (ways := self.roles(tool, slot, fall_back))}

    def roles(self, tool: Tool, slot: Slot, fall_back: bool) -> list[str]:
        ranked = sorted((candidate_roles(plan, tool, slot, fall_back) for plan in self._plans), key=len, reverse=True)
        roles = [*dict.fromkeys(role for ranking in ranked for role in ranking)]
        if fall_back and self._is_a_search(tool, slot):
            columns = self._plans[0].columns
            roles += [COLUMN + key for key in columns.of_type(slot) if columns.term(key).has("name")]
        return roles

    def _is_a_search(self, tool: Tool, slot: Slot) -> bool:
        """A read that finds nothing for junk: whichever names make it find something are what it searches."""
        if not tool.sounds_like_a_read or slot.type != "string" or [s for s in tool.slots if s.required] != [slot]:
            return False
        if slot.noun:  # its source says which record it names
            return False
        result = self.domain.world().call(tool.name, {str(slot.path[0]): JUNK})
        return not result.ok or is_empty(result.value)
