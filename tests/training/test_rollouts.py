"""Groups, forks, hinted retries and prefixes, with a stand-in policy that follows the plan or slips."""

from collections import Counter
from random import Random

import pytest

from standins.models import calls, says
from standins.token_models import PlannedPolicy, trained
from turnwright.models.chat import ContextOverflow, Prompt
from turnwright.models.replies import read_reply
from turnwright.schemas.rows import Trajectory, Usage
from turnwright.schemas.training_settings import SETTINGS, GrpoSettings
from turnwright.training.on_policy.prefixes import shrinking_turn, stored_turn
from turnwright.training.on_policy.prose_mask import outside_prose
from turnwright.training.on_policy.turn_format import parser_for, tools_of
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import StartingModel
from turnwright.verifiers import rewards


@pytest.fixture
def task(unread):
    return next(task for task in unread.tasks if task.kinds == ("mistake",))


def second_turn_of_the_first(turn):
    return lambda number, rollout: turn if (number, len(rollout.turns)) == (0, 1) else None


async def test_sampled_ids_are_kept_and_all_else_is_masked(tiny, read, task):
    policy = PlannedPolicy(tiny, second_turn_of_the_first(calls("no_such_tool")))
    rows, group, renderer = (await policy.played(read, task)).rows, policy.rollouts, policy.form.renderer
    for number, (rollout, row) in enumerate(zip(group, rows, strict=True)):
        assert trained(row) == [token for who, tokens in policy.written if who == number for token in tokens]
        assert [advantage != 0 for advantage in row.advantages] == row.mask == [one == -0.5 for one in row.logprobs]
        transcript = renderer.prompt(rollout.episode.messages, tools_of(rollout.episode))
        assert transcript.startswith(renderer.decode(row.tokens))
        assert renderer.encode(renderer.decode(row.tokens), opening=True) != row.tokens
        assert rollout.scored().total == pytest.approx(rewards.reward(rollout.episode.now))
    (staged,) = group[1].episode.now.staged
    assert staged not in group[1].numbers
    assert [round(min(row.advantages) + max(row.advantages), 3) for row in rows] == [-1.414, 0.707, 0.707]


@pytest.mark.parametrize("is_read", [False, True])
async def test_prose_is_trained_on_only_where_it_was_read(tiny, read, unread, task, is_read):
    policy = PlannedPolicy(tiny, second_turn_of_the_first(calls("no_such_tool").model_copy(update={"content": "Zq!"})))
    played = await policy.played(read if is_read else unread, task)
    (wrong, right, _), solved = (policy.decode(trained(row)) for row in played.rows), policy.rollouts[1]
    assert "no_such_tool" in wrong and "<tool_call>" in right
    assert ("Zq!" in wrong, solved.episode.messages[-1].content in right) == (is_read, is_read)
    assert solved.scored().solved and solved.scored().total == pytest.approx(1)


CALL = '<tool_call>{"name": "find", "arguments": {"city": "Oslo"}}</tool_call>'


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"One moment, naïve 猫.{CALL}", f"{CALL}<|im_end|>"),
        (f"{CALL}Oslo", f"{CALL}<|im_end|>"),
        (f"First{CALL}and then{CALL}done", f"{CALL}{CALL}<|im_end|>"),
        (f"<think>Oslo</think>Oslo{CALL}", f"<think>Oslo</think>{CALL}<|im_end|>"),
        (f"{CALL}Oslo{CALL}", ""),  # it can't be told from an argument, so nothing is trained on
        ("Only prose.", ""),
        ('<tool_call>{"broken', ""),
    ],
)
def test_the_prose_around_calls_is_found_token_by_token(tiny, text, kept):
    renderer = StartingModel(GrpoSettings(model=tiny, out="unused")).renderer
    written = [*(token for character in text for token in renderer.encode(character)), *renderer.stop_tokens]

    def parse(tokens):
        return parser_for(renderer)(tokens, [], [])

    mask = outside_prose(written, read_reply(Prompt([]), parse(written), "stop", Usage()).message, renderer, parse)
    assert renderer.decode([token for token, on in zip(written, mask, strict=True) if on]) == kept


