"""The batching engine against plain `generate`, on tiny models with random weights."""

import copy
import itertools
import random
import threading
from types import SimpleNamespace

import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoConfig, AutoModelForCausalLM

from turnwright.models.attention import _flash_agrees
from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.network import Network, prepack_linear_layers
from turnwright.models.token_sampler import TokenSampler, draw

SIZES = {
    "vocab_size": 97,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.4,
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": 0,
}
HYBRID = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 16, "linear_num_key_heads": 2}
HYBRID |= {"linear_num_value_heads": 4, "linear_key_head_dim": 8, "linear_value_head_dim": 6}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8, "shared_expert_intermediate_size": 8}
ARCHITECTURES = {
    "llama": {},
    "qwen3": {"head_dim": 16},
    "mistral": {"sliding_window": 20},
    "qwen3_5_text": HYBRID,
    "qwen3_5_moe_text": HYBRID | EXPERTS,
    "granitemoehybrid": {
        "layer_types": ["attention"] * 2,
        "num_local_experts": 0,
        "shared_intermediate_size": 48,
        "position_embedding_type": "rope",
        "attention_multiplier": 0.2,
        "mamba_n_heads": 4,
    },
}


def tiny_model(architecture="llama", **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **{**SIZES, **ARCHITECTURES[architecture], **settings})
    model = AutoModelForCausalLM.from_config(config).eval()
    for name, weight in model.named_parameters():
        if name.endswith("A_log"):  # as it is initialised, a recurrent state forgets within a token or two
            weight.data.fill_(-4)
    return model


def tokens(count, seed):
    return random.Random(seed).choices(range(1, 97), k=count)


class WatchedNetwork(Network):
    """Records each step's spans, and takes no step while `may_run` is clear."""

    def __init__(self, model):
        super().__init__(copy.deepcopy(model))
        self.steps = []
        self.may_run = threading.Event()
        self.may_run.set()

    def forward(self, spans, pool):
        self.may_run.wait()
        self.steps.append([len(span.tokens) for span in spans])
        return super().forward(spans, pool)


@pytest.fixture
def start():
    engines, threads = [], torch.get_num_threads()
    torch.set_num_threads(1)

    def start(model, stop_tokens=(), **limits):
        network = WatchedNetwork(model)
        engines.append(BatchEngine(network, stop_tokens, EngineLimits(**limits)))
        return engines[-1], network

    yield start
    for engine in engines:
        engine.close()
    torch.set_num_threads(threads)


def together(engine, network, prompts, max_tokens=10, sampler=lambda index: TokenSampler()):
    network.may_run.clear()
    futures = [engine.submit(prompt, max_tokens, sampler(index)) for index, prompt in enumerate(prompts)]
    network.may_run.set()
    return [future.result(60) for future in futures]


def plain(model, prompt, max_tokens=10):
    return model.generate(torch.tensor([prompt]), max_new_tokens=max_tokens, do_sample=False)[0, len(prompt) :].tolist()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_greedy_output_with_reused_prefixes_equals_plain_generate(start, architecture):
    model = tiny_model(architecture)
    engine, network = start(model, prompt_tokens_per_step=25)
    prefix = tokens(64, "prefix")
    prompts = [prefix + tokens(size, size) for size in (1, 7, 30)] + [prefix, prefix, tokens(1, 0), tokens(90, 0)]

    written = together(engine, network, prompts)
    assert [each.tokens for each in written] == [plain(model, prompt) for prompt in prompts]
    assert max(map(len, network.steps)) > 3

    next_turn = prompts[2] + written[2].tokens + tokens(5, "turn")
    (again,) = together(engine, network, [next_turn])
    assert again.tokens == plain(model, next_turn)
    assert again.cached_tokens == (0 if network.bytes_per_sequence else 96)


def test_prepacked_weights_give_the_same_output(start):
    engine, network = start(tiny_model(attention_bias=True), prompt_tokens_per_step=25)
    prepack_linear_layers(network._model)
    if not any("forward" in vars(layer) for layer in network._model.modules() if type(layer) is torch.nn.Linear):
        pytest.skip("this build of torch can't prepack")
    (written,) = together(engine, network, [tokens(60, 0)])
    assert written.tokens == plain(tiny_model(attention_bias=True), tokens(60, 0))


