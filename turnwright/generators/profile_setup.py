"""Getting a domain's profile: the recipe's own, the one that a run has stored, or one that is written now.

A capable model writes it, and its replies are kept, so a second try pays only for what is new. With no model, code
drafts one: what it takes each name to mean, and the tools that it leaves out.

A policy that code can't read may ask for a login, for agreement, and for one user at a time. Keeping to all three
breaks no policy, so the draft does: see `safeguards`. Who the users are is found from the data and from trial calls.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from turnwright.domains.domain import Domain
from turnwright.domains.glossary import glossary_of
from turnwright.domains.json_values import MISSING, as_json, leaves, value_at, values_in
from turnwright.domains.policy import resolved
from turnwright.domains.preflight import uncovered_sentences
from turnwright.domains.recipe_hints import editable_copy
from turnwright.domains.sources.source_domain import RecordedResults, offline
from turnwright.domains.state import is_table
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.files import write_text, writing
from turnwright.generators.discovery.graph_builder import build_graph
from turnwright.generators.discovery.trial_calls import TrialCalls
from turnwright.generators.discovery.unreachable import left_out
from turnwright.generators.planning.planner import Planner
from turnwright.generators.workflows.workflow_tests import try_workflow
from turnwright.home import home
from turnwright.interrupts import stop_flag, until_interrupted
from turnwright.models.roles import Hosting, agent_and_user, open_models
from turnwright.models.vllm_plan import plan_servers
from turnwright.models.vllm_server import running_vllm
from turnwright.profiles.draft_glossary import drafted, uses_of
from turnwright.profiles.personal_values import EMAIL
from turnwright.profiles.profile_file import profile_text, read_profile
from turnwright.profiles.profiled_domain import needs_records, with_profile
from turnwright.profiles.real_workflows import real_usage
from turnwright.profiles.tool_graph import ToolGraph
from turnwright.profiles.writing.profile_steps import NotCapable, written_profile
from turnwright.profiles.writing.profile_writer import EntryAsker, ProfileWriter
from turnwright.progress import ProgressLog
from turnwright.schemas.base import Json, digest, rng_for
from turnwright.schemas.model_settings import NO_MODEL
from turnwright.schemas.profile import DRAFT, NO_PROFILE, Profile, RecordsEntry, Sentence, ToolEntry
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.rows import Usage
from turnwright.schemas.traces import Traces
from turnwright.store.recipe_file import profile_of, with_profiles
from turnwright.store.remote_folder import local_folder
from turnwright.store.trace_reader import is_run, recordings_of, traces_of

Value = TypeVar("Value")

SAMPLED = 8  # records of a table


def has_an_unread_policy(domain: Domain) -> bool:
    """Its owner has marked it all as unchecked, and set nothing in its place. One sentence is only an introduction."""
    citations = resolved(domain.citations, domain.policy)
    is_waived = len(citations) > 1 and all(one.by == "unchecked" for one in citations)
    own = [domain.undrafted(tool).hints for tool in domain.tools.values()]
    is_set = domain.actor or domain.rules or any(hints.confirm or hints.login for hints in own)
    return is_waived and not is_set and not uncovered_sentences(domain)


def safeguards(domain: Domain, embedding_model: str) -> Profile:
    reads = [tool for tool in domain.tools.values() if tool.sounds_like_a_read]
    if domain.results in ("executed", "simulated"):  # exploring a live API twice would cost its owner
        nodes = build_graph(domain, embedding_model).nodes
        effects = {tool: nodes[name].effect for name, tool in domain.tools.items()}
        reads = [tool for tool, effect in effects.items() if effect == "read" or (not effect and tool in reads)]
    tools = {name: ToolEntry(confirm=True) for name, tool in domain.tools.items() if tool not in reads}
    is_traced = domain.results == "simulated" and needs_records(domain) and not domain.synthetic
    # With an entry, a tool takes its ids from the user's own records, and no longer from a whole column.
    tools = {name: ToolEntry() for name in domain.tools if is_traced} | tools
    found = [*_users(domain, reads, is_traced)] if domain.results == "executed" or is_traced else []
    table, logins = found[0] if len(found) == 1 else ("", {})
    tools |= {name: ToolEntry(effect="login", login=fields) for name, fields in logins.items()}
    return Profile(
        domain=domain.name,
        model=DRAFT,
        records=RecordsEntry(actor=table).stamped(None),
        tools={name: entry.stamped(None) for name, entry in tools.items()},
        policy=tuple(
            Sentence(sentence=one, enforced_by="unchecked").stamped(None) for one in uncovered_sentences(domain)
        ),
    )


def _users(domain: Domain, reads: list[Tool], is_traced: bool) -> Iterator[tuple[str, dict[str, dict[str, str]]]]:
    """Each table of people that other records belong to, with the reads that find one of them by what they know.

    Traces show only some of the records, and may show no way to find a user but by their id.
    """
    scenario, data = next(iter(domain.scenarios.items()))
    tables = {name: table for name, table in data.items() if isinstance(table, Mapping) and is_table(table)}
    samples = {name: {key: as_json(table[key]) for key in islice(table, SAMPLED)} for name, table in tables.items()}
    for name, records in samples.items():
        are_people = all(any(EMAIL.fullmatch(str(value)) for value in values_in(one)) for one in records.values())
        keys = {*map(str, tables[name])}
        has_belongings = any(
            (any if is_traced else all)(not keys.isdisjoint(map(str, one.values())) for one in others.values())
            for other, others in samples.items()
            if other != name and others
        )
        if records and are_people and has_belongings:
            logins = {tool.name: fields for tool in reads if (fields := _login(domain, scenario, tool, records))}
            if is_traced and not logins:
                logins = {one.name: fields for one in reads if (fields := _login(domain, scenario, one, records, True))}
            yield from [(name, logins)] if logins else ()


def _login(
    domain: Domain, scenario: str, tool: Tool, records: dict[Json, Json], by_key: bool = False
) -> dict[str, str]:
    """The field behind each parameter, if they give the key of that record alone."""
    key, first = next(iter(records.items()))
    places = {path[-1]: path for path, value in leaves(first) if all(isinstance(part, str) for part in path)}
    places = {name: path for name, path in places.items() if by_key == (str(value_at(first, path)) == str(key))}
    wanted = [slot.key for slot in tool.slots if slot.required]
    if not wanted or not {*wanted} <= places.keys():
        return {}
    for key, record in records.items():
        arguments = {name: value_at(record, places[name]) for name in wanted}
        if any(value is MISSING for value in arguments.values()):
            return {}
        result = domain.world(scenario).call(tool.name, arguments)
        if (
            not result.ok
            or isinstance(result.value, list)
            or not (by_key or str(key) in map(str, values_in(result.value)))
        ):
            return {}
    return {name: ".".join(map(str, places[name])) for name in wanted}


log = logging.getLogger(__name__)

TRIES = 6  # calls of each tool, for the fields that only its results have


def profiled(recipe: Recipe, domains: Sequence[Domain]) -> tuple[Recipe, list[Domain]]:
    """A served model writes the profile of each domain that has none. If it can't, tasks come from the draft."""
    paths, ready = [], []
    for own, domain in zip(recipe.per_domain(), domains, strict=True):
        path, traces = profile_of(own), traces_of(own)
        if path is None and is_served(own):
            inputs = [domain.name, domain.fingerprint, own.model, own.base_url, own.profile_tools]
            file = home("profiles") / f"{digest(*inputs, *([traces.calls()] if traces else ()))}.yaml"
            try:
                if not file.exists():
                    log.info("Writing a profile of %s. `turnwright profile` writes one that you can edit", domain.name)
                    for line in summary_lines(write_profile(domain, own, file)):
                        log.warning("%s", line)
                path, domain = str(file), with_profile(domain, read_profile(file), own)
            except NotCapable as error:
                log.warning("%s Tasks come from a draft instead.", not_capable(domain, error))
        is_bare = path is None or (path == NO_PROFILE and is_run(own.domain))
        if is_bare and _needs_safeguards(domain, own):
            path, domain = _safeguarded(domain, own)
        # Only traces that are named replace a profile's own frequencies, and a run keeps those that it began with.
        is_the_runs = bool(path and own.out and Path(path).parent == local_folder(own.out).absolute())
        if traces and ((own.traces and not is_the_runs) or not (domain.profile and domain.profile.usage)):
            path, domain = _following(domain, own, traces, path)
        paths.append(path)
        ready.append(domain)
    return with_profiles(recipe, paths), ready


