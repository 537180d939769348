"""Describing one record among candidates, by attributes that a person would mention."""

from collections.abc import Iterator, Sequence

from turnwright.domains.english import singular
from turnwright.domains.glossary import FieldTerm, Glossary
from turnwright.domains.ownership import is_personal
from turnwright.domains.paths import field_of
from turnwright.generators.planning.plan import Bound, Plan
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Mention, Path
from turnwright.verifiers.english.dates import is_date
from turnwright.verifiers.english.text import plain_words

Row = dict[str, Json]


def attributes(row: Row, glossary: Glossary) -> Iterator[tuple[str, Json, float]]:
    """Each usable attribute with how likely a person is to use it. `items[].name` is a name inside a list."""
    for key, value in row.items():
        term = glossary.field(key)
        if isinstance(value, list):
            for element in value[:8]:
                if isinstance(element, dict) and (name := name_field(element, glossary)):
                    yield f"{key}[].{name}", element[name], 4 / len(value)
        elif term.is_id or not isinstance(value, str | int) or isinstance(value, bool) or not str(value).strip():
            continue
        elif is_date(value):
            # People remember "placed on" and a plain date, but not when a warranty ends or a row was touched.
            if not term.has("updated"):
                yield key, value, 0.1 if len(term.words) > 2 and not term.words[0].endswith("ed") else 2
        elif term.has("handle") and len(str(value)) <= 80:
            yield key, value, 8
        elif len(str(value).split()) <= 10 and term.has("name"):
            yield key, value, 1
        elif len(str(value).split()) <= 4 and (term.has("trait") or term.has("detail")):
            yield key, value, 2 if term.has("trait") else 0.7


def name_field(row: Row, glossary: Glossary) -> str | None:
    term = glossary.field
    names = [key for key, value in row.items() if isinstance(value, str) and term(key).has("name") and value.strip()]
    if any(_is_personal_name(term(key)) for key in names):
        names = [key for key in names if term(key).words != ("title",)]  # a person's title is their job
    return min(names, key=lambda key: len(term(key).words), default=None)


def _is_personal_name(term: FieldTerm) -> bool:
    return term.has("first_name") or term.has("last_name")


def mention_of(plan: Plan, bound: Bound, path: Path, noun: str, value: Json, hidden: bool) -> Mention:
    """All that the user must say to lead the agent to this place in a result, short of picking the element."""
    in_a_list = any(isinstance(part, int) for part in path)
    name = field_of(path[:-1]) or bound.tool.term.object
    holder, element = plan.glossary.field(name), plan.glossary.element_of(name)
    says_nothing = not in_a_list or holder.has("wrapper") or element in ("item", "entry") or element.endswith(noun)
    owned = is_personal(plan.domain, bound.tool)
    return Mention(
        parameter="",
        how="description",
        noun=noun,
        value=value,
        where={mention.noun: mention.value for mention in bound.mentions if mention.how == "value"},
        place=holder.label if owned and not says_nothing else "",
        within=tuple(mention for mention in bound.mentions if mention.how != "value"),
        owned=owned,
        hidden=hidden,
    )


def select(plan: Plan, row: Row, others: Sequence[Row], filters: Row) -> Row | None:
    """A description of `row`, which becomes facts of the user's. A search term takes its attribute's name."""
    start = {next((key for key in row if row[key] == value), name): value for name, value in filters.items()}
    where = describe(plan, row, others, start)
    for key, value in (where or {}).items():
        if value not in filters.values():
            plan.tell(key.rpartition(".")[2], value)
    return where


def describe(plan: Plan, row: Row, others: Sequence[Row], start: Row | None = None) -> Row | None:
    """Attributes that fit `row` and none of `others`, or None. A record with a name is called by it."""
    where, term = dict(start or {}), plan.glossary.field
    options = [*attributes(row, plan.glossary)]
    person = {key: value for key, value, _ in options if _is_personal_name(term(key))}
    names = dict(sorted(person.items(), key=lambda pair: term(pair[0]).has("last_name")))
    if person:
        where = names | where
    if not names and (own := name_field(row, plan.glossary)):
        names = {key: value for key, value, _ in options if key == own}
    if others or all(term(key).has("trait") or singular(term(key).words[-1]) == "tag" for key in where):
        where |= names
    options = [option for option in options if not term(option[0]).has("name") and option[0] not in where]
    # Weighted order: the likelier an attribute, the sooner it is tried.
    options.sort(key=lambda option: -(plan.rng.random() ** (1 / option[2])))
    tries = [where, *(where | {key: value} for key, value, _ in options)]
    return next((tried for tried in tries if tried and not any(fits(other, tried) for other in others)), None)


def fits(row: Row, where: Row) -> bool:
    """Generously, so that "the lamp" is not taken to tell "Lamp" from "Lamp Shade". A filter fits every row."""
    for key, wanted in where.items():
        holder, nested, inner = key.partition("[].")
        found = [element.get(inner) for element in row.get(holder) or ()] if nested else [row.get(key, wanted)]
        if is_date(wanted):
            if not any(str(value)[:10] == wanted[:10] for value in found):
                return False
        elif not any(plain_words(str(wanted)) in plain_words(str(value)) for value in found):
            return False
    return True