@pytest.mark.parametrize("is_tied", [False, True])
def test_prepacking_frees_each_matrix_before_it_packs_the_next(start, is_tied):
    engine, network = start(tiny_model(tie_word_embeddings=is_tied))
    layers = [layer for layer in network._model.modules() if type(layer) is torch.nn.Linear]
    originals = [StorageWeakRef(layer.weight.untyped_storage()) for layer in layers]
    freed = []

    def counting():
        for layer in layers:
            freed.append(sum(original.expired() for original in originals))
            yield layer

    prepack_linear_layers(SimpleNamespace(modules=counting))
    if "forward" not in vars(layers[0]):
        pytest.skip("this build of torch can't prepack")
    assert freed == list(range(len(layers)))
    assert originals[-1].expired() != is_tied  # the embedding still needs a matrix that it shares
    (written,) = together(engine, network, [tokens(60, 0)])
    assert written.tokens == plain(tiny_model(tie_word_embeddings=is_tied), tokens(60, 0))


def test_prompts_that_arrive_together_compute_their_prefix_once_and_nothing_is_padded(start):
    engine, network = start(tiny_model())
    prompts = [[*tokens(80, "prefix"), number + 1, *tokens(9, number)] for number in range(6)] + [tokens(300, "long")]
    written = together(engine, network, prompts, max_tokens=1)
    assert [each.cached_tokens for each in written] == [0, 80, 80, 80, 80, 80, 0]
    assert sum(map(sum, network.steps)) == 80 + 6 * 10 + 300


def test_memory_limits_hold_and_leave_the_output_alone(start):
    model = tiny_model()
    engine, network = start(model, prefix_bytes=32 * 256, running_bytes=1)
    prompts = [tokens(60, "prefix") + tokens(20, number) for number in range(3)]
    written = together(engine, network, prompts)
    assert [each.tokens for each in written] == [plain(model, prompt) for prompt in prompts]
    assert len(engine.prefixes) == written[-1].cached_tokens == 32
    assert max(map(len, network.steps)) == 1


def test_a_sample_depends_on_its_seed_and_not_on_its_neighbours(start):
    engine, network = start(tiny_model())
    batch = together(engine, network, [tokens(12, 0)] * 4, sampler=lambda index: TokenSampler(1.5, index))
    (alone,) = together(engine, network, [tokens(12, 0)], sampler=lambda index: TokenSampler(1.5, 2))
    assert alone.tokens == batch[2].tokens
    assert len({tuple(each.tokens) for each in batch}) == 4


def test_samples_follow_the_distribution():
    sampler, logits = TokenSampler(temperature=0.5, seed=1), torch.tensor([0.0, 1.0, 0.0, 3.0]).log() / 2
    draws = [draw([sampler], logits[None])[0] for _ in range(1000)]
    assert set(draws) == {1, 3}
    assert 700 < draws.count(3) < 800


def test_a_stop_token_ends_a_reply_and_the_cap_leaves_it_unfinished(start):
    model = tiny_model()
    expected = plain(model, tokens(9, 0))
    (capped,) = together(*start(model), [tokens(9, 0)])
    (stopped,) = together(*start(model, stop_tokens={expected[3]}), [tokens(9, 0)])
    assert not capped.finished
    assert (stopped.tokens, stopped.finished) == (expected[: expected.index(expected[3]) + 1], True)


def test_a_cancelled_job_gives_up_its_place(start):
    engine, network = start(tiny_model(), sequences=1)
    endless = engine.submit(tokens(5, 0), 100_000, TokenSampler())
    queued = engine.submit(tokens(5, 1), 3, TokenSampler())
    endless.cancel()
    assert len(queued.result(60).tokens) == 3
    assert len(network.steps) < 100_000


def test_closing_fails_unfinished_and_later_jobs(start):
    engine, _ = start(tiny_model())
    endless = engine.submit(tokens(5, 0), 100_000, TokenSampler())
    engine.close()
    assert isinstance(endless.exception(60), ServerDown)
    with pytest.raises(ServerDown, match="closed"):
        engine.submit([1], 1, TokenSampler())


def test_a_crash_in_the_model_reaches_the_caller(start):
    engine, _ = start(tiny_model())
    with pytest.raises(ServerDown, match="The embedded model failed"):
        engine.submit([10_000], 1, TokenSampler()).result(60)


def short_of_memory(network, monkeypatch, *, pool_tokens=10**9, failing_steps=()):
    """Stands in for a GPU that can't hold a larger pool, or that fails those steps."""
    new_pool, forward, steps = network.new_pool, network.forward, itertools.count()

    def limited_pool(tokens):
        if tokens > pool_tokens:
            raise torch.OutOfMemoryError
        return new_pool(tokens)

    def failing_forward(spans, pool):
        logits = forward(spans, pool)
        if next(steps) in failing_steps:
            raise torch.OutOfMemoryError
        return logits

    monkeypatch.setattr(network, "new_pool", limited_pool)
    monkeypatch.setattr(network, "forward", failing_forward)


