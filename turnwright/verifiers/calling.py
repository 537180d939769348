"""Running one of the agent's calls, with whatever the task makes happen around it."""

from dataclasses import replace

from turnwright.domains.world import Result
from turnwright.verifiers.arguments import parse_arguments
from turnwright.verifiers.progress import is_step
from turnwright.verifiers.situation import Call, Situation


def with_call(now: Situation, name: str, arguments_text: str) -> Situation:
    """The call runs in `now.world`, so fork that first."""
    return now.but(calls=(*now.calls, _execute(now, name, arguments_text)))


def _execute(now: Situation, name: str, arguments_text: str) -> Call:
    tool = now.tools.get(name)
    arguments, invalid = parse_arguments(tool, arguments_text) if tool else ({}, f"Unknown tool {name!r}.")
    if invalid:
        return Call(name, tool, arguments, Result("refusal", {"error": invalid}), now.position, invalid)
    objections = tuple(now.world.broken_rules(name, arguments, now.task.actor))
    earlier = sum(call.name == name and not call.invalid for call in now.recent_calls)
    for event in (event for event in now.request.events if now.steps[event.step][1].tool == name):
        if event.kind == "fault" and (event.times is None or earlier < event.times):
            fault = Result("refusal", event.result)
            return Call(name, tool, arguments, fault, now.position, objections=objections, met_obstacle=True)
        if event.kind == "change" and not earlier:
            now.world.call(event.tool, event.arguments)
    call = Call(name, tool, arguments, now.world.call(name, arguments), now.position, objections=objections)
    is_blocked = call.result.status == "refusal" and any(
        step.effect == "blocked" and is_step(now, call, step) for step in now.request.steps
    )
    return replace(call, met_obstacle=True) if is_blocked else call
