"""Settings about models: which ones play and where they run, and those of `eval`.

One run serves many evaluations, so their settings are not part of its recipe.
"""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator, model_validator

from turnwright.schemas.base import Record, Split, digest, setting


def _one_or_many(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


def _as_words(command: Any) -> Any:
    if isinstance(command, str) and not command.strip():
        raise ValueError("the command is empty")
    return shlex.split(command) if isinstance(command, str) else command


def _a_name_not_a_key(value: str) -> str:
    # The recipe is published with the run, so a key pasted here must go no further.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", value):
        raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, and not the key")
    return value


OR_ONE = BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)
Urls = Annotated[tuple[str, ...], OR_ONE]
VariableName = Annotated[str, AfterValidator(_a_name_not_a_key)]


# Which models write, and where they run.

NO_MODEL = "none"
DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"

ModelName = Annotated[str, AfterValidator(lambda name: NO_MODEL if name.lower() == NO_MODEL else name)]


HEADER_VALUE = re.compile(r"([A-Za-z]+ )?\$\{(\w+)\}")  # a scheme such as `Bearer `, and a variable
_OUR_FIELDS = ("model", "messages", "tools", "response_format", "stream", "n", "max_tokens", "max_completion_tokens")
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Endpoint(Record):
    extra_body: dict[str, JsonValue] = setting({}, "Fields for each request. Null removes one.")
    chat_template_kwargs: dict[str, JsonValue] = setting({}, "Such as `enable_thinking: false`.")
    headers: dict[str, str] = setting({}, "Each value is `${VARIABLE}`.")
    thinking_tokens: int = setting(8192, "Added to `max_tokens` if the model thinks.", ge=0)
    prices: Annotated[tuple[Price, ...], Field(min_length=2, max_length=3)] | None = setting(
        None, "Per million tokens: prompt, completion and optionally cached."
    )

    @field_validator("extra_body")
    @classmethod
    def _leaves_our_fields(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if ours := next((key for key in _OUR_FIELDS if key in body), None):
            raise ValueError(f"Turnwright sets {ours} itself")
        return body

    @field_validator("headers")
    @classmethod
    def _holds_no_secret(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[\w-]+", name, re.ASCII) for name in headers):
            raise ValueError("a header's name has only letters, digits and dashes")
        if not all(map(HEADER_VALUE.fullmatch, headers.values())):
            raise ValueError("write each value as ${VARIABLE} or Bearer ${VARIABLE}, since the recipe is published")
        return headers

    @property
    def body(self) -> dict[str, JsonValue]:
        kwargs = self.chat_template_kwargs
        return self.extra_body | ({"chat_template_kwargs": kwargs} if kwargs else {})

    @property
    def variables(self) -> list[str]:
        return [match[2] for match in map(HEADER_VALUE.fullmatch, self.headers.values()) if match]

    def __hash__(self) -> int:
        return hash(digest(vars(self)))


class ModelSettings(Record):
    model: ModelName | None = setting(
        None, "The agent's model, or `none` for no model. Default: the server's, or Granite 350M."
    )
    base_url: Urls = setting((), "OpenAI-compatible servers, as replicas. Default: vLLM on a GPU, else in process.")
    api_key_env: VariableName | None = setting(
        None, "The environment variable with the server's key. Default: OPENAI_API_KEY, for OpenAI only."
    )
    endpoint: Endpoint | None = setting(None, "What the agent's requests add, and cost.")
    user_model: ModelName | None = setting(None, "The simulated user's model, or `none`. Default: the agent's.")
    user_base_url: Urls = setting((), "The servers of the user's model. Default: `base_url`.")
    user_api_key_env: VariableName | None = setting(None, "The environment variable with the key of the user's server.")
    user_endpoint: Endpoint | None = setting(None, "The user's `endpoint`.")
    reader_model: ModelName | None = setting(
        None, "The model that reads the agent's prose, or `none`. Default, in generation: the agent's."
    )
    reader_base_url: Urls = setting((), "The servers of the reader. Default: `base_url`.")
    reader_api_key_env: VariableName | None = setting(
        None, "The environment variable with the key of the reader's server."
    )
    reader_endpoint: Endpoint | None = setting(None, "The reader's `endpoint`.")
    temperature: float = setting(0.7, "The sampling temperature.", ge=0, le=2)
    max_tokens: int = setting(1024, "The most tokens in one reply.", ge=16)


# How Turnwright starts vLLM, when no server is named.

_OURS = ("--host", "--port", "--uds", "--api-key", "--served-model-name", "--tensor-parallel-size", "-tp")


class Vllm(Record):
    start: bool = setting(True, "Start vLLM when there is a GPU and no `base_url`.")
    command: str | None = setting(None, "The vLLM executable. Default: `vllm`, on the PATH.", min_length=1)
    image: str | None = setting(None, "A Docker image of vLLM, to run in place of `command`.", min_length=1)
    gpus: int | None = setting(None, "GPUs for each server, as tensor parallelism. Default: the fewest that fit.", ge=1)
    args: tuple[str, ...] = setting((), "Further arguments of `vllm serve`, which override Turnwright's.")

    @field_validator("args", mode="before", json_schema_input_type=list[str | int | float])
    @classmethod
    def _numbers_as_text(cls, value: object) -> object:
        return [str(word) if type(word) in (int, float) else word for word in value] if type(value) is list else value

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.command and self.image:
            raise ValueError("give `command` or `image`, not both")
        for flag in self.flags:
            if flag == "--hf-token":  # the recipe is published with the run
                raise ValueError("put the token in the environment variable HF_TOKEN, and not in `args`")
            if flag in _OURS:
                raise ValueError(f"Turnwright sets {flag} itself. `gpus` sets the tensor parallelism")
        return self

    @property
    def flags(self) -> list[str]:
        """vLLM reads underscores in a flag as dashes."""
        return [word.partition("=")[0].replace("_", "-") for word in self.args if word.startswith("-")]


# The settings of whatever plays episodes.


class EpisodeSettings(ModelSettings):
    user: Literal["auto", "model", "scripted"] = setting(
        "auto", "Who words the user's turns. `auto` is scripted, unless a user's model is named."
    )
    concurrency: int = setting(32, "The most episodes in flight.", ge=1, le=4096)
    seed: int = setting(0, "The seed for sampling replies.", ge=0, lt=2**32)
    vllm: Vllm = setting(Vllm(), "How vLLM is started, when no server is named.")
    agent_command: Annotated[tuple[str, ...], BeforeValidator(_as_words, json_schema_input_type=list[str] | str)] = (
        setting((), "Your own agent program, run once for each episode, with no shell.")
    )
    agent_seconds: float = setting(300, "That program's time for one turn, without its waits for models.", gt=0)


class EvalSettings(EpisodeSettings):
    benchmark: str | None = setting(
        None, "`bfcl` or `tau2`, or some suites as `tau2:retail,airline`, in place of a run."
    )
    split: Split = setting("test", "The split whose tasks are played.")
    tasks: tuple[str, ...] = setting((), "Play only the tasks with these ids.")
    n: int | None = setting(None, "Play only the first n tasks.", ge=1)
    trials: int = setting(4, "Episodes of each task: the k of pass^k.", ge=1, le=1000)
    against: str | None = setting(None, "A model, or an earlier result's file, to compare with.")
    out: str | None = setting(None, "The result's file. Default: one in the run's evals/.")
    coaching: str = setting("", "Instructions that the model sees after the system message.")
    hinted: bool = setting(False, "Tell the model the plan's step at each turn.")
