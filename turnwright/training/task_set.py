"""What evaluation, the trainers and `serve` take from a run: its rows, and its tasks, ready to be played.

They share `play`, in which the agent is unaided: it gets no hint and no second try.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import TypeVar

from turnwright.domains.domain import Domain
from turnwright.errors import InputError
from turnwright.interrupts import stop_if_asked
from turnwright.models.chat import ChatModel, ContextOverflow, Reply
from turnwright.models.replies import is_missing
from turnwright.schemas.base import Record, Split
from turnwright.schemas.manifest import Folder
from turnwright.schemas.messages import Message
from turnwright.schemas.model_settings import NO_MODEL, EpisodeSettings, ModelSettings
from turnwright.schemas.reading import ReaderScore
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import MOST_SPOILED
from turnwright.schemas.rows import Trajectory, Usage
from turnwright.schemas.tasks import Task, TaskRow
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move
from turnwright.simulators.user import User
from turnwright.store.cleaned_copy import is_cleaned_copy
from turnwright.store.origins import trusted_domains, trusted_recipe
from turnwright.store.recipe_file import Source
from turnwright.store.resumption import changed_parts
from turnwright.store.run_folder import RunFolder, intact_manifest
from turnwright.store.shards import read_rows
from turnwright.verifiers.checks.custom_checks import Review
from turnwright.verifiers.readers.reader import Reader
from turnwright.verifiers.reviewer import NO_DOMAIN, Findings, note_untrusted
from turnwright.verifiers.rewards import failed_turns, spoiled_by

log = logging.getLogger(__name__)

Policy = Callable[[Episode], Awaitable[Reply]]
Item = TypeVar("Item")
Result = TypeVar("Result")


Row = TypeVar("Row", bound=Record)


_TALK = Message(role="assistant", content="Hm.")


@dataclass(frozen=True)
class TaskSet:
    """Tasks, with all that it takes to play them."""

    tasks: list[Task]
    domains: dict[str, Domain]
    review: Review
    reader: Reader | None = None
    reader_score: ReaderScore | None = None

    def read_by(self, reader: Reader, score: ReaderScore | None) -> "TaskSet":
        return replace(self, review=self.review.judged_by(reader), reader=reader, reader_score=score)

    async def opened(self, task: Task, user: User) -> Episode:
        """At the agent's first turn."""
        episode = Episode(self.domains[task.domain], task, user, self.reader)
        episode.review = self.review
        await episode.reset()
        return episode

    async def is_solvable(self, task: Task) -> bool:
        """Whether its own plan passes."""
        await play(episode := await self.opened(task, User()), planned_reply)
        return episode.succeeded


class RunData:
    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, RunFolder(path)
        self.manifest = intact_manifest(self._folder)

    def rows(self, folder: Folder, split: Split, record: type[Row]) -> Iterator[Row]:
        for name in sorted(self.manifest.files):
            if name.startswith(f"{folder}/{split}-"):
                with self._folder.reading(name):
                    yield from map(record.model_validate, read_rows(self.path / name))

    def task_set(self, split: Split, named: Source | None) -> TaskSet:
        """The tasks of kept conversations, which are known to be solvable. Code is trusted as `verify` trusts it."""
        if is_cleaned_copy(self.manifest):
            raise InputError(
                f"{self.path} holds recorded conversations. It has no tasks, so only SFT and DPO can use it."
            )
        kept = {row.task_id for row in self.rows("trajectories", split, Trajectory)}
        with self._folder.reading("tasks"):
            tasks = [row.task() for row in self.rows("tasks", split, TaskRow) if row.id in kept]
        if not tasks:
            raise InputError(
                f"{self.path} has no task in its {split} split. Generate more, or give that split a larger share "
                "with the recipe key `splits`."
            )
        domains = trusted_domains(self.manifest, named, self.path)
        by_name = {task.domain: domains[0] for task in tasks}
        if self.manifest.domains:
            by_name = {domain.name: domain for domain in domains}
        for task in tasks:
            domain = by_name.get(task.domain)
            if not domain or task.scenario not in domain.scenarios or set(task.tools or ()) - domain.tools.keys():
                raise InputError(
                    f"The task {task.id} doesn't fit its domain. `turnwright verify {self.path}` says how."
                )
        if parts := changed_parts(self.manifest.domain, *domains):
            tasks = asyncio.run(_still_solvable(TaskSet(tasks, by_name, Review()), " and ".join(parts)))
        return TaskSet(tasks, by_name, self._review(named))

    def _review(self, named: Source | None) -> Review:
        skipped = Findings(None)
        recipe = trusted_recipe(self.manifest, named)  # its judge's checklist goes to this command's reader
        note_untrusted(self.manifest, recipe, skipped)
        if skipped.not_run:
            log.warning("These settings of the run are not applied: %s.", ", ".join(skipped.not_run))
        return Review.of(recipe)


