"""Turns as the text that a served model would read and write, for any chat template.

Nothing here needs generation markers. A turn's text is what the template adds to the prompt that it would be served.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from jinja2 import TemplateError

from turnwright.models.chat_template import (
    PROBE_CALL,
    PROBE_GREETING,
    PROBE_MARK,
    PROBE_RESULT,
    as_object,
    one_call_a_turn,
    render,
)
from turnwright.models.pretrained import first_line
from turnwright.models.replies import PROBE_TOOL, PROBE_TOOL_NAME
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Function, Message

_SAID = Message(role="assistant", content="Hello")
_TWO_CALLS = Message(role="assistant", tool_calls=PROBE_CALL.tool_calls * 2)


class Unrenderable(Exception):
    """The template refuses a turn, or loses part of it."""


class Renderer:
    def __init__(self, tokenizer: Any) -> None:
        """Raises Unrenderable if the template can't carry tools, calls and results."""
        self.tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.items()
        self._special = {number: token.content for number, token in added if token.special}
        self._arguments_as: Callable[[str], Json] = as_object
        self._supplied = {False: "", True: ""}
        self.has_parallel_calls = True
        if not tokenizer.chat_template:
            raise Unrenderable("is missing")
        if PROBE_TOOL_NAME not in self.prompt([PROBE_GREETING], [PROBE_TOOL]):
            raise Unrenderable("drops tools")
        if not self._writes_arguments():
            self._arguments_as = str
            if not self._writes_arguments():
                raise Unrenderable("drops or mangles a call's arguments")
        if PROBE_MARK not in self.prompt([PROBE_GREETING, PROBE_CALL, PROBE_RESULT], [PROBE_TOOL]):
            raise Unrenderable("drops tool results")
        self._supplied = {
            False: self._missing_stop(_SAID, PROBE_GREETING),
            True: self._missing_stop(PROBE_CALL, PROBE_RESULT),
        }
        ends = {self.encode(self.turn([PROBE_GREETING], turn, [PROBE_TOOL])[1])[-1] for turn in (_SAID, PROBE_CALL)}
        self.stop_tokens: set[int] = {tokenizer.eos_token_id, *ends}
        try:
            self.turn([PROBE_GREETING], _TWO_CALLS, [PROBE_TOOL])
        except Unrenderable:
            self.has_parallel_calls = False

    def serialised(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Where a turn holds only one call, as in Llama 3, parallel calls become turns, each followed by its result."""
        return messages if self.has_parallel_calls else [*one_call_a_turn(messages)]

    def prompt(self, history: Sequence[Message], tools: Sequence[Json]) -> str:
        return self._render(history, None, tools)

    def turn(self, history: Sequence[Message], turn: Message, tools: Sequence[Json]) -> tuple[str, str]:
        """The prompt, and what the model should write after it, up to and including its stop token."""
        prompt, whole = self.prompt(history, tools), self._render(history, turn, tools)
        prompt, text = (prompt, whole[len(prompt) :]) if whole.startswith(prompt) else self._align(history, turn, tools)
        names = [call.function.name for call in turn.tool_calls]
        if any(text.count(name) < names.count(name) for name in names):
            raise Unrenderable("drops one of several calls")
        return prompt, text.rstrip() + self._supplied[bool(names)]

    def after(self, messages: Sequence[Message], position: int, tools: Sequence[Json]) -> list[int]:
        """The stop token of the turn at `position`, then all that follows, up to where the agent writes again."""
        turn = messages[position]
        marked = Function(name=PROBE_TOOL_NAME, arguments=json.dumps({"city": PROBE_MARK}))
        calls = tuple(call.model_copy(update={"function": marked}) for call in turn.tool_calls)
        stand_in = Message(role="assistant", content=None if calls else PROBE_MARK, tool_calls=calls)
        text = self.prompt([*messages[:position], stand_in, *messages[position + 1 :]], tools)
        _, found, rest = text.rpartition(PROBE_MARK)
        tokens = self.encode(rest)
        start = next((place for place, token in enumerate(tokens) if token in self.stop_tokens), None)
        if not found or start is None:
            raise Unrenderable("drops an earlier turn, or its stop token")
        return tokens[start:]

    def encode(self, text: str, *, opening: bool = False) -> list[int]:
        """Unless it opens a sequence, text is read after a special token: some tokenizers add a space at the start."""
        anchor = "" if opening else self.tokenizer.eos_token
        return list(self.tokenizer.encode(anchor + text, add_special_tokens=False, verbose=False)[bool(anchor) :])

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))

    def _align(self, history: Sequence[Message], turn: Message, tools: Sequence[Json]) -> tuple[str, str]:
        """For a template whose prompt doesn't begin its own transcript: compare only what follows the last message."""
        marked = [*history[:-1], history[-1].model_copy(update={"content": PROBE_MARK})]
        tails = [self._render(marked, last, tools).rpartition(PROBE_MARK) for last in (None, turn)]
        if not all(found for _, found, _ in tails):
            raise Unrenderable("drops the message before a turn")
        asked, answered = (self.encode(tail) for _, _, tail in tails)
        shared = shared_length(asked, answered)
        return self.prompt(history, tools).removesuffix(self.decode(asked[shared:])), self.decode(answered[shared:])

    def _writes_arguments(self) -> bool:
        """Whether they come out once, and not quoted twice or as a Python dict."""
        try:
            text = self.turn([PROBE_GREETING], PROBE_CALL, [PROBE_TOOL])[1]
        except Unrenderable:
            return False
        return "Oslo" in text and '\\"Oslo' not in text and "{'city'" not in text

    def _missing_stop(self, turn: Message, following: Message) -> str:
        """Some templates close no turn: the token that opens the next one stops the model."""
        if self.encode(self.turn([PROBE_GREETING], turn, [PROBE_TOOL])[1])[-1] in self._special:
            return ""
        whole = self._render([PROBE_GREETING], turn, [PROBE_TOOL]).rstrip()
        next_text = self.prompt([PROBE_GREETING, turn, following], [PROBE_TOOL]).rpartition(whole[-8:])[2]
        for token in self.encode(next_text.lstrip())[:1]:
            if token in self._special:
                return str(self._special[token])
        raise Unrenderable("ends a turn with no special token")

    def _render(self, history: Sequence[Message], turn: Message | None, tools: Sequence[Json]) -> str:
        try:
            return render(self.tokenizer, self.serialised(history), tools, turn, self._arguments_as)
        except (TemplateError, TypeError, ValueError) as error:
            raise Unrenderable(f"raises {first_line(error)!r}") from None


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:  # by halves, since slices compare far faster than items do
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
