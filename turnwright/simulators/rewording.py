"""A model says a scripted line in its own words. Code checks the values, and a reader the meaning."""

from collections.abc import Iterator
from functools import cache

from turnwright.data import resource
from turnwright.domains.english import plural
from turnwright.schemas.messages import Message
from turnwright.simulators.wording.grammar import fill
from turnwright.simulators.wording.lines import Line
from turnwright.verifiers.english.text import plain_words, read
from turnwright.verifiers.readers.reader import Reader

MAX_GROWTH = 2.0


def rewording_prompt(name: str, **slots: str) -> list[Message]:
    return [*_opening(name), Message(role="user", content=fill(resource("prompts")[name]["turn"], slots))]


@cache
def _opening(name: str) -> list[Message]:
    """The instructions and examples come first and never vary, so that a server's prefix cache holds them."""
    prompt = resource("prompts")[name]
    messages = [Message(role="system", content=prompt["system"])]
    for example in prompt["examples"]:
        messages.append(Message(role="user", content=fill(prompt["turn"], example)))
        messages.append(Message(role="assistant", content=example["reply"]))
    return messages


def tidy(content: str | None) -> str:
    text = (content or "").strip()
    return text[1:-1].strip() if text[:1] == text[-1:] == '"' and text.count('"') == 2 else text


def is_copy(line: Line, text: str) -> bool:
    """A model that hands the draft back, or a part of it, has written nothing."""
    return bool(plain_words(text).strip()) and plain_words(text) in plain_words(line.text)


def drift(line: Line, prose: str) -> Iterator[str]:
    """How a rewording departs from its line, as far as code can be sure."""
    text, draft = read(prose), read(line.text)
    for value in line.values:
        forms = (value, plural(value)) if isinstance(value, str) else (value,)
        if any(map(draft.states, forms)) and not any(map(text.states, forms)):
            yield f"It must state {value}."
    if text.numbers - draft.numbers or text.ids - draft.ids or len(text.days) > len(draft.days):
        yield "It must add no number, id or date."
    if len(text.words.split()) > MAX_GROWTH * len(draft.words.split()) + 12:
        yield "It must not be much longer."


async def departure(reader: Reader, draft: str, text: str, conversation: int) -> str | None:
    """Why the text can't stand for the draft, in the reader's view."""
    answer = await reader.answer(resource("prompts")["same_meaning"], {"A": draft, "B": text}, conversation)
    if answer is None:
        return "The reader gave no answer about it."
    cited = f" See {answer.quote!r}." if answer.quote else ""
    return None if answer.yes else f"It must say what the draft says, as the same speaker, and no more.{cited}"
