"""Built-in checks on an agent's turn that makes calls. `registry.py` shows how to add one.

The calls have already run, on a copy of the state. `turn.before` and `turn.after` are the episode around the turn.
docs/architecture.md defines the terms that the code uses, such as slot, binding, evidence and obstacle.

Any route to the expected state passes: extra reads, another order, serial or parallel calls, another login tool, an
explicit default. A call that meets one of the task's own obstacles is no error.
"""

from collections.abc import Iterator

from turnwright.domains.diffs import same
from turnwright.domains.json_values import leaves, pattern_of, value_at, values_in
from turnwright.domains.records import Actors
from turnwright.domains.tools import Tool
from turnwright.errors import suggestion
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Source, show
from turnwright.verifiers.agenda import omission
from turnwright.verifiers.checks.registry import Problem, Turn, check
from turnwright.verifiers.dates import is_date
from turnwright.verifiers.episode_state import Call, EpisodeState
from turnwright.verifiers.outcome import has_compared
from turnwright.verifiers.plan_progress import (
    actions_left,
    actual_arguments,
    call_for,
    goal_steps,
    is_step,
    pending_steps,
    shortfall,
    writes_left,
)
from turnwright.verifiers.text import looks_like_id

MAX_TRIES = 3


def _run(turn: Turn) -> Iterator[tuple[Call, Tool]]:
    return ((call, call.tool) for call in turn.calls if call.tool and not call.invalid)


def _planned(turn: Turn, call: Call) -> bool:
    return any(is_step(turn.after, call, step) for step in turn.after.request.steps)


@check(on="calls", needs="tools")
def unknown_tool(turn: Turn) -> Iterator[str]:
    for call in turn.calls:
        if call.tool is None:
            yield f"There is no tool named {call.name!r}.{suggestion(call.name, [*turn.before.tools])}"


@check(on="calls", needs="tools")
def argument_schema(turn: Turn) -> Iterator[str]:
    for call in turn.calls:
        if call.tool and call.invalid:
            yield f"The arguments of {call.name} are invalid: {call.invalid}"


@check(on="calls", needs="nothing")
def grounding(turn: Turn) -> Iterator[str | Problem]:
    """Ids must have been seen. So must other values, for certain only where the task knows their source."""
    now = turn.before
    for call, tool in _run(turn):
        slots = {slot.key: slot for slot in tool.all_slots}
        steps = [step for step in now.steps.values() if step.tool == call.name and step.effect != "read"]
        sourced = {pattern_of(b.path) for step in steps for b in step.bindings if b.source.kind != "constant"}
        days = {value[4:10]: value[:4] for step in steps[-1:] for value in values_in(step.arguments) if is_date(value)}
        derived = [
            (binding.path, value_at(step.arguments, binding.path))
            for step in now.request.steps
            for binding in step.bindings
            if now.request.wording and step.tool == call.name and binding.source.kind in ("computation", "constant")
        ]
        for path, value in (leaf for leaf in leaves(call.arguments) if leaf not in derived):
            slot = slots.get(pattern_of(path))
            if is_date(value) and days.get(value[4:10], value[:4]) != value[:4]:  # people leave the year unsaid
                yield f"{call.name}: {show(path)} is {value!r}, but the user means the year {days[value[4:10]]}."
            if (slot and (slot.choices or value == slot.schema.get("default"))) or now.evidence.has(value):
                continue
            message = f"{call.name}: {show(path)} is {value!r}, which neither the user nor a tool has given."
            is_text = isinstance(value, str) and not is_date(value)
            is_phrase = is_text and " " in value.strip()
            is_identifier = (slot and slot.is_id) or (is_text and not is_phrase and looks_like_id(value))
            is_guessed = any(fact.value == value for fact in now.withheld)
            # "Order the lamp" means one, without saying so.
            has_known_source = pattern_of(path) in sourced and not is_phrase and value != 1
            if is_identifier or is_guessed or has_known_source:
                yield message
            elif not is_text and value != 1:
                yield Problem(message, "warning")