def write_profile(domain: Domain, recipe: Recipe, path: Path) -> dict[str, Json]:
    """Write the file, or bring it up to date, and say what is in it. Raises NotCapable."""
    old = read_profile(path) if path.exists() else Profile()

    async def written(asker: EntryAsker) -> tuple[Profile, EntryAsker]:
        return await written_profile(ProfileWriter(domain, recipe, asker, try_workflow, old, traces_of(recipe))), asker

    profile, asker = asking(recipe, domain.name, written)
    _save(profile, path, "It failed its test.", " The model's replies are kept.")
    return summary(profile) | {"file": str(path), "usage": asker.usage.model_dump(), "repairs": asker.repairs}


def write_draft(domain: Domain, recipe: Recipe, path: Path) -> dict[str, Json]:
    """As `write_profile`, with no model."""
    old = read_profile(path) if path.exists() else Profile()
    if old.model not in ("", DRAFT):
        raise InputError(f"{path} was written by {old.model}. Name another file for the draft, with --out.")
    _save(profile := draft_profile(domain, recipe, old), path, "It is in no task. `turnwright check` says why.")
    tools = [name for name in domain.tools if f"tool {name}" not in profile.dropped]
    return summary(profile) | {"tools": tools, "file": str(path), "usage": Usage().model_dump(), "repairs": 0}


