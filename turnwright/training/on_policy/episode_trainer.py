"""GRPO on live episodes. TRL supplies the loss and the loop; a step's rows and their advantages are ours.

Dropping groups and branching make the number of rows vary, which TRL's own batching doesn't allow. So one step here
plays its tasks, and then takes as many micro-batches as there are rows for.

Rollouts are sampled on the weights being trained, or on a vLLM server that is sent each step's adapter: the user's,
or one that is started here if it fits beside the trainer. The loss doesn't correct for vLLM's differing probabilities.
"""

import asyncio
import math
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import torch
from accelerate.utils import broadcast_object_list, gather_object  # type: ignore[import-untyped]
from datasets import Dataset  # type: ignore[import-untyped]
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from trl.chat_template_utils import add_response_schema, parse_response
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.utils import use_adapter

from turnwright.errors import InputError
from turnwright.interrupts import stop_flag, until_interrupted
from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.chat_template import ChatTemplate
from turnwright.models.endpoints import api_root
from turnwright.models.engine import BatchEngine, EngineLimits, TokenSampler
from turnwright.models.families import base_of_adapter, model_json
from turnwright.models.network import Network
from turnwright.models.probes import find_model
from turnwright.models.roles import open_models
from turnwright.models.served import OVERFLOW
from turnwright.models.transport import Transport
from turnwright.models.vllm_plan import Learner, VllmPlan, plan_servers
from turnwright.models.vllm_server import running_vllm
from turnwright.schemas.base import Json, rng_for, seed_of
from turnwright.schemas.reading import is_unread
from turnwright.schemas.tasks import Task
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.user import User
from turnwright.training.episode_reader import names_of, refuse_own_reading, with_reader
from turnwright.training.examples import Examples
from turnwright.training.harness.agent_program import AgentProgram, agent_program
from turnwright.training.harness.harness_episode import unstaged
from turnwright.training.harness.harness_rollouts import HarnessSampler
from turnwright.training.on_policy.rollouts import Parse, Rollout, RolloutSampler, Sample, TokenRow, tools_of
from turnwright.training.on_policy.token_budget import TokenBudget, most_steps
from turnwright.training.packing import units_that_fit, without_adapter
from turnwright.training.rendering import Renderer, Unrenderable
from turnwright.training.task_set import TaskSet, map_concurrently, recipe_for_models, user_of
from turnwright.training.trainer_setup import (
    NoTelemetry,
    StartingModel,
    common_arguments,
    model_for,
    processes,
    spare_memory,
    speed_up,
)
from turnwright.verifiers import rewards

_FLAGS = "Start vLLM with VLLM_ALLOW_RUNTIME_LORA_UPDATING=True, --enable-lora and a --max-lora-rank that is enough."


_LEAST_ROOM = 16  # tokens after a task's first prompt
_NO_ROW = TokenRow([0, 0], [False, False], [0.0, 0.0])


@contextmanager
def grpo_trainer(
    start: StartingModel, settings: GrpoSettings, checkpoints: Path, task_set: TaskSet
) -> Iterator["EpisodeTrainer"]:
    bounded = settings.model_copy(update={"max_steps": most_steps(settings)})
    arguments = GRPOConfig(
        **common_arguments("grpo", bounded, checkpoints, len(task_set.tasks)),
        per_device_train_batch_size=settings.group_size,
        num_generations=settings.group_size,
        temperature=settings.temperature,
        beta=settings.beta,
        loss_type="dapo",  # the mean over all of a step's tokens
        disable_dropout=True,
        ignore_data_skip=True,  # a step's tasks follow from its number
    )
    recipe, learner = recipe_for_models(settings, with_agent=False), _learner(start, settings, checkpoints)
    servers = plan_servers(recipe, learner) if processes() == 1 else VllmPlan()  # or each process would start its own
    with running_vllm(servers, stop_flag()) as hosting, asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            models = runner.run(stack.enter_async_context(open_models(recipe, hosting)))
            refuse_own_reading(names_of(models.reader), [settings.model, start.base])
            task_set = runner.run(until_interrupted(with_reader(task_set, models.reader, settings)))
            transport = None
            if settings.base_url:
                transport = Transport([*map(api_root, settings.base_url)], settings.api_key_env, settings.endpoint)
            elif any(launch.learner for launch in servers.launches):
                transport = Transport(hosting.urls[learner.model], hosting.key_env)
            transport = transport and runner.run(stack.enter_async_context(transport))
            user = user_of(settings, models.user, is_read=bool(task_set.reader))
            program = None
            if settings.agent_command:
                program = runner.run(stack.enter_async_context(agent_program(settings)))
                task_set = replace(task_set, tasks=[*map(unstaged, task_set.tasks)])
            yield EpisodeTrainer(start, settings, arguments, task_set, user, runner, transport, program)
        finally:
            runner.run(stack.aclose())


