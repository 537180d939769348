"""A transformers model in this process, for a first run and for tests: a chat template in front of the batching engine.

It takes full or sliding-window attention and Qwen3.5's recurrent layers, and refuses Mamba layers, soft caps and
attention sinks. Rounding depends on the batch, so a seed doesn't guarantee the same text,
least of all in bfloat16.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoTokenizer

from turnwright.errors import InputError
from turnwright.models.chat import ContextOverflow, Prompt, Reply
from turnwright.models.chat_template import ChatTemplate
from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.families import family_of
from turnwright.models.network import Network, TokenSpan, load_weights
from turnwright.models.pretrained import first_line, from_pretrained, stop_tokens_of
from turnwright.models.replies import no_reply, read_reply
from turnwright.models.token_sampler import GrammarError, Grammars, TokenSampler
from turnwright.schemas.base import Json
from turnwright.schemas.rows import Usage


class EmbeddedModel:
    def __init__(self, name: str, tokenizer: Any, template: ChatTemplate, network: Network) -> None:
        self.name = name
        self._template = template
        self._window = network.window
        self._stop_tokens = stop_tokens_of(network.generation_config, tokenizer.eos_token_id)
        self._grammars = Grammars(tokenizer, network.vocabulary_size, self._stop_tokens)
        self._engine = BatchEngine(network, self._stop_tokens, EngineLimits.of(network))

    async def chat(self, prompt: Prompt) -> Reply:
        try:
            return await self._generate(prompt)
        except TemplateError as error:
            return no_reply(f"The chat template of {self.name} refused the prompt: {first_line(error)}")
        except GrammarError as error:
            return no_reply(f"The schema can't be enforced: {first_line(error)}")

    def close(self) -> None:
        self._engine.close()

    async def _generate(self, prompt: Prompt) -> Reply:
        tokens = self._template.encode(prompt)
        room = self._window - len(tokens)
        if room <= 0:
            raise ContextOverflow(f"The prompt has {len(tokens)} tokens, and {self.name} holds {self._window}.")
        matcher = None if prompt.schema is None else self._grammars.matcher(prompt.schema)
        sampler = TokenSampler(prompt.temperature, prompt.seed, matcher)
        written = await asyncio.wrap_future(self._engine.submit(tokens, min(prompt.max_tokens, room), sampler))
        if not written.finished and room < prompt.max_tokens:
            raise ContextOverflow(f"The prompt and its reply don't fit the {self._window} tokens of {self.name}.")

        message = self._template.decode([token for token in written.tokens if token not in self._stop_tokens], prompt)
        usage = Usage(
            calls=1,
            prompt_tokens=len(tokens),
            cached_tokens=written.cached_tokens,
            completion_tokens=len(written.tokens),
        )
        return read_reply(prompt, message, "stop" if written.finished else "length", usage)


@asynccontextmanager
async def open_embedded(name: str, options: Mapping[str, Json], *, needs_tools: bool) -> AsyncIterator[EmbeddedModel]:
    """`options` are the chat template's. It loads on this thread, so that Ctrl-C can interrupt a download."""
    with closing(_load(name, options, needs_tools)) as model:
        yield model


def _load(name: str, options: Mapping[str, Json], needs_tools: bool) -> EmbeddedModel:
    try:
        tokenizer = from_pretrained(AutoTokenizer, name)
        family = family_of(name)
        template = ChatTemplate(name, tokenizer, {**(family.template_options if family else {}), **options})
        if needs_tools:
            template.require_tools()  # before the weights are downloaded
        network = Network(load_weights(name))
        with torch.inference_mode():  # an architecture that the engine can't run fails here, not in a conversation
            network.forward([TokenSpan([0, 0], 0, 0, wants_logits=True)], network.new_pool(2))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"Can't run {name} in this process: {first_line(error)}\nServe it with vLLM, and give --base-url."
        ) from error
    return EmbeddedModel(name, tokenizer, template, network)
