import json
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import IO, Annotated, Any

from typer import Argument, Exit, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, showing_progress

_FINDINGS_SHOWN = 30


def verify(
    data: Annotated[
        str,
        Argument(metavar="RUN|FILE", help="A run; or a JSON, JSON Lines or Parquet file, a folder, or a Hub dataset."),
    ],
    tools: Annotated[str | None, Option(metavar="FILE", help="Tool specs, in place of each row's own.")] = None,
    domain: Annotated[
        str | None,
        Option("--domain", metavar="DOMAIN", help="Runs the calls. A run needs it unless it is bundled or made here."),
    ] = None,
    checks: Annotated[
        list[str] | None,
        Option(
            metavar="FILE", help="Your own checks: file.py, module:name, or a recipe with checks, rules or a judge."
        ),
    ] = None,
    out: Annotated[str | None, Option(metavar="DIR", help="Write a copy of FILE with the bad turns masked.")] = None,
    ignore_key: Annotated[
        list[str] | None, Option(metavar="KEY", help="Read FILE as if its rows and messages had no such key.")
    ] = None,
    reader_model: Annotated[
        str | None,
        Option(metavar="NAME", help="The model that reads the agent's prose. Default: none, so it is unread."),
    ] = None,
    reader_base_url: options.EpisodeReaderUrl = None,
    reader_api_key_env: options.EpisodeReaderKey = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a run and repeat every check, or audit anybody's conversations. Exits with 1 on any error."""
    # On disk, since there may be millions, and nothing is printed unless the work ends well.
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        shown = _Shown()
        listener = _Spooled(spool) if as_json else shown
        with explaining_failures(), showing_progress():
            settings: dict[str, Any] = {"domain": domain, "tools": tools, "checks": checks or (), "out": out}
            settings |= {"reader_model": reader_model, "reader_base_url": reader_base_url or ()}
            settings |= {"reader_api_key_env": reader_api_key_env}
            document = turnwright.verify(data, **settings, ignore_keys=ignore_key or (), on_finding=listener)
        if as_json:
            spool.seek(0)
            sys.stdout.write(json.dumps(document, indent=2).removesuffix("]\n}"))
            shutil.copyfileobj(spool, sys.stdout)
            sys.stdout.write("\n  ]\n}\n")
        else:
            _print(document, shown, out)
    raise Exit(1 if document["errors"] else 0)


class _Spooled:
    def __init__(self, file: IO[str]) -> None:
        self._file, self._separator = file, "\n    "

    def __call__(self, finding: dict[str, Any]) -> None:
        self._file.write(self._separator + json.dumps(finding))
        self._separator = ",\n    "


class _Shown:
    """The first few findings. Faults of the whole data come first, since they explain those of its rows."""

    def __init__(self) -> None:
        self.by_check: Counter[str] = Counter()
        self._ranks: defaultdict[tuple[bool, bool], list[dict[str, Any]]] = defaultdict(list)

    def __call__(self, finding: dict[str, Any]) -> None:
        self.by_check[finding["check"]] += 1
        if len(rank := self._ranks[finding["turn"] is not None, finding["severity"] != "error"]) < _FINDINGS_SHOWN:
            rank.append(finding)

    def first(self) -> list[dict[str, Any]]:
        return [finding for rank in sorted(self._ranks) for finding in self._ranks[rank]][:_FINDINGS_SHOWN]


def _print(document: dict[str, Any], shown: _Shown, out: str | None) -> None:
    from turnwright.cli import display
    from turnwright.store.summary import commonest

    console = display.console()
    for finding in shown.first():
        turn = "" if finding["turn"] is None else f", turn {finding['turn']}"
        line = f"{finding['severity']}: {finding['id']}{turn}: {finding['check']}: {finding['message']}"
        display.print_line(console, line, display.SEVERITY_STYLES[finding["severity"]])
    lines = []
    if (total := shown.by_check.total()) > _FINDINGS_SHOWN:
        lines.append(f"... {total:,} findings in all ({commonest(shown.by_check)}). --json lists every one.")
    by_reason = defaultdict(list)
    for skipped in document["not_run"]:
        by_reason[skipped["reason"]].append(skipped["check"])
    lines += [f"Not run: {', '.join(names)}. {reason}" for reason, names in by_reason.items()]
    if unread := document.get("unread_keys"):
        lines.append(
            f"Keys that were not read, with their rows: {', '.join(f'{k} ({n:,})' for k, n in unread.items())}."
        )
    lines += _on_prose(document)
    if document["own_checks"]:
        lines.append(f"Your own checks: {', '.join(document['own_checks'])}.")
    if "judge" in document:
        lines.append(
            "The judge said yes {yes:,} times and no {no:,}, and abstained {abstain:,}.".format(**document["judge"])
        )
    if cleaned := document.get("cleaned"):
        splits = [*document["splits"].items()]
        for file, counts in splits[:_FINDINGS_SHOWN]:
            lines.append(f"{file}: {', '.join(f'{rows:,} to {split}' for split, rows in counts.items())}.")
        if len(splits) > _FINDINGS_SHOWN:
            lines.append(f"... {len(splits):,} files in all. --json lists every one.")
        lines.append(
            f"Wrote {out}: " + "{kept:,} kept, with {masked:,} turns masked; {rejected:,} rejected.".format(**cleaned)
        )
    for line in lines:
        display.print_line(console, line)
    counts = f"Errors: {document['errors']:,}. Warnings: {document['warnings']:,}."
    verdict = "pass the checks that ran" if document["unread_rows"] or document["earlier_rows"] else "pass"
    passed = f"{document['passed']:,} of {document['rows']:,} conversations {verdict}"
    display.print_line(console, f"{passed}. {counts}", "bold")


def _on_prose(document: dict[str, Any]) -> Iterator[str]:
    from turnwright.schemas.reading import ReaderScore

    if document["reader"]:
        yield str(ReaderScore(**document["reader"]))
    advice = "The reader gave nothing usable." if document["reader"] else "To read it, give --reader-base-url."
    if document["unread_rows"]:
        yield "Unread prose: {unread_turns:,} turns, in {unread_rows:,} conversations. ".format(**document) + advice
    if rows := document["earlier_rows"]:
        yield f"The prose of {rows:,} conversations was checked by an earlier release, and is not read. {advice}"
    if questions := document.get("unanswered"):
        yield f"{questions:,} questions about writes got no usable answer, and so no finding."
