"""SFT with TRL's trainer, on the turns that are marked `train`, each with its stop token.

`Examples.add_conversations` makes the rows. The loss of each turn's action, as `actions` finds it, is added
`action_weight` times more.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset  # type: ignore[import-untyped]
from torch import Tensor
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from turnwright.schemas.training_settings import SftSettings, TrainSettings
from turnwright.training.actions import CallOpening, action_log_chances
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.packing import only_at
from turnwright.training.trainer_setup import NoTelemetry, StartingModel, offline_arguments, offline_trainer


def sft_trainer(
    start: StartingModel, settings: TrainSettings, checkpoints: Path, train: Examples, held: Examples
) -> Any:
    assert isinstance(settings, SftSettings)
    options = offline_arguments("sft", settings, checkpoints, train, held)
    arguments = SFTConfig(**options, dataset_kwargs={"skip_prepare_dataset": True})
    trainer = offline_trainer(_Sft, arguments, _units, start, settings, train, held)
    trainer.data_collator = partial(_collate_units, trainer.data_collator)
    trainer.action_weight, trainer.opening = settings.action_weight, CallOpening(start.renderer)
    return trainer


class _Sft(NoTelemetry, SFTTrainer):
    action_weight: float
    opening: CallOpening

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **options: Any) -> Any:
        """Most positions are masked, so only the others are unpacked. On a CPU, TRL would even score them all."""
        targets = torch.nn.functional.pad(inputs["labels"][:, 1:], (0, 1), value=IGNORED)
        wanted = targets != IGNORED
        with ExitStack() as stack:
            narrowing = stack.enter_context(only_at(self.accelerator.unwrap_model(model), wanted))
            narrowed = {**inputs, "shift_labels": targets[wanted][None], **narrowing}
            if self.action_weight:
                calls, replies = (mask[wanted][None] for mask in self.opening.actions(targets))
                narrowed["score_ids"] = torch.where(replies, self.opening.token, -1)[..., None]
                stack.enter_context(model.register_forward_hook(partial(self._weigh_actions, calls, replies)))
            return super().compute_loss(model, narrowed, *args, **options)  # type: ignore[no-untyped-call]

    def _weigh_actions(self, calls: Tensor, replies: Tensor, model: Any, given: Any, output: Any) -> None:
        """TRL then averages these over the tokens of every pass and process."""
        actions = action_log_chances(output.log_probs, output.score_log_probs[..., 0], calls, replies)
        output.log_probs = output.log_probs + self.action_weight * actions


def _units(examples: Examples) -> Dataset:
    columns = examples.columns.items()
    return Dataset.from_dict(
        {name: [[np.asarray(rows[row]) for row in unit] for unit in examples.units] for name, rows in columns}
    )


def _collate_units(collate: Callable[[list[Any]], Any], units: list[dict[str, Any]]) -> Any:
    rows = (row for unit in units for row in zip(unit["input_ids"], unit["labels"], strict=True))
    return collate([{"input_ids": tokens, "labels": labels} for tokens, labels in rows])
