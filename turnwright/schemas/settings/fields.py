"""Types of value that several settings share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator


def _one_or_many(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


def _a_name_not_a_key(value: str) -> str:
    # The recipe is published with the run, so a key pasted here must go no further.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", value):
        raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, and not the key")
    return value


OR_ONE = BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)
Urls = Annotated[tuple[str, ...], OR_ONE]
VariableName = Annotated[str, AfterValidator(_a_name_not_a_key)]
