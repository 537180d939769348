"""The figures of a run, an evaluation or an evolution as sentences and plain-text tables.

The terminal, the card, the report and the Prefect UI each draw these in their own way, so they all say the same.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from turnwright.domains.english import counted
from turnwright.schemas.manifest import Counts, Covered, Gate, Manifest, Share, Tally
from turnwright.schemas.messages import MODEL_AUTHORS, Author, FallbackLevel
from turnwright.schemas.results import Advice, BenchmarkScores, Estimate, Evaluation, Evolution, Round, Scores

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
POOL_SHOWN = 8
_NO_READER = "There was no reader, so prose was not checked and there is no pass^k. Name one with --reader-model."
_UNREAD_ROUNDS = "There was no reader, so prose was not checked, and promotion goes by actions^1."
_EARLIER = "An earlier release's pass^k checked prose with lists of phrases. It doesn't compare with today's."


@dataclass(frozen=True)
class TextTable:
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
    sentences = [f"In {counted(rows, 'conversation')}, {PROSE_LEGEND[way]}." for way, rows in counts]
    return [*sentences, str(manifest.reader or "No model was the reader.")]


def headline(manifest: Manifest) -> str:
    counts = manifest.counts
    splits = f" ({commonest({str(split): rows for split, rows in counts.splits.items()})})" if counts.splits else ""
    conversations = counted(counts.kept, "verified conversation")
    if not is_verified(manifest):
        unread = counts.prose.get("unread", 0)
        some = "" if not unread else " and unread prose" if unread == counts.kept else " and some unread prose"
        conversations = f"{counted(counts.kept, 'conversation')} with verified calls{some}"
    return f"{conversations} on {manifest.domain.name}{splits}, and {counted(counts.preferences, 'preference pair')}."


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
            f"{counted(tokens.calls, 'model call')} took {tokens.prompt_tokens:,} prompt tokens "
            f"({tokens.cached_tokens:,} cached) and {tokens.completion_tokens:,} completion tokens."
        )
    if (read := tally.reader_tokens).calls:
        sentences.append(
            f"Of those, the reader's {read.calls:,} took {read.prompt_tokens:,} prompt tokens "
            f"({read.cached_tokens:,} cached) and {read.completion_tokens:,} completion tokens."
        )
    return sentences


def authorship_table(tally: Tally) -> TextTable:
    authorship = tally.authorship
    authors = [author for author in get_args(Author) if authorship.turns("assistant")[author]]

    def row(kind: str | None) -> tuple[str, ...]:
        turns = authorship.turns("assistant", kind)
        requests = tally.counts.kinds.get(kind, 0) if kind else sum(tally.counts.kinds.values())
        cells = (f"{count:,}" for count in (requests, *(turns[author] for author in authors)))
        return kind or "all", *cells, f"{authorship.model_share(kind):.0%}"

    rows = [row(kind) for kind in (*sorted(authorship.assistant), None)] if authors else []
    legend = " ".join(f"{author}: {AUTHOR_LEGEND[author]}." for author in authors if author in AUTHOR_LEGEND)
    return TextTable("Agent turns by author", ("kind", "requests", *authors, "by the model"), rows, legend)


def mix_tables(manifest: Manifest) -> list[TextTable]:
    def table(title: str, noun: str, shares: Mapping[str, Share]) -> TextTable:
        rows = [(name, f"{s.requested:.1%}", f"{s.kept:.1%}") for name, s in shares.items()]
        causes = {share.short: None for share in shares.values() if share.short}
        short = {cause: ", ".join(name for name in shares if shares[name].short == cause) for cause in causes}
        note = " ".join(f"Short of {names}: {cause}." for cause, names in short.items())
        return TextTable(title, (noun, "requested", "kept"), rows, note)

    domains = [table("Mix of domains", "domain", manifest.mix.domains)] if manifest.domains else []
    return [*domains, table("Mix of requests", "kind", manifest.mix.kinds)] if manifest.counts.kept else []


def variety(manifest: Manifest) -> list[str]:
    sentences = []
    if manifest.counts.kept and (parts := manifest.coverage.values()):
        tools, edges = (_of(*(getattr(part, name) for part in parts)) for name in ("tools", "edges"))
        sentences.append(f"The conversations use {tools} tools and {edges} confirmed edges of the graph.")
    if diversity := manifest.diversity:
        sentences.append(f"Vendi score: {diversity.vendi:g} in a sample of {counted(diversity.sample, 'request')}.")
    sources, reach = manifest.spread.sources, manifest.spread.reach
    if calls := sum(sources.values()):
        sentences.append(
            f"Of {counted(calls, 'call')} with arguments from the conversation, {1 - sources.get(1, 0) / calls:.0%} "
            f"join several messages, and {1 - reach.get(0, 0) / calls:.0%} reach back past the user's last turn."
        )
    return sentences


def _coverage_table(manifest: Manifest) -> TextTable:
    coverage = manifest.coverage
    rows = [(name, _of(c.tools), _of(c.edges), _of(c.kinds)) for name, c in coverage.items()]
    unused = [f"Not called in {name}: {', '.join(c.tools.missing)}." for name, c in coverage.items() if c.tools.missing]
    return TextTable("Coverage", ("domain", "tools", "edges", "kinds"), rows, " ".join(unused))


def gate_table(manifest: Manifest) -> TextTable:
    def row(gate: Gate) -> tuple[str, ...]:
        value, limit = (f"{x:,.0f}" if gate.name.endswith("errors") else f"{x:.1%}" for x in (gate.value, gate.limit))
        return gate.name, limit, value, f"{gate.rows:,}", "passed" if gate.passed else "FAILED"

    return TextTable("Gates", ("gate", "limit", "measured", "conversations", "result"), [*map(row, manifest.gates)])


def tries_table(tally: Tally) -> TextTable:
    levels = [(level, tally.attempts[level]) for level in get_args(FallbackLevel) if level in tally.attempts]
    tries = [(level, f"{tries.tried:,}", f"{tries.passed:,}") for level, tries in levels]
    return TextTable("Tries at an agent turn", ("level", "tried", "passed"), tries)


def _of(*parts: Covered) -> str:
    return f"{sum(part.covered for part in parts):,} of {sum(part.total for part in parts):,}"


def tables(manifest: Manifest) -> list[TextTable]:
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


def _ranking(title: str, header: tuple[str, str], counts: Mapping[str, int]) -> TextTable:
    return TextTable(title, header, [(name, f"{count:,}") for name, count in Counter(counts).most_common()])


def percent(scores: Scores | None, sign: str = "", name: str = "") -> str:
    """One score, with its interval. By default, the strictest that there is."""
    if not scores or (value := scores.value(name := name or scores.measure)) is None:
        return "-"
    low, high = scores.intervals[name]
    return f"{100 * value:{sign}z.0f} ({100 * low:{sign}z.0f} to {100 * high:{sign}z.0f})"


def evaluation_notes(result: Evaluation) -> list[str]:
    """What its scores rest on."""
    if result.is_earlier:
        return [_EARLIER]
    notes = [str(result.reader)] if result.reader else [_NO_READER] * (result.pass_1 is None)
    if result.agent_program:
        notes.append(f"The agent was the program {result.agent_program}, so no task staged a mistake.")
    if result.reader and result.unread:
        notes.append(f"The reader failed on a turn in {result.unread:,} episodes. None of them is a pass.")
    if left_out := result.tasks - (result.action_tasks or 0):
        notes.append(f"actions^k leaves out {left_out:,} of {result.tasks:,} tasks, which only prose can serve.")
    return notes


def evolution_notes(evolution: Evolution) -> list[str]:
    scored = [one for one in (evolution.baseline, *(one.validation for one in evolution.rounds)) if one]
    notes = [_EARLIER] * any(one.is_earlier for one in scored)
    if not all(one.is_earlier for one in scored):
        notes.append(f"{evolution.reader} Promotion goes by pass^1." if evolution.reader else _UNREAD_ROUNDS)
    return notes


def evaluation_tables(result: Evaluation) -> list[TextTable]:
    shown = {
        "actions^1": "actions^1",
        "actions^k": f"actions^{result.k}",
        "pass^1": "pass^1",
        "pass^k": f"pass^{result.k}",
    }
    shown = {name: title for name, title in shown.items() if result.value(name) is not None}
    shown = {name: title for name, title in shown.items() if result.k > 1 or name == title}
    shown |= {"progress": "Progress", "over_calling": "Over-calling"}

    def row(kind: str, scores: Scores, sign: str = "") -> tuple[str, ...]:
        cells = (percent(scores, sign, name) for name in shown)
        return kind, str(scores.tasks), *cells

    header = ("Kind", "Tasks", *shown.values())
    rows = [(*row(kind, one), f"{one.served} of {one.reached}") for kind, one in result.kinds.items()]
    title = f"{result.model} on the {result.split} split, in percent, with 95% intervals"
    note = "A kind's row covers the tasks that hold it. Served counts only its own requests."
    tables = [TextTable(title, (*header, "Served"), [(*row("all", result), ""), *rows], note)]
    if other := result.against:
        changes = [row(kind, one, "+") for kind, one in {"all": other, **other.kinds}.items()]
        tables.append(TextTable(f"{result.model} less {other.model}, in points, paired by task", header, changes))
    return tables


def benchmark_table(result: BenchmarkScores) -> TextTable:
    def cell(estimate: Estimate | None, sign: str = "") -> str:
        return (
            "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(*(100 * one for one in estimate), s=sign) if estimate else "-"
        )

    rows = [
        (
            suite,
            f"{len(one.by_case):,} of {one.size:,}",
            cell(one.passed),
            *[cell(one.change, "+")] * bool(result.against),
            next(iter(one.failures), ""),
        )
        for suite, one in result.suites.items()
    ]
    header = ("Suite", "Cases", "Passed", *[f"Less {result.against}"] * bool(result.against), "Commonest failure")
    spoiled = sum(one.spoiled for one in result.suites.values())
    note = f"Left out: {spoiled} episodes, spoiled by the user, the judge or a server." if spoiled else ""
    return TextTable(f"{result.model} on {result.benchmark}, in percent, with 95% intervals", header, rows, note)


def decision(one: Round) -> str:
    if one.general and one.general.lost:
        return "lost general skill"
    if one.promoted and one.gain and not one.gain.value(one.gain.measure):
        return "promoted on reward"
    return "unfinished" if one.promoted is None else "promoted" if one.promoted else "not promoted"


def hint_note(one: Round) -> str:
    if not one.hint_gap:
        return ""
    is_used = one.hint_gap.rose_clearly("reward")
    use = "so the failures that they mend count most" if is_used else "which is no clear gain, so all failures count"
    return f"Hints changed the reward by {percent(one.hint_gap, '+', 'reward')} points, {use}."


def advice_note(advice: Advice) -> str:
    test = f", and on the test split by {percent(advice.test, '+')}" if advice.test else ""
    use = "Put advice.txt after the system message." if advice.kept else "That is too little to keep it."
    return f"It changes {advice.measure} on validation by {percent(advice.gain, '+')} points{test}. {use}"


def evolution_tables(evolution: Evolution) -> list[TextTable]:
    names = evolution.measures

    def cells(scores: Scores | None) -> list[str]:
        return [percent(scores, name=name) for name in names]

    rows: list[tuple[str, ...]] = [("start", "", "", "", "", *cells(evolution.baseline), "", "")]
    for one in evolution.rounds:
        counts = (one.number, len(one.pool), len(one.retired), one.conversations or "-")
        scores = (*cells(one.validation), percent(one.gain, "+"), decision(one))
        rows.append((*map(str, counts), f"{one.aimed:.0%}", *scores))
    header = ("Round", "Pool", "Retired", "Data", "Aimed", *names, "Change", "")
    note = " ".join(["On the validation tasks, in percent, with 95% intervals.", *evolution_notes(evolution)])
    tables = [TextTable("Rounds", header, rows, note)]
    if evolution.rounds and (members := evolution.rounds[-1].pool[:POOL_SHOWN]):
        rows = [(f"{m.sort} {m.name}", str(m.requests), f"{m.failure:.0%}", ", ".join(m.checks)) for m in members]
        tables.append(TextTable("Weaknesses in the last round", ("Weakness", "Requests", "Failed", "Checks"), rows))
    if written := [(one.number, new) for one in evolution.rounds for new in one.workflows][-POOL_SHOWN:]:
        rows = [(str(n), new.name, "dropped" if new.dropped else f"{new.in_data or 0:.0%}") for n, new in written]
        tables.append(TextTable("The latest new workflows", ("Round", "Workflow", "Of its data"), rows))
    if advice := evolution.advice:
        rows = [(line,) for line in advice.text.splitlines()]
        tables.append(TextTable("Advice", ("Kept" if advice.kept else "Dropped",), rows, advice_note(advice)))
    if test := evolution.test:
        rows = [
            (name, percent(test.first, "", name), percent(test.last, "", name), percent(test.gain, "+", name))
            for name in names
        ]
        tables.append(
            TextTable(
                f"The test split's {test.last.tasks:,} tasks",
                ("Score", "Student", f"Round {evolution.best}", "Change"),
                rows,
            )
        )
    return tables
