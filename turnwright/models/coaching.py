"""Instructions that a model sees when it plays the agent, and that never reach the data."""

from dataclasses import replace

from turnwright.models.chat import ChatModel, Prompt, Reply


class _Coached:
    def __init__(self, model: ChatModel, coaching: str) -> None:
        self.name, self._model, self._coaching = model.name, model, coaching

    async def chat(self, prompt: Prompt) -> Reply:
        if not prompt.tools:  # a paraphrase or a reading, and no turn of the agent's
            return await self._model.chat(prompt)
        system, *rest = prompt.messages
        system = system.model_copy(update={"content": f"{system.content}\n\n{self._coaching}"})
        reply = await self._model.chat(replace(prompt, messages=[system, *rest]))
        # Its reasoning could quote instructions that the row doesn't have.
        return replace(reply, message=reply.message.model_copy(update={"reasoning": None}))


def coached(model: ChatModel | None, coaching: str) -> ChatModel | None:
    return _Coached(model, coaching) if model and coaching else model
