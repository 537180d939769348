"""`serve`: episodes for outside trainers, in OpenEnv's shapes.

Over HTTP a request names its episode; a WebSocket plays one episode at a time. Whoever has the token may play, or
without one, the programs of this machine. A failed request changes nothing: a 429 means that the server is full, and
a 503 that the reader is down. The routes under /harness are for an agent program, which gets one episode's key and
never the token.
"""

import base64
import hmac
import os
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from turnwright.errors import InputError
from turnwright.listening import is_from_a_program, is_loopback
from turnwright.schemas.base import Json
from turnwright.training.harness.routes import harness_routes, is_harness_route
from turnwright.training.http_errors import as_failure, parsed
from turnwright.training.open_episode import BadRequest, ServedAction, ServedObservation, ServedState
from turnwright.training.served_episodes import EpisodeRequest, OpenEpisodes, ResetRequest, StepRequest
from turnwright.version import __version__

TOKEN_VARIABLE = "TURNWRIGHT_TOKEN"
SHORTEST_TOKEN = 16

OPENENV_VERSION = "1.0.0"  # of its HTTP standard, which its validator reads from the OpenAPI document
_SCHEMAS = "#/components/schemas/"
MAX_BYTES = 2**18  # of one request
_OPENENV_CODES = {400: "INVALID_JSON", 422: "VALIDATION_ERROR", 429: "CAPACITY_REACHED"}
_OPENENV_CODES |= dict.fromkeys((500, 503), "EXECUTION_ERROR")


def make_app(episodes: OpenEpisodes, token: str | None) -> web.Application:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path != "/health" and not is_harness_route(request):
                admit(request, token)
            return await handler(request)
        except Exception as error:
            failure = as_failure(error)
            return web.json_response({"detail": str(failure)}, status=failure.status)

    async def reset(request: web.Request) -> web.Response:
        body = ResetRequest.model_validate(parsed(await request.read() or b"{}"))
        played = await episodes.reset(body, _origin(request))
        return web.json_response(played.observed(None))

    async def step(request: web.Request) -> web.Response:
        body = StepRequest.model_validate(parsed(await request.read()))
        return web.json_response(await episodes.step(body.episode_id, ServedAction.model_validate(body.action)))

    async def state(request: web.Request) -> web.Response:
        played = episodes.find(EpisodeRequest.model_validate(dict(request.query)).episode_id)
        return web.json_response(played.state().model_dump())

    async def close(request: web.Request) -> web.Response:
        episodes.close(EpisodeRequest.model_validate(parsed(await request.read())).episode_id)
        return web.json_response({})

    async def socket(request: web.Request) -> web.StreamResponse:
        return await _Socket(episodes, _origin(request)).serve(request)

    task_set = episodes.task_set
    shapes: dict[str, type[BaseModel]] = {
        "action": ServedAction,
        "observation": ServedObservation,
        "state": ServedState,
    }
    about = f"{len(task_set.tasks)} tool-calling tasks on {', '.join(task_set.domains)}."
    reader = task_set.reader_score and task_set.reader_score.model_dump()
    fixed: dict[str, Json] = {
        "/health": {"status": "healthy"},
        "/metadata": {"name": "turnwright", "description": about, "version": __version__, "reader": reader},
        "/schema": {name: shape.model_json_schema() for name, shape in shapes.items()},
        "/tasks": {"tasks": [{"id": task.id, "domain": task.domain, "kinds": task.kinds} for task in task_set.tasks]},
    }
    fixed["/openapi.json"] = _openapi_document(about, fixed)
    app = web.Application(middlewares=[guarded], client_max_size=MAX_BYTES)
    app.add_routes([web.post("/reset", reset), web.post("/step", step), web.post("/close", close)])
    app.add_routes([web.get("/state", state), web.get("/ws", socket), web.post("/mcp", _decline_mcp)])
    app.add_routes(web.get(path, _answering(document)) for path, document in fixed.items())
    app.add_routes(harness_routes(episodes.harness))
    return app


