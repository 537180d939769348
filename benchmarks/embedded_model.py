"""Our batching engine beside transformers' continuous batching: `python -m benchmarks.embedded_model`.

Both run the default model, loaded in the same way, on one CPU thread. Eight conversations share a system prompt, and
each takes two turns of greedy tokens.
"""

import random
import time
from contextlib import closing, contextmanager
from functools import partial

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.network import Network, load_weights
from turnwright.models.token_sampler import TokenSampler
from turnwright.schemas.model_settings import DEFAULT_MODEL

CONVERSATIONS, TURNS = 8, 2
SYSTEM_TOKENS, USER_TOKENS, REPLY_TOKENS = 350, 40, 32


@contextmanager
def ours(model):
    network = Network(model)

    def complete(prompts, cap):
        futures = [engine.submit(prompt, cap, TokenSampler()) for prompt in prompts]
        return [future.result().tokens for future in futures]

    with closing(BatchEngine(network, (), EngineLimits.of(network))) as engine:
        yield complete


@contextmanager
def theirs(model, page_size):
    def complete(prompts, cap):
        names = [manager.add_request(prompt, max_new_tokens=cap) for prompt in prompts]
        results = {result.request_id: result for result in (manager.get_result() for _ in prompts)}
        return [results[name].generated_tokens for name in names]

    with model.continuous_batching_context_manager(
        generation_config=GenerationConfig(do_sample=False, eos_token_id=-1),
        continuous_batching_config=ContinuousBatchingConfig(
            page_size=page_size, num_blocks=2**14 // page_size, max_batch_tokens=EngineLimits.prompt_tokens_per_step
        ),
    ) as manager:
        yield complete


def tokens(count, *seed):
    return random.Random(str(seed)).choices(range(1000, 20000), k=count)


def cpu_seconds(engine):
    with engine(load_weights(DEFAULT_MODEL)) as complete:
        complete([tokens(20, "warm-up")], 2)
        started, histories = time.process_time(), [tokens(SYSTEM_TOKENS)] * CONVERSATIONS
        for turn in range(TURNS):
            prompts = [history + tokens(USER_TOKENS, turn, number) for number, history in enumerate(histories)]
            replies = complete(prompts, REPLY_TOKENS)
            assert all(len(reply) == REPLY_TOKENS for reply in replies)
            histories = [prompt + reply for prompt, reply in zip(prompts, replies, strict=True)]
        return time.process_time() - started


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(f"Turnwright: {(own := cpu_seconds(ours)):.1f} CPU s", flush=True)
    for size in 16, 256:  # the latter is its default
        other = cpu_seconds(partial(theirs, page_size=size))
        print(f"transformers, pages of {size}: {other:.1f} CPU s, {other / own:.2f} times as long", flush=True)
