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


async def write_workflow(writer: Writer, name: str, job: Workflow, examples: list[Example]) -> Workflow:
    tools = [tool for tool in job.tools if tool in writer.domain.tools]
    if not tools and not job.is_owners:
        raise Failed("The API no longer has its tools.")

    samples, inputs = "", [writer.domain.policy, *(spec_of(writer.offered[tool]) for tool in tools)]

    async def tested(code: str) -> Workflow:
        nonlocal samples
        written = job.model_copy(update={"code": code})
        trial = await writer.try_workflow(writer.domain, name, written, bool(job.sentence))
        if job.sentence and len({bool(one.result) for one in trial.examples}) < 2:
            raise CodeError("Some of its tasks must be refused, and some served.")
        trials.require_real_records(trial.examples if job.sentence else ())
        examples[:], samples = trial.examples, trial.samples
        return written

    async def revised(code: str) -> Workflow:
        return first if code.startswith("GOOD") else (await tested(code)).stamped(inputs)

    # A refusal's writer is not told which reads show the reason.
    reads = [tool for tool in writer.domain.tools if writer.profile.tools[tool].effect == "read"]
    shown = [*dict.fromkeys([*tools, *(reads if job.sentence else ()), *trials.logins(writer.domain)])]
    others = "\n".join(tool_line(tool, 60) for tool in writer.domain.tools.values() if tool.name not in shown)
    question = prompt("workflow", job=job.job, tools=writer.in_full(shown), others=others[:5000] or "None.")
    system = prompt("workflows", about=writer.about(), sandbox=prompt("sandbox"), readers=prompt("readers"))
    if (first := await writer.entry(job, inputs, tested, system, question)) is job or first.is_owners:
        return job
    # Code can't tell whether a request is natural, or means what `solve` does, so the model reads what it made.
    with suppress(Failed):
        return await writer.asker.ask(system, prompt("revise", job=job.job, code=first.code, samples=samples), revised)
    return first