class _Socket:
    def __init__(self, episodes: OpenEpisodes, origin: str) -> None:
        self._episodes, self._origin, self._current = episodes, origin, ""

    async def serve(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(max_msg_size=MAX_BYTES)
        await socket.prepare(request)
        try:
            async for frame in socket:
                if frame.type not in (WSMsgType.TEXT, WSMsgType.BINARY) or not (answer := await self._to(frame.data)):
                    break
                await socket.send_json(answer)
        finally:
            self._episodes.close(self._current)
        await socket.close()
        return socket

    async def _to(self, frame: str | bytes) -> dict[str, Json] | None:
        try:
            match parsed(frame):
                case {"type": "reset"} as message:
                    request = ResetRequest.model_validate(message.get("data") or {})
                    self._episodes.close(self._current)
                    self._current = ""
                    played = await self._episodes.reset(request, self._origin)
                    self._current = played.id
                    return {"type": "observation", "data": played.observed(None)}
                case {"type": "step", "data": action}:
                    seen = await self._episodes.step(self._current, ServedAction.model_validate(action))
                    return {"type": "observation", "data": seen}
                case {"type": "state"}:
                    return {"type": "state", "data": self._episodes.find(self._current).state().model_dump()}
                case {"type": "close"}:
                    return None
            raise BadRequest(HTTPStatus.UNPROCESSABLE_ENTITY, "`type` is reset, step (with `data`), state or close.")
        except Exception as error:
            failure = as_failure(error)
            code = _OPENENV_CODES.get(failure.status, "SESSION_ERROR")
            return {"type": "error", "data": {"message": str(failure), "code": code}}


def _openapi_document(about: str, fixed: Iterable[str]) -> Json:
    shapes = (ResetRequest, StepRequest, EpisodeRequest, ServedAction, ServedObservation, ServedState)
    _, schemas = models_json_schema([(shape, "validation") for shape in shapes], ref_template=_SCHEMAS + "{model}")

    def ref(shape: type) -> Json:
        return {"$ref": _SCHEMAS + shape.__name__}

    def operation(reply: Json, body: type | None = None, **more: Json) -> Json:
        more |= {"requestBody": {"content": {"application/json": {"schema": ref(body)}}}} if body else {}
        return more | {"responses": {"200": {"description": "OK", "content": {"application/json": {"schema": reply}}}}}

    schemas["$defs"]["StepRequest"]["properties"]["action"] = ref(ServedAction)
    seen = {"observation": ref(ServedObservation), "reward": {"type": ["number", "null"]}, "done": {"type": "boolean"}}
    step, anything = {"type": "object", "properties": seen}, {"type": "object"}
    episode = {"name": "episode_id", "in": "query", "required": True, "schema": {"type": "string"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "turnwright", "description": about, "version": OPENENV_VERSION},
        "paths": {
            "/reset": {"post": operation(step, ResetRequest)},
            "/step": {"post": operation(step, StepRequest)},
            "/state": {"get": operation(ref(ServedState), parameters=[episode])},
            "/close": {"post": operation(anything, EpisodeRequest)},
            **{path: {"get": operation(anything)} for path in fixed},
        },
        "components": {"schemas": schemas["$defs"]},
    }


async def _decline_mcp(request: web.Request) -> web.Response:
    """As OpenEnv's own servers do for an environment without MCP. A call outside a turn would escape the checks."""
    number = None
    try:
        match parsed(await request.read()):
            case {"jsonrpc": "2.0", "method": str(), "id": number}:
                code, message = -32601, "This environment has no MCP methods. Send calls to /step, in a turn."
            case {"jsonrpc": "2.0", "method": str()}:  # a notification
                return web.Response(status=HTTPStatus.ACCEPTED)
            case _:
                code, message = -32600, "This is not a JSON-RPC request."
    except BadRequest as error:
        code, message = -32700, str(error)
    return web.json_response({"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}})


def _origin(request: web.Request) -> str:
    return f"{'https' if request.headers.get('X-Forwarded-Proto') == 'https' else request.scheme}://{request.host}"


def _answering(document: Json) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        return web.json_response(document)

    return answer


def token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise InputError(f"${TOKEN_VARIABLE} must be at least {SHORTEST_TOKEN} printable ASCII characters.")
    if not token and not is_loopback(host):
        raise InputError(f"Other machines may reach {host!r}, so it needs a token. Put one in ${TOKEN_VARIABLE}.")
    return token or None


def admit(request: web.Request, token: str | None) -> None:
    if token:
        if not hmac.compare_digest(_offered(request), token.encode()):
            raise BadRequest(HTTPStatus.UNAUTHORIZED, "Send the server's token as `Authorization: Bearer TOKEN`.")
        return
    if is_from_a_program(request):
        return
    raise BadRequest(HTTPStatus.FORBIDDEN, f"Without ${TOKEN_VARIABLE}, only this machine's programs are served.")


def _offered(request: web.Request) -> bytes:
    """Or as the password of the address, which is all that OpenEnv's client can send."""
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    with suppress(ValueError):
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode()
    return b""
