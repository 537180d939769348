"""One draft of a spec, from a brief. The model names everything; code adds the look-ups that every domain has."""

from dataclasses import dataclass

from turnwright.domains.declared.checking import RESERVED
from turnwright.domains.declared.loading import checked_spec
from turnwright.domains.declared.problems import Problem
from turnwright.domains.declared.spec import Spec, spoken, table_of
from turnwright.domains.english import singular
from turnwright.generators.synthesis import entities
from turnwright.generators.synthesis.asking import WORDS, Asker, Unusable, snake, some, together
from turnwright.generators.synthesis.coding import coded_tools
from turnwright.generators.synthesis.rules import chosen_rules, stated_rules
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json

_NOTHING = ("nothing", "none")
_FLOW = strict_object(**{"catalog lists": WORDS, "deal record": WORDS})


@dataclass(frozen=True)
class Brief:
    """`rules` are sentences of the documents, and None where there are no documents."""

    description: str
    workflows: tuple[str, ...] = ()
    rules: tuple[str, ...] | None = None

    def __str__(self) -> str:
        return f"Service: {self.description}" + f"\nUsers can: {', '.join(self.workflows)}" * bool(self.workflows)


class Drafter:
    def __init__(self, asker: Asker, brief: Brief, record_kinds: int, may_code: bool) -> None:
        self.asker, self.brief, self._kinds, self._may_code = asker, brief, record_kinds, may_code
        self.document: dict[str, Json] = {}  # as far as the last draft got
        self.stated: dict[str, Json] = {}  # each rule of the documents, and what enforces it

    async def draft(self) -> Spec | list[Problem]:
        """Raises Stuck."""
        asker, brief = self.asker, str(self.brief)
        self.document = {"description": self.brief.description}
        schema = strict_object(name=WORDS, user=WORDS, flows=some(_FLOW, 1, self._kinds))
        name, user, links = await asker.ask("outline", f"{brief}\nFlows: at most {self._kinds}", schema, _outline)
        document: dict[str, Json] = {"name": name, **self.document, "actor": user}
        self.document = document
        document["entities"] = {user: {"fields": {"name": "person", "email": "email", "phone": "phone"}}}
        document["tools"] = {
            f"find_{user}": {"does": "identify", "entity": user, "takes": ["email"]},
            f"update_{user}_phone": {"does": "update", "entity": user, "takes": ["phone"]},
        }
        shared = [*dict.fromkeys(link for parents in links.values() for link in parents if link not in links)]
        # Places are taken first, so that the order doesn't depend on which reply comes when.
        document["entities"] |= {noun: {} for noun in (*shared, *links)}
        steps = [*map(self._offered, shared), *(self._held(noun, links, user) for noun in links)]
        for tools in await together(steps):
            document["tools"] |= tools
        if isinstance(spec := checked_spec(document), list):
            return spec
        document["rules"] = await self._rules(spec)
        if self._may_code and isinstance(spec := checked_spec(document), Spec):
            document["tools"] |= await coded_tools(asker, brief, spec)
        return checked_spec(document)

    def object_to(self, problem: Problem) -> None:
        """Tell the step that wrote that part, for the next draft."""
        part, name, *_ = [*problem.place.split("."), ""]
        tool = self.document.get("tools", {}).get(name, {}) if part == "tools" else {}
        message, steps = str(problem), ["outline"]
        if "code" in tool:
            message, steps = problem.message, [f"code of {name}"]
        elif part == "rules":
            rule = self.document["rules"][int(name) - 1]
            numbers = [at for at, one in enumerate(self.stated.values(), 1) if one == rule]
            message, steps = f"{rule}: {problem.message}", [f"stated_rule {at}" for at in numbers] or ["rules"]
        elif tool.get("does") == "transition":
            steps = [f"life of {tool['entity']}"]
        elif (noun := tool.get("entity", name)) != self.document.get("actor") and part in ("tools", "entities"):
            steps = [f"traits of {noun}", f"details of {noun}"]
        for step in steps:
            self.asker.object_to(step, message)

    async def _offered(self, noun: str) -> dict[str, Json]:
        self.document["entities"][noun] = await entities.offered(self.asker, str(self.brief), noun)
        return {f"search_{table_of(noun)}": {"does": "search", "entity": noun}}

    async def _held(self, noun: str, links: dict[str, list[str]], user: str) -> dict[str, Json]:
        parents, earlier = links[noun], [*links][: [*links].index(noun)]
        if others := [spoken(one) for one in earlier if one not in parents]:
            question = f"{self.brief}\nRecord: {spoken(noun)}\nOther records: {', '.join(others)}"
            schema = strict_object(**{"for": {"enum": [_NOTHING[0], *others]}})
            also = await self.asker.ask(f"link of {noun}", question, schema, lambda answer: snake(answer["for"]))
            parents = [*parents, *[also] * (also not in _NOTHING)]
        entity, tools = await entities.held(self.asker, str(self.brief), noun, parents)
        self.document["entities"][noun] = {"links": [user, *parents], **entity}
        reads = {f"list_{table_of(noun)}": "list", f"get_{noun}": "get"}
        return {name: {"does": does, "entity": noun} for name, does in reads.items()} | tools

    async def _rules(self, spec: Spec) -> list[Json]:
        if self.brief.rules is None:
            rules = await chosen_rules(self.asker, str(self.brief), spec)
        else:
            self.stated = await stated_rules(self.asker, self.brief.rules, spec)
            rules = [*{str(rule): rule for rule in self.stated.values() if rule}.values()]
        for rule in (rule for rule in rules if "at_most" in rule):
            noun = spec.tools[rule["tools"][0]].entity
            # Users must be able to ask for too many, and not to get them by changing the record afterwards.
            field = self.document["entities"][noun]["fields"][rule["field"]]
            field["max"] = min(max(field["max"], rule["at_most"] + 2), 2 * rule["at_most"] + 2)
            rule["tools"] += [name for name, one in spec.tools_of(noun, "update").items() if rule["field"] in one.takes]
        return rules


def _outline(answer: Json) -> tuple[str, str, dict[str, list[str]]]:
    """The name, the user, and what each of their records links to. A flow whose nouns clash is left out."""
    user, links = _noun(answer["user"]), dict[str, list[str]]()
    for flow in answer["flows"]:
        chosen, got = _noun(flow["catalog lists"]), _noun(flow["deal record"])
        taken = {user, *_NOTHING, *links, *(link for parents in links.values() for link in parents)}
        if got not in taken and chosen not in (user, got) and not {user, chosen, got} & {*RESERVED}:
            links[got] = [] if chosen in _NOTHING else [chosen]
    if not links:
        raise Unusable("The user, the catalog's entry and the record need three different nouns.")
    return snake(answer["name"]), user, links


def _noun(text: str) -> str:
    *before, last = text.split()
    return "_".join([*before, singular(last)])
