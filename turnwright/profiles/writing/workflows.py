"""Listing the jobs that users bring, and writing a workflow for each."""

import math
from collections.abc import Sequence
from contextlib import suppress

from turnwright.models.chat import strict_object
from turnwright.profiles import trials
from turnwright.profiles.sandbox import CodeError
from turnwright.profiles.summaries import pieces, tool_line
from turnwright.profiles.trials import Example
from turnwright.profiles.writing.asking import Failed, prompt
from turnwright.profiles.writing.writer import Writer, free_name, list_of, one_of, spec_of, together
from turnwright.schemas.profile import Workflow


async def write_workflows(writer: Writer) -> None:
    """A second round of jobs is for the writes that the first didn't reach."""
    effects = {name: writer.profile.tools[name].effect for name in writer.domain.tools}
    jobs = {name: one for name, one in writer.old.workflows.items() if not one.sentence}
    wanted = [name for name in writer.new_tools if effects.get(name) not in (None, "login", "scratchpad")]
    written = dict(writer.profile.workflows)
    reached: set[str] = set()
    for is_first in (True, False):
        for found in await together(_jobs(writer, piece, is_first) for piece in pieces(wanted, str, 10**6, 40)):
            for name, job in found.items():
                jobs[free_name(name, {**written, **jobs})] = job
        await together(_job(writer, name, job, written, reached) for name, job in jobs.items())
        wanted = [*effects] if writer.has_a_new_model else wanted
        wanted = [name for name in wanted if effects[name] in ("write", "act", "handoff") and name not in reached]
        jobs = {}
    written = {name: one for name, one in writer.old.workflows.items() if one.is_owners} | written
    writer.update(workflows=dict(sorted(written.items(), key=lambda pair: (bool(pair[1].sentence), pair[0]))))


async def _jobs(writer: Writer, wanted: Sequence[str], is_first: bool) -> dict[str, Workflow]:
    writes = sum(writer.profile.tools[name].effect != "read" for name in wanted)
    count = min(2 * writes + math.ceil((len(wanted) - writes) / 2) + 2, 28) if is_first else writes
    question = prompt("jobs", count=count, wanted=", ".join(wanted), tools=writer.catalogue(wanted))
    name = {"type": "string", "pattern": "^[a-z][a-z0-9_]{2,50}$"}
    job = strict_object(name=name, job={"type": "string"}, tools=list_of(one_of(writer.domain.tools)))
    try:
        jobs = (await writer.json(question, strict_object(jobs=list_of(job) | {"maxItems": 2 * count}), True))["jobs"]
    except Failed as failure:
        writer.dropped[f"jobs for {wanted[0]} and others"] = str(failure)
        return {}
    return {one["name"]: Workflow(job=one["job"], tools=tuple(one["tools"])).stamped(None) for one in jobs}


async def _job(writer: Writer, name: str, job: Workflow, written: dict[str, Workflow], reached: set[str]) -> None:
    examples: list[Example] = []
    try:
        written[name] = await write_workflow(writer, name, job, examples)
        reached.update(one.tool for one in examples if one.result)
    except Failed as failure:
        writer.dropped[f"workflow {name}"] = str(failure)


class _Trial:
    """Tests one job's code, and keeps what the last that passed made."""

    def __init__(self, writer: Writer, name: str, job: Workflow, examples: list[Example]) -> None:
        self.writer, self.name, self.job, self.examples, self.samples = writer, name, job, examples, ""
        self.tools = [tool for tool in job.tools if tool in writer.domain.tools]
        self.inputs = [writer.domain.policy, *(spec_of(writer.offered[tool]) for tool in self.tools)]
        self.system = prompt("workflows", about=writer.about(), sandbox=prompt("sandbox"), readers=prompt("readers"))

    async def tested(self, code: str) -> Workflow:
        written, labelling = self.job.model_copy(update={"code": code}), bool(self.job.sentence)
        trial = await self.writer.try_workflow(self.writer.domain, self.name, written, labelling)
        if labelling and len({bool(one.result) for one in trial.examples}) < 2:
            raise CodeError("Some of its tasks must be refused, and some served.")
        trials.require_real_records(trial.examples if labelling else ())
        self.examples[:], self.samples = trial.examples, trial.samples
        return written

    async def revised(self, workflow: Workflow, question: str) -> Workflow:
        """The workflow as it is, if the model finds it good or can't do better."""

        async def tested(code: str) -> Workflow:
            return workflow if code.startswith("GOOD") else (await self.tested(code)).stamped(self.inputs)

        with suppress(Failed):
            return await self.writer.asker.ask(self.system, question, tested)
        return workflow


async def write_workflow(writer: Writer, name: str, job: Workflow, examples: list[Example]) -> Workflow:
    trial = _Trial(writer, name, job, examples)
    if not trial.tools and not job.is_owners:
        raise Failed("The API no longer has its tools.")
    # A refusal's writer is not told which reads show the reason.
    reads = [tool for tool in writer.domain.tools if writer.profile.tools[tool].effect == "read"]
    shown = [*dict.fromkeys([*trial.tools, *(reads if job.sentence else ()), *trials.logins(writer.domain)])]
    others = "\n".join(tool_line(tool, 60) for tool in writer.domain.tools.values() if tool.name not in shown)
    question = prompt("workflow", job=job.job, tools=writer.in_full(shown), others=others[:5000] or "None.")
    if (first := await writer.entry(job, trial.inputs, trial.tested, trial.system, question)) is job or first.is_owners:
        return job
    # Code can't tell whether a request is natural, or means what `solve` does, so the model reads what it made.
    return await trial.revised(first, prompt("revise", job=job.job, code=first.code, samples=trial.samples))


async def relabelled(writer: Writer, name: str, workflow: Workflow, examples: list[Example], calls: str) -> Workflow:
    """Its writer sees the calls that a rule judges otherwise, and not the rule's code."""
    question = prompt("disputed", sentence=workflow.sentence, code=workflow.code, calls=calls)
    return await _Trial(writer, name, workflow, examples).revised(workflow, question)
