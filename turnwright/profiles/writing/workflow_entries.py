"""The entries that are workflows: one for each job that users bring, and one for each restriction in the policy.

A restriction's workflow makes calls on both sides of its sentence. If the tools accept a forbidden one, the model
writes a rule, which must agree with every call. The workflow's writer never sees the rule's code, so each tests the
other.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

from turnwright.domains.english import free_name
from turnwright.domains.interpreter import CodeError
from turnwright.domains.policy import sentences_of
from turnwright.domains.sources.source_domain import offline
from turnwright.errors import InputError
from turnwright.models.chat import strict_object
from turnwright.profiles import entry_tests
from turnwright.profiles.asker import OutOfTries, together
from turnwright.profiles.entry_tests import Example
from turnwright.profiles.profiled_domain import RULE_CRASHED
from turnwright.profiles.real_workflows import by_workflow
from turnwright.profiles.summaries import pieces, tool_line
from turnwright.profiles.writing.profile_writer import (
    ProfileWriter,
    list_of,
    named,
    one_of,
    prompt,
    spec_of,
)
from turnwright.profiles.writing.trace_texts import on_a_job, on_the_workflows, openings
from turnwright.schemas.base import Json
from turnwright.schemas.profile import Sentence, Workflow

_SETTINGS = ("login", "confirm", "own_records", "one_call", "grounded")
JOB_NAME = {"type": "string", "pattern": "^[a-z][a-z0-9_]{2,50}$"}
DISPUTES_SHOWN = 4
MAX_JOBS = 28
CASES_OF_A_JOB = 2.5  # recorded visits, on average


async def write_workflows(writer: ProfileWriter) -> None:
    """A second round of jobs is for the writes that the first didn't reach."""
    effects = {name: writer.profile.tools[name].effect for name in writer.domain.tools}
    jobs = {name: one for name, one in writer.old.workflows.items() if not one.sentence}
    wanted = [name for name in writer.new_tools if effects.get(name) not in (None, "login", "scratchpad")]
    written = dict(writer.profile.workflows)
    reached: set[str] = set()
    # Traces say what users bring, so jobs are imagined only for the writes that they don't show.
    is_traced = bool(writer.traces) and not any(one.seen for one in jobs.values())
    wanted = [name for name, effect in effects.items() if effect] if is_traced else wanted
    for is_first in (True, False):
        asking = [_traced_jobs(writer)] if is_first and is_traced else []
        for found in await together(asking or (_jobs(writer, p, is_first) for p in pieces(wanted, str, 10**6, 40))):
            for name, job in found.items():
                jobs[free_name(name, {**written, **jobs})] = job
        await together(_job(writer, name, job, written, reached) for name, job in jobs.items())
        wanted = [*effects] if writer.has_a_new_model else wanted
        wanted = [name for name in wanted if effects[name] in ("write", "act", "handoff") and name not in reached]
        jobs = {}
    written = {name: one for name, one in writer.old.workflows.items() if one.is_owners} | written
    writer.update(workflows=dict(sorted(written.items(), key=lambda pair: (bool(pair[1].sentence), pair[0]))))


async def _jobs(writer: ProfileWriter, wanted: Sequence[str], is_first: bool) -> dict[str, Workflow]:
    writes = sum(writer.profile.tools[name].effect != "read" for name in wanted)
    count = min(2 * writes + math.ceil((len(wanted) - writes) / 2) + 2, MAX_JOBS) if is_first else writes
    question = prompt("jobs", count=count, wanted=", ".join(wanted), tools=writer.catalogue(wanted))
    job = strict_object(name=JOB_NAME, job={"type": "string"}, tools=list_of(one_of(writer.domain.tools)))
    try:
        jobs = (await writer.json(question, strict_object(jobs=list_of(job) | {"maxItems": 2 * count}), True))["jobs"]
    except OutOfTries as failure:
        writer.dropped[f"jobs for {wanted[0]} and others"] = str(failure)
        return {}
    return {one["name"]: Workflow(job=one["job"], tools=tuple(one["tools"])).stamped(None) for one in jobs}