@pytest.mark.parametrize("lack", [{"pool_tokens": 130}, {"failing_steps": {0, 5, 6, 14}}])
@pytest.mark.parametrize("architecture", ["llama", "qwen3_5_text"])
def test_running_out_of_memory_loses_no_reply_and_changes_none(start, monkeypatch, lack, architecture):
    prompts, sampler = (
        [tokens(20, "prefix") + tokens(9 * n, n) for n in range(6)],
        lambda index: TokenSampler(1.0, index),
    )
    expected = together(*start(tiny_model(architecture)), prompts, sampler=sampler)
    engine, network = start(tiny_model(architecture))
    short_of_memory(network, monkeypatch, **lack)
    assert [each.tokens for each in together(engine, network, prompts, sampler=sampler)] == [e.tokens for e in expected]


def test_only_the_job_that_no_memory_could_hold_fails(start, monkeypatch):
    model = tiny_model()
    engine, network = start(model)
    short_of_memory(network, monkeypatch, pool_tokens=200)
    before, huge, after = (engine.submit(tokens(size, size), 10, TokenSampler()) for size in (20, 500, 30))
    assert isinstance(huge.exception(60), ContextOverflow)
    assert [before.result(60).tokens, after.result(60).tokens] == [plain(model, tokens(n, n)) for n in (20, 30)]


def test_the_batch_grows_back_once_memory_has_lasted(start, monkeypatch):
    engine, network = start(tiny_model(), sequences=4)
    short_of_memory(network, monkeypatch, failing_steps={0})
    together(engine, network, [tokens(3, n) for n in range(80)], max_tokens=2)
    assert max(map(len, network.steps[1:40])) == 2
    assert max(map(len, network.steps[40:])) == 4


def test_the_limits_follow_a_gpus_free_memory(monkeypatch):
    network = Network(tiny_model())
    assert EngineLimits.of(network) == EngineLimits()
    network.device = torch.device("cuda")
    for free in 2**30, 60 * 2**30:
        monkeypatch.setattr("turnwright.models.engine.free_memory", lambda free=free: free)
        limits = EngineLimits.of(network)
        assert free / 2 < limits.running_bytes + limits.prefix_bytes < 0.6 * free


def test_recurrent_states_count_against_the_memory_and_the_model_is_left_as_it_was(start):
    model = tiny_model("qwen3_5_text")
    engine, network = start(model, prefix_bytes=2 * Network(copy.deepcopy(model)).bytes_per_sequence)
    written = together(engine, network, [tokens(5, n) for n in range(5)], max_tokens=3)
    assert max(map(len, network.steps)) == 2
    network._model.set_attn_implementation("sdpa")
    assert plain(network._model, tokens(5, 4), 3) == written[4].tokens


def test_a_model_with_mamba_layers_is_refused():
    with pytest.raises(NotImplementedError, match="plain attention"):
        Network(tiny_model("granitemoehybrid", layer_types=["mamba", "attention"]))


@pytest.mark.parametrize("has_window", [False, True])
@pytest.mark.parametrize("kernel", ["right", "aligned to the first key", "refusing"])
def test_flash_attention_is_used_only_if_it_agrees_with_plain_attention(monkeypatch, kernel, has_window):
    def stand_in(query, keys, values, rows, starts, most_rows, most_keys, *, seqused_k, window_size_left, **_):
        """A stand-in for the CUDA operator."""
        if kernel == "refusing":
            raise RuntimeError("FlashAttention only supports Ampere GPUs or newer.")
        outputs = []
        for number, length in enumerate((starts.diff() if seqused_k is None else seqused_k).tolist()):
            own = query[rows[number] : rows[number + 1]]
            seen = (each[starts[number] :][:length].transpose(0, 1) for each in (keys, values))
            last = length - len(own) if kernel == "right" else 0
            mask = torch.ones(len(own), length).tril(last).triu(last - (window_size_left or length)).bool()
            outputs.append(scaled_dot_product_attention(own.transpose(0, 1), *seen, mask, enable_gqa=True))
        return [torch.cat(outputs, 1).transpose(0, 1)]

    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", stand_in)
    assert _flash_agrees.__wrapped__(torch.device("cpu"), torch.bfloat16, 4, 2, 16, has_window) == (kernel == "right")
