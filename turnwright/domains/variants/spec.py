"""The shape of a variant's `domain.yaml`. It calls everything by the original's names."""

from typing import Annotated

from pydantic import Field, JsonValue

from turnwright.domains.declared.spec import Part, Some, Text

# The original's recipe keys that a variant may carry. A recipe that sets one overrides it.
SETTINGS = ("hints", "include", "real_rows", "effects", "mcp", "sandbox", "image", "limits")

NewName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]


class AddedTool(Part):
    """A read that gives some fields of another's result."""

    like: str
    shows: Annotated[Some[str], Field(min_length=1)]


class AddedField(Part):
    """Each record whose own id is `beside` gets one of the values, the same one every time."""

    beside: str
    values: Annotated[Some[Text], Field(min_length=1)]


class ToolEdits(Part):
    rename: dict[str, NewName] = Field(default={})
    remove: Some[str] = ()
    add: dict[NewName, AddedTool] = Field(default={})


class FieldEdits(Part):
    rename: dict[str, NewName] = Field(default={})
    remove: Some[str] = ()
    add: dict[NewName, AddedField] = Field(default={})


class VariantSpec(Part):
    name: Text
    variant_of: Annotated[str, Field(min_length=1)]
    settings: dict[str, JsonValue] = Field(default={})
    tools: ToolEdits = ToolEdits()
    fields: FieldEdits = FieldEdits()
