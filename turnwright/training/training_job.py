"""One training, from its audit to its model card. The folder `out` holds all that it takes to resume.

`TrainingJob`'s steps are `audit`, `claimed`, `fit`, `save` and `check`. The audit comes before any weight is loaded,
and Ctrl-C stops at a checkpoint.
"""

import asyncio
import gc
import logging
import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from transformers import PrinterCallback
from transformers.utils.logging import disable_progress_bar

from turnwright.errors import InputError, TurnwrightError
from turnwright.interrupts import Interrupted
from turnwright.models.network import accelerator
from turnwright.models.roles import check_models
from turnwright.schemas.base import Split
from turnwright.schemas.results import TRAINING_FOLDER, Training
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import (
    ON_POLICY,
    DistillSettings,
    DpoSettings,
    GrpoSettings,
    Method,
    SftSettings,
    Target,
    TrainSettings,
)
from turnwright.store.card import write_model_card
from turnwright.store.cleaned_copy import is_cleaned_copy
from turnwright.store.recipe_file import Source
from turnwright.store.result_files import file_name, learns_real_data, model_label, read_result, write_result
from turnwright.store.run_folder import RunFolder
from turnwright.store.symlinks import Boundary
from turnwright.training.dpo import dpo_trainer
from turnwright.training.dpo_segments import Segments
from turnwright.training.episode_reader import refuse_own_reading
from turnwright.training.examples import Examples
from turnwright.training.general_check import general_check
from turnwright.training.harness.agent_program import checked_program
from turnwright.training.on_policy.setup import episode_trainer, playable
from turnwright.training.on_policy.teacher_model import checked_teacher
from turnwright.training.rehearsal import rehearse
from turnwright.training.sft import sft_trainer
from turnwright.training.targets.target_rows import LESSONS, target_rows
from turnwright.training.task_set import RunData, recipe_for_models
from turnwright.training.trainer_setup import StartingModel, fast_products, fitted_for_sft, processes
from turnwright.training.training_progress import NoStepLeft, ProgressCallback, curves

log = logging.getLogger(__name__)

VALIDATION_EXAMPLES = 128
_PRIVATE = {"model", "out", "chat_template", "base_url", "user_base_url", "user_model", "api_key_env", "vllm"}
_PRIVATE |= {"reader_model", "reader_base_url", "reader_api_key_env", "endpoint", "user_endpoint", "reader_endpoint"}
_PRIVATE |= {"agent_command", "agent_seconds", "teacher_base_url", "teacher_api_key_env"}
_NO_READER = "With no reader, only actions are paid, and no reward reaches prose."
_TEACHERS = {
    "model": "Its teacher, {name}, scores the student's tokens. It teaches unread prose too, which nothing checks.",
    "self": "Its teacher is the student itself, shown a hint.",
    "plan": "Its teacher is each task's plan.",
}
_NO_USER = {"user": "scripted", "user_model": None, "user_base_url": ()}
_LENGTHS = {"max_steps", "epochs", "max_sampled_tokens"}
_MAY_CHANGE = _LENGTHS | {"save_steps", "gradient_checkpointing", "concurrency", "user_api_key_env"}
_MAY_CHANGE |= {"general_check"}
# What the first release did by default, where that has changed.
_EARLIER: dict[str, Any] = {"batch_size": 8, "general_share": 0, "general_check": False}
_EARLIER |= {"action_weight": 0, "right_turns": 0}
_EARLIER |= {"teacher": None, "teacher_weight": 1, "group_size": 8, "max_failed_turns": None}
_NO_DATA = {
    "sft": "The train split has no turn that is marked for training.",
    "dpo": "The train split has no preference pair. A pair comes from a model's wrong turn, so generate with a model.",
}


def is_main_process() -> bool:
    return int(os.environ.get("RANK", 0)) == 0


