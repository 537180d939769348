"""A few real steps of each trainer, on a tiny random model."""

import asyncio
import json
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM
from typer.testing import CliRunner

from standins.episodes import reading_with
from standins.models import says
from standins.processes import AGENT_PROGRAM
from standins.readers import StandInReader, read_as
from standins.server import StandInServer, calls
from standins.token_models import StandInVllm, plain_logprobs
from turnwright import verify
from turnwright.cli import app
from turnwright.errors import InputError, TurnwrightError
from turnwright.flows.evaluate import evaluate
from turnwright.flows.train import train
from turnwright.schemas.messages import Finding
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.schemas.training_settings import TrainSettings
from turnwright.simulators.script import planned_move
from turnwright.simulators.user import User
from turnwright.store.result_files import trainings
from turnwright.training.examples import Examples
from turnwright.training.on_policy.episode_trainer import EpisodeTrainer
from turnwright.training.on_policy.token_rows import TokenRow
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import StartingModel
from turnwright.training.training_progress import ProgressCallback

PLAIN = {"precision": "fp32", "general_share": 0, "general_check": False}
SMALL = PLAIN | {"batch_size": 2, "max_steps": 2, "learning_rate": 0.01}
PLAYING = SMALL | {"batch_size": 1, "group_size": 3, "max_tokens": 16, "micro_batch_size": 2}
PLAYING |= {"teacher": "none", "max_failed_turns": None}


def weights(folder):
    return load_file(next(Path(folder).glob("*.safetensors")))


def changed(before, after):
    before, after = weights(before), weights(after)
    return {name for name in before if not torch.equal(before[name], after[name])}


def test_sft_lowers_the_loss_and_leaves_a_model_a_card_and_curves(run, tiny, tuned):
    (record,) = [one for one in trainings(run) if one.name == tuned.name]
    assert record.curves["loss"][-1][1] < 0.8 * record.curves["loss"][0][1]
    assert (record.status, record.steps, record.curves["eval_loss"][-1][0]) == ("complete", 60, 60)
    assert changed(tiny, tuned) == set(weights(tiny))
    assert "trained by SFT" in (tuned / "README.md").read_text()
    assert tiny not in (tuned / "README.md").read_text() + (tuned / "training.json").read_text()


def test_the_sft_loss_is_the_mean_over_the_trained_tokens(run, tuned, tmp_path):
    start = StartingModel(TrainSettings(model=str(tuned), out="unused"))
    (examples := Examples(start.renderer, 4096)).add_conversations(
        RunData(run).rows("trajectories", "train", Trajectory)
    )
    model, total = AutoModelForCausalLM.from_pretrained(tuned), 0
    for tokens, labels in zip(*examples.columns.values(), strict=True):
        total += model(torch.tensor([tokens]), labels=torch.tensor([labels]), num_items_in_batch=1).loss.item()
    whole = PLAIN | {"max_steps": 1, "batch_size": 4 * len(examples), "micro_batch_size": 4, "action_weight": 0}
    record = train("sft", run, model=tuned, out=tmp_path, **whole)
    assert record["curves"]["loss"][0][1] == pytest.approx(total / record["audit"]["trainable_tokens"], rel=1e-3)


def test_a_stopped_training_resumes_to_the_same_weights(run, tiny, tmp_path, monkeypatch):
    settings = SMALL | {"model": tiny, "max_steps": 4, "general_share": 0.4}
    train("sft", run, out=tmp_path / "straight", **settings)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="resumes from step 2"):
        patch.setattr(
            ProgressCallback,
            "on_step_begin",
            lambda self, _, state, *a, **k: (state.global_step and self._interrupt.set()) or None,
        )
        train("sft", run, out=tmp_path / "stopped", **settings)
    (tmp_path / "stopped/checkpoints/checkpoint-3").mkdir()  # as a kill leaves it
    with pytest.raises(InputError, match="another learning_rate"):
        train("sft", run, out=tmp_path / "stopped", **settings | {"learning_rate": 0.5})
    record = train("sft", run, out=tmp_path / "stopped", **settings)
    assert [step for step, _ in record["curves"]["loss"]] == [1, 2, 3, 4]
    assert not changed(tmp_path / "straight", tmp_path / "stopped")
    assert all("_proj" in name for name in changed(tiny, tmp_path / "stopped") or [""])
    assert train("sft", run, out=tmp_path / "stopped", **settings) == record
    # Killed after the last step, before the model was saved.
    (tmp_path / "stopped/model.safetensors").unlink()
    (tmp_path / "stopped/training.json").write_text(json.dumps(record | {"status": "running"}))
    assert train("sft", run, out=tmp_path / "stopped", **settings)["steps"] == 4
    assert not changed(tmp_path / "straight", tmp_path / "stopped")


