"""Between an episode's messages and the policy's tokens. What was sampled is never tokenised again."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import torch
from trl.chat_template_utils import add_response_schema, parse_response

from turnwright.errors import InputError
from turnwright.models.chat_template import ChatTemplate
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.simulators.episode import Episode
from turnwright.simulators.turn_hints import with_hint
from turnwright.training.actions import CallOpening
from turnwright.training.on_policy.token_models import Sampled
from turnwright.training.rendering import Renderer, shared_length

Parse = Callable[[list[int], list[int], Sequence[Json]], dict[str, Json]]


@dataclass
class SampledTurn:
    """One call of the policy. An agent program's may give any number of the episode's turns."""

    before: Episode
    prompt: list[int]
    sampled: Sampled
    positions: Collection[int] = ()  # of the messages that came of it
    earlier: "SampledTurn | None" = field(default=None, repr=False)  # the turn whose tokens its prompt goes on from
    checked: Sequence[bool] = ()  # for each token, whether a reward speaks of it
    taught: dict[int, float] = field(default_factory=dict)  # the teacher's term, by a token's place in the turn

    @property
    def tokens(self) -> list[int]:
        return self.sampled.tokens


class TurnFormat:
    """Its methods raise Unrenderable."""

    def __init__(self, renderer: Renderer, max_length: int) -> None:
        self.renderer, self.parse, self.max_length = renderer, parser_for(renderer), max_length
        self._opening = CallOpening(renderer)

    def prompt(self, episode: Episode, earlier: SampledTurn | None = None, hint: str = "") -> list[int]:
        """The earlier turn's tokens with the environment's appended, so a model's reasoning stays in its context."""
        renderer, messages = self.renderer, with_hint(episode.messages, hint) if hint else episode.messages
        if not earlier:
            return renderer.encode(renderer.prompt(messages, tools_of(episode)), opening=True)
        following = renderer.after(messages, len(earlier.before.messages), tools_of(episode))
        is_closed = earlier.tokens[-1] in renderer.stop_tokens  # a turn that was cut off is closed for it
        return earlier.prompt + earlier.tokens + following[is_closed:]

    def action(self, tokens: list[int]) -> list[int]:
        """The places of a turn's calls, or else of the token with which it chose to speak."""
        calls, reply = self._opening.actions(torch.tensor([tokens]))
        return (calls | reply)[0].nonzero()[:, 0].tolist()

    def instead_of(self, turn: SampledTurn, message: Message) -> tuple[list[int], list[int]]:
        """A prompt, and the tokens that would have written this message in the turn's place.

        What opens any turn belongs to the prompt. To teach an empty block of reasoning would stop a model thinking.
        """
        renderer, history, tools = self.renderer, turn.before.messages, tools_of(turn.before)
        if not renderer.has_parallel_calls:
            message = message.model_copy(update={"tool_calls": message.tool_calls[:1]})
        prompt, text = renderer.turn(history, message, tools)
        is_usual = prompt == renderer.prompt(history, tools)  # some templates open a sampled turn in another way
        context, tokens = turn.prompt if is_usual else renderer.encode(prompt, opening=True), renderer.encode(text)
        opening = shared_length(tokens, self._opening.lead)
        return context + tokens[:opening], tokens[opening:]


def tools_of(episode: Episode) -> list[Json]:
    return list(json.loads(episode.now.tools_text))


def parser_for(renderer: Renderer) -> Parse:
    """Ours where the embedded model reads the template's calls, and otherwise TRL's or the tokenizer's own."""
    tokenizer = renderer.tokenizer

    def ours(written: list[int], prompt: list[int], tools: Sequence[Json]) -> dict[str, Json]:
        return template.read(renderer.decode([token for token in written if token not in renderer.stop_tokens]), tools)

    with suppress(InputError):
        (template := ChatTemplate("", tokenizer)).require_tools()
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
