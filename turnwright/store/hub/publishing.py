"""The order of `publish`: everything that can refuse comes before the first request."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

from huggingface_hub import constants, get_token
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from turnwright.errors import InputError, TurnwrightError
from turnwright.schemas.base import Json
from turnwright.store.card import published_card
from turnwright.store.folder import FolderInUse, RunFolder
from turnwright.store.hub.package import CARD, package_of
from turnwright.store.hub.remote import Upload
from turnwright.store.hub.scanning import Leak, Scanner

log = logging.getLogger(__name__)

LEAKS_SHOWN = 10
SHORTEST_ALLOWED = 3


def publish_folder(
    folder: Path,
    repository: str,
    *,
    dry_run: bool,
    public: bool,
    licence: str | None,
    real_data: bool,
    allow: Sequence[str],
    replace: bool,
) -> dict[str, Json]:
    check_settings(repository, licence, allow)
    with _unchanging(folder):
        package = package_of(folder)
        if package.real_data and not real_data:
            raise InputError(
                f"{folder} was made from records that are not marked as synthetic, and may repeat them. "
                "Add --real-data to publish it anyway."
            )
        published_card(package.files[CARD], repository, licence)
        log.info("Scanning %d files for secrets and local paths", len(package.files))
        if leaks := Scanner(folder, package.recipe, get_token(), allow).leaks(package.files):
            raise TurnwrightError(_listed(leaks))
        sizes = {name: file.stat().st_size for name, file in package.files.items()}
        plan: dict[str, Json] = {
            "repository": repository,
            "type": package.kind,
            "files": sizes,
            "left_out": package.left_out,
        }
        plan["real_data"] = package.real_data
        if dry_run:
            return plan
        check_token()
        return plan | asdict(Upload(package, repository, public, replace, licence).run())


def check_token() -> None:
    if constants.HF_HUB_OFFLINE:
        raise InputError("HF_HUB_OFFLINE is set, so nothing can be uploaded.")
    if not get_token():
        raise InputError("There is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")


def check_settings(repository: str, licence: str | None, allow: Sequence[str]) -> None:
    try:
        validate_repo_id(repository)
        _, _ = repository.split("/")
    except ValueError:
        raise InputError(f"{repository!r} is no repository's name. Write it as ORG/NAME.") from None
    if licence is not None and not re.fullmatch(r"[a-z0-9][a-z0-9.+_-]*", licence):
        raise InputError("--license takes the Hub's id of a licence, such as apache-2.0, cc-by-4.0 or other.")
    if any(len(text) < SHORTEST_ALLOWED for text in allow):
        raise InputError(f"--allow takes at least {SHORTEST_ALLOWED} characters, or it would allow almost anything.")


@contextmanager
def _unchanging(folder: Path) -> Iterator[None]:
    """Hold a run's lock, so that what is uploaded is what was scanned."""
    run = RunFolder(folder)
    with ExitStack() as stack:
        if os.access(run.journal_path.parent, os.W_OK):  # a copy or a model has no lock, and gets none
            try:
                stack.enter_context(run.locked())
            except FolderInUse:
                raise InputError(f"Another command is writing to {folder}. Publish when it has finished.") from None
        yield


def _listed(leaks: Sequence[Leak]) -> str:
    lines = [f"  {leak.file}: {leak.kind}: {leak.begins}" for leak in leaks[:LEAKS_SHOWN]]
    more = [f"  and {len(leaks) - LEAKS_SHOWN:,} more"] * (len(leaks) > LEAKS_SHOWN)
    advice = "Remove each at its source. If one is made up or harmless, pass what is shown for it to --allow."
    return "\n".join(["Nothing was published, because of what these files hold:", *lines, *more, advice])
