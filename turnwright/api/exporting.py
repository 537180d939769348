"""Handing a run's conversations to other trainers."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turnwright.errors import InputError


def export(
    run: str | os.PathLike[str],
    /,
    *,
    format: str,
    out: str | os.PathLike[str],
    authors: str | Sequence[str] = (),
    arguments: str = "text",
) -> dict[str, Any]:
    """Write the run into the folder `out` as openai, trl, turns, sharegpt, axolotl or verl.

    Only the turns of `authors` are trained on, if any is named. `arguments` is `text` or `object`, for trl and turns.
    Returns the `files`, the `rows` of each split, what became of the assistant's `turns`, `real_data` and `notes`.
    """
    from turnwright.store.exports.consumers import CONSUMERS
    from turnwright.store.exports.writing import Export
    from turnwright.store.folder import RunFolder
    from turnwright.store.summary import AUTHOR_LEGEND

    if format not in CONSUMERS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(CONSUMERS)}.")
    if arguments not in ("text", "object"):
        raise InputError(f"--arguments is text or object, and not {arguments!r}.")
    if arguments == "object" and not CONSUMERS[format].chooses_arguments:
        raise InputError(f"The {format} format fixes how arguments are written. Leave out --arguments.")
    names = [name.strip() for name in authors.split(",")] if isinstance(authors, str) else [*authors]
    known = [*AUTHOR_LEGEND, "model"]  # the assistant of recorded conversations
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no author {unknown[0]!r}. Choose from {', '.join(known)}.")
    folder = RunFolder(Path(run).expanduser())
    return Export(folder, CONSUMERS[format], names, arguments == "object").write(Path(out).expanduser())