async def _still_solvable(task_set: TaskSet, changed: str) -> list[Task]:
    """A task that its own plan now fails would count against every model."""
    tasks = []
    for task in task_set.tasks:
        stop_if_asked()
        tasks += [task] * await task_set.is_solvable(task)
    lost = len(task_set.tasks) - len(tasks)
    news = f"The domain's {changed} changed since the run was made, and {lost:,} of {len(task_set.tasks):,} tasks"
    if lost > MOST_SPOILED * len(task_set.tasks):
        raise InputError(f"{news} can no longer be solved. Name the domain as it was with --domain, or generate again.")
    if lost:
        log.warning("%s can no longer be solved. They are left out.", news)
    return tasks


async def play(
    episode: Episode, policy: Policy, max_failed_turns: int | None = None, max_turns: int | None = None
) -> None:
    """Until the episode ends, somebody other than the agent spoils it, or the agent reaches one of these limits."""
    try:
        for _ in islice(count(), max_turns):
            if episode.done or spoiled_by(episode.now):
                return
            if max_failed_turns and len(failed_turns(episode.now)) >= max_failed_turns:
                return
            reply = await policy(episode)
            if reply.fault and is_missing(reply):
                episode.abandon("reply", reply.fault)
            else:
                await episode.step(reply.message, reply.fault)
    except ContextOverflow as overflow:
        episode.abandon("context_overflow", str(overflow))


async def planned_reply(episode: Episode) -> Reply:
    """The policy that plays the plan."""
    return Reply(planned_move(episode.now).message(), Usage())


async def map_concurrently(
    items: Iterable[Item], work: Callable[[Item], Awaitable[Result]], concurrency: int
) -> list[Result]:
    """The results in order. The first failure cancels the rest."""
    waiting, results = enumerate(items), dict[int, Result]()

    async def worker() -> None:
        for position, item in waiting:
            results[position] = await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[position] for position in range(len(results))]


def recipe_for_models(settings: EpisodeSettings, *, with_agent: bool) -> Recipe:
    """The recipe that opens the models. Unless asked, the model under test doesn't play its own user."""
    has_user = settings.user == "model" or settings.user_model or settings.user_base_url
    models = {key: getattr(settings, key) for key in ModelSettings.model_fields}
    models |= {} if with_agent else {"model": None}
    models |= {} if settings.reader_model or settings.reader_base_url else {"reader_model": NO_MODEL}
    modes = {"agent": "free" if with_agent else "scripted", "user": settings.user if has_user else "scripted"}
    return Recipe.model_validate({"domain": NO_DOMAIN, "vllm": settings.vllm, **models, **modes})


def user_of(settings: EpisodeSettings, model: ChatModel | None, *, is_read: bool) -> User:
    if model and settings.user == "auto" and not is_read:
        log.warning("With no reader to check its wording, the user is scripted. `--user model` has its model speak.")
        return User()
    return User(settings.user, model=model, max_tokens=settings.max_tokens) if model else User()


async def prose_only(domain: Domain, task: Task) -> tuple[bool, ...]:
    """For each request, whether it needs no call, as a chat or most refusals. Only a reader can score those.

    They are found by trying: after the plan has served those before it, empty talk gets the user to move on.
    """
    found: dict[int, bool] = {}
    await (episode := Episode(domain, task)).reset()
    while not episode.done and not failed_turns(episode.now) and len(found) < len(task.requests):
        if episode.now.position not in found:
            found[episode.now.position] = await _yields_to_talk(episode.fork())
        await episode.step(planned_move(episode.now).message())
    return tuple(found.get(position, False) for position in range(len(task.requests)))


async def _yields_to_talk(episode: Episode) -> bool:
    position = episode.now.position
    while not failed_turns(episode.now):
        if episode.done or episode.now.closing or episode.now.position != position:
            return True
        await episode.step(_TALK)
    return False
