"""Regular expressions written as lists of short phrases."""

import re


def any_phrase(*phrases: str) -> re.Pattern[str]:
    """Matches any of the phrases from the start of a word, in either case."""
    return re.compile(rf"\b(?! )(?:{'|'.join(phrases)})", re.IGNORECASE)


def any_word(words: str) -> str:
    """A group that matches one of these space-separated words."""
    return f"(?:{'|'.join(words.split())})"
