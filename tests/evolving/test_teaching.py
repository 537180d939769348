"""What a teacher adds to an evolution over two domains: new workflows, and advice. Both models are stand-ins."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest

import turnwright
from standins.server import StandInServer
from standins.weak_models import WeakModel, holds, learning_from, tasks_of, weak_model
from turnwright.errors import Unusable
from turnwright.flows import train
from turnwright.flows.evolve import evolve
from turnwright.profiles.profile_file import read_profile
from turnwright.schemas.results import Evaluation
from turnwright.store.result_files import read_result
from turnwright.training.evolve_advice import _checked
from turnwright.training.evolve_failures import failed_requests

FLAWS = [["tool", "renew_loan"], ["tool", "reserve_book"]]
NEW = ["workflow", "renew_least_renewed"]
CODE = """
def want(me):
    end = random.choice(["fewest", "least"])
    asks = ["Renew my loan with the {} renewals.", "Extend the one with the {} renewals.", "{} renewals? Renew it."]
    ask({"end": end}, *[one.format(end) for one in asks], f"Of my {me['name']} card's loans, renew the {end} renewed.")

def solve(facts, login):
    loan = best(call("list_loans", member_id=login["member_id"]), lambda one: one["renewals"])
    if loan["renewals"] >= 2:
        skip()
    report(f"{loan['title']} is now due on {day(call('renew_loan', loan_id=loan['loan_id'])['due'])}.")
"""
WRITES = {NEW[1]: {"tools": ["list_loans", "renew_loan"], "code": CODE}}
WRITES["broken"] = {"tools": ["renew_loan"], "code": "def want(me):\n    1 / 0\n"}
LIBRARY = {"domain": "library", "profile": str(Path(turnwright.__file__).parent / "data/library/profile.yaml")}
RECIPE = turnwright.Recipe(domains=[LIBRARY, "standins.toy_domain:lamps"])
SMALL = {"embedding_model": "none", "kinds": ["lookup", "compare", "direct"], "requests": {"max": 1}, "n": 20}
SMALL |= {"splits": {"train": 0.5, "validation": 0.25, "test": 0.25}, "user": "scripted", "reader_model": "none"}
SMALL |= {"probe": 20, "validation": 16, "test": 4, "trials": 1, "rounds": 2, "advice": True, "aimed_share": 0.8}


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """The first command stops in round 1's training, and the student never learns."""
    folder, asked, chat = tmp_path_factory.mktemp("taught"), [], WeakModel.chat
    student = weak_model(folder / "student", FLAWS, cured_by="Copy every id", hintable=FLAWS)
    teacher, out = weak_model(folder / "teacher", writes=WRITES), folder / "out"

    def overheard(model, prompt):
        asked.extend([] if prompt.tools else [" ".join(message.content for message in prompt.messages[1:])])
        return chat(model, prompt)

    with StandInServer(models=[teacher]) as server, patch.object(WeakModel, "chat", overheard):
        settings = SMALL | {"student": student, "out": out, "base_url": server.url}
        with patch.object(train, "train", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
            evolve(RECIPE, **settings)
        with patch.object(train, "train", learning_from(99)):
            return out, evolve(RECIPE, **settings | {"new_workflows": 0}), asked


def test_a_workflow_that_passes_its_tests_makes_training_tasks_that_replay(taught):
    out, result, _ = taught
    written, broken = result["rounds"][0]["workflows"]
    assert "ZeroDivisionError" in broken["dropped"] and not written["dropped"]
    assert written["in_data"] == sum(holds(task, NEW) for task in tasks_of(out / "round-1/data")) / 20 > 0
    assert turnwright.verify(out / "round-1/data")["passed"] == 20


def test_it_stays_for_later_rounds_and_never_joins_the_held_out_tasks(taught):
    def added(run):
        return [name for file in run.rglob("*.yaml") for name in read_profile(file).workflows if name in WRITES]

    runs = {run.parent.relative_to(taught[0]).as_posix(): added(run.parent) for run in taught[0].rglob("manifest.json")}
    assert {name for name in runs if runs[name] == [NEW[1]]} == {"round-1/data", "round-2/probe", "round-2/data"}
    assert runs["validation"] == runs["test"] == runs["round-1/probe"] == []


def test_the_teacher_reads_the_wrong_turn_and_the_right_one_and_no_held_out_user(taught):
    out, _, asked = taught
    for question in asked[0], asked[-1]:  # for jobs, and for advice
        assert "X9999999" in question and "Now call renew_loan with" in question
    users = {task.actor for name in ("validation", "test") for task in tasks_of(out / name) if task.actor}
    assert users and not any(user in asked[0] + asked[-1] for user in users)
    assert any(task.actor in asked[0] for task in tasks_of(out / "round-1/probe") if task.actor)
    with pytest.raises(ValueError, match="held-out"):
        failed_requests(read_result(out / "validation/evals/round-0.json", Evaluation))


def test_the_domain_in_which_hints_help_gets_more_of_the_data_and_not_of_the_probe(taught):
    out, result, _ = taught
    library, lamps = result["rounds"][0]["domains"]
    assert library["reward"] < library["hinted"] == lamps["reward"] == 1 and library["share"] > 0.7
    assert result["rounds"][0]["pool"][0]["mended"] == 1
    assert sum(task.domain == "library" for task in tasks_of(out / "round-1/data")) == round(20 * library["share"])
    assert sum(task.domain == "library" for task in tasks_of(out / "round-2/probe")) == 10


def test_advice_that_clearly_helps_on_validation_is_kept_and_tested(taught):
    out, result, _ = taught
    advice = result["advice"]
    assert advice["kept"] and advice["before"] < advice["after"] == 1 and advice["test"]["actions^1"] > 0
    assert (out / "advice.txt").read_text() == "Copy every id exactly.\n"
    page = (out / "report.html").read_text()
    for shown in ("Copy every id", NEW[1], "ZeroDivisionError", "Won back by hints", "Usual share"):
        assert shown in page


def test_advice_that_does_not_help_is_dropped(tmp_path):
    student = weak_model(tmp_path / "student", FLAWS)
    own = {"model": weak_model(tmp_path / "teacher"), "student": student, "out": tmp_path / "out", "rounds": 1}
    with patch.object(train, "train", learning_from(99)):
        result = evolve("library", **SMALL | own | {"n": 1, "probe": 4, "validation": 2, "hinted_probe": False})
    assert result["advice"]["text"] and not result["advice"]["kept"] and result["rounds"][0]["hint_gap"] is None
    assert not (tmp_path / "out/advice.txt").exists() and not (tmp_path / "out/test").exists()


def test_advice_must_be_short_and_name_no_record(taught):
    failed = failed_requests(read_result(taught[0] / "round-1/probe/evals/round-0.json", Evaluation))
    email = json.loads(next(c for m in failed[0].failure.messages for c in m.tool_calls).function.arguments)["email"]
    assert _checked("Call list_loans first.", failed)
    for text, message in [(f"Know {email}.", "It names"), ("Do. " * 600, "2,400 characters")]:
        with pytest.raises(Unusable, match=message):
            _checked(text, failed)
