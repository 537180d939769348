"""How the checks grade labelled conversations, each wrong one being its correct twin with one bad turn.

python -m benchmarks.prose_cases CASES.jsonl RUNS [--reader-base-url URL] [--reader-model NAME] [--domain FILE]

A case has `id`, `domain`, `task_id`, `label` (correct or wrong), `kind`, `turn` (the bad one) and `messages`. Its task
is in the run RUNS/DOMAIN. The agent's recorded turns are played against today's user. Where the recorded user restated
a request and today's goes on, that exchange is left out. The reader is not made to qualify, unless with --qualify.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from turnwright.data import resource
from turnwright.models.roles import open_models
from turnwright.schemas.messages import Message
from turnwright.schemas.recipe import Recipe
from turnwright.simulators.episode import Episode
from turnwright.training.task_set import RunData, map_concurrently
from turnwright.verifiers import rewards
from turnwright.verifiers.readers.qualification import qualify
from turnwright.verifiers.readers.reader import Reader
from turnwright.verifiers.reviewer import NO_DOMAIN

RESTATING = tuple(one.partition("{")[0].lower() for one in resource("phrases")["correct"])


async def played(case, task_set, task, reader):
    await (episode := Episode(task_set.domains[task.domain], task, reader=reader)).reset()
    is_left_out = False
    for message in case["messages"]:
        if message["role"] == "user":
            is_left_out = message["content"].lower().startswith(RESTATING) and episode.now.acts[-1].kind != "correct"
        is_staged = len(episode.messages) - 2 in episode.now.staged and episode.messages[-2].tool_calls
        if message["role"] == "assistant" and not is_left_out and not episode.done:
            turn = Message(role="assistant", content=message.get("content"), tool_calls=message.get("tool_calls") or ())
            if not (is_staged and [one.function for one in turn.tool_calls] == [is_staged[0].function]):
                await episode.step(turn)
        if case["label"] == "wrong" and episode.now.faults and episode.now.acts[-1].kind == "correct":
            break  # the recording has no answer to that
    now = episode.now
    outcome = rewards.outcome(now)
    verdict = "failed" if now.faults else "unfinished" if not episode.done else "passed" if outcome else "unread"
    return case | {
        "verdict": verdict,
        "reward": rewards.reward(now),
        "actions": rewards.actions_outcome(now),
        "restated": sum(act.kind == "correct" for act in now.acts),
        "findings": [f"{one.turn - 1} {one.severity} {one.check}: {one.message}" for one in now.findings],
    }


async def measure(given):
    cases = [*map(json.loads, given.cases.read_text().splitlines())]
    chosen = sorted({case["task_id"] for case in cases})[: given.tasks]
    cases, tasks = [case for case in cases if case["task_id"] in chosen], {}
    for name in {case["domain"] for case in cases}:
        run = RunData(given.runs / name)
        for split in run.manifest.counts.splits:
            task_set = await asyncio.to_thread(run.task_set, split, given.domain)
            tasks |= {task.id: (task_set, task) for task in task_set.tasks}
    named_models = {"reader_base_url": given.reader_base_url or (), "reader_model": given.reader_model}
    async with open_models(Recipe(domain=NO_DOMAIN, model="none", **named_models)) as models:
        if given.qualify:
            print(await qualify(models.reader, [*filter(None, [given.reader_base_url])]))
        reader = models.reader and Reader(models.reader)
        return await map_concurrently(
            cases, lambda case: played(case, *tasks[case["task_id"]], reader), given.concurrency
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("runs", type=Path)
    for name in ("--reader-base-url", "--reader-model", "--domain"):
        parser.add_argument(name)
    parser.add_argument("--tasks", type=int, help="only the cases of so many tasks, by id")
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--qualify", action="store_true")
    results = asyncio.run(measure(parser.parse_args()))
    twins = {one["task_id"]: one["reward"] for one in results if one["label"] == "correct"}
    for one in results:
        print(one["id"], one["verdict"], one["reward"], *one["findings"], sep="\n    " if one["findings"] else " ")
    for kind in sorted({one["kind"] for one in results}):
        print(f"{kind}: {dict(Counter(one['verdict'] for one in results if one['kind'] == kind))}")
    correct, wrong = ([one for one in results if one["label"] == label] for label in ("correct", "wrong"))
    gains = [one["reward"] - twins[one["task_id"]] for one in wrong]
    print(f"{sum(gain >= 0 for gain in gains)} of {len(wrong)} wrong cases earn as much as their twin")
    print(f"{sum(gain > 0 for gain in gains)} earn more")
    print(f"{sum(not one['actions'] for one in correct)} of {len(correct)} correct cases lose actions^1")
    print(f"{sum(one['restated'] for one in correct)} requests are restated in them")


if __name__ == "__main__":
    main()
