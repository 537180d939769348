"""How a command ends: the run is complete, it stopped early, or it failed a gate."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from turnwright.errors import TurnwrightError
from turnwright.runs import gates
from turnwright.runs.privacy import public_text
from turnwright.runs.shortfalls import shortfalls
from turnwright.schemas.manifest import Manifest
from turnwright.schemas.recipe import Recipe
from turnwright.store import summary
from turnwright.store.folder import RunFolder
from turnwright.store.mirror import Mirror
from turnwright.store.report import write_report

log = logging.getLogger(__name__)


class Unfinished(TurnwrightError):
    """The run stopped or failed its gate. What it has is kept, and `manifest` describes it."""

    def __init__(self, message: str, manifest: Manifest) -> None:
        super().__init__(message)
        self.manifest = manifest


@contextmanager
def writing() -> Iterator[None]:
    """A failed write, as on a full disk, stops the run like any other failure."""
    try:
        yield
    except OSError as error:
        raise TurnwrightError(f"Can't write the run's files: {error.strerror or error}.") from error


def conclude(
    folder: RunFolder,
    manifest: Manifest,
    recipe: Recipe,
    stopped_by: TurnwrightError | None,
    mirror: Mirror | None = None,
    replay_errors: int | None = None,
) -> Manifest:
    """Record how the run ended. Raises Unfinished, caused by `stopped_by`, unless it is complete."""
    if manifest.counts.kept >= recipe.n:
        manifest = manifest.model_copy(update={"gates": gates.judged(manifest, recipe, replay_errors)})
    if manifest.counts.kept < recipe.n:
        status, reason = "stopped", _why_stopped(manifest, recipe, stopped_by)
    elif failure := gates.failure(manifest):
        status, reason = "failed", failure
    else:
        status, reason = "complete", None
    # Under a lower n the run keeps its rows, and its recipe must still describe them.
    settings = {"n": max(recipe.n, manifest.counts.kept)} | recipe.model_dump(include=set(gates.NAMES))
    manifest = manifest.model_copy(
        update={"status": status, "reason": reason and public_text(reason), "recipe": manifest.recipe | settings}
    )
    try:
        with writing():
            folder.release_space()
            folder.discard_uncommitted(manifest)
            folder.save(manifest)
            write_report(folder, manifest)
        for shortfall in shortfalls(folder, manifest):
            log.warning("%s", shortfall)
        if mirror:
            mirror.push()
    except TurnwrightError:
        if reason is None:  # otherwise the first failure is the one to tell
            raise
    if reason:
        raise Unfinished(reason, manifest) from stopped_by
    return manifest


def _why_stopped(manifest: Manifest, recipe: Recipe, stopped_by: TurnwrightError | None) -> str:
    sentences = [
        f"Stopped with {manifest.counts.kept:,} of {recipe.n:,} conversations. {stopped_by}",
        summary.rejections(manifest.counts),
        "Finished work is kept, and the same command goes on from here.",
    ]
    return " ".join(filter(None, sentences))
