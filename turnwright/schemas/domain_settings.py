"""The recipe's settings on domains and tasks: how a domain is read and confined, the mix, and what is sampled.

`synth`, which writes domains, has its settings at the bottom.
"""

from typing import Annotated, Any, Literal, Self, cast, get_args
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SerializerFunctionWrapHandler, field_validator, model_serializer, model_validator

from turnwright.schemas.base import REQUIRED, Kind, Record, Split, setting
from turnwright.schemas.model_settings import Endpoint, ModelName, VariableName, Vllm

NO_HOST = "none"  # as a live API's address: only a run's recording answers


class LiveApi(Record):
    url: str | None = setting(None, "The base URL to call. Without it, nothing is called.")
    key_env: VariableName | dict[str, VariableName] | None = setting(
        None, "The credential's environment variable, or one for each security scheme."
    )
    writes: tuple[str, ...] = setting((), "The tools that may really write, by name or tag.")
    max_bytes: int = setting(2**20, "The most bytes in one response.", ge=1, le=2**26)

    @field_validator("url")
    @classmethod
    def _a_plain_address(cls, value: str | None) -> str | None:
        if value is None or value == NO_HOST:
            return value
        parts = urlsplit(value)
        # The recipe is published with the run, so a credential in the address must go no further.
        if "@" in parts.netloc or "?" in value or "#" in value:
            raise ValueError("leave out any user name, password, query and fragment; `key_env` names the credential")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole address, such as https://staging.example.com/v1")
        return value.rstrip("/")


class SourceSettings(Record):
    include: tuple[str, ...] = setting((), "The source's tools to keep, by name, tag or table. Default: all.")
    real_rows: bool = setting(False, "Use a SQLite file's own rows, and not made-up ones.")
    live: LiveApi = setting(LiveApi(), "Call the real API behind an OpenAPI document.")
    profile: str | None = setting(
        None, "A profile's file, or `none`. Default: the domain's own, or a new one.", min_length=1
    )
    traces: str | None = setting(None, "An imported run, whose workflows and wording the tasks follow.", min_length=1)
    profile_tools: int = setting(40, "The most tools that a new profile covers.", ge=1, le=5000)
    hints: dict[str, JsonValue] = setting({}, "Settings of the domain and its tools, as data.")


# Where a domain's code runs, and its limits.


class Limits(Record):
    seconds: float = setting(30, "The time limit on one call of a tool or rule.", gt=0, le=3600)
    memory_mb: int = setting(1024, "The memory of each container.", ge=64)
    processes: int = setting(128, "The most processes and threads in each container.", ge=8)


class McpServer(Record):
    """An MCP server's state, and what it is started or called with."""

    folder: str | None = setting(None, "The server's state. Each conversation works in a copy of this folder.")
    stateless: bool = setting(False, "The server keeps nothing between calls, except in its folder.")
    env: dict[str, str] = setting({}, "Environment variables for the server's command. `${NAME}` is read from yours.")
    headers: dict[str, str] = setting({}, "HTTP headers for a server at a URL. `${NAME}` is read from the environment.")
    writes: bool = setting(False, "For a server at a URL, also call tools that aren't marked read-only.")
    reset: str | None = setting(None, "A tool that puts the server back in its starting state.")


class Effects(Record):
    """What calls to Python tools and local MCP servers may really do. By default, nothing."""

    network: bool = setting(False, "Let tools reach any host, and local services.")
    files: tuple[Annotated[str, Field(min_length=1)], ...] = setting((), "Files and folders that tools may change.")
    trusted: bool = setting(False, "Run tools even where the system can't confine them.")

    @property
    def allows_anything(self) -> bool:
        return self.network and "/" in self.files


class IsolationSettings(Record):
    effects: Effects = setting(Effects(), "What Python tools and local MCP servers may really do. Default: nothing.")
    mcp: McpServer = setting(McpServer(), "How an MCP server is started or called, and where its state is.")
    sandbox: Literal["none", "docker"] = setting("none", "Where the domain's code runs.")
    image: str = setting("turnwright-sandbox", "The sandbox's local Docker image.", min_length=1)
    limits: Limits = setting(Limits(), "Limits on a tool's time, and on the sandbox's containers.")


# How the tool graph is built.


class GraphSettings(Record):
    embedding_model: ModelName = setting(
        "sentence-transformers/all-MiniLM-L6-v2", "Matches fields to parameters, and finds near-duplicates; or `none`."
    )
    recordings: str | None = setting(
        None, "A file or folder of conversations that the tool graph learns from.", min_length=1
    )


