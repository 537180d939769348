"""The teacher's term, by hand on stand-in policies, and against plain transformers on tiny models."""

import json
import math
import shutil
from importlib.resources import files

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

from standins.models import calls
from standins.token_models import PlannedPolicy, StandInVllm, plain_logprobs, trained
from turnwright import InputError, TurnwrightError, train
from turnwright.cli import app
from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.network import Network
from turnwright.models.token_sampler import TokenSampler
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.script import planned_move
from turnwright.training.on_policy.episode_trainer import EpisodeTrainer

SMALL = {"precision": "fp32", "general_check": False, "batch_size": 3, "max_tokens": 16, "max_failed_turns": 1}


def after_the_first_calls(number, rollout):
    is_due = number == 0 and not rollout.failed and bool(rollout.episode.now.calls)
    return calls("no_such_tool") if is_due else None


def terms(row):
    return [advantage for advantage, on in zip(row.advantages, row.mask, strict=True) if on]


async def test_a_models_gap_is_added_to_the_reward_and_reaches_unread_prose(tiny, unread, lookup):
    policy = PlannedPolicy(tiny, after_the_first_calls)
    teacher = PlannedPolicy(tiny, scoring=lambda tokens, place: -9999 if tokens[place] % 2 else -0.25)
    played = await policy.played(unread, lookup, teacher=teacher, teacher_weight=0.1, group_size=2)
    assert len(teacher.scored) == 2  # one request a row
    for rollout, row, score in zip(policy.rollouts, played.rows, (-1, 1), strict=True):
        worked = []
        for turn in rollout.turns:
            is_paid = "<tool_call>" in policy.decode(turn.tokens)
            worked += [score * is_paid + 0.1 * (-10 if token % 2 else -0.25 + 0.5) for token in turn.tokens]
        assert terms(row) == pytest.approx(worked)
    assert policy.rollouts[1].episode.messages[-1].content in policy.decode(trained(played.rows[1]))


async def test_distilling_pays_no_reward_and_can_keep_to_the_failure_and_its_recovery(tiny, unread, lookup):
    policy, settings = PlannedPolicy(tiny, after_the_first_calls), {"teacher_turns": "failure"}
    (row,) = (await policy.played(unread, lookup, "distill", policy, max_failed_turns=None, **settings)).rows
    (failed,), turns = policy.rollouts[0].failed, policy.rollouts[0].turns
    assert len(turns) > failed + 3 and {*terms(row)} == {-1 + 0.5}
    assert trained(row) == [token for turn in turns[failed : failed + 3] for token in turn.tokens]


@pytest.mark.parametrize(("hint", "told"), [("finding", "was rejected"), ("plan", "Tell the user")])
async def test_the_student_teaches_itself_through_a_gate_and_never_unread_prose(tiny, unread, lookup, hint, told):
    policy, settings = PlannedPolicy(tiny, after_the_first_calls, scoring=lambda *_: -3.5), {"hint": hint}
    settings |= {"teacher_turns": "all", "max_failed_turns": None, "group_size": 1}
    (row,) = (await policy.played(unread, lookup, "distill", teacher="self", **settings)).rows
    turns = [turn for turn in policy.rollouts[0].turns if "<tool_call>" in policy.decode(turn.tokens)]
    assert trained(row) == [token for turn in turns for token in turn.tokens] and "<hint>" not in policy.decode(row[0])
    assert terms(row) == pytest.approx([2 / (1 + math.exp(2 * 3)) - 1] * len(trained(row)))  # the gap is -3
    assert [[tokens[place] for place in places] for tokens, places in policy.scored] == [one.tokens for one in turns]
    hints = [policy.decode(tokens).split("<hint>")[1:] for tokens, _ in policy.scored]
    assert {*map(len, hints)} == {1} and "Now call" in hints[0][0] and told in hints[1][0]


async def test_the_plan_teaches_the_gold_turn_where_a_group_fails_alike(tiny, unread, lookup):
    policy = PlannedPolicy(tiny, lambda _, rollout: after_the_first_calls(0, rollout))
    played = await policy.played(
        unread, lookup, teacher="plan", teacher_weight=0.3, teacher_turns="failure", max_failed_turns=1
    )
    failed = policy.rollouts[0].turns[-1]
    gold = planned_move(failed.before.now).message()
    assert len(played.rows) == 3
    for row in played.rows:
        assert row.tokens[: row.mask.index(True)] == failed.prompt and {*terms(row)} == {0.3}
        assert policy.decode(trained(row)) == policy.form.renderer.turn(failed.before.messages, gold, [])[1]
        assert all(map(math.isnan, row.logprobs))


