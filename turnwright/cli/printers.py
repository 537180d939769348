"""What each command prints of its result, as pieces for `display.show`.

A piece is a line, a line and its style, a table, a conversation or rich text. Imports are made where they are needed,
so that `--help` loads none of them.
"""

import json
import shlex
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from turnwright.cli.display import Piece
    from turnwright.schemas.manifest import Tally

Document = dict[str, Any]
Pieces = Iterator["Piece"]

SEVERITY_STYLES = {"error": "red", "warning": "yellow"}
_LISTED = 30  # findings or files
_LONGEST_CONTEXT = 400


def init(document: Document, folder: str) -> Pieces:
    recipe = shlex.quote(str(Path(folder) / "recipe.yaml"))
    yield f"Wrote {', '.join(document['files'])} in {document['folder']}. Next:"
    yield f"  turnwright preview {recipe} --model none"
    yield f"  turnwright check {recipe}"


def graph(document: Document) -> Pieces:
    edges = sorted(document["edges"], key=lambda edge: (edge["target"], edge["parameter"], -edge["score"]))
    heading = None
    for edge in edges:
        if heading != (heading := f"{edge['target']}({edge['parameter']})"):
            yield heading, "bold"
        line = f"  <- {edge['source']}: {edge['output'] or 'its result'}  {edge['score']:.2f}"
        yield f"{line}  {'; '.join(edge['evidence'])}", "" if edge["confirmed"] else "dim"
    yield f"\nEdges: {len(edges)}. Confirmed by running the tools: {sum(edge['confirmed'] for edge in edges)}."
    yield from ((f"Note: {note}", "yellow") for note in document["notes"])


def check(document: Document) -> Pieces:
    from turnwright.generators.discovery.unreachable import CHARACTERS_PER_TOKEN

    tokens = document["tokens"]
    costs = (
        f"{document['domain']} has {len(tokens):,} tools, which take about {sum(tokens.values()):,} tokens, "
        f"counted as one for every {CHARACTERS_PER_TOKEN} characters of their JSON:"
    )
    sections = {
        costs: [f"{count:>6,}  {name}" for name, count in tokens.items()],
        "Notes:": document["notes"],
        "In no task, each with a line for the recipe's hints.tools:": [
            line for one in document["unreachable"] for line in (f"# {' '.join(one['cause'].split())}", one["hint"])
        ],
        "No reader checks these sentences of the policy, which are about what is said:": document["unread"],
        "As it stands, generate refuses this domain:": document["refusal"].splitlines(),
    }
    for heading, lines in sections.items():
        if lines:
            yield heading, "bold"
            yield from (f"  {line}" for line in lines)
            yield ""
    yield f"Tasks reach {len(tokens) - len(document['unreachable']):,} of {len(tokens):,} tools.", "bold"


def profile(document: Document) -> Pieces:
    from turnwright.generators.profile_setup import summary_lines

    yield from summary_lines(document)
    yield f"Read {document['file']}, and give it to preview or generate with --profile.", "bold"


def preview(document: Document) -> Pieces:
    from turnwright.flows.preview import in_words
    from turnwright.schemas.manifest import Tally
    from turnwright.schemas.rows import Trajectory

    yield from map(Trajectory.model_validate, document["conversations"])
    yield from _summary(Tally.model_validate(document))
    yield in_words(document["estimate"])


def doctor(document: Document) -> Pieces:
    subject = None
    for check in document["checks"]:
        if subject != (subject := check["subject"]):
            yield subject, "bold"
        style = {"ok": "", "warning": "yellow", "failed": "red"}[check["status"]]
        yield f"  {check['status']:<8}{check['check']}: {check['detail']}", style


