"""Steps of the training benchmarks. Each keeps its result in a file, and is skipped or resumed when run again."""

import logging
from pathlib import Path
from threading import Event

import turnwright
from standins.tiny_model import make_tiny_model
from turnwright.schemas.model_settings import EvalSettings
from turnwright.schemas.results import Evaluation
from turnwright.schemas.training_settings import SETTINGS
from turnwright.store.result_files import read_result
from turnwright.training.evaluation import Evaluator
from turnwright.training.task_set import RunData
from turnwright.training.training_job import TrainingJob

TOY_DOMAIN = str(Path(__file__).resolve().parents[1] / "standins" / "toy_domain.py")

logging.basicConfig(format="%(message)s")
logging.getLogger("turnwright").setLevel(logging.INFO)


def generated(domain: str, out: Path, n: int, **settings) -> Path:
    if not (out / "manifest.json").exists() or RunData(out).manifest.counts.kept < n:
        turnwright.generate(domain, n=n, out=str(out), **settings)
    return out


def untrained(run: Path, out: Path) -> Path:
    if not (out / "model.safetensors").exists():
        make_tiny_model(run, out, width=64, layers=2, vocabulary=900)
    return out


def trained(method: str, run: Path, model: Path | str, out: Path, domain: str | None = None, **settings) -> Path:
    settings |= {"gradient_checkpointing": False}
    job = TrainingJob(method, RunData(run), SETTINGS[method](model=str(model), out=str(out), **settings), domain)
    job.audit()
    with job.claimed():
        if job.has_work:
            job.fit(Event())
            job.save()
        job.check()
    return out


def evaluated(run: Path, model: Path | str, out: Path, domain: str | None = None, **settings) -> Evaluation:
    if out.exists():
        return read_result(out, Evaluation)
    return Evaluator(RunData(run), EvalSettings(model=str(model), out=str(out), **settings), domain).run(Event())


def shown(scores, name: str, scale: float = 100, sign: str = "") -> str:
    spelled = f"{{:{sign}.{1 if scale == 100 else 3}f}}".format
    value, low, high = (spelled(scale * one) for one in (scores.model_dump()[name], *scores.intervals[name]))
    return f"{value} ({low} to {high})"
