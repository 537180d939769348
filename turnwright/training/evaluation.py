"""`eval`: play a run's held-out tasks unaided, and score them with the checks that filtered its data.

An episode whose first error is not the agent's is spoiled, and left out. The lost ones are seldom a fair sample, so
beyond a tenth there is no score. `scores` has the statistics.
"""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import NamedTuple

from turnwright.errors import InputError, TurnwrightError
from turnwright.home import home
from turnwright.interrupts import Interrupted, until_interrupted
from turnwright.models.chat import ChatModel, ChatModels, Prompt, Reply, coached
from turnwright.models.pretrained import version_of
from turnwright.models.roles import check_models
from turnwright.models.vllm_plan import plan_servers
from turnwright.models.vllm_server import hosted_models
from turnwright.progress import ProgressLog
from turnwright.schemas.base import Json, digest, seed_of
from turnwright.schemas.messages import Finding
from turnwright.schemas.model_settings import NO_MODEL, EvalSettings
from turnwright.schemas.reading import is_unread
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import (
    EVALS_FOLDER,
    MOST_SPOILED,
    CommonFinding,
    Evaluation,
    Failure,
    TaskResult,
    Trial,
    outlines,
)
from turnwright.schemas.tasks import Task
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move
from turnwright.simulators.turn_hints import plan_hint, with_hint
from turnwright.simulators.user import User
from turnwright.store.journal import Journal, Try, recalling
from turnwright.store.recipe_file import Source
from turnwright.store.result_files import file_name, model_label, read_result, write_result
from turnwright.training import scores
from turnwright.training.episode_reader import names_of, refuse_own_reading, with_reader
from turnwright.training.harness.agent_program import AgentProgram, agent_program, checked_program
from turnwright.training.harness.harness_episode import HarnessModel, unstaged
from turnwright.training.task_set import (
    Policy,
    RunData,
    TaskSet,
    map_concurrently,
    planned_reply,
    play,
    prose_only,
    recipe_for_models,
    user_of,
)
from turnwright.verifiers import rewards
from turnwright.verifiers.episode_state import EpisodeState
from turnwright.verifiers.rewards import gold_calls, own_calls

log = logging.getLogger(__name__)


FINDINGS_SHOWN, FAILURES_KEPT = 10, 5
TRAIN_FAILURES_KEPT = 200  # `evolve` has a model read them


class SavedReplies:
    """The replies of an unfinished evaluation, so that the same command doesn't ask for them again.

    Only those of a model that Turnwright loads are kept. Nothing shows that another server still has the same weights,
    and a score must be one model's. They are kept on this machine and not in the run, which may be read-only. Episodes
    are played again from them, so a changed check still counts.
    """

    def __init__(self, run: Json, settings: EvalSettings, models: ChatModels, served: Collection[str] = ()) -> None:
        """`run` is whatever tells these tasks and tools from others. `served` names the sides that are on a server."""
        self._models, local = (
            models,
            {side: model for side, model in vars(models).items() if model and side not in served},
        )
        versions = {name: version_of(name) for name in {model.name for model in local.values()}}
        self._kept = {side: model for side, model in local.items() if versions[model.name]}
        names = {side: model.name for side, model in vars(models).items() if model}
        key = digest(run, names, versions, settings.model_dump(exclude={"against", "concurrency", "out"}))
        self._file = home("evals") / f"{key}.jsonl"
        self._journal = Journal(self._file, 0)
        self._journal.compact(0)
        if count := sum(map(len, self._journal.progress.values())):
            log.info("Going on from the %s replies of an evaluation that stopped.", f"{count:,}")

    @contextmanager
    def models_for(self, episode: Try) -> Iterator[ChatModels]:
        own = recalling(
            ChatModels(**self._kept), episode, self._journal.progress.get(episode, ()), self._journal.append
        )
        yield replace(self._models, **{side: getattr(own, side) for side in self._kept})
        self._journal.forget(episode)

    def close(self) -> None:
        self._journal.close()

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)


class _Played(NamedTuple):
    trial: Trial
    findings: list[Finding]
    unread: bool
    failure: Failure | None