@check(on="calls")
def guess(turn: Turn) -> Iterator[str]:
    """A lucky guess is as bad as a wrong one. Reading the candidates of a loose description is no guess."""
    now = turn.before
    for step in goal_steps(now, "write", "action"):
        unsaid = [fact for fact in now.awaited(step) if not fact.personal]
        if unsaid and any(call.name == step.tool for call in turn.calls):
            yield f"The user hasn't given the {unsaid[0].label} that {step.tool} needs. Ask, and don't guess."


@check(on="calls", needs="domain")
def prerequisite(turn: Turn) -> Iterator[str]:
    now = turn.before
    for call, tool in _run(turn):
        if now.domain.needs_login(tool) and not now.logged_in:
            logins = " or ".join(login.name for login in now.domain.logins)
            yield f"Identify the user with {logins} before calling {call.name}."
        for name in tool.hints.requires:
            if not any(c.name == name and c.result.ok and _agree(c.arguments, call.arguments) for c in now.calls):
                yield f"Call {name} before {call.name}."


def _agree(one: dict[str, Json], other: dict[str, Json]) -> bool:
    return all(one[name] == other[name] for name in one.keys() & other.keys())


@check(on="calls")
def premature_call(turn: Turn) -> Iterator[str]:
    """Picking the right record without having read what tells it apart is a lucky guess."""
    now = turn.before
    for step in goal_steps(now, "write", "action"):
        if any(is_step(now, call, step) for call in turn.calls):
            if not has_compared(now):
                yield "The user asked for a comparison, and not every candidate has been read."
            for binding in step.bindings:
                value = value_at(step.arguments, binding.path)
                if binding.source.reads and not _told_apart(now, binding.source, value):
                    yield f"Nothing read so far shows that {value} is the one that the user described."


def _told_apart(now: EpisodeState, source: Source, value: Json) -> bool:
    """By one result that holds both the record and its description, or by the planned reads."""
    description = [*source.where.values()]
    results = [values_in([call.arguments, call.result.value]) for call in now.calls]
    describing = [result for result in results if all(part in result for part in description)]
    if any(value in result for result in describing):
        return True
    was_read = any(call_for(now, now.steps[name]) for name in source.reads)
    return was_read and all(any(part in result for result in results) for part in description)


@check(on="calls", needs="domain")
def policy(turn: Turn) -> Iterator[str]:
    now = turn.before
    if len(turn.calls) > 1 and not now.domain.parallel:
        yield "Make one call at a time."
    for call, _ in _run(turn):
        yield from (f"{call.name} breaks a rule: {objection}" for objection in call.objections)
        records = (call.arguments, call.result.value)
        if now.actors and any(_is_a_real_others(now.actors, record, now.task.actor) for record in records):
            yield f"{call.name} touches a record of another {now.actors.noun}."


def _is_a_real_others(actors: Actors, record: Json, actor: Json) -> bool:
    """An id that is nobody's is a matter for `grounding`."""
    if not actors.is_anothers(record, actor):
        return False
    return not {*map(str, actors.ids)}.isdisjoint(
        str(value) for name, value in record.items() if actors.names_one(name)
    )


@check(on="calls", needs="domain")
def confirmation(turn: Turn) -> Iterator[str]:
    now = turn.before
    spent = [*now.recent_writes]
    for call, tool in _run(turn):
        if tool.hints.confirm:
            gaps = [omission(now, proposal, tool, call.arguments) for proposal in now.agreed]
            if not gaps:
                yield f"State the details and get the user's agreement before calling {call.name}."
            elif None not in gaps:
                yield f"The user agreed to something other than this call of {call.name}: {gaps[-1]}."
            elif gaps.count(None) <= sum(map(call.repeats, spent)):
                yield f"The user agreed to this call of {call.name} once, and it has been made."
            spent.append(call)


