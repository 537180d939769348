"""The embedded engine, SFT, DPO and GRPO on this machine's GPU, beside plain transformers and TRL: `make gpu-check`.

The model has Qwen3-8B's shape and chat template, and random weights, so nothing is downloaded. The check fails if a
part does, or if ours and the plain run disagree on the same numbers.
"""

import argparse
import asyncio
import gc
import json
import random
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from itertools import islice
from pathlib import Path
from threading import Event
from typing import NamedTuple
from unittest.mock import patch

import torch
import transformers
import trl
from datasets import Dataset
from peft import LoraConfig
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen3Config, Qwen3Model

import turnwright
from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.network import Network, free_memory, load_weights
from turnwright.models.token_sampler import TokenSampler
from turnwright.schemas.messages import Finding
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import SETTINGS
from turnwright.simulators.user import User
from turnwright.training.on_policy.rollouts import Rollout
from turnwright.training.on_policy.task_pool import tasks_at
from turnwright.training.on_policy.turn_format import tools_of
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import NoTelemetry
from turnwright.training.training_job import TrainingJob

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
PEAK_TFLOPS = {"H100 80GB HBM3": 989, "H200": 989, "H100 PCIe": 756, "A100": 312}  # dense bf16, from the data sheets
WARM_UP = 2  # steps that are not timed, since they compile
TOLERANCE = 0.03


class Shape(NamedTuple):
    widths: tuple[int, ...]  # hidden, intermediate, layers, heads, key heads, channels, vocabulary
    domain: str
    conversations: int
    steps: dict[str, int]
    batch: int
    prompts: int
    reply: int


SHAPES = {
    "8b": Shape((4096, 12288, 36, 32, 8, 128, 151936), "shop", 60, {"sft": 8, "dpo": 6, "grpo": 4}, 8, 32, 64),
    "tiny": Shape((16, 32, 1, 2, 1, 8, 2048), "library", 3, {"sft": 3, "dpo": 3, "grpo": 3}, 2, 3, 16),
}


class Data(RunData):
    """A scripted run has no pairs, so each conversation's last turn stands in for one, against its first."""

    limit = None  # of conversations

    def rows(self, folder, split, record):
        if folder != "preferences":
            yield from islice(super().rows(folder, split, record), self.limit)
            return
        fault = Finding(turn=0, check="stand_in", severity="error", blame="agent", message="It repeats a turn.")
        for row in super().rows("trajectories", split, Trajectory):
            first, *_, last = (n for n, message in enumerate(row.messages) if message.role == "assistant")
            sides = {"prompt": row.messages[:last], "chosen": (row.messages[last],), "rejected": (row.messages[first],)}
            yield Preference(id=row.id, task_id=row.task_id, domain="", tools=row.tools, findings=(fault,), **sides)


def stand_in_reward(tokens):
    """Random weights fail every task alike, which would leave GRPO nothing to train on."""
    return sum(tokens) % 101 / 100


