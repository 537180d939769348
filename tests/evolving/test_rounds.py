"""The whole loop, with stand-ins for the student and the trainer."""

import json
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

import turnwright
from standins.episodes import FailingReader, reading_with
from standins.server import StandInServer
from standins.weak_models import LOST_SKILL, holds, learning_from, tasks_of, weak_model
from turnwright.cli import app
from turnwright.errors import InputError
from turnwright.flows import evaluate as evaluating
from turnwright.flows import train
from turnwright.flows.evolve import evolve
from turnwright.schemas.results import Scores
from turnwright.training.evolve_rounds import improves

FLAW = ["tool", "reserve_book"]
SMALL = {"model": "none", "embedding_model": "none", "kinds": ["direct", "lookup", "question"], "n": 12}
SMALL |= {"requests": {"max": 2}, "splits": {"train": 0.6, "validation": 0.2, "test": 0.2}}
SMALL |= {"probe": 16, "validation": 8, "test": 8, "trials": 1, "rounds": 2, "aimed_share": 0.8}


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return weak_model(tmp_path_factory.mktemp("models") / "student", [FLAW])


@pytest.fixture(scope="module")
def evolved(student, tmp_path_factory):
    out, played = tmp_path_factory.mktemp("evolution"), []
    evaluate = evaluating.evaluate
    with patch.object(evaluating, "evaluate", lambda *a, **own: played.append(own["split"]) or evaluate(*a, **own)):
        return out, evolve("library", student=student, out=out, **SMALL), played


def test_a_round_finds_the_flaw_aims_at_it_and_promotes_the_model_that_lost_it(evolved):
    out, result, _ = evolved
    first = result["rounds"][0]
    assert [first["pool"][0][key] for key in ("sort", "name", "recurring", "failure")] == [*FLAW, True, 1]
    data = tasks_of(out / "round-1/data")
    assert first["pool"][0]["in_data"] == round(sum(holds(task, FLAW) for task in data) / 12, 4) > 0.7
    assert first["promoted"] and first["validation"]["actions^1"] == 1 > result["baseline"]["actions^1"]
    assert first["hint_gap"]["reward"] == 0 and first["pool"][0]["mended"] is None  # it can't read a hint
    assert not first["workflows"] and "needs a served teacher" in first["no_workflows"]
    assert result["reader"] is first["validation"]["pass^1"] is None
    assert result["model"] == str(out / "round-1/model") == str((out / "model").resolve())


def test_a_better_model_that_lost_general_skill_is_not_promoted(student, tmp_path):
    with patch.object(train, "train", learning_from(4, LOST_SKILL)):
        result = evolve("library", student=student, out=tmp_path, **SMALL | {"rounds": 1})
    (first,) = result["rounds"]
    assert first["gain"]["actions^1"] > 0 and (first["promoted"], result["model"]) == (False, str(student))
    assert "lost general skill" in (tmp_path / "report.html").read_text()


def test_what_is_mastered_retires_and_a_model_that_is_no_better_is_not_promoted(evolved):
    second = evolved[1]["rounds"][1]
    assert [one["name"] for one in second["retired"]] == ["reserve_book"]
    assert (second["pool"], second["target"], second["promoted"]) == ([], [], False)


def test_the_test_split_is_played_last_and_no_held_out_actor_reaches_a_probe_or_the_data(evolved):
    out, result, played = evolved
    assert played == ["validation", "train", "train", "validation", "train", "validation", "test", "test"]
    assert result["test"]["gain"]["actions^1"] > 0
    actors = {name: {task.actor for task in tasks_of(out / name)} for name in ("validation", "test")}
    steering = [task for run in out.glob("round-*/[pd]*") for task in tasks_of(run)]
    assert len({task.id for task in steering}) == 2 * (16 + 12)
    assert not {task.actor for task in steering} & (actors["validation"] | actors["test"])


def test_the_curriculum_eases_the_first_round_most_and_every_run_replays(evolved):
    out, result, _ = evolved
    assert [one["helpful_errors"] for one in result["rounds"]] == [1, 0.5]
    assert {len(focus["requests"]) for focus in result["rounds"][0]["target"]} == {1}
    assert all(task.helpful_errors for task in tasks_of(out / "round-1/data"))
    assert not any(task.helpful_errors for task in tasks_of(out / "round-1/probe"))
    assert turnwright.verify(out / "round-1/data")["passed"] == 12


