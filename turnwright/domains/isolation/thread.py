"""A thread that the kernel confines, for calls that may leave the interpreter. Confinement can't be lifted again."""

import os
import socket
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from turnwright.domains.deadlines import TICK, Overrun, raise_in
from turnwright.domains.isolation import kernel, supervisor
from turnwright.domains.isolation.allowance import Allowance

Value = TypeVar("Value")


@cache
def why_unconfined() -> str:
    """Empty if this system can confine a call."""
    with ThreadPoolExecutor(1) as spent:
        try:
            os.close(spent.submit(kernel.filter_calls, with_writes=False).result())
        except OSError as error:
            return str(error)
    return ""


class ConfinedThread:
    def __init__(self, allowance: Allowance, log: str) -> None:
        """Raises OSError if it can't be had."""
        self.is_spent = False
        self._owner, self._allowance = os.getpid(), allowance
        self._jobs: SimpleQueue[tuple[Callable[[], Any], SimpleQueue[tuple[Any, Any]]] | None] = SimpleQueue()
        confined = Future[tuple[bool, int]]()
        self._thread = threading.Thread(target=self._serve, args=(confined,), name="turnwright-tools", daemon=True)
        self._thread.start()
        has_landlock, listener = confined.result()
        channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        try:
            self._supervisor = subprocess.Popen(
                supervisor.command(allowance, log, "thread", str(listener), "landlock" * has_landlock),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener],
                start_new_session=True,  # Ctrl-C is for us
            )
        finally:
            os.close(listener)
            theirs.close()
        kernel.let_read_memory(self._supervisor.pid)
        channel.settimeout(None)
        channel.send(b"\n")
        if not channel.recv(1):
            channel.close()
            self.close()
            raise OSError("no process may read another's memory here")
        threading.Thread(target=_open_memories, args=(channel,), name="turnwright-supervisor", daemon=True).start()

    @property
    def is_usable(self) -> bool:
        return not self.is_spent and self._owner == os.getpid()

    def run(self, work: Callable[[], Value]) -> Value:
        outcomes: SimpleQueue[tuple[Value, BaseException | None]] = SimpleQueue()
        try:
            self._jobs.put((partial(copy_context().run, work), outcomes))
            while True:
                try:
                    value, error = outcomes.get(timeout=TICK)  # in steps, so that a time limit can get in
                    break
                except Empty:
                    continue
        except BaseException:
            raise_in(self._thread.ident or 0, Overrun)
            self.close()
            raise
        if error:
            raise error
        return value

    def close(self) -> None:
        """Without a supervisor, each call that the filter holds fails."""
        if self.is_usable:
            self.is_spent = True
            self._jobs.put(None)
            self._supervisor.kill()
            self._supervisor.wait()

    def _serve(self, confined: Future[tuple[bool, int]]) -> None:
        try:
            confined.set_result((kernel.restrict_files(self._allowance), kernel.filter_calls(with_writes=True)))
        except OSError as error:
            confined.set_exception(error)
            return
        try:
            while job := self._jobs.get():
                work, outcomes = job
                try:
                    outcomes.put((work(), None))
                except BaseException as error:
                    outcomes.put((None, error))
        except Overrun:  # it came just after its call had ended
            pass


def _open_memories(channel: socket.socket) -> None:
    """For the supervisor, which is no ancestor of the programs that a call starts."""
    with channel, suppress(ConnectionError):
        while thread := channel.recv(20):
            try:
                with open(f"/proc/{int(thread)}/mem", "rb", buffering=0) as memory:  # noqa: PTH123
                    socket.send_fds(channel, [thread], [memory.fileno()])
            except (PermissionError, FileNotFoundError, ProcessLookupError):
                channel.send(thread)
