"""What is trained on, under real chat templates."""

import json
import re
from copy import copy, deepcopy
from functools import cache
from importlib.resources import files

import pytest

from standins.models import calls, says
from standins.tokenizers import SMOL, tokenizer_of
from turnwright.errors import InputError
from turnwright.models.chat import Prompt
from turnwright.models.replies import PROBE_TOOL, extract_calls, read_reply
from turnwright.schemas.messages import Finding, Message
from turnwright.schemas.model_settings import DEFAULT_MODEL
from turnwright.schemas.rows import Preference, Trajectory, Usage
from turnwright.training.examples import IGNORED, Examples
from turnwright.training.on_policy.turn_format import parser_for
from turnwright.training.rendering import Renderer, Unrenderable

OURS = (files("turnwright.data") / "tool_calling.jinja").read_text()
STOPS = {
    "granite": "<|end_of_text|>",
    "smollm2": "<|im_end|>",
    "qwen3": "<|im_end|>",
    "qwen3_thinking_2507": "<|im_end|>",
    "qwen3_coder": "<|im_end|>",
    "llama3_1": "<|eot_id|>",
    "mistral_medium_3_5": "<|im_end|>",  # it writes the tokenizer's own end of text
    "glm4moe": "<|user|>|<|observation|>",
}


def trained(message, **more):
    return message.model_copy(update={"train": True, **more})


def result(text):
    return Message(role="tool", content=text, tool_call_id="standin00", name="get_current_weather")


MESSAGES = (
    Message(role="system", content="HIDDEN policy"),
    Message(role="user", content="HIDDEN question"),
    calls("get_current_weather", city="HIDDEN mistake"),
    result("HIDDEN error"),
    trained(calls("get_current_weather", city="Tromsø")),
    result("HIDDEN result"),
    trained(says("It rains."), reasoning="So it is wet."),
    Message(role="user", content="HIDDEN thanks"),
    trained(says("Goodbye.")),
)
TOOLS = json.dumps([PROBE_TOOL])


downloaded = cache(tokenizer_of)


@cache
def with_all_marks():
    tokenizer = deepcopy(downloaded(SMOL))
    marks = ["<|eot_id|>", "<|start_header_id|>", "[INST]", "<|user|>", "<|observation|>", "<|assistant|>"]
    tokenizer.add_tokens(marks, special_tokens=True)
    return tokenizer


def with_template(template):
    tokenizer = copy(with_all_marks())
    tokenizer.chat_template = template
    return tokenizer


def renderer_for(name):
    if name == "granite":
        return Renderer(downloaded(DEFAULT_MODEL))
    template = OURS if name == "smollm2" else (files("trl") / "chat_templates" / f"{name}.jinja").read_text()
    return Renderer(with_template(template))


def examples_of(renderer, messages=MESSAGES, max_length=4096):
    examples = Examples(renderer, max_length)
    examples.add_conversations([Trajectory(id="", task_id="", domain="", kinds=(), tools=TOOLS, messages=messages)])
    return examples


def spans(renderer, examples):
    """Each stretch of trained tokens, with all the text before it."""
    for tokens, labels in zip(examples.columns["input_ids"], examples.columns["labels"], strict=True):
        assert all(label in (IGNORED, token) for token, label in zip(tokens, labels, strict=True))
        for found in re.finditer("x+", "".join(" " if label == IGNORED else "x" for label in labels)):
            yield renderer.decode(tokens[: found.start()]), renderer.decode(tokens[found.start() : found.end()])


@pytest.mark.parametrize("name", STOPS)
def test_only_marked_turns_are_trained_on_each_with_its_stop_token_after_the_prompt_it_is_served(name):
    renderer = renderer_for(name)
    found = [*spans(renderer, examples_of(renderer))]
    for (before, text), position, said in zip(found, (4, 6, 8), ("Tromsø", "It rains.", "Goodbye."), strict=True):
        assert said in text
        assert "HIDDEN" not in text
        assert re.search(f"({STOPS[name].replace('<|', '<[|]').replace('|>', '[|]>')})$", text)
        assert before == renderer.prompt(MESSAGES[:position], [PROBE_TOOL])


@pytest.mark.parametrize("name", STOPS)
def test_what_follows_a_turn_starts_at_its_stop_token_and_holds_a_staged_turn(name):
    renderer = renderer_for(name)
    history = [*MESSAGES[:2], *MESSAGES[4:6], *MESSAGES[2:4]]
    following = renderer.after(history, 2, [PROBE_TOOL])
    assert following[0] in renderer.stop_tokens
    assert re.findall(r"HIDDEN (\w+)", text := renderer.decode(following)) == ["result", "mistake", "error"]
    assert renderer.prompt(history, [PROBE_TOOL]).endswith(text)


@pytest.mark.parametrize("name", ["granite", "qwen3", "qwen3_coder", "llama3_1"])
def test_a_sampled_call_is_read_back_in_each_templates_own_form(name):
    renderer = renderer_for(name)
    prompt, written = map(renderer.encode, renderer.turn(MESSAGES[:2], MESSAGES[4], [PROBE_TOOL]))
    reply = read_reply(Prompt([], [PROBE_TOOL]), parser_for(renderer)(written, prompt, [PROBE_TOOL]), "stop", Usage())
    assert (reply.fault, reply.message.content) == (None, None)
    assert [json.loads(call.function.arguments) for call in reply.message.tool_calls] == [{"city": "Tromsø"}]


