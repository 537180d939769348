"""Where a turn's action lies, and the weight that SFT gives it."""

import math
import shutil
from importlib.resources import files

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from turnwright.flows.train import train
from turnwright.schemas.messages import Function, Message, ToolCall
from turnwright.schemas.rows import Trajectory
from turnwright.training.actions import CallOpening
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.rendering import Renderer
from turnwright.training.task_set import RunData

CALL = ToolCall(id="call00001", function=Function(name="ping", arguments="{}"))


def rows_of(renderer, *conversations):
    (examples := Examples(renderer, 4096)).add_conversations(conversations)
    return [*zip(examples.columns["input_ids"], examples.columns["labels"], strict=True)]


@pytest.mark.parametrize(
    ("turn", "call", "reply"),
    [
        ({"content": "Yes."}, False, "Yes.<|im_end|>"),
        ({"tool_calls": (CALL,)}, True, None),
        ({"content": "Wait.", "tool_calls": (CALL,)}, True, None),
        ({"reasoning": "Hm.", "tool_calls": (CALL,)}, True, None),
        ({"reasoning": "Hm.", "content": "Yes."}, False, None),
    ],
)
def test_an_action_is_found_after_a_templates_reasoning_block(tiny, turn, call, reply):
    tokenizer = AutoTokenizer.from_pretrained(tiny)
    tokenizer.add_tokens(["<think>", "</think>", "\n\n"])
    tokenizer.chat_template = (files("trl") / "chat_templates/qwen3.jinja").read_text()
    renderer = Renderer(tokenizer)
    messages = Message(role="user", content="Hi"), Message(role="assistant", train=True, **turn)
    [(tokens, labels)] = rows_of(
        renderer, Trajectory(id="", task_id="", domain="", kinds=(), tools="[]", messages=messages)
    )
    [calls], [replies] = CallOpening(renderer).actions(torch.tensor([labels]))
    written = '<tool_call>\n{"name": "ping", "arguments": {}}\n</tool_call><|im_end|>'
    assert renderer.decode(torch.tensor(tokens)[calls]) == written * call
    assert [renderer.decode(tokens[place:]) for place in replies.nonzero()] == [reply] * bool(reply)


def test_prose_that_holds_a_calls_first_token_is_still_a_reply(tiny):
    renderer = Renderer(AutoTokenizer.from_pretrained(tiny))
    renderer.tokenizer.chat_template = renderer.tokenizer.chat_template.replace("tool_call>", "call>")
    opening, prose = CallOpening(renderer), renderer.encode("1<2.")
    calls, replies = opening.actions(torch.tensor([[IGNORED, *prose]]))
    assert opening.token in prose[1:] and not calls.any() and replies.nonzero().tolist() == [[0, 1]]


def test_the_loss_adds_each_call_and_each_choice_to_make_none(run, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(RunData, "rows", lambda self, *a, rows=RunData.rows: [*rows(self, *a)][:2])
    renderer, model = Renderer(AutoTokenizer.from_pretrained(tiny)), AutoModelForCausalLM.from_pretrained(tiny)
    [opener] = renderer.encode('<tool_call>\n{"name": "')
    prompt = torch.tensor([renderer.encode(renderer.prompt([Message(role="user", content="Hi")], []), opening=True)])
    state = model.model(prompt).last_hidden_state[0, -1].detach()
    model.lm_head.weight.data[opener] = 10 * state / state.square().sum()  # so that a call is a likely start
    model.save_pretrained(start := shutil.copytree(tiny, tmp_path / "start"))
    plain, calls, replies = [], [], []
    for tokens, labels in rows_of(renderer, *RunData(run).rows("trajectories", "train", Trajectory)):
        chances = model(torch.tensor([tokens])).logits[0].softmax(-1).detach()
        for place in (place for place, label in enumerate(labels) if label != IGNORED):
            plain.append(-math.log(chances[place - 1, tokens[place]]))
            if labels[place - 1] == IGNORED and not (is_call := tokens[place] == opener):
                replies.append(-math.log(1 - chances[place - 1, opener]))
            calls += plain[-1:] * is_call
    settings = {"batch_size": 2, "micro_batch_size": 1, "general_share": 0, "general_check": False, "precision": "fp32"}
    [(_, loss)] = train("sft", run, model=start, out=tmp_path / "out", action_weight=3, **settings)["curves"]["loss"]
    assert 3 * sum(replies) / len(plain) > 0.005
    assert loss == pytest.approx((sum(plain) + 3 * (sum(calls) + sum(replies))) / len(plain), abs=0.001)
