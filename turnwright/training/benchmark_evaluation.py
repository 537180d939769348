"""`eval --benchmark`: a public benchmark's own code plays and judges its cases, and we serve it the models.

Each episode has its own address on loopback, so any back end can answer, keys stay here, and replies are kept. As in
`evaluation`, an episode that the agent didn't lose by its own fault is spoiled, and beyond a tenth there is no score.
"""

import asyncio
import json
import logging
import secrets
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from aiohttp import web

from turnwright.errors import InputError, TurnwrightError
from turnwright.files import replacing
from turnwright.interrupts import until_interrupted
from turnwright.listening import listening
from turnwright.models.chat import ChatModels, ContextOverflow, Reply, to_wire
from turnwright.models.chat_template import as_object
from turnwright.models.replies import is_missing
from turnwright.models.roles import check_models
from turnwright.models.vllm_plan import plan_servers
from turnwright.models.vllm_server import hosted_models
from turnwright.progress import ProgressLog
from turnwright.schemas.base import Json, evenly_spaced, seed_of
from turnwright.schemas.model_settings import NO_MODEL, EvalSettings
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import MOST_SPOILED, BenchmarkScores, SuiteScores
from turnwright.store.result_files import file_name, model_label, read_result, write_result
from turnwright.training import scores
from turnwright.training.episode_reader import names_of, refuse_own_reading
from turnwright.training.evaluation import SavedReplies, check_one_model
from turnwright.training.harness.chat_endpoint import ChatRequest, completion_of
from turnwright.training.harness.routes import MAX_REQUEST_BYTES
from turnwright.training.task_set import map_concurrently, recipe_for_models
from turnwright.verifiers.public_benchmarks.installation import chosen, installed
from turnwright.verifiers.public_benchmarks.worker_client import BenchmarkWorker, CaseError, benchmark_worker

log = logging.getLogger(__name__)

_THEIR_DEFAULTS = {"trials": 1, "temperature": 0.0}
_FOR_RUNS = ("split", "tasks", "coaching", "hinted", "agent_command")


class _Outcome(NamedTuple):
    suite: str
    case: str
    failure: str | None
    is_spoiled: bool
    messages: list[Json]


@dataclass
class _Episode:
    models: ChatModels
    settings: EvalSettings
    number: int
    seed: int
    messages: list[Json] = field(default_factory=list)  # as the agent last saw them, and its reply
    agents_fault: str | None = None  # in the latest request, if it was the agent's
    error: Exception | None = None  # which ends the evaluation

    async def answer(self, role: str, request: ChatRequest) -> Reply | None:
        models = self.models
        model = {"agent": models.agent, "user": models.user, "judge": models.reader or models.user}[role]
        assert model
        self.agents_fault = None
        settings = self.settings if role == "agent" else self.settings.model_copy(update=_THEIR_DEFAULTS)
        prompt = request.prompt(settings, seed_of(self.seed, len(request.messages)), self.number)
        try:
            reply = await model.chat(prompt)
        except ContextOverflow:
            self.agents_fault = "context_overflow" if role == "agent" else None
            return None
        except Exception as error:
            self.error = error
            return None
        if is_missing(reply):
            return None
        if role == "agent":
            self.messages = [to_wire(message) for message in (*prompt.messages, reply.message)]
            self.agents_fault = "malformed_reply" if _is_malformed(reply) else None
        return reply


def _is_malformed(reply: Reply) -> bool:
    """Such a reply makes tau2 raise an exception, where BFCL gives a verdict."""
    calls = reply.message.tool_calls
    are_objects = all(isinstance(as_object(call.function.arguments), dict) for call in calls)
    return bool(reply.fault) or not are_objects or not (calls or (reply.message.content or "").strip())


def _chat_app(episodes: dict[str, _Episode]) -> web.Application:
    async def chat(request: web.Request) -> web.Response:
        if not (episode := episodes.get(request.match_info["key"])):
            raise web.HTTPNotFound
        role = request.match_info["role"]
        if not (reply := await episode.answer(role, ChatRequest.model_validate_json(await request.read()))):
            raise web.HTTPBadRequest(text=f"The {role}'s model gave no reply.")
        return web.json_response(completion_of(reply, role))

    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_post("/{key}/{role:agent|user|judge}/v1/chat/completions", chat)
    return app