def generate(document: Document, out: str, conversations: int) -> Pieces:
    from turnwright.schemas.manifest import Manifest
    from turnwright.store.remote_folder import is_url, local_folder
    from turnwright.store.run_folder import RunFolder
    from turnwright.store.summary import headline

    folder, manifest = RunFolder(local_folder(out)), Manifest.model_validate(document)
    yield from islice(folder.conversations(manifest), conversations)
    yield headline(manifest), "bold"
    yield from _summary(manifest)
    report = f", with a report in {folder.report_path.name}" if folder.report_path.exists() else ""
    uploaded = "at its URL, and a copy is " if is_url(out) else ""
    yield f"The run is {uploaded}in {folder.path}{report}."


def _summary(tally: "Tally") -> Pieces:
    from turnwright.schemas.manifest import Manifest
    from turnwright.store import summary

    if rejections := summary.rejections(tally.counts):
        yield rejections
    mix, variety = (summary.mix_tables(tally), summary.variety(tally)) if isinstance(tally, Manifest) else ([], [])
    yield from (table for table in (*mix, summary.authorship_table(tally)) if table.rows)
    yield from ("", *summary.who_wrote_what(tally), *variety)


class FirstFindings:
    """Listens to `verify`. Faults of the whole data come first, since they explain those of its rows."""

    def __init__(self) -> None:
        self.by_check: Counter[str] = Counter()
        self._ranks: defaultdict[tuple[bool, bool], list[Document]] = defaultdict(list)

    def __call__(self, finding: Document) -> None:
        self.by_check[finding["check"]] += 1
        if len(rank := self._ranks[finding["turn"] is not None, finding["severity"] != "error"]) < _LISTED:
            rank.append(finding)

    def first(self) -> list[Document]:
        return [finding for rank in sorted(self._ranks) for finding in self._ranks[rank]][:_LISTED]


