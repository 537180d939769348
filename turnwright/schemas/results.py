"""What `eval`, the trainers and `evolve` leave behind: evals/NAME.json, training/NAME.json and evolution.json."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import ConfigDict, Field

from turnwright.schemas.base import Json, Kind, Split
from turnwright.schemas.domain_settings import Focus
from turnwright.schemas.manifest import DomainStamp, Section
from turnwright.schemas.messages import Blame, Finding, Message, Severity
from turnwright.schemas.profile import Workflow
from turnwright.schemas.reading import ReaderScore
from turnwright.schemas.tasks import Request, edges_of
from turnwright.schemas.training_settings import Method

EVALS_FOLDER, TRAINING_FOLDER = "evals", "training"
MOST_SPOILED = 0.1  # of the episodes. The lost ones are seldom a fair sample, so beyond this there is no score


class Trial(Section):
    """One episode."""

    passed: bool | None = Field(description="Actions and prose were right. None where there was no reader.")
    acted: bool | None = Field(default=None, description="The state, the calls and their order were right.")
    undecided: bool = Field(default=False, description="The reader failed before the agent did. It is no pass.")
    reward: float
    progress: tuple[float, ...] = Field(description="For each request.")
    reached: int = Field(description="The requests that the user got to make.")
    over_called: bool
    spoiled_by: Blame | None = None
    checks: tuple[str, ...] = Field(default=(), description="Those that the agent's first wrong turn failed.")

    @property
    def is_judged(self) -> bool:
        return not self.spoiled_by and not self.undecided

    @property
    def succeeded(self) -> bool:
        """By the strictest score that it has."""
        return bool(self.acted if self.passed is None else self.passed)


class Outline(Section):
    """A request's structure."""

    kind: Kind
    goal: str = Field(description="The tool that it asks for, if any.")
    tools: tuple[str, ...]
    edges: tuple[str, ...] = Field(description="As `source > target.parameter`.")
    amends: bool = Field(default=False, description="Whether it is the second half of a change of mind.")
    workflow: str = Field(default="", description="The profile's, if one made it.")


class TaskResult(Section):
    id: str
    kinds: tuple[Kind, ...] = Field(description="One for each request.")
    trials: tuple[Trial, ...]
    domain: str = ""
    fingerprint: str = Field(default="", description="Of the task. Other settings give other tasks with the same id.")
    outlines: tuple[Outline, ...] = Field(default=(), description="One for each request.")
    prose_only: tuple[bool, ...] = Field(default=(), description="For each request, whether it needs no call.")


