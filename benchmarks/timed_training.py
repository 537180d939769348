"""GRPO on a pretrained model for a given time, by default and with hints, with the change as it comes.

python -m benchmarks.timed_training FOLDER SFT_MODEL [--minutes 120]      Run it again to resume.

SFT_MODEL is, for example, `fine_tuning`'s Granite 350M. Both arms get the same new tasks. A rate that decays must know
the last step, so a short trial first finds how many steps fit. Scoring takes time on top of that. Checkpoints are
scored on the validation split, and only the last model on the test split.
"""

import argparse
import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Timer
from unittest.mock import patch

from benchmarks.training_steps import evaluated, generated, shown, trained
from turnwright.interrupts import Interrupted
from turnwright.schemas.results import Training
from turnwright.store.result_files import read_result
from turnwright.training.scores import compared
from turnwright.training.task_set import RunData, play

TASKS = {"kinds": ("direct", "lookup", "clarify", "refuse"), "requests": {"max": 1}, "model": "none"}
TASKS |= {"splits": {"train": 0.6, "test": 0.4}, "seed": 1}  # fine_tuning's users, but not its tasks
# The plan would teach the hinted turn anyway, so the hints are tried on rewards alone.
ARMS = {"default": {}, "hints": {"teacher": "none", "group_size": 4, "hint_below": 0.5, "hint": "finding"}}
TRIAL_STEPS = 3


def steps_that_fit(train: partial, out: Path, seconds: float) -> int:
    """Loading counts as part of the trial's steps, so this errs on the short side."""
    if not (file := out.with_suffix(".steps")).exists():
        with TemporaryDirectory(dir=out.parent) as trial:
            began = time.monotonic()
            train(Path(trial, "model"), max_steps=TRIAL_STEPS)
            file.write_text(str(max(int(seconds * TRIAL_STEPS / (time.monotonic() - began)), 1)))
    return int(file.read_text())


def checkpoints(train: partial, out: Path, steps: int, seconds: float) -> Iterator[tuple[int, Path]]:
    """The training is stopped every so many seconds, as by Ctrl-C, and then resumed."""
    while True:
        (timer := Timer(seconds, (stop := Event()).set)).start()
        try:
            train(out, max_steps=steps, interrupt=stop)
            return
        except Interrupted:
            step = read_result(out / "training.json", Training).steps
            yield step, out / "checkpoints" / f"checkpoint-{step}"
        finally:
            timer.cancel()


# Only actions^1 is reported, and the first error settles that.
@patch("turnwright.training.evaluation.play", partial(play, max_failed_turns=1))
def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("model")
    parser.add_argument("--domain", default="library")
    parser.add_argument("--minutes", type=float, default=120, help="of training, for each arm")
    parser.add_argument("--reports", type=int, default=4, help="times that each arm is scored, roughly")
    parser.add_argument("--only", nargs="+", choices=ARMS, default=ARMS, metavar="ARM")
    parser.add_argument("-n", type=int, default=400, help="tasks to train on")
    parser.add_argument("--validation", type=int, default=40, help="tasks")
    parser.add_argument("--test", type=int, default=80, help="tasks")
    parser.add_argument("--max-tokens", type=int, default=160)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON", help="a setting of the trainings")
    options = parser.parse_args(words)
    folder, domain, seconds = options.folder.resolve(), options.domain, 60 * options.minutes
    settings = {"domain": domain, "max_tokens": options.max_tokens, "general_check": False}
    settings |= {key: json.loads(value) for key, _, value in (pair.partition("=") for pair in options.set)}

    run = generated(domain, folder / "train", options.n, only_split="train", **TASKS)
    # Both are of the held-out users, since SFT has seen all the others.
    held = generated(domain, folder / "held-out", options.validation + options.test, only_split="test", **TASKS)
    names = [task.id for task in RunData(held).task_set("test", domain).tasks]
    splits = {"validation": names[: options.validation], "test": names[options.validation :]}

    def report(model: Path, name: str, split: str) -> None:
        scoring = {"tasks": splits[split], "trials": 1, "temperature": 0, "max_tokens": options.max_tokens}
        before, after = (
            evaluated(held, one, folder / split / f"{label}.json", domain, **scoring)
            for one, label in ((options.model, "start"), (model, name))
        )
        change = shown(compared(after, before), "actions^1", sign="+")
        figures = f"{100 * before.actions_1:.1f} to {100 * after.actions_1:.1f}: {change}"
        print(f"{name}, {after.action_tasks} {split} tasks: actions^1 {figures}", flush=True)

    for arm in options.only:
        train, out = partial(trained, "grpo", run, options.model, **ARMS[arm] | settings), folder / arm
        steps = steps_that_fit(train, out, seconds)
        for step, checkpoint in checkpoints(train, out, steps, seconds / options.reports):
            report(checkpoint, f"{arm}-{step}-of-{steps}", "validation")
        for split in splits:
            report(out, f"{arm}-{steps}-of-{steps}", split)


if __name__ == "__main__":
    main()
