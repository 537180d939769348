"""`generate` with a target, a student, one split or helpful errors. `weak_model` is a stand-in."""

import json
import shutil

import pytest
from typer.testing import CliRunner

import turnwright
from standins.domains import generator, help_desk, scripted
from standins.weak_models import holds, tasks_of, weak_model
from turnwright.cli import app
from turnwright.errors import InputError
from turnwright.models.roles import model_specs
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.training.task_set import RunData
from turnwright.verifiers.replay import replay

FLAW = ["edge", "list_loans > renew_loan.loan_id"]
PLAIN = {"model": "none", "embedding_model": "none", "kinds": ["direct", "lookup", "question"], "requests": {"max": 1}}
PLAIN["splits"] = {"train": 0.7, "validation": 0.1, "test": 0.2}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    turnwright.generate("library", n=36, out=folder / "run", **PLAIN)
    student = weak_model(folder / "student", [FLAW])
    for split in ("train", "test"):
        turnwright.evaluate(folder / "run", model=student, split=split, trials=1, out=folder / f"{split}.json")
    return folder


def test_a_target_gives_new_tasks_on_the_flaw_and_leaves_the_held_out_splits_alone(evaluated, tmp_path):
    turnwright.generate("library", n=36, out=tmp_path, target=evaluated / "train.json", **PLAIN)
    before, after = tasks_of(evaluated / "run"), tasks_of(tmp_path)
    old, new = ([task for task in tasks if task.split == "train" and holds(task, FLAW)] for tasks in (before, after))
    assert len(new) >= 3 * len(old) > 0
    assert len({task.actor for task in new} - {task.actor for task in old}) > 3
    held_out = {task.id for task in before if task.split != "train"}
    assert held_out and {task.id for task in after if task.split != "train"} == held_out
    assert turnwright.verify(tmp_path)["passed"] == 36


def test_an_aimed_run_resumes_with_its_target_wherever_that_is_and_with_no_other(evaluated, tmp_path):
    shutil.copy(evaluated / "train.json", tmp_path / "moved.json")
    (recipe := tmp_path / "recipe.json").write_text(json.dumps(PLAIN | {"domain": "library", "target": "moved.json"}))
    first = turnwright.generate("library", n=3, out=tmp_path / "run", target=evaluated / "train.json", **PLAIN)
    turnwright.generate(recipe, n=6, out=tmp_path / "run")
    turnwright.generate("library", n=6, out=tmp_path / "whole", target=first["recipe"]["target"], **PLAIN)
    assert {task.id for task in tasks_of(tmp_path / "run")} == {task.id for task in tasks_of(tmp_path / "whole")}
    with pytest.raises(InputError, match="aimed at another target"):
        turnwright.generate("library", n=9, out=tmp_path / "run", **PLAIN)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("test.json", "an evaluation of the test split"),
        ("run", "shows nothing to aim at"),
        ("renew_loan", "use the key `must_call_any`"),
        ("run/manifest.json", "is no evaluation result"),
    ],
)
def test_a_target_that_must_not_steer_is_refused(evaluated, tmp_path, target, message):
    command = ["generate", "library", "--model", "none", "--out", str(tmp_path / "run"), "--target", evaluated / target]
    result = CliRunner().invoke(app, [*map(str, command)])
    assert result.exit_code == 2 and message in " ".join(result.stderr.split())
    assert not (tmp_path / "run").exists()


def test_a_target_for_another_domain_or_for_more_than_all_tasks_is_refused(evaluated, tmp_path):
    with pytest.raises(InputError, match="The target is for the domain library"):
        turnwright.generate(help_desk(), out=tmp_path, target=evaluated / "train.json", **PLAIN)
    with pytest.raises(InputError, match="add up to more than 1"):
        turnwright.generate("library", out=tmp_path, target=[{"requests": ["direct"], "share": 0.6}] * 2)


def test_an_aimed_task_keeps_the_structure_and_obeys_the_recipe():
    wanted = {"requests": ["question:list_loans", "followup:renew_loan"], "share": 1}
    sampler = generator("library", target=[wanted], only_split="train", requests={"min": 3}).sampler
    tasks = [sampler.task(index) for index in range(4)]
    assert {(task.kinds[:2], len(task.kinds)) for task in tasks} == {(("question", "followup"), 3)}
    assert all(task.requests[1].steps[-1].tool == "renew_loan" for task in tasks)


