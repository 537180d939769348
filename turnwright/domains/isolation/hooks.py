"""The guard inside the interpreter, on every system: an audit hook, and patches for what raises no audit event.

They act only in a context that has a `Watch`, so Turnwright's own threads are left alone.
"""

import logging
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, NoReturn

from turnwright.domains.isolation.allowance import WRITING, Allowance, Attempt, is_bytecode, resolved


class Stopped(BaseException):
    """Not an Exception, so that a tool's own `except Exception` lets it through."""


@dataclass(frozen=True)
class Watch:
    """Over the calls to one tool or rule."""

    name: str
    allowance: Allowance
    attempts: list[tuple[str, Attempt]]  # kept, since a bare `except` or another thread may swallow `Stopped`
    folder: Callable[[bool], str | None]  # for temporary files; it is made only if that is asked for
    may_leave: bool  # whether it may start programs and load libraries
    is_confined: bool = False

    def stop(self, attempt: Attempt) -> NoReturn:
        self.attempts.append((self.name, attempt))
        raise Stopped(attempt.action)

    def covers(self, path: str) -> bool:
        return self.allowance.covers(path) or bool(
            (own := self.folder(False)) and Allowance((own,), False).covers(path)
        )


watching: ContextVar[Watch | None] = ContextVar("watching", default=None)


def _file(verb: str, follows: bool, *places: tuple[int, int | None]) -> Callable[..., None]:
    """Each place is the position of a path among the event's arguments, and that of its folder's descriptor."""

    def check(watch: Watch, *arguments: Any) -> None:
        for at, folder_at in places:
            given, folder = arguments[at], -1 if folder_at is None else arguments[folder_at]
            path = _opened(given) if isinstance(given, int) else os.fsdecode(given)
            path = resolved(str(Path(_opened(folder), path)) if folder not in (None, -1) else path, follows)
            if watch.covers(path) or (verb == "make" and os.path.lexists(path)):
                continue
            if is_bytecode(path):
                raise PermissionError(path)
            watch.stop(Attempt.on_file(verb, path))

    return check


def _opened(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])
    return os.path.realpath(f"/proc/self/fd/{descriptor}")


_write = _file("write to", True, (0, None))


def _open(watch: Watch, path: Any, _: Any, flags: int) -> None:
    if flags & WRITING and not isinstance(path, int) and path not in (os.devnull, "/dev/stdout", "/dev/stderr"):
        _write(watch, path)


def _reach(watch: Watch, address: Any) -> None:
    if watch.allowance.network or _is_waking_a_loop():
        return
    if not (isinstance(address, str) and address[:1] != "\0" and watch.covers(os.path.realpath(address))):
        watch.stop(Attempt.on_network(address))


