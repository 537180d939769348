"""DPO with TRL's trainer, on the pairs in which the agent was at fault. `Examples.add_pairs` makes the rows.

The two sides often differ in a few tokens, and DPO alone can then make both less likely. So the chosen turn's own loss
is added, by `sft_weight`. That term is a mean over a micro-batch's tokens, so it depends on `micro_batch_size`.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset  # type: ignore[import-untyped]
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer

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
    segments: Segments | None,
) -> Any:
    options = offline_arguments("dpo", settings, checkpoints, train, held)
    options["remove_unused_columns"] = False  # a segment's masks
    losses = {"sigmoid": 1.0} | ({"sft": settings.sft_weight} if settings.sft_weight else {})
    arguments = DPOConfig(**options, beta=settings.beta, loss_type=[*losses], loss_weights=[*losses.values()])
    if segments:  # only now does each process have its device
        segments.extend(train, start, settings)
    trainer = offline_trainer(_Dpo, arguments, _pairs, start, settings, train, held)
    trainer.data_collator = partial(_with_masks, trainer.data_collator)
    return trainer


def _with_masks(collate: Callable[[list[Any]], Any], pairs: list[dict[str, Any]]) -> Any:
    """TRL counts all that follows the prompt. Its batch has the chosen sides, and then the rejected ones."""
    batch = collate(pairs)
    for row, (side, pair) in zip(batch["completion_mask"], product(("chosen", "rejected"), pairs), strict=True):
        if mask := pair.get(f"{side}_mask"):
            row.narrow(0, len(pair["prompt_ids"]), len(mask)).copy_(row.new_tensor(mask))
    return batch


class _Dpo(NoTelemetry, DPOTrainer):
    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


def _pairs(examples: Examples) -> Dataset:
    return Dataset.from_dict({name: [*map(np.asarray, rows)] for name, rows in examples.columns.items()})
