"""A model writes a profile, entry by entry, and each is run before it is kept.

The order is the tools' settings, made-up records, each tool's test or behaviour, the policy, and then the workflows.
An entry of an earlier profile stays if its owner has edited it, or if what it rests on is the same and it still passes.
"""

import asyncio
import logging
import math
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar, get_args

from turnwright.domains.clauses import sentences_of
from turnwright.domains.domain import Domain
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.models.chat import strict_object
from turnwright.profiles import trials
from turnwright.profiles.applying import made_up_records, needs_behaviour, offered_tools, simulated, with_profile
from turnwright.profiles.asking import Asker, Failed, prompt
from turnwright.profiles.sandbox import CodeError
from turnwright.profiles.summaries import pieces, schema_text, tables_text, tool_line, tool_text
from turnwright.profiles.trials import Example
from turnwright.schemas.base import Json
from turnwright.schemas.profile import Entry, Profile, RecordsEntry, Sentence, ToolEffect, ToolEntry, Workflow
from turnwright.schemas.recipe import Recipe

log = logging.getLogger(__name__)

AnyEntry = TypeVar("AnyEntry", bound=Entry)
Value = TypeVar("Value")
# Runs a workflow many times, and gives its goals' calls or raises CodeError. If `labelling`, refusals go unconfirmed.
TryWorkflow = Callable[[Domain, str, Workflow, bool], Awaitable[list[Example]]]

# In characters, about three to a token.
ROOM_FOR_TOOLS, ROOM_FOR_TABLES, ROOM_FOR_POLICY = 28_000, 14_000, 12_000
TOOLS_IN_A_PIECE = 40
FIRST_ENTRIES = 3  # of which most must pass for the model to count as capable
_SETTINGS = ("login", "confirm", "own_records", "one_call", "grounded")
_NOT_CHOSEN = "it is not among the `profile_tools` that the model chose"


class NotCapable(Exception):
    """The model's first entries failed their tests."""


