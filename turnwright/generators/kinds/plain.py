"""Requests that are served just as they are put."""

from turnwright.domains.tools import Tool
from turnwright.generators.planning.requests import Draft, begin, bind_picked, carry_out, extend
from turnwright.schemas.base import Kind


def single(kind: Kind, draft: Draft, tool: Tool) -> Draft:
    return extend(draft, kind, [tool])


def compared(draft: Draft, tool: Tool) -> Draft:
    draft, plan = begin(draft, tool)
    return carry_out(draft, plan, "compare", [bind_picked(draft, plan, tool, "compare")])


def together(draft: Draft, tool: Tool) -> Draft:
    """Mostly one tool on several records; sometimes two tools that both read, or that are confirmed alike."""
    plan = draft.plan
    if plan.rng.random() < 0.3:
        reads = plan.graph.nodes[tool.name].effect == "read"
        partners = [
            other
            for node in plan.graph.nodes.values()
            if ("question" if reads else "direct") in node.kinds and (node.effect == "read") == reads
            if (other := plan.domain.tools[node.name]) is not tool and other.hints.confirm == tool.hints.confirm
        ]
        if partners:
            return extend(draft, "parallel", [tool, plan.rng.choice(partners)])
    return extend(draft, "parallel", [tool] * (3 if plan.rng.random() < 0.12 and len(tool.slots) < 3 else 2))
