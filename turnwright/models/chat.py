"""The one interface that every chat back end has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from turnwright.errors import TurnwrightError
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.schemas.rows import Usage


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: Sequence[Json] = ()
    schema: Json = None  # a JSON Schema that the reply's content must fit
    temperature: float = 0.7
    max_tokens: int = 1024
    seed: int = 0
    conversation: int = 0  # prompts with one number go to one replica, whose cache holds their prefix


def strict_object(**properties: Json) -> Json:
    """A `Prompt.schema` for an object that has all of these properties, and no other."""
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


@dataclass(frozen=True)
class Reply:
    """`fault` says why the reply must not be run or kept: it was cut off, or it is not a chat reply."""

    message: Message
    usage: Usage
    fault: str | None = None


class ContextOverflow(TurnwrightError):
    """The prompt doesn't fit the model. It ends one conversation, and is never retried."""


class ServerDown(TurnwrightError):
    """The server stayed unusable through every retry. It stops the run, and no conversation is blamed."""


class ChatModel(Protocol):
    name: str

    async def chat(self, prompt: Prompt) -> Reply: ...


@dataclass(frozen=True)
class Cast:
    """The model behind each side of a conversation. A side without one is scripted."""

    agent: ChatModel | None = None
    user: ChatModel | None = None
    writer: ChatModel | None = None  # only where neither side has a model
    reader: ChatModel | None = None  # one that was named, or that a checklist needs. It has yet to qualify
    student: ChatModel | None = None  # plays the `free` rung in the agent's place

    @property
    def editor(self) -> ChatModel | None:
        """The model for work on a whole task or conversation: drafting, reviewing and translating."""
        return self.agent or self.user or self.writer
