"""One group, worked by hand with a discount of one half.

         rewards     total   returns      states
first    0, 1        1       1/2, 1       s, a      solved
second   1/2, -1/2   0       1/4, -1/2    s, a
third    -1          -1      -1           s

The totals have mean 0 and deviation sqrt(2/3), so their scores are E, 0 and -E, with E = 1.2247.
"""

from dataclasses import replace
from typing import get_args

import pytest

from turnwright.schemas.training_settings import Advantage
from turnwright.training.on_policy.advantages import ADVANTAGES, ScoredEpisode, TurnUse, has_signal

GROUP = [
    ScoredEpisode((0, 1), ("s", "a"), True),
    ScoredEpisode((0.5, -0.5), ("s", "a"), False),
    ScoredEpisode((-1,), ("s",), False),
]
E = 1.2247
FIRST_TURNS = [(value + 1 / 12) / 0.6562 for value in (0.5, 0.25, -1)]  # mean -1/12, deviation 0.6562
BY_TURN = [[(E + FIRST_TURNS[0]) / 2, (E + 1) / 2], [FIRST_TURNS[1] / 2, -1 / 2], [(-E + FIRST_TURNS[2]) / 2]]
WORKED = {
    "episode": [[E, E], [0, 0], [-E]],
    "leave_one_out": [[1.5, 1.5], [0, 0], [-1.5]],
    # All five returns: mean 0.05, deviation sqrt(0.51).
    "discounted": [[0.6301, 1.3303], [0.2801, -0.7702], [-1.4703]],
    # The second loses its 1/2, so its returns are -1/4, -1/2: mean -0.05, deviation sqrt(0.51).
    "gated": [[0.7702, 1.4703], [-0.2801, -0.6301], [-1.3303]],
    "mixed": BY_TURN,
    "shared_state": BY_TURN,
}


@pytest.mark.parametrize("name", [*WORKED])
def test_the_worked_example(name):
    assert ADVANTAGES[name](GROUP, 0.5) == [pytest.approx(row, abs=1e-3) for row in WORKED[name]]


def test_every_name_has_a_function():
    assert {*ADVANTAGES} == {*get_args(Advantage)}


def test_credit_flows_to_what_was_used_and_blame_only_to_what_was_unplanned():
    planned, stray = TurnUse((), False, True), TurnUse((), False, False)
    # A look-up, a stray read that nothing uses, one that the write does use, and the write.
    won = ScoredEpisode((0, 0, 0, 1), (), True, uses=(planned, stray, stray, TurnUse((0, 2), False, True)))
    # A right look-up, a stray one, and a wrong write that takes a value from each.
    lost = ScoredEpisode((0, 0, -1), (), False, uses=(planned, stray, TurnUse((0, 1), True, False)))
    # The write passes on a quarter to each: weights 5/4, 0, 1/4, 1 with mean 5/8, and 0, 1/4, 1 with mean 5/12.
    assert ADVANTAGES["data_flow"]([won, lost], 0.5) == [
        pytest.approx([2, 0, 0.4, 1.6]),
        pytest.approx([0, -0.6, -2.4]),
    ]
    slow = ScoredEpisode((0, 0.5), (), True, uses=(planned, planned))  # nothing to blame, so all share it
    assert ADVANTAGES["data_flow"]([won, slow], 0.5)[1] == [-1, -1]


def test_a_gain_in_likelihood_tells_episodes_apart_that_failed_alike():
    group = [ScoredEpisode((0, 0, -1), (), False, gains=gains) for gains in [(0.6, 0, 0), (0, 0.2, 0)]]
    # Totals -0.4 and -0.8 score 1 and -1. Returns are 0.35, -0.5, -1 against -0.15, -0.3, -1.
    assert has_signal(group) and not has_signal([group[0], replace(group[0], gains=(0.61, 0, 0))])
    assert ADVANTAGES["likelihood"](group, 0.5) == [pytest.approx([1, 0, 0.5]), pytest.approx([-1, 0, -0.5])]
    close = [replace(group[0], gains=(0.6, 0.001, 0)), replace(group[0], gains=(0.6, -0.001, 0))]
    assert ADVANTAGES["likelihood"](close, 0.5)[0] == pytest.approx([0.015, 0.02, 0.01])  # over 0.05, not 0.001


def test_the_critic_gives_each_turn_its_surprise_and_a_share_of_later_ones():
    group = [ScoredEpisode((0, 1), (), True, values=(0.3, 0.6)), ScoredEpisode((-1, 0), (), False, values=(0.3, 0))]
    # Surprises: 0 + 0.6 / 2 - 0.3 = 0 and 1 - 0.6 = 0.4; then -1.3 and 0. With 1/4 of the next: 0.1, 0.4, -1.3, 0.
    mean, deviation = -0.2, ((0.09 + 0.36 + 1.21 + 0.04) / 4) ** 0.5
    worked = [[(value - mean) / deviation for value in row] for row in ([0.1, 0.4], [-1.3, 0])]
    assert ADVANTAGES["critic"](group, 0.5) == [*map(pytest.approx, worked)]


def test_turns_meet_in_a_state_whenever_they_reach_it():
    group = [ScoredEpisode((0, 0, 1), ("s", "detour", "a"), True), ScoredEpisode((0, 0), ("s", "a"), False)]
    assert ADVANTAGES["shared_state"](group, 1) == [[1, 0.5, 1], [-1, -1]]
    assert ADVANTAGES["mixed"](group, 1) == [[1, 1, 0.5], [-1, -1]]


def test_equal_rewards_or_one_episode_give_no_signal():
    assert has_signal(GROUP)
    assert not has_signal(GROUP[:1])
    assert not has_signal([ScoredEpisode((0.1, 0.2), ("s", "a"), False), ScoredEpisode((0.3,), ("s",), False)])
