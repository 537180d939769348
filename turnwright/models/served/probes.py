"""Trying each server before a run, so that a missing flag is named now and not after an hour of rejects."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from turnwright.errors import InputError, TurnwrightError
from turnwright.models.chat import ContextOverflow, Prompt, Reply, ServerDown
from turnwright.models.families import family_of
from turnwright.models.replies import LEFTOVER_MARKUP, NO_REPLY, TOO_LONG
from turnwright.models.served.client import ServedModel
from turnwright.models.served.listing import find_model
from turnwright.models.served.transport import Transport
from turnwright.models.tool_text import PROBE_TOOL, PROBE_TOOL_NAME, has_broken_call
from turnwright.schemas.messages import Message

log = logging.getLogger(__name__)

PROBE_QUESTION = "What is the weather in Oslo right now?"
PLAIN_PROBE = Prompt([Message(role="user", content=PROBE_QUESTION)], temperature=0, max_tokens=16)
TOOL_PROBE = replace(PLAIN_PROBE, tools=[PROBE_TOOL], max_tokens=384)  # room for a model that thinks first

# vLLM's parser for the markup that a model of no known family writes. The first match wins.
_PARSERS = {
    "<function=": "qwen3_coder",
    "<tool_call>": "hermes",
    "[tool_calls]": "mistral",
    '"parameters"': "llama3_json",
}


@asynccontextmanager
async def open_served(
    name: str, urls: Sequence[str], key_env: str | None, *, needs_tools: bool
) -> AsyncIterator[ServedModel]:
    async with Transport(urls, key_env) as transport:
        name, window = await find_model(transport, name)
        model = ServedModel(name, transport, window)
        try:
            async with asyncio.TaskGroup() as probes:
                for replica, url in enumerate(urls):
                    probes.create_task(_probe(model, replica, url, needs_tools))
        except* TurnwrightError as failures:
            raise failures.exceptions[0] from None
        yield model


async def _probe(model: ServedModel, replica: int, url: str, needs_tools: bool) -> None:
    plain = await _ask(model, PLAIN_PROBE, replica)
    if _was_refused(plain):
        raise InputError(f"{model.name} can't chat. {plain.fault}")
    model.truncation.smallest_count = plain.usage.prompt_tokens
    if not needs_tools:
        return

    reply = await _ask(model, TOOL_PROBE, replica)
    text = f"{reply.message.reasoning or ''}{reply.message.content or ''}"
    flags = f"--enable-auto-tool-choice --tool-call-parser {_parser_for(model.name, text)}"
    if _was_refused(reply):
        raise InputError(f"{model.name} can't take tools. {reply.fault}\nStart vLLM with: {flags}")
    # Declining to call, or writing a call that no parser could read, is the model's weakness and not the server's.
    if reply.fault == LEFTOVER_MARKUP and PROBE_TOOL_NAME in text and not has_broken_call(text):
        raise InputError(
            f"The server at {url} returns the tool calls of {model.name} as text, "
            f"so its tool parser is missing or wrong.\nStart vLLM with: {flags}"
        )
    model.truncation.counts_tools = reply.usage.prompt_tokens > plain.usage.prompt_tokens
    if reply.usage.prompt_tokens and not model.truncation.counts_tools and not reply.message.tool_calls:
        log.warning(f"The chat template of {model.name} at {url} seems to drop tools. See vLLM's --chat-template.")


async def _ask(model: ServedModel, prompt: Prompt, replica: int) -> Reply:
    try:
        reply = await model.chat(replace(prompt, conversation=replica))
    except (ServerDown, ContextOverflow) as error:
        raise InputError(str(error)) from None
    if reply.fault == TOO_LONG:
        raise InputError(f"{model.name} can't be used: it was asked for {prompt.max_tokens} tokens. {TOO_LONG}")
    return reply


def _was_refused(reply: Reply) -> bool:
    return bool(reply.fault and reply.fault.startswith(NO_REPLY))


def _parser_for(name: str, written: str) -> str:
    if family := family_of(name):
        return family.tool_parser
    shown = (parser for clue, parser in _PARSERS.items() if clue in written.lower())
    return next(shown, "NAME (the one for this model's family)")
