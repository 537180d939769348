"""From an evolution's recipe to the settings of each of its runs, evaluations and trainings.

At the bottom: whether a command may go on with the evolution that is in a folder.

No model takes part in making probes and held-out tasks. So results that a model would imagine are made up from their
schemas there, and the tasks are voted on only if `review.votes` is set.
"""

import json
import logging
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import ceil
from pathlib import Path

from turnwright.errors import InputError
from turnwright.models.pretrained import version_of
from turnwright.models.roles import ModelSpec, agent_and_user
from turnwright.models.vllm_plan import DoesNotFit, Learner, plan_servers
from turnwright.schemas.base import Json, Split, seed_of
from turnwright.schemas.domain_settings import Focus
from turnwright.schemas.manifest import DomainStamp
from turnwright.schemas.model_settings import NO_MODEL
from turnwright.schemas.recipe import TASK_FIELDS, EvolveSettings, PlaySettings, Recipe, RunSettings, ScheduleSettings
from turnwright.schemas.results import Evolution, Round
from turnwright.schemas.training_settings import ON_POLICY, TrainSettings
from turnwright.store.evolution_folder import EvolutionFolder
from turnwright.store.privacy import public_name, public_recipe, public_text
from turnwright.store.remote_folder import is_url
from turnwright.store.result_files import model_label
from turnwright.training.episode_reader import is_same_model, refuse_own_reading

log = logging.getLogger(__name__)

Settings = dict[str, Json]

# Scores from different rounds are compared, so these can't change between them.
FIXED: tuple[str, ...] = (
    *TASK_FIELDS,
    "student",
    "temperature",
    "max_tokens",
    "evolve.validation",
    "evolve.test",
    "evolve.trials",
)
FIXED += ("the student's weights", "the user of evaluations")
_SET_BY_THE_ROUND = ("model", "out", "base_url", "reader_model", "reader_base_url", "reader_api_key_env")
NO_READER: Settings = {"reader_model": NO_MODEL, "reader_base_url": (), "reader_api_key_env": None}
_ABOUT_CONVERSATIONS = {
    *(key for part in (PlaySettings, EvolveSettings, RunSettings, ScheduleSettings) for key in part.model_fields),
    "judge",
} - {"review", "concurrency"}


def check_recipe(recipe: Recipe) -> None:
    """Refuse now what would otherwise fail after hours."""
    rounds, has_teacher = recipe.evolve, recipe.model != NO_MODEL and recipe.agent != "scripted"
    own = next((key for key in _SET_BY_THE_ROUND if key in rounds.train), None)
    problems = {
        "Say which folder the evolution goes in, with --out or the recipe key `out`.": not recipe.out,
        "An evolution holds models, so its folder must be on this machine.": is_url(recipe.out or ""),
        "Name the model to train, with --student or the recipe key `student`.": not recipe.student,
        "Each round loads the student's new weights itself, so leave out `student_base_url`.": recipe.student_base_url,
        "Each round sets its own `target` and `only_split`, so leave them out.": recipe.target or recipe.only_split,
        f"Each round sets evolve.train.{own} itself, so leave it out.": own,
        "Only an agent can evolve, so leave out evolve.train.target.": rounds.train.get("target", "agent") != "agent",
        "`splits` must give the train and validation splits a share each.": not (
            recipe.splits.get("train") and recipe.splits.get("validation")
        ),
        "`splits` gives the test split no share. Give it one, or set evolve.test to 0.": rounds.test
        and not recipe.splits.get("test"),
        "DPO learns from a model's wrong turns. Name a teacher with `model`, or set evolve.student_plays.": (
            rounds.method == "dpo" and not (has_teacher or rounds.student_plays)
        ),
        "evolve.revise_coaching needs a teacher that decides its own calls. Name one with `model` or `base_url`.": (
            rounds.revise_coaching
            and not (has_teacher and (recipe.model or recipe.base_url) and recipe.agent != "guided")
        ),
        "evolve.advice needs a teacher to write it. Name one with `model` or `base_url`.": (
            rounds.advice and not (recipe.model != NO_MODEL and (recipe.model or recipe.base_url))
        ),
        f"{rounds.method} plays its own episodes, so evolve.student_plays and evolve.revise_coaching don't apply.": (
            rounds.method in ON_POLICY and (rounds.student_plays or rounds.revise_coaching)
        ),
    }
    if problem := next((text for text, stands in problems.items() if stands), None):
        raise InputError(problem)


