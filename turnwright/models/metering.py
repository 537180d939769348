"""Counting what a model spends, and paying for no prompt twice."""

from dataclasses import replace

from turnwright.models.chat import ChatModel, Prompt, Reply
from turnwright.schemas.base import digest
from turnwright.schemas.rows import Usage


class Meter:
    """One count for all the models that it wraps."""

    def __init__(self) -> None:
        self.usage = Usage()

    def __call__(self, model: ChatModel) -> ChatModel:
        return _Metered(model, self)


class _Metered:
    def __init__(self, model: ChatModel, meter: Meter) -> None:
        self.name, self._model, self._meter = model.name, model, meter

    async def chat(self, prompt: Prompt) -> Reply:
        reply = await self._model.chat(prompt)
        self._meter.usage += reply.usage
        return reply


class Memoized:
    """For a reader in one conversation, which meets a turn again after a rewind or in a later pass."""

    def __init__(self, model: ChatModel) -> None:
        self.name, self._model = model.name, model
        self._replies: dict[str, Reply] = {}

    async def chat(self, prompt: Prompt) -> Reply:
        if (key := digest([message.content for message in prompt.messages], prompt.seed)) in self._replies:
            return replace(self._replies[key], usage=Usage())
        reply = await self._model.chat(prompt)
        if reply.usage.calls:  # a server that refused may be put right
            self._replies[key] = reply
        return reply
