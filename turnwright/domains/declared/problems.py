"""A mistake in a `domain.yaml`, with its place."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

from pydantic import ValidationError

from turnwright.domains.hints import suggestion
from turnwright.errors import InputError
from turnwright.schemas.base import Json, Record

Shape = TypeVar("Shape", bound=Record)

MAX_SHOWN = 10


class Problem(NamedTuple):
    place: str  # as in `tools.cancel_order.when`
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def shaped(shape: type[Shape], document: Json) -> Shape | list[Problem]:
    try:
        return shape.model_validate(document)
    except ValidationError as invalid:
        errors = invalid.errors()
    problems = []
    for error in errors:
        path = [str(part + 1) if isinstance(part, int) else part for part in error["loc"] if part != "[key]"]
        message = error["msg"].removeprefix("Value error, ").removeprefix("Input ").replace("tuple", "list") + "."
        if error["type"] == "extra_forbidden":
            message = f"unknown key.{suggestion(path[-1], _keys_at(shape, path[:-1]))}"
        elif error["type"] in ("missing", "model_type", "dict_type"):
            message = "it is missing." if error["type"] == "missing" else "it should hold keys and values."
        problems.append(Problem(".".join(path)[:200], message))
    return problems


def file_error(path: Path, problems: list[Problem]) -> InputError:
    return InputError("\n".join(f"{path}: {problem}" for problem in problems[:MAX_SHOWN]))


def unknown(place: str, noun: str, given: Iterable[str], known: Iterable[str]) -> Iterator[Problem]:
    names = [*known]
    return (Problem(place, f"there is no {noun} {one!r}.{suggestion(one, names)}") for one in given if one not in names)


def _keys_at(shape: Json, path: list[str]) -> list[str]:
    for key in path:
        if key in shape.model_fields:  # any other is an entry's name or number
            waiting = [shape.model_fields[key].annotation]
            while waiting and not hasattr(waiting[-1], "model_fields"):
                waiting += get_args(waiting.pop())
            shape = waiting[-1] if waiting else shape
    return [*shape.model_fields]
