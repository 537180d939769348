"""What a flow shows in the Prefect UI. Nothing is made where nobody can see it, and a failure to show costs nothing."""

import logging
import re
from collections.abc import Iterable

from turnwright.flows.backend import is_watched
from turnwright.store.summary import Table, printable

log = logging.getLogger(__name__)

MAX_ROWS = 50


def show(key: str, title: str, blocks: Iterable[str | Table]) -> None:
    """A page of paragraphs and tables on the running flow. All text stays text. Pages with one key form a history."""
    if not is_watched():
        return
    from prefect.artifacts import create_markdown_artifact

    markdown = "\n\n".join(_table(block) if isinstance(block, Table) else _text(block) for block in blocks)
    try:
        create_markdown_artifact(markdown, re.sub("[^a-z0-9]+", "-", key.lower()), _text(title), _sync=True)
    except Exception as error:
        log.debug("Prefect didn't take the artifact %s: %s", key, error)


def _table(table: Table) -> str:
    rows = [
        [*map(_text, table.header)],
        ["---"] * len(table.header),
        *([*map(_text, r)] for r in table.rows[:MAX_ROWS]),
    ]
    lines = [f"### {_text(table.title)}", "", *(f"| {' | '.join(row)} |" for row in rows), "", _text(table.note)]
    return "\n".join(lines)


def _text(text: str) -> str:
    return re.sub(r"[^\w ,]|_", lambda match: f"&#{ord(match[0])};", " ".join(printable(text).split()))