def test_grpo_refuses_a_template_whose_calls_it_cannot_read():
    with pytest.raises(InputError, match="can't read the calls"):
        parser_for(renderer_for("mistral_medium_3_5"))


def test_granite_takes_one_row_whose_call_parses_back_and_qwen_several_that_keep_the_reasoning():
    granite, qwen = renderer_for("granite"), renderer_for("qwen3")
    assert len(rows := examples_of(granite)) == 1
    assert extract_calls(next(spans(granite, rows))[1])[1][0]["arguments"] == {"city": "Tromsø"}
    assert "drops reasoning" in rows.audit().notes[0]
    assert len(rows := examples_of(qwen)) == 3
    assert "So it is wet." in [*spans(qwen, rows)][1][1]


def test_templates_that_cannot_carry_tools_are_detected():
    mistral = with_template((files("trl") / "chat_templates" / "mistral.jinja").read_text())
    for tokenizer in (downloaded(SMOL), mistral):
        with pytest.raises(Unrenderable, match="drops tools"):
            Renderer(tokenizer)


@pytest.mark.parametrize("spelling", ["call.function.arguments", "'' + call.function.arguments"])
def test_a_template_that_wants_arguments_as_text_gets_text(spelling):
    template = re.sub(r"call.function.arguments if .*tojson", spelling, OURS)
    assert template != OURS
    renderer = Renderer(with_template(template))
    assert '"arguments": {"city": "Troms' in next(spans(renderer, examples_of(renderer)))[1]


def test_a_prompt_that_does_not_begin_its_transcript_still_leaks_no_context():
    moving = OURS.replace("{{- message.content or '' }}", "{{- 'LAST' if loop.last and add_generation_prompt }}@")
    renderer = Renderer(with_template(moving.replace("@", "{{- message.content or '' }}")))
    before, text = [*spans(renderer, examples_of(renderer))][-1]
    assert (text, "LASTHIDDEN thanks" in before) == ("Goodbye.<|im_end|>", True)


def test_turns_that_are_too_long_or_refused_are_counted_and_never_cut():
    renderer = renderer_for("llama3_1")
    whole = examples_of(renderer).audit().tokens
    short = examples_of(renderer, max_length=whole - 1)
    assert [text for _, text in spans(renderer, short)][-1] == "It rains.<|eot_id|>"
    assert [*short.left_out.values()] == [1]
    both = trained(MESSAGES[4], tool_calls=MESSAGES[4].tool_calls * 2)
    assert "single tool-calls" in next(iter(examples_of(renderer, (*MESSAGES[:2], both)).left_out))


@pytest.mark.parametrize("is_trained", [True, False])
def test_parallel_calls_are_made_one_after_another_where_a_turn_holds_only_one(is_trained):
    cities = ("Tromsø", "Bergen")
    made = [calls("get_current_weather", city=city).tool_calls[0].model_copy(update={"id": city}) for city in cities]
    results = [result(f"HIDDEN {city}").model_copy(update={"tool_call_id": city}) for city in reversed(cities)]
    messages = (*MESSAGES[:2], Message(role="assistant", tool_calls=made, train=is_trained), *results, MESSAGES[6])
    examples = examples_of(llama := renderer_for("llama3_1"), messages)
    *turns, (before, _) = spans(llama, examples)
    assert [json.loads(text.removesuffix("<|eot_id|>"))["parameters"]["city"] for _, text in turns] == [
        *cities * is_trained
    ]
    assert re.findall("(?:HIDDEN )?(?:Tromsø|Bergen)", before) == ["Tromsø", "HIDDEN Tromsø", "Bergen", "HIDDEN Bergen"]
    assert before == llama.prompt(messages[:-1], [PROBE_TOOL]) and not examples.left_out
    assert renderer_for("granite").serialised(messages) == messages


def test_a_pair_shares_its_prompt_and_needs_a_fault_of_the_agents():
    renderer, sides = renderer_for("granite"), {"chosen": MESSAGES[4:5], "rejected": MESSAGES[2:3]}
    examples = Examples(renderer, 4096)
    for blame in ("agent", "user", "server"):
        findings = [Finding(turn=2, check="c", severity="error", blame=blame, message="")]
        row = {"id": "", "task_id": "", "domain": "", "tools": TOOLS, "prompt": MESSAGES[:2], "findings": findings}
        examples.add_pairs([Preference(**row, **sides)])
    (prompt,), (chosen,), (rejected,) = ([*map(renderer.decode, rows)] for rows in examples.columns.values())
    assert prompt == renderer.prompt(MESSAGES[:2], [PROBE_TOOL])
    assert ("Tromsø" in chosen, "mistake" in rejected, rejected.endswith("<|end_of_text|>")) == (True, True, True)
    assert examples.left_out == {"pairs whose fault is not the agent's": 2}