class Writer:
    def __init__(self, base: Domain, recipe: Recipe, asker: Asker, try_workflow: TryWorkflow, old: Profile) -> None:
        self._base, self._recipe, self._asker, self._try_workflow, self._old = base, recipe, asker, try_workflow, old
        self._offered = offered_tools(base)
        self._samples: dict[str, str] = {}
        self._profile = Profile(domain=base.name, model=asker.model.name.rpartition("/")[2])
        self._domain = base
        self._dropped: dict[str, str] = {}
        self._new_tools: list[str] = []

    async def write(self) -> Profile:
        try:
            chosen = await self._chosen()
            if self._base.results == "simulated" and self._base.synthetic:
                self._update(records=await self._records(chosen))
            await self._tools(chosen)
        except Failed as failure:
            raise NotCapable(str(failure)) from None
        await self._policy()
        await self._workflows()
        if not self._profile.workflows:
            raise NotCapable(f"No workflow passed its test. {[*self._dropped.values(), ''][0]}")
        return self._profile.model_copy(update={"dropped": dict(sorted(self._dropped.items()))})

    def _update(self, **parts: Json) -> None:
        self._profile = self._profile.model_copy(update=parts)
        self._domain = self._under(self._profile)

    def _under(self, profile: Profile) -> Domain:
        try:
            domain = with_profile(self._base, profile, self._recipe)
            _ = domain.actors
        except InputError as error:
            raise CodeError(str(error)) from None
        return domain

    def _about(self, with_tables: bool = True) -> str:
        domain = self._domain
        tables = tables_text(next(iter(domain.scenarios.values())), ROOM_FOR_TABLES) if with_tables else ""
        if tables and (comment := re.search(r"def records\(\):\n((?:\s*#.*\n)+)", self._profile.records.code)):
            tables = f"{' '.join(comment[1].replace('#', ' ').split())[:1500]}\n{tables}"
        policy = f"{domain.policy[:ROOM_FOR_POLICY]} {domain.surroundings}".strip() or "It has none."
        today = f"{domain.now:%A}, {domain.now:%Y-%m-%d}"
        return prompt("about", name=domain.name, today=today, policy=policy, tables=tables or "No table can be shown.")

    def _coding(self) -> str:
        return f"{self._about()}\n\n{prompt('sandbox')}\n{prompt('readers')}"

    async def _entry(
        self,
        old: AnyEntry | None,
        inputs: Json,
        tested: Callable[[str], Awaitable[AnyEntry]],
        system: str,
        question: str,
    ) -> AnyEntry:
        """Raises Failed if no code of the model's passes."""
        if old and old.code and (old.is_owners or old.is_for(inputs)):
            try:
                await tested(old.code)
                return old
            except CodeError as error:
                if old.is_owners:
                    log.warning("An entry that you edited fails its test, and is kept as it is: %s", error)
                    return old
        elif old and old.is_owners and old.stamp:
            return old
        return (await self._asker.ask(system, question, tested)).stamped(inputs)

    async def _json(self, question: str, schema: Json, with_tables: bool = False) -> Json:
        return await self._asker.ask(self._about(with_tables), question, _as_given, schema)

    async def _chosen(self) -> list[Tool]:
        old = self._old.tools
        kept = [name for name in self._offered if name in old and old[name].left_out != _NOT_CHOSEN]
        new = [tool for name, tool in self._offered.items() if name not in kept]
        room = self._recipe.profile_tools - len(kept)
        if old and room <= 0:  # a tool that the API has gained is worth a look
            new = [tool for tool in new if tool.name not in old][: self._recipe.profile_tools]
        elif len(new) > room:
            lists = [*pieces(new, tool_line, ROOM_FOR_TOOLS * 2, 500)]
            picks = await _together(self._some(piece, math.ceil(room * len(piece) / len(new))) for piece in lists)
            new = [tool for tool in new if any(tool.name in names for names in picks)]
        return [tool for tool in self._offered.values() if tool.name in kept or tool in new]

    async def _some(self, tools: Sequence[Tool], count: int) -> list[str]:
        question = prompt("choose", count=count, tools="\n".join(map(tool_line, tools)))
        names = _list(_one_of(tool.name for tool in tools)) | {"minItems": 1, "maxItems": count}
        return list((await self._json(question, strict_object(tools=names)))["tools"])

    async def _records(self, tools: Sequence[Tool]) -> RecordsEntry:
        is_designed, placeholders = needs_behaviour(self._base), next(iter(self._base.scenarios.values()))
        shape = {
            name: sorted({field for row in table.values() for field in row}) for name, table in placeholders.items()
        }
        entry = self._old.records if self._old.records.code else RecordsEntry()

        async def tested(code: str) -> RecordsEntry:
            made = made_up_records(code, self._base, 1)["records-1"]
            for name in () if is_designed else shape:
                if name not in made or not all(row.keys() <= {*shape[name]} for row in made[name].values()):
                    raise CodeError(f"The table {name} must be there, with no fields but {', '.join(shape[name])}.")
            trials.try_records(self._under(Profile(records=(written := RecordsEntry(code=code)))), code)
            return written

        what = prompt("records_for_specs", tools=_with_results(tools)) if is_designed else prompt("records_for_tables")
        system = f"{self._about(not is_designed)}\n\n{prompt('sandbox')}"
        # Every behaviour rests on the tables, so a change to one tool doesn't rewrite them.
        return await self._entry(entry, None if is_designed else shape, tested, system, prompt("records", what=what))

    async def _tools(self, tools: Sequence[Tool]) -> None:
        old = self._old.tools
        entries = {name: one for name, one in old.items() if name in self._offered and one.left_out != _NOT_CHOSEN}
        stale = [
            tool
            for tool in tools
            if not (one := entries.get(tool.name)) or not one.effect or not (one.is_owners or one.is_for(_spec(tool)))
        ]
        self._new_tools = [tool.name for tool in stale if tool.name not in entries or not self._old.workflows]
        if not self._profile.records.code:
            self._profile = self._profile.model_copy(update={"records": self._old.records})
        for piece in pieces(stale, lambda tool: tool_text(tool, 600), ROOM_FOR_TOOLS, TOOLS_IN_A_PIECE):
            actor, settings = await self._settings(piece)
            for name, said in settings.items():
                own = (
                    entries[name].model_dump(exclude_defaults=True)
                    if name in entries and entries[name].is_owners
                    else {}
                )
                entries[name] = ToolEntry(**said.model_dump() | own) if own else said.stamped(None)
            if actor and not self._profile.records.actor:
                self._profile = self._profile.model_copy(update={"records": RecordsEntry(actor=actor).stamped(None)})
        self._update(tools=entries)

        first = await _together(self._tool(tool, entries[tool.name]) for tool in tools[:FIRST_ENTRIES])
        if 2 * len(self._dropped) > len(first):
            raise Failed([*self._dropped.values()][-1])
        rest = await _together(self._tool(tool, entries[tool.name]) for tool in tools[FIRST_ENTRIES:])
        written = dict(zip((tool.name for tool in tools), first + rest, strict=True))
        others = {name: ToolEntry(left_out=_NOT_CHOSEN).stamped(None) for name in self._offered if name not in written}
        self._update(tools=written | others)

    async def _settings(self, tools: Sequence[Tool]) -> tuple[str, dict[str, ToolEntry]]:
        # The one account of a simulated API has no table of users to choose from.
        tables = [] if self._base.results == "simulated" else [*next(iter(self._base.scenarios.values()))]
        filled = _list(strict_object(parameter={"type": "string"}, field={"type": "string"}))
        flag = {"type": "boolean"}
        one = strict_object(effect=_one_of(get_args(ToolEffect)), confirm=flag, public=flag, login=filled)
        schema = strict_object(actor=_one_of(["", *tables]), tools=_list(_named(one, [tool.name for tool in tools])))

        async def tested(reply: Json) -> tuple[str, dict[str, ToolEntry]]:
            actor, entries = self._profile.records.actor or reply["actor"], {}
            for said in reply["tools"]:
                login = {pair["parameter"]: pair["field"] for pair in said["login"] if said["effect"] == "login"}
                # With nobody's record to fill it from, a login is a call like any other.
                effect = "read" if said["effect"] == "login" and not (actor or self._base.actor) else said["effect"]
                is_public = said["public"] and any(other["effect"] == "login" for other in reply["tools"])
                entries[said["name"]] = ToolEntry(
                    effect=effect, confirm=said["confirm"], public=is_public, login=login if effect == "login" else {}
                )
            if missing := [tool.name for tool in tools if tool.name not in entries]:
                raise CodeError(f"These tools are missing: {', '.join(missing)}.")
            domain = self._under(Profile(records=RecordsEntry(actor=actor), tools=entries))
            for name in trials.logins(domain):
                trials.login_sample(domain, name)
            return actor, entries

        question = prompt("settings", tools="\n".join(tool_text(tool, 600) for tool in tools))
        return await self._asker.ask(self._about(bool(tables)), question, tested, schema)

    async def _tool(self, tool: Tool, entry: ToolEntry) -> ToolEntry:
        is_simulated = needs_behaviour(self._base)
        if entry.effect in ("login", "scratchpad") and not is_simulated:
            return entry if entry.is_owners else entry.stamped(_spec(tool))
        if entry.left_out and (entry.is_owners or entry.is_for(_spec(tool))):
            return entry

        async def tested(code: str) -> ToolEntry:
            if is_simulated and (why := re.match(r"LEFT_OUT = [\"'](.+)[\"']", code)):
                return ToolEntry(effect=entry.effect, left_out=why[1])
            written, domain = entry.model_copy(update={"code": code, "parameters": None}), self._domain
            if is_simulated:
                domain = with_tool(domain, simulated(tool, written))
            examples = trials.try_tool(domain, tool.name, code)
            changes = any(one.result and one.result.changes for one in examples)
            if entry.effect == "write" and not changes and domain.results in ("executed", "simulated"):
                raise CodeError(f"{tool.name} is a write, but no call of the test changed the data.")
            if entry.effect == "read" and changes and is_simulated:
                raise CodeError(f"{tool.name} is a read, but it changed the data.")
            self._samples[tool.name] = trials.sample_text(examples)
            parameters = trials.obeyed_parameters(domain.tools[tool.name], examples) if is_simulated else None
            effect = "write" if changes and entry.effect != "handoff" else entry.effect
            return written.model_copy(update={"parameters": parameters, "effect": effect})

        question = prompt("behaviour" if is_simulated else "test", tool=tool_text(tool, 4000, with_result=True))
        try:
            return await self._entry(entry, _spec(tool), tested, self._coding(), question)
        except Failed as failure:
            self._dropped[f"tool {tool.name}"] = str(failure)
            left_out = "no behaviour that the model wrote passed its test" if is_simulated else ""
            return entry.model_copy(update={"code": "", "left_out": left_out}).stamped(_spec(tool))

    async def _policy(self) -> None:
        old = {one.sentence: one for one in self._old.policy}
        sentences = sentences_of(self._domain.policy)
        new = [sentence for sentence in sentences if sentence not in old]
        for sorted_piece in await _together(self._sorted(piece) for piece in pieces(new, str, 8000, 60)):
            old |= {one.sentence: one for one in sorted_piece}
        tools = dict(self._profile.tools)
        for name in (name for text in new if old[text].setting == "confirm" for name in old[text].tools):
            if not (entry := tools[name]).is_owners and entry.effect != "read":
                tools[name] = entry.model_copy(update={"confirm": True}).stamped(_spec(self._offered[name]))
        self._update(tools=tools, policy=tuple(old[text] for text in sentences if not old[text].code))
        enforced = await _together(self._enforced(old[text], number) for number, text in enumerate(sentences, 1))
        workflows = {name: workflow for _, found in enforced for name, workflow in found.items()}
        self._update(policy=tuple(sentence for sentence, _ in enforced), workflows=workflows)

    async def _sorted(self, sentences: Sequence[str]) -> list[Sentence]:
        domain, numbers = self._domain, [str(number) for number in range(1, len(sentences) + 1)]
        kinds = _one_of([*_SETTINGS, "restriction", "speech", "information"])
        one = _named(strict_object(kind=kinds, tools=_list(_one_of(domain.tools))), numbers)
        holds = {"login": trials.logins(domain), "own_records": domain.actor}

        async def tested(reply: Json) -> list[Sentence]:
            said = {one["name"]: one for one in reply["sentences"]}
            if missing := [number for number in numbers if number not in said]:
                raise CodeError(f"These sentences are missing: {', '.join(missing)}.")
            found = []
            for number, sentence in zip(numbers, sentences, strict=True):
                kind, tools = said[number]["kind"], tuple(said[number]["tools"])
                setting = kind if kind in _SETTINGS and holds.get(kind, True) else None
                others: Json = {"information": "information", "speech": "reader"}
                by = "setting" if setting else others.get(kind, "nothing")
                tools = tools if kind in ("confirm", "own_records", "restriction") else ()
                found.append(Sentence(sentence=sentence, enforced_by=by, tools=tools, setting=setting).stamped(None))
            return found

        listed = "\n".join(f"{number}. {sentence}" for number, sentence in zip(numbers, sentences, strict=True))
        question = prompt("policy", tools=self._catalogue(domain.tools), sentences=listed)
        try:
            return await self._asker.ask(self._about(False), question, tested, strict_object(sentences=_list(one)))
        except Failed as failure:
            self._dropped[f"policy from {sentences[0][:40]!r}"] = str(failure)
            return [Sentence(sentence=sentence, enforced_by="nothing").stamped(None) for sentence in sentences]

    async def _enforced(self, sentence: Sentence, number: int) -> tuple[Sentence, dict[str, Workflow]]:
        """A workflow gives calls on both sides of the sentence. If a wrong one is accepted, it needs a rule."""
        tools = tuple(name for name in sentence.tools if name in self._domain.tools)
        restricts = sentence.enforced_by in ("rule", "tool", "nothing") or sentence.setting == "own_records"
        if not (tools and restricts):
            return sentence, {}
        earlier = [(name, one) for name, one in self._old.workflows.items() if one.sentence == sentence.sentence]
        job = prompt("restriction", sentence=sentence.sentence)
        fresh = Workflow(job=" ".join(job.split()), tools=tools, sentence=sentence.sentence).stamped(None)
        name, workflow = earlier[0] if earlier else (_free(f"policy_{number}", self._old.workflows), fresh)
        examples: list[Example] = []

        async def tested(rule: str) -> Sentence:
            written = sentence.model_copy(update={"enforced_by": "rule", "code": rule})
            trials.try_rule(self._domain, written, examples)
            return written

        try:
            workflow = await self._workflow(name, workflow, examples)
            with trials.offline(self._domain):
                is_enforced = all(trials.is_refused(one) for one in examples if not one.result)
            if is_enforced and not sentence.code:
                by_tools = sentence.model_copy(update={"enforced_by": "tool"}).stamped(None)
                return sentence if sentence.is_owners or sentence.setting else by_tools, {name: workflow}
            if not self._domain.shows_state:
                raise Failed("A profile's rule can't read this domain's data. Write it with @domain.rule.")
            question = prompt("rule", sentence=sentence.sentence, tools=self._in_full(tools))
            return await self._entry(sentence, None, tested, self._coding(), question), {name: workflow}
        except Failed as failure:
            self._dropped[f"rule for {sentence.sentence[:80]!r}"] = str(failure)
            unenforced = sentence.model_copy(update={"enforced_by": "nothing", "code": ""}).stamped(None)
            return sentence if sentence.is_owners or sentence.setting else unenforced, {}

    async def _workflows(self) -> None:
        """A second round of jobs is for the writes that the first didn't reach."""
        effects = {name: self._profile.tools[name].effect for name in self._domain.tools}
        jobs = {name: one for name, one in self._old.workflows.items() if not one.sentence}
        wanted = [name for name in self._new_tools if effects.get(name) not in (None, "login", "scratchpad")]
        written = dict(self._profile.workflows)
        reached: set[str] = set()
        for is_first in (True, False):
            for found in await _together(self._jobs(piece, is_first) for piece in pieces(wanted, str, 10**6, 40)):
                for name, job in found.items():
                    jobs[_free(name, {**written, **jobs})] = job
            await _together(self._job(name, job, written, reached) for name, job in jobs.items())
            wanted = [name for name in wanted if effects[name] != "read" and name not in reached]
            jobs = {}
        self._update(workflows=dict(sorted(written.items(), key=lambda pair: (bool(pair[1].sentence), pair[0]))))

    async def _jobs(self, wanted: Sequence[str], is_first: bool) -> dict[str, Workflow]:
        writes = sum(self._profile.tools[name].effect != "read" for name in wanted)
        count = min(2 * writes + math.ceil((len(wanted) - writes) / 2) + 2, 28) if is_first else writes
        question = prompt("jobs", count=count, wanted=", ".join(wanted), tools=self._catalogue(wanted))
        name = {"type": "string", "pattern": "^[a-z][a-z0-9_]{2,50}$"}
        job = strict_object(name=name, job={"type": "string"}, tools=_list(_one_of(self._domain.tools)))
        try:
            jobs = (await self._json(question, strict_object(jobs=_list(job) | {"maxItems": 2 * count}), True))["jobs"]
        except Failed as failure:
            self._dropped[f"jobs for {wanted[0]} and others"] = str(failure)
            return {}
        return {one["name"]: Workflow(job=one["job"], tools=tuple(one["tools"])).stamped(None) for one in jobs}

    async def _job(self, name: str, job: Workflow, written: dict[str, Workflow], reached: set[str]) -> None:
        examples: list[Example] = []
        try:
            written[name] = await self._workflow(name, job, examples)
            reached.update(one.tool for one in examples if one.result)
        except Failed as failure:
            self._dropped[f"workflow {name}"] = str(failure)

    async def _workflow(self, name: str, job: Workflow, examples: list[Example]) -> Workflow:
        tools = [tool for tool in job.tools if tool in self._domain.tools]
        if not tools and not job.is_owners:
            raise Failed("The API no longer has its tools.")

        async def tested(code: str) -> Workflow:
            written = job.model_copy(update={"code": code})
            examples[:] = await self._try_workflow(self._domain, name, written, bool(job.sentence))
            if job.sentence and len({bool(one.result) for one in examples}) < 2:
                raise CodeError("Some of its tasks must be refused, and some served.")
            return written

        # A refusal's writer is not told which reads show the reason.
        reads = [tool for tool in self._domain.tools if self._profile.tools[tool].effect == "read"]
        shown = [*dict.fromkeys([*tools, *(reads if job.sentence else ()), *trials.logins(self._domain)])]
        others = "\n".join(tool_line(tool, 60) for tool in self._domain.tools.values() if tool.name not in shown)
        question = prompt("workflow", job=job.job, tools=self._in_full(shown), others=others[:5000] or "None.")
        system = prompt("workflows", about=self._about(), sandbox=prompt("sandbox"), readers=prompt("readers"))
        return await self._entry(job, [_spec(self._offered[tool]) for tool in tools], tested, system, question)

    def _in_full(self, names: Sequence[str]) -> str:
        texts = []
        for tool in (self._domain.tools[name] for name in names):
            if tool.name in trials.logins(self._domain):
                texts.append(f"- {tool.name} is a login: `login` is {trials.login_sample(self._domain, tool.name)}")
            else:
                agreement = "\n  It needs the user's agreement." * tool.hints.confirm
                texts.append(f"{tool_text(tool, 1500)}{agreement}\n{self._samples.get(tool.name, '')}".rstrip())
        return "\n".join(next(pieces(texts, str, ROOM_FOR_TOOLS, len(texts)), []))

    def _catalogue(self, first: Iterable[str]) -> str:
        tools = [self._domain.tools[name] for name in dict.fromkeys([*first, *self._domain.tools])]
        lines = (f"{tool_line(tool, 240)}\n  parameters: {schema_text(tool.parameters, 400)}" for tool in tools)
        return "\n".join(next(pieces(lines, str, ROOM_FOR_TOOLS, len(tools)), []))


