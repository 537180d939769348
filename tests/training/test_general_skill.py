"""The pull towards the starting model, and the check before and after a training."""

import json
from contextlib import asynccontextmanager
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
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.general_check import general_check
from turnwright.training.general_rows import general_rows, one_call_requests
from turnwright.training.scores import since
from turnwright.training.trainer_setup import StartingModel, fitted_for_sft

CHECKED = {request.text: request for request in one_call_requests("checked")}
PLACES = {request.name: place for place, request in enumerate(CHECKED.values())}


def names(tools):
    return {tool["function"]["name"] for tool in tools}


def test_each_bundled_request_fits_its_tool_and_no_checked_tool_is_rehearsed():
    rehearsed = one_call_requests("rehearsed")
    for request in (*rehearsed, *CHECKED.values()):
        assert not Validator(request.tool["function"]["parameters"]).problem(request.arguments), request.text
    assert not {request.name for request in rehearsed} & PLACES.keys()


def test_general_rows_call_at_once_or_decline_and_leave_out_the_runs_own_domain(monkeypatch):
    monkeypatch.setattr("turnwright.training.general_rows.bundled_names", lambda: ["library", "shop"])
    rows = general_rows(24, ["shop"], 0)
    assert rows[:10] == general_rows(10, ["shop"], 0)
    assert {row.domain for row in rows} == {"", "library"}
    tools = {request.text: request.name for request in one_call_requests("rehearsed")}
    one_call = [row for row in rows if not row.domain]
    offered = [tools[row.messages[-2].content] in names(json.loads(row.tools)) for row in one_call]
    assert offered == [bool(row.messages[-1].tool_calls) for row in one_call] and set(offered) == {True, False}
    assert {row.messages[0].role for row in one_call} == {"system", "user"}


@pytest.mark.parametrize("lora_rank", [16, 0])
def test_the_pull_keeps_the_model_near_its_start_on_rows_that_it_did_not_rehearse(run, tiny, tmp_path, lora_rank):
    (unseen := Examples(StartingModel(TrainSettings(model=tiny, out="unused")).renderer, 4096)).add_conversations(
        general_rows(3, (), seed=1)
    )

    def log_chances(folder):
        model, rows = AutoModelForCausalLM.from_pretrained(folder), zip(*unseen.columns.values(), strict=True)
        logits = [
            model(torch.tensor([ids])).logits[0, :-1][torch.tensor(labels[1:]) != IGNORED] for ids, labels in rows
        ]
        return torch.cat(logits).log_softmax(-1).detach()

    drift, before = {}, log_chances(tiny)
    for share in 0, 0.5:
        settings = {
            "max_steps": 7,
            "batch_size": 1,
            "learning_rate": 0.01,
            "general_weight": 20,
            "lora_rank": lora_rank,
        }
        out = tmp_path / str(share)
        curves = train("sft", run, model=tiny, out=out, general_share=share, general_check=False, **settings)["curves"]
        drift[share] = (before.exp() * (before - log_chances(out))).sum()
    assert curves["general_kl"][0][1] == pytest.approx(0, abs=1e-3)
    assert drift[0.5] < drift[0] / 2


def test_sft_defaults_follow_the_model_and_the_data_but_given_settings_stay():
    def fitted(width, units, **given):
        settings = fitted_for_sft(TrainSettings(model="m", out="o", **given), SimpleNamespace(width=width), units)
        return settings.learning_rate, settings.batch_size

    assert (fitted(4096, 5000), fitted(1024, 241)) == ((2e-4, 8), (6e-4, 4))
    assert fitted(1024, 241, learning_rate=1e-4, batch_size=8) == (1e-4, 8)


@pytest.fixture
def stand_in_models(monkeypatch):
    """A model's name says what it does. `asks-N` asks for an email in place of its first N calls."""

    @asynccontextmanager
    async def opened(name, *_, **__):
        if name == "toolless":
            raise InputError("It can't call tools.")

        async def chat(prompt):
            request = CHECKED.get(prompt.messages[-1].content, [*CHECKED.values()][-1])
            is_open = prompt.messages[-1].content not in CHECKED
            asks = PLACES[request.name] < (int(name.removeprefix("asks-")) if name.startswith("asks-") else 0)
            if asks or ((is_open or request.name not in names(prompt.tools)) and name != "eager"):
                return Reply(Message(role="assistant", content="What is your email address?"), Usage())
            arguments = dict.fromkeys(request.arguments, "x") if name == "sloppy" else request.arguments
            call = ToolCall(id="1", function=Function(name=request.name, arguments=json.dumps(arguments)))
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