class BenchmarkEvaluator:
    """Making one checks the settings, and then installs the benchmark."""

    def __init__(self, settings: EvalSettings) -> None:
        self._benchmark, self._suites = chosen(settings.benchmark or "")
        unset = {key: value for key, value in _THEIR_DEFAULTS.items() if key not in settings.model_fields_set}
        self._settings = settings = settings.model_copy(update=unset)
        if given := [key for key in _FOR_RUNS if key in settings.model_fields_set]:
            raise InputError(f"`{given[0]}` is for a run's tasks, and doesn't apply to a benchmark.")
        if NO_MODEL in (settings.model, settings.against):
            raise InputError(f"A benchmark needs a model, but the model is {NO_MODEL!r}.")
        has_user = bool(settings.user_model or settings.user_base_url) and settings.user_model != NO_MODEL
        if self._benchmark.has_user and not has_user:
            raise InputError(f"{self._benchmark.name} needs another model as its user. Name one with --user-model.")
        self.file = Path(settings.out).expanduser() if settings.out else None
        if self.file and self.file.exists():
            read_result(self.file, BenchmarkScores)  # nothing else is written over
        self._earlier: BenchmarkScores | None = None
        if settings.against and settings.against.lower().endswith(".json"):
            self._earlier = read_result(Path(settings.against).expanduser(), BenchmarkScores)
            if self._earlier.version != self._benchmark.version or not {*self._suites} & {*self._earlier.suites}:
                raise InputError(f"{settings.against} has none of these cases, so the two can't be compared.")
        self._models = [settings.against] * bool(settings.against and not self._earlier) + [settings.model]
        self._served = {model: self._check(model) for model in self._models}
        self._python = installed(self._benchmark, self._suites)
        self._replies: list[SavedReplies] = []

    def _recipe(self, model: str | None) -> Recipe:
        others = {"user": "model"} if self._benchmark.has_user else {"user": "scripted", "reader_model": NO_MODEL}
        return recipe_for_models(self._settings.model_copy(update={"model": model, **others}), with_agent=True)

    def _check(self, model: str | None) -> list[str]:
        """Gives the sides that are on a server."""
        recipe = self._recipe(model)
        sides = check_models(recipe, plan_servers(recipe, needs_parser=False).default)
        if judge := sides.get("reader") or sides.get("user"):
            refuse_own_reading([judge.name], [sides["agent"].name])
        return [side for side, spec in sides.items() if spec.urls]

    def run(self, interrupt: threading.Event) -> BenchmarkScores:
        other = self._earlier
        for position, model in enumerate(self._models, 1):
            result, outcomes = asyncio.run(until_interrupted(self._evaluate(model, other), interrupt))
            is_last = position == len(self._models)
            name = file_name(f"{result.benchmark}-{result.model}", result.finished)
            file = self.file if self.file and is_last else (self.file.parent if self.file else Path()) / name
            saved = _save(file, other := result, outcomes)
        self.file = saved
        for replies in self._replies if saved else ():
            replies.discard()
        return result

    async def _evaluate(
        self, model: str | None, other: BenchmarkScores | None
    ) -> tuple[BenchmarkScores, list[_Outcome]]:
        settings, benchmark = self._settings, self._benchmark
        async with benchmark_worker(benchmark, self._python) as worker:
            listed = {suite: [*await worker.cases(suite)] for suite in self._suites}
            # A suite is ordered by topic, so its first cases are no fair sample.
            cases = [
                (suite, case)
                for suite, every in listed.items()
                for case in evenly_spaced(every, settings.n or len(every))
            ]
            async with hosted_models(self._recipe(model)) as models:
                assert models.agent
                judge = models.reader or models.user
                refuse_own_reading(names_of(judge), names_of(models.agent))
                log.info("Playing %d cases of %s with %s", len(cases), benchmark.name, model_label(models.agent.name))
                with closing(SavedReplies([benchmark.version, cases], settings, models, self._served[model])) as saved:
                    self._replies.append(saved)
                    outcomes = await self._play(worker, cases, models, saved)
        result = BenchmarkScores(
            benchmark=benchmark.name,
            version=benchmark.version,
            model=model_label(models.agent.name),
            user=models.user and model_label(models.user.name),
            judge=judge and model_label(judge.name),
            against=other and other.model,
            k=settings.trials,
            temperature=settings.temperature,
            finished=datetime.now(UTC),
            suites={
                suite: _scores(
                    [one for one in outcomes if one.suite == suite],
                    len(every),
                    other.suites.get(suite) if other else None,
                )
                for suite, every in listed.items()
            },
        )
        if other and (other.user, other.judge, other.temperature) != (result.user, result.judge, result.temperature):
            log.warning("The two models met different users or judges, or were sampled at different temperatures.")
        return result, outcomes

    async def _play(
        self, worker: BenchmarkWorker, cases: Sequence[tuple[str, str]], models: ChatModels, saved: SavedReplies
    ) -> list[_Outcome]:
        settings, progress, done, spoiled = self._settings, ProgressLog(log), 0, list[str]()
        jobs, open_episodes = [*product(range(len(cases)), range(settings.trials))], dict[str, _Episode]()

        async def played(job: tuple[int, int]) -> _Outcome:
            nonlocal done
            (suite, case), key, is_spoiled = cases[job[0]], secrets.token_urlsafe(), False
            with saved.models_for(job) as own:
                seed = seed_of(settings.seed, suite, case, job[1])
                episode = open_episodes[key] = _Episode(own, settings, job[0], seed)
                try:
                    failure = await worker.play(suite, case, f"{origin}/{key}")
                except CaseError as error:
                    failure, is_spoiled = episode.agents_fault or str(error), not episode.agents_fault
                finally:
                    del open_episodes[key]
                if episode.error:
                    raise episode.error
            check_one_model(models)
            spoiled.extend([str(failure)] * is_spoiled)
            if len(spoiled) > MOST_SPOILED * len(jobs):
                saved.discard()
                raise TurnwrightError(
                    f"There is no score: over a tenth of the {len(jobs):,} episodes were spoiled. First, {spoiled[0]}"
                )
            progress.update(done := done + 1, len(jobs), f"Played {done:,} of {len(jobs):,}")
            return _Outcome(suite, case, failure, is_spoiled, episode.messages)

        async with listening(_chat_app(open_episodes), shutdown_timeout=0.1, handler_cancellation=True) as origin:
            return await map_concurrently(jobs, played, settings.concurrency)