def test_an_interrupted_evolution_resumes_to_the_same_result(evolved, student, tmp_path):
    with patch.object(train, "train", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        evolve("library", student=student, out=tmp_path, **SMALL | {"test": 0})
    stopped = json.loads((tmp_path / "evolution.json").read_text())
    assert (stopped["status"], stopped["rounds"][0]["promoted"]) == ("stopped", None)
    assert "unfinished" in (tmp_path / "report.html").read_text()
    with patch("turnwright.flows.generate.generate", side_effect=AssertionError("nothing is generated again")):
        resumed = evolve("library", student=student, out=tmp_path, **SMALL | {"rounds": 1, "test": 0})
    assert (resumed["id"], resumed["status"]) == (stopped["id"], "complete")
    assert resumed["rounds"] == evolved[1]["rounds"][:1]


def test_a_finished_evolution_does_no_work_and_refuses_other_tasks(evolved, student, tmp_path):
    out = shutil.copytree(evolved[0], tmp_path / "moved", symlinks=True)
    recipe = {key: SMALL[key] for key in SMALL if key in turnwright.Recipe.model_fields}
    recipe |= {"domain": "library", "evolve": {key: SMALL[key] for key in SMALL if key not in recipe}}
    (file := tmp_path / "recipe.json").write_text(json.dumps(recipe))
    command = ["evolve", str(file), "--student", student, "--out", str(out)]
    with patch("turnwright.flows.generate.generate", side_effect=AssertionError):
        done, before = CliRunner().invoke(app, [*command, "--json"]), (out / "evolution.json").read_text()
        refused = CliRunner().invoke(app, [*command, "--seed", "1"])
    assert json.loads(done.stdout)["rounds"] == evolved[1]["rounds"] and "not promoted" in " ".join(done.stderr.split())
    assert refused.exit_code == 2 and "seed was 0 and is now 1" in " ".join(refused.stderr.split())
    assert (out / "evolution.json").read_text() == before and student not in before


def test_the_report_shows_the_rounds_and_their_text_stays_text(evolved, tmp_path):
    document = (evolved[0] / "evolution.json").read_text().replace("reserve_book", "<script>x</script>")
    (tmp_path / "evolution.json").write_text(document)
    turnwright.report(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;x" in page and "<script" not in page and "Retired as mastered" in page
    assert 'href="round-1/data/report.html"' in (evolved[0] / "report.html").read_text()
    assert "tool reserve_book" in (evolved[0] / "round-1/data/report.html").read_text()


@pytest.mark.parametrize(("cured_by", "kept"), [("Copy every id", True), ("Other words", False)])
def test_new_coaching_is_kept_only_if_the_teacher_does_better_on_validation(student, tmp_path, cured_by, kept):
    teacher = weak_model(tmp_path / "teacher", [FLAW], cured_by=cured_by)
    own = {"model": teacher, "user": "scripted", "revise_coaching": True, "rounds": 1, "n": 4, "probe": 6, "test": 0}
    with patch.object(train, "train", learning_from(1)):
        result = evolve("library", student=student, out=tmp_path / "out", max_scripted_share=1, **SMALL | own)
    revision, data = result["rounds"][0]["revision"], tmp_path / "out/round-1/data"
    assert revision["kept"] is kept is (revision["after"] > revision["before"])
    manifest = json.loads((data / "manifest.json").read_text())
    assert manifest["recipe"]["coaching"] == ("Copy every id exactly." if kept else "")
    assert (not manifest["counts"]["failed_checks"]) is kept
    assert turnwright.verify(data)["passed"] == 4  # so no system message holds the coaching


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"student": None}, "Name the model to train"),
        ({"out": "s3://bucket/x"}, "on this machine"),
        ({"student_base_url": "http://127.0.0.1:1"}, "leave out `student_base_url`"),
        ({"only_split": "test"}, "sets its own"),
        ({"splits": {"train": 1}}, "a share each"),
        ({"method": "dpo"}, "wrong turns"),
        ({"revise_coaching": True}, "needs a teacher"),
        ({"method": "distill"}, "evolve.train: .*needs a teacher"),
        ({"method": "distill", "student_plays": True}, "distill plays its own episodes"),
        ({"advice": True}, "needs a teacher"),
        ({"train": {"max_step": 3}}, "evolve.train: .* Did you mean 'max_steps'"),
        ({"train": {"out": "x"}}, "sets evolve.train.out itself"),
        ({"rounds": 0}, "evolve.rounds"),
        ({"train": {"reader_model": "x"}}, "sets evolve.train.reader_model itself"),
        ({"student": "."}, "is not a model"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(student, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        evolve("library", **SMALL | {"student": student, "out": tmp_path / "out"} | settings)
    assert not (tmp_path / "out").exists()


def test_the_student_is_not_its_own_reader(student, tmp_path):
    with pytest.raises(InputError, match="reader of its own turns"):
        evolve("library", student=student, reader_model=student, out=tmp_path, **SMALL)


def test_a_folder_that_holds_something_else_is_left_alone(student, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds no evolution"):
        evolve("library", student=student, out=tmp_path, **SMALL)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("passes", "reward", "min_gain", "expected"),
    [(0.01, -1, 0, True), (0, 0.1, 0, True), (0, 0, 0, False), (-0.01, 1, 0, False), (0.02, 1, 0.02, False)],
)
def test_promotion(passes, reward, min_gain, expected):
    gain = Scores(tasks=9, pass_1=passes, pass_k=0, progress=0, reward=reward, over_calling=0, intervals={})
    assert improves(gain.model_copy(update={"actions_1": 1 - 2 * expected}), min_gain) is expected
    assert improves(gain.model_copy(update={"pass_1": None, "actions_1": passes}), min_gain) is expected


TINY = SMALL | {"rounds": 1, "n": 2, "probe": 2, "validation": 2, "test": 0}


def test_a_served_teacher_reads_every_round_if_it_qualifies(student, tmp_path):
    def evolved(name, qualified=True, **settings):
        own = TINY | {"model": None, "base_url": server.url, "agent": "guided", "user": "scripted", "method": "grpo"}
        with reading_with(FailingReader(), qualified):
            return evolve("library", student=student, out=tmp_path / name, **own | settings)

    teacher, learn, trained = weak_model(tmp_path / "teacher"), train.train, []
    with (
        StandInServer(models=[teacher]) as server,
        patch.object(train, "train", lambda *a, **own: trained.append(own["reader_model"]) or learn(*a, **own)),
    ):
        read, unread = evolved("read"), evolved("unread", qualified=False)
        assert (read["reader"]["model"], unread["reader"], trained) == ("teacher", None, [teacher, "none"])
        assert read["rounds"][0]["validation"]["pass^1"] is not None is unread["rounds"][0]["validation"]["pass^1"]
        assert "Promotion goes by pass^1" in (tmp_path / "read/report.html").read_text()
        assert evolved("unread")["reader"] is None
        for name, settings, message in [
            ("read", {"reader_model": "none"}, "the reader was teacher and is now none"),
            ("unread", {"reader_model": teacher}, "the reader was none and is now teacher"),
            ("named", {"reader_model": teacher, "qualified": False}, "doesn't qualify"),
        ]:
            with pytest.raises(InputError, match=message):
                evolved(name, **settings)


def test_an_earlier_releases_evolution_shows_and_goes_on_with_its_best_model_scored_again(evolved, student, tmp_path):
    def as_released(value):
        if isinstance(value, list):
            return [*map(as_released, value)]
        if not isinstance(value, dict):
            return value
        value = {key: as_released(inner) for key, inner in value.items()}
        for new, old in {"actions^1": "pass^1", "actions^k": "pass^k", "acted": "passed"}.items():
            value |= {old: value.pop(new)} if new in value else {}
        return {key: inner for key, inner in value.items() if key not in ("action_tasks", "prose_only", "reader")}

    out = shutil.copytree(evolved[0], tmp_path / "old", symlinks=True)
    for file in [out / "evolution.json", *out.glob("**/evals/*.json")]:
        file.write_text(json.dumps(as_released(json.loads(file.read_text()))))
    page = Path(turnwright.report(out)["file"]).read_text()
    assert "pass^1 on validation" in page and "An earlier release" in page
    third = evolve("library", student=student, out=out, **SMALL | {"rounds": 3, "n": 2, "probe": 2})["rounds"][2]
    assert (third["gain"]["actions^1"], third["gain"]["action_tasks"]) == (0, 8)


def test_a_round_of_dpo_without_a_wrong_turn_is_passed_over(tmp_path):
    own = {
        "method": "dpo",
        "student_plays": True,
        "rounds": 1,
        "n": 1,
        "probe": 1,
        "validation": 1,
        "kinds": ["direct"],
    }
    student = weak_model(tmp_path / "flawless")
    result = evolve("library", student=student, out=tmp_path / "out", **SMALL | own)
    assert (result["status"], result["rounds"][0]["promoted"], result["model"]) == ("complete", False, student)


def test_a_student_with_other_weights_under_one_name_is_refused(evolved, tmp_path):
    other = weak_model(tmp_path / "student", [["kind", "lookup"]])
    with pytest.raises(InputError, match="the student's weights was"):
        evolve("library", student=other, out=shutil.copytree(evolved[0], tmp_path / "out", symlinks=True), **SMALL)
