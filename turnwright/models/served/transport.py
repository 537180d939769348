"""HTTP to a set of replicas: retries, failover, and errors that never hold the key."""

import asyncio
import json
import os
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import NamedTuple, Self
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from yarl import URL

from turnwright.errors import InputError
from turnwright.models.chat import ServerDown
from turnwright.models.served.gate import Queue, read_queue
from turnwright.models.served.keys import ApiKey
from turnwright.models.served.replicas import Replicas
from turnwright.schemas.base import Json

OVERSIZED, UNREACHABLE, BROKEN = -2, -1, 0  # statuses of our own: too much, no connection, and no complete JSON
MAX_BYTES = 16 * 2**20  # of any answer, after decompression
TRANSIENT = frozenset({UNREACHABLE, BROKEN, 408, 409, 425, 429, *range(500, 600)})
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER = 0.25, 10.0, 600.0
PATIENCE_VARIABLE, DEFAULT_PATIENCE = "TURNWRIGHT_SERVER_PATIENCE", 90.0
REPLY_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, total=3600)  # a CPU server with a queue is this slow
METRICS_TIMEOUT, SECONDS_BETWEEN_METRICS = aiohttp.ClientTimeout(total=10), 1.0


class Answer(NamedTuple):
    url: str
    status: int
    body: Json = None
    problem: str = ""
    retry_after: float = 0.0

    def __str__(self) -> str:
        if self.status > 0:
            return f"The server at {self.url} answered {self.status}: {self.problem}"
        return f"Can't get an answer from the server at {self.url}: {self.problem}"


class GaveUp(ServerDown):
    def __init__(self, message: str, status: int = BROKEN) -> None:
        super().__init__(message)
        self.status = status


