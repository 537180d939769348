"""Functions that come with a tool spec, and results that are JSON text."""

import json
from functools import partial

import pytest

from turnwright import Domain, InputError

PARAMETERS = {
    "type": "object",
    "properties": {"locker_id": {"type": "string"}, "days": {"type": "integer", "default": 3}},
    "required": ["locker_id"],
}
HEAD = {"name": "rent_locker", "description": "Rent a locker."}
SPECS = [
    {"type": "function", "function": HEAD | {"parameters": PARAMETERS}},
    HEAD | {"type": "function", "parameters": PARAMETERS, "strict": False},
    HEAD | {"input_schema": PARAMETERS},
    HEAD | {"inputSchema": PARAMETERS},
]


def invoke(data, locker_id, days):
    if locker_id not in data["lockers"]:
        return "Error: locker not found"
    data["lockers"][locker_id]["days"] = days
    return json.dumps(data["lockers"][locker_id], indent=1)


def lockers():
    return Domain("lockers", {"lockers": {"L1": {"locker_id": "L1", "days": 0}}})


@pytest.mark.parametrize("spec", SPECS)
def test_a_spec_gives_the_name_and_parameters(spec):
    domain = lockers()
    domain.tool(schema=spec, confirm=True)(invoke)
    assert domain.tools["rent_locker"].spec["function"] == HEAD | {"parameters": PARAMETERS}
    assert domain.tools["rent_locker"].hints.confirm
    result = domain.world().call("rent_locker", {"locker_id": "L1"})
    assert result.ok and len(result.changes) == 1
    assert result.value == {"locker_id": "L1", "days": 3}
    assert result.text == result.said == '{\n "locker_id": "L1",\n "days": 3\n}'


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"locker_id": "L9"}, "Error: locker not found"),
        ({"locker_id": 1}, "string"),
        ({"locker_id": "L1", "x": 1}, "x"),
    ],
)
def test_refusals(arguments, text):
    domain = lockers()
    domain.tool(invoke, schema=SPECS[0])
    result = domain.world().call("rent_locker", arguments)
    assert result.status == "refusal" and text in result.text and not result.changes


def test_a_function_without_state_and_a_partial():
    domain = lockers()
    domain.tool(lambda locker_id, days=1: locker_id * days, schema=SPECS[0])
    domain.tool(partial(lambda word, db, **given: word, "00123"), schema=SPECS[2] | {"name": "code"})
    assert domain.world().call("rent_locker", {"locker_id": "ab", "days": 2}).text == "abab"
    assert domain.world().call("code", {"locker_id": "ab"}).value == "00123"


@pytest.mark.parametrize(
    ("function", "schema", "message"),
    [
        (invoke, PARAMETERS, "one OpenAI, Anthropic or MCP tool spec"),
        (invoke, SPECS, "one OpenAI, Anthropic or MCP tool spec"),
        (invoke, HEAD | {"parameters": {"type": "string"}}, "must be an object"),
        (lambda db, locker_id: "", SPECS[0], "days"),
        (lambda db, locker_id, days, size: "", SPECS[0], "size"),
    ],
)
def test_a_misfit_is_named(function, schema, message):
    with pytest.raises(InputError, match=message):
        lockers().tool(function, schema=schema)


@pytest.mark.parametrize(
    ("text", "value", "status"),
    [
        ('[{"a": NaN}]', [{"a": None}], "success"),
        ('{"error": "closed"}', {"error": "closed"}, "refusal"),
        ("12345", "12345", "success"),
        ("[draft] hello", "[draft] hello", "success"),
        pytest.param("[" * 200 + "]" * 200, "[" * 200 + "]" * 200, "success", id="deep"),
    ],
)
def test_json_text_from_any_tool(text, value, status):
    domain = lockers()

    @domain.tool
    def show() -> str:
        return text

    result = domain.world().call("show", {})
    assert (result.value, result.status) == (value, status)
    assert result.misfit(domain.tools["show"]) is None