async def _traced_jobs(writer: ProfileWriter) -> dict[str, Workflow]:
    """Code has found the workflows. The model says which jobs their users had, and which visits show each."""
    usage = writer.profile.usage
    assert writer.traces and usage
    text, visits = on_the_workflows(by_workflow(writer.traces.conversations, usage.actions, usage.reads))
    count = min(math.ceil(len(visits) / CASES_OF_A_JOB), MAX_JOBS)
    question = prompt("jobs_from_traces", count=count, workflows=text, tools=writer.catalogue(()))
    numbers = list_of({"type": "integer", "minimum": 1, "maximum": len(visits)}) | {"minItems": 1}
    job = strict_object(
        name=JOB_NAME, job={"type": "string"}, tools=list_of(one_of(writer.domain.tools)), cases=numbers
    )
    try:
        jobs = (await writer.json(question, strict_object(jobs=list_of(job) | {"maxItems": MAX_JOBS}), True))["jobs"]
    except OutOfTries as failure:
        writer.dropped["jobs from the traces"] = str(failure)
        return {}
    found = {}
    for one in jobs:
        own = [visits[number - 1] for number in dict.fromkeys(one["cases"])]
        found[one["name"]] = Workflow(job=one["job"], tools=tuple(one["tools"]), seen=len(own)).stamped(None)
        writer.cases[one["job"]] = on_a_job(own)
    return found


async def _job(
    writer: ProfileWriter, name: str, job: Workflow, written: dict[str, Workflow], reached: set[str]
) -> None:
    examples: list[Example] = []
    try:
        written[name] = await write_workflow(writer, name, job, examples)
        reached.update(one.tool for one in examples if one.result)
    except OutOfTries as failure:
        writer.dropped[f"workflow {name}"] = str(failure)


class _WorkflowTest:
    """Tests one job's code, and keeps what the last that passed made."""

    def __init__(self, writer: ProfileWriter, name: str, job: Workflow, examples: list[Example]) -> None:
        self.writer, self.name, self.job, self.examples, self.samples = writer, name, job, examples, ""
        self.tools = [tool for tool in job.tools if tool in writer.domain.tools]
        self.inputs = [writer.domain.policy, *(spec_of(writer.offered[tool]) for tool in self.tools)]
        self.system = prompt("workflows", about=writer.about(), sandbox=prompt("sandbox"), readers=prompt("readers"))

    async def tested(self, code: str) -> Workflow:
        written, labelling = self.job.model_copy(update={"code": code}), bool(self.job.sentence)
        trial = await self.writer.try_workflow(self.writer.domain, self.name, written, labelling)
        if labelling and len({bool(one.result) for one in trial.examples}) < 2:
            raise CodeError("Some of its tasks must be refused, and some served.")
        entry_tests.require_real_records(trial.examples if labelling else ())
        self.examples[:], self.samples = trial.examples, trial.samples
        return written

    async def revised(self, workflow: Workflow, question: str) -> Workflow:
        """The workflow as it is, if the model finds it good or can't do better."""

        async def tested(code: str) -> Workflow:
            return workflow if code.startswith("GOOD") else (await self.tested(code)).stamped(self.inputs)

        with suppress(OutOfTries):
            return await self.writer.code(self.system, question, tested)
        return workflow


async def write_workflow(
    writer: ProfileWriter, name: str, job: Workflow, examples: list[Example], purpose: str = ""
) -> Workflow:
    """`purpose` is what else its writer should know of the job."""
    trial = _WorkflowTest(writer, name, job, examples)
    if not trial.tools and not job.is_owners:
        raise OutOfTries("The API no longer has its tools.")
    # A refusal's writer is not told which reads show the reason.
    reads = [tool for tool in writer.domain.tools if job.sentence and writer.profile.tools[tool].effect == "read"]
    shown = [*dict.fromkeys([*trial.tools, *reads, *entry_tests.logins(writer.domain)])]
    others = "\n".join(tool_line(tool, 60) for tool in writer.domain.tools.values() if tool.name not in shown)
    question = prompt("workflow", job=job.job, tools=writer.in_full(shown), others=others[:5000] or "None.")
    if key := writer.profile.user_key:
        question = prompt("workflow_with_no_login", question=question, key=key)
    if cases := writer.cases.get(job.job):
        question = prompt("workflow_from_traces", question=question, examples=cases)
    elif writer.traces:
        question = prompt("workflow_in_their_words", question=question, openings=openings(writer.traces, trial.tools))
    question = f"{question}\n\n{purpose}".strip()
    if (first := await writer.entry(job, trial.inputs, trial.tested, trial.system, question)) is job or first.is_owners:
        return job
    # Code can't tell whether a request is natural, or means what `solve` does, so the model reads what it made.
    return await trial.revised(first, prompt("revise", job=job.job, code=first.code, samples=trial.samples))


