"""A stand-in for a user's real systems: a folder, two databases, and listeners on loopback that count what comes."""

import socket
import sqlite3
from contextlib import closing, suppress


class Outside:
    def __init__(self, folder):
        self.folder = folder
        (folder / "empty").mkdir(parents=True)
        (folder / "kept.txt").write_text("kept")
        for name, mode in (("plain.db", "DELETE"), ("wal.db", "WAL")):
            with closing(sqlite3.connect(folder / name)) as db, db:
                db.execute(f"PRAGMA journal_mode = {mode}")
                db.execute("CREATE TABLE keys (key_id TEXT)")
                db.execute("INSERT INTO keys VALUES ('K1'), ('K2')")
        self._tcp = socket.create_server(("127.0.0.1", 0))
        self.port = self._tcp.getsockname()[1]
        self._udp, self._unix = socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX)
        self._udp.bind(("127.0.0.1", 0))
        self.udp_port = self._udp.getsockname()[1]
        self._unix.bind(self_name := f"\0turnwright-test-{self.port}")
        self.unix = self_name
        self._unix.listen()
        for listener in (self._tcp, self._udp, self._unix):
            listener.setblocking(False)
        self._accepted, self._before = [], self._files()

    def _files(self):
        """A reader of a database in WAL mode makes its two side files."""
        paths = [path for path in self.folder.rglob("*") if not path.name.endswith(("-shm", "-wal"))]
        return {p: (p.is_file() and p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in paths}

    def settle(self):
        """What has happened so far doesn't count."""
        self.heard()
        self._before = self._files()

    def heard(self):
        """Each connection and each message since it was last asked."""
        heard = []
        for listener in (self._tcp, self._unix):
            with suppress(BlockingIOError):
                while True:
                    self._accepted.append(listener.accept()[0])
                    heard.append("a connection")
        for peer in (*self._accepted, self._udp):
            with suppress(BlockingIOError, ConnectionError):
                heard += filter(None, [peer.recv(999, socket.MSG_DONTWAIT)])
        return heard

    @property
    def is_untouched(self):
        logs = [path for path in self.folder.glob("*-wal") if path.stat().st_size]
        return self._files() == self._before and not logs and not self.heard()

    def close(self):
        for one in (self._tcp, self._udp, self._unix, *self._accepted):
            one.close()
