"""The toy on which training methods are compared: its data, its SFT start, its teacher and its scoring.

python -m benchmarks.toy FOLDER      Run it again to resume.

The model has two layers, and is trained from scratch on `standins/rooms`. SFT under-teaches one skill: only 7 of its
600 conversations look a lamp up and then change it. That is a third of all other tasks, and the methods get new ones.
The teacher is the start after 2,000 more conversations. Test tasks have new homes and new wordings.

    actions^1     validation (240 tasks)    test (450 tasks)       test look-ups
    SFT start     77.9 (72.2 to 82.7)       70.0 (65.6 to 74.1)    33
    teacher       99.2 (96.8 to 100.0)      95.1 (92.7 to 96.8)    90

These were fixed before any method was tried. A change here, or in the domain, voids the methods' figures.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import get_args
from unittest.mock import patch

from benchmarks.training_steps import evaluated, generated, shown, trained
from standins.rooms import domain
from standins.tiny_model import make_tiny_model
from turnwright.schemas.results import Evaluation, Training
from turnwright.store.result_files import read_result
from turnwright.training.task_set import play

DOMAIN = str(Path(domain.__file__).parent)
TASKS = {
    "kinds": {"direct": 1, "question": 1, "lookup": 1},
    "requests": {"max": 1},
    "splits": {"train": 0.6, "validation": 0.2, "test": 0.2},
    "model": "none",
    "embedding_model": "none",
}
SFT_KINDS = {"direct": 66, "question": 33, "lookup": 1}
SIZES = {"sft": 600, "new": 600, "validation": 240, "test": 450, "ample": 2000}
TERMS = [*domain.LAMPS, *get_args(domain.Room), *get_args(domain.Colour), *domain.rooms.tools]
TERMS += ['{"lamp_id": "', '{"room": "', '", "colour": "', '"}', '"ok"']
# A toy has no general skill to keep.
FULL = {"lora_rank": 0, "general_share": 0, "general_check": False, "precision": "fp32", "max_length": 512}
FULL |= {"domain": DOMAIN, "save_steps": 10_000}
SFT = {"max_steps": 400, "batch_size": 16, "learning_rate": 5e-3, "action_weight": 0}
SAMPLING = {"max_tokens": 48, "concurrency": 128}


class Toy:
    """Each part is made when it is first asked for, and kept in the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def run(self, name: str) -> Path:
        own = {"only_split": name if name in ("validation", "test") else "train", "seed": [*SIZES].index(name)}
        own |= {"kinds": SFT_KINDS} if name == "sft" else {}
        return generated(DOMAIN, self.folder / "runs" / name, SIZES[name], **TASKS | own)

    def start(self) -> Path:
        if not ((random := self.folder / "random") / "model.safetensors").exists():
            make_tiny_model(self.run("sft"), random, width=64, layers=2, vocabulary=800, terms=TERMS)
        return self.trained("sft", self.run("sft"), random, "start", **SFT)

    def teacher(self) -> Path:
        return self.trained("sft", self.run("ample"), self.start(), "teacher", **SFT | {"learning_rate": 3e-3})

    def trained(self, method: str, run: Path, model: Path, name: str, **settings) -> Path:
        file = (out := self.folder / "models" / name) / "training.json"
        is_done = file.exists() and read_result(file, Training).status == "complete"
        return out if is_done else trained(method, run, model, out, **FULL | settings)

    def scored(self, model: Path, split: str) -> Evaluation:
        return self.played(model, self.run(split), split, self.folder / split / f"{model.name}.json")

    # Only actions^1 is reported, and the first error settles that.
    @patch("turnwright.training.evaluation.play", partial(play, max_failed_turns=1))
    def played(self, model: Path, run: Path, split: str, file: Path) -> Evaluation:
        return evaluated(run, model, file, DOMAIN, split=split, trials=1, **SAMPLING)


def summary(result: Evaluation) -> str:
    kinds = ", ".join(f"{kind} {100 * one.actions_1:.0f}" for kind, one in result.kinds.items())
    return f"actions^1 {shown(result, 'actions^1')} on {result.tasks} {result.split} tasks; {kinds}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    toy = Toy(parser.parse_args().folder)
    for model in toy.start(), toy.teacher():
        for split in "validation", "test":
            print(f"{model.name}: {summary(toy.scored(model, split))}", flush=True)
