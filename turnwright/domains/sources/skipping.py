"""A tool that can't be read is skipped with a note, and the rest of its source still loads."""

from turnwright.errors import InputError

# What a malformed description of one tool can raise while it is read.
UNUSABLE = (InputError, ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError)


def skipped(name: str, error: Exception) -> str:
    cause = str(error) if isinstance(error, InputError) else f"its description is malformed ({error})"
    return f"{name} is skipped: {cause.rstrip('.')}."
