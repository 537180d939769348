"""The same conversations in Turnwright and in its peers: conversations a CPU second, memory, and the first row.

    for peer in oumi==0.9 data-designer==0.9.7 verifiers==0.4.0; do
        uv venv ${peer%==*} && uv pip install --python ${peer%==*}/bin/python $peer
    done
    python -m benchmarks.peers --oumi oumi/bin/python --data-designer data-designer/bin/python \\
        --verifiers verifiers/bin/python [-n 300]

The job is `library`, with 32 conversations in flight against one instant stand-in server. `turnwright generate` meets
oumi and Data Designer, and a model plays both sides. `turnwright eval` meets verifiers, and the user is scripted.
The peers play the first conversations of a Turnwright run's train split, turn for turn, and run the tools.

Data Designer slows as its job grows.

What differs. Turnwright has its default settings. So it also samples its tasks, keeps a state for each conversation,
checks every turn, calls a reader for each prose turn, and drops near-duplicates, of which only the kept ones count.
The peers get their tasks ready-made and do none of that, though oumi plans each conversation in one more call, and
verifiers compares the calls with the gold ones. `jobs/` has each peer's script, which says how it is driven.
verifiers runs in two ways. Its lightest built-in harness starts a process for each turn, so that gets only three
conversations, which flatters its memory and its first row. A harness of our own, in its process, is its best case.

Each program runs three times: once to warm its caches, then a small job, then the large one. CPU time and memory are
those of its whole tree of processes. The rate without start-up is from the difference between the two jobs. The first
row is the first finished conversation on disk: in the journal for `generate`, in the result file for `eval`, in the
JSONL file for oumi and verifiers, and in a Parquet batch for Data Designer.

It runs on Linux, with `unshare` and `ip`, where only loopback exists. Telemetry is off too. Turnwright's embedding
model must be in the Hugging Face cache, as it is after any run.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow.parquet

import turnwright
from benchmarks.namespaces import enter_namespaces
from benchmarks.peers.replay import ReplayServer, Script
from turnwright.schemas.rows import Trajectory
from turnwright.store.journal import Journal
from turnwright.training.task_set import RunData

CONCURRENCY, SMALL = 32, 10
JOBS, ROOT = Path(__file__).with_name("jobs"), Path(__file__).resolve().parents[2]
KEPT_VARIABLES = ("PATH", "HOME", "LANG", "HF_HOME", "HF_HUB_CACHE", "OMP_NUM_THREADS")
OFFLINE = {"DO_NOT_TRACK": "1", "NEMO_TELEMETRY_ENABLED": "false", "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}


@dataclass
class Program:
    name: str
    command: Callable[[int], list]  # for so many conversations. It runs in an empty folder
    rows: Callable[[Path], int]  # in that folder, at the end
    has_a_row: Callable[[Path], bool]
    is_ours: bool = False
    sizes: tuple[int, int] | None = None  # of the two jobs, for a program that is too slow for the usual ones


class Run(NamedTuple):
    rows: int
    calls: int
    cpu: float
    seconds: float
    first_row: float
    memory: int


def is_written(pattern):
    return lambda folder: any(file.stat().st_size for file in folder.glob(pattern))


def generate(url):
    def has_a_row(folder):
        journal = folder / "run/.turnwright/journal.jsonl"
        with suppress(FileNotFoundError):
            if b'"conversation":' in journal.read_bytes():
                return any(outcome.kept for outcome in Journal(journal, 0).outcomes.values())
        return is_written("run/trajectories/*.parquet")(folder)

    words = [sys.executable, "-m", "turnwright", "generate", "library", "--out", "run", "--base-url", url]
    return Program(
        "Turnwright generate",
        lambda n: [*words, "--concurrency", CONCURRENCY, "-n", n],
        lambda folder: RunData(folder / "run").manifest.counts.kept,
        has_a_row,
        is_ours=True,
    )


def evaluate(run, url):
    def rows(folder):
        tasks = json.loads((folder / "result.json").read_text())["by_task"]
        return sum(trial["acted"] for task in tasks for trial in task["trials"])

    words = [sys.executable, "-m", "turnwright", "eval", run, "--split", "train", "-k", 1, "--base-url", url]
    return Program(
        "Turnwright eval",
        lambda n: [*words, "--out", "result.json", "--concurrency", CONCURRENCY, "-n", n],
        rows,
        is_written("result.json"),
        is_ours=True,
    )


def oumi(python):
    def rows(folder):
        return len((folder / "rows.jsonl").read_bytes().splitlines())

    return Program("oumi", lambda n: [python, JOBS / "oumi_job.py"], rows, is_written("rows.jsonl"))


def data_designer(python):
    batches = "artifacts/dataset/parquet-files/*.parquet"

    def rows(folder):
        return sum(pyarrow.parquet.read_metadata(file).num_rows for file in folder.glob(batches))

    return Program("Data Designer", lambda n: [python, JOBS / "designer_job.py"], rows, is_written(batches))


def verifiers(name, python, url, taskset, harness, sizes=None):
    def rows(folder):
        episodes = map(json.loads, (folder / "outputs/run/traces.jsonl").read_bytes().splitlines())
        return sum(one["traces"][0]["rewards"]["made_the_gold_calls"]["score"] == 1 for one in episodes)

    words = [python.with_name("vf-eval"), taskset, "--env.agent.harness.id", harness, "--no-push", "--run.dir", "run"]
    words += ["-m", "stand-in", "--client.base-url", url, "--client.api-key-var", "NO_KEY", "-c", CONCURRENCY]
    return Program(name, lambda n: words, rows, is_written("outputs/run/traces.jsonl"), sizes=sizes)


def memory_of(processes):
    """Their resident memory, with the pages of shared libraries counted once."""
    sizes = []
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_info())
    return sum(size.rss - size.shared for size in sizes) + max((size.shared for size in sizes), default=0)


class Bench:
    """The recorded job, and the timing of a program on it."""

    def __init__(self, server, scratch, n):
        self._server, self._scratch, self.run = server, scratch, scratch / "recorded"
        # More than n, since a run plays ahead of what it needs, and `eval` takes the train split.
        served = {"base_url": server.url, "concurrency": CONCURRENCY}
        with server.recording():
            turnwright.generate("library", out=self.run, n=int(1.15 * n) + CONCURRENCY, **served)
            turnwright.evaluate(self.run, split="train", trials=1, n=n, **served)
        rows = [*RunData(self.run).rows("trajectories", "train", Trajectory)][:n]
        self._scripts = [*map(Script, rows)]
        self._job = {
            "url": server.url,
            "concurrency": CONCURRENCY,
            "db": str(files("turnwright.data.library") / "db.json"),
            "policy": rows[0].messages[0].content,
            "tools": max((json.loads(row.tools) for row in rows), key=len),
        }

    def measure(self, program, n):
        server, scripts = self._server, [] if program.is_ours else self._scripts[:n]
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            folder = Path(name)
            (job := folder / "job.json").write_text(
                json.dumps(self._job | {"conversations": [script.for_a_peer() for script in scripts]})
            )
            theirs = {"PYTHONPATH": str(JOBS), "PEER_JOB": str(job), "HOME": str(self._scratch)}
            variables = os.environ | ({} if program.is_ours else theirs)
            server.begin(scripts)
            status, *figures = self._timed(program, [*map(str, program.command(n))], folder, variables)
            # A peer's writes keep nothing, so a few of its results differ from the recorded ones.
            same = sum(json.dumps(json.loads(ours)) == theirs for ours, theirs in server.results if ours[0] in "[{")
            faults = {
                "failed": status,
                "sent requests that were not recorded": server.unknown,
                "left turns out": server.agent_turns_left,
                "did not run the tools": scripts and not same > 0.7 * len(server.results),
                "has too few rows": not status and program.rows(folder) != n,
            }
            for fault in filter(faults.get, faults):
                sys.exit(f"{(folder / 'log').read_text()[-5000:]}\n{program.name} {fault}.")
        return Run(n, server.calls, *figures)

    def _timed(self, program, words, folder, variables):
        """This is process 1 here, so it inherits any orphan, whose CPU time then counts too."""
        me, memory, first_row = psutil.Process(), 0, None
        others, before, start = set(me.children(recursive=True)), children_cpu(), time.perf_counter()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(words, cwd=folder, env=variables, stdout=log, stderr=log)
        while process.poll() is None:
            now, memory = time.perf_counter(), max(memory, memory_of(set(me.children(recursive=True)) - others))
            if first_row is None and program.has_a_row(folder):
                first_row = now - start
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        psutil.wait_procs(set(me.children()) - others, timeout=30)
        return process.returncode, children_cpu() - before, seconds, first_row or seconds, memory


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(bench, programs, n):
    """A table, in which each figure of a peer's is followed by Turnwright's lead: above 1, Turnwright is ahead."""
    heads = "Conversations | Model calls each | A CPU second | Without start-up | Peak MiB | First row, s | All rows, s"
    print(f"\n| Program | {heads} | Small job, s |\n{'|---' * 9}|", flush=True)
    ours = None
    for program in programs:
        few, many = program.sizes or (SMALL, n)
        _, small, large = (bench.measure(program, size) for size in (1, few, many))
        rates = large.rows / large.cpu, (large.rows - small.rows) / (large.cpu - small.cpu)
        figures = (*rates, large.memory / 2**20, large.first_row, large.seconds, small.seconds)
        ours = ours or figures
        leads = [a / b if place < len(rates) else b / a for place, (a, b) in enumerate(zip(ours, figures, strict=True))]
        if program.sizes:
            leads[-2:] = None, None  # they are times for other jobs
        cells = [
            f"{figure:,.{0 if figure >= 100 else 1 if figure >= 1 else 2}f}"
            + (f" ({lead:.2f}x)" if lead and not program.is_ours else "")
            for figure, lead in zip(figures, leads, strict=True)
        ]
        print(f"| {program.name} | {many} | {large.calls / many:.1f} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", type=int, default=300, help="Conversations in the large job.")
    for peer in "oumi", "data-designer", "verifiers":
        parser.add_argument(f"--{peer}", metavar="PYTHON", type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    if options.n <= SMALL:
        parser.error(f"-n must be more than the small job's {SMALL}")
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    scratch = enter_namespaces(kept | OFFLINE | {"PYTHONPATH": str(ROOT)})
    with ReplayServer() as server:
        bench, url = Bench(server, scratch, options.n), server.url
        writers = [generate(url)]
        writers += [oumi(options.oumi)] if options.oumi else []
        writers += [data_designer(options.data_designer)] if options.data_designer else []
        players = [evaluate(bench.run, url)]
        if python := options.verifiers:
            players += [
                verifiers("verifiers, own loop", python, url, "verifiers_loop_job", "verifiers_loop_job"),
                verifiers("verifiers, null harness", python, url, "verifiers_job", "null", sizes=(1, 3)),
            ]
        print("In brackets: how many times better Turnwright is. Under 1, it is behind.")
        for programs in writers, players:
            compare(bench, programs, options.n)


if __name__ == "__main__":
    main()
