"""Which kind of record a field or an argument names: by its schema's identity, its name, or the form of its values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from turnwright.domains.english import plural, singular, words
from turnwright.domains.names import is_id, noun_of
from turnwright.domains.slots import slots_of
from turnwright.domains.sources.entities import Entity, Link, Schema
from turnwright.domains.sources.intents import is_record_id
from turnwright.domains.sources.plausible import has_meaning
from turnwright.domains.sources.schemas import chosen, type_of


def family_of(schema: Schema) -> list[str]:
    """The name of a result's schema, and those of the schemas that it extends."""
    return str(schema.get("$comment", "")).split()


class Linker:
    def __init__(self, entities: Mapping[str, Entity]) -> None:
        self._targets = {noun: entity for noun, entity in entities.items() if entity.id}

    def link_fields(self, entity: Entity, names: Iterable[str] | None = None) -> None:
        for name, schema in ((name, entity.fields[name]) for name in names or entity.fields):
            if name in entity.links or name in entity.key:
                continue
            if link := self.link(name, schema, entity):
                entity.links[name] = link
            elif "properties" in chosen(schema.get("items", schema)):
                ids = (slot for slot in slots_of({"properties": {name: schema}}) if is_record_id(slot.name))
                entity.inner |= {slot.key: noun for slot in ids if (noun := self._by_name(slot.name, slot.schema))}

    def link_written(self, entity: Entity, name: str, given: Schema) -> None:
        """What a call gives by its id, a result may show as an object that says nothing of its kind."""
        self.link_fields(entity, [name])
        shown = chosen(entity.fields[name]).get("properties", ())
        if (
            name not in entity.links
            and (link := self.link(name, given, entity))
            and self._targets[link.noun].id in shown
        ):
            entity.links[name] = replace(link, embedded=True)

    def link(self, name: str, schema: Schema, own: Entity | None) -> Link | None:
        many = type_of(schema := chosen(schema)) == "array"
        if many:
            described = {"description": schema.get("description", "")}
            examples = [one for listed in schema.get("examples", ()) if isinstance(listed, list) for one in listed]
            name, schema = singular(name), described | {"examples": examples} | chosen(schema.get("items", {}))
        if "properties" in schema:
            noun = self._by_schema(name, schema)
            return Link(noun, embedded=True, many=many) if noun else None
        if type_of(schema) not in ("string", "integer", "") or "enum" in schema:
            return None
        noun = self._by_name(name, schema) or self._by_form(name, schema, own)
        return Link(noun, many=many) if noun else None

    def _by_schema(self, name: str, schema: Schema) -> str | None:
        showing = {
            noun: entity
            for noun, entity in self._targets.items()
            if entity.is_read and entity.id in schema["properties"]
        }
        for own in family_of(schema):
            # A schema that many kinds extend says nothing, unless it is all that one of them is.
            exactly = [noun for noun, one in showing.items() if any(names[0] == own for names in one.schemas)]
            loosely = [noun for noun, one in showing.items() if any(own in names for names in one.schemas)]
            if len(found := exactly or loosely) == 1 and (own == family_of(schema)[0] or exactly):
                return found[0]
        return noun if (noun := singular(" ".join(words(name)))) in showing else None

    def _by_name(self, name: str, schema: Schema) -> str | None:
        """`owner_user_id` names a user, unless its pattern says that it is another kind of id."""
        parts = noun_of(name).split() if is_record_id(name) else [*words(name)[:-1]]
        for noun in (" ".join(parts[start:]) for start in range(len(parts))):
            if target := self._targets.get(noun):
                key = target.id or ""
                is_its_key = is_record_id(key) if is_record_id(name) else words(name)[-1:] == words(key)
                is_its_form = schema.get("pattern") in (None, target.fields[key].get("pattern"))
                return noun if is_its_key and is_its_form else None
        return None

    def _by_form(self, name: str, schema: Schema, holder: Entity | None) -> str | None:
        """It is written as some records' ids are, and its name or else its description says whose it is."""
        readable = {noun: target for noun, target in self._targets.items() if target.is_read}
        alike = [noun for noun, target in readable.items() if _is_written_as(name, schema, target)]
        if (own := singular(" ".join(words(name)))) in alike:
            return own
        if len(alike) == 1 and "pattern" in schema:
            return alike[0]
        text = " ".join(words(str(schema.get("description", "")).partition(". ")[0] or "?"))
        alike = [noun for noun in alike if not (holder and noun == holder.noun)]  # any description speaks of its record
        places = {noun: found.start() for noun in alike if (found := re.search(rf"\b({noun}|{plural(noun)})\b", text))}
        is_foreign = is_id(name) and noun_of(name)  # it says whose it is, and no such record is known
        return None if is_foreign else min(places, key=lambda noun: (places[noun], -len(noun)), default=None)


def _is_written_as(name: str, schema: Schema, target: Entity) -> bool:
    key = target.fields[target.id or ""]
    if type_of(schema) != type_of(key):
        return False
    if "pattern" in schema or "format" in schema:
        return all(schema.get(part) == key.get(part) for part in ("pattern", "format")) and type_of(key) == "string"
    cites_key = words(target.id or "")[-1] in words(str(schema.get("description") or "?"))
    if cites_key and singular(" ".join(words(name))) == target.noun and is_id(target.id or ""):
        return True
    forms = [{re.sub(r"[0-9]+", "0", str(one)) for one in part.get("examples", ())} for part in (schema, key)]
    return type_of(key) == "string" and bool(forms[0] & forms[1]) and (cites_key or not has_meaning(name, schema))
