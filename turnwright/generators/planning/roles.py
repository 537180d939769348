"""Where an argument's value can come from. The graph records, for each, the first role that worked.

`actor`: the user's own id. `known`: something the user knows about themself. `reference`: an existing record,
reached along the graph. `choice` and `constant`: from the schema. `examples`: from a hint or the schema.
`column:KEY`: from a field of the data. `specific` and `generic`: made up, by its entry in the glossary.
"""

from collections.abc import Mapping
from functools import cache

from turnwright.domains.domain import Domain
from turnwright.domains.english import plural
from turnwright.domains.hints import suggestion
from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.generators.planning.documented import documented_values
from turnwright.generators.planning.plan import DeadEnd, Plan
from turnwright.generators.planning.values import Inventor
from turnwright.schemas.base import Json

COLUMN = "column:"


def candidate_roles(plan: Plan, tool: Tool, slot: Slot, fall_back: bool) -> list[str]:
    """Best first. Ids come only from look-ups, unless `fall_back` also allows them straight from the data."""
    if hinted := _hinted(tool, slot):
        return [COLUMN + hinted if isinstance(hinted, str) else "examples"]
    if plan.actors and plan.actors.names_one(slot.name):
        return ["actor"]
    if slot.choices:
        return ["choice" if len(slot.choices) > 1 else "constant"]
    if known_value(plan.known, slot) is not None and _is_about_the_user(tool, slot):
        return ["known"]

    inventor = Inventor(tool, plan.rng, plan.domain.now, "")
    examples = ["examples"] if _schema_examples(plan, slot) else []
    columns = [COLUMN + key for key in plan.columns.matching(tool.name, slot)]
    columns = columns or _same_quantity(plan, slot)
    reference = ["reference"] if plan.graph.into(tool.name, slot.key) else []
    sources = (plan.graph.nodes[edge.source].effect for edge in plan.graph.into(tool.name, slot.key))
    is_own_text = slot.term.has("text") and not tool.sounds_like_a_read  # so it is not copied from a result
    if is_own_text or (fall_back and not {"read", "login"}.intersection(sources)):
        reference = []
    specific = ["specific"] if inventor.specific(slot) is not None else []
    generic = ["generic"] if inventor.generic(slot) is not None else []
    if is_own_text and generic:
        columns = [role for role in columns if len(plan.columns.cells[role.removeprefix(COLUMN)]) > 1]
    if tool.hints.login:
        return _logged_in_user(plan, slot) + examples + columns + specific + generic
    if slot.is_id:
        if not plan.actors and _comes_from_login(plan, tool, slot):
            return reference
        table = f"{plural(slot.noun).replace(' ', '_')}."  # a source's records begin with their ids
        if slot.noun and (ids := next((key for key in plan.columns.cells if key.startswith(table)), None)):
            return reference + [COLUMN + ids] * fall_back
        return reference + (_proven(plan, slot) + columns + examples + specific + generic if fall_back else [])
    columns = _proven(plan, slot) + columns
    if tool.sounds_like_a_read:
        return examples + columns + specific + reference + generic
    if slot.term.words in (("name",), ("new", "name")) and tool.term.does("create", "edit"):
        return examples + specific + generic + columns  # not the name that another record already has
    return examples + specific + columns + reference + generic


def draw(plan: Plan, tool: Tool, slot: Slot, role: str | None, inventor: Inventor | None = None) -> Json:
    """A value for a role that needs no call."""
    value = None
    if role == "examples":
        value = plan.rng.choice(_hinted(tool, slot) or _schema_examples(plan, slot))
    elif role == "choice":
        unusual = [choice for choice in slot.choices if slot.required or choice != slot.schema.get("default")]
        value = plan.rng.choice(unusual or slot.choices)
    elif role and role.startswith(COLUMN):
        value = _from_column(plan, tool, slot, role.removeprefix(COLUMN))
    elif inventor and role in ("specific", "generic"):
        value = inventor.specific(slot) if role == "specific" else inventor.generic(slot)
    if value is None:
        raise DeadEnd(unknown_value(tool, slot))
    return value


def unknown_value(tool: Tool, slot: Slot) -> str:
    return f"nothing says what {slot.key} of {tool.name} could be. Give it `examples`"