def _save(profile: Profile, path: Path, in_short: str, comfort: str = "") -> None:
    """An error quotes the values that caused it, and the file is made to be committed. So real ones go `in_short`."""
    if profile.real_data:
        profile = profile.model_copy(update={"dropped": dict.fromkeys(profile.dropped, in_short)})
    with writing(path, advice=comfort):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, profile_text(profile, path if path.exists() else None))


def asking(recipe: Recipe, subject: str, work: Callable[[EntryAsker], Awaitable[Value]]) -> Value:
    """Does `work` with the agent's model, whose replies are kept under the subject's name."""
    # No other model is wanted, and this one calls no tool.
    only: Json = {"agent": "guided", "user": "scripted", "one_shot": False, "student": None, "student_base_url": ()}
    only |= {"tool_model": None, "tool_base_url": ()}
    own = recipe.model_copy(update=only | {"judge": type(recipe.judge)(), "reader_model": NO_MODEL})

    async def asked(hosting: Hosting) -> Value:
        replies = RecordedResults()
        replies.attach(home("profiles") / f"{digest(subject)}.jsonl", appends=True)
        async with open_models(own, hosting) as models:
            assert models.agent
            return await until_interrupted(work(EntryAsker(models.agent, replies, ProgressLog(log).update)))

    with running_vllm(plan_servers(own), stop_flag()) as hosting:
        return asyncio.run(asked(hosting))


def _safeguarded(domain: Domain, recipe: Recipe) -> tuple[str, Domain]:
    profile = safeguards(domain, recipe.embedding_model)
    login = f", and each task is for one of the {profile.records.actor}, who logs in" * bool(profile.records.actor)
    log.warning(
        "Nothing checks the policy of %s, so every write needs agreement%s. Tasks may still break it: "
        "`turnwright profile` has a model write its rules.",
        domain.name,
        login,
    )
    return kept_profile(profile), with_profile(domain, profile, recipe)


def _needs_safeguards(domain: Domain, recipe: Recipe) -> bool:
    """Nobody can cite a recorded system prompt in code, so it is taken as unchecked."""
    return has_an_unread_policy(domain) or (is_run(recipe.domain) and bool(uncovered_sentences(domain)))


def _following(domain: Domain, recipe: Recipe, traces: Traces, path: str | None) -> tuple[str | None, Domain]:
    """Under its profile, or an empty one, with the traces' frequencies. Only `profile` writes new workflows."""
    old = domain.profile or Profile(domain=domain.name)
    profile = old.model_copy(update={"usage": real_usage(traces, domain), "real_data": True})
    if profile == old:
        return path, domain
    if old.workflows and not any(one.seen for one in old.workflows.values()):
        log.warning(
            "The tasks follow the traces' frequencies. For their jobs and wording too, run `turnwright profile`."
        )
    domain = editable_copy(domain)
    domain.profile, domain.synthetic = profile, False
    return kept_profile(profile), domain


def kept_profile(profile: Profile) -> str:
    file = home("profiles") / f"{digest(profile.model_dump(mode='json'))}.yaml"
    with writing(file):
        write_text(file, profile_text(profile))
    return str(file)


def not_capable(domain: Domain, error: NotCapable) -> InputError:
    return InputError(f"The model can't write a profile of {domain.name}: {' '.join(str(error).split())[:300]}")