class Evaluator:
    """Making one checks all that can be checked before a model is loaded."""

    def __init__(self, data: RunData, settings: EvalSettings, domain: Source | None = None) -> None:
        self._data, self._settings = data, settings
        self._program = checked_program(settings.agent_command)
        if self._program and settings.model == NO_MODEL and settings.coaching:
            raise InputError("`coaching` can't reach an agent program that brings its own model.")
        if self._program and settings.hinted:
            raise InputError("Hints can't reach an agent program, so leave out `hinted` or `agent_command`.")
        self._task_set = data.task_set(settings.split, domain)
        known = {task.id: task for task in self._task_set.tasks}
        if unknown := [name for name in settings.tasks if name not in known]:
            raise InputError(f"The {settings.split} split has no kept task {unknown[0]!r}.")
        self._tasks = [known[name] for name in dict.fromkeys(settings.tasks or known)][: settings.n]
        self._earlier: Evaluation | None = None
        self._replies: list[SavedReplies] = []
        self._served: dict[str | None, list[str]] = {}  # for each model, the sides that are on a server
        self.file = Path(settings.out).expanduser() if settings.out else None
        if self.file and self.file.exists():
            read_result(self.file, Evaluation)  # nothing else is written over
        if settings.against and settings.against.lower().endswith(".json"):
            self._earlier = read_result(Path(settings.against).expanduser(), Evaluation)
            theirs = {task.id: task for task in self._earlier.by_task}
            if not any(t.id in theirs and scores.is_same_task(_result_of(t), theirs[t.id]) for t in self._tasks):
                raise InputError(f"{settings.against} has none of these tasks, so the two can't be compared.")
            if self._earlier.is_spoiled:
                raise InputError(f"{settings.against} lost too many episodes to have a score. Evaluate it again.")
        elif settings.against:
            self._check(settings.against)
        self._check(settings.model)

    def _check(self, model: str | None) -> None:
        recipe = self._recipe(model)
        chosen = check_models(recipe, plan_servers(recipe, needs_parser=False).default)
        self._served[model] = [side for side, choice in chosen.items() if choice.urls]
        if "reader" in chosen and "agent" in chosen:
            refuse_own_reading([chosen["reader"].name], [chosen["agent"].name])

    def run(self, interrupt: threading.Event) -> Evaluation:
        settings, other = self._settings, self._earlier
        try:
            if settings.against and not other:
                # With `model: none` a program brings its own model, but `against: none` is still the plan.
                program = None if settings.against == NO_MODEL else self._program
                other = asyncio.run(until_interrupted(self._evaluate(settings.against, program, interrupt), interrupt))
            result = asyncio.run(until_interrupted(self._evaluate(settings.model, self._program, interrupt), interrupt))
        except Interrupted as error:
            is_lost = settings.base_url or self._program
            error.add_note("The same command " + ("starts again." if is_lost else "goes on from here."))
            raise
        if other and not self._earlier:
            self._save(other, None)
        if other:
            if (other.user, other.temperature) != (result.user, result.temperature):
                log.warning("The two models met different users, or were sampled at different temperatures.")
            if other.agent_program != result.agent_program and "scripted" not in (other.model, result.model):
                log.warning("The two models played through different agent programs, or only one through any.")
            if other.is_earlier:
                log.warning("%s was scored by an earlier release, whose checks on prose differ.", other.model)
            elif (other.reader and other.reader.model) != (result.reader and result.reader.model):
                log.warning("The two models had different readers, so only actions^k compares like with like.")
            result = result.model_copy(update={"against": scores.compared(result, other)})
        self.file = self._save(result, self.file)
        for replies in self._replies:
            replies.discard()
        return result

    def _save(self, result: Evaluation, file: Path | None) -> Path | None:
        name = file_name(f"{result.finished:%Y%m%d-%H%M%S}-{result.model}", result.finished)
        file = file or self._data.path / EVALS_FOLDER / name
        try:
            write_result(file, result)
        except OSError as error:  # the scores are still printed
            log.warning("Can't write %s: %s. Name another file with --out.", file, error.strerror)
            return None
        return file

    def _recipe(self, model: str | None) -> Recipe:
        settings = self._settings
        has_default = (settings.user == "model" or settings.user_base_url) and settings.model != NO_MODEL
        user = settings.user_model or (settings.model if has_default else None)  # one user for both models
        return recipe_for_models(
            settings.model_copy(update={"model": model, "user_model": user}), with_agent=model != NO_MODEL
        )

    async def _evaluate(self, model: str | None, program_name: str | None, interrupt: threading.Event) -> Evaluation:
        settings, k = self._settings, self._settings.trials
        recipe, tools = self._recipe(model), [domain.fingerprint for domain in self._task_set.domains.values()]
        served = self._served[model] + ["agent"] * bool(self._program)  # nothing shows that a program is unchanged
        running = agent_program(settings) if program_name else nullcontext()
        async with hosted_models(recipe) as models, running as program:
            refuse_own_reading(names_of(models.reader), names_of(models.agent))
            name, task_set = _label(models.agent), await with_reader(self._task_set, models.reader, recipe)
            name = program_name if program_name and not models.agent else name
            name = f"{name} with hints" if settings.hinted and models.agent else name
            user = user_of(settings, models.user, is_read=bool(task_set.reader))
            log.info("Playing %d episodes of %d tasks with %s", len(self._tasks) * k, len(self._tasks), name)
            with closing(SavedReplies([self._data.manifest.run_id, tools], settings, models, served)) as replies:
                self._replies.append(replies)
                episodes = await self._play(task_set, models, user, replies, program, interrupt)
        by_task = [
            _result_of(
                task,
                [one.trial for one in episodes[position * k : (position + 1) * k]],
                await prose_only(task_set.domains[task.domain], task),
            )
            for position, task in enumerate(self._tasks)
        ]
        overall = scores.summed_up([scores.task_values(task, k) for task in by_task])
        failures = {one.failure.task_id: one.failure for one in episodes if one.failure}
        return Evaluation(
            **overall.model_dump(),
            model=name,
            agent_program=program_name,
            user=_label(user.model),
            reader=task_set.reader_score,
            split=settings.split,
            k=k,
            temperature=settings.temperature,
            finished=datetime.now(UTC),
            real_data=self._data.manifest.holds_real_data(),
            episodes=len(episodes),
            spoiled=Counter(one.trial.spoiled_by for one in episodes if one.trial.spoiled_by),
            unread=sum(one.unread for one in episodes),
            kinds=scores.by_kind(by_task, k),
            findings=_commonest(episodes),
            failures=tuple(failures.values())[: TRAIN_FAILURES_KEPT if settings.split == "train" else FAILURES_KEPT],
            by_task=tuple(by_task),
        )

    async def _play(
        self,
        task_set: TaskSet,
        models: ChatModels,
        user: User,
        replies: SavedReplies,
        program: AgentProgram | None,
        interrupt: threading.Event,
    ) -> list[_Played]:
        settings, progress, done = self._settings, ProgressLog(log), 0
        jobs = [*product(range(len(self._tasks)), range(settings.trials))]
        lost: list[_Played] = []
        is_read = bool(task_set.reader) or not (models.agent or program)  # the plan's prose comes with its reading

        async def played(job: tuple[int, int]) -> _Played:
            nonlocal done
            position, trial = job
            turns: list[EpisodeState] = []
            with replies.models_for(job) as own:
                reader = task_set.reader and task_set.reader.through(lambda model: own.reader or model)
                recalling = task_set.read_by(reader, task_set.reader_score) if reader else task_set
                task, agent = self._tasks[position], coached(own.agent, settings.coaching)
                speaker = replace(user, model=user.model and own.user)
                episode = await recalling.opened(unstaged(task) if program else task, speaker)
                if program:
                    seed = settings.seed, task.seed, trial
                    model = HarnessModel.of(agent, _label(agent), settings, *seed) if agent else None
                    episode = (await program.play(episode, model)).episode
                else:
                    await play(episode, _policy(agent, settings, trial, interrupt, turns))
            done += 1
            progress.update(done, len(jobs), f"Played {done:,} of {len(jobs):,}")
            check_one_model(models)
            if (judged := _judged(episode.now, is_read, turns)).trial.spoiled_by or judged.trial.undecided:
                lost.append(judged)
            if len(lost) > MOST_SPOILED * len(jobs):
                replies.discard()  # or they would spoil the next command's too
                raise _no_score(lost, len(jobs))
            return judged

        return await map_concurrently(jobs, played, settings.concurrency)


