"""GRPO through a stand-in agent program."""

import json
from pathlib import Path
from types import SimpleNamespace as Policy

import pytest
from safetensors.torch import load_file

from standins.models import calls, says
from standins.processes import AGENT_PROGRAM
from standins.readers import StandInReader
from standins.token_models import trained
from turnwright import train
from turnwright.schemas.messages import Message
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.script import planned_move
from turnwright.simulators.user import User
from turnwright.training.harness.agent_program import agent_program
from turnwright.training.harness.chat_endpoint import ChatRequest
from turnwright.training.harness.harness_episode import HarnessEpisode, unstaged
from turnwright.training.harness.harness_rollouts import HarnessSampler
from turnwright.training.on_policy.advantages import ADVANTAGES
from turnwright.training.on_policy.episode_trainer import EpisodeTrainer
from turnwright.training.on_policy.token_models import Sampled
from turnwright.training.on_policy.token_rows import rows_of
from turnwright.training.on_policy.turn_format import TurnFormat
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import StartingModel
from turnwright.verifiers import rewards


async def rolled(run, tiny, *habits, reader=None, slip=None):
    """Two episodes by a policy that follows the plan, and writes by the character, as no tokenizer would.

    The second begins with `slip`. Gives the renderer, the group, its rows and what each episode sampled.
    """
    task_set = RunData(run).task_set("train", None)
    task_set = task_set.read_by(reader, None) if reader else task_set
    task = unstaged(next(task for task in task_set.tasks if task.kinds == ("lookup",)))
    settings = GrpoSettings(model=tiny, out="unused", agent_command=[*AGENT_PROGRAM, *habits], max_failed_turns=None)
    renderer, written = StartingModel(settings).renderer, [[], []]
    slip = slip or calls("no_such_tool").model_copy(update={"content": "Zq!"})
    async with agent_program(settings) as program:
        sampler, group = HarnessSampler(TurnFormat(renderer, 2**15), settings, program), []
        for number, own in enumerate(written):

            async def sample(prompt, *_, number=number, own=own):
                (harness,) = program._playing.values()
                move = planned_move(harness.episode.now)
                turn = says(move.line.text).model_copy(update={"tool_calls": move.calls})
                if reader and not move.calls:
                    reader.knows(move.message())
                turn = slip if number and not harness.steps else turn
                turn = says("A summary.") if "Sum up." in renderer.decode(prompt) else turn
                text = renderer.turn([Message(role="user", content="Hi")], turn, [])[1].removesuffix("<|im_end|>")
                own.append((prompt, [t for letter in text for t in renderer.encode(letter)] + [*renderer.stop_tokens]))
                return Sampled(own[-1][1])

            group.append(await sampler._played(await task_set.opened(task, User()), Policy(sample=sample), number))
    advantages = ADVANTAGES["episode"]([rollout.scored() for rollout in group], 1)
    return renderer, group, [row for pair in zip(group, advantages, strict=True) for row in rows_of(*pair, 1)], written


async def test_calls_that_extend_one_another_are_one_row_of_the_sampled_ids(run, tiny):
    renderer, group, rows, written = await rolled(run, tiny, reader=StandInReader(), slip=calls("no_such_tool"))
    assert [rollout.is_solved for rollout in group] == [True, False]
    for rollout, row, own, advantage in zip(group, rows, written, (1, -1), strict=True):
        assert len(own) > 2 and trained(row) == [token for _, sampled in own for token in sampled]
        assert all(row.tokens[: len(prompt + sampled)] == prompt + sampled for prompt, sampled in own)
        assert renderer.encode(renderer.decode(row.tokens), opening=True) != row.tokens
        assert row.advantages == pytest.approx([advantage * on for on in row.mask])
        assert rollout.scored().total == pytest.approx(rewards.reward(rollout.episode.now))


@pytest.mark.parametrize("is_read", [False, True])
async def test_other_calls_are_rows_of_their_own_and_prose_that_nobody_read_is_masked(run, tiny, is_read):
    reader = StandInReader() if is_read else None
    renderer, group, rows, written = await rolled(run, tiny, "summarises", "retries", reader=reader)
    sequences = [prompt + sampled for own in written for prompt, sampled in own]
    assert len(rows) > 2 and all(any(one[: len(row.tokens)] == row.tokens for one in sequences) for row in rows)
    text, reply = "".join(renderer.decode(trained(row)) for row in rows), group[0].episode.messages[-1].content
    assert text.count("<tool_call>") == sum(renderer.decode(s).count("<tool_call>") for own in written for _, s in own)
    assert ("A summary." in text, "Zq!" in text, reply in text) == (False, False, is_read)


