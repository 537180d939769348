"""The check that ends a training: whether the model still calls tools that it was never trained on.

The starting model and the trained one each get 40 requests that only the right call passes, and 80 near misses, which
any reply but a call passes. The latter count only if the starting model passed half of the former, since a model that
can't call shows no restraint.

It is an alarm, and no benchmark: it finds a loss of 10 to 15 points at best.
"""

import asyncio
import json
import logging

from turnwright.errors import InputError
from turnwright.interrupts import until_interrupted
from turnwright.models.chat import Prompt, Reply
from turnwright.models.embedded import open_embedded
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.schemas.results import GeneralCheck
from turnwright.training.general_rows import GeneralTool, general_tools
from turnwright.training.scores import general_score

log = logging.getLogger(__name__)

MAX_TOKENS = 96
Passed = dict[str, bool]  # by the request's text


def general_check(start: str, trained: str) -> GeneralCheck | None:
    """None if either model can't call tools in this process."""
    try:
        before, after = (asyncio.run(until_interrupted(_answers(model))) for model in (start, trained))
    except InputError as error:
        log.warning("General tool calling was not checked. %s", str(error).splitlines()[0])
        return None
    shown = before[1] if 2 * sum(before[0].values()) >= len(before[0]) else {}
    return GeneralCheck(calls=general_score(before[0], after[0]), restraint=general_score(shown, after[1]))


async def _answers(name: str) -> tuple[Passed, Passed]:
    async with open_embedded(name, {}, needs_tools=True) as model:

        async def passes(tool: GeneralTool, text: str) -> bool:
            prompt = Prompt([Message(role="user", content=text)], tool.offered(), temperature=0, max_tokens=MAX_TOKENS)
            reply = await model.chat(prompt)
            return _serves(reply, tool, tool.requests[text]) if text in tool.requests else not reply.message.tool_calls

        tools = general_tools("checked")
        cases = {text: tool for tool in tools for text in (*tool.requests, *tool.near_misses)}
        verdicts = await asyncio.gather(*(passes(tool, text) for text, tool in cases.items()))
    passed = dict(zip(cases, verdicts, strict=True))
    calls = {text: passed.pop(text) for tool in tools for text in tool.requests}
    return calls, passed


def _serves(reply: Reply, tool: GeneralTool, arguments: dict[str, Json]) -> bool:
    """Optional arguments that the request doesn't settle may have any value."""
    if [call.function.name for call in reply.message.tool_calls] != [tool.name]:
        return False
    try:
        given = dict(json.loads(reply.message.tool_calls[0].function.arguments))
    except (ValueError, TypeError):
        return False
    is_known = given.keys() <= tool.spec["function"]["parameters"]["properties"].keys()
    return is_known and all(_folded(given.get(name)) == _folded(value) for name, value in arguments.items())


def _folded(value: Json) -> Json:
    if isinstance(value, list):
        return [*map(_folded, value)]
    return value.casefold() if isinstance(value, str) else value
