"""What the trainers share: the model that they start from, and TRL's arguments from our settings.

TRL gets token rows, so that it neither renders nor truncates.
"""

import math
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object  # type: ignore[import-untyped]
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.modeling_layers import GradientCheckpointingLayer

from turnwright.errors import InputError
from turnwright.files import read_text
from turnwright.models.network import accelerator, free_memory, has_fast_bfloat16
from turnwright.models.pretrained import (
    check_model_exists,
    first_line,
    from_pretrained,
    stop_tokens_of,
)
from turnwright.schemas.training_settings import ON_POLICY, Method, TrainSettings
from turnwright.training.examples import Examples
from turnwright.training.packing import (
    Checkpointing,
    PrefixTree,
    can_pack,
    pack_batches,
    room_for_activations,
    units_that_fit,
    without_adapter,
)
from turnwright.training.rendering import Renderer, Unrenderable

_LEARNING_RATES: dict[Method, float] = {"sft": 1e-5, "dpo": 1e-6, "grpo": 1e-6, "distill": 1e-5}  # of full weights
_LORA_FACTOR = 10
_FEWEST_SFT_STEPS = 60
_CPU_ROOM = 2 * 2**30  # bytes of activations


class StartingModel:
    """Making one reads no weights. From an adapter's folder, training goes on with that adapter."""

    def __init__(self, settings: TrainSettings) -> None:
        self._settings, self.notes = settings, list[str]()
        folder = Path(settings.model).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else settings.model
        self._is_adapter = (folder / "adapter_config.json").is_file()
        if self._is_adapter and not settings.lora_rank:
            raise InputError(f"{folder} is an adapter. To train the full weights, start from a merged model.")
        with self._loading():
            self.base = str(PeftConfig.from_pretrained(self.name).base_model_name_or_path) if self._is_adapter else ""
            self.base = self.base or self.name
            check_model_exists(self.base)
            config = from_pretrained(AutoConfig, self.base)
            self._config, self.can_pack = config.get_text_config(), can_pack(config)
            has_own = not self._is_adapter or (folder / "tokenizer_config.json").is_file()
            self.tokenizer = from_pretrained(AutoTokenizer, self.name if has_own else self.base)
        if not self.tokenizer.eos_token:
            raise InputError(f"The tokenizer of {settings.model} has no end-of-text token.")
        window = getattr(self._config, "max_position_embeddings", None)
        self.max_length: int = min(filter(None, (window, settings.max_length)), default=2**31)
        self.renderer = self._renderer()

    def model(self, dtype: torch.dtype) -> Any:
        with self._loading():
            model = self._base_model(dtype)
            if self._is_adapter:
                return PeftModel.from_pretrained(model, self.name, is_trainable=True)
        if not (rank := self._settings.lora_rank):
            return model
        lora = LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules=self._targets(model))
        return get_peft_model(model, lora)

    def publish(self, trained: Path, out: Path) -> None:
        """Move what the trainer saved into `out`, merged if that was asked for."""
        if self._settings.lora_rank and self._settings.save == "merged":
            merged: Any = PeftModel.from_pretrained(self._base_model("auto"), str(trained), torch_device="cpu")
            merged.merge_and_unload().save_pretrained(out)
            self.tokenizer.save_pretrained(out)
        else:
            for file in trained.iterdir():
                if file.is_file() and file.name not in ("README.md", "training_args.bin"):
                    file.replace(out / file.name)
        shutil.rmtree(trained)

    def _base_model(self, dtype: torch.dtype | str) -> Any:
        model = from_pretrained(AutoModelForCausalLM, self.base, dtype=dtype)
        stops = stop_tokens_of(model.generation_config, *self.renderer.stop_tokens)
        model.generation_config.eos_token_id = sorted(stops)  # or a server would run on past the end of a turn
        return model

    def _targets(self, model: Any) -> str | list[str]:
        if not (top := self._settings.lora_layers):
            return "all-linear"
        count = self._config.num_hidden_layers
        layers = {str(number) for number in range(max(0, count - top), count)}
        return [
            name
            for name, module in model.named_modules()
            if isinstance(module, torch.nn.Linear) and next(filter(str.isdigit, name.split(".")), None) in layers
        ]

    def _renderer(self) -> Renderer:
        if given := self._settings.chat_template:
            self.tokenizer.chat_template = read_text(Path(given).expanduser())
        try:
            return Renderer(self.tokenizer)
        except Unrenderable as error:
            if given:
                raise InputError(f"The chat template in {given} {error}.") from None
            self.notes.append(
                f"The model's chat template {error}. Turnwright's takes its place, and is saved with the result. "
                "Serve it with vLLM's hermes parser."
            )
        self.tokenizer.chat_template = (files("turnwright.data") / "tool_calling.jinja").read_text()
        return Renderer(self.tokenizer)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, RuntimeError) as error:
            raise InputError(f"Can't load {self._settings.model}: {first_line(error)}") from error


