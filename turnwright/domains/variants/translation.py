"""Values, schemas and text, from the original's names to the variant's and back."""

import re
from collections.abc import Iterator, Mapping

from turnwright.domains.english import words
from turnwright.domains.names import own_id_field
from turnwright.domains.variants.spec import VariantSpec
from turnwright.schemas.base import Json, seed_of

_MAPS = ("$defs", "definitions", "patternProperties")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "if", "then", "else")
_VALUES = ("default", "example", "examples", "const", "enum")


class Translation:
    def __init__(self, spec: VariantSpec) -> None:
        self._edits, self._new = spec.fields, spec.fields.rename
        # An old name becomes the new one, which the original doesn't know. So one that is remembered doesn't work.
        self._old = self._new | {new: old for old, new in self._new.items()}
        self._in_text = self._new | spec.tools.rename

    def name(self, field: Json) -> Json:
        return self._new.get(field, field)

    def place(self, pattern: str) -> str:
        """As in `items[].item_id`."""
        return re.sub(r"[^.\[\]]+", lambda part: self.name(part[0]), pattern)

    def phrase(self, text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: f"{{{self.name(slot[1]).replace('-', '_')}}}", text)

    def text(self, text: str) -> str:
        """A name of one word is also a word, so it is replaced only between backticks."""

        def replaced(found: re.Match[str]) -> str:
            is_a_name = len(words(found[0])) > 1 or text[found.start() - 1 : found.start()] == "`"
            return self._in_text.get(found[0], found[0]) if is_a_name else found[0]

        return re.sub(r"\w+(?:-\w+)*", replaced, text)

    def renamed(self, value: Json) -> Json:
        return _rekeyed(value, self._new)

    def original(self, arguments: Json) -> Json:
        return _rekeyed(arguments, self._old)

    def shown(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self.shown(one) for one in value]
        if not isinstance(value, dict):
            return value
        record = {self.name(key): self.shown(one) for key, one in value.items() if key not in self._edits.remove}
        for name, added in self._edits.add.items():
            if added.beside == own_id_field(value):
                record[name] = added.values[seed_of(name, str(value[added.beside])) % len(added.values)]
        return record

    def refusal(self, value: Json) -> Json:
        """Its message may name a tool or a parameter. Its keys say that it is a refusal, so they stay."""
        if isinstance(value, dict):
            return {key: self.refusal(one) for key, one in value.items()}
        return self.text(value) if isinstance(value, str) else value

    def schema(self, schema: Json, of_a_result: bool) -> Json:
        if isinstance(schema, list):
            return [self.schema(one, of_a_result) for one in schema]
        if not isinstance(schema, dict):
            return schema
        new = dict(schema)
        for key, part in schema.items():
            if key == "properties":
                kept = {name: one for name, one in part.items() if name not in self._edits.remove}
                new[key] = {self.name(name): self.schema(one, of_a_result) for name, one in kept.items()}
                added = (name for name, one in self._edits.add.items() if of_a_result and one.beside in part)
                new[key] |= {name: {"type": "string"} for name in added}
            elif key == "required" and isinstance(part, list):
                new[key] = [self.name(name) for name in part if name not in self._edits.remove]
            elif key in _MAPS:
                new[key] = {name: self.schema(one, of_a_result) for name, one in part.items()}
            elif key in _NESTED:
                new[key] = self.schema(part, of_a_result)
            elif key in _VALUES:
                new[key] = self.renamed(part)
            elif key == "description" and isinstance(part, str):
                new[key] = self.text(part)
        return new


def keys_in(value: Json) -> Iterator[str]:
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from [key] if isinstance(key, str) else ()
        yield from keys_in(child)


def _rekeyed(value: Json, names: Mapping[str, str]) -> Json:
    if isinstance(value, dict):
        return {names.get(key, key): _rekeyed(one, names) for key, one in value.items()}
    return [_rekeyed(one, names) for one in value] if isinstance(value, list | tuple) else value