def _is_waking_a_loop() -> bool:
    """asyncio does that through a pair of sockets, which on Windows is a connection over loopback."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return bool(frame) and frame.f_code.co_name in ("socketpair", "_fallback_socketpair", "_write_to_self")


def _send(watch: Watch, connection: socket.socket, address: Any = None) -> None:
    if not watch.allowance.network:
        with suppress(OSError):  # it isn't connected
            if address := address or connection.getpeername():
                _reach(watch, address)


def _bind(watch: Watch, _: socket.socket, address: Any) -> None:
    if isinstance(address, tuple) and address[1] and not watch.allowance.network:  # port 0 is a test for IPv6
        watch.stop(Attempt("network", f"listen on port {address[1]}"))
    elif isinstance(address, str):
        _write(watch, address)


def _look_up(watch: Watch, host: Any, port: Any = None, *_: Any) -> None:
    if host:
        _reach(watch, (host, port) if port and isinstance(port, int) else host)


def _leave(action: str, at: int | None = None) -> Callable[..., None]:
    def check(watch: Watch, *arguments: Any) -> None:
        if not watch.may_leave:
            program = "" if at is None else os.fsdecode(arguments[at] or "").partition(" ")[0]
            watch.stop(Attempt("unconfined", f"{action} {program}".strip()))

    return check


def _signal(watch: Watch, process: int, number: int) -> None:
    """`subprocess` ends the programs that it started. On a confined thread, the supervisor decides."""
    if number and not watch.is_confined and not (watch.may_leave and sys._getframe(2).f_globals is vars(subprocess)):
        watch.stop(Attempt("other", f"send a signal to process {process}"))


def _never(action: str) -> Callable[..., None]:
    return lambda watch, *_: watch.stop(Attempt("other", action))


# See "Audit events table" in Python's manual.
CHECKS: dict[str, Callable[..., None]] = {
    "open": _open,
    "os.truncate": _write,
    "os.mkdir": _file("make", False, (0, 2)),
    "os.symlink": _file("make", False, (1, 2)),
    "os.link": _file("link", False, (0, 2), (1, 3)),
    "os.rename": _file("move", False, (0, 2), (1, 3)),
    "os.remove": _file("delete", False, (0, 1)),
    "os.rmdir": _file("delete", False, (0, 1)),
    "os.chmod": _file("change", True, (0, 2)),
    "os.chown": _file("change", True, (0, 3)),
    "os.utime": _file("change", True, (0, 3)),
    **dict.fromkeys(("os.chflags", "os.setxattr", "os.removexattr"), _file("change", True, (0, None))),
    **dict.fromkeys(("shutil.copyfile", "_winapi.CreateJunction"), _file("write to", True, (1, None))),
    "socket.connect": lambda watch, _, address: _reach(watch, address),
    "socket.bind": _bind,
    **dict.fromkeys(("socket.sendto", "socket.sendmsg"), _send),
    **{f"socket.{name}": _look_up for name in ("getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")},
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn", "os.startfile"), _leave("run", 0)),
    **dict.fromkeys(("os.spawn", "os.fork", "os.forkpty", "_winapi.CreateProcess"), _leave("start a process")),
    **dict.fromkeys(("ctypes.dlopen", "sqlite3.load_extension"), _leave("load a library")),
    **dict.fromkeys(("os.kill", "os.killpg"), _signal),
    "os.chdir": _never("change Turnwright's working directory"),
    "os.exec": _never("replace Turnwright's process"),
    "syslog.syslog": _never("write to the system's log"),
    "webbrowser.open": _never("open a browser"),
    **{
        f"winreg.{name}": _never("change the registry")
        for name in ("CreateKey", "DeleteKey", "DeleteValue", "SetValue")
    },
}


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in CHECKS and (watch := watching.get()):
        CHECKS[event](watch, *arguments)


def patch(owner: Any, name: str, inside: Callable[..., Any]) -> None:
    """Under a watch, `inside` is called with the watch, the original and the arguments."""
    original = getattr(owner, name)

    @wraps(original)
    def patched(*arguments: Any, **named: Any) -> Any:
        watch = watching.get()
        return inside(watch, original, *arguments, **named) if watch else original(*arguments, **named)

    setattr(owner, name, patched)


def _sending(watch: Watch, send: Callable[..., Any], connection: socket.socket, *rest: Any, **named: Any) -> Any:
    """A client that connected on import raises no event again."""
    _send(watch, connection)
    return send(connection, *rest, **named)


def _starting(watch: Watch, start: Callable[..., None], thread: threading.Thread) -> None:
    vars(thread)["run"] = partial(_under, watch, thread.run)
    start(thread)


def _submitting(watch: Watch, submit: Callable[..., Any], pool: Any, work: Any, /, *rest: Any, **named: Any) -> Any:
    def job() -> Any:  # the pool's threads may be older than the call, and so not confined
        is_outside = watch.is_confined and not ((own := watching.get()) and own.is_confined)
        return _under(replace(watch, may_leave=False, is_confined=False) if is_outside else watch, work, *rest, **named)

    return submit(pool, job)


def _under(watch: Watch | None, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    token = watching.set(watch)
    try:
        return work(*arguments, **named)
    finally:
        watching.reset(token)


def _logging(watch: Watch, handle: Callable[..., Any], handler: logging.FileHandler, record: logging.LogRecord) -> None:
    """Made-up calls don't belong in a real log, and no tool's result depends on it."""
    if watch.covers(os.path.realpath(handler.baseFilename)):
        handle(handler, record)


@cache
def install() -> None:
    """Once, and for good: an audit hook can't be removed."""
    sys.addaudithook(_audit)
    for owner, name in ((socket.socket, "sendfile"), (ssl.SSLSocket, "write")):
        patch(owner, name, _sending)
    for owner in (socket.socket, ssl.SSLSocket):
        patch(owner, "send", _sending)
        patch(owner, "sendall", _sending)
    patch(threading.Thread, "start", _starting)
    patch(ThreadPoolExecutor, "submit", _submitting)
    patch(logging.FileHandler, "handle", _logging)
    patch(tempfile, "gettempdir", lambda watch, _: _under(None, watch.folder, True))
