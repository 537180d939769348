"""Starting an episode in the middle of its task's stored conversation.

`stored` plays one turn there. The further in, the less the stored turns are like the student's own, so early turns come
up more often. `shrinking` plays to the end, at first from the last turn, and by half-way from the first.
"""

import math
from contextlib import suppress
from random import Random

from turnwright.schemas.rows import Trajectory
from turnwright.simulators.episode import Episode
from turnwright.verifiers.agenda import is_users_turn
from turnwright.verifiers.episode_state import EpisodeState
from turnwright.verifiers.languages import as_checked
from turnwright.verifiers.replay import Diverged, retrace
from turnwright.verifiers.turn_runner import due_mistake

DECAY = 0.8  # of a turn's chance, from one to the next
WHOLE_FROM = 0.5  # of the training


def stored_turn(turns: int, rng: Random) -> int:
    return rng.choices(range(turns), [DECAY**number for number in range(turns)])[0]


def shrinking_turn(turns: int, progress: float) -> int:
    return turns - min(max(math.ceil(turns * progress / WHOLE_FROM), 1), turns)


def stored_starts(opened: Episode, row: Trajectory) -> list[Episode]:
    """The episode before each of the agent's own turns, for as far as the row still replays."""
    starts, row = [], as_checked(row)
    with suppress(Diverged):
        for now in retrace(EpisodeState.opening(opened.now.domain, opened.now.task), row.messages, row.acts):
            if now.faults:
                break
            if not is_users_turn(now) and not due_mistake(now):
                starts.append(opened.fork())
                starts[-1].now = now
    return starts