async def test_a_cut_off_turn_is_an_error_that_is_closed_and_ends_nothing(tiny, read, task):
    policy = PlannedPolicy(tiny, second_turn_of_the_first(says("So").model_copy(update={"name": "cut"})))
    row, cut = (await policy.played(read, task, max_tokens=999, max_failed_turns=None)).rows[0], policy.rollouts[0]
    end = len(cut.turns[1].prompt + cut.turns[1].tokens)
    assert ("reply", "agent") in [(fault.check, fault.blame) for fault in cut.episode.now.faults]
    assert row.tokens[end] in policy.form.renderer.stop_tokens and not row.mask[end] and len(cut.turns) > 2


@pytest.mark.parametrize("limit", [1, 2])
async def test_an_episode_is_cut_short_after_its_failed_turns_and_still_counts_against_them(tiny, read, task, limit):
    def slip(number, rollout):
        return calls("no_such_tool", at=len(rollout.turns)) if number == 0 and rollout.turns else None

    played = await (policy := PlannedPolicy(tiny, slip)).played(read, task, max_failed_turns=limit)
    assert len(policy.rollouts[0].turns) == 1 + limit
    assert [one.episode.succeeded for one in policy.rollouts] == [False, True, True]  # the staged mistake isn't theirs
    assert [max(row.advantages) > 0 for row in played.rows] == [False, True, True]


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("grpo", {"branch": "after_failure", "max_failed_turns": 1}, "nowhere to fork"),
        ("grpo", {"agent_command": "agent", "hint_below": 0.5}, "can't be forked.*hint_below"),
        ("grpo", {"agent_command": "agent", "teacher": "self"}, "its own prompts"),
        ("grpo", {"agent_command": "agent", "advantage": "likelihood"}, "its own prompts"),
        ("grpo", {"task_pool": 8, "prefix": "stored"}, "no stored conversation"),
        ("grpo", {"teacher": "big", "prefix": "takeover"}, "needs `train distill`"),
        ("grpo", {"teacher": "big", "temperature": 0.7}, "needs temperature: 1"),
        ("grpo", {"max_staleness": 1, "temperature": 0.7}, "needs temperature: 1"),
        ("grpo", {"teacher": "plan", "teacher_base_url": "http://127.0.0.1:1"}, "on no server"),
        ("grpo", {"teacher": "big", "max_staleness": 1}, "needs it served"),
        ("grpo", {"teacher": "none", "teacher_turns": "all"}, "teacher_turns needs a teacher"),
        ("grpo", {"prefix": "stored", "branch": "random"}, "nowhere to fork"),
        ("grpo", {"hint": "plan"}, "hint needs"),
        ("dpo", {"sft_weight": 0, "right_turns": 2}, "right_turns needs"),
        ("distill", {"teacher": "big", "takeover_below": 0.1}, "needs prefix: takeover"),
        ("distill", {}, "needs a teacher"),
        ("distill", {"teacher": "plan", "prefix": "takeover"}, "a model as the teacher"),
        ("distill", {"teacher": "big", "advantage": "critic"}, "pays no reward"),
        ("distill", {"teacher": "big", "task_pool": 8}, "can't vary"),
    ],
)
def test_settings_that_combine_badly_are_refused(method, settings, message):
    with pytest.raises(ValueError, match=message):
        SETTINGS[method](model="m", out="o", **settings)


async def test_a_spoiled_episode_is_left_out_and_the_equal_rest_dropped(tiny, read, task):
    def slip(number, rollout):
        if number == 0 and rollout.turns:
            raise ContextOverflow("too long")

    played = await PlannedPolicy(tiny, slip).played(read, task)
    assert (played.figures["spoiled"], played.figures["dropped_groups"], played.rows) == ([1, 0, 0], [1], [])


