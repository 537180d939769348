"""A profile's glossary: what the names of tools, fields and records mean. What an entry leaves out is drafted."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, StringConstraints

from turnwright.schemas.base import Json, Record

MAX_WORDING = 80  # characters

Action = Literal["read", "search", "create", "edit", "remove", "buy", "session", "other"]
AddressPart = Literal["street", "city", "state", "zip", "country"]
# The part that a field plays in a conversation. docs/profiles.md explains each.
Role = Literal[
    "id", "code", "name", "first_name", "last_name", "handle", "trait", "status", "detail", "person", "parent",
    "money", "quantity", "score", "text", "reason", "search", "link", AddressPart, "created", "updated",
    "user", "age", "birth", "language", "joined", "paging", "wrapper", "internal", "other",
]  # fmt: skip
# What a value looks like, where a user brings one that the data doesn't have.
Format = Literal[
    "date", "time", "email", "phone", "url", "password", "card_number", "card_code",
    "first_name", "last_name", "full_name", "username", "company", "color", "other",
]  # fmt: skip
Sort = Literal["person", "venue", "work", "brand", "goods", "holding", "equipment", "version", "collection", "other"]

_One = TypeVar("_One")


def _as_several(given: Json) -> Json:
    return [given] if isinstance(given, str) else given


def _plain(text: str) -> str:
    """It goes into the templates of sentences, where these would be read as slots and rules."""
    if {*"{}<>\n"}.intersection(text):
        raise ValueError("it must be one line, with no braces or angle brackets")
    return text


Several = Annotated[
    tuple[_One, ...], BeforeValidator(_as_several), PlainSerializer(lambda some: some[0] if len(some) == 1 else [*some])
]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_WORDING), AfterValidator(_plain)]
SomeWords = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_WORDING), AfterValidator(_plain)
]


class ToolGloss(Record):
    verb: SomeWords | None = None
    object: Words | None = Field(default=None, description="What it acts on.")
    action: Several[Action] | None = None


class FieldGloss(Record):
    """Of a field, a parameter or a table, by name, wherever it occurs."""

    role: Several[Role] | None = None
    label: SomeWords | None = Field(default=None, description="As a person writes it, in English.")
    noun: Words | None = Field(default=None, description="The kind of record that it names or holds.")
    format: Format | None = None


class RecordGloss(Record):
    """Of a kind of record, by its noun."""

    called: SomeWords | None = None
    sort: Sort | None = None


Gloss = TypeVar("Gloss", ToolGloss, FieldGloss, RecordGloss)


class Glosses(Record):
    tools: dict[str, ToolGloss] = Field(default={})
    fields: dict[str, FieldGloss] = Field(default={})
    records: dict[str, RecordGloss] = Field(default={})

    def __bool__(self) -> bool:
        return bool(self.tools or self.fields or self.records)

    def under(self, others: Self) -> Self:
        """With each key that the others give in place of its own."""
        return type(self)(
            tools=_under(self.tools, others.tools),
            fields=_under(self.fields, others.fields),
            records=_under(self.records, others.records),
        )


def overlaid(gloss: Gloss, other: Gloss) -> Gloss:
    return gloss.model_copy(update={key: value for key, value in other if value is not None})


def _under(own: dict[str, Gloss], others: dict[str, Gloss]) -> dict[str, Gloss]:
    return own | {name: overlaid(own[name], one) if name in own else one for name, one in others.items()}