def names_a_reader(recipe: Recipe) -> bool:
    return recipe.reader_model != NO_MODEL and bool(recipe.reader_model or recipe.reader_base_url)


def reader_of(recipe: Recipe, chosen: Mapping[str, ModelSpec], hosted: Collection[str]) -> ModelSpec | None:
    """The model that reads the student's turns if it qualifies: the one that is named, or else a served teacher.

    `hosted` are the models that vLLM serves in generation. Such a teacher reads only if it fits beside the student.
    """
    assert recipe.student
    if names_a_reader(recipe):
        refuse_own_reading([chosen["reader"].name], [recipe.student])
        _check_room(recipe, chosen["reader"])
        return chosen["reader"]
    teacher = None if recipe.reader_model == NO_MODEL else chosen.get("agent")
    if not teacher or not (teacher.urls or teacher.name in hosted) or is_same_model(teacher.name, recipe.student):
        return None
    try:
        _check_room(recipe, teacher)
    except DoesNotFit as error:
        log.warning("The teacher can't read the student's turns, so name a --reader-model. %s", error)
        return None
    return teacher


def _check_room(recipe: Recipe, reader: ModelSpec) -> None:
    """The steps of a round take turns on the GPUs, but a reader is needed while the student plays."""
    assert recipe.student
    reading = Recipe(domain="any", user="scripted", vllm=recipe.vllm, **for_reader(reader))
    plan_servers(reading.model_copy(update={"model": recipe.student}), needs_parser=False)
    if recipe.evolve.method in ON_POLICY:
        rank = recipe.evolve.train.get("lora_rank", TrainSettings.model_fields["lora_rank"].default)
        plan_servers(reading.model_copy(update={"agent": "scripted"}), Learner(recipe.student, int(rank)))


def for_reader(reader: ModelSpec | None) -> Settings:
    if reader is None:
        return NO_READER
    return reader.as_settings("reader")


def public_settings(recipe: Recipe) -> Settings:
    rounds = recipe.evolve.model_dump(mode="json")
    rounds["train"] = {key: public_text(v) if isinstance(v, str) else v for key, v in rounds["train"].items()}
    user = for_evaluation(recipe, "validation").get("user_model")
    scored = {
        "the student's weights": _weights_of(recipe.student or ""),
        "the user of evaluations": user and public_name(user),
    }
    return public_recipe(recipe) | scored | {f"evolve.{key}": value for key, value in rounds.items()}


def _weights_of(student: str) -> str | None:
    """Of a folder. A cached model loads without asking the Hub, so it stays as it was."""
    return version_of(student) if Path(student).expanduser().is_dir() else None


def ease(recipe: Recipe, number: int) -> float:
    """The curriculum: 1 in the first round, and 0 once the warm-up is over."""
    return max(1 - (number - 1) / recipe.evolve.warm_up, 0) if recipe.evolve.warm_up else 0


def aimed_length(recipe: Recipe, number: int) -> int:
    return ceil(recipe.requests.max - ease(recipe, number) * (recipe.requests.max - 1))


def for_tasks(recipe: Recipe, out: Path, split: Split, n: int, **others: Json) -> Settings:
    """A run that is only there to be played again, so no model words it."""
    own = {"out": str(out), "n": n, "only_split": split, "agent": "scripted", "user": "scripted", "helpful_errors": 0}
    return _keys(recipe, _ABOUT_CONVERSATIONS) | NO_READER | own | others


def for_probe(recipe: Recipe, out: Path, number: int, target: Sequence[Focus]) -> Settings:
    seed = seed_of(recipe.seed, "probe", number)
    return for_tasks(recipe, out, "train", recipe.evolve.probe, seed=seed, target=target)