def test_a_training_of_the_first_release_goes_on_with_its_defaults(run, tiny, tmp_path):
    settings, then = {"model": tiny, "out": tmp_path}, {"batch_size": 8, "general_share": 0, "action_weight": 0}
    record = train("sft", run, max_steps=1, general_check=False, **settings, **then)
    later = "general_share", "general_weight", "general_check", "action_weight", "target"
    record["settings"] = {key: value for key, value in record["settings"].items() if key not in later}
    (tmp_path / "training.json").write_text(json.dumps(record | {"status": "stopped"}))
    with pytest.raises(InputError, match="another action_weight"):
        train("sft", run, max_steps=2, action_weight=1, **settings)
    for steps, more in (2, {}), (3, {"general_check": False}):
        record = train("sft", run, max_steps=steps, **settings, **more)
        assert then.items() <= record["settings"].items() and (record["steps"], record["general"]) == (steps, None)


def test_a_cleaned_dataset_trains_an_adapter_with_a_supplied_template_that_eval_can_load(run, tiny, tmp_path):
    verify(run / "trajectories", out=tmp_path / "cleaned")
    toolless = shutil.copytree(tiny, tmp_path / "toolless")
    (toolless / "chat_template.jinja").write_text("{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}")
    settings = SMALL | {"model": toolless, "max_steps": 1, "save": "adapter", "lora_layers": 1, "precision": "bf16"}
    record = train("sft", tmp_path / "cleaned", out=tmp_path / "adapter", **settings)
    assert "drops tools" in record["audit"]["notes"][0]
    assert any(weight.any() for name, weight in weights(tmp_path / "adapter").items() if "lora_B" in name)
    assert evaluate(run, model=tmp_path / "adapter", n=1, trials=1, max_tokens=16)["actions^1"] == 0
    more = train("sft", run, model=tmp_path / "adapter", out=tmp_path / "more", **SMALL | {"save": "adapter"})
    assert (more["audit"]["notes"], bool(changed(tmp_path / "adapter", tmp_path / "more"))) == ([], True)
    with pytest.raises(InputError, match="only SFT"):
        train("grpo", tmp_path / "cleaned", model=tiny, out=tmp_path / "other")


def test_what_would_train_on_nothing_is_refused_and_writes_nothing(run, tiny, tmp_path):
    for method, settings, message in [
        ("sft", {"max_length": 16}, "nothing to train on.*beyond max_length"),
        ("grpo", {"max_length": 16}, "nothing to train on.*beyond max_length"),
        ("dpo", {}, "no preference pair"),
        ("sft", {"advantage": "gated"}, "no setting 'advantage'"),
        ("sft", {"out": run}, "not empty"),
        ("sft", {"model": tmp_path}, "no config.json"),
        ("grpo", {"reader_model": tiny}, "reader of its own turns"),
        ("grpo", {"base_url": "http://127.0.0.1:1", "lora_rank": 0}, "LoRA"),
    ]:
        with pytest.raises(InputError, match=message):
            train(method, run, **{"model": tiny, "out": tmp_path / "out"} | settings)
    assert not (tmp_path / "out").exists()


def test_the_command_shows_the_audit_and_reads_a_file_as_windows_saves_it(run, tiny, tmp_path):
    (tmp_path / "c.yaml").write_text("max_length: 200\r\nlearning_rate: 1e-4\r\n", encoding="utf-16")
    flags = ["--model", tiny, "--out", str(tmp_path / "out"), "--config", str(tmp_path / "c.yaml")]
    done = CliRunner().invoke(app, ["train", "sft", str(run), *flags, "--dry-run", "--json"])
    assert json.loads(done.stdout)["settings"]["learning_rate"] == 1e-4
    assert "<|im_end|>]]" in done.stderr
    assert "beyond max_length, 200 tokens" in done.stderr


