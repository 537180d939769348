"""SFT with TRL's trainer, on the turns that are marked `train`, each with its stop token.

`Examples.add_conversations` makes the rows.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset  # type: ignore[import-untyped]
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from turnwright.schemas.training_settings import TrainSettings
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.packing import can_pack, only_at, without_adapter
from turnwright.training.trainer_setup import NoTelemetry, StartingModel, offline_arguments, offline_trainer


def sft_trainer(
    start: StartingModel, settings: TrainSettings, checkpoints: Path, train: Examples, held: Examples
) -> Any:
    options = offline_arguments("sft", settings, checkpoints, train, held)
    arguments = SFTConfig(**options, dataset_kwargs={"skip_prepare_dataset": True})
    trainer = offline_trainer(_Sft, arguments, _units, start, settings, train, held)
    trainer.data_collator = partial(_collate_units, trainer.data_collator)
    return trainer


class _Sft(NoTelemetry, SFTTrainer):
    def compute_loss(self, model: Any, inputs: Any, *args: Any, **options: Any) -> Any:
        """Most positions are masked, so only the others are unpacked. On a CPU, TRL would even score them all."""
        targets = torch.nn.functional.pad(inputs["labels"][:, 1:], (0, 1), value=IGNORED)
        wanted = targets != IGNORED
        loss_of, bare = super().compute_loss, self.accelerator.unwrap_model(model)
        if not self.args.use_cpu and not can_pack(without_adapter(bare).base_model.config):
            return loss_of(model, inputs, *args, **options)  # type: ignore[no-untyped-call]
        with only_at(bare, wanted) as narrowing:
            narrowed = {**inputs, "shift_labels": targets[wanted][None], **narrowing}
            return loss_of(model, narrowed, *args, **options)  # type: ignore[no-untyped-call]


def _units(examples: Examples) -> Dataset:
    columns = examples.columns.items()
    return Dataset.from_dict(
        {name: [[np.asarray(rows[row]) for row in unit] for unit in examples.units] for name, rows in columns}
    )


def _collate_units(collate: Callable[[list[Any]], Any], units: list[dict[str, Any]]) -> Any:
    rows = (row for unit in units for row in zip(unit["input_ids"], unit["labels"], strict=True))
    return collate([{"input_ids": tokens, "labels": labels} for tokens, labels in rows])