class Scores(Section):
    """Means over tasks, or of each task's difference between two models. None where no task has a value."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    tasks: int = Field(description="Those with an episode that was not spoiled.")
    action_tasks: int | None = Field(default=None, description="Those of them that need a call, which actions^k is of.")
    actions_1: float | None = Field(default=None, alias="actions^1")
    actions_k: float | None = Field(default=None, alias="actions^k")
    pass_1: float | None = Field(alias="pass^1")
    pass_k: float | None = Field(alias="pass^k")
    progress: float | None
    reward: float | None
    over_calling: float | None
    intervals: dict[str, tuple[float, float]] = Field(description="95%, by the name of the score.")

    @property
    def is_earlier(self) -> bool:
        """Whether a release without readers made it. Its pass^k checked prose with lists of phrases."""
        return self.action_tasks is None

    @property
    def measure(self) -> str:
        """The name of the strictest score that it has."""
        return "actions^1" if self.pass_1 is None else "pass^1"

    def rose_clearly(self, name: str) -> bool:
        """Of a paired difference: whether its whole interval is above 0."""
        return self.intervals.get(name, (0, 0))[0] > 0

    def value(self, name: str) -> float | None:
        found: float | None = getattr(self, name.replace("^", "_"))
        return found


class KindScores(Scores):
    """Of the tasks that hold a request of one kind."""

    reached: int = Field(description="Its requests that the user got to make. With no reader, those that need a call.")
    served: int = Field(description="Those that were served without an error.")


class Comparison(Scores):
    """This model less the other, on the tasks that both were scored on."""

    model: str
    kinds: dict[str, Scores]


class CommonFinding(Section):
    check: str
    severity: Severity
    blame: Blame
    episodes: int
    example: str


class Failure(Section):
    task_id: str
    messages: tuple[Message, ...]
    findings: tuple[Finding, ...]
    request: int = Field(default=0, description="The place in the task of the one with the first wrong turn.")
    request_start: int = Field(default=1, description="The message that made that request.")
    expected: str = Field(default="", description="What the plan does in place of that turn, worded as a hint.")


class Evaluation(Scores):
    model: str
    agent_program: str | None = Field(default=None, description="The user's own, if one played the agent.")
    user: str
    reader: ReaderScore | None = None
    split: Split
    k: int
    temperature: float
    finished: datetime
    real_data: bool = Field(default=True, description="Whether its findings and failures may hold real records.")
    episodes: int
    spoiled: dict[Blame, int] = Field(description="Episodes that are left out of the scores.")
    unread: int = Field(description="Episodes with prose that nothing has read.")
    kinds: dict[str, KindScores]
    findings: tuple[CommonFinding, ...]
    against: Comparison | None = None
    failures: tuple[Failure, ...] = Field(description="The first few, or more of the train split.")
    by_task: tuple[TaskResult, ...]

    @property
    def is_spoiled(self) -> bool:
        """Only an earlier release saved such a result."""
        return sum(self.spoiled.values()) > MOST_SPOILED * self.episodes


class DataAudit(Section):
    """What a trainer will see."""

    examples: int = Field(description="Conversations, pairs or tasks.")
    rows: int = Field(description="Token sequences. For GRPO, the opening prompts.")
    tokens: int
    trainable_tokens: int
    lengths: dict[str, int] = Field(description="The median, the 95th percentile and the longest.")
    left_out: dict[str, int] = Field(description="Turns, pairs or tasks, by reason.")
    notes: tuple[str, ...] = ()
    example: tuple[tuple[str, bool], ...] = Field(default=(), description="Text, and whether it is trained on.")


class GeneralScore(Section):
    """Whether each case passed. The cases that count are those of `before`."""

    before: dict[str, bool]
    after: dict[str, bool]
    interval: tuple[float, float] = Field(description="95%, of the paired change.")

    def __str__(self) -> str:
        after = sum(self.after.get(name, False) for name in self.before)
        low, high = (f"{100 * end:+.0f}" for end in self.interval)
        return f"from {sum(self.before.values())} to {after} of {len(self.before)} ({low} to {high} points)"


class GeneralCheck(Section):
    """Tool calling before and after a training, on tools that it never saw."""

    calls: GeneralScore = Field(description="Requests that one call serves.")
    restraint: GeneralScore = Field(description="Requests that no tool on offer fits.")

    @property
    def lost(self) -> bool:
        return min(self.calls.interval[1], self.restraint.interval[1]) < 0

    def __str__(self) -> str:
        restraint = f", and no call where no tool fits {self.restraint}" * bool(self.restraint.before)
        verdict = "The model lost general skill." if self.lost else "That shows no clear loss."
        return f"On tools that it never saw, right calls went {self.calls}{restraint}. {verdict}"


class Role(NamedTuple):
    does: str
    setting: str  # of a recipe, which gives a model this role


OTHER_ROLES = {
    "user": Role("word the user's turns", "user_model"),
    "tool": Role("imagine the tools' results", "tool_model"),
    "reader": Role("read the agent's prose", "reader_model"),
    "conversation": Role("word whole conversations", "one_shot: true, model"),
}


class Training(Section):
    method: Method
    model: str = Field(description="The one that it started from.")
    name: str = Field(description="Of the result's folder.")
    run_id: str
    real_data: bool = Field(default=True, description="Whether the run may hold real records.")
    status: Literal["audited", "running", "stopped", "complete"]
    steps: int = 0
    sampled_tokens: int = 0
    updated: datetime
    fingerprint: str = Field(description="Of the tokens or tasks, which a resumed training must share.")
    settings: dict[str, Json] = Field(description="Without local paths or addresses.")
    audit: DataAudit
    reader: ReaderScore | None = Field(default=None, description="Of the episodes that GRPO played.")
    curves: dict[str, tuple[tuple[int, float], ...]] = Field(default={}, description="Steps and values, by name.")
    general: GeneralCheck | None = Field(default=None, description="None if it was not checked.")


GroupSort = Literal["kind", "tool", "edge", "workflow", "check", "task"]


class Group(Section):
    """The requests that have one kind or workflow, or need one tool or edge. A check's are those that failed it."""

    domain: str = Field(description="Empty for a kind that fails across the domains.")
    sort: GroupSort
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
    mended: float | None = Field(default=None, description="The share of its lost reward that hints won back.")
    since: int = Field(default=1, description="The round that found it.")
    in_data: float | None = Field(default=None, description="The share of the round's new tasks that hold it.")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain, self.sort, self.name


