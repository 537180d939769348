"""Rehearsal on other tools, which limits what a training costs in general skill.

Beside each of the trainer's own passes, some of `general_groups` get a pass with two losses. Their actions are taught:
the right call, or none. Their wording is not: there, the model is only pulled towards its start, by KL divergence.

The pull alone would not do. It can't see a model grow readier to call where it was sure of its choice, and it would
hold the model to its wrong calls as well.

With LoRA, the reference is the model with its adapter switched off. Full weights need a frozen copy.
"""

import logging
import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import Any

import torch
from peft import PeftModel
from torch import Tensor
from torch.nn.functional import kl_div
from torch.nn.utils.rnn import pad_sequence
from trl.models.utils import prepare_deepspeed, prepare_fsdp

from turnwright.schemas.training_settings import TrainSettings
from turnwright.training.actions import CallOpening, action_log_chances
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.general_rows import general_groups
from turnwright.training.packing import can_pack, only_at, pack_batches, without_adapter
from turnwright.training.trainer_setup import StartingModel, as_an_early_pass

log = logging.getLogger(__name__)

MAX_GROUPS = 500  # a longer training goes round them again


def groups_a_step(settings: TrainSettings) -> float:
    return settings.batch_size * settings.general_share / (1 - settings.general_share)


def rehearse(trainer: Any, start: StartingModel, settings: TrainSettings) -> None:
    """From now on, the trainer's steps include it."""
    groups = []
    wanted = min(math.ceil(trainer.args.max_steps * groups_a_step(settings)), MAX_GROUPS)
    for conversations in islice(general_groups(settings.seed), wanted):
        (group := Examples(start.renderer, start.max_length)).add_conversations(conversations)
        groups += [group] * bool(group)
    if not groups:
        log.warning("No conversation about other tools fits max_length, so nothing protects general skill.")
        return
    rehearsal = Rehearsal(trainer, groups, settings, CallOpening(start.renderer), _frozen_copy(trainer, start))
    trainer.training_step = partial(rehearsal.step, trainer.training_step)


def row_losses(before: Tensor, after: Tensor, labels: Tensor, opening: CallOpening) -> tuple[Tensor, Tensor]:
    """For each row: its tokens' mean divergence from the start, and the loss of its action.

    `before` and `after` are logits at the tokens that `labels` doesn't ignore.
    """
    wanted, after = labels != IGNORED, after.log_softmax(-1)
    divergences = kl_div(after, before.log_softmax(-1), reduction="none", log_target=True).sum(-1)
    calls, replies = (mask[wanted] for mask in opening.actions(labels))
    actions = action_log_chances(
        after.gather(1, labels[wanted][:, None])[:, 0], after[:, opening.token], calls, replies
    )
    lengths = wanted.sum(1)
    by_row = torch.stack([row.sum(0) for row in torch.split(torch.stack([divergences, -actions], 1), lengths.tolist())])
    return by_row[:, 0] / lengths, by_row[:, 1]


class Rehearsal:
    def __init__(
        self, trainer: Any, groups: list[Examples], settings: TrainSettings, opening: CallOpening, reference: Any
    ) -> None:
        self._trainer, self._groups, self._opening, self._reference = trainer, groups, opening, reference
        self._each = groups_a_step(settings) / trainer.accelerator.num_processes
        self._weight = settings.general_weight / max(self._each, 1)
        self._step = self._pass = 0

    def step(self, own_step: Callable[..., Tensor], model: Any, *args: Any, **options: Any) -> Tensor:
        accelerator, metrics = self._trainer.accelerator, self._trainer._metrics["train"]
        if groups := self._next_groups():
            model.train()
            divergences, actions = self._losses(model, groups)
            metrics["general_kl"].append(divergences.mean().item())
            metrics["general_loss"].append(actions.mean().item())
            loss = (divergences + actions).mean() * len(groups) * self._weight
            with as_an_early_pass(accelerator):  # which divides by its own count of passes
                accelerator.backward(loss * accelerator.gradient_accumulation_steps)
        return own_step(model, *args, **options)

    def _next_groups(self) -> list[Examples]:
        """They follow from the step, so a resumed training gets the same. Every process gets as many."""
        step, accelerator = self._trainer.state.global_step, self._trainer.accelerator
        self._step, self._pass = step, self._pass if step == self._step else 0
        passes = self._trainer.current_gradient_accumulation_steps
        first, end = (math.floor((step + (self._pass + n) / passes) * self._each + 1e-6) for n in (0, 1))
        self._pass += 1
        places = (number * accelerator.num_processes + accelerator.process_index for number in range(first, end))
        return [self._groups[place % len(self._groups)] for place in places]

    def _losses(self, model: Any, groups: list[Examples]) -> tuple[Tensor, Tensor]:
        accelerator = self._trainer.accelerator

        def padded(column: str, filling: int) -> Tensor:
            each = [torch.tensor(row) for group in groups for row in group.columns[column]]
            return pad_sequence(each, batch_first=True, padding_value=filling).to(accelerator.device)

        tokens, labels = padded("input_ids", -1), padded("labels", IGNORED).roll(-1, 1)
        inputs = {"input_ids": tokens.clamp(min=0), "attention_mask": (tokens >= 0).long(), "use_cache": False}

        def logits_of(one: Any) -> Tensor:
            with only_at(accelerator.unwrap_model(one), labels != IGNORED) as narrowing:
                logits: Tensor = one(**inputs, **narrowing).logits[0]
            return logits.float()

        with torch.no_grad(), nullcontext() if self._reference else accelerator.unwrap_model(model).disable_adapter():
            before = logits_of(self._reference or model)
        return row_losses(before, logits_of(model), labels, self._opening)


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
