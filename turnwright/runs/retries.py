"""When an index whose task was rejected gets another, with the same domain and kinds.

That is what keeps the mix: a kind that is rejected more often is tried more often. Patience has to be earned, so a
kind or a domain that never passes costs a few tries an index and no more.
"""

from collections import Counter
from collections.abc import Sequence

from turnwright.schemas.manifest import Counts
from turnwright.schemas.rows import Outcome, Rejected, Trajectory

_LEAST, _MOST = 4, 48
_EARNED = 8  # for each kept conversation of the index's rarest kind
# A repeat suggests that the kind has run dry, and the sampler has tried many actors before it gives no task.
_COSTS = {"duplicate": 4, "near_duplicate": 4, "no_task": 16}
# In a long run some kinds do run dry, and twelve tries at each of their indices would be a third of all the work.
_LONG_RUN, _LONG_RUN_COSTS = 2500, dict.fromkeys(_COSTS, 16)


class Patience:
    """More kept conversations can only raise it, so a retry that it grants early is one that it would grant later."""

    def __init__(self, counts: Counts) -> None:
        self._kinds, self._domains = Counter(counts.kinds), Counter(counts.domains)

    def note_kept(self, conversation: Trajectory) -> None:
        self._kinds.update(conversation.kinds)
        self._domains[conversation.domain] += 1

    def grants_retry(self, tries: Sequence[Outcome]) -> bool:
        last = tries[-1].conversation
        proof = min([self._domains[last.domain], *(self._kinds[kind] for kind in last.kinds)])
        reasons = [each.conversation.reason for each in tries if isinstance(each.conversation, Rejected)]
        costs = _COSTS if tries[-1].index < _LONG_RUN else _LONG_RUN_COSTS
        return sum(costs.get(reason, 1) for reason in reasons) < min(_LEAST + _EARNED * proof, _MOST)
