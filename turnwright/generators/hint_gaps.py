"""How much of the reward that a model loses a hint wins back, and the domains' shares that follow from it.

A task that is passed unaided has nothing to teach, and one that is failed even with the plan's steps in view is out of
reach for now. So tasks and domains count by the gap between the two rewards. A model too weak to read a hint shows no
gap anywhere, and then the lost reward counts instead.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from turnwright.schemas.results import DomainShare, Evaluation, TaskResult

UNMENDED = 0.2  # what lost reward counts for where no hint wins it back, since gold turns may still teach it
PRIOR = 2.0  # lost reward, added to each domain's own and to what its size predicts, so that a few tasks move little


def mended_shares(unaided: Evaluation, hinted: Evaluation) -> dict[str, float]:
    """By the id of each failed task: the gap, as a share of the reward that it lost."""
    rewards = _rewards(hinted.by_task)
    return {
        task.id: min(max(1 + (rewards[task.id] - 1) / lost, 0), 1)
        for task in unaided.by_task
        if task.id in rewards and (lost := _lost(task))
    }


def worth(mended: float | None) -> float:
    return 1 if mended is None else UNMENDED + (1 - UNMENDED) * mended


def domain_shares(
    usual: Mapping[str, float],
    unaided: Evaluation,
    hinted: Evaluation | None,
    mended: Mapping[str, float],
    aimed_share: float,
) -> list[DomainShare]:
    """Every domain keeps the part of its usual share that is not aimed."""
    needs = {task.id: _lost(task) * worth(mended.get(task.id)) for task in unaided.by_task}
    tasks = {name: [task for task in unaided.by_task if task.domain == name] for name in usual}
    mean = fmean(needs.values())
    weights = {
        name: usual[name] * (sum(needs[task.id] for task in own) + PRIOR) / (mean * len(own) + PRIOR)
        for name, own in tasks.items()
    }
    return [
        DomainShare(
            domain=name,
            tasks=len(own),
            reward=_mean_reward(own),
            hinted=_mean_reward([task for task in hinted.by_task if task.domain == name]) if hinted else None,
            usual=usual[name],
            share=(1 - aimed_share) * usual[name] + aimed_share * weights[name] / sum(weights.values()),
        )
        for name, own in tasks.items()
    ]


def _rewards(tasks: Sequence[TaskResult]) -> dict[str, float]:
    judged = {task.id: [trial.reward for trial in task.trials if trial.is_judged] for task in tasks}
    return {name: fmean(rewards) for name, rewards in judged.items() if rewards}


def _mean_reward(tasks: Sequence[TaskResult]) -> float | None:
    return round(fmean(rewards.values()), 4) if (rewards := _rewards(tasks)) else None


def _lost(task: TaskResult) -> float:
    """Waste alone is no failure."""
    has_failed = any(trial.is_judged and not trial.succeeded for trial in task.trials)
    return max(1 - _rewards([task])[task.id], 0) if has_failed else 0
