"""A run that release 0.1.0 wrote keeps working. Never write its folder again: a new format gets one beside it.

format_1 is six `library` conversations, less its report. A stand-in wrote the `free` turns, which gave it a pair.
"""

import shutil
from pathlib import Path

import pytest

import turnwright
from tests.store.standin_report import data_of
from turnwright.store.exports.consumers import CONSUMERS
from turnwright.store.folder import RunFolder

RELEASED = Path(__file__).with_name("format_1")


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "run")


def test_every_key_of_its_recipe_is_still_taken():
    manifest = RunFolder(RELEASED).read_manifest()
    assert turnwright.Recipe(**manifest.recipe).n == manifest.counts.kept == 6


def test_it_verifies(run):
    document = turnwright.verify(run)
    assert (document["passed"], document["errors"]) == (6, 0), document["findings"]


@pytest.mark.parametrize("format", CONSUMERS)
def test_it_exports(run, tmp_path, format):
    result = turnwright.export(run, format=format, out=tmp_path / "out")
    assert ([*result["rows"]], result["turns"]["left_out"]) == (["train", "test"], 0)


def test_it_gets_a_whole_report_and_can_be_published(run):
    page = Path(turnwright.report(run)["file"]).read_text("utf-8")
    rows = data_of(page)["conversations"]
    assert (len(rows), sum("attempt" in message for row in rows for message in row["messages"])) == (7, 1)
    assert data_of(page)["graphs"] and 'id="evaluation"' in page
    assert not turnwright.publish(run, "acme/library", dry_run=True)["left_out"]


def test_its_tasks_play_and_compare_with_its_evaluation(run):
    result = turnwright.evaluate(run, model="none", trials=1, against=run / "evals" / "plan.json")
    assert (result["pass^1"], result["against"]["tasks"]) == (1, 1)