def known_value(known: Mapping[tuple[str, ...], Json], slot: Slot) -> Json:
    """`zip_code` and `customer_email` are the actor's `zip` and `email`."""
    parts = slot.term.words
    parts = parts[1:] if slot.glossary.record(parts[0]).is_person and len(parts) > 1 else parts
    if parts in (("name",), ("full", "name")) and {("first", "name"), ("last", "name")} <= known.keys():
        return f"{known['first', 'name']} {known['last', 'name']}"
    for name, value in known.items():
        same_part = (
            slot.term.address_part and slot.term.address_part == slot.glossary.field(" ".join(name)).address_part
        )
        if same_part or parts in (name, (*name, "address"), (*name, "number")):
            return value
    return None


def _is_about_the_user(tool: Tool, slot: Slot) -> bool:
    """The `email` of `update_email` is a new one, and the `name` of `search_products` is a product's."""
    if tool.hints.login:
        return True
    is_new = tool.term.does("edit") or (bool(slot.term.address_part) and not tool.sounds_like_a_read)
    names_a_thing = slot.term.words == ("name",) and not tool.glossary.record(tool.term.object).is_person
    return not is_new and not names_a_thing


def _hinted(tool: Tool, slot: Slot) -> str | tuple[Json, ...]:
    return tool.hints.examples.get(slot.name) or tool.hints.examples.get(str(slot.path[0])) or ()


def _schema_examples(plan: Plan, slot: Slot) -> list[Json]:
    given = [*slot.schema.get("examples", ())] or ([slot.schema["example"]] if "example" in slot.schema else [])
    return given or documented_values(slot) or [*_documented_elsewhere(plan.domain).get(slot.name, ())]


@cache
def _documented_elsewhere(domain: Domain) -> dict[str, list[Json]]:
    """Only for names of several words: one tool's `mode` is not another's."""
    slots = (slot for tool in domain.tools.values() for slot in tool.slots if len(slot.term.words) > 1)
    return {slot.name: values for slot in slots if (values := documented_values(slot))}


def _same_quantity(plan: Plan, slot: Slot) -> list[str]:
    """A `temperature` is in the range of the data's `oven_temperature`, which a made-up number would not be."""
    if slot.type != "number" or slot.term.has("money") or len(slot.term.words) > 1:
        return []
    return [COLUMN + key for key in plan.columns.of_type(slot) if plan.columns.term(key).words[-1:] == slot.term.words][
        :1
    ]


def _proven(plan: Plan, slot: Slot) -> list[str]:
    """The values that another tool turned out to take, for a parameter of this name."""
    key = slot.key.rstrip("0123456789")
    roles = (plan.graph.nodes[tool].roles.get(key, "") for tool in _tools_by_parameter(plan.domain).get(key, ()))
    accepted = (f"{COLUMN}accepted.",) if len(slot.term.words) > 1 else ()  # one tool's `name` is not another's
    return [*dict.fromkeys(role for role in roles if role.endswith((".(named)", ".id")) or role.startswith(accepted))]


@cache
def _tools_by_parameter(domain: Domain) -> dict[str, list[str]]:
    tools: dict[str, list[str]] = {}
    for tool in domain.tools.values():
        for slot in tool.slots:
            tools.setdefault(slot.key, []).append(tool.name)
    return tools


def _comes_from_login(plan: Plan, tool: Tool, slot: Slot) -> bool:
    edges = plan.graph.into(tool.name, slot.key)
    return any(edge.output == slot.name and plan.domain.tools[edge.source].hints.login for edge in edges)


def _logged_in_user(plan: Plan, slot: Slot) -> list[str]:
    """Whoever the scenario has logged in, since its records are theirs."""
    who = [
        key for key in plan.domain.hints.transient if key in plan.columns.cells and plan.glossary.field(key).has("user")
    ]
    return [COLUMN + key for key in who] if slot.term.has("user") else []


def _from_column(plan: Plan, tool: Tool, slot: Slot, key: str) -> Json:
    """Another actor's text or id is never used, but their amounts still show the range."""
    cells = plan.columns.cells.get(key)
    if not cells:
        if _hinted(tool, slot) and len(plan.domain.scenarios) == 1:
            choices = suggestion(key, [*plan.columns.cells])
            raise InputError(f"{tool.name} takes examples from the unknown field {key!r}.{choices}")
        return None
    value, record = plan.rng.choice(cells)
    is_amount = isinstance(value, int | float) and not plan.columns.term(key).is_id
    if is_amount or _hinted(tool, slot) or not plan.is_anothers(record):
        return value
    own = [value for value, record in cells if not plan.is_anothers(record)]
    return plan.rng.choice(own) if own else None
