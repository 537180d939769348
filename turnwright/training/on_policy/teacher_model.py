"""A teacher that is a model. It scores the student's own ids, so both must mean the same tokens by them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from transformers import AutoTokenizer

from turnwright.errors import InputError
from turnwright.interrupts import until_interrupted
from turnwright.models.chat_template import PROBE_CALL, PROBE_GREETING, PROBE_RESULT
from turnwright.models.endpoints import api_root
from turnwright.models.network import Network, load_weights
from turnwright.models.pretrained import check_model_exists, first_line, from_pretrained
from turnwright.models.probes import find_model
from turnwright.models.replies import PROBE_TOOL
from turnwright.models.transport import Transport
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.store.result_files import model_label
from turnwright.training.on_policy.token_models import LocalTokens, ServedTokens, TokenModel
from turnwright.training.rendering import Renderer

_SPREAD = 200  # tokens from all over the vocabulary, which a server is asked to encode


class TeacherModel(NamedTuple):
    opened: Callable[[], AbstractContextManager[TokenModel]]  # for one step, so an engine's memory is free in updates
    window: int | None


def checked_teacher(settings: GrpoSettings, renderer: Renderer) -> str:
    """Its name. No weight is loaded."""
    if settings.teacher_base_url:
        name, is_alike = asyncio.run(until_interrupted(_served(settings, renderer)))
    else:
        with _loading(name := _local_name(settings)):
            check_model_exists(name)
            is_alike = renderer.tokenizer.get_vocab() == from_pretrained(AutoTokenizer, name).get_vocab()
    if not is_alike:
        raise InputError(
            f"The teacher {model_label(name)} has another tokenizer than the student, so it can't score the student's "
            "tokens. Choose one of the student's family, or learn from its text: generate with it as --model and the "
            "student as `student`, and then run `train sft`."
        )
    return model_label(name)


@asynccontextmanager
async def open_teacher(settings: GrpoSettings, stop_tokens: set[int]) -> AsyncIterator[TeacherModel]:
    if settings.teacher_base_url:
        async with _transport(settings) as transport:
            name, window = await find_model(transport, settings.teacher or "")
            yield TeacherModel(lambda: nullcontext(ServedTokens(transport, name, stop_tokens, 1)), window)
    else:
        with _loading(name := _local_name(settings)):
            network = Network(load_weights(name))
        yield TeacherModel(lambda: closing(LocalTokens(network, stop_tokens, 1)), network.window)


async def _served(settings: GrpoSettings, renderer: Renderer) -> tuple[str, bool]:
    """A server doesn't list its vocabulary, so it encodes a conversation and a sample of the student's tokens."""
    size = len(renderer.tokenizer)
    text = renderer.prompt([PROBE_GREETING, PROBE_CALL, PROBE_RESULT], [PROBE_TOOL])
    text += " ".join(renderer.decode([token])[:12] for token in range(0, size, max(size // _SPREAD, 1)))
    async with _transport(settings) as transport:
        name = (await find_model(transport, settings.teacher or "")).name
        server = ServedTokens(transport, name, set(), 1)
        if is_alike := (tokens := await server.encode(text)) == renderer.encode(text, opening=True):
            await server.score(tokens, [1], 0)  # fails now, if it is going to
    return name, is_alike


def _transport(settings: GrpoSettings) -> Transport:
    return Transport([*map(api_root, settings.teacher_base_url)], settings.teacher_api_key_env)


def _local_name(settings: GrpoSettings) -> str:
    folder = Path(name := settings.teacher or "").expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, RuntimeError) as error:
        advice = "Serve it with vLLM, and give --teacher-base-url."
        raise InputError(f"Can't run the teacher {name} in this process: {first_line(error)}\n{advice}") from error