class TrainingJob:
    def __init__(self, method: Method, data: RunData, settings: TrainSettings, domain: Source | None = None) -> None:
        self._method, self._data, self._settings = method, data, settings
        self._domain, self._given = domain, settings.model_fields_set
        self._target: Target = settings.target if isinstance(settings, SftSettings) else "agent"
        self._out = Path(settings.out).expanduser().resolve()
        self._file, self._checkpoints = self._out / "training.json", self._out / "checkpoints"
        Boundary(self._out).check_writable(re.compile(r"\.lock|\.trained|\.card\.md|[^.].*"))
        if not self._file.exists() and not RunFolder(self._out).is_vacant():
            raise InputError(f"{settings.out} is not empty, and holds no training to resume. Choose another --out.")
        if self._out == Path(settings.model).expanduser().resolve():
            raise InputError("The result would replace the model that it starts from. Choose another --out.")
        if torch.cuda.device_count() > 1 and processes() == 1 and accelerator():
            raise InputError(
                "Several GPUs are visible. Use `accelerate launch`, or choose one: CUDA_VISIBLE_DEVICES=0."
            )
        self._task_set = data.task_set("train", domain) if method in ON_POLICY else None
        self._segments = self._segments_for(settings) if isinstance(settings, DpoSettings) else None
        self._program = checked_program(settings.agent_command) if isinstance(settings, GrpoSettings) else None
        self._start = StartingModel(settings)
        self._reader = self._reader_of(settings) if isinstance(settings, GrpoSettings) else None
        self._teacher = self._teacher_of(settings) if isinstance(settings, GrpoSettings) else None
        self.has_work = True

    def _segments_for(self, settings: DpoSettings) -> Segments | None:
        if settings.segment_turns > 1 and is_cleaned_copy(self._data.manifest):
            raise InputError(f"{self._data.path} has no tasks, so no pair can be played on. Set segment_turns to 1.")
        return Segments(self._data, self._data.task_set("train", self._domain)) if settings.segment_turns > 1 else None

    def _teacher_of(self, settings: GrpoSettings) -> str | None:
        is_a_model = settings.teacher_kind == "model"
        return checked_teacher(settings, self._start.renderer) if is_a_model else settings.teacher_kind

    def _notes(self) -> list[str]:
        if not isinstance(settings := self._settings, GrpoSettings):
            return self._start.notes
        notes = [_NO_READER] * (not self._reader and not isinstance(settings, DistillSettings))
        notes += [_TEACHERS[settings.teacher_kind].format(name=self._teacher)] if settings.teacher_kind else []
        return self._start.notes + notes

    def _reader_of(self, settings: GrpoSettings) -> str | None:
        """Its name. It is tested when the training starts."""
        if not (
            reader := check_models(recipe_for_models(settings.model_copy(update=_NO_USER), with_agent=False)).get(
                "reader"
            )
        ):
            return None
        refuse_own_reading([reader.name], [settings.model, self._start.base])
        return model_label(reader.name)

    @property
    def public_settings(self) -> dict[str, Any]:
        names = {"reader": self._reader, "agent_program": self._program, "teacher": self._teacher}
        return self._settings.model_dump(mode="json", exclude=_PRIVATE) | (names if self._task_set else {})

    def audit(self) -> Training:
        """Make the rows, and refuse if nothing would be trained on."""
        log.info("Reading %s", self._data.path)
        self._examples = self._read("train", None)
        audit = self._examples.audit(self._notes())
        if not audit.rows:
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in audit.left_out.items())
            lacking = f"The train split has no {lesson.needs}." if (lesson := LESSONS.get(self._target)) else ""
            cause = f"All was left out: {reasons}." if reasons else lacking or _NO_DATA[self._method]
            raise InputError(f"There is nothing to train on. {cause}")
        if self._method == "sft":
            self._settings = fitted_for_sft(self._settings, len(self._examples.units))
        self.record = Training(
            method=self._method,
            model=model_label(self._settings.model),
            name=self._out.name,
            run_id=self._data.manifest.run_id,
            real_data=learns_real_data(self._data.manifest, self._settings.model, self._start.base),
            status="audited",
            updated=datetime.now(UTC),
            fingerprint=self._examples.fingerprint,
            settings=self.public_settings,
            audit=audit,
        )
        return self.record

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the folder's only training, and take up the one that is there."""
        with ExitStack() as stack:
            if is_main_process():
                try:
                    self._out.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(self._out / ".lock", blocking=False))
                except Timeout:
                    raise InputError(f"Another training is writing to {self._out}.") from None
                except OSError as error:
                    raise InputError(f"Can't write to {self._out}: {error.strerror}.") from None
            if self._file.exists():
                self._take_up(read_result(self._file, Training))
            stack.callback(vars(self).pop, "_trainer", None)  # its weights would hold the GPU that the next step needs
            yield

    def fit(self, interrupt: threading.Event) -> None:
        settings, checkpoint = self._settings, self._last_checkpoint()
        disable_progress_bar()  # type: ignore[no-untyped-call]
        with ExitStack() as stack:
            if not checkpoint:
                self._write(status="running")  # before the trainer puts anything in the folder
            if isinstance(settings, GrpoSettings):
                assert self._task_set
                playing = episode_trainer(self._start, settings, self._checkpoints, self._data, self._task_set)
                trainer = stack.enter_context(playing)
                self.record = self.record.model_copy(update={"reader": trainer.reader_score})
            else:
                # Validation reads at most a quarter as much as the steps before it did.
                between = min(settings.save_steps, settings.max_steps or settings.save_steps) * settings.batch_size
                held = self._read("validation", min(VALIDATION_EXAMPLES, math.ceil(between / 4)))
                if isinstance(settings, DpoSettings):
                    data = self._examples, held, self._data.rows("trajectories", "train", Trajectory), self._segments
                    trainer = dpo_trainer(self._start, settings, self._checkpoints, *data)
                else:
                    trainer = sft_trainer(self._start, settings, self._checkpoints, self._examples, held)
            self._trainer = trainer
            if settings.general_share:
                rehearse(trainer, self._start, settings)
            stack.enter_context(fast_products(trainer.args))
            trainer.remove_callback(PrinterCallback)
            callback = ProgressCallback(trainer.accelerator, interrupt, lambda: self._write_progress("running"))
            trainer.add_callback(callback)
            if checkpoint:
                log.info("Resuming from %s", checkpoint)
            try:
                trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
            except NoStepLeft:
                log.info("No step is left to take")
            except torch.OutOfMemoryError:
                raise TurnwrightError(
                    "The GPU ran out of memory. Lower max_length or micro_batch_size, use LoRA, or shard with FSDP."
                ) from None
        if callback.stopped:
            self._write_progress("stopped")
            (error := Interrupted()).add_note(f"The same command resumes from step {self.record.steps}.")
            raise error

    def save(self) -> None:
        trained = self._out / ".trained"
        self._trainer.save_model(str(trained))  # in every process, since FSDP gathers the weights
        if is_main_process():
            self._start.publish(trained, self._out)
            write_model_card(self._out, self.record, self._data.manifest, self._start.base)
        self._write_progress("complete")
        self._trainer.accelerator.wait_for_everyone()
        if self._task_set and not any(value for _, value in self.record.curves["trained_tokens"]):
            cause = "Every group had equal rewards, was spoiled or held only unread prose"
            log.warning("%s, so no weight changed. Start from an SFT model.", cause)

    def check(self) -> None:
        """Of general tool calling. It is a step of its own, so that a stop loses no training."""
        if not self._settings.general_check or self.record.general or not is_main_process():
            return
        vars(self).pop("_trainer", None)
        gc.collect()
        torch.cuda.empty_cache()
        log.info("Checking general tool calling, before and after")
        if found := general_check(self._start.name, str(self._out)):
            self._write(general=found)
            write_model_card(self._out, self.record, self._data.manifest, self._start.base)

    def _read(self, split: Split, limit: int | None) -> Examples:
        examples = Examples(self._start.renderer, self._start.max_length, self._start.can_pack)
        if self._task_set:
            self._task_set = asyncio.run(playable(self._task_set, self._start.renderer, examples))
        elif self._method == "dpo":
            examples.add_pairs(islice(self._data.rows("preferences", split, Preference), limit), bool(self._segments))
        else:
            rows = target_rows(self._target, self._data, split, self._domain, examples.left_out)
            examples.add_conversations(islice(rows, limit))
        return examples

    def _take_up(self, saved: Training) -> None:
        before = self._with_earlier_defaults(saved) if self._last_checkpoint() or saved.status == "complete" else {}
        new = self.record
        changed = {key for key in new.settings if new.settings[key] != before.get(key)}
        if new.settings["micro_batch_size"] is None or saved.settings.get("micro_batch_size") is None:
            changed.discard("micro_batch_size")  # the default is whatever fits
        others = {"method": new.method != saved.method, "model": new.model != saved.model}
        others["data or template"] = new.fingerprint != saved.fingerprint
        differing = [name for name, differs in others.items() if differs] or sorted(changed - _MAY_CHANGE)
        if differing and (self._last_checkpoint() or saved.status == "complete"):
            raise InputError(f"{self._out} holds a training with another {differing[0]}. Choose another --out.")
        if saved.status == "complete" and not changed & _LENGTHS:
            log.warning("%s is already trained.", self._out)
            self.record, self.has_work = saved, False
        elif saved.status == "complete" and not self._last_checkpoint():
            raise InputError(f"{self._out} has no checkpoint to go on from. Name it as --model, with another --out.")

    def _with_earlier_defaults(self, saved: Training) -> dict[str, Any]:
        """The saved settings, with those that came later. Defaults that have changed stay as the training had them."""
        defaults = {key: field.default for key, field in type(self._settings).model_fields.items()}
        before = defaults | _EARLIER | saved.settings
        unset = defaults.keys() - self._given - (_MAY_CHANGE & saved.settings.keys())
        kept = {key: old for key, old in _EARLIER.items() if key in unset and before[key] == old}
        self._settings = self._settings.model_copy(update=kept)
        if "teacher" in kept and self._teacher == "plan":
            self._teacher = None
        renewed = {"settings": self.public_settings, "audit": self._examples.audit(self._notes())}
        self.record = self.record.model_copy(update=renewed)
        return before

    def _last_checkpoint(self) -> Path | None:
        """One that a kill cut short has no mark."""
        whole = [mark.parent for mark in self._checkpoints.glob(f"checkpoint-*/{ProgressCallback.WHOLE}")]
        return max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)

    def _write_progress(self, status: str) -> None:
        state = self._trainer.state
        found = curves(state.log_history)
        before = self._segments.sampled_tokens if self._segments else 0
        sampled = int(found.get("sampled_tokens", [(0, before)])[-1][1])
        self._write(status=status, steps=state.global_step, sampled_tokens=sampled, curves=found)

    def _write(self, **changes: Any) -> None:
        audit = self.record.audit.model_copy(update={"example": ()})  # a model may be published where its data isn't
        self.record = self.record.model_copy(update={**changes, "audit": audit, "updated": datetime.now(UTC)})
        if is_main_process():
            write_result(self._file, self.record)
            try:
                write_result(self._data.path / TRAINING_FOLDER / file_name(self._out.name, self._out), self.record)
            except OSError as error:
                log.debug("The run's folder gets no copy of the curves: %s", error)
