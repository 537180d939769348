"""What a workflow's wordings must and must not hold."""

import re
from collections.abc import Sequence

from turnwright.domains.domain import Domain
from turnwright.domains.paths import leaves, show, values_in
from turnwright.profiles.sandbox import CodeError
from turnwright.schemas.base import Json, to_text
from turnwright.simulators.wording.grammar import capital
from turnwright.verifiers.english.text import plain_words, read
from turnwright.verifiers.evidence import in_prose, in_result
from turnwright.verifiers.prose_checks import MARKUP

MAX_TEXT = 2000
_DOUBLED = re.compile(r"\b([a-z]{4,}) \1(?![\w'-])")


def checked_texts(wordings: Sequence[Json], function: str) -> tuple[str, ...]:
    texts = values_in([*wordings])
    if not texts or not all(isinstance(text, str) and 0 < len(text.strip()) <= MAX_TEXT for text in texts):
        raise CodeError(f"{function}() takes wordings, each a text of at most {MAX_TEXT:,} characters.")
    # A quoted sentence brings its own full stop.
    texts = [re.sub(r'(?<=[.!?]")\.(?=\s|$)', "", text.strip()) for text in texts]
    return tuple(capital(text) if re.match(r"[a-z']+[ ,]", text) else text for text in texts)


def states(text: str, value: Json) -> bool:
    return read(text).states(value) or (isinstance(value, str) and plain_words(value) in read(text).words)


def stating(facts: Json, wordings: Sequence[Json], function: str) -> tuple[str, ...]:
    texts = checked_texts(wordings, function)
    for path, value in leaves(facts):
        if value is None or isinstance(value, bool):
            raise CodeError(
                f"{function}(): {show(path)} is {value}, which no wording can state. Use a word that they hold."
            )
        if value != "" and (text := next((text for text in texts if not states(text, value)), None)):
            raise CodeError(f"{function}(): the wording {text!r} doesn't contain {show(path)}, which is {value!r}.")
    return texts


def require_grounded(texts: Sequence[str], seen: Json, domain: Domain) -> None:
    """The agent's wordings are not read again when they are played, so what code can be sure of is checked here."""
    for text in texts:
        if found := MARKUP.search(text):
            raise CodeError(f"The wording {text!r} holds markup: {found[0].strip()!r}.")
        if read(text).ids and (
            unseen := (in_result(to_text(seen)) + in_prose(domain.system_message)).unseen_ids(read(text))
        ):
            raise CodeError(f"The wording {text!r} states {unseen[0]!r}, which no fact or result holds.")


def require_no_stutter(texts: Sequence[str], seen: Json) -> None:
    """A field's name after a value that ends with it gives "hard cover cover". The data's own repeats stay."""
    for text in texts:
        if (found := _DOUBLED.search(text)) and found[0] not in to_text(seen):
            raise CodeError(f"The wording {text!r} says {found[0]!r}. Word each attribute as a person would.")
