"""One group, worked by hand with a discount of one half.

         rewards     total   returns      states
first    0, 1        1       1/2, 1       s, a      solved
second   1/2, -1/2   0       1/4, -1/2    s, a
third    -1          -1      -1           s

The totals have mean 0 and deviation sqrt(2/3), so their scores are E, 0 and -E, with E = 1.2247.
"""

from typing import get_args

import pytest

from turnwright.schemas.training_settings import Advantage
from turnwright.training.on_policy.advantages import ADVANTAGES, ScoredEpisode, has_signal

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


@pytest.mark.parametrize("name", get_args(Advantage))
def test_the_worked_example(name):
    assert ADVANTAGES[name](GROUP, 0.5) == [pytest.approx(row, abs=1e-3) for row in WORKED[name]]


def test_turns_meet_in_a_state_whenever_they_reach_it():
    group = [ScoredEpisode((0, 0, 1), ("s", "detour", "a"), True), ScoredEpisode((0, 0), ("s", "a"), False)]
    assert ADVANTAGES["shared_state"](group, 1) == [[1, 0.5, 1], [-1, -1]]
    assert ADVANTAGES["mixed"](group, 1) == [[1, 1, 0.5], [-1, -1]]


def test_equal_rewards_or_one_episode_give_no_signal():
    assert has_signal(GROUP)
    assert not has_signal(GROUP[:1])
    assert not has_signal([ScoredEpisode((0.1, 0.2), ("s", "a"), False), ScoredEpisode((0.3,), ("s",), False)])
