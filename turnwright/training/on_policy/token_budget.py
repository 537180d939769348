"""Counting the tokens that a training samples, and ending it at `max_sampled_tokens`."""

import math
from typing import Any

from transformers import TrainerCallback

from turnwright.schemas.training_settings import GrpoSettings


def most_steps(settings: GrpoSettings) -> int | None:
    """A budget replaces the default of one epoch. Every episode samples a token, which bounds the steps."""
    if settings.max_steps or not settings.max_sampled_tokens or "epochs" in settings.model_fields_set:
        return settings.max_steps
    return math.ceil(settings.max_sampled_tokens / (settings.batch_size * settings.group_size))


class TokenBudget(TrainerCallback):
    """It moves the trainer's last step to where the budget will be reached, so the log's estimate follows it too."""

    def __init__(self, limit: int | None) -> None:
        self._limit, self.spent = limit, 0

    @property
    def used(self) -> float:
        """As a share of the limit."""
        return self.spent / self._limit if self._limit else 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.spent = int(max((entry.get("sampled_tokens", 0) for entry in state.log_history), default=0))
        self.add(0, state.global_step, args, state)

    def add(self, tokens: int, steps: int, args: Any, state: Any) -> None:
        """`steps` have now sampled their episodes."""
        self.spent += tokens
        if self._limit and self.spent:
            left = -(-steps * max(self._limit - self.spent, 0) // self.spent)
            state.max_steps = min(args.max_steps, steps + left)
