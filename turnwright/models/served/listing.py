"""Which models the servers offer. It generates nothing, so it answers at once."""

import asyncio
from typing import NamedTuple

import aiohttp

from turnwright.errors import InputError
from turnwright.models.served.transport import TRANSIENT, UNREACHABLE, Answer, Transport, pause
from turnwright.schemas.base import Json

LISTING_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5)
RETRIES = 4


class Listed(NamedTuple):
    name: str
    window: int | None = None


async def find_model(transport: Transport, name: str) -> Listed:
    """The model that every replica serves: the named one, or with no name the only one."""
    answers = await asyncio.gather(*(_list(transport, replica) for replica in range(len(transport.urls))))
    windows = []
    for answer in answers:
        if answer.status in (401, 403):
            raise InputError(f"{answer} {transport.key.advice()}")
        name, window = _choose(answer, name)
        windows.append(window)
    return Listed(name, min(filter(None, windows), default=None))


async def _list(transport: Transport, replica: int) -> Answer:
    for attempt in range(RETRIES + 1):
        answer = await transport.send_once(replica, "/models", timeout=LISTING_TIMEOUT)
        if answer.status not in TRANSIENT or answer.status in (UNREACHABLE, 501) or attempt == RETRIES:
            break
        await asyncio.sleep(pause(attempt, answer))
    return answer


def _window(entry: dict[str, Json]) -> Json:
    """As vLLM states it, or else llama-server."""
    meta = entry.get("meta")
    return entry.get("max_model_len") or (meta.get("n_ctx") if isinstance(meta, dict) else None)


def _choose(answer: Answer, name: str) -> Listed:
    if answer.status in (404, 405, 501) and name:  # some gateways list nothing; the chat probe tries the name
        return Listed(name)
    if answer.status != 200:
        raise InputError(f"{answer}\nCheck the base URL, and that the server has finished starting.")
    entries = answer.body.get("data")
    windows = {
        str(entry.get("id")): _window(entry)
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict)
    }
    if not name and len(windows) == 1:
        (name,) = windows
    if name in windows or f"{name}:latest" in windows:  # Ollama's default tag
        window = windows.get(name)
        return Listed(name, window if isinstance(window, int) else None)
    offered = ", ".join(list(windows)[:20]) or "nothing"
    problem = f"has no model {name!r}" if name else "needs a model's name (--model)"
    raise InputError(f"The server at {answer.url} {problem}. It serves: {offered}.")
