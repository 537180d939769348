"""The loop of GRPO and distillation. TRL supplies the loss; a step's rows and their advantages are ours.

Dropping groups and branching make the number of rows vary, which TRL's own batching doesn't allow. So one step here
plays its tasks, and then takes as many micro-batches as there are rows for.

A server's probabilities differ from the trainer's, by rounding and by any update since. TRL's truncated importance
sampling corrects each token for both. With `max_staleness: 1`, the next step's tasks are played while this step's
gradient is computed, so an episode is exactly one update old. The first step, and the first after a stop, are not.
"""

import asyncio
import json
import logging
import math
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate.utils import broadcast_object_list, gather_object  # type: ignore[import-untyped]
from datasets import Dataset  # type: ignore[import-untyped]
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from transformers import TrainerCallback
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.utils import use_adapter

from turnwright.errors import InputError
from turnwright.models.transport import Transport
from turnwright.schemas.base import seed_of
from turnwright.schemas.reading import ReaderScore
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.training.on_policy.task_player import PlayedTask, TaskPlayer
from turnwright.training.on_policy.task_pool import Drawn, Member, TaskPool
from turnwright.training.on_policy.teacher_model import TeacherModel
from turnwright.training.on_policy.token_budget import TokenBudget
from turnwright.training.on_policy.token_models import ServedTokens, TokenModel, adapter_loaded, lent
from turnwright.training.on_policy.token_rows import TokenRow
from turnwright.training.packing import can_pack, only_at, units_that_fit, without_adapter
from turnwright.training.task_set import map_concurrently
from turnwright.training.trainer_setup import (
    NoTelemetry,
    StartingModel,
    as_an_early_pass,
    model_for,
    spare_memory,
    speed_up,
)

log = logging.getLogger(__name__)

WARM_UP_STEPS = 5
_MOST_ROWS = 32  # in one pass; more would save little, and are padded to the longest
_NO_ROW = TokenRow([0, 0], [False, False], [0.0, 0.0], [math.nan, math.nan])


class Rig(NamedTuple):
    """All that plays the episodes."""

    runner: asyncio.Runner
    pool: TaskPool
    player: TaskPlayer
    transport: Transport | None  # of the policy's server
    teacher: TeacherModel | None


class PlayedStep(NamedTuple):
    drawn: list[Drawn]
    tasks: dict[int, PlayedTask]  # by their places in `drawn`
    sampled_tokens: int


