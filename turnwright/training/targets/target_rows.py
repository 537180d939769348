"""A run's conversations as rows for one target of SFT."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import chain
from typing import NamedTuple

from turnwright.interrupts import stop_if_asked
from turnwright.schemas.base import Split
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import Target
from turnwright.store.cleaned_copy import is_cleaned_copy
from turnwright.store.recipe_file import Source
from turnwright.training.targets.exchange import StoredConversation
from turnwright.training.targets.reader_rows import reader_rows
from turnwright.training.targets.tool_rows import tool_rows
from turnwright.training.targets.wording_rows import conversation_rows, user_rows
from turnwright.training.task_set import RunData
from turnwright.verifiers.replay import Diverged


class Lesson(NamedTuple):
    rows_of: Callable[[StoredConversation], AsyncIterator[Trajectory]]
    needs: str


_ADVICE = "Generate with a model and a reader"
LESSONS: dict[Target, Lesson] = {
    "user": Lesson(user_rows, f"user's turn that a model worded from a task. {_ADVICE}"),
    "conversation": Lesson(conversation_rows, f"turn that a model worded from a task. {_ADVICE}"),
    "reader": Lesson(reader_rows, f"prose that a model read. {_ADVICE}"),
    "tool": Lesson(tool_rows, "call that succeeded with a JSON object or list"),
}


def target_rows(
    target: Target, data: RunData, split: Split, domain: Source | None, left_out: Counter[str]
) -> Iterator[Trajectory]:
    """No row comes twice. Conversations that can't be used are counted in `left_out`."""
    if target == "agent":
        yield from data.rows("trajectories", split, Trajectory)
        return
    seen = set()
    for stored in _stored(data, split, domain, left_out):
        stop_if_asked()
        try:
            rows = asyncio.run(_listed(LESSONS[target].rows_of(stored)))
        except Diverged:
            left_out["conversations that no longer replay"] += 1
            continue
        for row in rows:
            if (key := row.content_digest()) not in seen:
                seen.add(key)
                yield row


def _stored(data: RunData, split: Split, domain: Source | None, left_out: Counter[str]) -> Iterator[StoredConversation]:
    rows = data.rows("trajectories", split, Trajectory)
    if is_cleaned_copy(data.manifest):
        yield from map(StoredConversation, rows)
    elif first := next(rows, None):  # an empty split has no task set
        task_set, pairs = data.task_set(split, domain), defaultdict(list)
        tasks = {task.id: task for task in task_set.tasks}
        for pair in data.rows("preferences", split, Preference):
            pairs[pair.task_id].append(pair)
        for row in chain([first], rows):
            if task := tasks.get(row.task_id):
                yield StoredConversation(row, task_set.domains[task.domain], task, pairs[task.id])
            else:
                left_out["conversations that no longer replay"] += 1


async def _listed(rows: AsyncIterator[Trajectory]) -> list[Trajectory]:
    return [row async for row in rows]
