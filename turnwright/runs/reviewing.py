"""A user's own checks, rules and judge in `verify`: whose settings count, and running them on stored rows."""

import asyncio
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from turnwright.domains.domain import Domain
from turnwright.domains.files import read_document
from turnwright.errors import InputError
from turnwright.models.casting import open_cast
from turnwright.models.served.keys import keys_left_behind
from turnwright.runs.findings import Findings
from turnwright.runs.recipes import read_recipe
from turnwright.schemas.base import Json
from turnwright.schemas.manifest import Manifest
from turnwright.schemas.messages import Message
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.settings.checking import CheckSettings, Judge
from turnwright.schemas.settings.running import DEFAULT_CONCURRENCY
from turnwright.schemas.verdicts import Finding
from turnwright.verifiers.own.loading import absolute
from turnwright.verifiers.own.review import Review
from turnwright.verifiers.own.rules import unmatched
from turnwright.verifiers.readers.reader import Reader

log = logging.getLogger(__name__)

NO_DOMAIN = "<none>"
Checks = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_FOR_THE_JUDGE = ("model", "base_url", "api_key_env", "judge")
_READ = (*CheckSettings.model_fields, *_FOR_THE_JUDGE, "sandbox", "image", "limits", "concurrency")


class Checked(NamedTuple):
    id: str
    messages: Sequence[Message]
    findings: Sequence[Finding]  # of the built-in checks


def with_checks(recipe: Recipe, checks: Checks, findings: Findings) -> Recipe:
    """What the caller names replaces the recipe's keys. Only a judge named so sits, since replay needs no model."""
    given = [os.fspath(name) for name in ([checks] if isinstance(checks, str | os.PathLike) else checks)]
    files = [name for name in given if name.lower().endswith((".yaml", ".yml", ".json"))]
    settings: dict[str, Json] = {"judge": Judge()}
    references = [absolute(name, Path.cwd()) for name in given if name not in files]
    for file in files:
        keys = read_document(Path(file).expanduser())
        if not isinstance(keys, dict) or not keys.keys() & CheckSettings.model_fields:
            raise InputError(f"{file} has none of the keys {', '.join(CheckSettings.model_fields)}.")
        read = read_recipe(file, {} if keys.keys() & {"domain", "domains"} else {"domain": NO_DOMAIN})
        settings |= {key: getattr(read, key) for key in _READ if key in keys}
        references += read.checks
    settings |= keys_left_behind(dict(recipe), settings)
    chosen = recipe.model_copy(update=settings | ({"checks": tuple(references)} if references else {}))
    if recipe.judge.checklist and not chosen.judge.checklist:
        findings.not_run["judge"] = "It calls a model, so it sits only if --checks names its recipe."
    return chosen


def note_untrusted(manifest: Manifest, recipe: Recipe, findings: Findings) -> None:
    for key, default in CheckSettings().model_dump(mode="json").items():
        if manifest.recipe.get(key, default) != default and recipe.model_dump(mode="json")[key] == default:
            findings.not_run.setdefault(
                key, "The manifest has this key, and isn't trusted. Name your own with --checks."
            )


def note_unmatched(recipe: Recipe, domains: Sequence[Domain]) -> None:
    for note in unmatched(recipe.rules, [name for domain in domains for name in domain.tools]) if domains else ():
        log.warning("%s", note)


class Reviewer:
    def __init__(self, review: Review, runner: asyncio.Runner, batch: int) -> None:
        self.review, self._runner = review, runner
        self.batch = batch if review.reader else 1  # rows to give at once

    def findings(self, rows: Sequence[Checked]) -> list[list[Finding]]:
        return self._runner.run(self._all(rows)) if self.review.checks or self.review.reader else [[] for _ in rows]

    async def _all(self, rows: Sequence[Checked]) -> list[list[Finding]]:
        return await asyncio.gather(*map(self._one, rows))

    async def _one(self, row: Checked) -> list[Finding]:
        try:
            return await self.review.findings(row.messages, row.findings)
        except InputError as error:
            raise InputError(f"Row {row.id}: {error}") from None


@contextmanager
def reviewing(recipe: Recipe, findings: Findings) -> Iterator[Reviewer]:
    review, stack = Review.of(recipe), AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            if recipe.judge.checklist:
                only = {key: getattr(recipe, key) for key in _FOR_THE_JUDGE}
                cast = open_cast(Recipe(domain=NO_DOMAIN, agent="scripted", user="scripted", **only))
                model = runner.run(stack.enter_async_context(cast)).reader
                review = review.judged_by(Reader(model) if model else None)
            findings.extras["own_checks"] = review.names
            yield Reviewer(review, runner, recipe.concurrency or DEFAULT_CONCURRENCY)
        finally:
            runner.run(stack.aclose())
    if review.reader:
        findings.extras["judge"] = {verdict: review.answers[verdict] for verdict in ("yes", "no", "abstain")}