def test_dpo_widens_the_margin_on_the_pairs_of_a_run(make_run, tiny, tmp_path):
    with StandInServer(lambda body: calls(("no_such_tool", {}))) as server:
        settings = {"n": 2, "user": "scripted", "max_scripted_share": 1, "requests": {"max": 1}, "splits": {"train": 1}}
        repaired = make_run("library", model=None, base_url=server.url, kinds="lookup", **settings)
    settings = SMALL | {"max_steps": 4, "general_share": 0.3}
    record = train("dpo", repaired, model=tiny, out=tmp_path, sft_weight=0, **settings)
    assert record["curves"]["general_kl"][-1][1] > 0
    margins = [value for _, value in record["curves"]["rewards/margins"]]
    assert margins[0] == pytest.approx(0, abs=1e-4)
    assert margins[-1] > 0.01
    assert changed(tiny, tmp_path)


def test_unread_prose_of_a_run_is_not_trained_on(run, tiny):
    row = next(RunData(run).rows("trajectories", "train", Trajectory))
    task_set = RunData(run).task_set("train", None)
    task = next(task for task in task_set.tasks if task.id == row.task_id)
    episode = asyncio.run(task_set.opened(task, User()))
    while not episode.done:
        turn = planned_move(episode.now).message()
        asyncio.run(episode.step(turn if turn.tool_calls else says(f"Banana. {turn.content}")))
    examples = Examples(StartingModel(TrainSettings(model=tiny, out="unused")).renderer, 4096)
    examples.add_conversations([row.model_copy(update={"messages": episode.messages, "acts": episode.now.acts})])
    trained = "".join(text for text, is_trained in examples.audit().example if is_trained)
    assert "<tool_call>" in trained and "Banana" not in trained and examples.left_out["turns whose prose is unread"]

    unread = next(turn for turn in episode.messages if "Banana" in (turn.content or ""))
    fault = Finding(turn=2, check="unknown_tool", severity="error", blame="agent", message="")
    sides = {"prompt": row.messages[:2], "chosen": (unread,), "rejected": (says("No."),), "findings": (fault,)}
    examples.add_pairs([Preference(id="p", task_id=task.id, domain=task.domain, tools=row.tools, **sides)])
    assert examples.left_out["pairs whose chosen prose is unread"] == 1


class Fickle(StandInReader):
    """Hears a question in half of the tiny model's babble, so that its episodes earn different rewards."""

    async def read(self, messages, tools, **_):
        asks = [{"about": "identity", "parameters": [], "options": []}] * (len(text := messages[-1].content) % 2)
        return messages[-1].model_copy(update={"reading": read_as(text, asks=asks).reading})


def test_grpo_plays_real_episodes_and_changes_the_weights(run, tuned, tmp_path):
    settings = PLAYING | {"batch_size": 2, "advantage": "shared_state", "branch": "failure", "beta": 0.1}
    with StandInServer(models=["reader"]) as server, reading_with(Fickle()):
        record = train("grpo", run, model=tuned, out=tmp_path, reader_base_url=server.url, **settings)
    curves = record["curves"]
    assert (len(curves["reward"]), {"kl", "actions", "success"} <= curves.keys()) == (2, True)
    assert record["reader"]["qualified"] and "reader qualifies" in (tmp_path / "README.md").read_text()
    assert server.url not in json.dumps(record)
    with pytest.raises(InputError, match="another reader"):
        train("grpo", run, model=tuned, out=tmp_path, **settings | {"max_steps": 3})
    assert sum(value for _, value in curves["trained_tokens"]) > 0
    assert changed(tuned, tmp_path)


ROWS = [
    TokenRow([5, 6, 7, 8, 9], [False, False, True, False, True], [0, 0, 1.0, 9.0, -2.0], [0, 0, -30.0, 0, -6.0]),
    TokenRow([5, 10, 11], [False, True, True], [0, -1.0, 0.5], [0, -5.0, math.nan]),
    TokenRow([5, 6, 7, 12], [False, False, False, True], [0, 0, 0, 0.3], [0, 0, 0, -7.0]),
]


