"""A new folder that gets its files only when all are whole."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from turnwright.errors import InputError
from turnwright.store.folder import FolderInUse, RunFolder
from turnwright.store.links import Boundary

_DRAFT = ".turnwright-draft"


@contextmanager
def drafting(out: Path) -> Iterator[Path]:
    """Gives a hidden folder to write in. Its entries move to `out` at the end, a manifest last.

    A failure leaves nothing, not even `out` if it was made for this. What a kill leaves, the next command removes.
    """
    if not RunFolder(out).is_vacant():
        raise InputError(f"{out} is not empty. Choose another --out.")
    place = out / _DRAFT
    draft, made = place / "files", [folder for folder in (out, *out.parents) if not folder.exists()]
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, made)
        try:
            Boundary(out).check_writable(re.compile(re.escape(_DRAFT)))
            place.mkdir(parents=True, exist_ok=True)
            (lock := FileLock(place / "lock", blocking=False)).acquire()
            stack.callback(shutil.rmtree, place, ignore_errors=True)
            stack.callback(lock.release)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
        except Timeout:
            raise FolderInUse(out) from None
        except OSError as error:
            raise InputError(f"Can't write to {out}: {error.strerror}.") from None
        yield draft
        entries = sorted(draft.iterdir(), key=lambda entry: entry.name == "manifest.json")
        if taken := [entry.name for entry in entries if (out / entry.name).exists()]:
            raise InputError(f"{out / taken[0]} has appeared meanwhile, and is not replaced. Choose another --out.")
        for entry in entries:
            entry.rename(out / entry.name)


def _remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
