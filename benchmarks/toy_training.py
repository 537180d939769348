"""Every training method on the toy, from one SFT start and at an equal budget of sampled tokens.

python -m benchmarks.toy_training FOLDER [--only ROW ...] [--tokens N]      Run it again to resume.

Choose settings with `--split validation --seeds 1 --set KEY=VALUE`, and score the test split once, at the end. A score
is the mean over the seeds, and its intervals pair by task, so they leave out the seeds' own spread, which is shown.

SFT samples nothing, so it trains on that many tokens of the plan's conversations. DPO's budget is what the start
sampled in making the pairs, and segments sample more. The toy can't read, so a hint is only some extra tokens to it.
"""

import argparse
import json
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import get_args

from benchmarks.toy import DOMAIN, SAMPLING, TASKS, Toy
from benchmarks.training_steps import audit_of, generated, over_seeds, shown
from turnwright.schemas.base import digest
from turnwright.schemas.results import Evaluation
from turnwright.schemas.training_settings import Advantage
from turnwright.training.task_set import RunData

# Spelled out, so that a row stays what it is when a default changes.
PLAIN = {"learning_rate": 3e-4, "batch_size": 8, "group_size": 8, "teacher": "none", "max_failed_turns": None}
PLAIN |= {"advantage": "episode"}
SHORT = PLAIN | {"max_failed_turns": 1}
BY_PLAN = {"teacher": "plan", "teacher_turns": "all"}
DISTILL = {"learning_rate": 2e-3, "batch_size": 16, "group_size": 1, "max_failed_turns": 1, "teacher_turns": "all"}
DISTILL |= {"teacher_weight": 1}
BY_MODEL = DISTILL | {"teacher": "the toy's"}
DPO = {"learning_rate": 3e-4, "batch_size": 8, "epochs": 1, "right_turns": 3, "segment_turns": 1}
ROWS = {
    "grpo": ("grpo", PLAIN),
    "sft": ("sft", {"learning_rate": 2e-3, "batch_size": 16, "action_weight": 8}),
    "grpo-short": ("grpo", SHORT),
    "grpo-plan": ("grpo", SHORT | BY_PLAN | {"learning_rate": 2e-3, "group_size": 2, "teacher_weight": 4}),
    **{name: ("grpo", SHORT | {"advantage": name}) for name in get_args(Advantage) if name != PLAIN["advantage"]},
    "entropy": ("grpo", SHORT | {"branch": "entropy"}),
    "branch-failure": ("grpo", SHORT | {"branch": "failure"}),
    "pool": ("grpo", SHORT | {"task_pool": 64}),
    "hints": ("grpo", SHORT | {"hint_below": 0.25, "hint": "plan"}),
    "distill-plan": ("distill", DISTILL | BY_PLAN),
    "distill-model": ("distill", BY_MODEL),
    **{f"distill-{name}": ("distill", BY_MODEL | {"prefix": name}) for name in ("stored", "shrinking", "takeover")},
    "distill-failure": ("distill", BY_MODEL | {"teacher_turns": "failure", "max_failed_turns": 2}),
    "dpo": ("dpo", DPO),
    "dpo-pairs-only": ("dpo", DPO | {"right_turns": 0}),
    "dpo-segments": ("dpo", DPO | {"segment_turns": 3}),
}
BASELINES = ("grpo", "sft")


@cache
def pairs(toy: Toy, tokens: int) -> Path:
    """The start plays the new tasks, and each wrong call is repaired."""
    own = {"model": str(toy.start()), "reader_model": "none", "user": "scripted", "temperature": 1.0, **SAMPLING}
    own |= {"max_scripted_share": 1, "seed": 1, "only_split": "train"}
    run, n = toy.folder / "runs" / f"pairs-{tokens}", 200
    while (spent := RunData(generated(DOMAIN, run, n, **TASKS | own)).manifest.tokens.completion_tokens) < tokens:
        n = max(n * tokens // spent, n + 10)
    return run


def model_of(toy: Toy, row: str, tokens: int, seed: int, changes: dict) -> Path:
    method, settings = ROWS[row][0], ROWS[row][1] | changes
    name, run = f"{row}-{seed}-{digest(tokens, settings)[:8]}", toy.run("new")
    if method == "sft":
        counted = toy.trained("sft", run, toy.start(), "audit", max_steps=1)
        settings["epochs"] = tokens / audit_of(counted).trainable_tokens
    elif method == "dpo":
        run = pairs(toy, tokens)
    else:
        settings |= SAMPLING | {"max_sampled_tokens": tokens}
    if settings.get("teacher") == BY_MODEL["teacher"]:
        settings["teacher"] = str(toy.teacher())
    return toy.trained(method, run, toy.start(), name, seed=seed, **settings)


def line(row: str, results: list[Evaluation], start: Evaluation, baselines: list[list[Evaluation]]) -> str:
    mean, each = over_seeds(results).actions_1, " ".join(f"{100 * one.actions_1:.1f}" for one in results)
    cells = [row, f"{100 * mean:.1f}", each, f"{100 * fmean(one.kinds['lookup'].actions_1 for one in results):.0f}"]
    cells.append(f"{(mean - start.actions_1) / (1 - start.actions_1):.0%}")
    cells += (shown(over_seeds(results, other), "actions^1", sign="+") for other in ([start], *baselines))
    return f"| {' | '.join(cells)} |"


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW")
    parser.add_argument("--against", nargs="*", choices=ROWS, default=BASELINES, metavar="ROW")
    parser.add_argument("--tokens", type=int, default=30_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON", help="a setting of those rows")
    options = parser.parse_args(words)
    toy = Toy(options.folder)
    changes = {key: json.loads(value) for key, _, value in (pair.partition("=") for pair in options.set)}

    def scored(row: str, changes: dict) -> list[Evaluation]:
        models = (model_of(toy, row, options.tokens, seed, changes) for seed in range(options.seeds))
        return [toy.scored(model, options.split) for model in models]

    start, baselines = toy.scored(toy.start(), options.split), [scored(row, {}) for row in options.against]
    against = " | ".join(f"Less {name}" for name in ("the start", *options.against))
    print(f"| Row | actions^1 | By seed | Look-ups | Of the gap | {against} |")
    for row in options.only:
        print(line(row, scored(row, changes), start, baselines), flush=True)


if __name__ == "__main__":
    main()
