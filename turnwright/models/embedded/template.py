"""Prompts to tokens and tokens to messages, through the model's own chat template."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from turnwright.errors import InputError
from turnwright.models.chat import Prompt
from turnwright.models.replies import split_reasoning
from turnwright.models.tool_text import PROBE_TOOL, PROBE_TOOL_NAME, extract_calls
from turnwright.models.wire import to_wire
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Function, Message, ToolCall, call_id


class ChatTemplate:
    def __init__(self, name: str, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise InputError(f"{name} has no chat template, so it can't chat. Choose an instruction-tuned model.")
        self._name = name
        self._tokenizer = tokenizer

    def encode(self, prompt: Prompt) -> list[int]:
        if prompt.tools:
            self.require_tools()
        return list(self._tokenizer.encode(self._render(prompt), add_special_tokens=False, verbose=False))

    def decode(self, tokens: Sequence[int], prompt: Prompt) -> dict[str, Json]:
        # Special tokens stay: some models' call tags are among them.
        text = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return {"content": text} if prompt.schema is not None or not prompt.tools else read_text_reply(text)

    def require_tools(self) -> None:
        if self._tool_problem:
            raise InputError(
                f"{self._name} can't call tools in this process: its chat template {self._tool_problem}. "
                "Choose another model, serve this one with vLLM, or let it write prose only with `--agent guided`, "
                "which needs a reader."
            )

    @cached_property
    def _tool_problem(self) -> str | None:
        question = Message(role="user", content="Hello")
        call = ToolCall(id=call_id(), function=Function(name=PROBE_TOOL_NAME, arguments='{"city": "Oslo"}'))
        history = [
            question,
            Message(role="assistant", tool_calls=(call,)),
            Message(role="tool", content="Rain", tool_call_id=call.id, name=PROBE_TOOL_NAME),
        ]
        try:
            if PROBE_TOOL_NAME not in self._render(Prompt([question], [PROBE_TOOL])):
                return "drops tools"
            _, calls = extract_calls(self._render(Prompt(history)))
        except (TemplateError, TypeError):
            return "fails on tools"
        is_readable = calls == [{"name": PROBE_TOOL_NAME, "arguments": {"city": "Oslo"}}]
        return None if is_readable else "doesn't write calls as JSON in <tool_call> tags"

    def _render(self, prompt: Prompt) -> str:
        messages = [{"content": "", **to_wire(message, as_object)} for message in prompt.messages]
        text: str = self._tokenizer.apply_chat_template(
            messages, tools=list(prompt.tools) or None, add_generation_prompt=True, tokenize=False
        )
        return text.encode(errors="replace").decode()  # tokenizers refuse lone surrogates


def read_text_reply(text: str) -> dict[str, Json]:
    reasoning, answer = split_reasoning(text)
    content, calls = extract_calls(answer)
    return {"content": content, "reasoning": reasoning, "tool_calls": calls}


def as_object(arguments: str) -> Json:
    """Templates take arguments as an object, and many would quote text a second time."""
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments
