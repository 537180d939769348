"""Training on a run, and seeing whether it helped."""

import os
import threading
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from turnwright.domains.files import read_document
from turnwright.errors import InputError
from turnwright.runs.interrupts import Interrupted, handling_signals, outside_event_loop
from turnwright.runs.privacy import public_name
from turnwright.runs.recipes import Source
from turnwright.schemas.base import Record
from turnwright.schemas.settings.training import SETTINGS, EvalSettings, Method, TrainSettings

Place = str | os.PathLike[str]
Settings = TypeVar("Settings", bound=Record)


def evaluate(run: Place, /, *, domain: Source | None = None, **settings: Any) -> dict[str, Any]:
    """Play a run's test tasks with `model`, unaided, and return the scores. `file` says where they were saved.

    `domain` is needed where `verify` needs it. docs/training.md lists the settings.
    """
    chosen = _validated(EvalSettings, settings)

    from turnwright.flows.pages import show_evaluation
    from turnwright.flows.training import run_steps
    from turnwright.training.data import RunData
    from turnwright.training.evaluation import Evaluator

    def work(interrupt: threading.Event) -> dict[str, Any]:
        evaluator, results = Evaluator(RunData(Path(run).expanduser()), chosen, domain), []
        shown = chosen.model_dump(include={"split", "n", "trials", "temperature", "seed"})
        shown |= {"model": chosen.model and public_name(chosen.model), "run": _name(run)}

        def play() -> None:
            results.append(evaluator.run(interrupt))
            show_evaluation(results[0])

        run_steps("eval", shown, {"play": play}, interrupt)
        return results[0].model_dump(mode="json") | {"file": evaluator.file and str(evaluator.file)}

    return _interruptible(work)


def train(
    method: Method,
    run: Place,
    /,
    *,
    domain: Source | None = None,
    config: Place | None = None,
    dry_run: bool = False,
    on_audit: Callable[[dict[str, Any]], object] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train `model` on a run by sft, dpo or grpo, into the folder `out`. Call it again to resume.

    `config` is a YAML file of settings, which `settings` override. `on_audit` gets the audit before any weight is
    loaded, and `dry_run` stops there. Returns what the folder's training.json holds.
    """
    chosen = training_settings(method, config, settings)

    from turnwright.flows.pages import show_training
    from turnwright.flows.training import run_steps
    from turnwright.training.data import RunData
    from turnwright.training.job import Job, is_main_process

    def work(interrupt: threading.Event) -> dict[str, Any]:
        job = Job(method, RunData(Path(run).expanduser()), chosen, domain)
        audited = job.audit()
        if on_audit and is_main_process():
            on_audit(audited.audit.model_dump(mode="json"))
        if dry_run:
            return audited.model_dump(mode="json")

        def save() -> None:
            job.save()
            show_training(job.record)

        with job.claimed():
            steps = {"train": lambda: job.fit(interrupt), "save": save} if job.has_work else {}
            if steps and is_main_process():
                run_steps(
                    method, job.record.settings | {"model": job.record.model, "run": _name(run)}, steps, interrupt
                )
            else:  # one flow stands for all the processes
                with handling_signals(interrupt):
                    for step in steps.values():
                        step()
        return job.record.model_dump(mode="json")

    return _interruptible(work)


def training_settings(method: Method, config: Place | None, settings: dict[str, Any]) -> TrainSettings:
    if method not in SETTINGS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(SETTINGS)}.")
    in_file = read_document(Path(config).expanduser()) if config else {}
    if not isinstance(in_file, dict):
        raise InputError(f"{config} must hold settings, as in `learning_rate: 0.0001`.")
    chosen = _validated(SETTINGS[method], in_file | settings)
    if missing := [name for name in ("trl", "peft", "accelerate") if not find_spec(name)]:
        raise InputError(f"Training needs {', '.join(missing)}: pip install 'turnwright[train]'")
    return chosen


def _name(run: Place) -> str:
    return Path(run).expanduser().absolute().name


def _interruptible(work: Callable[[threading.Event], dict[str, Any]]) -> dict[str, Any]:
    try:
        return outside_event_loop(work)
    except Interrupted as error:
        raise KeyboardInterrupt(" ".join([str(error), *getattr(error, "__notes__", ())])) from None


def _validated(record: type[Settings], given: Mapping[str, Any]) -> Settings:
    try:
        return record.model_validate({k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()})
    except ValidationError as error:
        problem = error.errors()[0]
    key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        near = get_close_matches(key, record.model_fields, 1)
        raise InputError(f"There is no setting {key!r} here." + (f" Did you mean {near[0]!r}?" if near else ""))
    if problem["type"] == "missing":
        raise InputError(f"Give --{key}, or the setting `{key}`.")
    raise InputError(f"Bad setting {key!r}: {message}." if key else f"Bad settings: {message}.")
