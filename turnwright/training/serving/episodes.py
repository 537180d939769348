"""The open episodes. Each has a world of its own, and is dropped when it has been idle for too long."""

import asyncio
import logging
import secrets
import sys
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import takewhile

from turnwright.models.chat import Prompt, ServerDown
from turnwright.models.replies import read_reply
from turnwright.models.wire import to_wire
from turnwright.schemas.base import Json
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Usage
from turnwright.schemas.tasks import Task
from turnwright.simulators.episode import Episode
from turnwright.simulators.user import User
from turnwright.training.data import Arena
from turnwright.training.prose_only import prose_only
from turnwright.training.serving.messages import Action, Observation, Reset, State
from turnwright.verifiers import rewards

log = logging.getLogger(__name__)


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Played:
    id: str
    episode: Episode
    needs_calls: bool
    steps: int = 0
    paid: float = 0.0
    used: float = field(default_factory=time.monotonic)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def done(self) -> bool:
        return self.episode.done or bool(rewards.spoiled_by(self.episode.now))

    async def step(self, action: Action) -> dict[str, Json]:
        """The reward is the change in the episode's, so the steps add up to it even if a turn's is revised."""
        async with self.turn:
            if self.done:
                raise Refusal(HTTPStatus.CONFLICT, "This episode is done. Reset to start another.")
            episode = self.episode.fork()  # a step that raises leaves the episode as it was
            tools = [tool.spec for tool in episode.now.tools.values()]
            prompt = Prompt(episode.messages, tools, max_tokens=sys.maxsize, seed=episode.now.task.seed)
            reply = read_reply(prompt, action.model_dump(), action.finish_reason, Usage())
            try:
                await episode.step(reply.message, reply.fault)
            except ServerDown as error:
                log.error("The reader is down: %s", error)
                advice = "The episode is as it was, so send the step again. The server's log has the cause."
                raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"The reader is down. {advice}") from None
            before = self.paid
            self.episode, self.steps, self.paid = episode, self.steps + 1, rewards.reward(episode.now)
            return self.observed(round(self.paid - before, 9))

    def observed(self, reward: float | None) -> dict[str, Json]:
        now = self.episode.now
        observation = Observation(
            episode_id=self.id,
            task_id=now.task.id,
            messages=[to_wire(message) for message in now.messages],
            tools=[tool.spec for tool in now.tools.values()],
            result=self.state() if self.done else None,
        )
        return {"observation": observation.model_dump(), "reward": reward, "done": self.done}

    def state(self) -> State:
        now = self.episode.now
        return State(
            episode_id=self.id,
            task_id=now.task.id,
            step_count=self.steps,
            done=self.done,
            reward=self.paid,
            outcome=rewards.outcome(now),
            actions=rewards.actions_outcome(now) if self.needs_calls else None,
            unread=[turn for turn, message in enumerate(now.messages) if is_unread(message)],
            progress=rewards.progress(now),
            turn_rewards=rewards.turn_rewards(now),
            spoiled_by=rewards.spoiled_by(now),
            findings=[finding for finding in now.findings if finding.turn not in now.staged],
        )


class Episodes:
    def __init__(self, arena: Arena, limit: int, idle_seconds: float) -> None:
        self.arena, self._limit, self._idle_seconds = arena, limit, idle_seconds
        self._tasks = {task.id: task for task in arena.tasks}
        self._open: OrderedDict[str, Played] = OrderedDict()  # the longest idle first
        self._needs_calls: dict[str, bool] = {}
        self._resets = 0

    async def reset(self, request: Reset) -> Played:
        episode = await self.arena.opened(task := self._task(request), User())
        if task.id not in self._needs_calls:
            self._needs_calls[task.id] = not all(await prose_only(episode.now.domain, task))
        name = request.episode_id or secrets.token_urlsafe(16)
        self._expire()
        if name in self._open and not self._open[name].done:
            raise Refusal(HTTPStatus.CONFLICT, "An open episode has this id. Close it, or leave out `episode_id`.")
        self.close(name)
        if len(self._open) >= self._limit:
            if not (finished := next((played for played in self._open.values() if played.done), None)):
                advice = "Finish or close some, or raise --max-episodes."
                raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, f"{self._limit:,} episodes are open. {advice}")
            self.close(finished.id)
        self._open[name] = Played(name, episode, self._needs_calls[task.id])
        return self._open[name]

    def find(self, name: str) -> Played:
        self._expire()
        if name not in self._open:
            cause = f"It was closed, was idle for {self._idle_seconds:g} seconds, or never began."
            raise Refusal(HTTPStatus.NOT_FOUND, f"There is no such episode. {cause}")
        self._touch(name)
        return self._open[name]

    async def step(self, name: str, action: Action) -> dict[str, Json]:
        """Waiting for the reader is not being idle."""
        try:
            return await self.find(name).step(action)
        finally:
            self._touch(name)

    def close(self, name: str) -> None:
        self._open.pop(name, None)

    def _task(self, request: Reset) -> Task:
        if request.task_id is not None:
            if request.task_id not in self._tasks:
                raise Refusal(HTTPStatus.NOT_FOUND, "There is no such task. GET /tasks lists them.")
            return self._tasks[request.task_id]
        place = self._resets if request.seed is None else request.seed
        self._resets += request.seed is None
        return self.arena.tasks[place % len(self.arena.tasks)]

    def _touch(self, name: str) -> None:
        if name in self._open:
            self._open.move_to_end(name)
            self._open[name].used = time.monotonic()

    def _expire(self) -> None:
        since = time.monotonic() - self._idle_seconds
        for played in [*takewhile(lambda played: played.used < since, self._open.values())]:
            if not played.turn.locked():
                self.close(played.id)
