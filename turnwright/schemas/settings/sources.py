"""How a domain is read from its source."""

from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from turnwright.schemas.base import Record
from turnwright.schemas.settings.fields import VariableName

NO_HOST = "none"  # as a live API's address: only a run's recording answers


class LiveApi(Record):
    url: str | None = Field(default=None, description="The base URL to call. Without it, nothing is called.")
    key_env: VariableName | None = Field(
        default=None, description="The environment variable that holds the credential."
    )
    writes: tuple[str, ...] = Field(default=(), description="The tools that may write, by name or tag. Default: none.")
    max_bytes: int = Field(default=2**20, ge=1, le=2**26, description="The cap on one reply.")

    @field_validator("url")
    @classmethod
    def _a_plain_address(cls, value: str | None) -> str | None:
        if value is None or value == NO_HOST:
            return value
        parts = urlsplit(value)
        # The recipe is published with the run, so a credential in the address must go no further.
        if "@" in parts.netloc or "?" in value or "#" in value:
            raise ValueError("leave out any user name, password, query and fragment; `key_env` names the credential")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole address, such as https://staging.example.com/v1")
        return value.rstrip("/")


class SourceSettings(Record):
    include: tuple[str, ...] = Field(default=(), description="A source's tools to keep, by name, tag or table.")
    real_rows: bool = Field(default=False, description="Use a SQLite file's own rows, and not made-up ones.")
    live: LiveApi = Field(default=LiveApi(), description="Call the real API behind an OpenAPI document.")
    profile: str | None = Field(
        default=None,
        min_length=1,
        description="A profile's file, or none. Default: the domain's, or a new one.",
    )
    profile_tools: int = Field(default=40, ge=1, le=5000, description="The most tools that a new profile covers.")
    hints: dict[str, JsonValue] = Field(default={}, description="Settings of the domain and its tools, as data.")
