"""Where a profile applies: beside the graph sampler, in a variant, in the sandbox, and over many runs."""

import inspect
import os
import shutil
from unittest.mock import patch

import pytest
import yaml

import turnwright
from standins.server import StandInServer
from standins.weak_models import learning_from, standing_in, weak_model
from tests.isolation.image import REQUIRED, Unavailable, ensure_image
from tests.profiles import studio as script
from tests.profiles.studio import author, studio
from turnwright.generators.discovery.graph_builder import build_graph
from turnwright.generators.sampler import Sampler
from turnwright.models import roles
from turnwright.profiles.profile_file import profile_text, read_profile
from turnwright.schemas.profile import Profile, Sentence
from turnwright.scratch import clearing_up
from turnwright.simulators.conversation import rehearsal
from turnwright.store.recipe_file import domain_of, read_recipe

RENAME = '''
@domain.tool
def rename_course(db, booking_id: str, course: Literal["Wheel Basics", "Glaze Lab"]) -> dict:
    """Move a booking to another course."""
    db["bookings"][booking_id]["course"] = course
    return db["bookings"][booking_id]
'''
GIFTS_STAY = (
    "def rule(tool, args, user_id):\n    return get('bookings', args['booking_id'])['gift'] and 'It is a gift.'"
)
ONE_A_MEMBER = """
def rule(tool, args, user_id):
    if any(one["{status}"] == "cancelled" for one in rows("bookings", member_id=user_id)):
        return "One was cancelled already."
"""
GIFT_SENTENCE = "A booking marked as a gift can't be cancelled."


def folder_in(parent, more=""):
    (folder := parent / "studio").mkdir()
    source = f"from typing import Literal\n{inspect.getsource(script)}\ndomain = studio()\n{more}"
    (folder / "domain.py").write_text(source)
    return folder


def loaded(source, **settings):
    return domain_of(source, read_recipe(source, settings))


def sampler_with(written, tmp_path, **gift_sentence):
    """The studio with a tool that its profile has no workflow for."""
    profile, folder = read_profile(written[0]), folder_in(tmp_path, RENAME)
    policy = [*profile.policy, Sentence(sentence=GIFT_SENTENCE, tools=("rename_course",), **gift_sentence)]
    (folder / "profile.yaml").write_text(profile_text(profile.model_copy(update={"policy": tuple(policy)})))
    domain = loaded(folder)
    return Sampler(domain, build_graph(domain, "none"), read_recipe(folder, {}))


async def test_a_tool_that_no_workflow_calls_is_drafted_under_the_profiles_rule(written, tmp_path):
    sampler = sampler_with(written, tmp_path, enforced_by="rule", code=GIFTS_STAY)
    bookings, moved, kinds = script.state()["bookings"], [], set()
    for task in map(sampler.task, range(30)):
        assert (await rehearsal(sampler.domain, task)).kept
        for request in task.requests:
            calls = [step for step in request.steps if step.tool == "rename_course" and step.effect == "write"]
            moved += [bookings[step.arguments["booking_id"]] for step in calls]
            kinds |= set() if request.wording else {request.kind}
            if not request.wording and request.kind in ("lookup", "clarify"):  # workflows give those for other tools
                assert calls
    assert len(moved) > 5 and not any(booking["gift"] for booking in moved)
    assert {"question", "parallel"} <= kinds  # which no workflow gives


def test_a_tool_under_a_restriction_that_nothing_enforces_is_not_drafted(written, tmp_path):
    sampler = sampler_with(written, tmp_path, enforced_by="nothing")
    assert any(note.startswith("rename_course is in no task") and GIFT_SENTENCE in note for note in sampler.notes)
    steps = [step for index in range(15) for request in sampler.task(index).requests for step in request.steps]
    assert "rename_course" not in {step.tool for step in steps}


RENEW = """
def want(me):
    title = pick("loans", member_id=me["id"], renewals=0)["title"]
    ask({"title": title}, f"Renew {title}.", f"Please extend {title}.", f"I need {title} for longer.")

def solve(facts, login):
    loan = one([one for one in call("list_loans", member_id=login["member_id"]) if one["title"] == facts["title"]])
    report(f"It is now due on {day(call('renew_loan', loan_id=loan['loan_id'])['due'])}.")
"""


async def test_a_domain_whose_code_holds_its_policy_keeps_every_kind_and_tool(tmp_path):
    tools = {"find_member": {"effect": "login", "login": {"email": "email"}}, "renew_loan": {"does": "renew loans"}}
    profile = Profile(tools=tools, workflows={"renew": {"job": "Renew a loan", "code": RENEW}})
    (tmp_path / "profile.yaml").write_text(profile_text(profile))
    recipes = [read_recipe("library", {"profile": path}) for path in ("none", tmp_path / "profile.yaml")]
    drafted, mixed = (Sampler(d := domain_of("library", one), build_graph(d, "none"), one) for one in recipes)
    assert mixed.weights.keys() == drafted.weights.keys()
    tasks = [mixed.task(index) for index in range(40)]
    requests = [request for task in tasks for request in task.requests]
    assert {step.tool for request in requests for step in request.steps} == {*mixed.domain.tools}
    assert {"followup", "chat"} <= {request.kind for request in requests}
    assert any(request.wording for request in requests)
    rows = [await rehearsal(mixed.domain, task) for task in tasks]
    assert all(row.kept for row in rows)
    assert not any("renew loans for" in (m.content or "") for row in rows for m in row.conversation.messages)