@pytest.mark.parametrize(("is_scripted", "is_read"), [(True, False), (False, False), (True, True)])
async def test_the_plan_teaches_its_wording_only_where_no_model_has_a_say(
    tiny, read, unread, lookup, is_scripted, is_read
):
    (policy := PlannedPolicy(tiny)).is_scripted = is_scripted
    played = await policy.played(read if is_read else unread, lookup, "distill", "plan", group_size=1)
    renderer = policy.form.renderer
    for row, (_, written) in zip(played.rows, policy.written, strict=True):
        gold = renderer.encode(text := policy.decode(written))
        assert trained(row) == (gold if "<tool_call>" in text or (is_scripted and not is_read) else gold[:1])


@pytest.mark.parametrize(
    ("given", "defaults"),
    [
        ({}, ("plan", 2, 4, 1)),
        ({"group_size": 6, "branch": "after_failure"}, ("plan", 6, 4, 2)),
        ({"teacher": "none"}, (None, 8, 1, 1)),
        ({"agent_command": "agent"}, (None, 8, 1, 1)),
        ({"teacher_base_url": "http://127.0.0.1:1"}, ("model", 8, 1, 1)),
    ],
)
def test_the_plan_teaches_by_default_where_it_can(given, defaults):
    made = GrpoSettings(model="m", out="o", **given)
    assert (made.teacher_kind, made.group_size, made.teacher_weight, made.max_failed_turns) == defaults


def test_default_grpo_learns_where_every_episode_fails_and_an_earlier_one_stays_untaught(run, tiny, tmp_path):
    settings = {"model": tiny, "out": tmp_path, "general_check": False, "max_tokens": 16, "learning_rate": 0.05}
    record = train("grpo", run, max_steps=6, batch_size=2, **settings)
    taught, rates = ([value for _, value in record["curves"][name]] for name in ("trained_tokens", "learning_rate"))
    assert all(taught) and not any(value for _, value in record["curves"]["actions"])
    assert rates == pytest.approx([0.01, 0.02 * 5 / 6, 0.03 * 4 / 6, 0.04 * 3 / 6, 0.05 * 2 / 6, 0.05 / 6])
    record["settings"] = {key: one for key, one in record["settings"].items() if not key.startswith("teacher")}
    record["settings"] |= {"group_size": 8, "max_failed_turns": None}
    (tmp_path / "training.json").write_text(json.dumps(record))
    record = train("grpo", run, max_steps=7, batch_size=2, **settings)
    assert (record["settings"]["teacher"], record["settings"]["group_size"], record["steps"]) == (None, 8, 7)
    assert "Its teacher" not in (tmp_path / "README.md").read_text()


async def test_the_plan_does_not_teach_a_model_to_stop_thinking(tiny, unread, lookup, tmp_path):
    thinker = shutil.copytree(tiny, tmp_path / "thinker")
    (thinker / "chat_template.jinja").write_text((files("trl") / "chat_templates/qwen3.jinja").read_text())
    policy = PlannedPolicy(str(thinker), after_the_first_calls)
    (row,) = (await policy.played(unread, lookup, "distill", "plan", teacher_turns="failure", max_failed_turns=1)).rows
    assert policy.decode(row.tokens[: row.mask.index(True)]).rstrip().endswith("<think>\n\n</think>")
    assert "think>" not in policy.decode(trained(row))


@pytest.mark.parametrize("is_right", [True, False])
async def test_the_teacher_takes_over_an_unlikely_call_and_is_imitated_if_it_passes(
    tiny, read, unread, lookup, is_right, monkeypatch
):
    def scoring(tokens, place):  # a question mark is as unlikely as the wrong tool, but is only wording
        return -5 if policy.decode(tokens[: place + 1]).endswith(("no_such_tool", "?")) else -0.25

    monkeypatch.setattr(PlannedPolicy, "by_character", False)
    teacher = PlannedPolicy(tiny, lambda *_: None if is_right else calls("nor_this"), scoring=scoring)
    policy = PlannedPolicy(tiny, lambda *given: None if teacher.written else after_the_first_calls(*given))
    for task_set in read, unread:
        policy.rollouts, teacher.written = [], []
        played = await policy.played(task_set, lookup, "distill", teacher, prefix="takeover", group_size=1)
        (rollout,), (row, replaced), ((_, theirs),) = policy.rollouts, played.rows, teacher.written
        assert rollout.is_solved == is_right and "no_such_tool" not in policy.decode(row.tokens)
        imitated = [token for token, term in zip(trained(row), terms(row), strict=True) if term == 1]
        assert imitated == (theirs if task_set.reader else theirs[:1]) * is_right  # its turn is a proposal
        assert "no_such_tool" in policy.decode(trained(replaced)) and {*terms(replaced)} == {-4.5, 0.25}
        assert sum(played.figures["takeovers"]) == 1 and -4.5 in terms(row)


