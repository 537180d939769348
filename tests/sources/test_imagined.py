"""Tools that fit no record, with a stand-in model behind their results."""

import json

import pytest

import turnwright
from tests.sources.documents import loaded, spec
from tests.sources.standin_imaginer import RETURNS, SETTINGS, imagining
from tests.store.standin_rows import rows_of, tools_called


def results_in(run):
    return [json.loads(m["content"]) for row in rows_of(run).values() for m in row["messages"] if m["role"] == "tool"]


def test_a_models_results_are_asked_for_once_and_replay_without_it(tmp_path, monkeypatch):
    loaded(tmp_path, spec("get_outlook", ["city"], RETURNS, city="string"))
    file, run = tmp_path / "tools.json", tmp_path / "run"
    server, asked = imagining(lambda arguments, number: arguments | {"forecast": f"hail on {number + 1} days"})
    with server:
        turnwright.generate(file, n=2, out=run, base_url=server.url, **SETTINGS)
        with next((run / "recordings").iterdir()).open("a") as recording:
            recording.write('\n["torn by a ki')
        turnwright.generate(file, n=4, out=run, base_url=server.url, **SETTINGS)
    outlooks = {result["forecast"] for result in results_in(run)}
    assert outlooks == {f"hail on {number + 2} days" for number in range(len(asked))}
    monkeypatch.setenv("TURNWRIGHT_HOME", str(tmp_path / "another machine"))
    assert turnwright.verify(run, domain=file)["passed"] == 4


@pytest.mark.parametrize("wrong", [{"forecast": "hail"}, {"city": "Atlantis", "forecast": "hail"}, "hail"])
def test_a_result_that_misfits_or_contradicts_the_call_is_not_used(tmp_path, wrong):
    loaded(tmp_path, spec("get_outlook", ["city"], RETURNS, city="string"))
    server, asked = imagining(lambda *_: wrong)
    with server:
        turnwright.generate(tmp_path / "tools.json", n=1, out=tmp_path / "run", base_url=server.url, **SETTINGS)
    assert asked and "hail" not in str(results_in(tmp_path / "run"))
    assert turnwright.verify(tmp_path / "run")["passed"] == 1


def test_a_read_without_a_result_schema_can_be_asked_about(tmp_path):
    tools = (
        spec("get_current_weather", ["city"], city="string"),
        spec("get_stock_price", ["symbol"], symbol="string"),
    )
    assert {*loaded(tmp_path, *tools).tools["get_stock_price"].returns["properties"]} == {"symbol", "stock_price"}
    rows = turnwright.preview(tmp_path / "tools.json", n=9, model="none", embedding_model="none")["conversations"]
    assert tools_called(rows) == {one["name"] for one in tools}