class EpisodeTrainer(NoTelemetry, GRPOTrainer):
    def __init__(
        self,
        start: StartingModel,
        settings: GrpoSettings,
        arguments: GRPOConfig,
        rig: Rig,
        reader_score: ReaderScore | None,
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
        if not rig.transport and (self.is_fsdp_enabled or self.is_deepspeed_enabled):
            raise InputError("Sharded weights can't be sampled in process. Give a vLLM --base-url.")
        speed_up(self)
        self._settings, self._rig, self.reader_score = settings, rig, reader_score
        self._stops, self._budget = start.renderer.stop_tokens, TokenBudget(settings.max_sampled_tokens)
        self._ahead: PlayedStep | None = None
        self.add_callback(self._budget)
        self.add_callback(SavedRig(rig))
        # Set only now, it turns on TRL's correction and not its client.
        self.use_vllm = bool(rig.transport) and settings.temperature == 1
        if rig.transport and not self.use_vllm:
            log.warning("vLLM reports probabilities at temperature 1, so the loss can't correct for them at another.")

    def get_train_dataloader(self) -> Any:
        return DataLoader(range(self.args.max_steps), batch_size=None, collate_fn=lambda _: {})  # type: ignore[arg-type]

    def _prepare_inputs(self, inputs: Any) -> Any:
        return inputs

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        if self._settings.teacher_kind:  # rewards alone did better at a constant rate
            self._set_the_rate()
        rows, following = self._rows(), self.state.global_step + 1
        if not self._settings.max_staleness or following >= self.state.max_steps:
            return self._update(model, rows)

        def update() -> Tensor:
            if not self.args.use_cpu and (device := self.accelerator.device).index is not None:
                torch.accelerator.set_device_index(device.index)  # each thread has its own
            return self._update(model, rows)

        # The episodes stay on this thread, to which a domain's tools may be bound. Meanwhile only the other one talks
        # to other processes.
        with self._players() as players:
            with ThreadPoolExecutor(1) as thread:
                loss, own = thread.submit(update), self._play(following, *players)
            loss.result()  # any error, before the others are waited for
            self._ahead = _of_all_processes(own)
        return loss.result()

    def _progress(self, step: int) -> float:
        return float(max(step / self.args.max_steps, self._budget.used))

    def _set_the_rate(self) -> None:
        """It warms up, and falls to 0. No scheduler can do that, since a budget's last step isn't known."""
        step = self.state.global_step
        rate = self.args.learning_rate * min((step + 1) / WARM_UP_STEPS, 1) * (1 - self._progress(step))
        assert self.optimizer
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self._metrics["train"]["learning_rate"].append(rate)

    def _rows(self) -> list[TokenRow]:
        """Those of all processes, for this step. The pool, the critic and the budget learn of it here."""
        step, rig, metrics = self.state.global_step, self._rig, self._metrics["train"]
        played, self._ahead = self._ahead, None
        if not played:
            with self._players() as players:
                played = _of_all_processes(self._play(step, *players))
        tasks = played.tasks.values()
        rig.pool.update(played.drawn, [task.spread for task in tasks])
        rig.player.critic.learn([pair for task in tasks for pair in task.returns])
        self._budget.add(played.sampled_tokens, step + 1, self.args, self.state)
        metrics["sampled_tokens"].append(self._budget.spent)
        for name, values in (pair for task in tasks for pair in task.figures.items() if pair[1]):
            metrics[name] += values
        if self._settings.task_pool:
            metrics["variants"] += [float(one.parent is not None) for one in played.drawn]
        return [row for task in tasks for row in task.rows]

    def _play(self, step: int, policy: TokenModel, teacher: TokenModel | None) -> PlayedStep:
        """This process's share of the step's tasks."""
        settings, rig, drawn = self._settings, self._rig, self._rig.pool.draw(step)
        progress = self._progress(step)

        async def played(slot: int) -> PlayedTask:
            seed = seed_of(settings.seed, step, slot)
            return await rig.player.played(drawn[slot].task, policy, teacher, seed, progress)

        own = range(self.accelerator.process_index, len(drawn), self.accelerator.num_processes)
        tasks = rig.runner.run(map_concurrently(own, played, math.ceil(settings.concurrency / settings.group_size)))
        sampled = policy.sampled_tokens + (teacher.sampled_tokens if teacher else 0)
        return PlayedStep(drawn, dict(zip(own, tasks, strict=True)), sampled)

    @contextmanager
    def _players(self) -> Iterator[tuple[TokenModel, TokenModel | None]]:
        """The policy as it is now, and the teacher. Leave this only once every process has played."""
        rig, temperature = self._rig, self._settings.temperature
        with ExitStack() as stack:
            teacher = stack.enter_context(rig.teacher.opened()) if rig.teacher else None
            if not rig.transport:
                model = without_adapter(self.accelerator.unwrap_model(self.model))
                yield stack.enter_context(lent(model, self._stops, temperature, "Give a vLLM --base-url.")), teacher
                return
            adapter, names = Path(str(self.args.output_dir), "policy"), [f"turnwright-{uuid.uuid4().hex[:12]}"]
            self.save_model(str(adapter))
            broadcast_object_list(names)
            if self.accelerator.is_main_process:
                loading = AsyncExitStack()
                rig.runner.run(loading.enter_async_context(adapter_loaded(rig.transport, names[0], adapter)))
                stack.callback(lambda: rig.runner.run(loading.aclose()))
            self.accelerator.wait_for_everyone()
            yield ServedTokens(rig.transport, names[0], self._stops, temperature), teacher

    def _update(self, model: Any, rows: Sequence[TokenRow]) -> Tensor:
        trained = sum(sum(row.mask) for row in rows)
        self._metrics["train"]["trained_tokens"].append(trained)
        size = self._settings.micro_batch_size or 1
        if rows and self._room and not self._settings.micro_batch_size:
            size = min(_MOST_ROWS, units_that_fit(self.model, self._room, [[row.tokens] for row in rows]))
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
            with as_an_early_pass(self.accelerator) if first + size < len(own) else nullcontext():
                loss += super().training_step(model, batch, None)  # type: ignore[no-untyped-call]
        return loss

    def _batch(self, rows: Sequence[TokenRow], trained: int) -> dict[str, Tensor]:
        """What all the rows have as context is TRL's prompt, and the rest its completion."""
        device = self.accelerator.device
        tokens, mask, advantages, logprobs = (
            pad_sequence([torch.tensor(values) for values in column], batch_first=True).to(device)
            for column in zip(*rows, strict=True)
        )
        lengths = torch.tensor([len(row.tokens) for row in rows], device=device)
        present = (torch.arange(tokens.shape[1], device=device) < lengths[:, None]).long()
        cut = min(row.mask.index(True) if any(row.mask) else 1 for row in rows)
        self._trained = mask
        batch = {
            "prompt_ids": tokens[:, :cut],
            "prompt_mask": present[:, :cut],
            "completion_ids": tokens[:, cut:],
            "completion_mask": present[:, cut:],
            "tool_mask": mask[:, cut:].long(),
            "advantages": advantages[:, cut:].float(),
            "sampling_per_token_logps": logprobs[:, cut:].float(),  # TRL doesn't correct a token that has a NaN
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

    def _get_per_token_logps_and_entropies(
        self, model: Any, tokens: Tensor, present: Tensor, kept: int, **options: Any
    ) -> Any:
        """Only the batch's trained tokens go through the head. TRL's would take every tool result and user turn too."""
        bare = self.accelerator.unwrap_model(model)
        if options.get("compute_aux_loss") or not (self.args.use_cpu or can_pack(without_adapter(bare).config)):
            return super()._get_per_token_logps_and_entropies(model, tokens, present, kept, **options)
        wanted = self._trained.roll(-1, 1)
        wanted[0, 0] = True  # a batch of filling must still reach the weights
        with only_at(bare, wanted) as narrowing, self.accelerator.autocast():
            targets = tokens.roll(-1, 1)[wanted][None]
            found = model(
                input_ids=tokens, attention_mask=present, shift_labels=targets, fused_lm_head=True, **narrowing
            )

        def in_place(values: Tensor | None) -> Tensor | None:
            if values is None:
                return None
            return values.new_zeros(wanted.shape).masked_scatter(wanted, values)[:, -kept - 1 : -1]

        return in_place(found.log_probs), in_place(found.entropy), None


def _of_all_processes(own: PlayedStep) -> PlayedStep:
    shares = gather_object([(own.tasks, own.sampled_tokens)])
    tasks = {slot: task for share, _ in shares for slot, task in share.items()}
    return PlayedStep(own.drawn, dict(sorted(tasks.items())), sum(sampled for _, sampled in shares))


class SavedRig(TrainerCallback):
    """Keeps the pool and the critic in each checkpoint."""

    def __init__(self, rig: Rig) -> None:
        self._pool, self._critic = rig.pool, rig.player.critic

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            pool = [member.model_dump(mode="json") for member in self._pool.members]
            self._file(args, state).write_text(json.dumps({"pool": pool, "critic": self._critic.weights}))

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if (file := self._file(args, state)).exists():
            saved = json.loads(file.read_bytes())
            self._pool.members, self._critic.weights = [*map(Member.model_validate, saved["pool"])], saved["critic"]

    def _file(self, args: Any, state: Any) -> Path:
        return Path(args.output_dir, f"checkpoint-{state.global_step}", "episodes.json")
