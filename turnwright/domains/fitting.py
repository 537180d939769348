"""Whether a value fits a tool's schema, and if not, why."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import orjson
from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match

from turnwright.domains.paths import show
from turnwright.schemas.base import Json


class Validator:
    """Most values fit, and a compiled validator says so many times sooner. jsonschema judges and explains the rest."""

    def __init__(self, schema: dict[str, Json], formats: tuple[str, ...] = ()) -> None:
        checker = FormatChecker(formats)
        self._validator = Draft202012Validator(schema, format_checker=checker)
        self._fits = _compiled(schema, checker)

    def problem(self, value: Json) -> str | None:
        with suppress(TypeError, ValueError):
            orjson.dumps(value)  # refuses nesting that could overflow the compiled validator's stack
            if self._fits(value):
                return None
        if (error := best_match(self._validator.iter_errors(value))) is None:
            return None
        place = show(tuple(error.absolute_path))
        return f"{place}: {error.message[:300]}" if place else str(error.message[:300])


def _compiled(schema: dict[str, Json], checker: FormatChecker) -> Callable[[Json], bool]:
    import jsonschema_rs  # here, since a sandbox's image needn't have it

    formats: dict[str, Callable[..., bool]] = {
        name: partial(checker.conforms, format=name) for name in checker.checkers
    }
    try:
        return jsonschema_rs.Draft202012Validator(
            schema, formats=formats, validate_formats=bool(formats), offline=True
        ).is_valid
    except (ValueError, jsonschema_rs.ReferencingError):  # it is stricter about schemas
        return lambda _: False
