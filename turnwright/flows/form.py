"""A recipe's keys as a form in the Prefect UI.

A run reads its recipe from the file, and the form only overrides it. So the form leaves out the keys that can't change
within a dataset, and those that name code or a place or may hold a secret: none of them reaches Prefect.
"""

from collections.abc import Mapping

from turnwright.errors import InputError
from turnwright.schemas.base import Json
from turnwright.schemas.recipe import Recipe

KEYS = """n min_yield min_coverage max_scripted_share max_replay_errors model base_url agent user user_model
user_base_url reader_model reader_base_url temperature max_tokens concurrency workers budget repair
one_shot language""".split()
_ABOUT = {
    "n": "Conversations that a run adds.",
    "max_scripted_share": "Gate: the share of the agent's new turns that the model didn't write.",
    "agent": "auto goes down the ladder, from the model unaided to scripted wording. The others use one rung.",
    "user": "Who words the user's turns. auto is the model, falling back to scripted wording.",
    "budget": "What one run may spend. The next goes on from where it stops.",
}


def form_schema(recipe: Recipe | None = None) -> dict[str, Json]:
    """The UI submits a field's default, so a field has one only if `recipe` says what the file holds."""
    schema, values = Recipe.model_json_schema(), recipe.model_dump(mode="json") if recipe else {}
    fields = {key: schema["properties"][key] | ({"description": _ABOUT[key]} if key in _ABOUT else {}) for key in KEYS}
    return _field("recipe", {"type": "object", "properties": fields}, schema["$defs"], values)


def overrides(recipe: Recipe, form: Mapping[str, Json]) -> dict[str, Json]:
    """The keys that a filled-in form changes. An empty field changes nothing."""
    if unknown := [key for key in form if key not in KEYS]:
        raise InputError(f"{unknown[0]!r} can be set only in the recipe's file. A run's form takes {', '.join(KEYS)}.")
    values = recipe.model_dump(mode="json", include=set(form))
    return {key: values[key] | _filled(v) if isinstance(v, dict) else v for key, v in _filled(form).items()}


def _filled(form: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in form.items() if value not in (None, "", [])}


def _field(name: str, schema: dict[str, Json], definitions: dict[str, Json], value: Json) -> dict[str, Json]:
    """One plain type, without the references and alternatives that the UI draws as tabs."""
    inner = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema.get("anyOf", [{}])[0]
    field = {key: own for key, own in (inner | schema).items() if key not in ("$ref", "anyOf", "default")}
    if "properties" in field:
        field["properties"] = {
            key: _field(key, own, definitions, (value or {}).get(key)) | {"position": position}
            for position, (key, own) in enumerate(field["properties"].items())
        }
    elif value not in (None, []):
        field["default"] = value
    return field | {"title": name}
