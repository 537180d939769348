"""Where rollouts are sampled: on the weights being trained, or on a vLLM server that is sent each step's adapter."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from trl.chat_template_utils import add_response_schema, parse_response

from turnwright.errors import InputError
from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.embedded.engine import Engine, Limits
from turnwright.models.embedded.network import Network
from turnwright.models.embedded.sampling import Sampler
from turnwright.models.embedded.template import ChatTemplate, read_text_reply
from turnwright.models.served.client import OVERFLOW
from turnwright.models.served.listing import find_model
from turnwright.models.served.transport import Transport
from turnwright.schemas.base import Json
from turnwright.training.rendering import Renderer
from turnwright.training.rollouts import Parse, Sample

_FLAGS = "Start vLLM with VLLM_ALLOW_RUNTIME_LORA_UPDATING=True, --enable-lora and a --max-lora-rank that is enough."


def parser_for(renderer: Renderer) -> Parse:
    """Ours for calls in <tool_call> tags, and otherwise the one that TRL or the tokenizer has for the template."""
    tokenizer = renderer.tokenizer

    def ours(written: list[int], prompt: list[int], tools: Sequence[Json]) -> dict[str, Json]:
        return read_text_reply(renderer.decode([token for token in written if token not in renderer.stop_tokens]))

    with suppress(InputError):
        ChatTemplate("", tokenizer).require_tools()
        return ours
    if not getattr(tokenizer, "response_template", None):
        try:
            add_response_schema(tokenizer)
        except ValueError:
            raise InputError(
                "GRPO can't read the calls that this chat template writes. Give its tokenizer a response_template, "
                "or first run SFT with a `chat_template` that writes JSON in <tool_call> tags."
            ) from None
    return lambda written, prompt, tools: parse_response(tokenizer, written, prefix=prompt, tools=list(tools))


@contextmanager
def in_process(model: Any, stop_tokens: set[int], temperature: float) -> Iterator[Sample]:
    """The embedded engine, lent the model for a while. A group computes its shared prefix once."""
    attention = model.config._attn_implementation
    try:
        network = Network(model)
    except NotImplementedError as error:
        raise InputError(f"Can't sample from this model in process: {error}. Give a vLLM --base-url.") from None
    engine = Engine(network, stop_tokens, Limits.of(network))

    async def sample(prompt: list[int], cap: int, seed: int, conversation: int) -> list[int]:
        return (await asyncio.wrap_future(engine.submit(prompt, cap, Sampler(temperature, seed)))).tokens

    try:
        yield sample
    finally:
        engine.close()
        model.set_attn_implementation(attention)
        model.train()


@asynccontextmanager
async def loaded(transport: Transport, name: str, adapter: Path) -> AsyncIterator[None]:
    """Each step's adapter has a new name, or the server's prefix cache would mix two policies."""
    replicas = range(len(transport.urls))
    body = orjson.dumps({"lora_name": name, "lora_path": str(adapter)})
    answers = await asyncio.gather(*(transport.send_once(replica, "/load_lora_adapter", body) for replica in replicas))
    try:
        if refusal := next((answer for answer in answers if answer.status >= 400), None):
            raise ServerDown(f"{refusal}\n{_FLAGS} It must be able to read {adapter}.")
        await find_model(transport, name)  # success is answered in plain text, so the listing is the proof
        yield
    finally:
        body = orjson.dumps({"lora_name": name})
        await asyncio.gather(*(transport.send_once(replica, "/unload_lora_adapter", body) for replica in replicas))


def served(transport: Transport, name: str, stop_tokens: set[int], temperature: float) -> Sample:
    # The model's own generation config must not narrow the distribution that the loss assumes.
    fixed = {"model": name, "temperature": temperature, "top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
    fixed |= {"stop_token_ids": sorted(stop_tokens), "return_token_ids": True}

    async def sample(prompt: list[int], cap: int, seed: int, conversation: int) -> list[int]:
        body = orjson.dumps(fixed | {"prompt": prompt, "max_tokens": cap, "seed": seed})
        answer = await transport.post("/completions", body, conversation)
        if answer.status == 400 and OVERFLOW.search(f"{answer.problem} {answer.body}"):
            raise ContextOverflow(str(answer))
        if answer.status != 200:
            raise ServerDown(str(answer))
        if not (tokens := (answer.body.get("choices") or [{}])[0].get("token_ids")):
            raise ServerDown(f"The server at {answer.url} sent no token ids. Rollouts need vLLM's return_token_ids.")
        return list(tokens)

    return sample
