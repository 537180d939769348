"""A randomly initialised model, with a tokenizer learned from a run's train split. It knows no language."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import torch
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from turnwright.schemas.rows import Trajectory
from turnwright.training.rendering import Renderer
from turnwright.training.task_set import RunData

START, END = "<|im_start|>", "<|im_end|>"


def make_tiny_model(
    run: Path,
    out: Path,
    width: int = 32,
    layers: int = 1,
    vocabulary: int = 1200,
    obeys_schemas: bool = False,
    terms: Sequence[str] = (),
) -> Path:
    """Each of the `terms` is one token, the same in prose as in a call."""
    rows = [*RunData(run).rows("trajectories", "train", Trajectory)]
    words = Tokenizer(models.BPE())
    words.pre_tokenizer, words.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    texts = [m.content or m.tool_calls[0].function.model_dump_json() for row in rows for m in row.messages[1:]]
    texts += ['assistant\nuser\ntool\n{"name": "", "arguments": {"": ""}}'] * len(rows)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary, special_tokens=[START, END], initial_alphabet=alphabet, show_progress=False
    )
    words.train_from_iterator(texts, trainer)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token=END, pad_token=END)
    tokenizer.chat_template = (files("turnwright.data") / "tool_calling.jinja").read_text()
    # The policy and the tools never change, so they can be one token. So can the fixed parts of a call.
    system = Renderer(tokenizer).prompt(rows[0].messages[:1], json.loads(rows[0].tools))
    fixed = ['<tool_call>\n{"name": "', '", "arguments": ', "}\n</tool_call>"]
    whole = [] if obeys_schemas else [system.removeprefix(START).partition(END)[0]]  # too long a token for llguidance
    tokenizer.add_tokens([*whole, *fixed, *(AddedToken(term, single_word=term.isalnum()) for term in terms)])
    tokenizer.save_pretrained(out)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=width // 16,
        initializer_range=width**-0.5,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
        max_position_embeddings=4096,
        tie_word_embeddings=True,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(out)
    return out
