"""What a source is reduced to: kinds of record, and what each tool does to them."""

from dataclasses import dataclass, field
from typing import Literal

from turnwright.domains.names import ACQUIRE_VERBS, is_name, noun_of, plural, words
from turnwright.schemas.base import Json

Schema = dict[str, Json]
Action = Literal["create", "read", "list", "update", "delete", "other"]

ID_WORDS = ("id", "sid", "uuid", "guid")
_STAMPS = {"created": "created", "creation": "created", "updated": "updated", "modified": "updated"}


def folded(name: str) -> str:
    """One spelling for `FriendlyName`, `friendly_name` and `friendly-name`."""
    return "".join(words(name))


def stamp_of(name: str) -> str | None:
    """Which of `created` and `updated` it is, for a date that the service sets by itself."""
    parts = {*words(name)} - {"at", "on", "date", "time", "last"}
    return _STAMPS.get(parts.pop()) if len(parts) == 1 else None


@dataclass(frozen=True)
class Link:
    noun: str
    cascades: bool = False  # deleting the target deletes this record; otherwise the deletion is refused


@dataclass(eq=False)
class Entity:
    noun: str
    fields: dict[str, Schema] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    links: dict[str, Link] = field(default_factory=dict)
    unique: list[tuple[str, ...]] = field(default_factory=list)
    required: list[str] = field(default_factory=list)  # the fields that every record has
    single: bool = False  # one record for each parent, as settings are

    @property
    def table(self) -> str:
        return plural(self.noun).replace(" ", "_")

    @property
    def id(self) -> str | None:
        """The one field by which other records and tools refer to a record."""
        return self.key[0] if len(self.key) == 1 and not self.single else None

    @property
    def names(self) -> list[str]:
        """The fields that hold what a record is called."""
        named = [name for name, schema in self.fields.items() if is_name(name) and "enum" not in schema]
        return [name for name in named if folded(name) in ("firstname", "lastname")] or named

    @property
    def status(self) -> str | None:
        return self.field_for("status") or self.field_for("state")

    @property
    def statuses(self) -> list[str]:
        return [str(choice).lower() for choice in self.fields.get(self.status or "", {}).get("enum", ())]

    def field_for(self, name: str) -> str | None:
        """`petId` and `id` both name a pet's id."""
        if self.id and words(self.id)[-1] == words(name)[-1] in ID_WORDS and noun_of(name) in ("", self.noun):
            return self.id
        wanted = folded(name)
        return next((own for own in self.fields if folded(own) == wanted), None)


@dataclass(eq=False)
class Operation:
    """One tool. A source fills in the first group of fields, and either it or inference the rest."""

    name: str
    description: str
    parameters: Schema
    returns: Schema | None = None
    route: tuple[str, str] | None = None  # an HTTP method and path
    places: dict[str, tuple[str, str]] = field(default_factory=dict)  # by argument: where it is sent, and as what
    tags: tuple[str, ...] = ()
    styles: dict[str, str] = field(default_factory=dict)  # by argument: how a list or an object is written
    media: str = ""  # the body's
    credential: tuple[str, str, str] = ("header", "Authorization", "Bearer")  # its place, name and scheme

    action: Action = "other"
    entity: Entity | None = None
    locates: dict[str, str] = field(default_factory=dict)  # argument: the field that it must equal
    writes: dict[str, str] = field(default_factory=dict)  # argument: the field that it sets
    sets: dict[str, Json] = field(default_factory=dict)  # field: its fixed new value, as in a status change
    status_verb: str = ""  # as in "cancel"
    refers: dict[str, str] = field(default_factory=dict)  # argument: the noun of the record that it names
    search: str | None = None  # the argument that is looked for in names
    batch: str | None = None  # the argument that holds a list of records to create
    through: str | None = None  # a link: list its targets, in place of the linking records

    @property
    def acquires(self) -> bool:
        return self.action == "create" and bool({*words(self.name)} & (ACQUIRE_VERBS | {"booking", "reservation"}))

    @property
    def arguments(self) -> dict[str, Schema]:
        return dict(self.parameters.get("properties", {}))

    @property
    def required(self) -> list[str]:
        return [*self.parameters.get("required", ())]
