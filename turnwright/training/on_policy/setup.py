"""Opening what the trainer of episodes needs: servers, the reader, the user, the teacher and an agent program.

Rollouts are sampled on the weights being trained, or on a vLLM server that is sent each step's adapter: the user's,
or one that is started here if it fits beside the trainer.
"""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from trl.trainer.grpo_config import GRPOConfig

from turnwright.errors import InputError
from turnwright.interrupts import stop_flag, until_interrupted
from turnwright.models.endpoints import api_root
from turnwright.models.families import base_of_adapter, model_json
from turnwright.models.roles import open_models
from turnwright.models.transport import Transport
from turnwright.models.vllm_plan import Learner, VllmPlan, plan_servers
from turnwright.models.vllm_server import running_vllm
from turnwright.schemas.messages import MODEL_AUTHORS
from turnwright.schemas.rows import Trajectory
from turnwright.schemas.training_settings import DistillSettings, GrpoSettings
from turnwright.simulators.user import User
from turnwright.training.episode_reader import names_of, refuse_own_reading, with_reader
from turnwright.training.examples import Examples
from turnwright.training.harness.agent_program import agent_program
from turnwright.training.on_policy.episode_trainer import EpisodeTrainer, Rig
from turnwright.training.on_policy.task_player import TaskPlayer
from turnwright.training.on_policy.task_pool import TaskPool, Variants
from turnwright.training.on_policy.teacher_model import open_teacher
from turnwright.training.on_policy.token_budget import most_steps
from turnwright.training.on_policy.turn_format import TurnFormat, parser_for, tools_of
from turnwright.training.rendering import Renderer, Unrenderable
from turnwright.training.task_set import RunData, TaskSet, recipe_for_models, user_of
from turnwright.training.trainer_setup import StartingModel, common_arguments, processes

_LEAST_ROOM = 16  # tokens after a task's first prompt


@contextmanager
def episode_trainer(
    start: StartingModel, settings: GrpoSettings, checkpoints: Path, data: RunData, task_set: TaskSet
) -> Iterator[EpisodeTrainer]:
    arguments = _arguments(settings, checkpoints, len(task_set.tasks))
    variants = Variants(data, task_set.domains, settings.seed) if settings.task_pool else None
    rows = data.rows("trajectories", "train", Trajectory) if settings.prefix in ("stored", "shrinking") else ()
    stored = {row.task_id: row for row in rows}
    recipe, learner = recipe_for_models(settings, with_agent=False), _learner(start, settings, checkpoints)
    servers = plan_servers(recipe, learner) if processes() == 1 else VllmPlan()  # or each process would start its own
    is_managed = any(launch.learner for launch in servers.launches)
    if settings.max_staleness and not (is_managed or settings.base_url):
        raise InputError(
            "These rollouts run in process, on the weights being trained, so they can't overlap an update. "
            "Give a vLLM --base-url, or set max_staleness to 0."
        )
    with running_vllm(servers, stop_flag()) as hosting, asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            models = runner.run(stack.enter_async_context(open_models(recipe, hosting)))
            refuse_own_reading(names_of(models.reader), [settings.model, start.base])
            task_set = runner.run(until_interrupted(with_reader(task_set, models.reader, settings)))
            transport, teacher, program = None, None, None
            if settings.base_url:
                transport = Transport([*map(api_root, settings.base_url)], settings.api_key_env, settings.endpoint)
            elif is_managed:
                transport = Transport(hosting.urls[learner.model], hosting.key_env)
            transport = transport and runner.run(stack.enter_async_context(transport))
            if settings.teacher_kind == "model":
                teacher = runner.run(stack.enter_async_context(open_teacher(settings, start.renderer.stop_tokens)))
            if settings.agent_command:
                program = runner.run(stack.enter_async_context(agent_program(settings)))
            # A server that scores a row writes one more token after it.
            longest = min(start.max_length, teacher.window - 1) if teacher and teacher.window else start.max_length
            user = user_of(settings, models.user, is_read=bool(task_set.reader))
            form, is_scripted = TurnFormat(start.renderer, longest), settings.teacher == "plan" and _is_scripted(data)
            player = TaskPlayer(form, settings, task_set, user, program, stored, is_scripted)
            rig = Rig(runner, TaskPool(task_set.tasks, settings, variants), player, transport, teacher)
            yield EpisodeTrainer(start, settings, arguments, rig, task_set.reader_score)
        finally:
            runner.run(stack.aclose())


def _is_scripted(data: RunData) -> bool:
    turns = (one for row in data.rows("trajectories", "train", Trajectory) for one in row.messages)
    return not any(one.role == "assistant" and one.content and one.author in MODEL_AUTHORS for one in turns)


def _arguments(settings: GrpoSettings, checkpoints: Path, tasks: int) -> GRPOConfig:
    bounded = settings.model_copy(update={"max_steps": most_steps(settings)})
    return GRPOConfig(
        **common_arguments("distill" if isinstance(settings, DistillSettings) else "grpo", bounded, checkpoints, tasks),
        per_device_train_batch_size=2,  # TRL checks these two, and uses neither
        num_generations=2,
        temperature=settings.temperature,
        beta=settings.beta,
        loss_type="dapo",  # the mean over all of a step's tokens
        vllm_importance_sampling_mode="token_truncate",
        vllm_importance_sampling_clip_max=settings.max_importance_ratio,
        disable_dropout=True,
        ignore_data_skip=True,  # a step's tasks follow from its number
    )


def _learner(start: StartingModel, settings: GrpoSettings, checkpoints: Path) -> Learner:
    """vLLM passes over an adapter's weights whose names it doesn't know, so it samples only plain text models."""
    is_plain = start.can_pack and "text_config" not in model_json(start.base, "config.json")
    is_served = is_plain and settings.lora_rank and not settings.base_url and not base_of_adapter(settings.model)
    # The plan doesn't count a teacher's weights, so a server would take the memory that they need.
    is_crowded = settings.teacher_kind == "model" and not settings.teacher_base_url
    return Learner(start.base, settings.lora_rank, checkpoints if is_served and not is_crowded else None)


async def playable(task_set: TaskSet, renderer: Renderer, examples: Examples) -> TaskSet:
    parser_for(renderer)  # fails now, if it is going to
    tasks = []
    for task in task_set.tasks:
        episode = await task_set.opened(task, User())
        try:
            tasks += [task] * examples.add_opening(renderer.prompt(episode.messages, tools_of(episode)), _LEAST_ROOM)
        except Unrenderable as error:
            examples.left_out[f"tasks on which the template {error}"] += 1
    return replace(task_set, tasks=tasks)
