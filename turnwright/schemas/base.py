"""What all records share: immutability, one JSON spelling, and stable hashes."""

import hashlib
import json
import random
from typing import Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1
_encode = json.JSONEncoder(ensure_ascii=False).encode

Json = Any
Split = Literal["train", "validation", "test"]
# The graph finds which tools can be the goal of these. The other kinds are built on them.
PlainKind = Literal["direct", "lookup", "question", "parallel", "followup"]
Kind = Literal[PlainKind, "compare", "clarify", "change", "refuse", "unsupported", "chat", "recover", "mistake"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def to_text(value: Json) -> str:
    """JSON as chat templates write it: a space after separators, and no escapes for non-ASCII text."""
    return _encode(value)


def digest(*values: Json) -> str:
    """A hash that is the same in every process, whatever the order of keys."""
    try:
        data = orjson.dumps(values, default=str, option=orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)
    except TypeError:  # orjson stops at 64-bit integers and lone surrogates
        data = json.dumps(values, default=str).encode()
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def seed_of(*values: Json) -> int:
    return int(digest(*values)[:8], 16) >> 1


def rng_for(*values: Json) -> random.Random:
    return random.Random(int(digest(*values), 16))
