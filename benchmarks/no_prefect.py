"""Every flow's steps, without the seconds that a Prefect server takes to start."""

import asyncio
from contextlib import aclosing, contextmanager
from unittest.mock import patch

from turnwright.models.casting import open_cast
from turnwright.runs.run import Run


async def _generate(setup, interrupt):
    async with open_cast(setup.recipe) as cast, aclosing(Run(setup, cast, interrupt)) as run:
        run.begin()
        while run.has_work:
            await run.play_shard()
        return await run.finish()


@contextmanager
def no_prefect():
    with (
        patch("turnwright.flows.generation.run_generation_flow", lambda *given: asyncio.run(_generate(*given))),
        patch("turnwright.flows.training.run_steps", lambda _, __, steps, ___: [step() for step in steps.values()]),
        patch("turnwright.flows.evolution.run_flow", lambda _, __, ___, work, ____: work()),
        patch("turnwright.flows.evolution.show"),
    ):
        yield
