"""Whether a run's shards are those that its manifest describes. It reads ids, and leaves the messages to `verify`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import pyarrow.parquet as pq

from turnwright.errors import InputError
from turnwright.schemas.base import Split
from turnwright.schemas.manifest import FOLDERS, Manifest
from turnwright.store.folder import RunFolder, first_index
from turnwright.store.parquet import READ_ERRORS


def intact_manifest(folder: RunFolder) -> Manifest:
    """The manifest, for a command that hands the rows on. Raises InputError if the files disagree with it."""
    manifest = folder.read_manifest()
    for disagreements in (_in_files(folder, manifest), _in_counts(manifest), _in_ids(folder.path, manifest)):
        if found := next(disagreements, None):
            raise InputError(
                f"{folder.path} disagrees with its manifest: {found}. `turnwright verify {folder.path}` says more."
            )
    return manifest


def _in_counts(manifest: Manifest) -> Iterator[str]:
    counts = manifest.counts
    claims = {f"trajectories/{split}-": counts.splits.get(split, 0) for split in get_args(Split)}
    claims |= {"trajectories/": counts.kept, "rejected/": counts.rejected, "preferences/": counts.preferences}
    for prefix, claimed in claims.items():
        if (listed := sum(rows for name, rows in manifest.files.items() if name.startswith(prefix))) != claimed:
            yield f"it counts {claimed:,} rows for {prefix}*, and lists {listed:,}"


def _in_files(folder: RunFolder, manifest: Manifest) -> Iterator[str]:
    for name, listed in manifest.files.items():
        try:
            if (rows := pq.read_metadata(folder.path / name).num_rows) != listed:
                yield f"{name} has {rows:,} rows, and should have {listed:,}"
        except READ_ERRORS:
            yield f"{name} is missing or damaged"
    for part in FOLDERS:
        for file in folder.shard_files(part):
            # One beyond the manifest is being written, or was left by a kill.
            is_committed = (index := first_index(file)) is not None and index < manifest.counts.indices
            if is_committed and f"{part}/{file.name}" not in manifest.files:
                yield f"{part}/{file.name} is not listed"


def _in_ids(run: Path, manifest: Manifest) -> Iterator[str]:
    """A shard that was replaced by another of its length: its rows have no tasks, or are another shard's too."""
    if not manifest.domain.fingerprint:  # other people's rows have no tasks, and may repeat an id
        return
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for name in manifest.files:
        part, _, shard = name.partition("/")
        try:
            ids = _column(run / name, "id")
            if len({*ids}) < len(ids) or not seen[part].isdisjoint(ids):
                yield f"{name} repeats a row"
            seen[part].update(ids)
            if part == "tasks":
                if ids and not shard.startswith(f"{(split := _split_in(run / name))}-"):
                    yield f"{name} holds tasks of the {split} split"
            elif part != "rejected":  # which may have had no task
                tasks = _column(run / "tasks" / shard, "id") if f"tasks/{shard}" in manifest.files else []
                if {*filter(None, _column(run / name, "task_id"))} - {*tasks}:
                    yield f"{name} holds rows whose tasks are not in tasks/{shard}"
        except (*READ_ERRORS, LookupError, TypeError):
            yield f"{name} is damaged"


def _column(file: Path, name: str) -> list[str]:
    with pq.ParquetFile(file) as rows:
        return [*rows.read([name], use_threads=False)[name].to_pylist()]


def _split_in(file: Path) -> str:
    with pq.ParquetFile(file) as rows:
        return str(json.loads(next(rows.iter_batches(1, columns=["spec"]))["spec"][0].as_py())["split"])
