"""Rehearsal on other tools, and the check before and after a training."""

import json
import math
from contextlib import asynccontextmanager
from itertools import islice
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForCausalLM

from turnwright.cli import printers
from turnwright.errors import InputError
from turnwright.flows.train import train
from turnwright.models.chat import Reply
from turnwright.schemas.messages import Function, Message, ToolCall
from turnwright.schemas.rows import Usage
from turnwright.schemas.training_settings import TrainSettings
from turnwright.schemas.validator import Validator
from turnwright.training.actions import CallOpening
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.general_check import general_check
from turnwright.training.general_rows import general_groups, general_tools
from turnwright.training.rehearsal import row_losses
from turnwright.training.scores import since
from turnwright.training.trainer_setup import StartingModel, fitted_for_sft

CHECKED = {text: tool for tool in general_tools("checked") for text in (*tool.requests, *tool.near_misses)}
PLACES = {tool.name: place for place, tool in enumerate(general_tools("checked"))}


def test_each_bundled_request_fits_its_tool_and_no_checked_tool_is_rehearsed():
    rehearsed = general_tools("rehearsed")
    for tool in (*rehearsed, *CHECKED.values()):
        for text, arguments in tool.requests.items():
            assert not Validator(tool.spec["function"]["parameters"]).problem(arguments), text
    assert not {tool.name for tool in rehearsed} & PLACES.keys()
    assert len(CHECKED) == 120


def test_a_group_shares_its_prompt_and_both_calls_and_declines():
    groups = [*islice(general_groups(0), 70)]
    for group in groups:
        assert len({(row.tools, row.messages[:-2]) for row in group}) == 1
        offered = {tool["function"]["name"] for tool in json.loads(group[0].tools)}
        assert [any(c.function.name in offered for c in row.messages[-1].tool_calls) for row in group] == [1, 1, 0, 0]
    assert {group[0].messages[0].role for group in groups} == {"system", "user"}


def test_a_rows_losses_are_its_mean_divergence_and_its_actions_alone():
    """A call of two tokens and a reply of two, over a vocabulary of three. Token 2 opens a call."""
    opening = CallOpening.__new__(CallOpening)
    opening.lead, opening.token, opening.tokens = [], 2, [2]
    before, after = torch.zeros(4, 3), torch.tensor([[1.0, 1, 2], [1, 1, 1], [1, 1, 2], [1, 1, 1]]).log()
    divergences, actions = row_losses(before, after, torch.tensor([[IGNORED, 2, 1], [0, 1, IGNORED]]), opening)
    first = (2 * math.log((1 / 3) / 0.25) + math.log((1 / 3) / 0.5)) / 3
    assert divergences.tolist() == pytest.approx([first / 2] * 2, abs=1e-4)
    assert actions.tolist() == pytest.approx([-math.log(0.5 / 3), -math.log(1 - 0.5)], abs=1e-4)


@pytest.mark.parametrize("lora_rank", [16, 0])
def test_rehearsal_teaches_actions_on_other_tools(run, tiny, tmp_path, lora_rank):
    renderer = StartingModel(TrainSettings(model=tiny, out="unused")).renderer
    (unseen := Examples(renderer, 4096)).add_conversations(next(general_groups(seed=1))[:1])
    tokens, labels = (torch.tensor(rows) for rows in unseen.columns.values())
    losses, settings = {}, {"max_steps": 7, "batch_size": 1, "learning_rate": 0.01, "lora_rank": lora_rank}
    for share in 0, 0.5:
        out = tmp_path / str(share)
        curves = train("sft", run, model=tiny, out=out, general_share=share, general_check=False, **settings)["curves"]
        losses[share] = AutoModelForCausalLM.from_pretrained(out)(tokens, labels=labels).loss.item()
    assert curves["general_kl"][0][1] == pytest.approx(0, abs=1e-3) and curves["general_kl"][-1][1] > 0.01
    assert losses[0.5] < losses[0]


def test_a_small_sft_takes_smaller_batches_unless_told():
    def batch(units, **given):
        return fitted_for_sft(TrainSettings(model="m", out="o", **given), units).batch_size

    assert (batch(5000), batch(241), batch(241, batch_size=8)) == (8, 4, 8)


@pytest.fixture
def stand_in_models(monkeypatch):
    """A model's name says what it does. `asks-N` asks for an email in place of its first N calls."""

    @asynccontextmanager
    async def opened(name, *_, **__):
        if name == "toolless":
            raise InputError("It can't call tools.")

        async def chat(prompt):
            tool = CHECKED[text := prompt.messages[-1].content]
            asks = PLACES[tool.name] < (int(name.removeprefix("asks-")) if name.startswith("asks-") else 0)
            if asks or (text in tool.near_misses and name != "eager"):
                return Reply(Message(role="assistant", content="What is your email address?"), Usage())
            right = tool.requests.get(text, {})
            arguments = dict.fromkeys(right, "x") if name == "sloppy" else right
            call = ToolCall(id="1", function=Function(name=tool.name, arguments=json.dumps(arguments)))
            return Reply(Message(role="assistant", tool_calls=(call,)), Usage())

        yield SimpleNamespace(chat=chat)

    monkeypatch.setattr("turnwright.training.general_check.open_embedded", opened)


@pytest.mark.usefixtures("stand_in_models")
def test_the_check_flags_each_kind_of_loss_but_not_noise_or_learning_to_call(caplog):
    assert all(general_check("good", after).lost for after in ("asks-10", "eager", "sloppy"))
    assert not general_check("good", "asks-2").lost and not general_check("asks-40", "eager").lost
    first, second = general_check("good", "asks-4"), general_check("asks-4", "asks-8")
    assert (first.lost, second.lost, since(first, second).lost) == (False, False, True)
    assert general_check("toolless", "good") is None and "was not checked" in caplog.text


@pytest.mark.usefixtures("stand_in_models")
def test_a_training_stores_and_prints_its_check_and_can_add_it_later(run, tiny, tmp_path, monkeypatch):
    settings = {"model": tiny, "out": tmp_path, "max_steps": 1, "general_share": 0}
    assert train("sft", run, general_check=False, **settings)["general"] is None
    monkeypatch.setattr("turnwright.training.training_job.general_check", lambda *_: general_check("good", "asks-20"))
    record = train("sft", run, **settings)
    assert json.loads((tmp_path / "training.json").read_text())["general"] == record["general"]
    for text in (tmp_path / "README.md").read_text(), str([*printers.train(record, None)]):
        assert "from 40 to 20 of 40" in text and "lost general skill" in text
