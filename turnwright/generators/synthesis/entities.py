"""The steps that give one entity its fields, its records and its life cycle."""

from functools import partial

from turnwright.domains.declared.checking import field_name_problem
from turnwright.domains.declared.spec import one_of, spoken
from turnwright.domains.glossary import DRAFT
from turnwright.generators.synthesis.asking import (
    TITLE,
    VALUE,
    WORD,
    WORDS,
    Asker,
    Unusable,
    distinct,
    snake,
    some,
    whole,
)
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json

MIN_NAMES = 4
_PRICE = {"type": "string", "pattern": "^([a-z]{2,15} )?(price|fee|cost|fare)$"}
_CHOICES = some(strict_object(name=WORDS, values=some(VALUE, 2, 5)), 1, 2)


async def offered(asker: Asker, brief: str, noun: str) -> Json:
    """Something that all users choose from."""
    question = f"{brief}\nOffers: {spoken(noun)}"
    schema = strict_object(choices=_CHOICES, amounts=some(_PRICE, 0, 1), counts=some(WORDS, 0, 1))
    fields = await asker.ask(f"traits of {noun}", question, schema, partial(_fields, [noun]))
    # Asked for group by group, the entries differ, and a rule about any group has something to forbid.
    (by, groups), *others = fields.items()
    columns = {spoken(name): {"enum": field} if isinstance(field, list) else whole(1, 9999) for name, field in others}

    def read(answer: Json) -> Json:
        records: dict[str, Json] = {}
        listed = [(group, entry) for group in groups for entry in answer[group]]
        _require_enough([entry["name"] for _, entry in listed])
        for group, entry in listed:
            record = {"name": " ".join(entry["name"].split()), by: group}
            records.setdefault(record["name"].casefold(), record | {snake(key): entry[key] for key in columns})
        return [*records.values()]

    entries = some(strict_object(name=TITLE, **columns), 2, 4)
    question += f", with {_described(dict(others))}" * bool(others) + f"\nBy {spoken(by)}: {', '.join(groups)}"
    records = await asker.ask(f"items of {noun}", question, strict_object(**dict.fromkeys(groups, entries)), read)
    return {"fields": {"name": "text", **fields}, "records": records}


async def held(asker: Asker, brief: str, noun: str, parents: list[str]) -> tuple[Json, dict[str, Json]]:
    """Something that each user has, and the tools that change it."""
    question = f"{brief}\nRecord: {spoken(noun)}" + "".join(f" for {one_of(parent)}" for parent in parents[:1])
    counts = some(strict_object(name=WORDS, max=whole(2, 99)), 0, 1)
    schema = strict_object(dates=some(WORDS, 0, 2), choices=_CHOICES, counts=counts)
    fields = await asker.ask(f"details of {noun}", question, schema, partial(_fields, [noun, *parents]))
    details = [*map(spoken, fields)]
    if not parents:  # or nobody could say which one they mean
        schema = strict_object(names=some(TITLE, 6, 10))
        names = await asker.ask(f"titles of {noun}", question, schema, lambda told: _require_enough(told["names"]))
        fields = {"name": {"type": "text", "values": names}, **fields}

    actions = some(strict_object(verb=WORD, status=WORDS), 1, 3)
    changeable = some({"enum": details}, 1, 2)
    schema = strict_object(verb=WORD, status=WORDS, ends=WORDS, actions=actions, changeable=changeable)
    life = await asker.ask(f"life of {noun}", f"{question}, with {', '.join(details)}", schema, _life)
    first, moves = life["status"], life["actions"]
    statuses = distinct([first, life["ends"], *moves.values()])
    schema = strict_object(**{verb: {"enum": _before(verb, life, statuses)} for verb in moves})
    about = f"Record: {spoken(noun)}, which starts as {first} and ends as {life['ends']}"
    about += f"\nActions: {', '.join(f'{verb} (makes it {to})' for verb, to in moves.items())}"
    when = await asker.ask(f"when of {noun}", about, schema, partial(_reachable, life))

    tools: dict[str, Json] = {f"{life['verb']}_{noun}": {"does": "create", "takes": [*fields]}}
    for field in distinct(map(snake, life["changeable"])):
        name = f"change_{noun}_{field.removeprefix(f'{noun}_')}"
        tools[name] = {"does": "update", "takes": [field], "when": [first]}
    tools |= {f"{verb}_{noun}": {"does": "transition", "when": [when[verb]], "to": to} for verb, to in moves.items()}
    tools = {name: {"does": tool["does"], "entity": noun} | tool | {"confirm": True} for name, tool in tools.items()}
    return {"fields": fields, "statuses": statuses}, tools


def _described(fields: dict[str, Json]) -> str:
    return ", ".join(
        spoken(name) + (f" ({' or '.join(one)})" if isinstance(one, list) else "") for name, one in fields.items()
    )


def _fields(nouns: list[str], answer: Json) -> dict[str, Json]:
    """Without those that the entity has anyway, or that can't be used."""
    dates = (snake(name if name.split()[-1] == "date" else f"{name} date") for name in answer.get("dates", ()))
    found: list[tuple[str, Json]] = [(name, "date") for name in dates if "birth" not in name]  # they all lie ahead
    found += [(snake(one["name"]), values) for one in answer["choices"] if len(values := distinct(one["values"])) > 1]
    found += [(snake(name), "money") for name in answer.get("amounts", ())]
    for one in answer["counts"]:
        is_bare = isinstance(one, str)
        found += [(snake(one), "count") if is_bare else (snake(one["name"]), {"type": "count", "max": one["max"]})]
    fields: dict[str, Json] = {}
    for name, field in found:
        name = "kind" if name == nouns[0] and isinstance(field, list) else name  # as in an activity's `activity`
        if not (field_name_problem(name) or name in nouns or name.split("_")[-1] in ("name", "status")):
            fields.setdefault(name, field)
    if not (fields if "dates" in answer else any(isinstance(field, list) for field in fields.values())):
        raise Unusable("No choice could be used. Leave out names, ids and statuses, and give it different values.")
    return fields


def _require_enough(names: list[str]) -> list[str]:
    if len(different := distinct(names)) < MIN_NAMES:
        commonest = max(names, key=names.count)
        raise Unusable(f'It needs at least {MIN_NAMES} different names. Use "{commonest}" only once.')
    return different


def _before(verb: str, life: Json, statuses: list[str]) -> list[str]:
    """The statuses that an action may start from. Nobody cancels what has run its course."""
    others = [one for one in statuses if one != life["actions"][verb]]
    return [one for one in others if verb != "cancel" or one != life["ends"]] or others


def _life(answer: Json) -> Json:
    if DRAFT.tool(answer["verb"]).does("read", "search"):
        raise Unusable(f"To {answer['verb']} a record doesn't create it.")
    if answer["status"] == answer["ends"]:
        raise Unusable("It must end in another status than it starts in.")
    others = (one for one in answer["actions"] if one["verb"] != answer["verb"])
    changing = [one for one in others if not DRAFT.tool(one["verb"]).does("read", "search", "edit")]
    if not (moves := {one["verb"]: one["status"] for one in changing}) or {*moves.values()} == {answer["status"]}:
        raise Unusable("It needs an action that leads to another status.")
    return {**answer, "actions": moves}


def _reachable(life: Json, when: Json) -> Json:
    reached = {life["status"], life["ends"]}
    while more := {to for verb, to in life["actions"].items() if when[verb] in reached} - reached:
        reached |= more
    if stranded := [verb for verb in when if when[verb] not in reached]:
        raise Unusable(f"No record ever becomes {when[stranded[0]]}, so nobody could {stranded[0]} one.")
    return when
