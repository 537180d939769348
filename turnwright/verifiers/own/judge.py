"""A checklist about one turn, for what code can't see. Each item is a yes-or-no question to the reader."""

import asyncio
from collections.abc import Mapping, Sequence

from turnwright.schemas.base import seed_of
from turnwright.schemas.messages import Message
from turnwright.verifiers.readers.prompts import transcript
from turnwright.verifiers.readers.reader import Answer, Reader
from turnwright.verifiers.readers.records import Records

_ABOUT_THE_TURN = "About the agent's `turn`: {} If this doesn't apply to that turn, answer yes."


async def ask_judge(
    reader: Reader, checklist: Mapping[str, str], messages: Sequence[Message]
) -> dict[str, Answer | None]:
    """About the last message, whose own calls' results the agent hadn't seen."""
    texts, conversation = texts_of(messages), seed_of([message.content for message in messages[:2]])
    asked = (reader.answer(_ABOUT_THE_TURN.format(question), texts, conversation) for question in checklist.values())
    return dict(zip(checklist, await asyncio.gather(*asked), strict=True))


def texts_of(messages: Sequence[Message]) -> dict[str, str]:
    """The last message and what led to it, in the order that lets requests share a prefix."""
    *before, turn = messages
    policy = before[0].content if before and before[0].role == "system" else None
    calls = (f"call: {call.function.name} {call.function.arguments}" for call in turn.tool_calls)
    return {
        **({"policy": policy} if policy else {}),
        "conversation": transcript(before, Records(before)),
        "turn": "\n".join(filter(None, [turn.content, *calls])),
    }
