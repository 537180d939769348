"""The settings of `synth`."""

from typing import Literal

from pydantic import Field

from turnwright.schemas.base import Record
from turnwright.schemas.settings.isolation import IsolationSettings, Limits
from turnwright.schemas.settings.mixing import MAX_DOMAINS
from turnwright.schemas.settings.vllm import Vllm


class SynthSettings(Record):
    out: str = Field(min_length=1)
    n: int = Field(default=1, ge=1, le=MAX_DOMAINS)
    vary: bool = False
    record_kinds: int = Field(default=2, ge=1, le=6)
    repairs: int = Field(default=3, ge=0, le=20)
    seed: int = 0
    model: str | None = None
    base_url: tuple[str, ...] | str = ()
    api_key_env: str | None = None
    temperature: float = Field(default=0.5, ge=0, le=2)
    max_tokens: int = Field(default=1024, ge=16)
    vllm: Vllm = Vllm()
    sandbox: Literal["none", "docker"] = "none"
    image: str = IsolationSettings().image
    limits: Limits = Limits()