@pytest.mark.parametrize(("branch", "turn"), [("failure", 1), ("after_failure", 2), ("entropy", 2)])
async def test_a_branch_starts_at_its_turn_and_trains_only_on_its_own(tiny, read, task, branch, turn):
    def slip(number, rollout):
        return calls("no_such_tool", by=number) if (number, len(rollout.turns)) in [(0, 1), (3, 0)] else None

    def logprob(number, rollout):  # the surprise of each token decides, and not that of a whole turn
        return -0.51 if (number, len(rollout.turns)) == (0, 2) else -0.5

    policy = PlannedPolicy(tiny, slip, logprob)
    forked = (await policy.played(read, task, branch=branch, max_failed_turns=None)).rows[3:]
    prompt = policy.rollouts[0].turns[turn].prompt
    assert [row.tokens[: row.mask.index(True)] for row in forked] == [prompt] * 3
    assert [max(row.advantages) > 0 for row in forked] == [False, True, True]
    assert policy.rollouts[4].episode.succeeded == (branch == "failure")


@pytest.mark.parametrize(
    ("failing", "below", "hint", "told"),
    [
        (3, 0.1, "finding", "no_such_tool"),
        (2, 0.5, "plan", "Tell the user"),
        (2, 0.3, "plan", None),
        (3, 0, "finding", None),
    ],
)
async def test_a_group_that_mostly_fails_is_sampled_again_with_a_hint(tiny, unread, lookup, failing, below, hint, told):
    def slip(number, rollout):
        is_due = rollout.episode.now.calls
        return calls("no_such_tool") if is_due and (number < failing or number == 3) else None

    policy = PlannedPolicy(tiny, slip)
    played = await policy.played(unread, lookup, hint_below=below, hint=hint, max_failed_turns=1)
    assert len(played.rows) == 3 * (failing < 3) + 3 * bool(told) and len(played.figures["reward"]) == 3
    for row, rollout in zip(played.rows[-3:], policy.rollouts[3:], strict=True) if told else ():
        context = policy.decode(row.tokens[: row.mask.index(True)])
        assert told in context.partition("<hint>")[2] and policy.decode(row.tokens).count("<hint>") == 1
        assert rollout.start.calls and "<hint>" not in str(rollout.episode.messages)
        assert (max(row.advantages) > 0) == rollout.is_solved == (rollout is not policy.rollouts[3])


def test_early_stored_turns_come_up_more_often_and_a_shrinking_prefix_is_gone_half_way():
    drawn = Counter(stored_turn(3, rng) for rng in [Random(0)] * 6100)
    assert [drawn[turn] for turn in range(3)] == pytest.approx([2500, 2000, 1600], rel=0.05)  # 1 : 0.8 : 0.64
    assert [shrinking_turn(4, progress) for progress in (0, 0.1, 0.2, 0.3, 0.4, 0.5, 1)] == [3, 3, 2, 1, 0, 0, 0]


@pytest.mark.parametrize(("prefix", "progress"), [("stored", 0), ("shrinking", 0), ("shrinking", 0.5)])
async def test_an_episode_starts_inside_its_stored_conversation(run, tiny, read, task, prefix, progress):
    row = next(row for row in RunData(run).rows("trajectories", "train", Trajectory) if row.task_id == task.id)
    policy, settings = PlannedPolicy(tiny), {"prefix": prefix, "group_size": 1}
    played = await policy.played(read, task, "distill", policy, {task.id: row}, progress, **settings)
    (rollout,), own = policy.rollouts, sum(message.train for message in row.messages if message.role == "assistant")
    assert rollout.start.messages == row.messages[: len(rollout.start.messages)] and not rollout.failed
    assert len(rollout.turns) == (own if progress else 1) and not played.figures["reward"]
    assert prefix == "stored" or rollout.episode.succeeded
    assert trained(played.rows[0]) == [token for _, tokens in policy.written for token in tokens]
