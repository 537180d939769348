"""A run's figures as plain-text tables, which the terminal, the card and the report each draw in their own way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from turnwright.schemas.manifest import Counts, Covered, Gate, Manifest, Share, Tally
from turnwright.schemas.messages import MODEL_AUTHORS, Author, Rung

AUTHOR_LEGEND = {
    "free": "the model, unaided",
    "hinted": "the model, after a hint",
    "guided": "the model's prose, on the plan's calls",
    "plan": "the plan's calls, with no prose",
    "scripted": "the plan and the phrase grammar",
}
PROSE_LEGEND = {
    "read": "a reader took down what the agent's prose says, and code checked each item",
    "grammar": "the agent's prose is the phrase grammar's, which says what the plan does",
    "unread": "some of the agent's prose is unread: only its ids and markup were checked",
    "earlier": "the agent's prose was checked by an earlier release, with lists of phrases",
}
REAL_DATA = "This data may hold real records, such as people's names and addresses. Share it only where they may go."
# Control characters, the marks that reorder text, and halves of surrogate pairs. Tabs and newlines stay.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    note: str = ""


def printable(text: str) -> str:
    """Text from a user, a tool or a model, with anything that a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def commonest(counts: Mapping[str, int], limit: int | None = None) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common(limit))


def rejections(counts: Counts) -> str:
    """A sentence on why conversations were rejected, or nothing if none was."""
    if not counts.rejected:
        return ""
    checks = f"; commonest checks: {commonest(counts.rejection_checks, 3)}" if counts.rejection_checks else ""
    return f"Rejected {counts.rejected:,} of {counts.tried:,} ({commonest(counts.rejection_reasons, 4)}{checks})."


def is_verified(manifest: Manifest) -> bool:
    """Whether the prose of every kept conversation has a reading, as well as its calls a check."""
    return manifest.counts.prose.get("read", 0) + manifest.counts.prose.get("grammar", 0) == manifest.counts.kept


def prose_counts(counts: Counts) -> dict[str, int]:
    """Kept conversations, by each key of PROSE_LEGEND that has any."""
    every = {str(way): rows for way, rows in counts.prose.items()} | {
        "earlier": counts.kept - sum(counts.prose.values())
    }
    return {way: every[way] for way in PROSE_LEGEND if every.get(way)}


def on_prose(manifest: Manifest) -> list[str]:
    counts = prose_counts(manifest.counts).items()
    sentences = [f"In {_counted(rows, 'conversation')}, {PROSE_LEGEND[way]}." for way, rows in counts]
    return [*sentences, str(manifest.reader or "No model was the reader.")]


def headline(manifest: Manifest) -> str:
    counts = manifest.counts
    splits = f" ({commonest({str(split): rows for split, rows in counts.splits.items()})})" if counts.splits else ""
    conversations = _counted(counts.kept, "verified conversation")
    if not is_verified(manifest):
        unread = counts.prose.get("unread", 0)
        some = "" if not unread else " and unread prose" if unread == counts.kept else " and some unread prose"
        conversations = f"{_counted(counts.kept, 'conversation')} with verified calls{some}"
    return f"{conversations} on {manifest.domain.name}{splits}, and {_counted(counts.preferences, 'preference pair')}."


def who_wrote_what(tally: Tally) -> list[str]:
    authorship = tally.authorship
    agent, user = authorship.turns("assistant"), authorship.turns("user")
    if not agent:
        return []
    by_model = sum(agent[author] for author in MODEL_AUTHORS)
    sentences = [
        f"The model wrote {by_model:,} of {agent.total():,} agent turns ({authorship.model_share():.0%}) "
        f"and {user['model']:,} of {user.total():,} user turns.",
        f"Scripted share: {agent['scripted']:,} of the {agent.total() - agent['plan']:,} agent turns that are not "
        f"the plan's bare calls ({authorship.scripted_share():.0%}).",
    ]
    if (tokens := tally.tokens).calls:
        sentences.append(
            f"{_counted(tokens.calls, 'model call')} took {tokens.prompt_tokens:,} prompt tokens "
            f"({tokens.cached_tokens:,} cached) and {tokens.completion_tokens:,} completion tokens."
        )
    if (read := tally.reader_tokens).calls:
        sentences.append(
            f"Of those, the reader's {read.calls:,} took {read.prompt_tokens:,} prompt tokens "
            f"({read.cached_tokens:,} cached) and {read.completion_tokens:,} completion tokens."
        )
    return sentences


