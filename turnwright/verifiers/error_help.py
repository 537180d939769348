"""What a failed call's result adds in a task with `helpful_errors`: how to put it right, but never a value.

It follows from the task and the conversation alone, so such rows replay like any other.
"""

from collections.abc import Iterator

from turnwright.domains.hints import suggestion
from turnwright.domains.paths import leaves, pattern_of, show
from turnwright.domains.tools import Tool
from turnwright.schemas.base import to_text
from turnwright.verifiers.situation import Call, Situation

NAMES_LISTED = 12


def result_text(now: Situation, call: Call) -> str:
    """What the agent is shown. An obstacle is the task's own, and is left for the agent to work out."""
    result = call.result
    if not now.task.helpful_errors or result.status != "refusal" or call.met_obstacle:
        return result.text
    advice = " ".join(dict.fromkeys(_advice(now, call)))
    if result.said is not None or not isinstance(result.value, dict) or "help" in result.value:
        return f"{result.text}\nHelp: {advice}"
    return to_text(result.value | {"help": advice})


def _advice(now: Situation, call: Call) -> Iterator[str]:
    if call.tool is None:
        # Among all the tools, the nearest name to lookup_order can be place_order.
        planned = [step.tool for step in now.request.steps if step.tool in now.tools]
        yield suggestion(call.name, planned).strip() or f"The tools include {', '.join([*now.tools][:NAMES_LISTED])}."
    elif call.invalid:
        yield _signature(call.tool)
    else:
        causes = [*_missing_calls(now, call.tool), *_unseen_ids(now, call, call.tool), *call.objections]
        yield from causes or ["Check the arguments against what the user said and what the tools returned."]


def _signature(tool: Tool) -> str:
    described = []
    for slot in tool.slots:
        choices = " or ".join(map(to_text, slot.choices[:NAMES_LISTED]))
        notes = filter(None, (choices or slot.type, "" if slot.required else "optional"))
        described.append(f"{slot.key} ({', '.join(notes) or 'any value'})")
    return f"{tool.name} takes {', '.join(described) or 'no arguments'}."


def _missing_calls(now: Situation, tool: Tool) -> Iterator[str]:
    if now.domain.needs_login(tool) and not now.logged_in:
        yield f"Identify the user first, with {' or '.join(login.name for login in now.domain.logins)}."
    done = {call.name for call in now.calls if call.result.ok}
    yield from (f"Call {name} first." for name in tool.hints.requires if name not in done)


def _unseen_ids(now: Situation, call: Call, tool: Tool) -> Iterator[str]:
    ids = {slot.key for slot in tool.all_slots if slot.is_id}
    steps = (step for _, step in now.steps.values() if step.tool == tool.name)
    sources = {pattern_of(binding.path): binding.source.step for step in steps for binding in step.bindings}
    for path, value in leaves(call.arguments):
        if pattern_of(path) in ids and not now.evidence.has(value):
            source = sources.get(pattern_of(path))
            place = f"the result of {now.steps[source][1].tool}" if source else "the user's words or a tool's result"
            yield f"Copy {show(path)} exactly from {place}."