def test_the_engine_gives_the_log_probabilities_of_plain_transformers(tiny):
    plain, tokens = AutoModelForCausalLM.from_pretrained(tiny).requires_grad_(False), [*range(300, 350)]
    limits = EngineLimits(prompt_tokens_per_step=16)
    engine = BatchEngine(Network(AutoModelForCausalLM.from_pretrained(tiny)), (), limits)
    try:
        for places in [1, 16, 17, 30, 49], [24, 25, 40]:  # the second time from the cache
            scoring, writing = engine.score(tokens, places), engine.submit([7], 9, TokenSampler(1), logprobs=True)
            worked = plain_logprobs(plain, tokens)[[place - 1 for place in places]]
            assert scoring.result().logprobs == pytest.approx(worked.tolist(), abs=1e-4)
            worked = plain_logprobs(plain, [7, *writing.result().tokens])
            assert writing.result().logprobs == pytest.approx(worked.tolist(), abs=1e-4)
        assert scoring.result().cached_tokens == 16
    finally:
        engine.close()


def test_distill_follows_the_reverse_kl_from_a_local_teacher_or_a_server(run, tiny, tuned, tmp_path, monkeypatch):
    rows, own = [], EpisodeTrainer._rows
    monkeypatch.setattr(EpisodeTrainer, "_rows", lambda trainer: rows.append(own(trainer)) or rows[-1])
    (tmp_path / "c.json").write_text(json.dumps(SMALL | {"lora_rank": 0, "learning_rate": 0.003, "max_steps": 1}))
    flags = ["--model", tiny, "--out", f"{tmp_path}/local", "--config", f"{tmp_path}/c.json", "--json"]
    local = json.loads(CliRunner().invoke(app, ["train", "distill", str(run), *flags, "--teacher", str(tuned)]).stdout)

    student, teacher = AutoModelForCausalLM.from_pretrained(tiny), AutoModelForCausalLM.from_pretrained(tuned)
    count, divergence = sum(sum(row.mask) for row in rows[0]), 0
    for row in rows[0]:
        ours, theirs = (plain_logprobs(model, row.tokens)[row.mask[1:]] for model in (student, teacher))
        divergence += float((ours - theirs).sum().detach()) / count
        (((ours - theirs).detach().clamp(-10, 10) * ours).sum() / count).backward()
    norm = sum(float(weight.grad.square().sum()) for weight in student.parameters()) ** 0.5
    assert local["sampled_tokens"] == count and local["settings"]["teacher"] == tuned.name
    card = (tmp_path / "local/README.md").read_text()
    assert "on-policy distillation" in card and "unread prose too" in card and str(tuned) not in card

    with StandInVllm(tuned, serves="big") as server:
        settings = {"model": tiny, "out": tmp_path / "served", "config": tmp_path / "c.json"}
        served = train("distill", run, teacher_base_url=server.url, **settings)
        assert served["settings"]["teacher"] == "big" and server.url not in json.dumps(served)
    for curves in local["curves"], served["curves"]:
        assert (curves["teacher_kl"][0][1], curves["grad_norm"][0][1]) == pytest.approx((divergence, norm), rel=1e-3)
    with pytest.raises(InputError, match="another teacher"):
        train("distill", run, teacher=tuned, max_steps=2, **settings)


def test_a_teacher_that_cannot_score_the_students_tokens_is_refused(run, tiny, tmp_path):
    other, settings = shutil.copytree(tiny, tmp_path / "other"), {"model": tiny, "out": tmp_path / "out"}
    AutoTokenizer.from_pretrained(tiny).train_new_from_iterator(["Other words."], 300).save_pretrained(other)
    with pytest.raises(InputError, match=r"another tokenizer.*`train sft`"):
        train("distill", run, teacher=other, **settings)
    with StandInVllm(other, serves="big") as server, pytest.raises(InputError, match="big has another tokenizer"):
        train("grpo", run, teacher_base_url=server.url, **settings)
    with (
        StandInVllm(tiny, serves="big", scores=False) as server,
        pytest.raises(TurnwrightError, match="prompt_logprobs"),
    ):
        train("distill", run, teacher_base_url=server.url, **settings)
    assert not (tmp_path / "out").exists()