# Which domains a run draws on: one, or several by weight.

MAX_DOMAINS = 200
_REFERENCE = "A bundled name, a folder, a file, file.py:Name or module:Name."


class WeightedDomain(GraphSettings, IsolationSettings, SourceSettings):
    """One domain of a mix. A key that it leaves out has the recipe's value."""

    domain: str = setting(REQUIRED, _REFERENCE, min_length=1)
    weight: float = setting(1, "This domain's weight among the kept conversations.", ge=1e-9, le=1e9)

    @model_validator(mode="before")
    @classmethod
    def _from_a_reference(cls, value: Any) -> Any:
        return {"domain": value} if isinstance(value, str) else value

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # A default that was written out would override the recipe's value when it is read back.
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}


# A task's index fixes its kinds, its split and its persona. If all the domains of a mix began at 0, one with a few rows
# of each would repeat the same few draws. This gap is far from a simple fraction of a turn for each of the sampler's
# strides, where a round million would barely move the first request's kind.
INDEX_GAP = 1_615_525


class MixSettings(Record):
    domain: str = setting("", _REFERENCE)
    domains: tuple[WeightedDomain, ...] = setting(
        (), "Several domains, mixed by weight, in place of `domain`.", max_length=MAX_DOMAINS
    )

    @field_validator("domains", mode="before")
    @classmethod
    def _a_list(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            raise ValueError("give a list, such as [shop, {domain: travel, weight: 2}]")
        return value

    @model_validator(mode="after")
    def _one_or_several(self) -> Self:
        if self.domain and self.domains:
            raise ValueError("Give either 'domain' or 'domains', not both")
        if not self.domain and not self.domains:
            raise ValueError("The key 'domain' is missing")
        return self

    @property
    def shares(self) -> list[float]:
        weights = [entry.weight for entry in self.domains] or [1]
        return [weight / sum(weights) for weight in weights]

    def per_domain(self) -> list[Self]:
        """For each domain, the recipe that would run it alone."""
        return [
            self.model_copy(update={key: getattr(entry, key) for key in entry.model_fields_set - {"weight"}} | _ALONE)
            for entry in self.domains
        ] or [self]


_ALONE: dict[str, Any] = {"domains": ()}


# Which tasks are sampled.

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Span(Record):
    min: int = setting(0, "The fewest.", ge=0, le=100)
    max: int = setting(100, "The most.", ge=0, le=100)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Requests(Span):
    min: int = setting(1, "The fewest requests.", ge=1, le=20)
    max: int = setting(4, "The most requests.", ge=1, le=20)


class Shape(Record):
    """The calls that a task takes."""

    depth: Span = setting(Span(), "The longest chain of calls that each need the one before.")
    width: Span = setting(Span(), "The most calls that can be made at once.")
    writes: Span = setting(Span(), "The task's calls that change or do something.")
    evidence: Span = setting(Span(), "The most reads that one request needs.")


class Focus(Record):
    """A structure that a share of the train split's tasks has, each with its own records and wording."""

    requests: tuple[str, ...] = setting((), "The task's requests, each a kind or `kind:tool`.", max_length=20)
    workflow: str = Field(
        "",
        description="Or a workflow: the profile's, or a real one as the report names it.",
        exclude_if=lambda workflow: not workflow,
    )
    or_nearest: bool = Field(False, description="Other lookups will do.", exclude_if=lambda given: not given)
    needs: tuple[str, ...] = setting((), "Tools and graph edges that the last request must use.")
    share: float = setting(REQUIRED, "The share of training tasks that have this structure.", gt=0, le=1)
    domain: str = setting("", "The name of the domain that it applies to. Default: any.")
    reason: str = setting("", "A note on why it is aimed at.")

    @field_validator("requests")
    @classmethod
    def _known_kinds(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [part for part in value if part.partition(":")[0] not in get_args(Kind)]:
            raise ValueError(f"{unknown[0]!r} starts with no kind; the kinds are {', '.join(get_args(Kind))}")
        return value

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.requests) == bool(self.workflow):
            raise ValueError("give either `requests` or `workflow`")
        return self

    @property
    def name(self) -> str:
        return self.workflow or self.requests[-1]

    @property
    def parts(self) -> list[tuple[Kind, str]]:
        """Each request's kind, and its goal if that matters."""
        return [(cast(Kind, kind), goal) for kind, _, goal in (part.partition(":") for part in self.requests)]

    def shortened(self, length: int) -> Self:
        """Its last requests. A follow-up keeps what it follows."""
        start = max(len(self.requests) - length, 0)
        while start and self.parts[start][0] == "followup":
            start -= 1
        return self.model_copy(update={"requests": self.requests[start:]})


class TaskSettings(Record):
    seed: int = setting(0, "The same seed gives the same tasks, and without a model the same rows.", ge=0, lt=2**63)
    kinds: dict[Kind, Weight] | None = setting(
        None, "Kinds of request, as a list or with weights. Default: all that work."
    )
    requests: Requests = setting(Requests(), "Requests in a task.")
    shape: Shape = setting(Shape(), "Bounds on the calls that a task takes.")
    must_call_any: tuple[str, ...] = setting((), "Tools of which every task calls at least one.")
    distractors: int | None = setting(
        None, "Tools shown beside the needed ones. Default: all of up to 32, or else 12.", ge=0
    )
    hold_out: tuple[str, ...] = setting((), "Kinds, tools or `kind:tool` pairs that only test tasks ask for.")
    exclude: tuple[str | int, ...] = setting(
        (), "Ids of users and records that no task may have or show.", max_length=100_000
    )
    splits: dict[Split, Weight] = setting(
        {"train": 0.9, "validation": 0.05, "test": 0.05}, "The weights of the train, validation and test splits."
    )
    only_split: Split | None = setting(None, "Make only this split's tasks.")
    target: tuple[Focus, ...] = setting(
        (),
        "An evaluation's file or a run with traces, whose gaps to aim at; or structures with shares.",
        max_length=2000,
    )
    helpful_errors: float = setting(
        0, "The share of training tasks in which a failed call says how to fix it.", ge=0, le=1
    )

    @field_validator("target", mode="before", json_schema_input_type=list[Focus] | str)
    @classmethod
    def _already_read(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):  # reading a recipe has turned a file into its aim
            raise ValueError("give an evaluation's file, or a list such as [{requests: [lookup], share: 0.5}]")
        return value

    @field_validator("target")
    @classmethod
    def _shares_fit(cls, value: tuple[Focus, ...]) -> tuple[Focus, ...]:
        for domain in {focus.domain for focus in value}:
            if sum(focus.share for focus in value if focus.domain in ("", domain)) > 1 + 1e-6:
                raise ValueError("the shares add up to more than 1")
        return value

    @field_validator("kinds", mode="before", json_schema_input_type=dict[Kind, Weight] | list[Kind] | str | None)
    @classmethod
    def _kinds_as_weights(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = [name.strip() for name in value.split(",") if name.strip()]
        if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
            value = dict.fromkeys(value, 1.0)
        if isinstance(value, dict) and (unknown := [name for name in value if name not in get_args(Kind)]):
            raise ValueError(f"unknown kind {unknown[0]!r}; the kinds are {', '.join(get_args(Kind))}")
        return value

    @field_validator("kinds", "splits")
    @classmethod
    def _some_weight(cls, value: dict[str, float] | None) -> dict[str, float] | None:
        if value is not None and not any(value.values()):
            raise ValueError("at least one entry needs a weight above 0")
        # One order, so that the order in which they were typed can't change the tasks.
        return value and {name: value[name] for name in get_args(Kind) + get_args(Split) if name in value}


# The settings of `synth`.


class SynthSettings(Record):
    out: str = setting(REQUIRED, "A new or empty folder for the domains.", min_length=1)
    n: int = setting(1, "Domains to accept.", ge=1, le=MAX_DOMAINS)
    vary: bool = setting(False, "Write variants of an existing domain, with no model.")
    record_kinds: int = setting(2, "The most kinds of record that a user has.", ge=1, le=6)
    repairs: int = setting(3, "Further tries at each step.", ge=0, le=20)
    seed: int = setting(0, "The seed for the model's replies, or for the variants.")
    model: str | None = setting(None, "The model that writes the domains. Default: the server's.")
    base_url: tuple[str, ...] | str = setting((), "OpenAI-compatible servers. Default: vLLM on a GPU.")
    api_key_env: str | None = setting(None, "The environment variable with the server's key.")
    endpoint: Endpoint | None = setting(None, "What the model's requests add.")
    temperature: float = setting(0.5, "The sampling temperature.", ge=0, le=2)
    max_tokens: int = setting(8000, "The most tokens in one reply.", ge=16)
    vllm: Vllm = setting(Vllm(), "How vLLM is started, when no server is named.")
    sandbox: Literal["none", "docker"] = setting("none", "With `vary`, `docker` runs the original there.")
    image: str = setting(IsolationSettings().image, "The sandbox's local Docker image.")
    limits: Limits = setting(Limits(), "Limits on a tool's time, and on the sandbox's containers.")
