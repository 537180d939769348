"""`evolve`: rounds of data that is aimed at a model's failures, and training on it.

Each round is a subflow, in which `generate`, `eval` and the trainer are subflows in turn.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from turnwright.domains.domain import Domain
from turnwright.errors import InputError, TurnwrightError
from turnwright.flows import evaluate, generate, train
from turnwright.flows.command import command
from turnwright.flows.keywords import EvolveKeywords
from turnwright.flows.prefect.pages import show
from turnwright.flows.prefect.steps import run_flow, step
from turnwright.flows.prefect.watcher import name_run
from turnwright.generators.mixture import sharing_graphs
from turnwright.generators.profile_setup import profiled
from turnwright.generators.weaknesses import read_target
from turnwright.interrupts import Interrupted, handling_signals, stop_if_asked
from turnwright.models.roles import ModelSpec, check_models
from turnwright.models.vllm_plan import plan_servers
from turnwright.schemas.model_settings import EpisodeSettings
from turnwright.schemas.profile import NO_PROFILE
from turnwright.schemas.recipe import Recipe, Rounds
from turnwright.store.evolution_folder import EvolutionFolder
from turnwright.store.privacy import public_recipe, public_text
from turnwright.store.recipe_file import Source, domains_of, read_recipe
from turnwright.store.resumption import stamp_of, stored_or_given
from turnwright.store.summary import evolution_tables
from turnwright.training import evolve_settings
from turnwright.training.episode_reader import sharing_scores, tested
from turnwright.training.evolve_rounds import Commands, Evolver
from turnwright.training.evolve_settings import open_evolution, reader_of
from turnwright.training.task_set import RunData

_INTERRUPTED = "Interrupted. The same command goes on from here."


@command
def evolve(source: Source, /, **keywords: Unpack[EvolveKeywords]) -> dict[str, Any]:
    """Start, resume or extend the evolution in the folder `out`, and return what its evolution.json holds.

    Takes what `generate` takes, and each key under the recipe's `evolve` as well. `student` is the model to train, and
    `n` is each round's conversations. In the result, `model` is the best model, and `report` the page.
    """
    settings: dict[str, Any] = {**keywords}
    if own := {key: settings.pop(key) for key in Rounds.model_fields if key in settings}:
        settings["evolve"] = read_recipe(source, settings).evolve.model_dump() | own
    recipe = read_recipe(source, settings, read_target)
    work = partial(_evolve, source, recipe, _check(recipe))
    return run_flow("evolve", "evolve", public_recipe(recipe) | recipe.evolve.model_dump(exclude={"train"}), work)


def _evolve(source: Source, recipe: Recipe, models: dict[str, ModelSpec]) -> dict[str, Any]:
    reader, folder = models.get("reader"), EvolutionFolder(Path(recipe.out or "").expanduser().absolute())
    saved = folder.read()  # before the lock, so that a refused folder is not touched
    with handling_signals():
        recipe = stored_or_given(recipe, None, folder.validation) if saved and saved.baseline else recipe
        domains = step("load domain", domains_of, source, recipe)
        recipe, domains = step("profile", profiled, recipe, domains)
    # Rounds use different models, and must all sample from the same tasks. So none of them writes a profile.
    recipe = recipe.model_copy(update={"profile": recipe.profile or NO_PROFILE})

    with folder.locked(), sharing_graphs(), sharing_scores():
        record = open_evolution(folder, recipe, stamp_of(*domains), reader)
        name_run(name := f"{record.domain.name}-{record.id[:8]}", "evolve")
        evolver = Evolver(recipe, domains, folder, record, _commands(source, recipe), models)
        evolver.save()
        with _noting_a_stop(evolver):
            run_flow("baseline", "baseline", {}, evolver.begin)
            for number in evolver.numbers_left:
                stop_if_asked()
                run_flow("round", f"round {number}", {"round": number}, partial(evolver.play_round, number))
                show(f"evolution-{name}", f"After round {number}", evolution_tables(evolver.record))
            run_flow("final-test", "final test", {}, evolver.finish)
    places = {"model": evolver.model(evolver.record.best), "report": str(folder.report_path)}
    return evolver.record.model_dump(mode="json") | places


@contextmanager
def _noting_a_stop(evolver: Evolver) -> Iterator[None]:
    try:
        yield
    except (TurnwrightError, KeyboardInterrupt) as error:
        is_asked_for = isinstance(error, KeyboardInterrupt | Interrupted)
        with suppress(TurnwrightError):  # the first failure is the one to tell
            evolver.save(status="stopped", reason=_INTERRUPTED if is_asked_for else public_text(str(error)))
        if is_asked_for:
            raise KeyboardInterrupt(_INTERRUPTED) from None
        raise


def _check(recipe: Recipe) -> dict[str, ModelSpec]:
    """The models by side, where the reader is that of the student's turns."""
    evolve_settings.check_recipe(recipe)
    try:
        train.training_settings(recipe.evolve.method, None, recipe.evolve.train | {"model": "any", "out": "any"})
    except InputError as error:
        raise InputError(f"evolve.train: {error}") from None
    generating = recipe if recipe.evolve.student_plays else recipe.model_copy(update={"student": None})
    chosen = check_models(generating, (servers := plan_servers(generating)).default)
    check_models(Recipe(domain="any", model=recipe.student))
    reader = reader_of(recipe, chosen, servers.hosting.urls)
    return {side: spec for side, spec in (chosen | {"reader": reader}).items() if spec}


def _commands(source: Source, recipe: Recipe) -> Commands:

    # The recipe as it was read, so that editing its file doesn't change an evolution that is running.
    origin = source if isinstance(source, Domain) else recipe
    profile: dict[str, Any] = {"profile": recipe.profile}
    return Commands(
        generate=lambda settings: generate.generate(origin, **profile | settings),
        evaluate=lambda run, settings: evaluate.evaluate(run, domain=origin, **settings),
        train=lambda run, settings: train.train(recipe.evolve.method, run, domain=origin, **settings),
        qualify=lambda run, settings: tested(EpisodeSettings(**settings), RunData(run).task_set("validation", origin)),
    )
