"""A user's checks, rules and judge, applied to the turns of one conversation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from turnwright.errors import InputError
from turnwright.models.chat import ChatModel
from turnwright.schemas.messages import Message
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.settings.checking import Judge
from turnwright.schemas.verdicts import Finding, Severity
from turnwright.verifiers.own.judge import ask_judge
from turnwright.verifiers.own.loading import OwnCheck, own_checks
from turnwright.verifiers.own.views import View, views_of, with_history
from turnwright.verifiers.situation import Situation

MAX_MESSAGE = 1000


@dataclass(frozen=True)
class Review:
    checks: Sequence[OwnCheck] = ()
    judge: Judge = field(default_factory=Judge)
    model: ChatModel | None = None  # without one, the judge doesn't sit
    answers: Counter[str] = field(default_factory=Counter)  # the judge's, by verdict

    @classmethod
    def of(cls, recipe: Recipe) -> "Review":
        return cls(own_checks(recipe), recipe.judge)

    def judged_by(self, model: ChatModel | None) -> "Review":
        return replace(self, model=model if self.judge.checklist else None)

    @property
    def names(self) -> list[str]:
        items = (f"judge.{name}" for name in self.judge.checklist if self.model)
        return [*(check.name for check in self.checks), *items]

    async def findings(self, messages: Sequence[Message], known: Sequence[Finding], start: int = 0) -> list[Finding]:
        """On the agent's turns from `start` that are marked for training. `known` are the built-in checks' findings."""
        if not self.checks and not self.model:
            return []
        views = views_of(messages)
        turns = {turn: with_history(views, turn) for turn in views if turn >= start and messages[turn].train}
        found = [finding for turn, view in turns.items() for finding in self._checked(turn, view)]
        # A turn that code has failed is not put to the judge, and a turn that the judge passes gains nothing.
        failed = {finding.turn for finding in (*known, *found) if finding.severity == "error"}
        for turn in (turn for turn in turns if turn not in failed and self.model):
            found += await self._judged(turn, turns[turn])
        return found

    async def applied(self, now: Situation, turn: int) -> Situation:
        """The conversation with the findings on its latest agent turn, which an error masks."""
        message, has_failed = (
            now.messages[turn],
            any(one.turn == turn and one.severity == "error" for one in now.findings),
        )
        unmasked = message.model_copy(update={"train": not has_failed})  # an unread turn is masked, and still checked
        if not (found := await self.findings((*now.messages[:turn], unmasked, *now.messages[turn + 1 :]), (), turn)):
            return now
        marked = message.model_copy(update={"train": message.train and all(one.severity != "error" for one in found)})
        messages = (*now.messages[:turn], marked, *now.messages[turn + 1 :])
        return now.but(messages=messages, findings=(*now.findings, *found))

    def _checked(self, turn: int, view: View) -> Iterator[Finding]:
        for check in self.checks:
            try:
                said = dict.fromkeys(check.run(view))
            except InputError as error:
                raise InputError(f"On turn {turn}, the check {check.name} {error}") from None
            yield from (_finding(turn, check.name, check.severity, message) for message in said)

    async def _judged(self, turn: int, view: View) -> list[Finding]:
        assert self.model
        checklist = self.judge.checklist
        answers = await ask_judge(self.model, checklist, view)
        self.answers.update(answer.verdict for answer in answers.values())
        return [
            _finding(turn, f"judge.{name}", self.judge.severity, f'{checklist[name]} No: "{answer.quote}"')
            for name, answer in answers.items()
            if answer.verdict == "no"
        ]


def _finding(turn: int, check: str, severity: Severity, message: str) -> Finding:
    return Finding(turn=turn, check=check, severity=severity, blame="agent", message=message[:MAX_MESSAGE])
