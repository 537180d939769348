"""Steps of the training benchmarks. Each keeps its result in a file, and is skipped or resumed when run again."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from threading import Event

import turnwright
from turnwright.schemas.model_settings import EvalSettings
from turnwright.schemas.results import DataAudit, Evaluation, Scores, Training
from turnwright.schemas.training_settings import SETTINGS
from turnwright.store.result_files import read_result
from turnwright.training.evaluation import Evaluator
from turnwright.training.scores import summed_up, task_values
from turnwright.training.task_set import RunData
from turnwright.training.training_job import TrainingJob

logging.basicConfig(format="%(message)s")
logging.getLogger("turnwright").setLevel(logging.INFO)


def generated(domain: str, out: Path, n: int, **settings) -> Path:
    if not (out / "manifest.json").exists() or RunData(out).manifest.counts.kept < n:
        turnwright.generate(domain, n=n, out=str(out), **settings)
    return out


def trained(
    method: str,
    run: Path,
    model: Path | str,
    out: Path,
    domain: str | None = None,
    interrupt: Event | None = None,
    **settings,
) -> Path:
    settings |= {"gradient_checkpointing": False}
    job = TrainingJob(method, RunData(run), SETTINGS[method](model=str(model), out=str(out), **settings), domain)
    job.audit()
    with job.claimed():
        if job.has_work:
            job.fit(interrupt or Event())
            job.save()
        job.check()
    return out


def audit_of(model: Path) -> DataAudit:
    return read_result(model / "training.json", Training).audit


def evaluated(run: Path, model: Path | str, out: Path, domain: str | None = None, **settings) -> Evaluation:
    if out.exists():
        return read_result(out, Evaluation)
    return Evaluator(RunData(run), EvalSettings(model=str(model), out=str(out), **settings), domain).run(Event())


def shown(scores, name: str, scale: float = 100, sign: str = "") -> str:
    spelled = f"{{:{sign}.{1 if scale == 100 else 3}f}}".format
    value, low, high = (spelled(scale * one) for one in (scores.model_dump()[name], *scores.intervals[name]))
    return f"{value} ({low} to {high})"


def over_seeds(results: Sequence[Evaluation], others: Sequence[Evaluation] = ()) -> Scores:
    """actions^1, or its paired difference from the others'. Each task is first averaged over the seeds."""

    def by_task(evaluations: Sequence[Evaluation]) -> dict[str, float]:
        found = defaultdict(list)
        for task in (task for one in evaluations for task in one.by_task):
            if (value := task_values(task, 1).get("actions^1")) is not None:
                found[task.id].append(value)
        return {name: fmean(values) for name, values in found.items()}

    values = by_task(results)
    if others:
        values = {name: values[name] - theirs for name, theirs in by_task(others).items() if name in values}
    return summed_up([{"actions^1": value} for value in values.values()], paired=bool(others))
