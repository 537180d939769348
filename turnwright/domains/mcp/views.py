"""What can be seen of a server's state in its folder: databases by row, JSON by field, and text as it is.

Of any other file only its name counts, because indexes and caches differ from one copy to the next.
"""

import json
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from turnwright.domains.folders import File, Tree, files_in
from turnwright.domains.sources.sqlite import HEADER, quoted
from turnwright.schemas.base import Json, digest

MAX_TEXT = 2000  # characters; a longer file is compared by its hash
MAX_ROWS = 200_000  # of one database
BINARY = "(binary)"
_JOURNALS = ("-wal", "-shm", "-journal")


class Database(dict[str, Json]):
    """Rows by key, by table. `columns` holds each table's rows of `PRAGMA table_info`, and `links` its foreign keys."""

    columns: dict[str, list[dict[str, Json]]]
    links: dict[str, dict[str, tuple[str, str | None]]]


class Viewer:
    def __init__(self, scratch: Path, public: Callable[[str], str]) -> None:
        self._scratch, self._public = scratch, public

    def view(self, tree: Tree, old_tree: Tree | None = None, old: Json = None) -> dict[str, Json]:
        """With the view of an earlier tree, only what differs is read again."""
        old_tree, old, seen = old_tree or {}, old if isinstance(old, dict) else {}, {}
        for name, entry in tree.items():
            shown, before, log = name.encode(errors="replace").decode(), old_tree.get(name), tree.get(f"{name}-wal")
            if name.endswith(_JOURNALS) and name.rpartition("-")[0] in tree:
                continue
            if entry == before and log == old_tree.get(f"{name}-wal") and shown in old:
                seen[shown] = old[shown]
            elif not isinstance(entry, File):
                seen[shown] = self.view(entry, None if isinstance(before, File) else before, old.get(shown))
            elif entry.data.startswith(HEADER):
                seen[shown] = self._database(entry, log if isinstance(log, File) else None, old.get(shown))
            else:
                seen[shown] = self._file(name, entry)
        return seen

    def _file(self, name: str, file: File) -> Json:
        try:
            text = self._public(file.data.decode("utf-8-sig"))
        except UnicodeDecodeError:
            return BINARY
        with suppress(ValueError, RecursionError):
            if name.endswith(".json") and not re.search(r"(?:[\[{][^\]}]*?){60}", text[:100_000]):
                return json.loads(text, parse_constant=str)
        return BINARY if "\0" in text else text if len(text) <= MAX_TEXT else digest(text)

    def _database(self, file: File, log: File | None, old: Json) -> Json:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            Path(folder, "db").write_bytes(file.data)
            Path(folder, "db-wal").write_bytes(log.data if log else b"")
            try:
                with closing(sqlite3.connect(Path(folder, "db"))) as connection:
                    return _tables(connection, old if isinstance(old, Database) else {})
            except sqlite3.Error:
                return BINARY


def _tables(connection: sqlite3.Connection, old: dict[str, Json]) -> Database:
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.row_factory, connection.text_factory = sqlite3.Row, lambda data: data.decode(errors="replace")
    database, room = Database(), MAX_ROWS
    database.columns, database.links = {}, {}
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND substr(name, 1, 7) != 'sqlite_'"
    for (name,) in connection.execute(listing).fetchall():
        columns = [dict(row) for row in connection.execute("SELECT * FROM pragma_table_info(?)", [name])]
        keys = [column["name"] for column in columns if column["pk"]]
        rows, before = dict[str, Json](), old.get(name, {})
        for number, found in enumerate(connection.execute(f"SELECT * FROM {quoted(name)} LIMIT {room + 1}"), 1):
            row = {field: digest(v.hex()) if isinstance(v, bytes) else v for field, v in dict(found).items()}
            key = ",".join(str(row[key]) for key in keys) or str(number)
            rows[key] = before[key] if before.get(key) == row else row
        if (room := room - len(rows)) < 0:
            raise sqlite3.DataError("too many rows")
        links = connection.execute("SELECT * FROM pragma_foreign_key_list(?)", [name])
        database[name], database.columns[name] = before if before == rows else rows, columns
        database.links[name] = {link["from"]: (link["table"], link["to"]) for link in links}
    return database


def databases_in(view: Json) -> list[Database]:
    if isinstance(view, Database):
        return [view]
    return [found for child in view.values() for found in databases_in(child)] if isinstance(view, dict) else []


def data_of(tree: Tree, view: Json) -> dict[str, Json]:
    """The folder as a domain's data, from which arguments are drawn: tables, JSON files, and the paths of files."""
    data: dict[str, Json] = {}
    for path, file in files_in(tree):
        if file.kind == "link" or any(part.startswith(".") or not part.isprintable() for part in path):
            continue
        seen = view
        for part in path:
            seen = seen.get(part, {})
        if isinstance(seen, dict) and seen and all(isinstance(child, dict | list) for child in seen.values()):
            data |= {name: child for name, child in seen.items() if name != "files"}
        elif isinstance(seen, dict | list) and seen and path[-1] != "files.json":
            data[path[-1].removesuffix(".json")] = seen
        data.setdefault("files", []).append({"path": "/".join(path)})
    return data