def test_a_grpo_step_follows_the_gradient_of_each_tokens_own_advantage(run, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(EpisodeTrainer, "_rows", lambda self: ROWS)
    ends, backward = [], Accelerator.backward  # DeepSpeed takes a step in each pass that synchronises
    monkeypatch.setattr(Accelerator, "backward", lambda it, loss: ends.append(it.sync_gradients) or backward(it, loss))
    record = train("grpo", run, model=tiny, out=tmp_path, **PLAYING | {"max_steps": 1, "lora_rank": 0})
    assert ends == [False, True] and record["curves"]["learning_rate"] == [[1, 0.01]]  # no teacher, no warm-up
    model = AutoModelForCausalLM.from_pretrained(tiny)
    for tokens, mask, advantages, _ in ROWS:
        (-(plain_logprobs(model, tokens) * torch.tensor(advantages[1:]) * torch.tensor(mask[1:])).sum() / 5).backward()
    expected = torch.cat([weight.grad.flatten() for weight in model.parameters()]).norm()
    assert record["curves"]["grad_norm"][0][1] == pytest.approx(float(expected), rel=1e-3)
    name = "model.layers.0.mlp.down_proj.weight"
    moved, gradient = weights(tmp_path)[name] - weights(tiny)[name], model.get_parameter(name).grad
    assert (moved.sign() == -gradient.sign()).float().mean() > 0.99


def test_a_servers_tokens_are_weighted_by_their_truncated_ratio(run, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(EpisodeTrainer, "_rows", lambda self: ROWS)
    with StandInVllm(tiny) as server:
        settings = PLAYING | {"max_steps": 1, "base_url": server.url, "max_importance_ratio": 3}
        record = train("grpo", run, model=tiny, out=tmp_path, **settings)
    model = AutoModelForCausalLM.from_pretrained(tiny)
    first, second, third = (plain_logprobs(model, row.tokens).tolist() for row in ROWS)
    ratios = [math.exp(gap) for gap in (first[1] + 30, first[3] + 6, second[0] + 5, third[2] + 7)]
    assert ratios[0] > 3 > max(ratios[1:])
    weighted = 3 * 1.0 + ratios[1] * -2.0 + ratios[2] * -1.0 + 0.5 + ratios[3] * 0.3  # the 0.5 was never sampled
    assert record["curves"]["loss"][0][1] == pytest.approx(-weighted / 5, abs=1e-3)


def test_overlapped_rollouts_are_one_update_old_and_need_a_server(run, tiny, tmp_path, monkeypatch):
    settings, update = PLAYING | {"model": tiny, "batch_size": 4, "max_steps": 3}, EpisodeTrainer._update
    with pytest.raises(InputError, match="can't overlap"):
        train("grpo", run, out=tmp_path, max_staleness=1, **settings)
    seen, adapters = [], {}

    def once_the_next_step_is_under_way(trainer, *given):
        step, deadline = trainer.state.global_step, time.monotonic() + 60
        while step < 2 and len({body["model"] for body in server.requests}) < step + 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        seen.append(len({body["model"] for body in server.requests}))
        return update(trainer, *given)

    for staleness in 0, 1:
        with StandInVllm(tiny) as server:
            train("grpo", run, out=tmp_path / f"{staleness}", base_url=server.url, max_staleness=staleness, **settings)
        adapters[staleness] = [torch.cat([each.flatten() for each in one.values()]) for one in server.adapters]
        monkeypatch.setattr(EpisodeTrainer, "_update", once_the_next_step_is_under_way)
    start, after_one, _ = adapters[0]
    assert seen == [2, 3, 3] and not start.equal(after_one) and server.models == []
    assert torch.allclose(torch.stack(adapters[1]), torch.stack([start, start, after_one]), atol=1e-5)


def test_the_pool_and_the_critic_go_on_from_a_checkpoint(run, tiny, tmp_path):
    settings = PLAYING | {"model": tiny, "batch_size": 4, "task_pool": 3, "advantage": "critic", "max_failed_turns": 2}
    with StandInVllm(tiny) as server:
        settings |= {"base_url": server.url, "max_steps": 3, "save_steps": 2}
        record = train("grpo", run, out=tmp_path / "straight", **settings)
        shutil.copytree(tmp_path / "straight", tmp_path / "stopped", ignore=shutil.ignore_patterns("checkpoint-3"))
        (tmp_path / "stopped/training.json").write_text(json.dumps(record | {"status": "stopped"}))
        record = train("grpo", run, out=tmp_path / "stopped", **settings)
    straight, stopped = (json.loads(file.read_bytes()) for file in tmp_path.glob("*/*/checkpoint-3/episodes.json"))
    assert straight == stopped and 0 < len(stopped["pool"]) <= 3 and any(stopped["critic"].values())
    assert [share > 0 for _, share in record["curves"]["variants"]] == [False, True, True]
    assert not changed(tmp_path / "straight", tmp_path / "stopped")


def test_a_server_samples_each_step_from_that_steps_adapter(run, tiny, tmp_path):
    with StandInVllm(tiny, takes_adapters=False) as server, pytest.raises(TurnwrightError, match="--enable-lora"):
        train("grpo", run, model=tiny, out=tmp_path, base_url=server.url, **PLAYING)
    with StandInVllm(tiny) as server:
        record = train("grpo", run, model=tiny, out=tmp_path, base_url=server.url, **PLAYING | {"batch_size": 4})
    assert "success" not in record["curves"] and "only actions are paid" in (tmp_path / "README.md").read_text()
    first, second = server.adapters
    assert any(not torch.equal(first[name], second[name]) for name in first)
    assert (len({body["model"] for body in server.requests}), server.models) == (2, [])


def test_a_budget_of_sampled_tokens_ends_a_training_and_a_larger_one_goes_on(run, tiny, tmp_path):
    settings = PLAYING | {"max_steps": None, "teacher": "plan", "max_failed_turns": 1, "model": tiny, "out": tmp_path}
    with StandInVllm(tiny) as server:
        for budget in 300, 600:
            record = train("grpo", run, base_url=server.url, max_sampled_tokens=budget, **settings)
            *_, (_, before), (steps, total) = record["curves"]["sampled_tokens"]
            assert before < budget <= total == server.sampled == record["sampled_tokens"] and steps == record["steps"]
            rate = 0.01 * min(steps / 5, 1) * (1 - before / budget)
            assert record["curves"]["learning_rate"][-1][1] == pytest.approx(rate)


def test_a_server_samples_for_an_agent_program_too(run, tiny, tmp_path):
    settings = PLAYING | {"agent_command": AGENT_PROGRAM, "max_steps": 1, "batch_size": 2, "max_tokens": 99}
    with StandInVllm(tiny) as server:
        record = train("grpo", run, model=tiny, out=tmp_path, base_url=server.url, **settings)
    assert record["curves"]["trained_tokens"][0][1] > 0 and changed(tiny, tmp_path)


IN_EACH_PROCESS = """
import json, os, sys, turnwright.training.training_job
from turnwright import train
child = os.fork()  # after the imports, which are most of the cost
os.environ.update(dict.fromkeys(["RANK", "LOCAL_RANK"], "0" if child else "1"))
for method, run, settings in json.loads(sys.argv[1]):
    train(method, run, **settings)
assert not child or os.waitpid(child, 0)[1] == 0
"""


def test_two_processes_take_the_steps_that_one_would(run, tuned, tmp_path):
    jobs = {
        "sft": SMALL | {"general_share": 0.5},
        "grpo": PLAYING | {"batch_size": 3, "group_size": 4, "max_steps": 2, "teacher": "plan"},
    }
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "GLOO_SOCKET_IFNAME": "lo"}
    plan = [(name, str(run), own | {"model": str(tuned), "out": str(tmp_path / name)}) for name, own in jobs.items()]
    shared = os.environ | meeting | {"WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", IN_EACH_PROCESS, json.dumps(plan)]
    both = subprocess.Popen(command, cwd=Path(__file__).parents[2], env=shared, process_group=0)
    try:
        assert both.wait(500) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(both.pid, signal.SIGKILL)
    for name, settings in jobs.items():
        alone = train(name, run, model=tuned, out=tmp_path / f"{name}-alone", **settings)["curves"]
        together = json.loads((tmp_path / name / "training.json").read_text())["curves"]
        assert dict(together["grad_norm"]) == pytest.approx(dict(alone["grad_norm"]), rel=1e-3)
        assert changed(tuned, tmp_path / name)