def with_tool(domain: Domain, tool: Tool) -> Domain:
    twin = object.__new__(type(domain))
    vars(twin).update(vars(domain), tools=domain.tools | {tool.name: tool})
    return twin


def _with_results(tools: Sequence[Tool]) -> str:
    """Many tools return the same, which is shown once."""
    room, seen, texts = min(3000, ROOM_FOR_TOOLS // len(tools)), dict[str, str](), []
    for tool in tools:
        result = schema_text(tool.returns, 2 * room) if tool.returns else "not declared"
        first = seen.setdefault(result, tool.name)
        texts.append(f"{tool_text(tool, room)}\n  returns: {result if first == tool.name else f'as {first}'}")
    return "\n".join(texts)[: 2 * ROOM_FOR_TOOLS]


def _spec(tool: Tool) -> Json:
    return tool.spec, tool.returns


def _one_of(choices: Iterable[str]) -> Json:
    return {"type": "string", "enum": [*choices]}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


def _named(schema: Json, names: Sequence[str]) -> Json:
    return strict_object(name=_one_of(names), **schema["properties"])


def _free(name: str, taken: Iterable[str]) -> str:
    return next(free for n in range(1, 10**6) if (free := f"{name}_{n}" if n > 1 else name) not in taken)


async def _as_given(reply: Json) -> Json:
    return reply


async def _together(steps: Iterable[Awaitable[Value]]) -> list[Value]:
    """All of them end before one's failure is raised, so that no reply that was paid for is lost."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    if failure := next((result for result in results if isinstance(result, BaseException)), None):
        raise failure
    return [result for result in results if not isinstance(result, BaseException)]