async def relabelled(
    writer: ProfileWriter, name: str, workflow: Workflow, examples: list[Example], calls: str
) -> Workflow:
    """Its writer sees the calls that a rule judges otherwise, and not the rule's code."""
    question = prompt("disputed", sentence=workflow.sentence, code=workflow.code, calls=calls)
    return await _WorkflowTest(writer, name, workflow, examples).revised(workflow, question)


async def write_policy(writer: ProfileWriter) -> None:
    old = {one.sentence: one for one in writer.old.policy}
    sentences = sentences_of(writer.domain.policy)
    # A new tool may come under an old sentence.
    new = [text for text in sentences if text not in old or (writer.new_tools and not old[text].is_owners)]
    for sorted_piece in await together(_sorted(writer, piece) for piece in pieces(new, str, 8000, 60)):
        old |= {one.sentence: one for one in sorted_piece}
    tools = dict(writer.profile.tools)
    for name in (name for text in sentences if old[text].setting == "confirm" for name in old[text].tools):
        if (entry := tools.get(name)) and not entry.is_owners and entry.effect != "read":
            tools[name] = entry.model_copy(update={"confirm": True}).stamped(spec_of(writer.offered[name]))
    writer.update(tools=tools, policy=tuple(old[text] for text in sentences if not old[text].code))
    enforced = await together(_enforced(writer, old[text], number) for number, text in enumerate(sentences, 1))
    workflows = {name: workflow for _, found in enforced for name, workflow in found.items()}
    writer.update(policy=tuple(sentence for sentence, _ in enforced), workflows=workflows)


def require_no_orphans(writer: ProfileWriter) -> None:
    """An edit is never thrown away, and can't be kept for a sentence that is gone."""
    entries: list[Sentence | Workflow] = [*writer.old.policy, *writer.old.workflows.values()]
    sentences = sentences_of(writer.base.policy)
    for entry in (one for one in entries if one.is_owners and one.code and one.sentence):
        if entry.sentence not in sentences:
            raise InputError(
                f"You edited the profile's code for {entry.sentence!r}, which the policy no longer says. "
                "Change that entry's `sentence`, or delete the entry."
            )


async def _sorted(writer: ProfileWriter, sentences: Sequence[str]) -> list[Sentence]:
    domain, numbers = writer.domain, [str(number) for number in range(1, len(sentences) + 1)]
    kinds = one_of([*_SETTINGS, "restriction", "speech", "information"])
    one = named(strict_object(kind=kinds, tools=list_of(one_of(domain.tools))), numbers)
    holds = {"login": entry_tests.logins(domain), "own_records": domain.actor}

    async def tested(reply: Json) -> list[Sentence]:
        said = {one["name"]: one for one in reply["sentences"]}
        if missing := [number for number in numbers if number not in said]:
            raise CodeError(f"These sentences are missing: {', '.join(missing)}.")
        found = []
        for number, sentence in zip(numbers, sentences, strict=True):
            kind, tools = said[number]["kind"], tuple(said[number]["tools"])
            setting = kind if kind in _SETTINGS and holds.get(kind, True) else None
            others: Json = {"information": "information", "speech": "reader"}
            others |= {"login": "reader"} if writer.profile.user_key else {}  # every plan asks, and no tool checks
            by = "setting" if setting else others.get(kind, "nothing")
            tools = tools if kind in ("confirm", "own_records", "restriction") else ()
            found.append(Sentence(sentence=sentence, enforced_by=by, tools=tools, setting=setting).stamped(None))
        return found

    listed = "\n".join(f"{number}. {sentence}" for number, sentence in zip(numbers, sentences, strict=True))
    question = prompt("policy", tools=writer.catalogue(domain.tools), sentences=listed)
    try:
        return await writer.asker.ask(writer.about(False), question, tested, strict_object(sentences=list_of(one)))
    except OutOfTries as failure:
        writer.dropped[f"policy from {sentences[0][:40]!r}"] = str(failure)
        return [Sentence(sentence=sentence, enforced_by="nothing").stamped(None) for sentence in sentences]


