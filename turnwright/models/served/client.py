"""Chat completions from an OpenAI-compatible server."""

import json
import re
from dataclasses import replace

import orjson

from turnwright.models.chat import ContextOverflow, Prompt, Reply, ServerDown
from turnwright.models.replies import CUT_OFF, TOO_LONG, longest_reply, no_reply, read_reply, unreadable
from turnwright.models.served.transport import OVERSIZED, Answer, GaveUp, Transport, clock
from turnwright.models.served.truncation import TruncationWatch
from turnwright.models.wire import to_wire
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.schemas.rows import Usage

CHAT_PATH = "/chat/completions"
PING = Prompt([Message(role="user", content="Say yes.")], max_tokens=16, temperature=0)
_BYTES_PER_CHARACTER = 16  # JSON spells some in 12, and a server may send the reasoning twice
ABOUT_THE_REQUEST = (400, 413, 422)
OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|input_tokens|input_text|prompt is too long", re.IGNORECASE
)


class ServedModel:
    def __init__(self, name: str, transport: Transport, window: int | None = None) -> None:
        self.name = name
        self.authors: set[str] = set()  # the models that the replies say they are from
        self.truncation = TruncationWatch()
        self._transport = transport
        self._window = window

    @property
    def capacity(self) -> int:
        """The conversations that would keep the servers full just now."""
        return self._transport.replicas.capacity(clock())

    async def chat(self, prompt: Prompt) -> Reply:
        if self._window and prompt.max_tokens > self._window:  # vLLM refuses such a cap outright
            prompt = replace(prompt, max_tokens=self._window)
        data, limit = self._encode(prompt), _BYTES_PER_CHARACTER * longest_reply(prompt)
        try:
            answer = await self._transport.post(CHAT_PATH, data, prompt.conversation, limit)
        except GaveUp as error:
            # One prompt that crashes a healthy server would otherwise stop the run at every resume.
            if error.status == 500 and await self._answers_a_ping(prompt.conversation):
                return no_reply(str(error))
            raise
        if answer.status == OVERSIZED:
            return unreadable(TOO_LONG, Usage(calls=1))
        if answer.status != 200:
            return self._refusal(answer)

        try:
            reply = _read(prompt, answer.body)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            return no_reply(f"The server at {answer.url} sent JSON that is not a chat completion.")
        if isinstance(author := answer.body.get("model"), str):
            self.authors.add(author[:200])
        usage = reply.usage
        if self.truncation.was_cut(prompt, len(data), usage.prompt_tokens):
            raise ContextOverflow(
                f"The server at {answer.url} cut the prompt to {usage.prompt_tokens} tokens. Raise its context length."
            )
        if reply.fault == CUT_OFF and self._window and usage.prompt_tokens + usage.completion_tokens >= self._window:
            raise ContextOverflow(f"The prompt and its reply don't fit the {self._window} tokens of {self.name}.")
        return reply

    def _encode(self, prompt: Prompt) -> bytes:
        body: dict[str, Json] = {
            "model": self.name,
            "messages": [to_wire(message) for message in prompt.messages],
            "temperature": prompt.temperature,
            "max_tokens": prompt.max_tokens,
            "seed": prompt.seed,
        }
        if prompt.tools:
            body["tools"] = prompt.tools
        if prompt.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": prompt.schema}}
        try:
            return orjson.dumps(body)
        except TypeError:  # orjson stops at 64-bit integers and lone surrogates
            return json.dumps(body).encode()

    def _refusal(self, answer: Answer) -> Reply:
        if answer.status not in ABOUT_THE_REQUEST:
            advice = self._transport.key.advice() if answer.status in (401, 403) else ""
            raise ServerDown(f"{answer} {advice}".strip())
        if answer.status == 413 or OVERFLOW.search(f"{answer.problem} {answer.body}"):
            raise ContextOverflow(str(answer))
        return no_reply(str(answer))

    async def _answers_a_ping(self, conversation: int) -> bool:
        replica = self._transport.replicas.home(conversation, clock()).replica
        return (await self._transport.send_once(replica, CHAT_PATH, self._encode(PING))).status == 200


def _read(prompt: Prompt, body: Json) -> Reply:
    choice, counts = body["choices"][0], body.get("usage") or {}
    usage = Usage(
        calls=1,
        prompt_tokens=counts.get("prompt_tokens") or 0,
        cached_tokens=(counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        completion_tokens=counts.get("completion_tokens") or 0,
    )
    return read_reply(prompt, choice["message"], choice.get("finish_reason"), usage)
