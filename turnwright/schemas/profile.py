"""A profile: what a domain's records, tools and policy mean, and the jobs that its users bring."""

from typing import Literal, Self

from pydantic import Field

from turnwright.schemas.base import Json, Record, digest
from turnwright.schemas.glossary import Glosses

NO_PROFILE = "none"
DRAFT = "draft"  # as the model of a profile that code wrote
MAX_CODE = 60_000  # characters in one entry

ToolEffect = Literal["read", "login", "write", "act", "handoff", "scratchpad"]
Enforcement = Literal["rule", "tool", "setting", "reader", "information", "unchecked", "nothing"]


class Entry(Record):
    """The stamp hashes what the model was shown and what it wrote, so both a changed API and an edit can be told."""

    code: str = Field(default="", max_length=MAX_CODE)
    stamp: str = ""

    def stamped(self, inputs: Json) -> Self:
        return self.model_copy(update={"stamp": f"{digest(inputs)[:8]}-{self._content}"})

    def is_for(self, inputs: Json) -> bool:
        return self.stamp.startswith(f"{digest(inputs)[:8]}-")

    @property
    def is_owners(self) -> bool:
        """Whether a person wrote or changed it. Such an entry is never rewritten."""
        return not self.stamp.endswith(f"-{self._content}")

    @property
    def _content(self) -> str:
        return digest(self.model_dump(mode="json", exclude={"stamp"}, exclude_defaults=True))[:8]


class RecordsEntry(Entry):
    """`code` defines `records()` and `check()`, for a domain whose records are made up."""

    actor: str = Field(default="", description="The table whose records are the users.")


class ToolEntry(Entry):
    """`code` defines `test(me)` and, for a tool with no implementation, `run(args)`."""

    effect: ToolEffect | None = None
    does: str = Field(default="", description='What it does, as words that can follow "I can\'t".')
    confirm: bool = False
    public: bool = False
    login: dict[str, str] = Field(default={}, description="For a login: the field of the actor behind each parameter.")
    parameters: tuple[str, ...] | None = Field(default=None, description="Those that `run` obeys. Others are hidden.")
    left_out: str = Field(default="", description="Why the agent is not shown this tool.")
    hints: dict[str, Json] = Field(default={}, description="Any other setting of a tool, as in a recipe's hints.")


class Sentence(Entry):
    """One sentence of the policy. `code` defines `rule(tool, args, me)`, where a rule enforces it."""

    sentence: str
    enforced_by: Enforcement
    tools: tuple[str, ...] = ()
    setting: Literal["login", "confirm", "own_records", "one_call", "grounded"] | None = None


class Workflow(Entry):
    """`code` defines `want(me)` and `solve(facts, login)`."""

    job: str
    tools: tuple[str, ...] = ()
    sentence: str = Field(default="", description="The sentence of the policy whose refusals it gives.")


class Profile(Record):
    format: Literal[1] = 1
    domain: str = ""
    model: str = Field(default="", description="The model that wrote it.")
    real_data: bool = Field(default=False, description="Whether that model saw real records, which its code may quote.")
    records: RecordsEntry = RecordsEntry()
    tools: dict[str, ToolEntry] = Field(default={})
    glossary: Glosses = Glosses()
    policy: tuple[Sentence, ...] = ()
    workflows: dict[str, Workflow] = Field(default={})
    dropped: dict[str, str] = Field(default={}, description="Entries that kept failing, each with its last error.")

    def hands_off(self, tool: str) -> bool:
        return tool in self.tools and self.tools[tool].effect == "handoff"

    @property
    def unenforced(self) -> list[str]:
        return [one.sentence for one in self.policy if one.enforced_by in ("reader", "nothing")]
