"""A Prefect server for one command, run as a script with its own folder as the argument.

It prints its port once it is ready, and ends when its standard input closes, which happens however the command
dies. Its database is its own, so commands don't contend for one and a kill can't leave a broken one behind.
Given a port too, it is a schedule's: it has the UI and the scheduler, and its folder is kept.
"""

import asyncio
import os
import shutil
import socket
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path


def main(folder: Path, port: int | None) -> None:
    threading.Thread(target=_end_with_parent, args=(folder if port is None else None,), daemon=True).start()
    asyncio.run(_serve(folder, port))


def _end_with_parent(temporary: Path | None) -> None:
    os.read(sys.stdin.fileno(), 1)
    if temporary:
        shutil.rmtree(temporary, ignore_errors=True)
    os._exit(0)


async def _make_database(folder: Path) -> None:
    """Prefect's migrations take ten seconds, so their result is kept for the next server to copy."""
    import prefect
    from prefect.server.database import provide_database_interface

    database, empty = folder / "prefect.db", folder.parent / f"empty-{prefect.__version__}.db"
    draft = folder / "empty.db"
    for left_over in folder.glob("prefect.db*"):
        left_over.unlink()
    if empty.exists():
        shutil.copyfile(empty, database)
        return
    await provide_database_interface().create_db()
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
    draft.replace(empty)


async def _serve(folder: Path, port: int | None) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    if not (made := folder / "made").exists():  # a start that was cut short leaves half a database
        await _make_database(folder)
        made.touch()
    app = create_app(ephemeral=port is None, final=True)
    listener = socket.create_server(("127.0.0.1", port or 0))
    print(listener.getsockname()[1], flush=True)  # Requests queue on the socket until the app is up.
    config = uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=5)
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
