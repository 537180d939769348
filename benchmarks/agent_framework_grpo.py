"""GRPO through the OpenAI Agents SDK: are the trained tokens the ones that were sampled, after the same prompts?

python -m benchmarks.agent_framework_grpo FOLDER --python VENV/bin/python

VENV has openai-agents. The model is tiny and begins with random weights. Those write only noise, which nobody reads
and so is masked, so a short SFT first teaches it to write calls. The rewards are the real ones. This measures no gain.
"""

import argparse
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from safetensors.torch import load_file
from tokenizers import Tokenizer, normalizers

from benchmarks.agent_framework import EXAMPLE
from benchmarks.toy import DOMAIN, FULL, SFT, TASKS
from benchmarks.training_steps import generated, trained
from standins.tiny_model import make_tiny_model
from turnwright.training.on_policy.episode_trainer import EpisodeTrainer
from turnwright.training.on_policy.token_models import LocalTokens


@contextmanager
def watched():
    """Each prompt and reply at the engine, and each row as TRL's loss gets it."""
    sampled, rows, sample, loss = [], [], LocalTokens.sample, EpisodeTrainer.compute_loss

    async def watched_sample(policy, prompt, *more):
        written = await sample(policy, prompt, *more)
        sampled.append((prompt, written.tokens))
        return written

    def watched_loss(trainer, model, batch, *more, **keywords):
        columns = (batch[key].tolist() for key in ("prompt_ids", "completion_ids", "tool_mask"))
        for before, after, mask in zip(*columns, strict=True):
            rows.append((before + after, [0] * len(before) + mask))
        return loss(trainer, model, batch, *more, **keywords)

    with (
        patch.object(LocalTokens, "sample", watched_sample),
        patch.object(EpisodeTrainer, "compute_loss", watched_loss),
    ):
        yield sampled, rows


def was_sampled(tokens, place, sampled):
    return any(len(prompt) <= place and (prompt + own)[: place + 1] == tokens[: place + 1] for prompt, own in sampled)


def blind_to_strict(model):
    """The tiny model knows its whole system prompt as one token, and the SDK adds a key to each tool there."""
    tokenizer = Tokenizer.from_file(file := str(model / "tokenizer.json"))
    tokenizer.normalizer = normalizers.Replace(', "strict": false', "")
    tokenizer.save(file)
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", required=True)
    parser.add_argument("--steps", type=int, default=3)
    options = parser.parse_args()
    folder = options.folder.resolve()

    run = generated(DOMAIN, folder / "run", 200, **TASKS | {"kinds": ["direct"]})
    random = blind_to_strict(make_tiny_model(run, folder / "random", width=64, layers=2, vocabulary=900))
    start = trained("sft", run, random, folder / "sft", **FULL | SFT | {"max_steps": 200})
    settings = FULL | {"max_steps": options.steps, "batch_size": 2, "group_size": 4, "max_tokens": 48}
    settings |= {"agent_command": [options.python, EXAMPLE], "concurrency": 4, "max_length": 2048}
    with watched() as (sampled, rows), tempfile.TemporaryDirectory() as out:
        end = trained("grpo", run, start, Path(out, "grpo"), **settings)
        old, new = (load_file(model / "model.safetensors") for model in (start, end))
        changed = sum(not old[name].equal(new[name]) for name in old)
    exact = [was_sampled(tokens, place, sampled) for tokens, mask in rows for place, on in enumerate(mask) if on]
    print(
        f"{options.steps} steps, {len(sampled)} model calls, {len(rows)} rows. Of {len(exact)} trained tokens, "
        f"{sum(exact)} were sampled after exactly the tokens before them. {changed} of {len(old)} tensors changed."
    )
    sys.exit(not (exact and all(exact) and changed))


if __name__ == "__main__":
    main()
