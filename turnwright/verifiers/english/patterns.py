"""Regular expressions written as lists of short phrases."""


def any_word(words: str) -> str:
    """A group that matches one of these space-separated words."""
    return f"(?:{'|'.join(words.split())})"
