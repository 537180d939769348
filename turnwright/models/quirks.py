"""The body of a chat request, and the ways in which servers want it to differ from OpenAI's classic one.

No provider is named in code. A refusal that mentions a field suggests a `Quirk`, the request is sent again with it, and
it is kept only if that request is answered. A server with no quirks gets the plain body.

Only vLLM and llama-server have been called. The rest is known from SDKs, documentation and reported errors:
- OpenAI: `max_completion_tokens`, and a fixed temperature. Azure adds `?api-version=`, and unlisted deployments.
- Gemini: no `seed`, and thought signatures, which are never stored.
- DeepSeek and Kimi: reasoning that must be sent back.
- Anthropic: an ignored `response_format`.
- OpenRouter: moderation, errors inside a 200, and `reasoning_details`. Together: its model list.
"""

import json
import re
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

import orjson
from cachetools import LRUCache

from turnwright.models.chat import Prompt, to_wire
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.messages import Message

REMEMBERED_TURNS = 16384
# What Google documents for a call that its model didn't write, and the least reasoning that Kimi accepts.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
NO_REASONING = " "


class Quirk(Enum):
    """What a refusal mentions, and what is then done. They are tried in this order."""

    NEW_CAP = "max_completion_tokens", "max_completion_tokens is sent in place of max_tokens"
    NO_SEED = r"\bseed\b", "no seed is sent, so replies can't be reproduced"
    NO_TEMPERATURE = r"\btemperature\b", "no temperature is sent, so the server's own applies"
    REASONING_BACK = "reasoning_content", "each turn's reasoning is sent back"
    SIGNED_CALLS = r"missing.{0,20}thought.signature", "calls that it didn't write get a placeholder signature"
    STALE_SIGNATURES = r"signature|reasoning.details", "its earlier signatures are left out"
    SCHEMA_IN_PROMPT = r"response.(format|schema)|json.schema", "a reply's schema goes in the prompt, and is checked"

    def __init__(self, clue: str, effect: str) -> None:
        self.clue, self.effect = re.compile(clue, re.IGNORECASE), effect


Quirks = frozenset[Quirk]
# One stale signature, or one schema that a server can't compile, says nothing about the next request.
OF_ONE_REQUEST = frozenset({Quirk.STALE_SIGNATURES, Quirk.SCHEMA_IN_PROMPT})


def suggested_by(refusal: str, tried: Quirks) -> Quirk | None:
    return next((quirk for quirk in Quirk if quirk not in tried and quirk.clue.search(refusal)), None)


class _Signed(NamedTuple):
    details: Json  # of the turn: OpenRouter's `reasoning_details`
    extras: list[Json]  # of each call: Gemini's `extra_content`


class RequestWriter:
    """Signatures are held here and nowhere else, so none can reach a journal, a row or an export."""

    def __init__(self, model: str, extra: Mapping[str, Json]) -> None:
        self.has_signed = False
        self._signed: LRUCache[str, _Signed] = LRUCache(REMEMBERED_TURNS)  # by the id of a turn's first call
        self._model, self._extra = model, extra

    def encode(self, prompt: Prompt, quirks: Quirks) -> bytes:
        body: dict[str, Json] = {
            "model": self._model,
            "messages": [to_wire(message) for message in prompt.messages],
            "temperature": prompt.temperature,
            "max_tokens": prompt.max_tokens,
            "seed": prompt.seed,
        }
        if prompt.tools:
            body["tools"] = prompt.tools
        if prompt.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": prompt.schema}}
        if quirks or self.has_signed:
            self._adapt(body, prompt, quirks)
        if self._extra:
            body = {key: value for key, value in {**body, **self._extra}.items() if value is not None}
        try:
            return orjson.dumps(body)
        except TypeError:  # orjson stops at 64-bit integers and lone surrogates
            return json.dumps(body).encode()

    def remember(self, message: Message, written: Mapping[str, Json]) -> None:
        """`written` is the server's message with calls, and `message` the same with our own ids."""
        details, calls = written.get("reasoning_details"), written["tool_calls"]
        extras = [call.get("extra_content") for call in calls]
        if isinstance(details, list):  # one may name the call that it signs
            ours = {str(call.get("id")): own.id for call, own in zip(calls, message.tool_calls, strict=True)}
            details = [
                one | {"id": ours[one["id"]]} if isinstance(one, dict) and one.get("id") in ours else one
                for one in details
            ]
        if details or any(extras):
            self.has_signed = True
            self._signed[message.tool_calls[0].id] = _Signed(details, extras)

    def _adapt(self, body: dict[str, Json], prompt: Prompt, quirks: Quirks) -> None:
        if Quirk.NEW_CAP in quirks:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if Quirk.NO_SEED in quirks:
            del body["seed"]
        if Quirk.NO_TEMPERATURE in quirks:
            del body["temperature"]
        if Quirk.SCHEMA_IN_PROMPT in quirks and body.pop("response_format", None):
            asked = f"Reply with JSON alone, which must fit this JSON Schema: {to_text(prompt.schema)}"
            body["messages"][0]["content"] = f"{prompt.messages[0].content or ''}\n\n{asked}"
        for message, wire in zip(prompt.messages, body["messages"], strict=True):
            if Quirk.REASONING_BACK in quirks and message.role == "assistant":
                wire["reasoning_content"] = message.reasoning or NO_REASONING
            if message.tool_calls:
                self._sign(message, wire, quirks)

    def _sign(self, message: Message, wire: dict[str, Json], quirks: Quirks) -> None:
        # Thoughts that were had with a hint in view would hand it on to later turns.
        is_usable = message.author != "hinted" and Quirk.STALE_SIGNATURES not in quirks
        if is_usable and (signed := self._signed.get(message.tool_calls[0].id)):
            wire |= {"reasoning_details": signed.details} if signed.details else {}
            for call, extra in zip(wire["tool_calls"], signed.extras, strict=False):
                call |= {"extra_content": extra} if extra else {}
        if Quirk.SIGNED_CALLS in quirks:
            wire["tool_calls"][0].setdefault("extra_content", UNSIGNED)
