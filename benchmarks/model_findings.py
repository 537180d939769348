"""The findings on a real model's unaided turns, written down to be read and labelled.

python benchmarks/model_findings.py record FILE [--model NAME] [--base-url URL] [-n 50] [--start I] [DOMAIN ...]
python benchmarks/model_findings.py show FILE

The `free` rung tries each turn once. After an error the plan takes that turn, so later turns are reached too.
`show` plays the recorded turns through today's checks.
"""

import argparse
import asyncio
import json
from itertools import count, cycle
from pathlib import Path

from turnwright.domains.loading import load_domain
from turnwright.generators.graph import build_graph
from turnwright.generators.kinds.catalog import KINDS
from turnwright.generators.planning.plan import DeadEnd
from turnwright.generators.sampler import Sampler
from turnwright.models.casting import open_cast
from turnwright.schemas.messages import Message
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.tasks import Task
from turnwright.simulators.agent import Agent
from turnwright.simulators.episode import Episode
from turnwright.verifiers.replay import Diverged, retrace
from turnwright.verifiers.situation import Situation

AT_ONCE = 4


async def model_turns(domain, task, model):
    episode = Episode(domain, task)
    await episode.reset()
    while not episode.done:
        [tried] = await Agent(("free",), model, tries=1, max_tokens=128).take_turn(episode)
        yield tried
        if tried.errors:
            [tried] = await Agent().take_turn(episode)
        if tried.errors:
            return
        episode = tried.episode
        await episode.respond()


async def record(options):
    models = {"model": options.model, "base_url": options.base_url or (), "agent": "free", "user": "scripted"}
    samplers = []
    for name in options.domains:
        recipe = Recipe(domain=name, kinds=[*KINDS], requests={"max": 2}, distractors=2, **models)
        domain = load_domain(name, recipe)
        samplers.append(Sampler(domain, build_graph(domain, "none"), recipe))
    jobs, found = zip(count(options.start), cycle(samplers)), 0

    async def work(model, file):
        nonlocal found
        for index, sampler in jobs:
            try:
                task = sampler.task(index)
            except DeadEnd:
                continue
            async for tried in model_turns(sampler.domain, task, model):
                messages = [message.model_dump(mode="json") for message in tried.episode.messages[: tried.turn + 1]]
                findings = [finding.model_dump() for finding in tried.findings]
                line = {"task": task.model_dump(mode="json"), "messages": messages, "findings": findings}
                print(json.dumps(line), file=file, flush=True)
                found += any(finding.check not in ("reply", "unread_act") for finding in tried.findings)
                if found >= options.n:
                    return

    async with open_cast(recipe) as cast:
        with options.file.open("a") as file:
            await asyncio.gather(*(work(cast.agent, file) for _ in range(AT_ONCE)))


def show(options):
    domains = {}
    for number, line in enumerate(map(json.loads, options.file.read_text().splitlines())):
        task, messages = Task(**line["task"]), tuple(Message(**message) for message in line["messages"])
        domain = domains[task.domain] = domains.get(task.domain) or load_domain(task.domain)
        try:
            *_, now = retrace(Situation.opening(domain, task), messages, ())
        except Diverged as diverged:
            print(f"--- {number} can't be played again: {diverged.finding.message}")
            continue
        print(f"--- {number} {task.domain} {now.request.kind}")
        for message in messages[now.request_start :]:
            calls = "".join(f"{call.function.name}({call.function.arguments}) " for call in message.tool_calls)
            print(f"{message.role:>9}: {calls}{(message.content or '')[:600]}")
        for finding in (finding for finding in now.findings if finding.turn == len(messages) - 1):
            print(f"{finding.severity:>9}: {finding.check}: {finding.message}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["record", "show"])
    parser.add_argument("file", type=Path)
    parser.add_argument("domains", nargs="*", default=["library", "library", "travel"], help="bundled domains")
    parser.add_argument("-n", type=int, default=50, help="turns with a finding")
    parser.add_argument("--start", type=int, default=0, help="the first task's index")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    options = parser.parse_intermixed_args()
    if options.action == "show":
        return show(options)
    return asyncio.run(record(options))


if __name__ == "__main__":
    main()