def test_a_target_cannot_bring_what_is_held_out_into_training():
    wanted = {"requests": ["lookup:renew_loan"], "share": 1}
    outcomes = scripted("library", 3, target=[wanted], hold_out=["renew_loan"], only_split="train", kinds=["lookup"])
    assert all(outcome.kept and not holds(outcome.task, ["tool", "renew_loan"]) for outcome in outcomes)


def test_one_split_alone_where_families_of_tasks_are_split():
    outcomes = scripted(help_desk(), 4, only_split="test", splits={"train": 1, "test": 1}, kinds=["direct", "lookup"])
    assert [(outcome.index, outcome.split) for outcome in outcomes] == [(index, "test") for index in range(4)]
    with pytest.raises(InputError, match="no share"):
        generator("library", only_split="test", splits={"train": 1})


def test_helpful_errors_say_how_to_fix_a_call_in_training_tasks_only_and_replay():
    source = generator("library")
    outcomes = scripted("library", 12, kinds=["mistake"], helpful_errors=1, splits={"train": 3, "test": 1})
    assert {outcome.split for outcome in outcomes} == {"train", "test"}
    for outcome in outcomes:
        row = outcome.conversation
        errors = [json.loads(m.content) for m in row.messages if m.role == "tool" and '"error"' in m.content]
        assert errors and {"help" in error for error in errors} == {outcome.split == "train"}
        assert replay(source.domain, outcome.task, row) == []
        flipped = outcome.task.model_copy(update={"helpful_errors": outcome.split != "train"})
        assert [finding.check for finding in replay(source.domain, flipped, row)] == ["replay"]


@pytest.mark.parametrize(("has_teacher", "repairer"), [(True, "hinted"), (False, "scripted")])
def test_the_student_plays_first_and_only_its_wrong_turns_are_repaired(tmp_path, has_teacher, repairer):
    student, out = weak_model(tmp_path / "student", [FLAW]), tmp_path / "run"
    own = {"model": weak_model(tmp_path / "teacher") if has_teacher else "none", "user": "scripted"}
    own |= {"target": [{"requests": ["lookup:renew_loan"], "needs": FLAW[1:], "share": 1}], "only_split": "train"}
    manifest = turnwright.generate("library", n=2, out=out, student=student, **PLAIN | own)
    turns = [m for row in RunData(out).rows("trajectories", "train", Trajectory) for m in row.messages if m.train]
    assert {m.author for m in turns if m.content} == {"scripted"}  # there is no reader
    turns = [m for m in turns if m.tool_calls]
    assert {(m.author, "renew_loan" in str(m.tool_calls)) for m in turns} == {("free", False), (repairer, True)}
    pairs = [*RunData(out).rows("preferences", "train", Preference)]
    assert len(pairs) == 2 and all("X9999999" in str(pair.rejected) for pair in pairs)
    assert manifest["models"]["student"] == "./student" and manifest["tokens"]["calls"] > len(turns)


def test_a_students_prose_is_never_paired_with_the_teachers(tmp_path):
    models = {"student": weak_model(tmp_path / "student", noise=1), "model": weak_model(tmp_path / "teacher")}
    own = PLAIN | models | {"user": "scripted", "only_split": "train", "max_scripted_share": 1}
    turnwright.generate("library", n=2, out=tmp_path / "run", **own)
    pairs = [*RunData(tmp_path / "run").rows("preferences", "train", Preference)]
    assert pairs and all(pair.chosen[0].tool_calls for pair in pairs)


def test_the_teachers_key_goes_only_to_the_teachers_servers():
    def key_for(url):
        recipe = turnwright.Recipe(domain="any", base_url="http://127.0.0.1:1", student="s", student_base_url=url)
        return model_specs(recipe.model_copy(update={"api_key_env": "OURS"}), "").student.key_env

    assert (key_for("http://127.0.0.1:1/v1"), key_for("http://127.0.0.1:2")) == ("OURS", None)


def test_a_hinted_evaluation_tells_the_model_each_step_and_says_so(evaluated, tmp_path):
    student = weak_model(tmp_path / "student", [FLAW], hintable=[FLAW])
    result = turnwright.evaluate(evaluated / "run", model=student, split="train", trials=1, hinted=True)
    unaided = json.loads((evaluated / "train.json").read_text())
    assert (result["model"], result["actions^1"]) == ("student with hints", 1) and unaided["actions^1"] < 1
    assert all(one["expected"].startswith("Now call renew_loan") for one in unaided["failures"])
