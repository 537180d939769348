"""A training's log lines, its curves, and the checkpoints at which it can stop."""

import logging
import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from turnwright.errors import TurnwrightError
from turnwright.progress import ProgressLog

log = logging.getLogger(__name__)

MAX_POINTS = 500
_CURVES = """loss eval_loss grad_norm learning_rate entropy kl mean_token_accuracy rewards/margins rewards/accuracies
reward actions success unread dropped_groups spoiled sampled_tokens trained_tokens general_kl general_loss
failed teacher_kl takeovers hinted_groups hinted_failed variants sampling/sampling_logp_difference/mean""".split()
_LOGGED = "loss", "reward", "teacher_kl"


class NoStepLeft(Exception):
    """The checkpoint is the last one. The trainer has loaded it, and would take one more step before it noticed."""


class ProgressCallback(TrainerCallback):
    """Logs the steps, marks each whole checkpoint, and stops at one when interrupted."""

    WHOLE = ".whole"

    def __init__(self, accelerator: Any, interrupt: threading.Event, on_checkpoint: Callable[[], None]) -> None:
        self._accelerator, self._interrupt, self._on_checkpoint = accelerator, interrupt, on_checkpoint
        self._progress = ProgressLog(log)
        self.stopped = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step >= state.max_steps:
            raise NoStepLeft

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._interrupt.is_set():
            self._accelerator.set_trigger()  # every process must stop at the same step
        if self._accelerator.check_trigger() and state.global_step < state.max_steps:
            self.stopped = control.should_save = control.should_training_stop = True

    def on_log(self, args: Any, state: Any, control: Any, **options: Any) -> None:
        logs = options["logs"]
        if not math.isfinite(logs.get("grad_norm") or 0):
            raise TurnwrightError(f"The gradient at step {state.global_step} is not finite. Lower the learning rate.")
        if "loss" in logs and state.is_world_process_zero:
            figures = ", ".join(f"{name} {logs[name]:.3g}" for name in _LOGGED if logs.get(name) is not None)
            message = f"Step {state.global_step:,} of {state.max_steps:,}: {figures}"
            self._progress.update(state.global_step, state.max_steps, message)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            Path(args.output_dir, f"checkpoint-{state.global_step}", self.WHOLE).touch()
        self._on_checkpoint()


def curves(history: list[dict[str, Any]]) -> dict[str, tuple[tuple[int, float], ...]]:
    """A long curve is thinned by averaging neighbours. `sampled_tokens` is a running total, so it keeps the last."""
    found = {}
    for name in _CURVES:
        points = [(entry["step"], entry[name]) for entry in history if entry.get(name) is not None]
        if points := [point for point in points if math.isfinite(point[1])]:
            width = math.ceil(len(points) / MAX_POINTS)
            spans = [points[start : start + width] for start in range(0, len(points), width)]
            spans = [span[-1:] for span in spans] if name == "sampled_tokens" else spans
            found[name] = tuple((span[-1][0], sum(value for _, value in span) / len(span)) for span in spans)
    return found
