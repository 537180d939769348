"""DPO with TRL's trainer, on the pairs in which the agent was at fault. `Examples.add_pairs` makes the rows.

The two sides often differ in a few tokens, and DPO alone can then make both less likely. So the chosen turn's own loss
is added, by `sft_weight`. That term is a mean over a micro-batch's tokens, so it depends on `micro_batch_size`.

Pairs exist only where a model failed, so they all push one way, and it overshoots on like turns that it had right. So
each pair brings `right_turns` of the run's other turns. They are pairs with equal sides, which only the SFT term feels.
Both terms are means over all the rows, so the real pairs' share of each is 1 in 1 + `right_turns`.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset  # type: ignore[import-untyped]
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer

from turnwright.schemas.base import rng_for
from turnwright.schemas.rows import Trajectory
from turnwright.schemas.training_settings import DpoSettings
from turnwright.training.dpo_segments import Segments
from turnwright.training.examples import Examples
from turnwright.training.trainer_setup import NoTelemetry, StartingModel, offline_arguments, offline_trainer


def dpo_trainer(
    start: StartingModel,
    settings: DpoSettings,
    checkpoints: Path,
    train: Examples,
    held: Examples,
    conversations: Iterable[Trajectory],
    segments: Segments | None,
) -> Any:
    options = offline_arguments("dpo", settings, checkpoints, train, held)
    options["remove_unused_columns"] = False  # masks and right turns
    losses = {"sigmoid": 1.0} | ({"sft": settings.sft_weight} if settings.sft_weight else {})
    arguments = DPOConfig(**options, beta=settings.beta, loss_type=[*losses], loss_weights=[*losses.values()])
    if segments:  # only now does each process have its device
        segments.extend(train, start, settings)
    if settings.sft_weight and (each := settings.right_turns):
        turns = ((row, at) for row in conversations for at, turn in enumerate(row.messages) if turn.train and at)
        rng = rng_for(settings.seed, "right turns")
        train.add_right_turns(heapq.nsmallest(each * len(train), turns, key=lambda _: rng.random()), each)
    trainer = offline_trainer(_Dpo, arguments, _pairs, start, settings, train, held)
    trainer.data_collator = partial(_collate, trainer.data_collator)
    trainer.rows_a_pair = 1 + settings.right_turns * bool(train.right_turns)
    return trainer


def _collate(collate: Callable[[list[Any]], Any], pairs: list[dict[str, Any]]) -> Any:
    """TRL would count all that follows the prompt. Its batch has the chosen sides, and then the rejected ones."""
    right = [turn for pair in pairs for turn in pair.get("right_turns", ())]
    pairs = pairs + [{"prompt_ids": prompt, "chosen_ids": turn, "rejected_ids": turn} for prompt, turn in right]
    batch = collate(pairs)
    for row, (side, pair) in zip(batch["completion_mask"], product(("chosen", "rejected"), pairs), strict=True):
        if mask := pair.get(f"{side}_mask"):
            row.narrow(0, len(pair["prompt_ids"]), len(mask)).copy_(row.new_tensor(mask))
    return batch


class _Dpo(NoTelemetry, DPOTrainer):
    rows_a_pair = 1

    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset

    def log(self, *args: Any, **options: Any) -> None:
        """A right turn has no margin, so this gives the real pairs' means."""
        for name in {"rewards/margins", "rewards/accuracies"} & (metrics := self._metrics["train"]).keys():
            metrics[name] = [value * self.rows_a_pair for value in metrics[name]]
        super().log(*args, **options)


def _pairs(examples: Examples) -> Dataset:
    columns: dict[str, Any] = {name: [*map(np.asarray, rows)] for name, rows in examples.columns.items()}
    if examples.right_turns:
        columns["right_turns"] = [[[*map(np.asarray, turn)] for turn in own] for own in examples.right_turns]
    return Dataset.from_dict(columns)