class NoTelemetry:
    """In place of TRL's report of each training to the Hub, and of its card, which ours replaces."""

    def _send_telemetry(self) -> None: ...

    def create_model_card(self, *_: Any, **__: Any) -> None: ...


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def fitted_for_sft(settings: TrainSettings, units: int) -> TrainSettings:
    """By default, a small run takes smaller batches, and so enough steps to learn."""
    if "batch_size" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"batch_size": min(max(units // _FEWEST_SFT_STEPS, 1), settings.batch_size)})


@contextmanager
def fast_products(arguments: Any) -> Iterator[None]:
    """On a CPU, TRL's head widens bf16 factors to fp32 to multiply them. This keeps the fp32 sum at bf16's speed."""
    matmul = getattr(torch.backends.mkldnn, "matmul", None)
    if matmul is None or not (arguments.use_cpu and arguments.bf16):
        yield
        return
    before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    try:
        yield
    finally:
        matmul.fp32_precision = before


@contextmanager
def as_an_early_pass(accelerator: Any) -> Iterator[None]:
    """DeepSpeed would end the step in each backward pass."""
    is_last, accelerator.sync_gradients = accelerator.sync_gradients, False
    try:
        yield
    finally:
        accelerator.sync_gradients = is_last


def common_arguments(method: Method, settings: TrainSettings, checkpoints: Path, rows: int) -> dict[str, Any]:
    """`rows` counts the units, pairs or tasks of one epoch."""
    device = accelerator()
    by_default = _LEARNING_RATES[method] * (_LORA_FACTOR if settings.lora_rank else 1)
    steps = settings.max_steps or math.ceil(settings.epochs * rows / settings.batch_size)
    return {
        "output_dir": str(checkpoints),
        "max_steps": steps,
        "learning_rate": settings.learning_rate or by_default,
        "lr_scheduler_type": "constant" if method in ON_POLICY else "linear",  # that trainer sets its own rate
        "warmup_steps": 0 if method in ON_POLICY else max(steps * 3 // 100, min(steps // 10, 10)),
        "use_cpu": device is None,
        "bf16": settings.precision == "bf16" or (settings.precision == "auto" and has_fast_bfloat16(device)),
        "activation_checkpointing": settings.gradient_checkpointing,
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": device is not None,
        "save_steps": settings.save_steps,
        "save_total_limit": 2,  # a kill while one is written leaves the other
        "logging_steps": 1,
        "disable_tqdm": True,
        "report_to": "none",
        "seed": settings.seed,
    }


def model_for(start: StartingModel, settings: TrainSettings, arguments: Any) -> Any:
    """Weights that are trained stay in fp32, since bf16 rounds small updates away."""
    torch.manual_seed(settings.seed)  # a new adapter is random
    return start.model(torch.bfloat16 if arguments.bf16 and settings.lora_rank else torch.float32)


def spare_memory(model: Any) -> float:
    """What the default micro-batch may fill, the same in every process. None is spent where rows can't share it."""
    if not can_pack(model.config):
        return 0
    if not torch.cuda.is_available():
        return 0 if accelerator() else _CPU_ROOM
    return room_for_activations(model, min(gather_object([free_memory()])))


def speed_up(trainer: Any) -> None:
    """Pack the batches. On a GPU, also compile the layers, and recompute only those that don't fit."""
    model = without_adapter(trainer.model)
    if is_packed := can_pack(model.config):
        for each in filter(None, (model, getattr(trainer, "ref_model", None))):
            pack_batches(each)
    layers = [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]
    if trainer.args.device.type != "cuda" or trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled or not layers:
        return
    # A layer has variants, with and without a gradient or the adapter. One that can't be compiled runs as it is.
    lenient: Any = torch._dynamo.config.patch(cache_size_limit=32, suppress_errors=True)
    for layer in layers if is_packed else ():
        compiled = lenient(torch.compile(layer.forward, dynamic=True))  # the layers are alike, and share the result
        layer.forward = partial(_compiled_if_training, layer.forward, compiled)
    if trainer.args.activation_checkpointing:
        trainer.args.activation_checkpointing = trainer.args.gradient_checkpointing = False
        Checkpointing(model.base_model, layers)


def _compiled_if_training(plain: Callable[..., Any], compiled: Callable[..., Any], *args: Any, **options: Any) -> Any:
    return (compiled if isinstance(options["layout"], PrefixTree) else plain)(*args, **options)


def offline_arguments(
    method: Method, settings: TrainSettings, checkpoints: Path, train: Examples, held: Examples
) -> dict[str, Any]:
    """For SFT or DPO. The batch is rounded up to whole passes of every process."""
    at_once = min(settings.micro_batch_size or 1, settings.batch_size)
    passes = math.ceil(settings.batch_size / (at_once * processes()))
    settings = settings.model_copy(update={"batch_size": passes * at_once * processes()})
    return common_arguments(method, settings, checkpoints, len(train.units)) | {
        "per_device_train_batch_size": at_once,
        "per_device_eval_batch_size": at_once,
        "gradient_accumulation_steps": passes,
        "eval_strategy": "steps" if held else "no",
        "eval_steps": settings.save_steps,
        "prediction_loss_only": True,
        "max_length": None,
    }


def offline_trainer(
    kind: type,
    arguments: Any,
    dataset_of: Callable[[Examples], Any],
    start: StartingModel,
    settings: TrainSettings,
    train: Examples,
    held: Examples,
) -> Any:
    """Loads the weights. Unless `micro_batch_size` is set, passes are then joined for as long as they fit."""
    model, passes = model_for(start, settings, arguments), arguments.gradient_accumulation_steps
    if not settings.micro_batch_size and (room := spare_memory(model)):
        fitting = min(passes, units_that_fit(model, room, train.sequences() + held.sequences()))
        at_once = max(size for size in range(1, fitting + 1) if passes % size == 0)
        arguments.per_device_train_batch_size = arguments.per_device_eval_batch_size = at_once
        arguments.gradient_accumulation_steps = passes // at_once
    trainer = kind(
        model=model,
        args=arguments,
        train_dataset=dataset_of(train),
        eval_dataset=dataset_of(held) if held else None,
        processing_class=start.tokenizer,
    )
    speed_up(trainer)
    return trainer