async def _enforced(writer: ProfileWriter, sentence: Sentence, number: int) -> tuple[Sentence, dict[str, Workflow]]:
    """A workflow gives calls on both sides of the sentence. If a wrong one is accepted, it needs a rule."""
    tools = tuple(name for name in sentence.tools if name in writer.domain.tools)
    restricts = sentence.enforced_by in ("rule", "tool", "nothing") or sentence.setting == "own_records"
    if not (tools and restricts):
        return sentence, {}
    earlier = [(name, one) for name, one in writer.old.workflows.items() if one.sentence == sentence.sentence]
    if not earlier and sentence.enforced_by != "nothing" and sentence in writer.old.policy:
        return sentence, {}  # its workflow was deleted
    job = prompt("restriction", sentence=sentence.sentence)
    fresh = Workflow(job=" ".join(job.split()), tools=tools, sentence=sentence.sentence).stamped(None)
    name, workflow = earlier[0] if earlier else (free_name(f"policy_{number}", writer.old.workflows), fresh)
    examples: list[Example] = []
    try:
        workflow = await write_workflow(writer, name, workflow, examples)
        with offline(writer.domain):
            is_enforced = all(entry_tests.is_refused(one) for one in examples if not one.result)
        if is_enforced and not sentence.code:
            by_tools = sentence.model_copy(update={"enforced_by": "tool"}).stamped(None)
            return sentence if sentence.is_owners or sentence.setting else by_tools, {name: workflow}
        ruled, workflow = await _ruled(writer, sentence, name, workflow, examples)
        return ruled, {name: workflow}
    except OutOfTries as failure:
        writer.dropped[f"rule for {sentence.sentence[:80]!r}"] = str(failure)
        unenforced = sentence.model_copy(update={"enforced_by": "nothing", "code": ""}).stamped(None)
        return sentence if sentence.is_owners or sentence.setting else unenforced, {}


async def _ruled(
    writer: ProfileWriter, sentence: Sentence, name: str, workflow: Workflow, examples: list[Example]
) -> tuple[Sentence, Workflow]:
    """If no rule agrees with the workflow, the labels may be what is wrong. Raises OutOfTries if they still differ."""
    rules: list[Sentence] = []

    async def tested(code: str) -> Sentence:
        rules.append(sentence.model_copy(update={"enforced_by": "rule", "code": code}))
        entry_tests.try_rule(writer.domain, rules[-1], examples)
        return rules[-1]

    tools = [tool for tool in sentence.tools if tool in writer.domain.tools]
    question = prompt("rule", sentence=sentence.sentence, tools=writer.in_full(tools))
    try:
        return await writer.entry(sentence, None, tested, writer.coding(), question), workflow
    except OutOfTries:
        each = (entry_tests.disputes(writer.domain, rule, examples) for rule in rules)
        sound = [found for found in each if not any(str(verdict).startswith(RULE_CRASHED) for _, verdict in found)]
        if workflow.is_owners or not sound:
            raise
        calls = [*dict.fromkeys(entry_tests.dispute_text(*one) for one in min(sound, key=len))][:DISPUTES_SHOWN]
        workflow = await relabelled(writer, name, workflow, examples, "\n".join(calls))
        if not (
            agreed := next((rule for rule in rules if not entry_tests.disputes(writer.domain, rule, examples)), None)
        ):
            raise
        return agreed if sentence.is_owners else agreed.stamped(None), workflow
