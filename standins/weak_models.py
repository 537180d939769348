"""Stand-ins for a student and its trainer. No model is behind them.

A stand-in's folder holds its flaws. It reads the right turn off the episode's state, and spoils it where a flaw
applies. The loop sees only its turns.
"""

import json
from contextlib import ExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from unittest.mock import patch

from turnwright.models.chat import Reply
from turnwright.models.replies import MISFIT
from turnwright.schemas.base import rng_for
from turnwright.schemas.messages import Function, Message, ToolCall
from turnwright.schemas.results import GeneralCheck
from turnwright.schemas.rows import Usage
from turnwright.simulators.agent import Agent
from turnwright.simulators.script import planned_move
from turnwright.store.run_folder import RunFolder
from turnwright.training import evaluation
from turnwright.training.scores import general_score

episode_state = ContextVar("episode_state")


def weak_model(folder, flaws=(), chance=1.0, noise=0.0, cured_by=None, hintable=(), writes=None):
    """A flaw is a sort and a name. `noise` spoils any turn, and the words `cured_by` in the prompt end the flaws.

    A hint ends those that are `hintable`. As a teacher it lists the jobs in `writes`, and gives each one's code.
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    config = {"flaws": flaws, "chance": chance, "noise": noise, "cured_by": cured_by}
    config |= {"hintable": hintable, "writes": writes}
    Path(folder, "config.json").write_text(json.dumps(config))
    return str(folder)


def traits(task, request):
    """Worked out here, and not by the code that is being measured."""
    tools = {step.id: step.tool for one in task.requests for step in one.steps}
    found = {("kind", request.kind)} | {("tool", step.tool) for step in request.steps}
    found |= {("workflow", request.wording.workflow)} if request.wording else set()
    for step in request.steps:
        sourced = (binding for binding in step.bindings if binding.source.step)
        found |= {("edge", f"{tools[b.source.step]} > {step.tool}.{b.path[0]}") for b in sourced}
    return found


def holds(task, flaw):
    return any(tuple(flaw) in traits(task, request) for request in task.requests)


def tasks_of(run):
    folder = RunFolder(Path(run))
    return [task for _, task in folder.with_tasks(folder.read_manifest())]


class WeakModel:
    def __init__(self, folder):
        self.name, self._config = folder, json.loads(Path(folder, "config.json").read_text())

    async def chat(self, prompt):
        config = self._config
        jobs, question = config["writes"] or {}, prompt.messages[min(len(prompt.messages), 2) - 1].content
        if prompt.schema and "jobs" in prompt.schema["properties"]:
            if not jobs:
                return Reply(Message(role="assistant", content="Hm."), Usage(calls=1), MISFIT)
            said = {"failure": 1, "mistake": "It errs."}
            text = json.dumps({"jobs": [said | {"name": n, "job": n, "tools": jobs[n]["tools"]} for n in jobs]})
        elif prompt.schema:
            text = json.dumps({"instructions": "Copy every id exactly."})
        elif question.startswith("Write the workflow"):
            text = next(job["code"] for name, job in jobs.items() if f"job: {name}\n" in question)
        elif question.startswith("This workflow passed"):
            text = "GOOD"
        elif not prompt.tools:
            text = f"Well, {prompt.messages[-1].content.rpartition('Paraphrase: ')[2]}"
        else:
            is_cured = config["cured_by"] and config["cured_by"] in prompt.messages[0].content
            mended = config["hintable"] if "<hint>" in prompt.messages[-1].content else ()
            flaws = [flaw for flaw in config["flaws"] if not is_cured and flaw not in mended]
            return Reply(self._turn(episode_state.get(), rng_for(prompt.seed), flaws), Usage(calls=1))
        return Reply(Message(role="assistant", content=text), Usage(calls=1))

    def _turn(self, now, rng, flaws):
        move, config = planned_move(now), self._config
        is_fresh = not now.closing and not any(fault.turn >= now.request_start for fault in now.faults)
        for sort, name in flaws if is_fresh else ():
            wrong = (sort, name) in traits(now.task, now.request) and _spoiled(now, move, sort, name)
            if wrong and rng.random() < config["chance"]:
                return wrong
        if is_fresh and rng.random() < config["noise"]:
            return _call("look_up", {})
        return Message(role="assistant", content=move.line.text and f"Right. {move.line.text}", tool_calls=move.calls)


def _spoiled(now, move, sort, name):
    if sort in ("kind", "workflow"):
        return _call("look_up", {}) if len(now.messages) == now.request_start + 1 else None
    tool, _, parameter = name.rpartition(" > ")[2].partition(".")
    for call in (call for call in move.calls if call.function.name == tool):
        return _call(tool, json.loads(call.function.arguments) | {parameter or "mode": "X9999999"})
    return None


def _call(name, arguments):
    call = ToolCall(id="standin00", function=Function(name=name, arguments=json.dumps(arguments)))
    return Message(role="assistant", tool_calls=(call,))


_CASES = [str(case) for case in range(40)]
_FELL = general_score(dict.fromkeys(_CASES, True), dict.fromkeys(_CASES, False))
LOST_SKILL = GeneralCheck(calls=_FELL, restraint=general_score({}, {})).model_dump(mode="json")


def learning_from(examples, general=None):
    """A trainer whose result has lost the first flaw that this many of the run's tasks hold. `general` is its check."""

    def train(method, run, /, *, model, out, **settings):
        config, tasks = json.loads(Path(model, "config.json").read_text()), tasks_of(run)
        learned = [flaw for flaw in config["flaws"] if sum(holds(task, flaw) for task in tasks) >= examples][:1]
        weak_model(out, **config | {"flaws": [flaw for flaw in config["flaws"] if flaw not in learned]})
        Path(out, "training.json").write_text(json.dumps({"general": general}))

    return train


@contextmanager
def plan_in_view():
    """While an agent takes a turn, in `generate` or `eval`, `episode_state` holds the state of its episode."""
    take_turn, play = Agent.take_turn, evaluation.play

    async def turn_in_view(self, episode, *arguments):
        episode_state.set(episode.now)
        return await take_turn(self, episode, *arguments)

    async def play_in_view(episode, policy):
        await play(episode, lambda episode: episode_state.set(episode.now) and policy(episode))

    with patch.object(Agent, "take_turn", turn_in_view), patch.object(evaluation, "play", play_in_view):
        yield


@contextmanager
def standing_in(train=None):
    """Every model that is opened is a WeakModel, and `train` takes the trainer's place."""

    @asynccontextmanager
    async def opened(choice, *_):
        yield WeakModel(choice.name)

    with ExitStack() as stack:
        stack.enter_context(plan_in_view())
        stack.enter_context(patch("turnwright.models.roles._open", opened))
        if train:
            stack.enter_context(patch("turnwright.flows.train.train", train))
        yield
