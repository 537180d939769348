"""Packed batches against the same models unpacked, and how a GPU's memory is spent."""

import copy
import shutil
from importlib.resources import files

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM

from tests.models.test_engine import ARCHITECTURES as SETTINGS
from tests.models.test_engine import SIZES, tokens
from turnwright.flows.train import train
from turnwright.models.attention import PackedLayout
from turnwright.schemas.rows import Trajectory
from turnwright.schemas.training_settings import TrainSettings
from turnwright.training import packing
from turnwright.training.examples import Examples
from turnwright.training.packing import ARCHITECTURES, PrefixTree, can_pack, pack_batches
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import StartingModel

PLAIN = {"precision": "fp32", "general_share": 0, "general_check": False}

PREFIX, TURN = tokens(30, "prefix"), tokens(9, "turn")
ROWS = [PREFIX + TURN + tokens(5, 0), tokens(12, 1), PREFIX, [*PREFIX, 0], PREFIX + TURN + tokens(25, 2), PREFIX, [7]]


def config_of(architecture, **settings):
    return AutoConfig.for_model(architecture, **SIZES | SETTINGS.get(architecture, {}) | settings)


def model_of(architecture, **settings):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(config_of(architecture, **settings))


def gradient(model):
    padded = pad_sequence([torch.tensor(row) for row in ROWS], batch_first=True, padding_value=-100)
    padded = torch.nn.functional.pad(padded, (0, 3), value=-100)
    loss = model(input_ids=padded.clamp(min=0), attention_mask=padded >= 0, labels=padded, use_cache=False).loss
    loss.backward()
    return torch.cat([loss[None], *(w.grad.flatten() for w in model.parameters() if w.grad is not None)])


WINDOW = {"sliding_window": 8, "use_sliding_window": True}
MIXED = WINDOW | {"layer_types": ["full_attention", "sliding_attention"]}
WINDOWED = [("phi3", WINDOW), ("qwen2", MIXED), ("qwen3", MIXED), ("smollm3", MIXED | {"no_rope_layers": [1, 0]})]


@pytest.mark.parametrize(("architecture", "settings"), [*((name, {}) for name in ARCHITECTURES), *WINDOWED])
def test_packing_changes_neither_the_loss_nor_its_gradient(architecture, settings):
    plain = model_of(architecture, **settings)
    assert can_pack(plain.config)
    pack_batches(packed := copy.deepcopy(plain))
    torch.testing.assert_close(gradient(packed), gradient(plain), atol=1e-4, rtol=1e-3)


def test_each_distinct_prefix_is_one_token_of_the_row():
    prefixes = {tuple(row[:end]) for row in ROWS for end in range(1, len(row) + 1)}
    assert len(PrefixTree(ROWS, torch.device("cpu")).tokens) == len(prefixes)


def test_models_that_packing_would_change_are_not_packed():
    assert not can_pack(config_of("granitemoehybrid", layer_types=["mamba", "attention"]))
    assert not can_pack(config_of("granitemoehybrid", num_local_experts=4))
    assert not can_pack(config_of("llama", attention_dropout=0.1))
    assert not can_pack(config_of("gemma2"))


def test_a_conversation_that_the_template_splits_is_one_unit_with_the_same_loss(run, tiny, tmp_path, monkeypatch):
    model = shutil.copytree(tiny, tmp_path / "model")
    (model / "chat_template.jinja").write_text((files("trl") / "chat_templates/qwen3.jinja").read_text())
    monkeypatch.setattr(RunData, "rows", lambda self, *a, rows=RunData.rows: [*rows(self, *a)][:2])
    examples = Examples(StartingModel(TrainSettings(model=str(model), out="unused")).renderer, 4096, are_packed=True)
    examples.add_conversations(RunData(run).rows("trajectories", "train", Trajectory))
    assert len(examples.units) == 2 < len(examples)
    for rows in examples.sequences():
        assert len(PrefixTree([*map(list, rows)], torch.device("cpu")).tokens) < 1.3 * max(map(len, rows))

    packed = train("sft", run, model=model, out=tmp_path / "packed", batch_size=2, micro_batch_size=2, **PLAIN)
    monkeypatch.setattr(packing, "ARCHITECTURES", ())
    apart = train("sft", run, model=model, out=tmp_path / "apart", batch_size=len(examples), **PLAIN)
    assert packed["steps"] == apart["steps"] == 1
    for curve in "loss", "grad_norm":
        assert packed["curves"][curve][0][1] == pytest.approx(apart["curves"][curve][0][1], rel=1e-3)


def test_more_fits_where_there_is_more_room_or_more_is_shared():
    model, apart = model_of("llama"), [[tokens(100, n)] for n in range(4)]
    sharing = [[tokens(80, "prefix") + tokens(20, n)] for n in range(4)]
    assert packing.units_that_fit(model, -1, apart) == 1
    assert 1 < packing.units_that_fit(model, 1e7, apart) < packing.units_that_fit(model, 2e7, apart)
    assert packing.units_that_fit(model, 1e7, sharing) > 3 * packing.units_that_fit(model, 1e7, apart)


@pytest.mark.parametrize(("free", "recomputed"), [(1e12, 0), (7.5e9, 3), (0, 6)])
def test_only_the_layers_that_do_not_fit_are_recomputed(monkeypatch, free, recomputed):
    """On a stand-in GPU, where a layer that keeps its activations takes 1 GB."""
    plain, calls, checkpoints = model_of("llama", num_hidden_layers=6), [], []
    model, checkpoint = copy.deepcopy(plain), packing.checkpoint
    for layer in model.model.layers:
        layer.self_attn.register_forward_hook(lambda *_: calls.append(1))
    monkeypatch.setattr(packing, "checkpoint", lambda *a, **k: checkpoints.append(1) or checkpoint(*a, **k))
    monkeypatch.setattr(packing, "free_memory", lambda: free)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda: 1e9 * (len(calls) - len(checkpoints)))
    pack_batches(model)
    packing.Checkpointing(model.model, model.model.layers)
    torch.testing.assert_close(gradient(model), gradient(plain), atol=1e-4, rtol=1e-3)
    assert len(calls) == 6 + recomputed


def test_bf16_attention_on_a_cpu_has_the_output_and_gradients_of_fp32():
    layout, random = PackedLayout([300, 140], [300, 333], None, torch.device("cpu")), torch.Generator().manual_seed(0)
    given = [torch.randn(heads, length, 16, generator=random) for heads, length in ((4, 440), (2, 633), (2, 633))]
    found = []
    for dtype in torch.bfloat16, torch.float32:
        inputs = [one.to(dtype).requires_grad_() for one in given]
        output = layout.attend(*inputs, None, None)
        found.append([output, *torch.autograd.grad(output.square().sum(), inputs)])
    assert all((ours - exact).norm() < 0.02 * exact.norm() for ours, exact in zip(*found, strict=True))
