"""Diagnosis and the pool, on made-up results."""

import random
from types import SimpleNamespace

import pytest

from turnwright.generators.hint_gaps import domain_shares, mended_shares
from turnwright.generators.weaknesses import RequestCase, aim, cases_of, groups, renewed, retest, weaknesses
from turnwright.schemas.recipe import Recipe, Rounds
from turnwright.schemas.results import Outline, TaskResult, Trial


def outline(goal, kind="lookup"):
    return Outline(kind=kind, goal=goal, tools=("login", goal), edges=(f"login > {goal}.user",))


def case(goal, failure=0.0, spread=0.0, kind="lookup"):
    return RequestCase("d", [outline(goal, kind)], failure, spread, ("grounding",) * bool(failure))


def recurring(cases):
    return [(one.sort, one.name) for one in weaknesses(cases) if one.recurring]


def test_the_trait_that_explains_the_failures_is_blamed_and_its_neighbours_are_not():
    cases = [case(goal, kind == "refuse", kind=kind) for goal in "abcd" for kind in ("lookup", "direct", "refuse")] * 2
    assert recurring(cases) == [("kind", "refuse")]
    failures = {(group.sort, group.name): group.failure for group in groups(cases)}
    assert failures["tool", "a"] == failures["edge", "login > a.user"] == 0.3333 and failures["check", "grounding"] == 1


def test_two_weaknesses_are_both_found_and_even_failure_is_seldom_taken_for_one():
    assert {name for _, name in recurring([case(goal, goal in "ab") for goal in "abcdefgh"] * 4)} == {"a", "b"}
    rng = random.Random(0)
    noisy = (
        [case(goal, sum(rng.random() < 0.2 for _ in range(4)) / 4) for goal in "abcdefghij" * 10] for _ in range(20)
    )
    assert sum(bool(recurring(cases)) for cases in noisy) <= 1


def test_only_an_episodes_first_failure_counts_and_spoiled_episodes_do_not():
    def trial(*progress, **others):
        return Trial(passed=False, reward=sum(progress), progress=progress, reached=3, over_called=False, **others)

    trials = (trial(1, 0.5, 0), trial(1, 1, 0.5), trial(0, 0, 0, spoiled_by="server"))
    task = TaskResult(id="t", kinds=("lookup",) * 3, trials=trials, outlines=tuple(map(outline, "abc")))
    cases = cases_of(SimpleNamespace(by_task=[task]))
    assert [(one.failure, one.spread) for one in cases] == [(0, 0.5), (0.5, 0.5), (1, 0.5)]
    assert cases[1].requests == ("lookup:a", "lookup:b")


def test_the_pool_is_bounded_and_keeps_the_tasks_whose_reward_varies_most():
    cases = [RequestCase("d", [outline(f"t{n}")], 0.5, 0.25 + n / 100) for n in range(20)]
    pool, _ = renewed((), cases, Rounds(pool=3))
    assert [one.name for one in pool] == ["lookup:t19", "lookup:t18", "lookup:t17"]
    assert 0 < sum(focus.share for focus in aim(pool, 1)) < 0.31  # three tasks are thin evidence


def test_a_weakness_leaves_when_it_is_mastered_and_not_when_it_was_hardly_tested():
    pool, _ = renewed((), [case(goal, goal in "abc") for goal in "abcdefghijkl"] * 4, Rounds())
    later = [*[case("a")] * 3, *[case("b")] * 2, *[case("c", 0.5)] * 3]
    kept, retired = renewed(pool, later, Rounds(), 2)
    assert [one.name for one in retired] == ["a"]
    assert {(one.name, one.failure, one.since) for one in kept if one.sort == "tool"} == {("b", 1, 1), ("c", 0.5, 1)}
    assert round(sum(focus.share for focus in retest(kept)), 3) == 0.4


def test_a_workflow_is_blamed_where_its_kind_and_tools_are_innocent():
    def made_by(workflow, failure):
        return RequestCase("d", [outline("a").model_copy(update={"workflow": workflow})], failure)

    (found,) = weaknesses([made_by("hard", 1), made_by("easy", 0)] * 6)
    assert (found.sort, [focus.workflow for focus in found.examples]) == ("workflow", ["hard"])


def test_a_kind_that_fails_once_in_each_of_many_domains_is_aimed_at_in_all():
    kinds = ("direct", "lookup", "clarify")
    cases = [RequestCase(name, [outline(name, kind)], kind == "clarify") for name in "abcdef" for kind in kinds]
    cases += [RequestCase("a", [outline("x")], 1)] * 4 + [RequestCase("a", [outline("y")], 0)] * 30
    pool, _ = renewed((), cases, Rounds())
    assert {one.key for one in pool if one.recurring} == {("", "kind", "clarify"), ("a", "tool", "x")}
    for target in aim(pool, 1), retest(pool):
        assert {(focus.domain, focus.requests) for focus in target} >= {("", ("clarify",)), ("a", ("lookup:x",))}
        Recipe(domain="any", target=target)  # whose shares must fit each domain


def played(**rewards):
    """A task's name begins with its domain's."""

    def task(name, reward):
        trial = Trial(passed=reward > 0.9, reward=reward, progress=(reward > 0.9,), reached=1, over_called=False)
        return TaskResult(id=name, domain=name[0], kinds=("lookup",), trials=(trial,), outlines=(outline(name),))

    return SimpleNamespace(by_task=[task(name, reward) for name, reward in rewards.items()])


def test_tasks_count_by_the_share_of_their_lost_reward_that_hints_win_back():
    unaided, hinted = played(a1=0.2, a2=0.2, a3=0.2, a4=0.98), played(a1=0.1, a2=0.6, a3=1, a4=1)
    mended = mended_shares(unaided, hinted)
    assert mended == pytest.approx({"a1": 0, "a2": 0.5, "a3": 1})
    pool, _ = renewed((), cases_of(unaided, mended), Rounds())
    shares = {focus.name: focus.share for focus in aim(pool, 1)}
    assert shares == pytest.approx({"lookup:a3": 0.3 / 1.8, "lookup:a2": 0.1, "lookup:a1": 0.06 / 1.8}, abs=1e-4)


def test_domains_are_shared_out_by_the_gap_and_none_is_starved():
    def of_ten(**rewards):
        return played(**{f"{name}{n}": reward for name, reward in rewards.items() for n in range(10)})

    usual, unaided, hinted = dict.fromkeys("abc", 1 / 3), of_ten(a=0, b=0, c=1), of_ten(a=1, b=0, c=1)

    def shares(probe, mended, aimed_share):
        return [one.share for one in domain_shares(usual, probe, hinted, mended, aimed_share)]

    # What counts of the lost reward is 10, 2 and 0, and each gets 2 more.
    by_gap = [0.4 / 3 + 0.6 * part / 18 for part in (12, 4, 2)]
    assert shares(unaided, mended_shares(unaided, hinted), 0.6) == pytest.approx(by_gap)
    assert shares(unaided, {}, 1) == pytest.approx([12 / 26, 12 / 26, 2 / 26])
    assert shares(unaided, {}, 0) == shares(of_ten(a=1, b=1, c=0.95), {}, 1) == pytest.approx([1 / 3] * 3)