class Revision(Section):
    """A try at better instructions for a model's prompt, and its score on the validation tasks."""

    text: str
    before: float
    after: float
    kept: bool
    measure: str = "pass^1"
    gain: Scores | None = Field(default=None, description="Paired by task.")


class Advice(Revision):
    """For the student."""

    round: int = Field(description="The one whose model it was written for.")
    test: Scores | None = Field(default=None, description="What it adds on the test split, if it was kept.")


class NewWorkflow(Section):
    """One that the teacher wrote from the student's failures."""

    domain: str
    name: str
    mistake: str = Field(description="The teacher's account of what the student lacks.")
    workflow: Workflow
    dropped: str = Field(default="", description="Its last error, if it never passed its tests.")
    in_data: float | None = Field(default=None, description="The share of the round's new tasks that hold it.")


class DomainShare(Section):
    """One domain of a mix: its probe tasks, and its share of the round's new tasks."""

    domain: str
    tasks: int
    reward: float | None
    hinted: float | None = Field(description="The reward with hints.")
    usual: float
    share: float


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
    hint_gap: Scores | None = Field(default=None, description="The probe with hints less that without, paired by task.")
    domains: tuple[DomainShare, ...] = ()
    workflows: tuple[NewWorkflow, ...] = ()
    no_workflows: str = Field(default="", description="Why none was written, if any was asked for.")
    conversations: int | None = None
    validation: Scores | None = None
    gain: Scores | None = Field(default=None, description="Over the model that it was trained from, paired by task.")
    general: GeneralCheck | None = Field(default=None, description="From the student as it came.")
    promoted: bool | None = None

    @property
    def aimed(self) -> float:
        """The share of new tasks that is aimed."""
        shares = {one.domain: one.share for one in self.domains}
        even = 1 / max(len({focus.domain for focus in self.target if focus.domain}), 1)
        return sum(focus.share * (shares.get(focus.domain, even) if focus.domain else 1) for focus in self.target)


class FinalScores(Section):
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
    test: FinalScores | None = None
    advice: Advice | None = None

    @property
    def measures(self) -> list[str]:
        """The scores that its rounds have."""
        scored = [one for one in (self.baseline, *(one.validation for one in self.rounds)) if one]
        return [name for name in ("actions^1", "pass^1") if any(one.value(name) is not None for one in scored)]

    @property
    def best(self) -> int:
        """The last round that was promoted, or 0 for the student as it came."""
        return max((one.number for one in self.rounds if one.promoted), default=0)


def outlines(requests: Sequence[Request]) -> list[Outline]:
    tools = {step.id: step.tool for request in requests for step in request.steps}
    return [
        Outline(
            kind=request.kind,
            goal=tools[request.goals[0].step] if request.goals else "",
            tools=tuple(dict.fromkeys(step.tool for step in request.steps)),
            edges=tuple(dict.fromkeys(edges)),
            amends=request.amends,
            workflow=request.wording.workflow if request.wording else "",
        )
        for request, edges in zip(requests, edges_of(requests), strict=True)
    ]


Estimate = tuple[float, float, float]  # a value, and the ends of its 95% interval


class SuiteScores(Section):
    size: int  # the cases that the suite has, played or not
    spoiled: int
    passed: Estimate | None
    change: Estimate | None = None  # from the other model, paired by case
    failures: dict[str, int]
    by_case: dict[str, float]


class BenchmarkScores(Section):
    benchmark: str
    version: str
    model: str
    user: str | None
    judge: str | None
    against: str | None
    k: int
    temperature: float
    finished: datetime
    suites: dict[str, SuiteScores]
