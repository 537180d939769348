"""More workflows for a finished profile, from conversations that an agent failed.

The model says what each mistake is and which new jobs would call for that skill. Each job is then written, tested and
repaired as any other. It is shown the old workflows' jobs but not their code, which holds the test split's wordings.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from turnwright.domains.english import free_name
from turnwright.domains.interpreter import CodeError
from turnwright.models.chat import strict_object
from turnwright.profiles import entry_tests
from turnwright.profiles.asker import OutOfTries, together
from turnwright.profiles.summaries import cut, pieces
from turnwright.profiles.writing.profile_writer import ProfileWriter, list_of, one_of, prompt
from turnwright.profiles.writing.workflow_entries import JOB_NAME, write_workflow
from turnwright.schemas.base import Json
from turnwright.schemas.profile import Workflow
from turnwright.schemas.results import NewWorkflow

ROOM_FOR_JOBS = 6000  # characters


class WeakSpot(NamedTuple):
    about: str
    jobs: int  # that are wanted for it
    failures: Sequence[str]


async def write_for_failures(writer: ProfileWriter, spots: Sequence[WeakSpot]) -> list[NewWorkflow]:
    """`writer.profile` is the one to add to. Raises OutOfTries if the model lists no job."""
    jobs, failures = await _jobs(writer, spots), [failure for spot in spots for failure in spot.failures]
    names = [*writer.profile.workflows]
    for job in jobs:
        names.append(free_name(job["name"], names))
    for tool in dict.fromkeys(tool for job in jobs for tool in job["tools"]):
        if (entry := writer.profile.tools.get(tool)) and entry.code:
            with suppress(CodeError):
                writer.samples[tool] = entry_tests.sample_text(entry_tests.try_tool(writer.domain, tool, entry.code))
    named = zip(names[-len(jobs) :], jobs, strict=True)
    return await together(_written(writer, name, job, failures[job["failure"] - 1]) for name, job in named)


async def _jobs(writer: ProfileWriter, spots: Sequence[WeakSpot]) -> list[Json]:
    wanted, numbers, parts = sum(spot.jobs for spot in spots), count(1), []
    for spot in spots:
        parts.append(f"# {spot.about} Jobs wanted: {spot.jobs}")
        parts += (f"## {next(numbers)}\n{failure}" for failure in spot.failures)
    tools = [name for name in writer.domain.tools if name not in writer.recipe.hold_out]
    text, number = {"type": "string"}, {"type": "integer", "minimum": 1, "maximum": next(numbers) - 1}
    job = strict_object(
        failure=number, mistake=text, job=text, tools=list_of(one_of(tools)) | {"minItems": 1}, name=JOB_NAME
    )
    # The latest come first, since those are the ones that it is likely to think of again.
    old = [f"- {cut(one.sentence or one.job, 300)}" for one in reversed(writer.profile.workflows.values())]
    question = prompt(
        "jobs_from_failures",
        failures="\n\n".join(parts),
        jobs="\n".join(next(pieces(old, str, ROOM_FOR_JOBS, len(old)))),
        tools=writer.catalogue(()),
    )
    schema = strict_object(jobs=list_of(job) | {"minItems": 1, "maxItems": wanted})
    jobs: list[Json] = (await writer.json(question, schema, True))["jobs"]
    return jobs


async def _written(writer: ProfileWriter, name: str, job: Json, failure: str) -> NewWorkflow:
    workflow, dropped = Workflow(job=job["job"], tools=tuple(job["tools"])).stamped(None), ""
    purpose = prompt("workflow_from_a_failure", mistake=job["mistake"], failure=failure)
    try:
        workflow = await write_workflow(writer, name, workflow, [], purpose)
    except OutOfTries as error:
        dropped = cut(str(error), 300)
    return NewWorkflow(domain=writer.domain.name, name=name, mistake=job["mistake"], workflow=workflow, dropped=dropped)
