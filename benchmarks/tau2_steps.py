"""Whether our retail data teaches the next calls of tau2-bench's retail tasks, and better than a public set does.

python -m benchmarks.tau2_steps FOLDER TAU TASKS.json PUBLIC.json [--profile FILE] [--dry-run]

TAU is a checkout of sierra-research/tau-bench, whose retail policy, tools and records every model gets. TASKS.json is
data/tau2/domains/retail/tasks.json of sierra-research/tau2-bench, which has the same records. PUBLIC.json is
data/glaive_toolcall_en_demo.json of hiyouga/LLaMA-Factory. Its rows that have tools are trained on for as many tokens
as ours, which no model writes, and which show no user of any task.

A task's instruction is the request, and `next_call` says how a step is judged. So that a good agent can be right:
- the user has said yes before each gold write, to a question that gives no details;
- a task counts only if its gold calls begin with the login, since the others list only their writes;
- a step counts only if its ids have been shown, and if its argument isn't free text.

40 tasks are the test split. Choose settings on the others, and give `--split test` once, at the end. It resumes.
"""

import argparse
import json
import os
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

from benchmarks import next_call
from benchmarks.next_call import Call, Case, Played, Step
from benchmarks.next_call_training import add_options, own_run, training_tokens, tuned_on
from turnwright.domains.policy import sentences_of

TEST_CASES = 40
LOGINS = ("find_user_id_by_email", "find_user_id_by_name_zip")
WRITES = ("cancel_", "exchange_", "modify_", "return_")  # how their names begin
FREE_TEXT = ("calculate", "transfer_to_human_agents")


def retail_cases(tasks: list[dict], retail, records: dict) -> list[Case]:
    tools = {tool.get_info()["function"]["name"]: tool for tool in retail.ALL_TOOLS}
    specs, play = [tool.get_info() for tool in tools.values()], partial(_play, tools, records)
    writes, cases = tuple(name for name in tools if name.startswith(WRITES)), []
    for task in tasks:
        told = task["user_scenario"]["instructions"]
        text = " ".join(filter(None, (told[part] for part in ("known_info", "reason_for_call", "task_instructions"))))
        # tau2 has one read that tau-bench lacks.
        gold = [
            Call(one["name"], one["arguments"])
            for one in task["evaluation_criteria"]["actions"]
            if one["name"] in tools
        ]
        cases.append(Case(task["id"], specs, [(text, gold)], play, system=retail.POLICY, ordered=LOGINS, agreed=writes))
    return cases


def _play(tools: dict, records: dict, calls: Sequence[Call]) -> Played:
    """A call can change only the order that it names, and a user. The other records need no copy."""
    state, results = {table: dict(rows) for table, rows in records.items()}, []
    for name, arguments in calls:
        order = str(arguments.get("order_id"))
        user = state["orders"][order]["user_id"] if order in state["orders"] else str(arguments.get("user_id"))
        for table, key in ("orders", order), ("users", user):
            if key in state[table]:
                state[table][key] = deepcopy(state[table][key])
        try:
            results.append(tools[name].invoke(state, **deepcopy(arguments)))
        except Exception as error:
            results.append(f"Error: {error}")
    return Played(results, state, [result.startswith("Error") for result in results])


def logs_in(case: Case) -> bool:
    ((_, gold),) = case.requests
    return bool(gold) and gold[0].name in LOGINS


def is_answerable(step: Step) -> bool:
    name, arguments = step.needed[0]
    shown = " ".join(message.content or "" for message in step.messages)
    ids = [value for key, value in arguments.items() if key.endswith("_id")]
    ids += [one for key, value in arguments.items() if key.endswith("_ids") for one in value]
    return name not in FREE_TEXT and all(one.lstrip("#W") in shown for one in ids)


def users_of(tasks: list[dict], users: dict) -> list[str]:
    """Those whom any task names: by id, email or order, or by name and postcode."""

    def is_named(key: str, user: dict, text: str) -> bool:
        by_name = all(part in text for part in (*user["name"].values(), user["address"]["zip"]))
        return by_name or any(mark in text for mark in (key, user["email"], *user["orders"]))

    texts = [*map(json.dumps, tasks)]
    named = [{key for key, user in users.items() if is_named(key, user, text)} for text in texts]
    if not all(named):
        raise SystemExit(f"The user of task {tasks[named.index(set())]['id']} is not in the records.")
    return sorted(set().union(*named))


def refuse_a_leak(run: Path, excluded: list[str]) -> None:
    from turnwright.schemas.rows import Trajectory
    from turnwright.training.task_set import RunData

    text = " ".join(row.model_dump_json() for row in RunData(run).rows("trajectories", "train", Trajectory))
    if shown := [user for user in excluded if user in text]:
        raise SystemExit(f"{run} shows {shown[0]}, who is a user of the benchmark's.")


def public_run(file: Path, folder: Path) -> Path:
    from turnwright import import_traces

    if not ((run := folder / "run-public") / "manifest.json").exists():
        rows = [row for row in json.loads(file.read_text()) if json.loads(row.get("tools") or "[]")]
        (chosen := folder / "public.json").write_text(json.dumps(rows))
        import_traces(chosen, out=run, keep_personal_data=True)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("folder", "tau", "tasks", "public"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--profile", help="of benchmarks/tau_retail.py. Default: the draft")
    add_options(parser, conversations=24, cases=20)
    given = parser.parse_args()
    os.environ["TAU_BENCH"] = str(given.tau)
    from benchmarks import tau_retail

    folder, tasks, records = given.folder.resolve(), json.loads(given.tasks.read_text()), tau_retail.load_data()
    cases = retail_cases(tasks, tau_retail, records)
    chosen = next_call.in_split([*filter(logs_in, cases)], given.split, TEST_CASES)[: given.cases]
    steps = [*filter(is_answerable, next_call.steps_of(chosen))]
    if given.stand_ins:
        return next_call.print_stand_ins(steps)
    folder.mkdir(parents=True, exist_ok=True)
    next_call.print_tokens(steps, given.model)
    models = {given.name: given.score, "before": given.model}
    if not given.score:
        excluded, rival = users_of(tasks, records["users"]), f"{given.name}-public"
        # A draft can't read a policy. With all of it unchecked, it confirms every write and keeps to one user.
        hints = {} if given.profile else {"unchecked": [*sentences_of(tau_retail.POLICY)]}
        ours = own_run(tau_retail.__file__, folder, given, cases, profile=given.profile, hints=hints, exclude=excluded)
        refuse_a_leak(ours, excluded)
        theirs = public_run(given.public, folder)
        share = training_tokens(ours, folder / given.name, given) / training_tokens(theirs, folder / rival, given)
        epochs = round(share * dict(given.set).get("epochs", 1), 3)
        print(f"{len(excluded)} of {len(records['users'])} users are excluded. The public rows get {epochs} epochs.")
        if given.dry_run:
            return None
        models[given.name] = tuned_on(ours, folder / given.name, given)
        models[rival] = tuned_on(theirs, folder / rival, given, epochs=epochs)
    return next_call.print_comparison(steps, next_call.verdicts_of(steps, models, folder))


if __name__ == "__main__":
    main()
