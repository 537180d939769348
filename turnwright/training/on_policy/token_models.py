"""A model as token ids and their log-probabilities: in this process, or on a vLLM server."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import orjson

from turnwright.errors import InputError
from turnwright.models.chat import ContextOverflow, ServerDown
from turnwright.models.engine import BatchEngine, EngineLimits
from turnwright.models.network import Network
from turnwright.models.probes import find_model
from turnwright.models.served import OVERFLOW
from turnwright.models.token_sampler import TokenSampler
from turnwright.models.transport import Transport
from turnwright.schemas.base import Json

_FLAGS = "Start vLLM with VLLM_ALLOW_RUNTIME_LORA_UPDATING=True, --enable-lora and a --max-lora-rank that is enough."


class Sampled(NamedTuple):
    tokens: list[int]  # with the stop token, if one came
    logprobs: Sequence[float] = ()  # the policy's; none for tokens that a teacher wrote
    scores: Sequence[float] = ()  # the teacher's, if it has seen them already
    replaces: "Sampled | None" = None  # the policy's own turn, where a teacher took over


class TokenModel(Protocol):
    """`conversation` keeps the requests that share a prefix on one replica."""

    sampled_tokens: int

    async def sample(self, prompt: list[int], cap: int, seed: int, conversation: int) -> Sampled: ...

    async def score(self, tokens: list[int], places: Sequence[int], conversation: int) -> Sequence[float]:
        """The log-probabilities of the tokens at these ascending places, at temperature 1."""


class LocalTokens:
    """The embedded engine. A group computes its shared prefix once."""

    def __init__(self, network: Network, stop_tokens: set[int], temperature: float) -> None:
        self._engine, self._temperature = BatchEngine(network, stop_tokens, EngineLimits.of(network)), temperature
        self.sampled_tokens = 0

    async def sample(self, prompt: list[int], cap: int, seed: int, conversation: int) -> Sampled:
        sampler = TokenSampler(self._temperature, seed)
        written = await asyncio.wrap_future(self._engine.submit(prompt, cap, sampler, logprobs=True))
        self.sampled_tokens += len(written.tokens)
        return Sampled(written.tokens, written.logprobs)

    async def score(self, tokens: list[int], places: Sequence[int], conversation: int) -> Sequence[float]:
        return (await asyncio.wrap_future(self._engine.score(tokens, places))).logprobs

    def close(self) -> None:
        self._engine.close()


@contextmanager
def lent(model: Any, stop_tokens: set[int], temperature: float, advice: str) -> Iterator[LocalTokens]:
    """A model that is being trained, in the engine for a while."""
    attention = model.config._attn_implementation
    try:
        network = Network(model)
    except NotImplementedError as error:
        raise InputError(f"Can't sample from this model in process: {error}. {advice}") from None
    try:
        with closing(LocalTokens(network, stop_tokens, temperature)) as local:
            yield local
    finally:
        model.set_attn_implementation(attention)
        model.train()


class ServedTokens:
    """vLLM's completions route. By default its log-probabilities are those before the temperature."""

    def __init__(self, transport: Transport, name: str, stop_tokens: set[int], temperature: float) -> None:
        self._transport, self._name, self.sampled_tokens = transport, name, 0
        # The model's own generation config must not narrow the distribution that the loss assumes.
        self._sampling: dict[str, Json] = {"top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
        self._sampling |= {"temperature": temperature, "stop_token_ids": sorted(stop_tokens)}
        self._sampling |= {"return_token_ids": True, "logprobs": 0}  # those of the sampled tokens alone

    async def sample(self, prompt: list[int], cap: int, seed: int, conversation: int) -> Sampled:
        choice = await self._choice(conversation, prompt=prompt, max_tokens=cap, seed=seed, **self._sampling)
        tokens, logprobs = choice.get("token_ids"), (choice.get("logprobs") or {}).get("token_logprobs") or ()
        if not tokens:
            raise self._lacking("token ids", "return_token_ids")
        if len(logprobs) != len(tokens) or None in logprobs:
            raise self._lacking("probability for each token", "logprobs")
        self.sampled_tokens += len(tokens)
        return Sampled(list(tokens), logprobs)

    async def score(self, tokens: list[int], places: Sequence[int], conversation: int) -> Sequence[float]:
        choice = await self._choice(conversation, prompt=tokens[: places[-1] + 1], max_tokens=1, prompt_logprobs=0)
        try:
            return [float(choice["prompt_logprobs"][place][str(tokens[place])]["logprob"]) for place in places]
        except (LookupError, TypeError, ValueError):
            raise self._lacking("scores for the prompt", "prompt_logprobs") from None

    async def encode(self, text: str) -> list[int]:
        """By the server's tokenizer."""
        choice = await self._choice(0, prompt=text, max_tokens=1, add_special_tokens=False, return_token_ids=True)
        if not choice.get("prompt_token_ids"):
            raise self._lacking("token ids", "return_token_ids")
        return list(choice["prompt_token_ids"])

    async def _choice(self, conversation: int, **body: Json) -> dict[str, Json]:
        answer = await self._transport.post("/completions", orjson.dumps({"model": self._name} | body), conversation)
        if answer.status == 400 and OVERFLOW.search(f"{answer.problem} {answer.body}"):
            raise ContextOverflow(str(answer))
        if answer.status != 200:
            raise ServerDown(str(answer))
        return dict((answer.body.get("choices") or [{}])[0])

    def _lacking(self, what: str, field: str) -> ServerDown:
        return ServerDown(f"The server of {self._name} sent no {what}. Training needs vLLM's {field}.")


@asynccontextmanager
async def adapter_loaded(transport: Transport, name: str, adapter: Path) -> AsyncIterator[None]:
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
