"""How much of one round's data lands on a weakness that the loop isn't told of. The student is a stand-in.

python -m benchmarks.planted_weakness [DOMAIN]

The weaknesses are drawn by lot from the tools, kinds, edges and workflows that 5% to 25% of uniform tasks hold. The
student fails 70% of the requests with its weakness, and 2% of all its other turns.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from standins.weak_models import holds, learning_from, standing_in, tasks_of, traits, weak_model
from turnwright.flows.evolve import evolve
from turnwright.generators.mixture import sharing_graphs

ROUND = {"model": "none", "embedding_model": "none", "rounds": 1, "trials": 2, "validation": 1, "test": 0}
ROUND["hinted_probe"] = False  # the stand-in reads no hint


def main(domain: str, folder: Path) -> None:
    def new_tasks(name, flaws, **settings):
        student = weak_model(folder / f"student-{name}", flaws, chance=0.7, noise=0.02)
        result = evolve(domain, student=student, out=folder / name, **ROUND | settings)
        return tasks_of(folder / name / "round-1/data"), result["rounds"][0]["pool"]

    uniform, _ = new_tasks("uniform", [], n=200, probe=1, aimed_share=0)
    counts = Counter(trait for task in uniform for trait in {t for one in task.requests for t in traits(task, one)})
    shares = {trait: count / len(uniform) for trait, count in sorted(counts.items())}
    rng, seed = random.Random(0), 0
    for sort in "tool", "kind", "edge", "workflow":
        for flaw in rng.sample([trait for trait in shares if trait[0] == sort and 0.05 <= shares[trait] <= 0.25], 2):
            seed += 1
            tasks, pool = new_tasks(str(seed), [flaw], n=50, probe=100, seed=seed)
            share = sum(holds(task, flaw) for task in tasks) / len(tasks)
            found = ", ".join(f"{one['sort']} {one['name']}" for one in pool if one["recurring"]) or "nothing"
            figures = f"uniform {shares[flaw]:.1%}, aimed {share:.1%}, {share / shares[flaw]:.1f} times"
            print(f"{sort} {flaw[1]}: {figures}; found {found}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domain", nargs="?", default="shop")
    with tempfile.TemporaryDirectory() as out, sharing_graphs(), standing_in(learning_from(1)):
        main(parser.parse_args().domain, Path(out))
