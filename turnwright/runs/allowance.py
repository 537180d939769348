"""What one command may still spend. Nothing is cut off: once a budget is spent, no conversation starts."""

import time

from turnwright.schemas.recipe import Recipe
from turnwright.schemas.rows import Usage

_TASKS_PER_KEPT = 20  # that the default budget grows by: a run that is getting somewhere goes on
_FIRST_WIDTH = 8


class Allowance:
    def __init__(self, recipe: Recipe, kept_earlier: int = 0) -> None:
        self._budget, self._n = recipe.budget, recipe.n - kept_earlier
        self._began = time.monotonic()
        self._started = self._ended = self._tokens = self._costliest = 0
        self.kept = 0

    def narrowed(self, width: int) -> int:
        """Under a token budget, a run widens only as conversations end and show what they cost."""
        return min(width, _FIRST_WIDTH + self._ended) if self._budget.tokens else width

    def note_start(self) -> None:
        self._started += 1

    def note_end(self, usage: Usage) -> None:
        self._ended += 1
        self._tokens += (tokens := usage.prompt_tokens + usage.completion_tokens)
        self._costliest = max(self._costliest, tokens)

    def spent(self) -> str | None:
        budget = self._budget
        tasks = budget.tasks or 5 * self._n + 50 + _TASKS_PER_KEPT * self.kept
        if self._started >= tasks:
            return f"The budget of {tasks:,} tasks is spent (budget.tasks)."
        if budget.minutes and time.monotonic() - self._began > 60 * budget.minutes:
            return f"The budget of {budget.minutes:g} minutes is spent (budget.minutes)."
        # Short conversations end first, so each that is still running counts as the costliest so far.
        promised = (self._started - self._ended) * self._costliest
        if budget.tokens and self._tokens + promised >= budget.tokens:
            return f"The budget of {budget.tokens:,} tokens is spent (budget.tokens)."
        return None
