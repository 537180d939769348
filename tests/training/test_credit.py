"""What the advantages are made from, on real episodes, and the pool of tasks."""

import math

import pytest

from standins.models import calls
from standins.token_models import PlannedPolicy
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.training.on_policy.critic import Critic, features_of
from turnwright.training.on_policy.data_flow import turn_uses
from turnwright.training.on_policy.gold_likelihood import likelihood_gains
from turnwright.training.on_policy.task_pool import Drawn, TaskPool, Variants, structure_of, tasks_at
from turnwright.training.task_set import RunData


def turn_of(rollout, tool):
    """The number of its last turn that calls the tool."""
    turns = [rollout.episode.messages[len(turn.before.messages)] for turn in rollout.turns]
    return max(at for at, turn in enumerate(turns) if tool in [call.function.name for call in turn.tool_calls])


async def test_a_write_uses_the_turns_that_its_arguments_came_from(tiny, read, lookup):
    *reads, write = lookup.requests[0].steps
    source = next(binding for binding in reversed(write.bindings) if binding.source.step)
    found = next(step for step in reads if step.id == source.source.step)

    def slip(number, rollout):
        is_due = number == 1 and found.tool in [call.name for call in rollout.episode.now.calls]
        return calls("no_such_tool", key=write.arguments[source.path[0]]) if is_due else None

    await (policy := PlannedPolicy(tiny, slip)).played(read, lookup, advantage="data_flow", max_failed_turns=1)
    right, wrong, _ = policy.rollouts
    uses, written = turn_uses(right), turn_of(right, write.tool)
    # It asks who the user is, looks them and the book up, proposes, writes and reports.
    assert written == 3 and [use.sources for use in uses] == [(), (0,), (), (1, 2), (3,)]
    assert all(use.planned and not use.failed for use in uses)
    assert turn_uses(wrong)[-1] == ((turn_of(wrong, found.tool),), True, False)


async def test_a_turn_gains_the_rise_in_the_likelihood_of_the_goals_call(tiny, unread, lookup):
    *reads, write = lookup.requests[0].steps

    def scoring(tokens, place):  # sure of the call once it has made the last look-up
        return -0.1 if f'{{"name": "{reads[-1].tool}", "arguments"' in policy.decode(tokens[:place]) else -2.0

    await (policy := PlannedPolicy(tiny, scoring=scoring)).played(unread, lookup)
    gains, rollout = await likelihood_gains(policy.rollouts, policy.form, policy), policy.rollouts[0]
    worked = [0.0] * len(rollout.turns)
    worked[turn_of(rollout, reads[-1].tool)] = math.exp(-0.1) - math.exp(-2)
    assert gains == [pytest.approx(worked)] * 3
    assert len(policy.scored) == turn_of(rollout, write.tool) + 1  # each context once, up to the write's
    for tokens, places in policy.scored:
        gold = policy.decode([tokens[place] for place in places])
        assert gold.startswith("<tool_call>") and all(str(one) in gold for one in (write.tool, *write.arguments))


def test_the_critic_removes_a_tenth_of_its_error_with_each_turn():
    (critic := Critic()).learn([(("a", "b"), 1.0)] * 2)
    assert (critic.value(("a", "b")), critic.value(("a", "c"))) == pytest.approx((0.19, 0.095))


async def test_the_critic_learns_what_the_plan_and_the_checks_foretell(tiny, unread, lookup):
    policy = PlannedPolicy(tiny, lambda number, one: calls("no_such_tool") if number + len(one.turns) == 0 else None)
    played = await policy.played(unread, lookup, advantage="critic", discount=1, max_failed_turns=None)
    policy.player.critic.learn(played.returns * 300)
    flawed, sound = (policy.player.critic.value(features_of(one.turns[-1].before.now)) for one in policy.rollouts[:2])
    assert (flawed, sound) == pytest.approx([one.scored().rewards[-1] for one in policy.rollouts[:2]], abs=0.1)
    assert sound > flawed + 0.4


def test_each_epoch_plays_every_task_once():
    settings = GrpoSettings(model="m", out="o", batch_size=2)
    played = [task for step in range(5) for task in tasks_at(step, [*"abcde"], settings)]
    assert sorted(played[:5]) == sorted(played[5:]) == [*"abcde"]


async def test_the_pool_keeps_what_varies_most_and_plays_new_variants_from_the_train_split(run, unread):
    data, settings = RunData(run), GrpoSettings(model="m", out="o", batch_size=4, task_pool=2)
    pool = TaskPool(unread.tasks, settings, Variants(data, unread.domains, 0))
    assert pool.draw(0) == [*map(Drawn, tasks_at(0, unread.tasks, settings))]
    (a, one), (b, other), (_, third), *_ = {structure_of(task): task for task in unread.tasks}.items()
    pool.update([*map(Drawn, (one, one, other, third))], [0.6, 0.4, 0.3, 0.2])
    assert [(member.focus, member.spread) for member in pool.members] == [(a, 0.5), (b, 0.3)]
    held_out = {task.actor for split in ("validation", "test") for task in data.task_set(split, None).tasks}
    variants = [one for step in range(1, 4) for one in pool.draw(step) if one.parent]
    assert len({task.id for task, _ in variants} - {task.id for task in unread.tasks}) == 9
    for task, parent in variants:
        assert structure_of(task).requests == parent.requests
        assert task.split == "train" and task.actor not in held_out and await unread.is_solvable(task)
    assert pool.draw(1)[:3] == variants[:3]
    pool.update([Drawn(one, a)], [0])
    assert [(member.focus, member.spread) for member in pool.members] == [(b, 0.3), (a, 0.25)]
    for _ in range(4):  # it is mastered, and leaves
        pool.update([Drawn(one, a)], [0])
    assert [member.focus for member in pool.members] == [b]
