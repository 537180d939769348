"""Next-call accuracy: a model sees a benchmark's case up to one of its gold calls, and must make that call.

The history holds the gold calls, one a turn, with their real results. Only the first call of a reply is judged. It is
`right` if it is a gold call that the request still needs, with defaults filled in and lists in any order, and if
making it now, before the others, leaves their results and the final state as they were. So the order of independent
calls doesn't matter. Nothing else counts as right, or one harmless read would pass every step:

    arguments   a tool that is still needed, with other arguments or too early
    extra       another call that works and spoils nothing, such as a sensible read
    other       any other call
    no_call     prose, such as a question or a request for confirmation, or a call that can't be read
"""

import asyncio
import hashlib
import json
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from turnwright.models.chat import Prompt
from turnwright.models.roles import open_models
from turnwright.schemas.messages import Function, Message, ToolCall, call_id
from turnwright.schemas.recipe import Recipe

VERDICTS = ("right", "arguments", "extra", "other", "no_call")
CLOSING = Message(role="assistant", content="Done.")  # the benchmarks have no gold prose to end a turn with
AGREEMENT = Message(role="assistant", content="Shall I go ahead?"), Message(role="user", content="Yes, go ahead.")
FEWEST_REPLY_TOKENS = 64


class Call(NamedTuple):
    name: str
    arguments: dict


class Played(NamedTuple):
    results: list[str]
    state: object
    failed: list[bool]


@dataclass(frozen=True)
class Case:
    id: str
    tools: list[dict]
    requests: list[tuple[str, list[Call]]]  # what the user says, and the gold calls that serve it
    play: Callable[[Sequence[Call]], Played]  # from the case's first state
    defaults: dict[str, dict] = field(default_factory=dict)  # by tool
    system: str = ""
    ordered: tuple[str, ...] = ()  # tools that no later call may overtake
    agreed: tuple[str, ...] = ()  # tools whose gold calls follow the user's yes

    def plain(self, call: Call) -> Call:
        given = self.defaults.get(call.name, {}) | call.arguments
        return Call(call.name, {key: _unordered(value) for key, value in given.items()})


def _unordered(value):
    is_flat = isinstance(value, list) and not any(isinstance(one, list | dict) for one in value)
    return Counter(value) if is_flat else value


