"""A task's structure, without its records and wording."""

from collections.abc import Sequence

from turnwright.schemas.results import Outline
from turnwright.schemas.tasks import Request


def edge_name(source: str, target: str, parameter: str | int) -> str:
    return f"{source} > {target}.{parameter}"


def edges_of(requests: Sequence[Request]) -> list[list[str]]:
    """For each request, the edge behind each planned argument that comes from a result."""
    tools = {step.id: step.tool for request in requests for step in request.steps}
    return [
        [
            edge_name(tools[binding.source.step], step.tool, binding.path[0])
            for step in request.steps
            for binding in step.bindings
            if binding.source.step and binding.source.step in tools
        ]
        for request in requests
    ]


def outlines(requests: Sequence[Request]) -> list[Outline]:
    tools = {step.id: step.tool for request in requests for step in request.steps}
    return [
        Outline(
            kind=request.kind,
            goal=tools[request.goals[0].step] if request.goals else "",
            tools=tuple(dict.fromkeys(step.tool for step in request.steps)),
            edges=tuple(dict.fromkeys(edges)),
            amends=request.amends,
        )
        for request, edges in zip(requests, edges_of(requests), strict=True)
    ]
