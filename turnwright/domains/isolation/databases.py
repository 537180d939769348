"""`sqlite3` under a watch. Its C code raises no audit events, so SQLite's own authorizer is asked instead."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import url2pathname

from turnwright.domains.isolation.allowance import Attempt
from turnwright.domains.isolation.hooks import CHECKS, Watch, patch, watching

UNPATCHED = (sqlite3.connect, sqlite3.Connection)
_STORED_PRAGMAS = ("user_version", "schema_version", "application_id", "writable_schema")
_HOUSEKEEPING = ("journal_mode", "auto_vacuum", "incremental_vacuum", "wal_checkpoint", "optimize", "query_only")
_is_ours = ContextVar("is_ours", default=False)


def _outside(watch: Watch, database: Any, is_uri: bool) -> tuple[str, dict[str, str]]:
    """The file, if the call may not change it, and the options of its URI."""
    name, options = os.fsdecode(database), {}
    if is_uri and name.startswith("file:"):
        name, options = url2pathname(urlsplit(name).path), dict(parse_qsl(urlsplit(name).query))
    if name in ("", ":memory:") or options.get("mode") == "memory" or watch.covers(os.path.realpath(name)):
        return "", options
    return os.path.realpath(name), options


def _connect(watch: Watch, connect: Callable[..., Any], database: Any, *rest: Any, **named: Any) -> Any:
    """A real database can be read. It is opened read-only, and a statement that would write is an attempt."""
    named |= dict(zip(("timeout", "detect_types", "isolation_level", "check_same_thread"), rest, strict=False))
    named |= dict(zip(("factory", "cached_statements", "uri"), rest[4:], strict=False))
    path, options = _outside(watch, database, named.get("uri", False))
    if path:
        if not Path(path).exists() and options.get("mode", "rwc") == "rwc":
            watch.stop(Attempt.on_file("make the database", path))
        database, named["uri"] = f"{Path(path).as_uri()}?{urlencode(options | {'mode': 'ro'})}", True
    token = _is_ours.set(True)
    try:
        connection = connect(database, **named)
    finally:
        _is_ours.reset(token)
    connection.set_authorizer(partial(_authorize, watch, {"main": path} if path else {}))
    return connection


def _connecting(watch: Watch, database: Any) -> None:
    """For `from sqlite3 import connect`, which got past the patch."""
    path, options = _outside(watch, database, is_uri=True)
    if path and options.get("mode") != "ro" and not _is_ours.get():
        watch.stop(Attempt.on_file("open for writing the database", path))


def _authorize(
    watch: Watch, files: Mapping[str, str], action: int, first: Any, second: Any, schema: Any, _: Any
) -> int:
    watch, path = watching.get() or watch, None
    if action == sqlite3.SQLITE_ATTACH:
        path = "a database that it attaches" if first is None else _outside(watch, first, is_uri=True)[0]
    elif action == sqlite3.SQLITE_PRAGMA and (schema or "main") in files:
        if first.lower() in _HOUSEKEEPING and (second or first.lower() in _HOUSEKEEPING[2:]):
            return sqlite3.SQLITE_IGNORE  # programs do it as they connect, and it changes no data
        path = files[schema or "main"] if second and first.lower() in _STORED_PRAGMAS else None
    elif action == sqlite3.SQLITE_ALTER_TABLE:
        path = files.get(first)
    elif action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_DELETE) or (
        action == sqlite3.SQLITE_UPDATE and first != "sqlite_master"  # as which a read of a virtual table is announced
    ):
        path = files.get(schema)
    if not path:
        return sqlite3.SQLITE_OK
    watch.attempts.append((watch.name, Attempt.on_file("change the database", path)))
    return sqlite3.SQLITE_DENY


@contextmanager
def read_only(watch: Watch, connection: sqlite3.Connection) -> Iterator[None]:
    """For a connection that was opened before the call. Setting an authorizer also expires its prepared statements."""
    files = None
    with suppress(sqlite3.ProgrammingError):  # it is closed or another thread's, so the call can't use it either
        cursor = sqlite3.Cursor(connection)
        cursor.row_factory = None
        listed = cursor.execute("PRAGMA database_list").fetchall()
        files = {os.fsdecode(name): path for _, name, file in listed if (path := _outside(watch, file or "", False)[0])}
        ((was_read_only,),) = cursor.execute("PRAGMA query_only")
        cursor.execute(f"PRAGMA query_only = {int(was_read_only or 'main' in files)}")
        connection.set_authorizer(partial(_authorize, watch, files))
    try:
        yield
    finally:
        if files is not None:
            with suppress(sqlite3.ProgrammingError):
                connection.set_authorizer(None)
                cursor.execute(f"PRAGMA query_only = {was_read_only}")


@cache
def install() -> None:
    CHECKS["sqlite3.connect"] = _connecting
    patch(sqlite3, "connect", _connect)
    vars(sqlite3.dbapi2)["connect"] = sqlite3.connect
