"""Bringing a repository in line with a package. The Hub's listing is the only record, so any attempt resumes."""

import hashlib
import json
import logging
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from turnwright.errors import InputError, TurnwrightError
from turnwright.store.card import marked_as_real, published_card
from turnwright.store.edits import merged
from turnwright.store.hub.package import CARD, SHARD, Package

log = logging.getLogger(__name__)

FILES_PER_COMMIT = 200
ATTEMPTS = 6  # in a row without a commit
LONGEST_WAIT = 3600  # the window of the Hub's limit on commits
_VERSION = re.compile(r"v(\d+)")
UNEDITED_CARD = ".unedited-card.md"  # once a card has been edited on the Hub, what Turnwright last offered for it
_RESUME = "The same command goes on from here."


@dataclass
class Outcome:
    url: str = ""
    private: bool = True
    tag: str = ""
    commits: int = 0
    uploaded: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)


class Upload:
    def __init__(self, package: Package, repository: str, public: bool, replace: bool, licence: str | None) -> None:
        self._package, self._repository, self._kind = package, repository, package.kind
        self._public, self._replace, self._licence = public, replace, licence
        self._api = HfApi()
        self._outcome = Outcome(f"{self._api.endpoint}/{'datasets/' * (self._kind == 'dataset')}{repository}")

    def run(self) -> Outcome:
        failures = 0
        while True:
            commits = self._outcome.commits
            try:
                self._attempt()
                return self._outcome
            except TurnwrightError:
                raise
            except Exception as error:  # the client wraps its failures in many types, the built-in ones among them
                failures = 1 if self._outcome.commits > commits else failures + 1
                wait = self._wait_after(error, failures)
                log.warning("The upload failed (%s). Trying again in %d s.", _reason(error), wait)
                time.sleep(wait)

    def _attempt(self) -> None:
        package, repository, kind = self._package, self._repository, self._kind
        licence = self._open()
        listing = self._api.list_repo_tree(repository, recursive=True, repo_type=kind)
        theirs = {entry.path: entry for entry in listing if isinstance(entry, RepoFile)}
        card = published_card(package.files[CARD], repository, licence, package.real_data)
        ours: dict[str, Path | bytes] = {**package.files, **self._cards(card, theirs)}
        changed = [name for name, content in ours.items() if name not in theirs or not _is_same(content, theirs[name])]
        stale = [name for name in theirs if name not in ours and package.ours.fullmatch(name)]
        if not self._replace:
            self._refuse_to_replace(theirs, changed, stale)

        # The card and the record go last, and with the deletions, so they never describe files that aren't there.
        changed.sort(key=lambda name: name in (CARD, UNEDITED_CARD, package.record))
        ends = range(len(changed), 0, -FILES_PER_COMMIT)[::-1] or ([0] if stale else [])
        for end in ends:
            names = changed[max(0, end - FILES_PER_COMMIT) : end]
            self._commit({name: ours[name] for name in names}, stale if end == len(changed) else [])
        self._outcome.tag = self._tag()

    def _open(self) -> str | None:
        """Find or make the repository. Returns the licence, which stays as it was unless another is given."""
        try:
            info = self._api.repo_info(self._repository, repo_type=self._kind)
        except RepositoryNotFoundError:
            self._api.create_repo(self._repository, repo_type=self._kind, private=not self._public)
            info = self._api.repo_info(self._repository, repo_type=self._kind)
        if not info.private and not self._public:
            raise InputError(f"{self._repository} is public. Add --public to publish there.")
        self._outcome.private = bool(info.private)
        earlier = (card := getattr(info, "card_data", None)) and card.get("license")
        return self._licence or (earlier if isinstance(earlier, str) else None)

    def _cards(self, card: str, theirs: dict[str, RepoFile]) -> dict[str, bytes]:
        """The card, with any edits that were made to it on the Hub since the latest version."""
        text, has_edits = card, UNEDITED_CARD in theirs
        is_same = CARD not in theirs or _is_same(card.encode(), theirs[CARD])
        if not is_same and not self._replace and (latest := self._latest()[1]):
            base = self._download(UNEDITED_CARD) if has_edits else self._download(CARD, latest)
            base_text, edited = (
                data.decode(errors="replace").replace("\r\n", "\n") for data in (base, self._download(CARD))
            )
            text = merged(base_text, edited, card)
            text = marked_as_real(text) if self._package.real_data else text
        return {CARD: text.encode()} | ({UNEDITED_CARD: card.encode()} if has_edits or text != card else {})

    def _refuse_to_replace(self, theirs: dict[str, RepoFile], changed: list[str], stale: list[str]) -> None:
        record, overwritten = self._package.record, [name for name in changed if name in theirs]
        if record not in theirs:
            cause = f"other files, such as {lost[0]}" if (lost := [*overwritten, *stale]) else None
        elif record in changed and self._their_run() != self._package.run_id:
            cause = "another run" if self._kind == "dataset" else "a model that was trained on another run"
        else:
            cause = "more of this run than the folder does" if any(map(SHARD.fullmatch, stale)) else None
        if cause:
            raise InputError(f"{self._repository} holds {cause}. Choose another name, or add --replace.")

    def _their_run(self) -> object:
        record = self._download(self._package.record)
        try:
            return json.loads(record)["run_id"]
        except (ValueError, LookupError, TypeError, RecursionError):
            return None

    def _download(self, name: str, revision: str | None = None) -> bytes:
        """Empty if that revision lacks the file."""
        with tempfile.TemporaryDirectory() as cache, suppress(RemoteEntryNotFoundError):
            file = self._api.hf_hub_download(
                self._repository, name, repo_type=self._kind, revision=revision, cache_dir=cache
            )
            return Path(str(file)).read_bytes()
        return b""

    def _latest(self) -> tuple[int, str]:
        refs = self._api.list_repo_refs(self._repository, repo_type=self._kind)
        tags = (_VERSION.fullmatch(tag.name) for tag in refs.tags)
        return max(((int(tag[1]), tag[0]) for tag in tags if tag), default=(0, ""))

    def _commit(self, files: dict[str, Path | bytes], stale: list[str]) -> None:
        log.info("Uploading %d files to %s", len(files), self._repository)
        operations: list[CommitOperation] = [CommitOperationAdd(name, content) for name, content in files.items()]
        operations += map(CommitOperationDelete, stale)
        message = f"Publish {len(files)} files with Turnwright"
        self._api.create_commit(self._repository, operations, commit_message=message, repo_type=self._kind)
        self._outcome.commits += 1
        self._outcome.uploaded += files
        self._outcome.deleted += stale

    def _tag(self) -> str:
        """The latest version's, if nothing was committed since. Else the next."""
        api, repository, kind = self._api, self._repository, self._kind
        number, latest = self._latest()
        head = api.repo_info(repository, repo_type=kind).sha
        if latest and api.repo_info(repository, repo_type=kind, revision=latest).sha == head:
            return latest
        api.create_tag(repository, tag=f"v{number + 1}", revision=head, repo_type=kind)
        return f"v{number + 1}"

    def _wait_after(self, error: Exception, failures: int) -> int:
        """Seconds until the next attempt. Raises if there should be none."""
        response = next((one.response for one in _causes(error) if isinstance(one, HfHubHTTPError)), None)
        status = response.status_code if response is not None else None
        if status in (401, 403):
            raise InputError(
                f"The Hub refused ({status}). Run `hf auth login`, or set HF_TOKEN, with a token that may write to "
                f"{self._repository}."
            ) from None
        if type(error) is ValueError:
            raise InputError(f"The Hub refused: {_reason(error)}") from None  # as for a licence that it doesn't know
        wait: int = 2**failures
        if response is not None:
            limit, asked = parse_ratelimit_headers(response.headers), response.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdecimal() else limit.reset_in_seconds + 1 if limit and status == 429 else wait
        if failures >= ATTEMPTS or wait > LONGEST_WAIT or (status and status < 500 and status not in (408, 429)):
            raise TurnwrightError(f"The upload to {self._outcome.url} failed ({_reason(error)}). {_RESUME}") from error
        return wait


def _is_same(content: Path | bytes, theirs: RepoFile) -> bool:
    """The Hub lists a large file's SHA-256, and any other's id in git."""
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    if size != theirs.size:
        return False
    hashed = hashlib.sha256() if theirs.lfs else hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    if isinstance(content, bytes):
        hashed.update(content)
    else:
        with content.open("rb") as file:
            hashlib.file_digest(file, lambda: hashed)
    return hashed.hexdigest() == (theirs.lfs.sha256 if theirs.lfs else theirs.blob_id)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _reason(error: Exception) -> str:
    if isinstance(error, HfHubHTTPError):
        return f"{error.response.status_code} {error.server_message or error.response.reason_phrase}"
    return " ".join(str(error).split())[:300] or type(error).__name__
