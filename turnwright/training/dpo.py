"""DPO with TRL's trainer, on the pairs in which the agent was at fault. `Examples.add_pairs` makes the rows.

The two sides often differ in a few tokens, and DPO alone can then make both less likely. So the chosen turn's own loss
is added, by `sft_weight`. That term is a mean over a micro-batch's tokens, so it depends on `micro_batch_size`.
"""

from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset  # type: ignore[import-untyped]
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer

from turnwright.schemas.training_settings import DpoSettings, TrainSettings
from turnwright.training.examples import Examples
from turnwright.training.trainer_setup import NoTelemetry, StartingModel, offline_arguments, offline_trainer


def dpo_trainer(
    start: StartingModel, settings: TrainSettings, checkpoints: Path, train: Examples, held: Examples
) -> Any:
    assert isinstance(settings, DpoSettings)
    options = offline_arguments("dpo", settings, checkpoints, train, held)
    losses = {"sigmoid": 1.0} | ({"sft": settings.sft_weight} if settings.sft_weight else {})
    arguments = DPOConfig(**options, beta=settings.beta, loss_type=[*losses], loss_weights=[*losses.values()])
    return offline_trainer(_Dpo, arguments, _pairs, start, settings, train, held)


class _Dpo(NoTelemetry, DPOTrainer):
    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


def _pairs(examples: Examples) -> Dataset:
    return Dataset.from_dict({name: [*map(np.asarray, rows)] for name, rows in examples.columns.items()})
