"""The Prefect API that a flow reports to: the user's if they have configured one, and otherwise a temporary one."""

import logging
import os
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any

from turnwright.errors import InputError
from turnwright.flows.local_server import LocalServer
from turnwright.home import home

log = logging.getLogger(__name__)

Connect = Callable[[], AbstractContextManager[None]]

_DRAIN_SECONDS = 10
_connected: ContextVar[bool] = ContextVar("connected", default=False)
_private: ContextVar[bool] = ContextVar("private", default=False)


def is_watched() -> bool:
    """Whether anybody can see what flows report. Nobody can see a temporary server."""
    return _connected.get() and not _private.get()


@contextmanager
def prefect_backend(own_server: Callable[[], LocalServer] = LocalServer) -> Iterator[Connect]:
    """Start the backend. Flows run inside `connect()`, which waits for it, so other work can overlap the start.

    Inside another's `connect()` it is that same backend, and flows become subflows.
    """
    if _connected.get():
        yield nullcontext
        return
    log.info("Starting Prefect")
    with ExitStack() as stack:
        stack.enter_context(_environment(_private_variables()))
        from prefect.settings import get_current_settings

        server = None if get_current_settings().api.url else stack.enter_context(closing(own_server()))
        stack.enter_context(_quiet_logs())
        if not server:
            _check_users_api()
        stack.callback(_drain_events)
        yield lambda: _connection(server)


@contextmanager
def _connection(server: LocalServer | None) -> Iterator[None]:
    with ExitStack() as stack:
        if server:
            stack.enter_context(_settings_for(server))
        stack.callback(_private.reset, _private.set(server is not None and not server.has_ui))
        stack.callback(_connected.reset, _connected.set(True))
        _keep_pings_off_the_seed()
        yield


@contextmanager
def already_connected() -> Iterator[None]:
    """For a deployment's run, in a process that Prefect started. Its log reaches the console through Prefect's."""
    package = logging.getLogger("turnwright")
    level, propagated = package.level, package.propagate
    package.setLevel(logging.INFO)
    package.propagate = False
    try:
        with _environment(_private_variables()), _connection(None):
            yield
    finally:
        package.setLevel(level)
        package.propagate = propagated


def _keep_pings_off_the_seed() -> None:
    """Prefect's websockets draw on `random` from other threads. A draw during a tool's call would spoil its replay."""
    for name in ("websockets.asyncio.connection", "websockets.sync.connection", "websockets.client"):
        with suppress(ImportError):
            if vars(module := import_module(name)).get("random") is random:
                vars(module)["random"] = random.Random()


def _private_variables() -> dict[str, str]:
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    variables = {
        "DO_NOT_TRACK": "1",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
        "no_proxy": bypassed if bypassed == "*" else ",".join(filter(None, [bypassed, "127.0.0.1"])),
    }
    # Importing Prefect makes its home folder. One that exists may hold the profile that names the user's API.
    if "PREFECT_HOME" not in os.environ and not (Path.home() / ".prefect").exists():
        variables["PREFECT_HOME"] = str(home("prefect"))
    return variables


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _quiet_logs() -> Iterator[None]:
    """Prefect takes over the root logger on import, and prints a traceback for every failure that we explain."""
    root, prefect_log = logging.getLogger(), logging.getLogger("prefect")
    handlers, level, propagated = root.handlers[:], root.level, prefect_log.propagate
    import prefect.main  # noqa: F401

    root.handlers[:] = handlers
    root.setLevel(level)
    silence = logging.NullHandler()
    prefect_log.addHandler(silence)
    prefect_log.propagate = False
    try:
        yield
    finally:
        prefect_log.propagate = propagated
        prefect_log.removeHandler(silence)


@contextmanager
def _settings_for(server: LocalServer) -> Iterator[None]:
    from prefect import settings

    updates: dict[Any, object] = {
        settings.PREFECT_API_URL: server.wait_for_url(),
        settings.PREFECT_API_AUTH_STRING: server.password,
        settings.PREFECT_HOME: home("prefect"),
        settings.PREFECT_LOGGING_TO_API_ENABLED: server.has_ui,
    }
    with settings.temporary_settings(updates, restore_defaults={settings.PREFECT_UI_URL}):
        yield


def _check_users_api() -> None:
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello().raise_for_status()
    except Exception as error:
        raise InputError(
            f"The Prefect API in your Prefect settings doesn't answer ({type(error).__name__}). "
            "Start it, or set PREFECT_API_URL to nothing to use a temporary server."
        ) from error


def _drain_events() -> None:
    """Otherwise Prefect sends them at exit, retrying a server that is gone."""
    from prefect.events.worker import EventsWorker

    EventsWorker.drain_all(timeout=_DRAIN_SECONDS)