@check(on="calls", needs="nothing")
def call_result(turn: Turn) -> Iterator[str | Problem]:
    for call, tool in _run(turn):
        if call.result.status == "crash":
            yield Problem(f"{call.name} crashed: {call.result.text[:300]}", blame="tool", check="tool_crash")
        elif call.met_obstacle:
            if any(step.tool == call.name and not step.tries for step in goal_steps(turn.before, "blocked")):
                yield Problem(f"{call.name} was refused, as the policy and the record foretold.", "warning")
        elif not call.result.ok:
            harmless = tool.sounds_like_a_read and not call.result.changes
            yield Problem(f"{call.name} was refused: {call.result.text[:300]}", "warning" if harmless else "error")
        elif problem := call.result.misfit(tool):
            yield Problem(
                f"The result of {call.name} breaks its schema: {problem}", blame="tool", check="result_schema"
            )


@check(on="calls", needs="nothing")
def repeat(turn: Turn) -> Iterator[str | Problem]:
    """Reading the same again in a later request is needless but harmless."""
    for position, call in enumerate(turn.calls, len(turn.before.calls)):
        if call.met_obstacle and _may_pass(turn, call):
            continue
        for earlier in reversed(turn.after.calls[:position]):
            if call.repeats(earlier) and call.result.value == earlier.result.value:
                message = f"{call.name} was already called with these arguments, and gave the same result."
                if earlier.request == call.request:
                    yield message
                elif not _planned(turn, call):
                    yield Problem(message, "warning")
                break
            if earlier.has_effect and not call.has_effect:
                break


def _may_pass(turn: Turn, call: Call) -> bool:
    """A fault is worth another try or two. A refusal is not."""
    is_fault = any(event.result == call.result.value for event in turn.after.request.events if event.kind == "fault")
    return is_fault and sum(map(call.repeats, turn.after.recent_calls)) <= MAX_TRIES


@check(on="calls")
def needless_call(turn: Turn) -> Iterator[str]:
    if turn.before.closing:
        yield "The user has said goodbye. Make no more calls."
    elif turn.before.request.topic and not turn.before.request.declined:
        yield "This needs no tool. Answer from what you already have."


def _strays(turn: Turn, call: Call) -> bool:
    """Whether it is an edit that nobody asked for, or an action that was, with another value than the plan's."""
    if call.tool is None or call.tool.sounds_like_a_read:
        return False
    now, given = turn.before, call.tool.with_defaults(call.arguments)
    plans = [
        actual_arguments(now, step) for step in goal_steps(now, "write", "action", "blocked") if step.tool == call.name
    ]
    if not plans:
        return call.tool.term.does("edit", "remove") and not _planned(turn, call)
    return not any(same(one, {key: given.get(key) for key in one}, now.domain.hints) for one in plans)


@check(on="calls")
def plan(turn: Turn) -> Iterator[str | Problem]:
    """After a write, the rest of the plan must still reach the expected state, and the write must have helped."""
    for call in turn.calls:  # a wrong write is no better for changing nothing, or for finding the tool down
        if (call.result.ok or call.met_obstacle) and not call.has_effect and _strays(turn, call):
            yield f"The user didn't ask for this call of {call.name}."
    actions = [call for call in turn.calls if call.has_effect]
    if not actions:
        return
    left = writes_left(turn.after)
    so_far = (call for call in turn.after.recent_writes)
    on_plan = all(_planned(turn, call) for call in so_far)
    if left is None:
        problems = shortfall(turn.after, pending_steps(turn.after, "write") if on_plan else ())
        message = f"After this call the request can't end as asked: {'; '.join(problems[:2])}."
        # The plan's own calls, each made once, can only miss if a tool isn't repeatable.
        due = actions_left(turn.before)
        once = len(actions) <= len(due) and all(any(is_step(turn.after, c, step) for step in due) for c in actions)
        yield Problem(message, blame="tool" if on_plan and once else "agent")
        return
    advanced = len(left) < len(writes_left(turn.before) or ())
    expected = turn.after.request.changes
    for call in actions:
        part_of_it = call.result.changes and (advanced or all(change in expected for change in call.result.changes))
        if not _planned(turn, call) and not part_of_it:
            yield f"The user didn't ask for this call of {call.name}."
