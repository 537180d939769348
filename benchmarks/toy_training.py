"""Every training method on the toy, from one SFT start and at an equal budget of sampled tokens.

python -m benchmarks.toy_training FOLDER [--only ROW ...] [--tokens N]      Run it again to resume.

Choose settings with `--split validation --seeds 1 --set KEY=VALUE`, and score the test split once, at the end. A score
is the mean over the seeds, and its intervals pair by task, so they leave out the seeds' own spread, which is shown.

SFT samples nothing, so it trains on that many tokens of the plan's conversations. DPO's budget is what the start
sampled in making the pairs, and segments sample more. The toy can't read, so a hint is only some extra tokens to it.

At 30,000 tokens, on 450 test tasks, from a start of 70.0. `grpo-plan` is GRPO's defaults, at the toy's own rate.

    row                actions^1  by seed          less grpo               less sft
    sft                92.7       92.2 93.1 92.9   +17.5 (+13.8 to +21.0)
    grpo-plan          86.4       84.4 85.3 89.3   +11.1 (+7.8 to +14.3)   -6.4 (-8.6 to -4.0)
    distill-plan       84.1       84.0 85.3 82.9   +8.8 (+5.4 to +12.2)    -8.7 (-11.1 to -6.2)
    distill-takeover   83.2       82.7 83.3 83.6   +7.9 (+5.0 to +10.8)    -9.6 (-11.9 to -7.1)
    distill-model      80.8       80.7 79.8 82.0   +5.6 (+2.9 to +8.1)     -11.9 (-14.6 to -9.2)
    critic             77.5       78.9 77.8 75.8   +2.2 (+0.3 to +4.1)     -15.3 (-18.5 to -11.9)
    data_flow          77.4       78.0 77.3 76.9   +2.1 (+0.3 to +4.0)     -15.3 (-18.7 to -11.9)
    distill-shrinking  77.4       77.8 75.8 78.7   +2.1 (-0.6 to +4.8)     -15.3 (-18.1 to -12.4)
    discounted         77.3       78.0 77.6 76.4   +2.1 (+0.3 to +3.9)     -15.4 (-18.7 to -12.0)
    mixed              76.6       78.2 76.0 75.6   +1.3 (-0.6 to +3.2)     -16.2 (-19.5 to -12.7)
    hints              76.4       78.7 75.3 75.1   +1.1 (-0.6 to +2.8)     -16.4 (-19.7 to -12.9)
    grpo-short         76.2       78.0 75.3 75.3   +1.0 (-0.9 to +2.9)     -16.5 (-19.8 to -13.1)
    gated              76.0       77.8 76.4 73.8   +0.7 (-1.0 to +2.5)     -16.7 (-20.1 to -13.2)
    shared_state       75.5       78.0 76.4 72.0   +0.2 (-1.6 to +2.1)     -17.3 (-20.6 to -13.8)
    grpo               75.3       76.4 75.3 74.0                           -17.5 (-21.0 to -13.8)
    likelihood         75.3       77.6 74.2 74.0   +0.0 (-1.7 to +1.7)     -17.5 (-20.9 to -13.9)
    leave_one_out      75.1       76.0 76.4 72.9   -0.1 (-1.9 to +1.6)     -17.6 (-20.9 to -14.2)
    entropy            74.7       77.1 72.9 74.2   -0.5 (-2.1 to +1.1)     -18.0 (-21.5 to -14.3)
    pool               71.5       74.0 67.8 72.7   -3.8 (-5.8 to -1.8)     -21.3 (-24.8 to -17.5)
    dpo                69.6       68.2 71.3 69.1   -5.7 (-9.1 to -2.3)     -23.2 (-26.8 to -19.4)
    dpo-segments       69.3       68.9 70.4 68.7   -5.9 (-9.4 to -2.4)     -23.4 (-27.0 to -19.6)
    dpo-pairs-only     60.0       59.1 59.1 61.8   -15.3 (-19.3 to -11.0)  -32.7 (-36.8 to -28.4)

Not run: `distill-stored` and `distill-failure`. There is no row for the teacher `self`, which must read a hint, nor for
staleness, which needs vLLM. No interval is corrected for the number of rows.

Settings were chosen on validation, with one seed: about ten tries for `grpo-plan`, seven for rewards alone, and two
each for `sft` and `distill-plan`. The other rows only inherit theirs. On validation `sft` led too, with 97.1 to 93.8.

Pairs come only from turns that failed, so they all push one way, and the model overshoots where it was right: it looks
up a lamp whose id it was given. It did so with no preference term at all. `right_turns` ends the loss, and no more.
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
