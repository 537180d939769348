"""The replies of an unfinished evaluation, so that the same command doesn't ask for them again.

They are kept on this machine and not in the run, which may be read-only. Episodes are played again from them, so a
changed domain or check still counts.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnwright.home import home
from turnwright.models.chat import Cast
from turnwright.runs.recall import recalling
from turnwright.schemas.base import digest
from turnwright.schemas.settings.training import EvalSettings
from turnwright.store.journal import Journal, Try

log = logging.getLogger(__name__)


class Replies:
    def __init__(self, run_id: str, settings: EvalSettings, cast: Cast) -> None:
        self._cast = cast
        models = [model and (model.name, _version_of(model.name)) for model in (cast.agent, cast.user)]
        key = digest(run_id, models, settings.model_dump(exclude={"against", "concurrency", "out"}))
        self._file = home("evals") / f"{key}.jsonl"
        self._journal = Journal(self._file, 0)
        self._journal.compact(0)
        if count := sum(map(len, self._journal.progress.values())):
            advice = f"If a server has been given other weights since, delete {self._file}."
            log.warning("Going on from the %s replies of an evaluation that stopped. %s", f"{count:,}", advice)

    @contextmanager
    def cast_for(self, episode: Try) -> Iterator[Cast]:
        yield recalling(self._cast, episode, self._journal.progress.get(episode, ()), self._journal.append)
        self._journal.forget(episode)

    def close(self) -> None:
        self._journal.close()

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)


def _version_of(model: str) -> int | None:
    """A folder that has been trained again holds another model."""
    folder = Path(model).expanduser()
    return max((file.stat().st_mtime_ns for file in folder.glob("*") if file.is_file()), default=None)