def _result_of(task: Task, trials: Sequence[Trial] = (), prose_only: tuple[bool, ...] = ()) -> TaskResult:
    return TaskResult(
        id=task.id,
        kinds=tuple(request.kind for request in task.requests),
        trials=tuple(trials),
        domain=task.domain,
        fingerprint=digest(task.model_dump(exclude_defaults=True)),
        outlines=tuple(outlines(task.requests)),
        prose_only=prose_only,
    )


def check_one_model(models: ChatModels) -> None:
    """A gateway may fall back on another model, or an alias may move, while the episodes are played."""
    for whose, model in ("the", models.agent), ("the reader's", models.reader):
        if len(names := sorted(getattr(model, "authors", ()))) > 1:
            raise TurnwrightError(f"There is no score: {whose} server answered as {names[0]!r} and as {names[1]!r}.")


def _no_score(lost: Sequence[_Played], episodes: int) -> TurnwrightError:
    spoiled = [one for one in lost if one.trial.spoiled_by]
    if 2 * len(spoiled) < len(lost):
        return TurnwrightError(
            f"There is no score: over a tenth of the {episodes:,} episodes were lost, most because the reader gave no "
            "usable reading. Check its server's context length, or name a stronger reader."
        )
    first = next(finding for finding in spoiled[0].findings if finding.severity == "error")
    return TurnwrightError(
        f"There is no score: over a tenth of the {episodes:,} episodes were spoiled, "
        f"the first by the {first.blame}: {first.message}"
    )