class AllFindings:
    """Listens to `verify --json`. They wait in a file, since there may be millions, and the work may yet fail."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._separator = file, "\n    "

    def __call__(self, finding: Document) -> None:
        self._file.write(self._separator + json.dumps(finding))
        self._separator = ",\n    "

    def print_in(self, document: Document) -> None:
        """Its last key is the empty list of findings."""
        self._file.seek(0)
        sys.stdout.write(json.dumps(document, indent=2).removesuffix("]\n}"))
        shutil.copyfileobj(self._file, sys.stdout)
        sys.stdout.write("\n  ]\n}\n")


def verify(document: Document, findings: FirstFindings, out: str | None) -> Pieces:
    from turnwright.store.summary import commonest

    for finding in findings.first():
        turn = "" if finding["turn"] is None else f", turn {finding['turn']}"
        line = f"{finding['severity']}: {finding['id']}{turn}: {finding['check']}: {finding['message']}"
        yield line, SEVERITY_STYLES[finding["severity"]]
    if (total := findings.by_check.total()) > _LISTED:
        yield f"... {total:,} findings in all ({commonest(findings.by_check)}). --json lists every one."
    by_reason = defaultdict(list)
    for skipped in document["not_run"]:
        by_reason[skipped["reason"]].append(skipped["check"])
    yield from (f"Not run: {', '.join(names)}. {reason}" for reason, names in by_reason.items())
    if unread := document.get("unread_keys"):
        yield f"Keys that were not read, with their rows: {', '.join(f'{k} ({n:,})' for k, n in unread.items())}."
    yield from _on_prose(document)
    if document["own_checks"]:
        yield f"Your own checks: {', '.join(document['own_checks'])}."
    if "judge" in document:
        yield "The judge said yes {yes:,} times and no {no:,}, and abstained {abstain:,}.".format(**document["judge"])
    if cleaned := document.get("cleaned"):
        for file, counts in islice(document["splits"].items(), _LISTED):
            yield f"{file}: {', '.join(f'{rows:,} to {split}' for split, rows in counts.items())}."
        if len(document["splits"]) > _LISTED:
            yield f"... {len(document['splits']):,} files in all. --json lists every one."
        yield f"Wrote {out}: " + "{kept:,} kept, with {masked:,} turns masked; {rejected:,} rejected.".format(**cleaned)
    verdict = "pass the checks that ran" if document["unread_rows"] or document["earlier_rows"] else "pass"
    passed = f"{document['passed']:,} of {document['rows']:,} conversations {verdict}"
    yield f"{passed}. Errors: {document['errors']:,}. Warnings: {document['warnings']:,}.", "bold"


def import_traces(document: Document, out: str) -> Pieces:
    from turnwright.schemas.manifest import Manifest
    from turnwright.store import recorded_summary

    manifest = Manifest.model_validate(document)
    yield from ((line, "yellow") for line in recorded_summary.left_out(manifest))
    yield from recorded_summary.worst(manifest)
    yield recorded_summary.on_personal_data(manifest)
    yield recorded_summary.on_corrections(manifest)
    yield recorded_summary.headline(manifest), "bold"
    yield f"The run is in {out}, with a report in report.html."


def _on_prose(document: Document) -> Pieces:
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


def training_audit(audit: Document, has_colour: bool) -> Pieces:
    from rich.text import Text

    from turnwright.store.summary import printable

    example, half = Text(), _LONGEST_CONTEXT // 2
    for text, is_trained in audit["example"]:
        if is_trained:
            example.append(printable(text if has_colour else f"[[{text}]]"), "bold green")
        else:
            example.append(printable(text if len(text) <= 2 * half else f"{text[:half]} ... {text[-half:]}"), "dim")
    yield f"One example, with what is trained on {'green' if has_colour else 'in [[ ]]'}:", "bold"
    yield example
    lengths = ", ".join(f"{name} {length:,}" for name, length in audit["lengths"].items())
    trainable = f", of which {audit['trainable_tokens']:,} are trained on" if audit["trainable_tokens"] else ""
    counts = f"{audit['examples']:,} examples give {audit['rows']:,} rows and {audit['tokens']:,} tokens"
    yield f"{counts}{trainable}. Lengths: {lengths}.", "bold"
    yield from ((f"Left out: {count:,} {reason}.", "yellow") for reason, count in audit["left_out"].items())
    yield from ((note, "yellow") for note in audit["notes"])


def train(document: Document, out: str | None) -> Pieces:
    from turnwright.schemas.results import OTHER_ROLES, GeneralCheck

    for name in ("loss", "eval_loss", "reward", "actions", "success", "teacher_kl"):
        if curve := document["curves"].get(name):
            ends = (f"{value:.3g} at step {step}" for step, value in dict([curve[0], curve[-1]]).items())
            yield f"{name}: {', '.join(ends)}"
    if document["general"]:
        check = GeneralCheck.model_validate(document["general"])
        advice = " Raise general_share or general_weight, or lower the learning rate." * check.lost
        yield f"{check}{advice}", "yellow" if check.lost else ""
    folder, role = out or document["name"], OTHER_ROLES.get(document["settings"].get("target"))
    scoring = "`turnwright eval` scores it on a generated run or a benchmark"
    use = f"A recipe with `{role.setting}: {folder}` has it {role.does}" if role else scoring
    yield f"The model is in {folder}. {use}."


def benchmark(document: Document) -> Pieces:
    from turnwright.schemas.results import BenchmarkScores
    from turnwright.store.summary import benchmark_table

    yield benchmark_table(BenchmarkScores.model_validate({key: document[key] for key in BenchmarkScores.model_fields}))
    if document["file"]:
        yield f"\nThe result is in {document['file']}, and the episodes are beside it."


def evaluate(document: Document) -> Pieces:
    from turnwright.schemas.results import Evaluation
    from turnwright.store.summary import evaluation_notes, evaluation_tables

    yield from evaluation_tables(result := Evaluation.model_validate(document))
    if result.findings:
        yield f"\nCommonest findings, in {result.episodes} episodes", "bold"
    for found in result.findings:
        yield f"{found.episodes:5} {found.check} ({found.severity}): {found.example[:160]}"
    for blame, count in result.spoiled.items():
        yield f"Left out: {count} of {result.episodes} episodes, spoiled by the {blame}."
    yield from evaluation_notes(result)
    if document["file"]:
        yield f"\nThe result is in {document['file']}."


def evolve(document: Document) -> Pieces:
    from turnwright.schemas.results import Evolution
    from turnwright.store.summary import evolution_tables

    yield from evolution_tables(evolution := Evolution.model_validate(document))
    best = "The best model is in" if evolution.best else "No round improved on the student,"
    yield f"\n{best} {document['model']}. The rounds are in {document['report']}."


def record(document: Document, out: str) -> Pieces:
    yield f"Calls recorded: {document['finished']:,} finished, and {document['failed']:,} failed or cut off."
    for reason, count in document["lost"].items():
        yield f"Passed on but not recorded: {count:,}, because {reason}.", "yellow"
    if document["problem"]:
        yield f"The calls are in {out}, but were not made into a run. {document['problem']}", "red"
    elif document["conversations"]:
        yield f"Conversations in {out}: {document['conversations']:,}, with their personal data.", "bold"
        yield f"To replace that: turnwright import {shlex.quote(out)} --out CLEAN"


def export(document: Document, out: str) -> Pieces:
    rows, turns = ", ".join(f"{split} {count:,}" for split, count in document["rows"].items()), document["turns"]
    yield f"Wrote {', '.join(document['files'])} to {out}. Rows: {rows}."
    yield f"{turns['trained']:,} assistant turns are trained on, and {turns['masked']:,} masked ones are not."
    yield from document["notes"]


def publish(document: Document, dry_run: bool, public: bool) -> Pieces:
    from rich.filesize import decimal

    files = document["files"]
    if document["left_out"]:
        yield f"Left out, as no part of the {document['type']}: {', '.join(document['left_out'][:_LISTED])}."
    if dry_run:
        yield from (f"{decimal(size):>10}  {name}" for name, size in islice(files.items(), _LISTED))
        yield (
            f"The scan passed. {len(files):,} files ({decimal(sum(files.values()))}) would go to the "
            f"{'public' if public else 'private'} {document['type']} {document['repository']}. The Hub was not asked."
        )
        return
    yield f"Uploaded {len(document['uploaded']):,} of {len(files):,} files, and deleted {len(document['deleted']):,}."
    yield f"Version {document['tag']} is at {document['url']} ({'private' if document['private'] else 'public'})."
    if public and document["private"]:
        yield "The repository was private and stays so, since its history would show too. Change that in its settings."


def schedule(document: Document) -> Pieces:
    from turnwright.schemas.manifest import Manifest
    from turnwright.store.summary import gate_table

    yield gate_table(Manifest.model_validate(document["manifest"]))
    yield f"\n{document['summary']}", "bold"
    if document["model"]:
        yield f"The model is in {document['model']}."
    if document["evaluation"]:
        yield from evaluate(document["evaluation"])
    for published in document["published"]:
        place = f"Version {published['tag']} is at {published['url']}" if "url" in published else "The scan passed"
        yield f"{place}, for the {published['type']} {published['repository']}."


def synth(document: Document) -> Pieces:
    for domain in document["domains"]:
        yield f"{domain['status']:<9}  {domain['file']}", "green" if domain["status"] == "accepted" else "red"
        yield from (f"  {line}" for line in (*domain["reasons"], *(f"Left out: {text}" for text in domain["left_out"])))
    yield f"Accepted {document['accepted']} of {len(document['domains'])} tried.", "bold"
    if document["recipe"]:
        command = f"turnwright preview {shlex.quote(document['recipe'])} --model none"
        yield f"The tests don't judge sense, so read some conversations: {command}"
    if any(domain["status"] == "rejected" for domain in document["domains"]):
        yield "To test a draft that you have edited, run this command again."
