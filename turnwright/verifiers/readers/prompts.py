"""What a reader is shown: all that the agent saw, in few tokens. Each turn's prompt begins with the one before."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, get_args, get_origin

from turnwright.data import resource
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json, Record, to_text
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import Items
from turnwright.verifiers.readers.records import Records


def setting(messages: Sequence[Message], tools: Sequence[Json], watched: Sequence[str]) -> str:
    """The part that a domain's conversations share."""
    policy = messages[0].content if messages and messages[0].role == "system" else None
    watch = [resource("reading")["watch"], *(f"- {sentence}" for sentence in watched)] if watched else []
    return "\n".join(["# Policy", policy or "(none)", *watch, "", "# Tools", *map(_tool_line, tools)])


def transcript(messages: Sequence[Message], records: Records) -> str:
    """What anyone said is a JSON string, so that it can't pass for a line of ours."""
    results: dict[int, list[str]] = {}
    for record in records.values():
        fields = "; ".join(f"{_plain(name)}={_plain(value)}" for name, value in record.fields.items())
        results.setdefault(record.turn, []).append(f"  {record.label}: {fields}")
    lines = []
    for turn, message in enumerate(messages):
        speaker = "agent" if message.role == "assistant" else message.role
        if message.role == "tool":
            lines += [f"result of {_plain(message.name or 'the call')}:", *results[turn]]
        elif message.content and (turn or message.role != "system"):
            lines.append(f"{speaker}: {to_text(message.content)}")
        calls = (call.function for call in message.tool_calls)
        lines += (f"call: {_plain(call.name)} {' '.join(call.arguments.split())}" for call in calls)
    return "\n".join(lines)


@cache
def items_schema() -> Json:
    return _schema(Items)


def _schema(kind: Json) -> Json:
    origin: object = get_origin(kind)
    if origin is tuple:
        return {"type": "array", "items": _schema(get_args(kind)[0])}
    if origin is Literal:
        return {"type": "string", "enum": [*get_args(kind)]}
    if issubclass(kind, Record):
        return strict_object(**{name: _schema(one.annotation) for name, one in kind.model_fields.items()})
    return {"type": "string"}


def _plain(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_plain, value))}]"
    is_plain = isinstance(value, str) and value.strip() and value.isprintable() and ";" not in value
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _tool_line(spec: Json) -> str:
    tool = spec["function"]
    parameters = "; ".join(_parameters(tool.get("parameters") or {}, ""))
    return f"- {tool['name']}({parameters}): {' '.join((tool.get('description') or '').split())}"


def _parameters(schema: Json, prefix: str) -> Iterator[str]:
    for name, part in (schema.get("properties") or {}).items():
        part = part if isinstance(part, Mapping) else {}
        inner = part["items"] if isinstance(part.get("items"), Mapping) else part
        if inner.get("properties"):
            yield from _parameters(inner, f"{prefix}{name}.")
        else:
            choices = " = " + "|".join(map(str, inner["enum"])) if inner.get("enum") else ""
            about = " ".join(str(part.get("description") or "").split())
            yield f"{prefix}{name}{choices}" + f": {about}" * bool(about)