def authorship_table(tally: Tally) -> Table:
    authorship = tally.authorship
    authors = [author for author in get_args(Author) if authorship.turns("assistant")[author]]

    def row(kind: str | None) -> tuple[str, ...]:
        turns = authorship.turns("assistant", kind)
        requests = tally.counts.kinds.get(kind, 0) if kind else sum(tally.counts.kinds.values())
        cells = (f"{count:,}" for count in (requests, *(turns[author] for author in authors)))
        return kind or "all", *cells, f"{authorship.model_share(kind):.0%}"

    rows = [row(kind) for kind in (*sorted(authorship.assistant), None)] if authors else []
    legend = " ".join(f"{author}: {AUTHOR_LEGEND[author]}." for author in authors if author in AUTHOR_LEGEND)
    return Table("Agent turns by author", ("kind", "requests", *authors, "by the model"), rows, legend)


def mix_tables(manifest: Manifest) -> list[Table]:
    def table(title: str, noun: str, shares: Mapping[str, Share]) -> Table:
        rows = [(name, f"{s.requested:.1%}", f"{s.kept:.1%}") for name, s in shares.items()]
        causes = {share.short: None for share in shares.values() if share.short}
        short = {cause: ", ".join(name for name in shares if shares[name].short == cause) for cause in causes}
        note = " ".join(f"Short of {names}: {cause}." for cause, names in short.items())
        return Table(title, (noun, "requested", "kept"), rows, note)

    domains = [table("Mix of domains", "domain", manifest.mix.domains)] if manifest.domains else []
    return [*domains, table("Mix of requests", "kind", manifest.mix.kinds)] if manifest.counts.kept else []


def variety(manifest: Manifest) -> list[str]:
    sentences = []
    if manifest.counts.kept and (parts := manifest.coverage.values()):
        tools, edges = (_of(*(getattr(part, name) for part in parts)) for name in ("tools", "edges"))
        sentences.append(f"The conversations use {tools} tools and {edges} confirmed edges of the graph.")
    if diversity := manifest.diversity:
        sentences.append(f"Vendi score: {diversity.vendi:g} in a sample of {_counted(diversity.sample, 'request')}.")
    sources, reach = manifest.spread.sources, manifest.spread.reach
    if calls := sum(sources.values()):
        sentences.append(
            f"Of {_counted(calls, 'call')} with arguments from the conversation, {1 - sources.get(1, 0) / calls:.0%} "
            f"join several messages, and {1 - reach.get(0, 0) / calls:.0%} reach back past the user's last turn."
        )
    return sentences


def _coverage_table(manifest: Manifest) -> Table:
    coverage = manifest.coverage
    rows = [(name, _of(c.tools), _of(c.edges), _of(c.kinds)) for name, c in coverage.items()]
    unused = [f"Not called in {name}: {', '.join(c.tools.missing)}." for name, c in coverage.items() if c.tools.missing]
    return Table("Coverage", ("domain", "tools", "edges", "kinds"), rows, " ".join(unused))


def gate_table(manifest: Manifest) -> Table:
    def row(gate: Gate) -> tuple[str, ...]:
        value, limit = (f"{x:,.0f}" if gate.name.endswith("errors") else f"{x:.1%}" for x in (gate.value, gate.limit))
        return gate.name, limit, value, f"{gate.rows:,}", "passed" if gate.passed else "FAILED"

    return Table("Gates", ("gate", "limit", "measured", "conversations", "result"), [*map(row, manifest.gates)])


def tries_table(tally: Tally) -> Table:
    rungs = [(rung, tally.attempts[rung]) for rung in get_args(Rung) if rung in tally.attempts]
    tries = [(rung, f"{tries.tried:,}", f"{tries.passed:,}") for rung, tries in rungs]
    return Table("Tries at an agent turn", ("rung", "tried", "passed"), tries)


def _of(*parts: Covered) -> str:
    return f"{sum(part.covered for part in parts):,} of {sum(part.total for part in parts):,}"


def tables(manifest: Manifest) -> list[Table]:
    """Every table that has rows."""
    counts = manifest.counts
    every = [
        gate_table(manifest),
        *mix_tables(manifest),
        _coverage_table(manifest),
        authorship_table(manifest),
        tries_table(manifest),
        _ranking("Failed checks", ("check", "tries"), counts.failed_checks),
        _ranking("Rejections", ("reason", "conversations"), counts.rejection_reasons),
        _ranking("Tools", ("tool", "calls"), counts.tools),
    ]
    return [table for table in every if table.rows]


def _ranking(title: str, header: tuple[str, str], counts: Mapping[str, int]) -> Table:
    return Table(title, header, [(name, f"{count:,}") for name, count in Counter(counts).most_common()])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
