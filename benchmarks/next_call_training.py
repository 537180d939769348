"""The options and the training that the next-call benchmarks share."""

import argparse
import json
from pathlib import Path

from benchmarks.next_call import Case
from turnwright.schemas.model_settings import DEFAULT_MODEL
from turnwright.schemas.training_settings import SftSettings


def add_options(parser: argparse.ArgumentParser, conversations: int, cases: int) -> None:
    def setting(pair: str) -> tuple[str, object]:
        key, _, value = pair.partition("=")
        return key, json.loads(value)

    pairs = {"action": "append", "default": [], "type": setting, "metavar": "KEY=JSON"}
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("-n", type=int, default=conversations, help="conversations to train on")
    parser.add_argument("--split", choices=("validation", "test"), default="validation")
    parser.add_argument("--cases", type=int, default=cases, help="the first so many of the split")
    parser.add_argument("--name", default="tuned", help="of the trained model and its run")
    parser.add_argument("--set", **pairs, help="a setting of the training")
    parser.add_argument("--data", **pairs, help="a setting of the run")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--dry-run", action="store_true", help="make the data and count tokens, but load no weights")
    only.add_argument("--stand-ins", action="store_true", help="only judge stand-ins with right and wrong answers")
    only.add_argument("--score", metavar="MODEL", help="train nothing, and compare this model, as --name, with --model")


def own_run(domain: str, folder: Path, given: argparse.Namespace, cases: list[Case], **settings) -> Path:
    """No model writes it, and it is decontaminated against the cases of both splits."""
    from benchmarks.training_steps import generated  # PyTorch is slow to import, and the stand-ins need none

    folder.mkdir(parents=True, exist_ok=True)
    prompts = folder / "prompts.json"
    prompts.write_text(json.dumps([text for case in cases for text, _ in case.requests]))
    settings |= {"model": "none", "only_split": "train", "decontaminate": str(prompts)} | dict(given.data)
    return generated(domain, folder / f"run-{given.name}", given.n, **settings)


def training_tokens(run: Path, out: Path, given: argparse.Namespace) -> int:
    """Those of the run's rows. The rows about other tools, which the trainer adds, are not counted."""
    from turnwright.training.task_set import RunData
    from turnwright.training.training_job import TrainingJob

    settings = SftSettings(model=given.model, out=str(out), **dict(given.set))
    audit = TrainingJob("sft", RunData(run), settings).audit().audit
    counts = f"{audit.examples} conversations, {audit.tokens:,} tokens, {audit.trainable_tokens:,} in the loss"
    print(f"{run.name}: {counts}; lengths {audit.lengths}; left out {audit.left_out}", flush=True)
    return audit.tokens


def tuned_on(run: Path, out: Path, given: argparse.Namespace, **settings) -> Path:
    from benchmarks.training_steps import trained

    return trained("sft", run, given.model, out, **{"save_steps": 10} | dict(given.set) | settings)