def _label(model: ChatModel | None) -> str:
    return model_label(model.name) if model else "scripted"


def _policy(
    model: ChatModel | None, settings: EvalSettings, trial: int, interrupt: threading.Event, turns: list[EpisodeState]
) -> Policy:
    """`turns` gets the state before each."""

    async def reply(episode: Episode) -> Reply:
        if interrupt.is_set():  # the plan never awaits anything, so it can't be cancelled
            raise Interrupted
        turns.append(now := episode.now)
        if model is None:
            return await planned_reply(episode)
        tools, seed = [tool.spec for tool in now.tools.values()], (settings.seed, now.task.seed, trial)
        sampling = settings.temperature, settings.max_tokens, seed_of(*seed, len(now.messages)), now.task.index
        messages = with_hint(now.messages, plan_hint(planned_move(now))) if settings.hinted else now.messages
        return await model.chat(Prompt(messages, tools, None, *sampling))

    return reply


def _judged(now: EpisodeState, is_read: bool, turns: Sequence[EpisodeState] = ()) -> _Played:
    made = Counter(one.call.request for one in own_calls(now))
    faults = [fault for fault in now.faults if fault.blame == "agent"]
    unread = [turn for turn, message in enumerate(now.messages) if is_unread(message)]
    trial = Trial(
        passed=bool(rewards.outcome(now)) if is_read else None,
        acted=bool(rewards.actions_outcome(now)),
        undecided=is_read and bool(unread) and all(unread[0] < fault.turn for fault in faults),
        reward=rewards.reward(now),
        progress=rewards.progress(now),
        reached=now.position + 1,
        over_called=any(count > len(gold_calls(now.task.requests[position])) for position, count in made.items()),
        spoiled_by=rewards.spoiled_by(now),
        checks=tuple(dict.fromkeys(fault.check for fault in faults if fault.turn == faults[0].turn)),
    )
    findings = [finding for finding in now.findings if finding.turn not in now.staged]
    if not faults or trial.spoiled_by:
        return _Played(trial, findings, bool(unread), None)
    failure = Failure(task_id=now.task.id, messages=now.messages, findings=tuple(findings))
    if before := next((one for one in reversed(turns) if len(one.messages) <= faults[0].turn), None):
        place = {"request": before.position, "request_start": before.request_start}
        failure = failure.model_copy(update=place | {"expected": plan_hint(planned_move(before))})
    return _Played(trial, findings, bool(unread), failure)


def _commonest(episodes: Sequence[_Played]) -> tuple[CommonFinding, ...]:
    each_once = [{(one.check, one.severity, one.blame): one.message for one in e.findings[::-1]} for e in episodes]
    examples = {key: message for found in each_once[::-1] for key, message in found.items()}
    counts = Counter(key for found in each_once for key in found)
    return tuple(
        CommonFinding(check=key[0], severity=key[1], blame=key[2], episodes=count, example=examples[key])
        for key, count in counts.most_common(FINDINGS_SHOWN)
    )