def with_one_a_member(folder, tool="scrap", status="status"):
    rule = Sentence(sentence=GIFT_SENTENCE, enforced_by="rule", tools=(tool,), code=ONE_A_MEMBER.format(status=status))
    (folder / "profile.yaml").write_text(profile_text(Profile(policy=(rule,))))
    return folder


def check_that_the_rule_sees_writes(domain, tool="scrap"):
    world, second = domain.world(), {"booking_ids": ["B1117"], "note": ""}
    before = world.fork()
    assert world.call(tool, {"booking_ids": ["B1107"], "note": ""}).ok
    assert world.broken_rules(tool, second, "M1100") == ["One was cancelled already."]
    assert "cancelled" in [value for _, value in world.fields_read(tool, second, "M1100", "One was cancelled already.")]
    assert not world.broken_rules(tool, second, "M1200")
    assert not before.broken_rules(tool, second, "M1100")


def test_a_rule_reads_a_variants_data_under_its_names(tmp_path):
    edits = {"tools": {"rename": {"scrap": "drop"}}, "fields": {"rename": {"status": "stage"}}}
    (folder := tmp_path / "variant").mkdir()
    (folder / "domain.yaml").write_text(yaml.dump({"name": "kiln", "variant_of": str(folder_in(tmp_path))} | edits))
    check_that_the_rule_sees_writes(loaded(with_one_a_member(folder, "drop", "stage")), "drop")


def test_a_rule_reads_the_sandboxs_data(tmp_path):
    try:
        image = ensure_image(build=REQUIRED in os.environ)
    except Unavailable as reason:
        (pytest.fail if REQUIRED in os.environ else pytest.skip)(str(reason))
    with clearing_up():
        check_that_the_rule_sees_writes(loaded(with_one_a_member(folder_in(tmp_path)), sandbox="docker", image=image))


def test_a_model_writes_a_variants_rule(tmp_path):
    (folder := tmp_path / "variant").mkdir()
    (folder / "domain.yaml").write_text(yaml.dump({"name": "kiln", "variant_of": str(folder_in(tmp_path))}))
    with StandInServer(author) as server:
        assert turnwright.profile(folder, out=folder / "profile.yaml", base_url=server.url)["policy"]["rule"] == 1


def test_a_folders_profile_is_the_default_and_a_run_made_without_it_stays_so(written, tmp_path):
    folder, settings = folder_in(tmp_path), {"model": "none", "embedding_model": "none", "out": tmp_path / "run"}
    settings["hints"] = {"unchecked": script.POLICY.replace("\n", " ").split(". ")}
    turnwright.generate(folder, n=2, profile="none", **settings)
    shutil.copy(written[0], folder / "profile.yaml")
    assert loaded(folder).profile and not loaded(folder, profile="none").profile
    assert turnwright.generate(folder, n=4, **settings)["counts"]["kept"] == 4
    assert not (tmp_path / "run" / "profile.yaml").exists()
    assert turnwright.verify(tmp_path / "run")["passed"] == 4


def teacher(body):
    return author(body) if "describing the API" in body["messages"][0]["content"] else "Hm."


def test_an_evolution_writes_one_for_all_its_runs_and_keeps_it(tmp_path, monkeypatch):
    settings = {"student": weak_model(tmp_path / "student", [["tool", "scrap"]]), "out": tmp_path / "out", "n": 3}
    settings |= {"probe": 3, "validation": 3, "test": 0, "trials": 1, "requests": {"max": 1}, "embedding_model": "none"}
    settings |= {"splits": {"train": 0.6, "validation": 0.4}, "max_scripted_share": 1, "user": "scripted"}
    settings["new_workflows"] = 0
    served = roles._open
    with standing_in(learning_from(4)):
        weak = roles._open
        opened = patch.object(roles, "_open", lambda one, *rest: (served if one.urls else weak)(one, *rest))
        with StandInServer(teacher) as server, opened:
            turnwright.evolve(studio(), rounds=1, base_url=server.url, **settings)
        monkeypatch.setenv("TURNWRIGHT_HOME", str(tmp_path / "elsewhere"))
        assert len(turnwright.evolve(studio(), rounds=2, **settings | {"model": "none"})["rounds"]) == 2
    runs = [manifest.parent for manifest in (tmp_path / "out").rglob("manifest.json")]
    assert len(runs) == 5 and len({(run / "profile.yaml").read_text() for run in runs}) == 1


def test_a_scheduled_run_writes_one_and_the_next_keeps_it(tmp_path, monkeypatch):
    recipe = {
        "domain": str(folder_in(tmp_path)),
        "n": 2,
        "out": str(tmp_path / "run"),
        "max_scripted_share": 1,
        "embedding_model": "none",
    }
    with StandInServer(teacher) as server:
        (tmp_path / "recipe.yaml").write_text(yaml.dump(recipe | {"base_url": server.url}))
        turnwright.schedule(tmp_path / "recipe.yaml", once=True)
    assert read_profile(tmp_path / "run" / "profile.yaml").workflows
    monkeypatch.setenv("TURNWRIGHT_HOME", str(tmp_path / "elsewhere"))
    (tmp_path / "recipe.yaml").write_text(yaml.dump(recipe | {"model": "none"}))
    assert turnwright.schedule(tmp_path / "recipe.yaml", once=True)["manifest"]["counts"]["kept"] == 4
