"""Which tasks are sampled."""

from typing import Annotated, Any, Self, cast, get_args

from pydantic import Field, field_validator, model_validator

from turnwright.schemas.base import Kind, Record, Split

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Span(Record):
    min: int = Field(default=0, ge=0, le=100)
    max: int = Field(default=100, ge=0, le=100)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Requests(Span):
    min: int = Field(default=1, ge=1, le=20)
    max: int = Field(default=4, ge=1, le=20)


class Shape(Record):
    """The calls that a task takes."""

    depth: Span = Field(default=Span(), description="The longest chain of calls that each need the one before.")
    width: Span = Field(default=Span(), description="The most calls that can be made at once.")
    writes: Span = Field(default=Span(), description="Calls that change or do something.")
    evidence: Span = Field(default=Span(), description="The most reads that one request needs.")


class Focus(Record):
    """A structure that a share of the train split's tasks has, each with its own records and wording."""

    requests: tuple[str, ...] = Field(min_length=1, max_length=20, description="Each a kind, or kind:tool.")
    needs: tuple[str, ...] = Field(default=(), description="Tools and edges that the last request must use.")
    share: float = Field(gt=0, le=1)
    domain: str = Field(default="", description="The name of the one that it is for. Default: any.")
    reason: str = ""

    @field_validator("requests")
    @classmethod
    def _known_kinds(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [part for part in value if part.partition(":")[0] not in get_args(Kind)]:
            raise ValueError(f"{unknown[0]!r} starts with no kind; the kinds are {', '.join(get_args(Kind))}")
        return value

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
    seed: int = Field(default=0, ge=0, lt=2**63)
    kinds: dict[Kind, Weight] | None = Field(
        default=None, description="Kinds or their weights. Default: all that work."
    )
    requests: Requests = Field(default=Requests(), description="Requests in a task.")
    shape: Shape = Shape()
    must_call_any: tuple[str, ...] = Field(default=(), description="Tools of which every task calls at least one.")
    distractors: int | None = Field(
        default=None, ge=0, description="Tools shown beside the needed ones. Default: all of up to 32, or else 12."
    )
    hold_out: tuple[str, ...] = Field(default=(), description="Kinds, tools or kind:tool that only test tasks ask for.")
    exclude: tuple[str | int, ...] = Field(
        default=(), max_length=100_000, description="Ids of users and records that no task may have or show."
    )
    splits: dict[Split, Weight] = Field(default={"train": 0.9, "validation": 0.05, "test": 0.05})
    only_split: Split | None = Field(default=None, description="Make only this split's tasks.")
    target: tuple[Focus, ...] = Field(
        default=(), max_length=2000, description="An evaluation's file, at whose failures to aim, or the aim itself."
    )
    helpful_errors: float = Field(
        default=0, ge=0, le=1, description="The share of training tasks in which a failed call says how to fix it."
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
