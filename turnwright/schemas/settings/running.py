"""What a run makes, where it goes, and how much it may spend."""

import re

from pydantic import Field, field_validator

from turnwright.schemas.base import Record
from turnwright.schemas.settings.vllm import Vllm

DEFAULT_CONCURRENCY = 32  # for each server, until its queue says otherwise


class Budget(Record):
    tasks: int | None = Field(
        default=None,
        ge=1,
        description="Tasks that one command may try. Default: 5 n + 50, and 20 for each that it keeps.",
    )
    tokens: int | None = Field(
        default=None, ge=1, description="Prompt and completion tokens that one command may spend, give or take."
    )
    minutes: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="No conversation starts after this much playing."
    )


class RunSettings(Record):
    n: int = Field(default=100, ge=1, description="Conversations to keep.")
    out: str | None = Field(default=None, min_length=1, description="The run's folder, or an fsspec URL.")
    concurrency: int | None = Field(
        default=None, ge=1, le=4096, description="The most conversations in flight. Default: what the servers take."
    )
    shard_size: int = Field(default=1000, ge=1, description="Tasks in a shard.")
    budget: Budget = Budget()
    workers: int | None = Field(default=None, ge=1, le=4096, description="Processes that play the conversations.")
    ray: str | None = Field(
        default=None, description="The Ray cluster that the workers run on: auto, HOST:PORT or ray://HOST:PORT."
    )
    vllm: Vllm = Vllm()

    @field_validator("ray", mode="before")
    @classmethod
    def _an_address(cls, value: object) -> object:
        if value is None or value == "auto":
            return value
        address = re.fullmatch(r"(?:ray://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):([0-9]{1,5})", str(value))
        if not address or not 0 < int(address[1]) < 2**16:
            raise ValueError("give auto, HOST:PORT as in head:6379, or ray://HOST:PORT as in ray://head:10001")
        return value
