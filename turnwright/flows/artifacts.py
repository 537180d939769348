"""Pages in the Prefect UI. It renders Markdown, HTML and diagrams, so every piece of text is made inert."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from turnwright.flows.watching import current
from turnwright.schemas.base import Json
from turnwright.store.hub.scanning import without_secrets
from turnwright.store.summary import Table, printable

MAX_ROWS, MAX_CHARACTERS = 50, 1000
_WIDTH = 76  # what the UI shows without scrolling, on a laptop


@dataclass(frozen=True)
class Listing:
    """Lines that are shown as they are."""

    title: str
    lines: list[str]


Block = str | Table | Listing


def show(key: str, title: str, blocks: Iterable[Block], recipe: Json = None) -> None:
    """Put a page on the running flow. `blocks` are read only if somebody can see it; `recipe` names its secrets."""
    if (watcher := current.get()) and (page := markdown(blocks, recipe)):
        watcher.post(key, page, _Page(recipe).text(title))


def markdown(blocks: Iterable[Block], recipe: Json = None) -> str:
    page = _Page(recipe)
    return "\n\n".join(part for block in blocks for part in page.parts(block) if part)


@dataclass(frozen=True)
class _Page:
    recipe: Json

    def parts(self, block: Block) -> Iterator[str]:
        if isinstance(block, str):
            yield self.text(block)
        elif isinstance(block, Listing):
            yield f"#### {self.text(block.title)}"
            yield self._fenced(block.lines)
        elif block.rows:
            yield f"#### {self.text(block.title)}"
            header, *rows = ([*map(self.text, row)] for row in [block.header, *block.rows[:MAX_ROWS]])
            yield "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
            yield f"And {len(block.rows) - MAX_ROWS:,} more." * (len(block.rows) > MAX_ROWS)
            yield self.text(block.note)

    def text(self, text: str) -> str:
        line = " ".join(self._safe(text).split())
        line = re.sub(r"[\\`*\[\]<>|&~!$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)", r"\\\g<0>", line)
        # Addresses become links even when they are escaped, so an invisible character breaks them.
        return re.sub(r"(?<=:)(?=//)|(?<=www)(?=\.)|(?=@)", "\u2060", line, flags=re.IGNORECASE)

    def _fenced(self, lines: list[str]) -> str:
        def wrapped(line: str) -> str:
            return "\n".join(textwrap.fill(own, _WIDTH, subsequent_indent=" " * 7) for own in line.split("\n"))

        body = "\n".join(wrapped(self._safe(line)) for line in lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        return f"{fence}text\n{body}\n{fence}"

    def _safe(self, text: str) -> str:
        text = without_secrets(text, self.recipe)  # before the cut, which could halve a secret
        return printable(text[:MAX_CHARACTERS]) + " …" * (len(text) > MAX_CHARACTERS)
