"""Whether data that is aimed at the toy's failures teaches more than as much uniform data.

python -m benchmarks.aimed_training FOLDER [-n N]      Run it again to resume. FOLDER may be `toy_training`'s.

For each seed, the SFT start plays fresh tasks of the train split, and `target` aims a run at its failures, as a round
of `evolve` does. The arms differ in nothing else. A look-up is a longer conversation, so the last arm has as many
uniform conversations as it takes to match the first arm's trained tokens.

Aimed data teaches the weakness, and loses more than that on the other requests. With 100 conversations:

    arm              actions^1  look-ups  direct  questions  less uniform
    aimed0.5         75.4       66        84      76         -1.5 (-3.3 to +0.3)
    aimed0.8         72.7       68        77      73         -4.2 (-6.3 to -2.1)
    uniform          76.9       58        92      80
    as-many-tokens   78.9       59        93      84         +1.9 (+0.6 to +3.3)

A share of 0.8 first lost on the toy's own test tasks, by 2.4 (0.1 to 4.6). Then 0.5 was chosen on validation, so these
600 test tasks are a new draw. On validation 0.5 won, by 4.3 (1.7 to 6.9): its wordings are those of training, and the
loss shows mostly on new ones.
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.toy import DOMAIN, TASKS, Toy
from benchmarks.training_steps import audit_of, generated, over_seeds, shown

PROBE, TEST = 120, 600  # tasks
SHARES = (0.5, 0.8)
SFT = {"epochs": 4, "batch_size": 8, "learning_rate": 1e-3}


def tasks(toy: Toy, name: str, n: int, seed: int, split: str = "train", **settings) -> Path:
    return generated(DOMAIN, toy.folder / "runs" / name, n, seed=seed, only_split=split, **TASKS | settings)


def arms(toy: Toy, n: int, seed: int) -> dict[str, Path]:
    models = {}

    def train(arm: str, size: int, **settings) -> int:
        run = tasks(toy, name := f"{arm}-{size}-{seed}", size, 200 + seed, **settings)
        models[arm] = toy.trained("sft", run, toy.start(), name, seed=seed, **SFT)
        return audit_of(models[arm]).trainable_tokens

    probe = tasks(toy, f"probe-{seed}", PROBE, 100 + seed)
    toy.played(toy.start(), probe, "train", failures := toy.folder / f"probe-{seed}.json")
    aimed = [train(f"aimed{share}", n, target=str(failures), evolve={"aimed_share": share}) for share in SHARES]
    train("as-many-tokens", round(n * aimed[0] / train("uniform", n)))
    return models


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-n", type=int, default=100, help="conversations")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    options = parser.parse_args(words)
    toy, split, results = Toy(options.folder), options.split, {}
    run = tasks(toy, "aiming-test", TEST, 300, split) if split == "test" else toy.run(split)
    for seed in range(options.seeds):
        for arm, model in arms(toy, options.n, seed).items():
            file = toy.folder / run.name / f"{model.name}.json"
            results.setdefault(arm, []).append(toy.played(model, run, split, file))
    print("| Arm | actions^1 | By seed | By kind | Less uniform | Less as-many-tokens |")
    for arm, own in results.items():
        cells = [arm, shown(over_seeds(own), "actions^1"), " ".join(f"{100 * one.actions_1:.1f}" for one in own)]
        kinds = {kind: fmean(one.kinds[kind].actions_1 for one in own) for kind in own[0].kinds}
        cells.append(", ".join(f"{kind} {100 * value:.0f}" for kind, value in kinds.items()))
        cells += (shown(over_seeds(own, results[to]), "actions^1", sign="+") for to in ("uniform", "as-many-tokens"))
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