def is_served(recipe: Recipe) -> bool:
    """A model that runs in this process is too small or too slow to be worth trying unasked."""
    return bool((agent := agent_and_user(recipe)[0]) and (agent.urls or plan_servers(recipe).launches))


def draft_profile(domain: Domain, recipe: Recipe, old: Profile) -> Profile:
    """It gives the same tasks as no profile. What an earlier draft says stays, since its owner may have edited it."""
    graph = build_graph(domain, recipe.embedding_model, recordings_of(recipe))
    causes = {name: node.problem for name, node in graph.nodes.items() if node.problem}
    if old == Profile() and _needs_safeguards(domain, recipe):
        old = safeguards(domain, recipe.embedding_model)
    glossary = drafted(domain, uses_of(domain, _results(domain, graph))).under(old.glossary)
    dropped = {f"tool {name}": cause for name, cause in sorted({**causes, **left_out(domain)}.items())}
    usage = real_usage(traces, domain) if (traces := traces_of(recipe)) else old.usage
    is_real = old.real_data or bool(usage) or not domain.synthetic  # a key of its data may have been taken for a field
    return old.model_copy(
        update={"domain": domain.name, "glossary": glossary, "dropped": dropped, "real_data": is_real, "usage": usage}
    )


def _results(domain: Domain, graph: ToolGraph) -> dict[str, list[Json]]:
    """Where a call may reach somebody's server, only reads are made, and each once."""
    trials, is_ours = TrialCalls(Planner(domain, graph)), domain.results in ("executed", "simulated")
    results: dict[str, list[Json]] = {}
    for name, node in graph.nodes.items():
        rng = rng_for("glossary", name)
        tries = 0 if not node.effect else TRIES if is_ours else int(node.effect == "read")
        with offline(domain):
            samples = [trials.call(domain.tools[name], rng, {}) for _ in range(tries)]
        results[name] = [sample.run.result.value for sample in samples if sample]
    return results


def summary(profile: Profile) -> dict[str, Json]:
    return {
        "domain": profile.domain,
        "tools": [name for name, entry in profile.tools.items() if not entry.left_out],
        "left_out": {name: entry.left_out for name, entry in profile.tools.items() if entry.left_out},
        "workflows": [*profile.workflows],
        "fields": len(profile.glossary.fields),
        "corrected": [*glossary_of(profile.glossary).corrections.fields],
        "policy": dict(Counter(sentence.enforced_by for sentence in profile.policy)),
        "unenforced": profile.unenforced,
        "dropped": profile.dropped,
        "replayed": {name: [*entry.replayed] for name, entry in profile.tools.items() if entry.replayed},
    }


def summary_lines(document: dict[str, Json]) -> list[str]:
    usage, policy = document["usage"], ", ".join(f"{count} {way}" for way, count in document["policy"].items())
    lines = [
        f"The profile of {document['domain']} has {len(document['tools'])} tools and "
        f"{len(document['workflows'])} tested workflows. It took {usage['calls']:,} model calls, of which "
        f"{document['repairs']:,} were repairs, with {usage['prompt_tokens']:,} tokens in and "
        f"{usage['completion_tokens']:,} out."
    ]
    if not document["workflows"]:
        lines = [f"The draft of {document['domain']} has {len(document['tools'])} tools, and no model has checked it."]
    if document["fields"]:
        corrected = len(document["corrected"])
        lines.append(f"Its glossary has {document['fields']:,} fields, and corrects the guess for {corrected:,}.")
    if replayed := document["replayed"]:
        agreed, judged = map(sum, zip(*replayed.values(), strict=True))
        short = ", ".join(f"{name} {some} of {every}" for name, (some, every) in replayed.items() if some < every)
        lines.append(f"Its tools reproduce {agreed:,} of {judged:,} recorded calls{f' ({short})' * bool(short)}.")
    lines += [f"The policy's sentences, by what enforces them: {policy}."] if policy else []
    lines += (f"No code checks: {sentence}" for sentence in document["unenforced"])
    for why, count in Counter(document["left_out"].values()).items():
        names = [name for name, cause in document["left_out"].items() if cause == why]
        lines.append(f"Left out {', '.join(names) if count < 6 else f'{count:,} tools'}: {why}")
    return lines + [
        f"Dropped the {name}: {' '.join(error.split())[:300]}" for name, error in document["dropped"].items()
    ]
