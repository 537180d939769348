"""A call's arguments, from the text that the agent wrote."""

import json

from turnwright.domains.tools import Tool
from turnwright.schemas.base import Json, to_strict_text, to_text

MAX_ARGUMENT_CHARACTERS = 100_000


def parse_arguments(tool: Tool | None, text: str) -> tuple[dict[str, Json], str | None]:
    """The arguments, and what is wrong with them."""
    if len(text) > MAX_ARGUMENT_CHARACTERS:
        return {}, f"they are longer than {MAX_ARGUMENT_CHARACTERS:,} characters"
    try:
        arguments = json.loads(text)
        to_strict_text(arguments)
        if not isinstance(arguments, dict):
            return {}, f"they must be a JSON object, not {to_text(arguments)[:80]}"
        return arguments, tool.argument_problem(arguments) if tool else None
    except (ValueError, RecursionError):
        return {}, "they are not valid JSON"
