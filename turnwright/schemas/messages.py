"""Chat messages in OpenAI's shape, plus who wrote each and whether to train on it."""

import string
from typing import Literal

from turnwright.schemas.base import Json, Record, rng_for

Role = Literal["system", "user", "assistant", "tool"]
Rung = Literal["free", "hinted", "guided", "scripted"]
# An assistant turn's author is its rung, but for `plan`: the guided rung's calls, which no model touched.
Author = Literal["domain", "tool", "model", "free", "hinted", "guided", "plan", "scripted"]
MODEL_AUTHORS: frozenset[Author] = frozenset({"model", "free", "hinted", "guided"})


class Function(Record):
    name: str
    arguments: str


class ToolCall(Record):
    id: str
    type: Literal["function"] = "function"
    function: Function


class Message(Record):
    role: Role
    content: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    author: Author = "model"
    train: bool = False
    reasoning_author: Author | None = None
    original: str | None = None  # the English that was checked, where `content` is its translation
    reading: str | None = None  # of an assistant's prose, as the JSON of a `Reading`


def call_id(*seed: Json) -> str:
    """Nine alphanumeric characters: the only form that Mistral's templates accept."""
    return "".join(rng_for("call", *seed).choices(string.ascii_letters + string.digits, k=9))