def make_model(data, shape, out):
    """The tokenizer is learned from the run. Fillers complete its vocabulary, so that any sampled token is text."""
    hidden, intermediate, layers, heads, key_heads, channels, vocabulary = shape.widths
    words = Tokenizer(models.BPE())
    words.pre_tokenizer, words.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    rows = [*data.rows("trajectories", "train", Trajectory)]
    texts = [row.tools for row in rows] + [message.content or "" for row in rows for message in row.messages]
    options = {
        "special_tokens": ["<|im_start|>", "<|im_end|>"],
        "initial_alphabet": pre_tokenizers.ByteLevel.alphabet(),
    }
    words.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=2000, show_progress=False, **options))
    described = json.loads(words.to_str())
    described["model"]["vocab"] |= {f"Ġfiller{n}": n for n in range(words.get_vocab_size(), vocabulary)}
    words = Tokenizer.from_str(json.dumps(described))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<|im_end|>", pad_token="<|im_end|>")
    tokenizer.chat_template = (files("trl") / "chat_templates/qwen3.jinja").read_text()
    tokenizer.save_pretrained(out)
    config = Qwen3Config(
        hidden_size=hidden,
        intermediate_size=intermediate,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        head_dim=channels,
        vocab_size=vocabulary,
        max_position_embeddings=40960,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    with torch.device(DEVICE):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(out, max_shard_size="4GB")


class Meter:
    """Counts what the backbone computes, whoever runs it.

    A token costs 2 FLOPs a weight and 4 a channel of each key that it sees. Training doubles the first, since LoRA
    needs no gradient of the frozen weights, and triples the second. Padding, recomputation, the adapter and the
    output layer count for nothing, and a shared prefix counts once.
    """

    def __init__(self, shape, warm_up=WARM_UP):
        self._warm_up = warm_up
        hidden, intermediate, layers, heads, key_heads, channels, _ = shape.widths
        self._per_token = 2 * layers * hidden * (3 * intermediate + 2 * (heads + key_heads) * channels)
        self._per_key = 4 * layers * heads * channels
        self._flops = self._computed = self.tokens = 0
        self._marks = []

    def mark(self, *_):
        if ON_GPU:
            torch.cuda.synchronize()
        self._marks.append((time.perf_counter(), float(self.tokens), float(self._computed), float(self._flops)))

    @contextmanager
    def watching(self):
        forward = Qwen3Model.forward

        def counted(backbone, input_ids, attention_mask=None, position_ids=None, **options):
            if attention_mask is None or attention_mask.ndim != 2:
                seen = position_ids + 1
            else:
                seen = (attention_mask.cumsum(1) * attention_mask)[:, -input_ids.shape[1] :]
            tokens, keys, trains = seen.count_nonzero().double(), seen.sum().double(), torch.is_grad_enabled()
            flops = (1 + trains) * self._per_token * tokens + (1 + 2 * trains) * self._per_key * keys
            self._flops = self._flops + flops  # not in place: the engine's tensors are for inference only
            self._computed = self._computed + tokens
            if trains:
                self.tokens += options["layout"].unpacked_tokens if "layout" in options else tokens
            return forward(backbone, input_ids, attention_mask, position_ids, **options)

        release()
        self._began = time.perf_counter()
        with patch.object(Qwen3Model, "forward", counted), register_optimizer_step_post_hook(self.mark):
            yield self
        self._peak = torch.cuda.max_memory_allocated() / 2**30 if ON_GPU else None

    def cells(self, peak_tflops):
        first, last = self._marks[self._warm_up - 1], self._marks[-1]
        seconds, *counts = (b - a for a, b in zip(first, last, strict=True))
        tokens, computed, flops = (count / seconds for count in counts)
        memory = f"{self._peak:.1f}" if ON_GPU else "-"
        used = f"{flops / 1e12 / peak_tflops:.1%}" if peak_tflops else "-"
        return f"{tokens:,.0f}", f"{computed:,.0f}", memory, used, f"{first[0] - self._began:.0f}"


def release():
    gc.collect()
    if ON_GPU:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


class Check:
    """Each part yields our meter, then the plain run's, and then asserts that they agree."""

    def __init__(self, shape, run, folder):
        self._shape, self._data, self._folder, self._model = shape, Data(run), folder, str(folder / "model")
        if not Path(self._model).exists():
            make_model(self._data, shape, self._model)

    def engine(self):
        shape, job = self._shape, self._job("sft")
        rows = random.Random(0).sample([*zip(*job._examples.columns.values(), strict=True)], shape.prompts)
        prompts = [list(tokens[: next(n for n, label in enumerate(labels) if label >= 0)]) for tokens, labels in rows]
        with Meter(shape, warm_up=1).watching() as meter:
            network = Network(model := load_weights(self._model))
            self._replies(network, [prompt[-40:] for prompt in prompts])
            meter.mark()
            replies = self._replies(network, prompts)
            meter.tokens = shape.prompts * shape.reply
            meter.mark()
        yield meter
        if ON_GPU:  # something else takes the memory that the engine had counted on
            limits = EngineLimits.of(network)
            release()
            room = 4 * max(map(len, prompts)) * network.bytes_per_token
            taken = torch.empty(free_memory() - room - 2**29, dtype=torch.uint8, device=DEVICE)
            failures = torch.cuda.memory_stats()["num_ooms"]
            replies += self._replies(network, prompts[:8], limits)
            print(
                f"The engine ran out of memory {torch.cuda.memory_stats()['num_ooms'] - failures} times, and went on."
            )
            del taken
        model.set_attn_implementation("sdpa")
        padded = job._start.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt").to(DEVICE)
        with Meter(shape, warm_up=1).watching() as meter:
            for length in 2, shape.reply:
                model.generate(**padded, min_new_tokens=length, max_new_tokens=length, do_sample=False)
                meter.tokens = shape.prompts * length * (length > 2)
                meter.mark()
        yield meter
        # Rounding can swap two tokens that are nearly tied, so each need only be near the plain model's best.
        worst = 0.0
        for prompt, reply in zip(prompts * 2, replies, strict=False):
            with torch.no_grad():
                logits = model(torch.tensor([prompt + reply[:-1]], device=DEVICE), logits_to_keep=len(reply)).logits[0]
            shortfall = (logits.amax(1) - logits[range(len(reply)), reply]) / logits.float().std(1)
            worst = max(worst, float(shortfall.max()))
        print(f"The engine's worst token is {worst:.2f} standard deviations below the plain model's best.")
        assert worst < 0.5

    def sft(self):
        job = self._job("sft")
        yield self._fit(job)
        rows = self._rows_of(job)
        del job
        yield self._plain("sft", trl.SFTTrainer, trl.SFTConfig, rows, max_length=None)[0]
        # One step of each on all the rows of two conversations.
        job = self._job("sft", limit=2, batch_size=2, max_steps=1)
        with job.claimed():
            job.fit(Event())
            job.save()  # merged, as by default
        rows, ours = self._rows_of(job), {name: job.record.curves[name][0][1] for name in ("loss", "grad_norm")}
        del job
        first = self._plain("sft", trl.SFTTrainer, trl.SFTConfig, rows, len(rows), max_steps=1, max_length=None)[1]
        for name, value in ours.items():
            print(f"SFT's first {name}: {value:.4f}, and {first[name]:.4f} in plain TRL.")
        assert abs(ours["loss"] / first["loss"] - 1) < TOLERANCE / 10
        assert abs(ours["grad_norm"] / first["grad_norm"] - 1) < TOLERANCE

    def dpo(self):
        class OnTokens(trl.DPOTrainer):
            def _prepare_dataset(self, dataset, *_):
                return dataset

        job = self._job("dpo")
        yield self._fit(job)
        rows = self._rows_of(job)
        del job
        losses = ["sigmoid", "sft"]
        yield self._plain("dpo", OnTokens, trl.DPOConfig, rows, max_length=None, loss_type=losses)[0]

    def grpo(self):
        shape, scored = self._shape, Rollout.scored
        tasks = max(1, shape.batch // 2)
        job = self._job("grpo", batch_size=tasks, group_size=shape.batch, max_tokens=shape.reply, teacher="none")

        def rewarded(rollout):
            return replace(scored(rollout), rewards=tuple(stand_in_reward(turn.tokens) for turn in rollout.turns))

        # Random weights write only prose. As with a reader, all of it is trained on.
        as_if_read = patch("turnwright.training.on_policy.rollouts.is_unread", lambda message: False)
        with patch.object(Rollout, "scored", rewarded), as_if_read:
            yield self._fit(job)
        played = [
            task for step in range(shape.steps["grpo"]) for task in tasks_at(step, job._task_set.tasks, job._settings)
        ]
        episodes = [asyncio.run(job._task_set.opened(task, User())) for task in played]
        rows = Dataset.from_dict({"prompt": [job._start.renderer.prompt(e.messages, tools_of(e)) for e in episodes]})
        del job

        class Rewarded(trl.GRPOTrainer):
            def __init__(self, **options):
                super().__init__(
                    reward_funcs=lambda completion_ids, **_: [*map(stand_in_reward, completion_ids)], **options
                )

        options = {"num_generations": shape.batch, "max_completion_length": shape.reply, "shuffle_dataset": False}
        yield self._plain("grpo", Rewarded, trl.GRPOConfig, rows, passes=tasks * shape.batch, **options)[0]

    def _replies(self, network, prompts, limits=None):
        engine = BatchEngine(network, (), limits or EngineLimits.of(network))
        try:
            futures = [engine.submit(prompt, self._shape.reply, TokenSampler()) for prompt in prompts]
            return [future.result().tokens for future in futures]
        finally:
            engine.close()

    def _job(self, method, limit=None, **settings):
        self._data.limit = limit
        out = tempfile.mkdtemp(dir=self._folder)
        settings = {"batch_size": self._shape.batch, "max_steps": self._shape.steps[method]} | settings
        settings |= {"general_share": 0} | ({"action_weight": 0} if method == "sft" else {})  # plain TRL has neither
        job = TrainingJob(method, self._data, SETTINGS[method](model=self._model, out=out, **settings))
        audit = job.audit().audit
        print(f"{method}: {audit.examples} examples in {audit.rows} rows, with lengths {audit.lengths}")
        return job

    def _fit(self, job):
        with Meter(self._shape).watching() as meter, job.claimed():
            job.fit(Event())
        return meter

    def _rows_of(self, job):
        return Dataset.from_dict({name: [*map(list, rows)] for name, rows in job._examples.columns.items()})

    def _plain(self, method, trainer, config, rows, passes=None, **options):
        """TRL's defaults, with our adapter, our batch size, and one row or pair a pass."""
        arguments = config(
            output_dir=tempfile.mkdtemp(dir=self._folder),
            per_device_train_batch_size=1,
            gradient_accumulation_steps=passes or self._shape.batch,
            model_init_kwargs={"dtype": torch.bfloat16 if ON_GPU else torch.float32},
            bf16=ON_GPU,
            use_cpu=not ON_GPU,
            seed=0,
            logging_steps=1,
            save_strategy="no",
            disable_tqdm=True,
            report_to="none",
            **{"max_steps": self._shape.steps[method]} | options,
        )
        lora = LoraConfig(task_type="CAUSAL_LM", r=16, lora_alpha=32, target_modules="all-linear")
        with Meter(self._shape).watching() as meter:
            quiet = type("Plain", (NoTelemetry, trainer), {})
            plain = quiet(model=self._model, args=arguments, train_dataset=rows, peft_config=lora)
            plain.remove_callback(transformers.PrinterCallback)
            plain.train()
        return meter, plain.state.log_history[0]


def main():
    parts = ["engine", "sft", "dpo", "grpo"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="8b")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--run", type=Path, help="A run of a bundled domain. Default: a new, scripted one.")
    parser.add_argument(
        "--peak-tflops", type=float, help="The GPU's dense bf16 peak, if it is not an A100, H100 or H200."
    )
    options = parser.parse_args()
    if options.shape != "tiny" and not ON_GPU:
        parser.error("torch finds no CUDA GPU. `--shape tiny` runs on a CPU.")
    shape, card, began = SHAPES[options.shape], torch.cuda.get_device_name() if ON_GPU else "CPU", time.perf_counter()
    peak = options.peak_tflops or next((peak for name, peak in PEAK_TFLOPS.items() if name in card), None)
    transformers.logging.disable_progress_bar()
    lines, failed = ["| Part | Run by | Tokens/s | Computed/s | Peak GiB | MFU | Start-up, s |", "|---" * 7 + "|"], []
    with tempfile.TemporaryDirectory(prefix="turnwright-gpu-check-") as scratch:
        run = Path(scratch, "run")
        if options.run:
            shutil.copytree(options.run, run)  # a training leaves its curves there
        else:
            turnwright.generate(shape.domain, n=shape.conversations, out=run, model="none", embedding_model="none")
        check = Check(shape, run, Path(scratch))
        for part in options.parts:
            try:
                for who, meter in zip(("Turnwright", "plain"), getattr(check, part)(), strict=True):
                    lines.append(f"| {' | '.join([part, who, *meter.cells(peak)])} |")
                    print(lines[-1], flush=True)
            except Exception:
                traceback.print_exc()
                failed.append(part)
    versions = ", ".join(f"{library.__name__} {library.__version__}" for library in (torch, transformers, trl))
    print(f"\n{card}; {versions}; {time.perf_counter() - began:.0f} s", *lines, sep="\n")
    return f"Failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main())
