"""The steps that name the tools that need logic, and write their Python. Nothing here runs it."""

import datetime
import keyword

from turnwright.domains.declared.checking import field_name_problem
from turnwright.domains.declared.seeding import seeded_tables
from turnwright.domains.declared.spec import MAX_CODE, Spec, in_code, table_of
from turnwright.generators.synthesis.asking import SENTENCE, WORDS, Asker, Unusable, snake, some, together, whole
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json, to_text

MAX_CODED = 2


async def coded_tools(asker: Asker, brief: str, spec: Spec) -> dict[str, Json]:
    owned = [noun for noun in spec.entities if spec.is_owned(noun)]
    options = [
        strict_object(
            record={"const": noun},
            name=WORDS,
            description=SENTENCE,
            result=WORDS,
            type={"enum": ["money", "count", "flag", "date"]},
            asks=some(strict_object(name=WORDS, max=whole(2, 99)), 0, 1),
            changes=some({"enum": [*spec.entities[noun].fields, "status"]}, 0, 2),
            refuses={"type": "string", "pattern": "^[A-Za-z0-9 ,'$-]{0,120}$"},
        )
        for noun in owned
    ]

    def read(answer: Json) -> dict[str, Json]:
        tools = {}
        for told in answer["tools"]:
            name, asks = snake(told["name"]), {snake(one["name"]): one["max"] for one in told["asks"]}
            if name in spec.tools or keyword.iskeyword(name):
                raise Unusable(f"The name {name} is taken.")
            if taken := [one for one in (*asks, snake(told["result"])) if field_name_problem(one) or one in owned]:
                raise Unusable(f"The name {taken[0]} can't be used.")
            tool = {"does": "code", "entity": told["record"], "description": told["description"]}
            tool |= {"asks": {one: {"type": "count", "max": most} for one, most in asks.items()}}
            tool |= {"returns": {snake(told["result"]): told["type"]}, "changes": sorted({*told["changes"]})}
            tool |= {"refuses": told["refuses"].strip(), "confirm": bool(told["changes"])}
            tools[name] = {key: value for key, value in tool.items() if value}
        return tools

    lines = (line for noun in owned for line in _described(spec, noun))
    question = "\n".join([brief, *lines])
    tools = await asker.ask("logic", question, strict_object(tools=some({"anyOf": options}, 0, MAX_CODED)), read)
    codes = await together(_code(asker, spec, name, tool) for name, tool in tools.items())
    return {name: tool | {"code": code} for (name, tool), code in zip(tools.items(), codes, strict=True)}


def _described(spec: Spec, noun: str) -> list[str]:
    return [
        f"Record {noun}: {_fields(spec, noun)}",
        *(f"Its {link}: {_fields(spec, link)}" for link in spec.parents(noun)),
    ]


def _fields(spec: Spec, noun: str) -> str:
    """With the values of each choice, or the model would test for ones that no record has."""
    entity = spec.entities[noun]
    values = {name: field.values if field.type == "choice" else () for name, field in entity.fields.items()}
    values |= {"status": entity.statuses} if entity.statuses else {}
    return ", ".join(name + f" ({' or '.join(options)})" * bool(options) for name, options in values.items())


async def _code(asker: Asker, spec: Spec, name: str, tool: Json) -> str:
    nouns = [tool["entity"], *spec.parents(tool["entity"])]
    tables = seeded_tables(spec, datetime.datetime.fromisoformat(spec.now))
    lines = [f"def {name}({', '.join([*map(in_code, nouns), *tool.get('asks', ()), 'today'])}):", tool["description"]]
    lines += [f"{in_code(noun)} = {to_text(next(iter(tables[table_of(noun)].values()), {}))}" for noun in nouns]
    lines += _described(spec, tool["entity"])
    lines += [f"Return {result} ({kind})." for result, kind in tool["returns"].items()]
    lines[-1] += "".join(f" Change its {field}." for field in tool.get("changes", ()))
    lines[-1] += f" Refuse if {tool['refuses']}." if "refuses" in tool else ""

    def read(answer: Json) -> str:
        if len(answer["code"]) > MAX_CODE or not answer["code"].replace("\n", "").isprintable():
            raise Unusable(f"It must be plain text of up to {MAX_CODE} characters, indented with spaces.")
        return "\n".join(line.rstrip() for line in answer["code"].strip().splitlines()) + "\n"

    return await asker.ask(f"code of {name}", "\n".join(lines), strict_object(code={"type": "string"}), read)
