"""The compiled validator is only a short cut: whatever it can't say yes to, jsonschema decides."""

from functools import reduce

import pytest

from turnwright.domains.fitting import Validator


@pytest.mark.parametrize(
    ("schema", "fitting", "unfitting"),
    [
        ({"type": "integer"}, 2**70, True),
        ({"type": "string"}, "\ud800", 1),
        ({"pattern": r"^\w+$"}, "é", "a b"),  # only Python counts é as a letter
        ({"format": "date"}, "2024-02-29", "0000-01-01"),
        ({"format": "email", "type": "string"}, "not checked", 1),
        ({"type": "string", "default": object()}, "a schema that Rust can't read", 1),
        ({"type": "array", "items": {"$ref": "#"}}, [[[]]], [[1]]),
    ],
)
def test_both_validators_come_to_one_verdict(schema, fitting, unfitting):
    validator = Validator(schema, ("date",))
    assert validator.problem(fitting) is None
    assert validator.problem(unfitting)


def test_endless_nesting_is_an_exception_and_no_crash():
    nested = reduce(lambda inner, _: [inner], range(100_000), [])
    with pytest.raises(RecursionError):
        Validator({"items": {"$ref": "#"}}).problem(nested)