def for_data(recipe: Recipe, out: Path, plan: Round, student: str, coaching: str) -> Settings:
    own = {"seed": seed_of(recipe.seed, "data", plan.number), "target": plan.target}
    own["helpful_errors"] = plan.helpful_errors
    if plan.domains:
        mix = zip(recipe.domains, plan.domains, strict=True)
        own["domains"] = [entry.model_dump() | {"weight": max(one.share, 1e-9)} for entry, one in mix]
    if recipe.evolve.method in ON_POLICY:
        return for_tasks(recipe, out, "train", recipe.n, **own)
    own |= {"student": student if recipe.evolve.student_plays else None, "coaching": coaching}
    return _keys(recipe, {"evolve", "schedule"}) | own | {"out": str(out), "only_split": "train"}


def for_evaluation(recipe: Recipe, split: Split) -> Settings:
    """The recipe's user plays if it is a served model that has a name, and a reader checks it. Else it is scripted."""
    settings = recipe.model_dump(include={"temperature", "max_tokens", "concurrency", "vllm"}, exclude_none=True)
    if (user := agent_and_user(recipe)[1]) and user.urls and user.name:
        settings |= user.as_settings("user")
    return settings | {"split": split, "trials": recipe.evolve.trials, "seed": seed_of(recipe.seed, "play")}


def for_training(recipe: Recipe, number: int, model: str, out: Path, reader: ModelSpec | None) -> Settings:
    own = {"seed": seed_of(recipe.seed, "train", number), **recipe.evolve.train, "model": model, "out": str(out)}
    return {"vllm": recipe.vllm} | own | for_reader(reader) if recipe.evolve.method in ON_POLICY else own


def _keys(recipe: Recipe, defaulted: Collection[str]) -> Settings:
    """Every key but the domain's, so that these override the whole of a recipe."""
    plain = Recipe(domain="any")
    given = recipe.model_copy(update={key: getattr(plain, key) for key in defaulted})
    return given.model_dump(exclude={"domain"})


def open_evolution(folder: EvolutionFolder, recipe: Recipe, domain: DomainStamp, reader: ModelSpec | None) -> Evolution:
    """Call it with the folder locked."""
    name, settings = model_label(recipe.student or ""), public_settings(recipe)
    fresh = Evolution(id=uuid.uuid4().hex, domain=domain, student=name, settings=settings)
    if not (saved := folder.read()):
        return fresh
    if not saved.baseline:  # nothing has been scored, so a failed first try doesn't block the corrected command
        if any(_differences(saved, fresh)):
            shutil.rmtree(folder.validation, ignore_errors=True)
        return fresh
    if differences := [*_differences(saved, fresh), *_other_reader(saved, recipe, reader)]:
        raise InputError(
            f"{folder.path} holds another evolution: {'; '.join(differences)}. Nothing was changed. "
            "Go back to what it had, or choose another --out."
        )
    if saved.best and not (folder.model(saved.best) / "training.json").is_file():
        raise InputError(f"{folder.path} has lost its best model, {folder.model(saved.best)}, so it can't go on.")
    return saved.model_copy(update={"settings": settings, "status": "running", "reason": None})


def _other_reader(saved: Evolution, recipe: Recipe, reader: ModelSpec | None) -> Iterator[str]:
    """One that began without a reader doesn't take up the teacher. An earlier release's may be given one."""
    before, now = saved.reader and saved.reader.model, reader and model_label(reader.name)
    scored = (saved.baseline, *(one.validation for one in saved.rounds))
    if before != now and (before or (names_a_reader(recipe) and any(one and not one.is_earlier for one in scored))):
        yield f"the reader was {before or 'none'} and is now {now or 'none'}"


def _differences(saved: Evolution, fresh: Evolution) -> Iterator[str]:
    if saved.domain != fresh.domain:
        yield "the domain changed"
    for key in FIXED:
        if (before := saved.settings.get(key, fresh.settings[key])) != fresh.settings[key]:
            yield f"{key} was {json.dumps(before)} and is now {json.dumps(fresh.settings[key])}"