def _scores(outcomes: Sequence[_Outcome], size: int, other: SuiteScores | None) -> SuiteScores:
    kept, trials = [one for one in outcomes if not one.is_spoiled], dict[str, list[bool]]()
    for one in kept:
        trials.setdefault(one.case, []).append(one.failure is None)
    by_case = {case: fmean(passes) for case, passes in trials.items()}
    changes = [score - other.by_case[case] for case, score in by_case.items() if other and case in other.by_case]
    rates = [*by_case.values()]
    return SuiteScores(
        size=size,
        spoiled=len(outcomes) - len(kept),
        passed=(round(fmean(rates), 4), *scores.interval(rates)) if rates else None,
        change=(round(fmean(changes), 4), *scores.interval(changes, paired=True)) if changes else None,
        failures=dict(Counter(one.failure for one in kept if one.failure).most_common()),
        by_case=by_case,
    )


def _save(file: Path, result: BenchmarkScores, outcomes: Sequence[_Outcome]) -> Path | None:
    try:
        write_result(file, result)
        with replacing(file.with_suffix(".episodes.jsonl")) as episodes:
            episodes.writelines(f"{json.dumps(one._asdict())}\n".encode() for one in outcomes)
    except OSError as error:  # the scores are still printed, and the replies of a local model stay saved
        log.warning("Can't write %s: %s. Name another file with --out.", file, error.strerror)
        return None
    return file
