"""evolution.json: what each round of `evolve` found, aimed at and gained."""

from typing import Literal

from pydantic import Field

from turnwright.schemas.base import Json
from turnwright.schemas.manifest import DomainStamp, Section
from turnwright.schemas.reading import ReaderScore
from turnwright.schemas.results import Scores
from turnwright.schemas.settings.tasks import Focus

Sort = Literal["kind", "tool", "edge", "check", "task"]


class Group(Section):
    """The requests that have one kind, or need one tool or edge. A check's are those that failed it."""

    domain: str
    sort: Sort
    name: str
    requests: int
    failure: float = Field(description="The mean over them of the share of episodes that failed.")


class Weakness(Group):
    """A member of the pool."""

    recurring: bool = Field(description="Whether it fails clearly more often than the other requests.")
    priority: float
    spread: float = Field(description="The standard deviation of the reward within a task, averaged over its tasks.")
    checks: tuple[str, ...] = Field(description="Those that it fails most.")
    examples: tuple[Focus, ...] = Field(description="The structures that failed.")
    since: int = Field(default=1, description="The round that found it.")
    in_data: float | None = Field(default=None, description="The share of the round's new tasks that hold it.")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain, self.sort, self.name


class Revision(Section):
    """A try at better coaching for the teacher, and its score on the validation tasks."""

    text: str
    before: float
    after: float
    kept: bool
    measure: str = "pass^1"


class Round(Section):
    """Written once its aim is known, and again with each later step."""

    number: int
    probe: Scores
    groups: tuple[Group, ...] = Field(description="The worst of each sort.")
    pool: tuple[Weakness, ...]
    retired: tuple[Weakness, ...] = Field(description="Mastered in this round's probe.")
    target: tuple[Focus, ...]
    helpful_errors: float
    revision: Revision | None = None
    conversations: int | None = None
    validation: Scores | None = None
    gain: Scores | None = Field(default=None, description="Over the model that it was trained from, paired by task.")
    promoted: bool | None = None

    @property
    def aimed(self) -> float:
        """The share of new tasks that is aimed, averaged over the domains that have a target."""
        return sum(focus.share for focus in self.target) / max(len({focus.domain for focus in self.target}), 1)


class Verdict(Section):
    """The test split, which is played when the rounds are over."""

    first: Scores
    last: Scores
    gain: Scores


class Evolution(Section):
    id: str
    status: Literal["running", "complete", "stopped"] = "running"
    reason: str | None = None
    domain: DomainStamp
    student: str
    reader: ReaderScore | None = Field(default=None, description="Of the student's turns, in every round.")
    settings: dict[str, Json] = Field(description="The latest, without local paths.")
    baseline: Scores | None = Field(default=None, description="The student on the validation tasks.")
    rounds: tuple[Round, ...] = ()
    test: Verdict | None = None

    @property
    def measures(self) -> list[str]:
        """The scores that its rounds have."""
        scored = [one for one in (self.baseline, *(one.validation for one in self.rounds)) if one]
        return [name for name in ("actions^1", "pass^1") if any(one.value(name) is not None for one in scored)]

    @property
    def best(self) -> int:
        """The last round that was promoted, or 0 for the student as it came."""
        return max((one.number for one in self.rounds if one.promoted), default=0)