class Transport:
    def __init__(self, urls: Sequence[str], key_env: str | None) -> None:
        self.urls = urls
        self.key = ApiKey(key_env)
        # On each request, since aiohttp also sends a session's own headers to a proxy, outside the tunnel.
        self._headers = {"Content-Type": "application/json", **self.key.headers()}
        self._patience = _patience()
        self._proxies = [_proxy_for(URL(url)) for url in urls]  # aiohttp would look them up on every request
        self.replicas = Replicas(len(urls))
        self._watchers: dict[int, asyncio.Task[None]] = {}
        self._last_success = 0.0

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),  # uvicorn hangs up after 5 s
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        for watcher in self._watchers.values():
            watcher.cancel()
        await asyncio.gather(*self._watchers.values(), return_exceptions=True)
        await self._session.close()

    async def post(self, path: str, data: bytes, conversation: int, limit: int = MAX_BYTES) -> Answer:
        """The first answer that a retry wouldn't change, from the conversation's replica while that is well."""
        failing_since = None
        for attempt in count():
            replica, answer = await self._send_in_turn(path, data, conversation, limit)
            now = clock()
            if answer.status not in TRANSIENT:
                self._last_success = now
                break
            failing_since = failing_since or now
            if answer.status == 429:  # a rate limit that lets others through is not an outage
                failing_since = max(failing_since, self._last_success)
            if now - failing_since >= self._patience and attempt >= len(self.urls):
                raise GaveUp(f"{answer} (still failing after {now - failing_since:.0f} s)", answer.status)
            # Moving costs each conversation its cached prefix, which one 429 is not worth.
            is_passing = answer.status == 429 and attempt < 2 and answer.retry_after < LONGEST_PAUSE
            if not is_passing:
                self.replicas.avoid(replica, now + max(LONGEST_PAUSE, answer.retry_after))
            if is_passing or not self.replicas.well(now):
                await asyncio.sleep(pause(attempt, answer))
        return answer

    async def _send_in_turn(self, path: str, data: bytes, conversation: int, limit: int) -> tuple[int, Answer]:
        while True:
            replica, rank = self.replicas.home(conversation, clock())
            gate = self.replicas.gates[replica]
            if gate.load >= 0.5 and replica not in self._watchers:
                self._watchers[replica] = asyncio.create_task(self._watch(replica))
            await gate.enter(rank)
            try:
                if not self.replicas.is_well(replica, now := clock()) and self.replicas.well(now):
                    continue  # it failed while this request waited
                cuts = gate.cuts
                answer = await self.send_once(replica, path, data, limit=limit)
                if answer.status == 429:
                    gate.throttled(cuts)
                elif answer.status == 200:
                    gate.answered()
                return replica, answer
            finally:
                gate.leave()

    async def _watch(self, replica: int) -> None:
        """A server that answers without the figures is asked no more."""
        gate = self.replicas.gates[replica]
        while True:
            with suppress(aiohttp.ClientError, OSError):
                if queue := await self.queue_of(replica):
                    gate.observe(queue)
                elif not gate.sees_queue:
                    return
            await asyncio.sleep(SECONDS_BETWEEN_METRICS)

    async def queue_of(self, replica: int) -> Queue | None:
        url, proxy = self.urls[replica].removesuffix("/v1") + "/metrics", self._proxies[replica]
        async with self._session.get(
            url, headers=self._headers, timeout=METRICS_TIMEOUT, proxy=proxy, allow_redirects=False
        ) as response:
            return (
                read_queue((await _read(response, MAX_BYTES)).decode(errors="replace"))
                if response.status == 200
                else None
            )

    async def send_once(
        self,
        replica: int,
        path: str,
        data: bytes | None = None,
        timeout: aiohttp.ClientTimeout = REPLY_TIMEOUT,
        limit: int = MAX_BYTES,
    ) -> Answer:
        url = self.urls[replica]
        try:
            async with self._session.request(
                "GET" if data is None else "POST",
                url + path,
                data=data,
                headers=self._headers,
                timeout=timeout,
                proxy=self._proxies[replica],
                allow_redirects=False,
            ) as response:
                content = await _read(response, limit)
        except (aiohttp.ClientError, OSError) as error:  # never chained: aiohttp's errors carry the headers
            unreachable = isinstance(error, aiohttp.ClientConnectorError | TimeoutError)
            return Answer(url, UNREACHABLE if unreachable else BROKEN, problem=self._safe(str(error) or "timed out"))

        if response.status == 200 and len(content) > limit:
            return Answer(url, OVERSIZED, problem=f"it sent more than the limit of {limit:,} bytes")
        text = content.decode(errors="surrogateescape")  # so that a reply with broken bytes is seen to have them
        body = _parsed(self.key.hide_in_reply(text))
        if response.status == 200 and isinstance(body, dict) and not body.get("error"):
            return Answer(url, 200, body)
        problem = self._safe(_error_message(body) or text or response.reason or "")
        if response.status == 200:
            return Answer(url, BROKEN, problem=f"it sent something other than a reply: {problem}")
        return Answer(url, response.status, body, problem, _retry_after(response.headers.get("Retry-After", "0")))

    def _safe(self, text: str) -> str:
        return " ".join(self.key.hide_in_error(text).split(None, 400))[:400].encode(errors="replace").decode()


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytearray:
    """The body, or if it is longer than `limit`, a little more than that."""
    content = bytearray()
    async for chunk in response.content.iter_chunked(2**16):
        content += chunk
        if len(content) > limit:
            response.close()
            break
    return content


def _parsed(text: str) -> Json:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # which takes a lone surrogate: that is one reply's fault, and not the server's
    return None


def clock() -> float:
    return asyncio.get_running_loop().time()


def pause(attempt: int, answer: Answer) -> float:
    """Jitter keeps the conversations that failed together from coming back together."""
    backoff = min(LONGEST_PAUSE, FIRST_PAUSE * 2.0 ** min(attempt, 16))
    return answer.retry_after + backoff * random.uniform(0.5, 1)


def _retry_after(header: str) -> float:
    seconds = 0.0
    try:
        seconds = float(header)
    except ValueError:
        with suppress(ValueError):
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
    return min(max(0.0, seconds), LONGEST_RETRY_AFTER)


def _error_message(body: Json) -> str:
    if isinstance(body, dict):
        return _error_message(body.get("error") or body.get("message") or body.get("detail"))
    return str(body or "")


def _patience() -> float:
    try:
        return float(os.environ.get(PATIENCE_VARIABLE) or DEFAULT_PATIENCE)
    except ValueError:
        raise InputError(f"${PATIENCE_VARIABLE} must be a number of seconds.") from None


def _proxy_for(url: URL) -> str | None:
    is_local = url.host in ("localhost", "127.0.0.1", "::1")
    return None if is_local or proxy_bypass(url.host or "") else getproxies().get(url.scheme)
