"""`train`: SFT, DPO, GRPO or distillation on a run."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack

from turnwright.errors import InputError
from turnwright.flows.command import PathLike, command, folder_name, settings_in, validated
from turnwright.flows.keywords import TrainKeywords
from turnwright.flows.prefect.pages import show_training
from turnwright.flows.prefect.steps import run_flow, step
from turnwright.interrupts import handling_signals, stop_flag
from turnwright.schemas.training_settings import SETTINGS, Method, TrainSettings
from turnwright.store.recipe_file import Source
from turnwright.store.result_files import model_label
from turnwright.training.task_set import RunData


@command
def train(
    method: Method,
    run: PathLike,
    /,
    *,
    domain: Source | None = None,
    config: PathLike | None = None,
    dry_run: bool = False,
    on_audit: Callable[[dict[str, Any]], object] | None = None,
    **keywords: Unpack[TrainKeywords],
) -> dict[str, Any]:
    """Train `model` on a run by sft, dpo, grpo or distill, into the folder `out`. Call it again to resume.

    `config` is a YAML file of settings, which the keywords override. `on_audit` gets the audit before any weight is
    loaded, and `dry_run` stops there. Returns what the folder's training.json holds.
    """
    settings, data = training_settings(method, config, keywords), RunData(Path(run).expanduser())

    from turnwright.training.training_job import TrainingJob, is_main_process  # loads torch

    job = TrainingJob(method, data, settings, domain)

    def work() -> dict[str, Any]:
        with handling_signals():
            audit = step("audit", job.audit).audit
        if on_audit and is_main_process():
            on_audit(audit.model_dump(mode="json"))
        if not dry_run:
            with job.claimed():
                if job.has_work:
                    step("train", job.fit, stop_flag())
                    step("save", job.save)
                step("check", job.check)
                if job.has_work:
                    show_training(job.record)
        return job.record.model_dump(mode="json")

    if dry_run or not is_main_process():  # one flow stands for all the processes
        with handling_signals(stop_flag()):
            return work()
    model, dataset = model_label(settings.model), folder_name(run)
    shown = job.public_settings | {"model": model, "run": dataset}
    return run_flow(method, f"{method} {model} on {dataset}", shown, work, dataset)


def training_settings(method: Method, config: PathLike | None, given: Mapping[str, Any]) -> TrainSettings:
    if method not in SETTINGS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(SETTINGS)}.")
    chosen = validated(SETTINGS[method], {**settings_in(config), **given})
    if missing := [name for name in ("trl", "peft", "accelerate") if not find_spec(name)]:
        raise InputError(f"Training needs {', '.join(missing)}: pip install 'turnwright[train]'")
    return chosen