@dataclass(frozen=True)
class Step:
    case: Case
    messages: tuple[Message, ...]
    made: list[Call]
    needed: list[Call]  # by the current request

    @property
    def id(self) -> str:
        return f"{self.case.id}/{len(self.made)}"

    @property
    def follows(self) -> str:
        last = self.messages[-1]
        return "a yes" if last is AGREEMENT[-1] else "a request" if last.role == "user" else "a result"

    @property
    def prompt(self) -> Prompt:
        """The cap leaves room for the gold call, since no JSON here has fewer than two characters a token."""
        cap = max(FEWEST_REPLY_TOKENS, *(len(json.dumps(call)) // 2 + 16 for call in self.needed))
        return Prompt(self.messages, self.case.tools, temperature=0, max_tokens=cap)

    def verdict(self, call: Call | None) -> str:
        if not call:
            return "no_call"
        if call.name not in (tool["function"]["name"] for tool in self.case.tools):
            return "other"
        now, gold = len(self.made), self.case.play(self.made + self.needed)

        def played(others: list[Call], results: list[str]) -> Played | None:
            own = self.case.play([*self.made, call, *others])
            return own if own.state == gold.state and own.results[-len(results) :] == results else None

        results, is_overtaking = gold.results[now:], False
        for place, needed in enumerate(self.needed):
            if self.case.plain(needed) == self.case.plain(call) and not is_overtaking:
                others = self.needed[:place] + self.needed[place + 1 :]
                if played(others, [results[place], *results[:place], *results[place + 1 :]]):
                    return "right"
            is_overtaking |= needed.name in self.case.ordered
        if any(needed.name == call.name for needed in self.needed):
            return "arguments"
        return "extra" if (own := played(self.needed, results)) and not own.failed[now] else "other"


def in_split(cases: list[Case], split: str, test_cases: int) -> list[Case]:
    """In the order of their ids' hashes, the first are the test split and the rest are for validation."""
    ordered = sorted(cases, key=lambda case: hashlib.sha256(case.id.encode()).digest())
    return ordered[:test_cases] if split == "test" else ordered[test_cases:]


def steps_of(cases: list[Case]) -> list[Step]:
    """Those that share a prefix are neighbours, so that it is still cached."""
    steps = []
    for case in sorted(cases, key=lambda case: json.dumps(case.tools)):
        gold = [call for _, calls in case.requests for call in calls]
        results, done = case.play(gold).results, 0
        messages = [Message(role="system", content=case.system)] if case.system else []
        for text, calls in case.requests:
            messages.append(Message(role="user", content=text))
            for place, call in enumerate(calls):
                messages += AGREEMENT if call.name in case.agreed else ()
                steps.append(Step(case, tuple(messages), gold[:done], calls[place:]))
                messages += exchange(call, results[done], call_id(case.id, done))
                done += 1
            messages.append(CLOSING)
    return steps


def exchange(call: Call, result: str, key: str) -> tuple[Message, Message]:
    made = ToolCall(id=key, function=Function(name=call.name, arguments=json.dumps(call.arguments)))
    answer = Message(role="tool", content=result, tool_call_id=key, name=call.name)
    return Message(role="assistant", tool_calls=(made,)), answer


def verdicts_of(steps: list[Step], models: dict[str, Path | str], folder: Path) -> dict[str, list[str]]:
    return {name: verdicts(steps, model, folder / f"steps-{name}.jsonl") for name, model in models.items()}


def verdicts(steps: list[Step], model: Path | str, out: Path) -> list[str]:
    """Each reply is kept in `out` as it comes, so a stopped scoring resumes. Kept replies are judged afresh."""
    out.touch()
    done = {row["id"] for row in json_lines(out)}
    if left := [step for step in steps if step.id not in done]:
        asyncio.run(_answer(left, str(model), out))
    calls = {row["id"]: row["calls"] for row in json_lines(out)}
    return [step.verdict(_first_call(calls[step.id])) for step in steps]


async def _answer(steps: list[Step], model: str, out: Path) -> None:
    async def answer(agent, step: Step) -> None:
        reply = await agent.chat(step.prompt)
        if not reply.usage.calls:  # not the model's failure, so it must not be kept as one
            raise SystemExit(f"{step.id}: {reply.fault}")
        calls = [call.function.model_dump() for call in reply.message.tool_calls]
        request = [one.content for one in step.messages if one.role == "user" and one is not AGREEMENT[-1]][-1]
        row = {"id": step.id, "request": request, "gold": step.needed, "calls": calls, "prose": reply.message.content}
        with out.open("a") as file:
            print(json.dumps(row | {"fault": reply.fault, "usage": reply.usage.model_dump()}), file=file)

    recipe = Recipe(domain="none", model=model, agent="free", user="scripted")
    async with open_models(recipe) as models:
        await asyncio.gather(*(answer(models.agent, step) for step in steps))


def _first_call(calls: list[dict]) -> Call | None:
    try:
        return Call(calls[0]["name"], {**json.loads(calls[0]["arguments"])})
    except (IndexError, ValueError, TypeError):
        return None


def json_lines(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def clustered_interval(changes: Sequence[int], cases: Sequence[str]) -> tuple[float, float]:
    """95%, for the mean paired change of a step. A case's steps aren't independent, so the error is cluster-robust.

    As in `scores.interval`, an imagined gain and an imagined loss keep it honest when few steps change.
    """
    from scipy.stats import t

    clusters = defaultdict(list, {"imagined gain": [1], "imagined loss": [-1]})
    for change, case in zip(changes, cases, strict=True):
        clusters[case].append(change)
    count, size = len(clusters), len(changes) + 2
    centre = sum(changes) / size
    squares = sum((sum(one) - centre * len(one)) ** 2 for one in clusters.values())
    half = t.ppf(0.975, count - 1) * sqrt(squares * count / (count - 1)) / size
    return max(centre - half, -1), min(centre + half, 1)


def print_comparison(steps: list[Step], found: dict[str, list[str]]) -> None:
    """Each model's verdicts, and the first model's change from each of the others."""
    for name, own in found.items():
        print(f"{name}:", ", ".join(f"{verdict} {own.count(verdict)}" for verdict in VERDICTS))
    (first, new), *others = found.items()
    parts = {"all": {step.follows for step in steps}} | {f"after {step.follows}": {step.follows} for step in steps}
    for name, old in others:
        for part, following in parts.items():
            rows = [row for row in zip(steps, old, new, strict=True) if row[0].follows in following]
            before, after = ([row[side] == "right" for row in rows] for side in (1, 2))
            changes, cases = [b - a for a, b in zip(before, after, strict=True)], [row[0].case.id for row in rows]
            low, high = clustered_interval(changes, cases)
            print(
                f"{name} to {first}, {part}, {len(rows)} steps of {len({*cases})} cases: "
                f"{fmean(before):.1%} to {fmean(after):.1%}, {fmean(changes):+.1%} ({low:+.1%} to {high:+.1%})",
                flush=True,
            )


def print_stand_ins(steps: list[Step]) -> None:
    """The verdicts of stand-ins that know the gold calls, and of some that are wrong on purpose."""

    def altered(step: Step) -> Call | None:
        name, arguments = step.needed[0]
        return Call(name, {key: _another(value) for key, value in arguments.items()} or {"unknown": 1})

    def unneeded(step: Step) -> Call:
        names = [tool["function"]["name"] for tool in step.case.tools]
        return Call(next(name for name in names if name not in dict(step.needed)), step.needed[0].arguments)

    stand_ins = {
        "the gold call": lambda step: step.needed[0],
        "other values": altered,
        "another tool": unneeded,
        "only talk": lambda step: None,
        "the previous call again": lambda step: step.made[-1] if step.made else None,
        "the request's last call": lambda step: step.needed[-1],
    }
    for name, reply in stand_ins.items():
        print(f"{name}, {len(steps)} steps: {dict(Counter(step.verdict(reply(step)) for step in steps))}", flush=True)


def _another(value):
    if isinstance(value, list):
        return [*map(_another, value)]
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int | float) else f"other {value}"


def print_tokens(steps: list[Step], model: str) -> None:
    from transformers import AutoTokenizer

    from turnwright.models.chat_template import ChatTemplate

    template = ChatTemplate(model, tokenizer := AutoTokenizer.from_pretrained(model))
    prompts = sorted(template.encode(step.prompt) for step in steps)
    new = sum(len(two) - sum(takewhile(bool, map(operator.eq, one, two))) for one, two in pairwise([[], *prompts]))
    gold = [len(tokenizer.encode(json.dumps(step.needed[0]._asdict()))) for step in steps]
    lengths, caps = [*map(len, prompts)], [step.prompt.max_tokens for step in steps]
    print(f"{len(steps)} steps of {len({step.case.id for step in steps})} cases")
    print(f"Prompts: {sum(lengths):,} tokens, {new:,} once prefixes are shared; the longest has {max(lengths):,}")
    print(f"Replies: {sum(gold):,} tokens in the gold calls, and {sum(caps):,} at most", flush=True)
