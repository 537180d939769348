"""Conversations about tools other than the run's, made with no model and no download.

A model that is tuned on one domain takes that domain's habits elsewhere: it asks where it should call, or calls where
no tool fits. So each set of tools here comes with both: requests that one call serves at once, and near misses.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from turnwright.data import resource
from turnwright.schemas.base import Json, rng_for, to_text
from turnwright.schemas.messages import Function, Message, ToolCall, call_id
from turnwright.schemas.rows import Trajectory

WITH_SYSTEM_PROMPT = 0.3
_DECLINED = Message(role="assistant", content="I'm sorry, I can't do that.", train=True)


@dataclass(frozen=True)
class GeneralTool:
    spec: Json
    requests: dict[str, dict[str, Json]]  # each with the arguments that serve it
    near_misses: list[str]
    neighbours: list[Json]  # tools of the same topic, which serve none of these

    @property
    def name(self) -> str:
        return str(self.spec["function"]["name"])

    def offered(self, *seed: object) -> list[Json]:
        rng = rng_for(self.name, *seed)
        tools = [self.spec, *rng.sample(self.neighbours, rng.choice((0, 0, 0, 1, 2)))]
        return rng.sample(tools, len(tools))


def general_tools(part: str) -> list[GeneralTool]:
    """`part` is `rehearsed` or `checked`, which share no tool."""
    found = []
    for topic in resource("general")[part].values():
        specs = {name: _spec(name, description, parameters) for name, (description, parameters, *_) in topic.items()}
        for name, (*_, requests, near_misses) in topic.items():
            neighbours = [spec for other, spec in specs.items() if other != name]
            found.append(GeneralTool(specs[name], requests, near_misses, neighbours))
    return found


def general_groups(seed: int) -> Iterator[list[Trajectory]]:
    """Without end. A group's conversations share their tools and system prompt, which packing then computes once."""
    tools, rng = general_tools("rehearsed"), rng_for("general tools", seed)
    for epoch in count():
        for tool in rng.sample(tools, len(tools)):
            system = Message(role="system", content=rng.choice(resource("general")["system_prompts"]))
            opening, offered = [system] * (rng.random() < WITH_SYSTEM_PROMPT), to_text(tool.offered(seed, epoch))
            turns = {text: _call(tool.name, arguments) for text, arguments in tool.requests.items()}
            turns |= dict.fromkeys(tool.near_misses, _DECLINED)
            yield [
                Trajectory(
                    id=text,
                    task_id="",
                    domain="",
                    kinds=(),
                    tools=offered,
                    messages=(*opening, Message(role="user", content=text), turn),
                )
                for text, turn in turns.items()
            ]


def _call(name: str, arguments: dict[str, Json]) -> Message:
    call = ToolCall(id=call_id(0), function=Function(name=name, arguments=to_text(arguments)))
    return Message(role="assistant", tool_calls=(call,), train=True)


def _spec(name: str, description: str, parameters: dict[str, str]) -> Json:
    properties, required = {}, []
    for parameter, text in parameters.items():
        kind, _, about = text.partition(" ")
        required += [parameter] * (not kind.endswith("?"))
        properties[parameter] = _schema(kind.removesuffix("?")) | {"description": about}
    schema = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def _schema(kind: str) -> dict[str, Json]:
    if kind.endswith("[]"):
        return {"type": "array", "items": _schema(kind.removesuffix("[]"))}
    return {"type": "string", "enum": kind.split("|")} if "|" in kind else {"type": kind}
