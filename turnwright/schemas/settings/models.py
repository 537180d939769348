"""Which models write, and where they run."""

from typing import Annotated

from pydantic import AfterValidator, Field

from turnwright.schemas.base import Record
from turnwright.schemas.settings.fields import Urls, VariableName

NO_MODEL = "none"
DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"

ModelName = Annotated[str, AfterValidator(lambda name: NO_MODEL if name.lower() == NO_MODEL else name)]


class ModelSettings(Record):
    model: ModelName | None = Field(
        default=None, description="The agent's model, or none. Default: the server's, or Granite."
    )
    base_url: Urls = Field(default=(), description="OpenAI-compatible servers. Without one, run in process.")
    api_key_env: VariableName | None = Field(
        default=None, description="The environment variable that holds the key. Default: none, but for OpenAI's API."
    )
    user_model: ModelName | None = Field(default=None, description="The user's model, or none. Default: the agent's.")
    user_base_url: Urls = Field(default=(), description="Default: base_url.")
    user_api_key_env: VariableName | None = None
    reader_model: ModelName | None = Field(
        default=None,
        description="The model that reads the agent's prose, or none. Default, in generation: the agent's.",
    )
    reader_base_url: Urls = Field(default=(), description="Where the reader is served.")
    reader_api_key_env: VariableName | None = None
    temperature: float = Field(default=0.7, ge=0, le=2)
    max_tokens: int = Field(default=1024, ge=16, description="The cap on one reply.")
