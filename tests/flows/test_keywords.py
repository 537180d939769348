"""The public functions' keyword arguments, held against the settings that check them."""

import inspect
from typing import Literal, get_args, get_origin

import pytest
from pydantic import ConfigDict, TypeAdapter

import turnwright
from turnwright import InputError, Recipe
from turnwright.schemas.domain_settings import SynthSettings
from turnwright.schemas.model_settings import EvalSettings
from turnwright.schemas.recipe import Rounds
from turnwright.schemas.training_settings import SETTINGS

SERVING = "host port split max_episodes idle_seconds on_ready"
COMMANDS = {  # the settings that each takes, and its other keywords
    "generate": ([Recipe], ""),
    "preview": ([Recipe], ""),
    "doctor": ([Recipe], ""),
    "graph": ([Recipe], ""),
    "check": ([Recipe], ""),
    "profile": ([Recipe], ""),
    "serve": ([Recipe], SERVING),
    "evolve": ([Recipe, Rounds], ""),
    "evaluate": ([EvalSettings], "domain config"),
    "train": ([*SETTINGS.values()], "domain config dry_run on_audit"),
    "synth": ([SynthSettings], "config"),
}


def keywords_of(name):
    parameters = inspect.signature(getattr(turnwright, name)).parameters
    return {key: one for key, one in parameters.items() if one.kind is one.KEYWORD_ONLY}


def choices(annotation):
    inner = get_args(annotation)
    return set(inner) if get_origin(annotation) is Literal else set().union(*map(choices, inner))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_keywords_are_the_settings(name):
    records, own = COMMANDS[name]
    fields = {key: field for record in reversed(records) for key, field in record.model_fields.items()}
    keywords = keywords_of(name)
    assert set(keywords) == {*fields, *own.split()}
    for key, field in fields.items():
        if keywords[key].default is not ...:
            continue
        annotation = keywords[key].annotation
        assert choices(annotation) == choices(field.annotation) or get_origin(field.annotation) is tuple, key
        if not field.is_required():
            assert (type(None) in get_args(annotation)) == (type(None) in get_args(field.annotation)), key
            adapter = TypeAdapter(list[annotation], config=ConfigDict(arbitrary_types_allowed=True))
            adapter.validate_python([field.default], strict=True)


def test_no_public_function_takes_untyped_keywords():
    for function in filter(inspect.isfunction, (getattr(turnwright, name) for name in turnwright.__all__)):
        for one in inspect.signature(function).parameters.values():
            assert one.kind is not one.VAR_KEYWORD and one.annotation is not one.empty, (function.__name__, one.name)


def test_a_keyword_that_is_left_out_leaves_the_recipe_alone_and_none_replaces_it():
    recipe = Recipe(domain="library", n=7, kinds=["lookup"], model="none", embedding_model="none")
    call = inspect.signature(turnwright.preview).bind(recipe, n=2)
    call.apply_defaults()  # as a decorator such as Prefect's does
    kept = turnwright.preview(*call.args, **call.kwargs)
    assert (kept["estimate"]["n"], set(kept["counts"]["kinds"])) == (7, {"lookup"})
    assert set(turnwright.preview(recipe, n=4, kinds=None)["counts"]["kinds"]) != {"lookup"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_mistyped_keyword_is_bad_input(name):
    arguments = ("sft", "run") if name == "train" else ("library",)
    required = {"model": "any", "out": "any"} if name in ("train", "synth") else {}
    with pytest.raises(InputError, match=r"'sede'.*Did you mean 'seed'"):
        getattr(turnwright, name)(*arguments, sede=1, **required)