def _learner(start: StartingModel, settings: GrpoSettings, checkpoints: Path) -> Learner:
    """vLLM passes over an adapter's weights whose names it doesn't know, so it samples only plain text models."""
    is_plain = start.can_pack and "text_config" not in model_json(start.base, "config.json")
    is_served = is_plain and settings.lora_rank and not settings.base_url and not base_of_adapter(settings.model)
    return Learner(start.base, settings.lora_rank, checkpoints if is_served else None)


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


class EpisodeTrainer(NoTelemetry, GRPOTrainer):
    def __init__(
        self,
        start: StartingModel,
        settings: GrpoSettings,
        arguments: GRPOConfig,
        task_set: TaskSet,
        user: User,
        runner: asyncio.Runner,
        transport: Transport | None,
        program: AgentProgram | None,
    ) -> None:
        model = model_for(start, settings, arguments)
        self._room, self._is_packed = spare_memory(model), start.can_pack
        super().__init__(
            model=model,
            args=arguments,
            reward_funcs=[lambda **_: []],  # TRL insists on one and on a dataset, and uses neither
            train_dataset=Dataset.from_dict({"prompt": [""]}),
            processing_class=start.tokenizer,
        )
        if not transport and (self.is_fsdp_enabled or self.is_deepspeed_enabled):
            raise InputError("Sharded weights can't be sampled in process. Give a vLLM --base-url.")
        speed_up(self)
        self._settings, self._task_set, self._user = settings, task_set, user
        self.add_callback(budget := TokenBudget(settings.max_sampled_tokens))
        self._budget = budget
        self.reader_score = task_set.reader_score
        self._runner, self._transport, self._stops = runner, transport, start.renderer.stop_tokens
        sampling = start.renderer, parser_for(start.renderer), settings, start.max_length
        self._roller = HarnessSampler(*sampling, program) if program else RolloutSampler(*sampling)

    def get_train_dataloader(self) -> Any:
        return DataLoader(range(self.args.max_steps), batch_size=None, collate_fn=lambda _: {})  # type: ignore[arg-type]

    def _prepare_inputs(self, inputs: Any) -> Any:
        return inputs

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        rows = self._rows()
        trained = sum(sum(row.mask) for row in rows)
        self._metrics["train"]["trained_tokens"].append(trained)
        size = self._settings.micro_batch_size or 1
        if rows and self._room and not self._settings.micro_batch_size:
            size = min(self._settings.group_size, units_that_fit(self.model, self._room, [[r.tokens] for r in rows]))
        # Every process takes as many micro-batches. Rows go together that share a prefix, or else need little padding.
        rank, world = self.accelerator.process_index, self.accelerator.num_processes
        rows = sorted(rows, key=lambda row: row.tokens if self._is_packed else [len(row.tokens)])
        rows += [_NO_ROW] * (-len(rows) % world)
        own = (
            rows[rank * len(rows) // world : (rank + 1) * len(rows) // world] if self._is_packed else rows[rank::world]
        )
        loss = torch.zeros((), device=self.accelerator.device)
        for first in range(0, len(own), size):
            batch = self._batch(own[first : first + size], trained)
            loss += super().training_step(model, batch, None)  # type: ignore[no-untyped-call]
        return loss

    def _rows(self) -> list[TokenRow]:
        """Play this process's share of the step's tasks, and give the rows of all processes."""
        settings, step = self._settings, self.state.global_step
        tasks = [*enumerate(tasks_at(step, self._task_set.tasks, settings))]
        with self._policy() as sample:

            async def played(job: tuple[int, Task]) -> list[list[Rollout]]:
                opened = await self._task_set.opened(job[1], self._user)
                return await self._roller.groups(opened, sample, seed_of(settings.seed, step, job[0]))

            own = tasks[self.accelerator.process_index :: self.accelerator.num_processes]
            by_task = self._runner.run(
                map_concurrently(own, played, math.ceil(settings.concurrency / settings.group_size))
            )
            self.accelerator.wait_for_everyone()  # before the adapter is unloaded
        groups = gather_object([self._roller.rows(group) for groups in by_task for group in groups])
        metrics = self._metrics["train"]
        for figures in gather_object([_figures(rollout) for groups in by_task for rollout in groups[0]]):
            for name, value in figures.items():
                metrics[name].append(value)
        self._budget.add(sum(gather_object([self._roller.sampled_tokens])), step + 1, self.args, self.state)
        self._roller.sampled_tokens = 0
        metrics["sampled_tokens"].append(self._budget.spent)
        metrics["dropped_groups"] += [float(not rows) for rows in groups]
        return [row for rows in groups for row in rows]

    @contextmanager
    def _policy(self) -> Iterator[Sample]:
        settings = self._settings
        with ExitStack() as stack:
            if not self._transport:
                model = without_adapter(self.accelerator.unwrap_model(self.model))
                yield stack.enter_context(in_process_sampler(model, self._stops, settings.temperature))
                return
            adapter, names = Path(str(self.args.output_dir), "policy"), [f"turnwright-{uuid.uuid4().hex[:12]}"]
            self.save_model(str(adapter))
            broadcast_object_list(names)
            if self.accelerator.is_main_process:
                loading = AsyncExitStack()
                self._runner.run(loading.enter_async_context(adapter_loaded(self._transport, names[0], adapter)))
                stack.callback(lambda: self._runner.run(loading.aclose()))
            self.accelerator.wait_for_everyone()
            yield served_sampler(self._transport, names[0], self._stops, settings.temperature)

    def _batch(self, rows: Sequence[TokenRow], trained: int) -> dict[str, torch.Tensor]:
        """What all the rows have as context is TRL's prompt, and the rest its completion."""
        device = self.accelerator.device
        tokens, mask, advantages = (
            pad_sequence([torch.tensor(values, device=device) for values in column], batch_first=True)
            for column in zip(*rows, strict=True)
        )
        lengths = torch.tensor([len(row.tokens) for row in rows], device=device)
        present = (torch.arange(tokens.shape[1], device=device) < lengths[:, None]).long()
        cut = min(row.mask.index(True) if any(row.mask) else 1 for row in rows)
        batch = {
            "prompt_ids": tokens[:, :cut],
            "prompt_mask": present[:, :cut],
            "completion_ids": tokens[:, cut:],
            "completion_mask": present[:, cut:],
            "tool_mask": mask[:, cut:].long(),
            "advantages": advantages[:, cut:],
            "num_items_in_batch": torch.tensor(float(trained), device=device),
        }
        if self.beta:
            model: Any = self.accelerator.unwrap_model(self.model)
            name = "ref" if "ref" in getattr(model, "peft_config", ()) else None
            with torch.no_grad(), nullcontext() if self.ref_model else use_adapter(model, name):
                batch["ref_per_token_logps"] = self._get_per_token_logps_and_entropies(
                    self.ref_model or self.model, tokens, present, tokens.shape[1] - cut
                )[0]
        return batch


def tasks_at(step: int, tasks: Sequence[Task], settings: GrpoSettings) -> list[Task]:
    """Each epoch has an order of its own."""
    places = [divmod(step * settings.batch_size + offset, len(tasks)) for offset in range(settings.batch_size)]
    orders = {epoch: rng_for(settings.seed, epoch).sample(tasks, len(tasks)) for epoch in {e for e, _ in places}}
    return [orders[epoch][place] for epoch, place in places]


def _figures(rollout: Rollout) -> dict[str, float]:
    if not rollout.counts:
        return {"spoiled": 1}
    now = rollout.episode.now
    figures = {"spoiled": 0, "reward": rewards.reward(now), "actions": rewards.actions_outcome(now)}
    read = {"success": float(rollout.is_solved), "unread": float(any(map(is_unread, now.messages)))}
    return figures | read if rollout.episode.reader else figures


def parser_for(renderer: Renderer) -> Parse:
    """Ours where the embedded model reads the template's calls, and otherwise TRL's or the tokenizer's own."""
    tokenizer = renderer.tokenizer

    def ours(written: list[int], prompt: list[int], tools: Sequence[Json]) -> dict[str, Json]:
        return template.read(renderer.decode([token for token in written if token not in renderer.stop_tokens]), tools)

    with suppress(InputError):
        (template := ChatTemplate("", tokenizer)).require_tools()
        return ours
    if not getattr(tokenizer, "response_template", None):
        try:
            add_response_schema(tokenizer)
        except ValueError:
            raise InputError(
                "GRPO can't read the calls that this chat template writes. Give its tokenizer a response_template, "
                "or first run SFT with a `chat_template` that writes JSON in <tool_call> tags."
            ) from None
    return lambda written, prompt, tools: parse_response(tokenizer, written, prefix=prompt, tools=list(tools))


@contextmanager
def in_process_sampler(model: Any, stop_tokens: set[int], temperature: float) -> Iterator[Sample]:
    """The embedded engine, lent the model for a while. A group computes its shared prefix once."""
    attention = model.config._attn_implementation
    try:
        network = Network(model)
    except NotImplementedError as error:
        raise InputError(f"Can't sample from this model in process: {error}. Give a vLLM --base-url.") from None
    engine = BatchEngine(network, stop_tokens, EngineLimits.of(network))

    async def sample(prompt: list[int], cap: int, seed: int, conversation: int) -> list[int]:
        return (await asyncio.wrap_future(engine.submit(prompt, cap, TokenSampler(temperature, seed)))).tokens

    try:
        yield sample
    finally:
        engine.close()
        model.set_attn_implementation(attention)
        model.train()


@asynccontextmanager
async def adapter_loaded(transport: Transport, name: str, adapter: Path) -> AsyncIterator[None]:
    """Each step's adapter has a new name, or the server's prefix cache would mix two policies."""
    replicas = range(len(transport.urls))
    body = orjson.dumps({"lora_name": name, "lora_path": str(adapter)})
    answers = await asyncio.gather(*(transport.send_once(replica, "/load_lora_adapter", body) for replica in replicas))
    try:
        if refusal := next((answer for answer in answers if answer.status >= 400), None):
            raise ServerDown(f"{refusal}\n{_FLAGS} It must be able to read {adapter}.")
        await find_model(transport, name)  # success is answered in plain text, so the listing is the proof
        yield
    finally:
        body = orjson.dumps({"lora_name": name})
        await asyncio.gather(*(transport.send_once(replica, "/unload_lora_adapter", body) for replica in replicas))


def served_sampler(transport: Transport, name: str, stop_tokens: set[int], temperature: float) -> Sample:
    # The model's own generation config must not narrow the distribution that the loss assumes.
    fixed = {"model": name, "temperature": temperature, "top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
    fixed |= {"stop_token_ids": sorted(stop_tokens), "return_token_ids": True}

    async def sample(prompt: list[int], cap: int, seed: int, conversation: int) -> list[int]:
        body = orjson.dumps(fixed | {"prompt": prompt, "max_tokens": cap, "seed": seed})
        answer = await transport.post("/completions", body, conversation)
        if answer.status == 400 and OVERFLOW.search(f"{answer.problem} {answer.body}"):
            raise ContextOverflow(str(answer))
        if answer.status != 200:
            raise ServerDown(str(answer))
        if not (tokens := (answer.body.get("choices") or [{}])[0].get("token_ids")):
            raise ServerDown(f"The server at {answer.url} sent no token ids. Rollouts need vLLM's return_token_ids.")
        return list(tokens)

    return sample