async def test_crashing_the_program_is_no_escape(run, tiny):
    _, (_, crashed), rows, _ = await rolled(run, tiny, "strict")
    assert "LookupError" in crashed.episode.now.faults[0].message
    assert crashed.scored().rewards[0] < -5 * rewards.ERROR_COST and min(rows[1].advantages) < 0


def test_a_program_cannot_be_forked():
    with pytest.raises(ValueError, match="can't be forked"):
        GrpoSettings(model="m", out="o", branch="random", agent_command="python agent.py")


def test_a_step_through_a_program_trains_on_exactly_the_ids_that_the_model_sampled(run, tiny, tmp_path, monkeypatch):
    sampled, batches, written, batch = [], [], HarnessSampler._written, EpisodeTrainer._batch

    async def watched(self, sample, prompt, *more):
        turn, stopped = await written(self, sample, prompt, *more)
        sampled.append((prompt, turn.tokens))
        return turn, stopped

    monkeypatch.setattr(HarnessSampler, "_written", watched)
    monkeypatch.setattr(EpisodeTrainer, "_batch", lambda *given: batches.append(batch(*given)) or batches[-1])
    # Random weights write only noise, so it is taken as read, and paid by its length.
    monkeypatch.setattr("turnwright.training.harness.harness_rollouts.is_unread", lambda turn: False)
    monkeypatch.setattr(rewards, "turn_rewards", lambda now: {2: len(now.messages[2].content or "") / 100})
    settings = {"max_steps": 1, "batch_size": 1, "group_size": 3, "max_tokens": 16, "lora_rank": 0}
    settings |= {"general_check": False, "micro_batch_size": 1, "max_failed_turns": None}
    record = train("grpo", run, model=tiny, out=tmp_path, agent_command=AGENT_PROGRAM, **settings)
    found = []
    for one in batches:
        (before,), (after,), (mask,) = (one[key].tolist() for key in ("prompt_ids", "completion_ids", "tool_mask"))
        starts = [place for place, on in enumerate(mask) if on and not (place and mask[place - 1])]
        found += [(before + after[:start], after[start : [*mask, 0].index(0, start)]) for start in starts]
    assert len(batches) == 3 < len(sampled) and sorted(found) == sorted(sampled)
    assert record["curves"]["trained_tokens"][0][1] == sum(len(tokens) for _, tokens in sampled)
    assert AGENT_PROGRAM[-1] not in json.dumps(record) and "agent_program.py" in record["settings"]["agent_program"]
    old, new = (load_file(Path(folder, "model.safetensors")) for folder in (tiny, tmp_path))
    assert any(not old[name].equal(new[name]) for name in old)


class InThisProcess:
    """Stands in for an AgentProgram: `habit(harness, ask)` is the program."""

    def __init__(self, habit):
        self.habit = habit

    async def play(self, opened, model, limit):
        harness = HarnessEpisode("", opened, True, origin="", model=model)
        hello = [{"role": "user", "content": "Hello"}]
        await self.habit(harness, lambda **more: harness.ask_model(ChatRequest(messages=hello, **more)))
        return harness


async def reacts(harness, ask):
    said = (await ask(stop="\nObservation")).message.content
    await harness.call_tool(said.removeprefix("Action: "), {})


async def answers_by_a_tool(harness, ask):
    (call,) = (await ask(tools=[{"function": {"name": "say"}}])).message.tool_calls
    await harness.reply(json.loads(call.function.arguments)["text"])


@pytest.mark.parametrize(
    ("habit", "text", "kept"),
    [
        (reacts, "Action: find_member\nObservation: made up", "Action: find_member\nObservation"),
        (answers_by_a_tool, '<tool_call>{"name": "say", "arguments": {"text": "Who\\nis it?"}}</tool_call>', ""),
    ],
)
async def test_a_call_in_text_is_trained_on_up_to_its_stop_and_unread_prose_in_a_call_is_not(
    run, tiny, habit, text, kept
):
    task_set, settings = RunData(run).task_set("train", None), GrpoSettings(model=tiny, out="unused")
    renderer = StartingModel(settings).renderer
    sampler = HarnessSampler(TurnFormat(renderer, 2**15), settings, InThisProcess(habit))

    async def sample(*_):
        return Sampled([token for letter in text for token in renderer.encode(letter)] + [*renderer.stop_tokens])

    rollout = await sampler._played(await task_set.opened(task_set.tasks[0], User()), Policy(sample=sample), 0)
    rows = rows_of(rollout, [1.0], 1)
    assert rollout.turns[0].positions and "".join(renderer.decode(trained(row)) for row in rows) == kept
