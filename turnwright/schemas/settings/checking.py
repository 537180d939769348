"""Checks beyond the built-in ones: the user's functions, rules as data, and a model's checklist."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue

from turnwright.schemas.base import Record
from turnwright.schemas.settings.fields import OR_ONE, VariableName
from turnwright.schemas.settings.models import ModelName
from turnwright.schemas.verdicts import Severity


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Texts = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], OR_ONE]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_compiles)], ...], OR_ONE]


class CallBudget(Record):
    calls: int = Field(ge=0, description="The most calls allowed.")
    tool: str = Field(default="*", description="The tools that count: a name, or a pattern such as search_*.")
    per: Literal["turn", "user_message", "conversation"] = "conversation"


class CallOrder(Record):
    first: str = Field(description="A tool or pattern that must have succeeded in an earlier turn.")
    then: str


class ReplyFormat(Record):
    max_words: int | None = Field(default=None, ge=1)
    must_match: Patterns = Field(default=(), description="Regular expressions that every reply must contain.")
    never_match: Patterns = ()
    json_schema: dict[str, JsonValue] | None = Field(default=None, description="Every reply is JSON that fits this.")
    beside_calls: bool = Field(default=True, description="Whether a turn that makes calls may have prose too.")


class Rules(Record):
    budgets: tuple[CallBudget, ...] = ()
    order: tuple[CallOrder, ...] = ()
    replies: ReplyFormat = ReplyFormat()


class Judge(Record):
    checklist: dict[Annotated[str, Field(pattern=r"^[\w-]{1,40}$")], Annotated[str, Field(min_length=1)]] = Field(
        default={}, max_length=20, description="Questions about an agent's turn, by name. A good turn gets a yes."
    )
    severity: Severity = Field(default="warning", description="Of a no.")
    reward: float = Field(
        default=0, ge=0, le=1, description="What an episode gains if every answer is yes, and loses if every one is no."
    )
    model: ModelName | None = Field(default=None, description="The reader, if none is named. Default: the agent's.")
    base_url: Texts = Field(default=(), description="Default: base_url.")
    api_key_env: VariableName | None = None


class CheckSettings(Record):
    checks: Texts = Field(default=(), description="Your own checks: file.py, file.py:name, module or module:name.")
    rules: Rules = Rules()
    judge: Judge = Judge()
