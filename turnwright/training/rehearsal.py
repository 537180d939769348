"""The pull towards the starting model, which limits what a training costs in general skill.

Beside each of the trainer's own passes, a few of `general_rows` get a pass whose loss is the KL divergence from the
starting model, at the agent's tokens. Their text is not taught: it only says where the two models are compared. So
they give no gradient until the model drifts, and another domain's policy or scripted prose is never learned.

On a small model it keeps right calls, but not the choice of when to make none.

With LoRA, the reference is the model with its adapter switched off. Full weights need a frozen copy.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from peft import PeftModel
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from trl.models.utils import prepare_deepspeed, prepare_fsdp

from turnwright.schemas.training_settings import TrainSettings
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.packing import can_pack, only_at, pack_batches, without_adapter
from turnwright.training.trainer_setup import StartingModel

MAX_ROWS = 1000  # a longer training goes round them again


def rows_a_step(settings: TrainSettings) -> float:
    return settings.batch_size * settings.general_share / (1 - settings.general_share)


def rehearse(trainer: Any, start: StartingModel, settings: TrainSettings, general: Examples) -> None:
    """From now on, the trainer's steps include the pull."""
    rehearsal = Rehearsal(trainer, general, settings, _frozen_copy(trainer, start))
    trainer.training_step = partial(rehearsal.step, trainer.training_step)


class Rehearsal:
    def __init__(self, trainer: Any, general: Examples, settings: TrainSettings, reference: Any) -> None:
        self._trainer, self._general, self._reference = trainer, general, reference
        self._each = rows_a_step(settings) / trainer.accelerator.num_processes
        self._weight = settings.general_weight / max(self._each, 1)
        self._step = self._pass = 0

    def step(self, own_step: Callable[..., Tensor], model: Any, *args: Any, **options: Any) -> Tensor:
        trainer, accelerator = self._trainer, self._trainer.accelerator
        if rows := self._next_rows():
            model.train()
            divergences = self._divergences(model, rows)
            trainer._metrics["train"]["general_kl"].append(divergences.mean().item())
            with _as_an_early_pass(accelerator):  # which divides by its own count of passes
                accelerator.backward(divergences.sum() * self._weight * accelerator.gradient_accumulation_steps)
        return own_step(model, *args, **options)

    def _next_rows(self) -> list[int]:
        """They follow from the step, so a resumed training gets the same. Every process gets as many."""
        step, accelerator = self._trainer.state.global_step, self._trainer.accelerator
        self._step, self._pass = step, self._pass if step == self._step else 0
        passes = self._trainer.current_gradient_accumulation_steps
        first, end = (math.floor((step + (self._pass + n) / passes) * self._each + 1e-6) for n in (0, 1))
        self._pass += 1
        places = (number * accelerator.num_processes + accelerator.process_index for number in range(first, end))
        return [place % len(self._general) for place in places]

    def _divergences(self, model: Any, rows: list[int]) -> Tensor:
        """Each row's mean. A short turn then counts as much as a long one, and its first token decides to call."""
        accelerator = self._trainer.accelerator

        def padded(column: str, filling: int) -> Tensor:
            each = [torch.tensor(self._general.columns[column][row]) for row in rows]
            return pad_sequence(each, batch_first=True, padding_value=filling).to(accelerator.device)

        tokens, wanted = padded("input_ids", -1), padded("labels", IGNORED).roll(-1, 1) != IGNORED
        inputs = {"input_ids": tokens.clamp(min=0), "attention_mask": (tokens >= 0).long(), "use_cache": False}

        def log_chances(of: Any) -> Tensor:
            with only_at(accelerator.unwrap_model(of), wanted) as narrowing:
                logits: Tensor = of(**inputs, **narrowing).logits[0]
            return logits.float().log_softmax(-1)

        with torch.no_grad(), nullcontext() if self._reference else accelerator.unwrap_model(model).disable_adapter():
            before = log_chances(self._reference or model)
        by_token = torch.nn.functional.kl_div(log_chances(model), before, reduction="none", log_target=True).sum(-1)
        return torch.stack([row.mean() for row in torch.split(by_token, wanted.sum(1).tolist())])


@contextmanager
def _as_an_early_pass(accelerator: Any) -> Iterator[None]:
    """DeepSpeed would end the step in the backward pass, before the trainer's own."""
    is_last, accelerator.sync_gradients = accelerator.sync_gradients, False
    try:
        yield
    finally:
        accelerator.sync_gradients = is_last


def _frozen_copy(trainer: Any, start: StartingModel) -> Any:
    if isinstance(trainer.model, PeftModel):
        return None
    if own := getattr(trainer, "ref_model", None):
        return own
    copy = start.model(torch.bfloat16 if trainer.args.bf16 else torch.float32).eval().requires_grad_(False)
    if can_pack(without_adapter(copy).config):
        pack_batches(copy)
    if trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled:
        return (prepare_fsdp if trainer.is_fsdp_enabled else prepare_deepspeed)(copy, trainer.accelerator)
    return trainer.accelerator.prepare_model(copy, evaluation_mode=True)
