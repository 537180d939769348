"""DPO's pairs over several turns, and the right turns that go with each."""

import json
import math

import pytest
import torch
from transformers import AutoModelForCausalLM

from standins.models import calls
from standins.token_models import PlannedPolicy, plain_logprobs
from turnwright import train
from turnwright.schemas.messages import Finding
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import DpoSettings
from turnwright.training import dpo
from turnwright.training.dpo_segments import SegmentPlayer
from turnwright.training.task_set import RunData


@pytest.fixture
def row(run, lookup):
    return next(row for row in RunData(run).rows("trajectories", "train", Trajectory) if row.task_id == lookup.id)


@pytest.fixture
def pair(row):
    at = next(at for at, message in enumerate(row.messages) if message.tool_calls)
    fault = Finding(turn=at, check="unknown_tool", severity="error", blame="agent", message="")
    sides = {"prompt": row.messages[:at], "chosen": row.messages[at : at + 1], "rejected": (calls("no_such_tool"),)}
    return Preference(id="p", task_id=row.task_id, domain=row.domain, tools=row.tools, findings=(fault,), **sides)


async def test_both_sides_go_on_for_as_many_turns_and_only_the_agents_calls_count(tiny, unread, row, pair):
    policy = PlannedPolicy(tiny, lambda _, rollout: calls("again", number=len(rollout.turns)))
    settings = DpoSettings(model=tiny, out="unused", segment_turns=3)
    with policy.watching():
        sides = await SegmentPlayer(policy.form, settings, unread, {row.task_id: row}).sides(
            pair, [1], [[5], [6]], policy
        )
    chosen, rejected = (policy.decode([token for token, on in zip(*side, strict=True) if on][1:]) for side in sides)
    later = [message for message in row.messages[len(pair.prompt) + 1 :] if message.role == "assistant"][:2]
    stored = [policy.form.renderer.turn(pair.prompt, turn, [])[1] for turn in later if turn.tool_calls]
    assert stored and chosen == "".join(stored)
    assert len(policy.written) == 2 and rejected == "".join(policy.decode(tokens) for _, tokens in policy.written)
    assert row.messages[len(pair.prompt) + 1].content in policy.decode(sides[0][0])


def test_a_step_follows_the_segments_margin_and_the_right_turns(run, tiny, tmp_path, pair, monkeypatch):
    rows, made, pairs = RunData.rows, [], dpo._pairs

    def with_the_pair(data, folder, split, record):
        return iter([pair] * (split == "train")) if folder == "preferences" else rows(data, folder, split, record)

    monkeypatch.setattr(RunData, "rows", with_the_pair)
    monkeypatch.setattr(dpo, "_pairs", lambda examples: made.append(examples) or pairs(examples))
    monkeypatch.setattr("turnwright.training.dpo_segments.LocalTokens.sample", (policy := PlannedPolicy(tiny)).sample)
    settings = {"precision": "fp32", "general_share": 0, "general_check": False, "lora_rank": 0, "max_steps": 2}
    settings |= {"segment_turns": 3, "sft_weight": 2, "beta": 0.1, "batch_size": 1, "learning_rate": 0.001}
    with policy.watching():
        curves = train("dpo", run, model=tiny, out=tmp_path, **settings)["curves"]
    model, own = AutoModelForCausalLM.from_pretrained(tiny), {name: rows[0] for name, rows in made[0].columns.items()}

    def logprobs(prompt, turn):
        return plain_logprobs(model, [*prompt, *turn])[len(prompt) - 1 :]

    masks = [[*map(bool, own[f"{side}_mask"])] for side in ("chosen", "rejected")]
    chosen, rejected = (logprobs(own["prompt_ids"], own[f"{side}_ids"]) for side in ("chosen", "rejected"))
    (right,) = made[0].right_turns
    sft = -2 * torch.cat([chosen[masks[0]], *(logprobs(*turn) for turn in right)]).mean()
    margin = 0.1 * (chosen[masks[0]].sum() - rejected[masks[1]].sum())
    (sft - margin / 2 / 4).backward()  # the sigmoid's slope at 0, for one row in four
    norm = sum(float(weight.grad.square().sum()) for weight in model.parameters()) ** 0.5
    assert len({bytes(prompt) for prompt, _ in right}) == 3 and not all(masks[0]) and not all(masks[1])
    assert [curves["loss"][0][1], curves["grad_norm"][0][1]] == pytest.approx(
        [math.log(2) + sft.item(), norm], rel=1e-3
    )
    assert curves["rewards/accuracies"][1][1] == 1

    # One that began before there were right turns is the same training still.
    saved = json.loads((file := tmp_path / "training.json").read_bytes())
    del saved["settings"]["right_turns"]
    file.write_text(json.dumps(saved))
    with policy.watching():
        record = train("dpo", run, model=tiny, out=tmp_path, **settings | {"max_steps": 3})
    assert (record["steps"], record["settings"]["right_turns"], made[-1].right_turns) == (3, 0, [])
