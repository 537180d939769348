"""`verify FILE`: stream anybody's conversations through every check that needs no task."""

import logging
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from turnwright.domains.deadlines import Overrun
from turnwright.domains.domain import Domain
from turnwright.domains.recordings.reading import Malformed, Recording
from turnwright.errors import TurnwrightError
from turnwright.runs.findings import Findings
from turnwright.runs.garbage import collecting_seldom
from turnwright.runs.interrupts import Interrupted
from turnwright.runs.progress import ProgressLog
from turnwright.runs.reviewing import Checked, Reviewer
from turnwright.schemas.verdicts import Finding
from turnwright.verifiers.auditing import standards, toolsets
from turnwright.verifiers.auditing.audit import Auditor, Verdict, forget

if TYPE_CHECKING:  # it loads pyarrow
    from turnwright.store.cleaned import CleanedCopy

log = logging.getLogger(__name__)

MAX_SECONDS = 30  # for one row, whose schemas may hold any regular expression
_ROWS_REMEMBERED = 100
_MAX_UNREAD_KEYS = 100


class Audit:
    def __init__(self, tools: Domain | None, domain: Domain | None, findings: Findings) -> None:
        why = _why_not_replay(domain)
        if domain and why:
            tools, domain = toolsets.from_row([tool.spec for tool in domain.tools.values()]), None
        self._auditor = Auditor(tools, domain)
        self._unread: Counter[str] = Counter()
        self._splits: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._findings, self._without_tools, self._has_tools = findings, 0, False
        if why:
            findings.not_run |= dict.fromkeys(("replay", *standards.NEED_A_DOMAIN), why)
        ran = ["structure", *standards.names(has_domain=True), "replay"]
        findings.extras["checks"] = [name for name in ran if name not in findings.not_run]
        findings.not_run |= {name: "It needs the row's task." for name in standards.built_in() if name not in ran}

    def run(
        self,
        rows: Iterator[Recording | Malformed],
        reviewer: Reviewer,
        copy: "CleanedCopy | None",
        interrupt: threading.Event,
    ) -> None:
        findings, progress = self._findings, ProgressLog(log)
        audited = self._audited(rows)
        with collecting_seldom():
            while batch := [*islice(audited, reviewer.batch)]:
                if interrupt.is_set():
                    raise Interrupted
                own = reviewer.findings([Checked(row.id, row.messages, verdict.findings) for row, verdict in batch])
                for (row, verdict), more in zip(batch, own, strict=True):
                    found = sorted([*verdict.findings, *more], key=lambda finding: finding.turn)
                    found = [*map(partial(_unless_masked, row), found)]
                    findings.of_row(row.id, found, file=row.place.file, line=row.place.number)
                    if copy:
                        copy.add(row, verdict.tools.tools_text if verdict.tools else "[]", found)
                if progress.is_due:
                    progress.update(findings.rows, 0, f"Checked {findings.rows:,} conversations")
        findings.extras["unread_keys"] = dict(self._unread.most_common())
        findings.extras["splits"] = {file: dict(counts) for file, counts in self._splits.items()}
        if self._without_tools:
            why = f"{self._without_tools:,} of {findings.rows:,} rows make calls and list no tools. Use --tools."
            findings.not_run = dict.fromkeys(standards.NEED_TOOLS, why) | findings.not_run
        if not self._has_tools:
            findings.extras["checks"] = [name for name in findings.extras["checks"] if name not in findings.not_run]

    def _audited(self, rows: Iterator[Recording | Malformed]) -> Iterator[tuple[Recording, Verdict]]:
        for row in rows:
            self._findings.rows += 1
            if self._findings.rows % _ROWS_REMEMBERED == 0:
                forget()
            verdict = self._verdict(row) if isinstance(row, Recording) else row
            if isinstance(verdict, Malformed):
                place = {"file": row.place.file, "line": row.place.number}
                self._findings.of_data(row.id, "malformed_row", str(verdict), "error", **place)
            elif isinstance(row, Recording):
                self._without_tools += verdict.tools is None and any(m.tool_calls for m in row.messages)
                self._has_tools |= verdict.tools is not None
                self._unread.update(
                    k for k in sorted(row.unread) if k in self._unread or len(self._unread) < _MAX_UNREAD_KEYS
                )
                self._splits[row.place.file][row.split] += 1
                yield row, verdict

    def _verdict(self, row: Recording) -> Verdict | Malformed:
        if row.losses:
            advice = f"If training doesn't need it, give --ignore-key {next(iter(row.losses))[:60]}"
            return Malformed(row.id, row.place, f"{'; '.join([*row.losses.values()][:5])}. {advice}")
        try:
            with _cpu_limit(MAX_SECONDS):
                return self._auditor.audit(row)
        except TurnwrightError:
            raise
        except Overrun:
            return Malformed(row.id, row.place, f"checking it ran past the limit of {MAX_SECONDS} seconds of CPU")
        except Exception as error:  # Anything can be in a row, and the other rows still count.
            return Malformed(row.id, row.place, f"it can't be checked: {type(error).__name__}: {str(error)[:200]}")


def _why_not_replay(domain: Domain | None) -> str | None:
    if domain is None:
        return "It needs --domain."
    if domain.results == "recorded":
        return "A dataset's calls are never sent to a live API."
    return "The domain's records are made up." if domain.results == "simulated" and domain.synthetic else None


def _unless_masked(row: Recording, finding: Finding) -> Finding:
    """A turn that the data already keeps out of training does no harm."""
    message = row.messages[finding.turn]
    is_masked = message.role == "assistant" and not message.train and finding.blame == "agent"
    return finding.model_copy(update={"severity": "warning"}) if is_masked else finding


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Only a timer's signal stops a regular expression, which holds the interpreter's lock. Windows has none.

    The virtual timer and its handler belong to `deadlines`, which limits each tool call within the row.
    """

    def stop(*_: object) -> None:
        raise Overrun

    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
