"""From an evaluation to a target for new tasks: where a model fails, and how many tasks each such place gets.

- `cases_of` takes the evaluation apart, request by request.
- `weaknesses` tells a weakness from the failures that a model makes everywhere. A failed request has a kind and needs
  several tools and edges, and most of them are innocent. So the trait that best separates failures from successes is
  taken first, its requests are set aside, and the search starts again. Kinds are then judged over all the domains of a
  mix together, since each may have only a few tasks.
- `renewed` keeps a bounded pool of weaknesses from round to round, and `aim` gives each its share of the new tasks.

Traces need no evaluation: the target is the real workflows that a run lacks, and those that the recorded agent failed.
"""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, pstdev

from turnwright.domains.loader import load_traced
from turnwright.errors import InputError
from turnwright.generators.hint_gaps import worth
from turnwright.profiles.real_workflows import real_usage
from turnwright.schemas.domain_settings import Focus
from turnwright.schemas.profile import workflow_name
from turnwright.schemas.recipe import Recipe, Rounds
from turnwright.schemas.results import (
    EVALS_FOLDER,
    Evaluation,
    Group,
    GroupSort,
    NewWorkflow,
    Outline,
    TaskResult,
    Trial,
    Weakness,
)
from turnwright.store.cleaned_copy import is_cleaned_copy
from turnwright.store.result_files import read_result
from turnwright.store.run_folder import RunFolder
from turnwright.store.trace_reader import is_run, read_traces
from turnwright.store.usage_gaps import compare, compared_usage

log = logging.getLogger(__name__)

Trait = tuple[GroupSort, str]

MIN_EVIDENCE = 3.0  # a log-likelihood ratio: the trait makes the failures about 20 times as likely
MIN_RECURRENCES = 2
EXAMPLES = 8
GROUPS_OF_A_SORT = 8

MIN_TO_JUDGE = 3  # requests, with fewer of which an old weakness stays as it was
RETESTED_SHARE = 0.4  # of a probe
# Of the aimed share. Thin evidence and single tasks get little, so that chance can't narrow the data.
FOR_EVIDENCE = 0.1
FOR_A_REAL_NEED = 3  # the most that a share of the real work is multiplied by
FOR_ANOTHER, FOR_OTHERS = 0.1, 0.5
FOR_ALL_DOMAINS = 0.6  # the most, which leaves room for each domain's own
FOR_A_WORKFLOW, FOR_WORKFLOWS = 0.2, 0.5  # that are new


@dataclass(frozen=True)
class RequestCase:
    """One request of one task, over the episodes that got to it without an error."""

    domain: str
    outlines: Sequence[Outline]  # of the task, up to and including this request
    failure: float = 0
    spread: float = 0  # of the whole task's reward
    checks: tuple[str, ...] = ()
    mended: float | None = None  # the share of the task's lost reward that hints won back

    @cached_property
    def traits(self) -> frozenset[Trait]:
        own = self.outlines[-1]
        traits: set[Trait] = {("kind", own.kind)}
        traits.update(("tool", name) for name in (own.goal, *own.tools) if name)
        traits.update(("edge", name) for name in own.edges)
        return frozenset(traits | ({("workflow", own.workflow)} if own.workflow else set()))

    @cached_property
    def requests(self) -> tuple[str, ...]:
        return tuple(f"{one.kind}:{one.goal}".rstrip(":") for one in self.outlines if not one.amends)

    def focus(self, needs: Sequence[str]) -> Focus:
        return Focus(requests=self.requests, needs=tuple(needs), share=1, domain=self.domain)

    def holds(self, weakness: Weakness) -> bool:
        if weakness.domain not in ("", self.domain):
            return False
        if weakness.sort in ("check", "task"):
            return any(focus.requests[-1] == self.requests[-1] for focus in weakness.examples)
        return (weakness.sort, weakness.name) in self.traits


def cases_of(evaluation: Evaluation, mended: Mapping[str, float] | None = None) -> list[RequestCase]:
    return [case for task in evaluation.by_task for case in _cases(task, (mended or {}).get(task.id))]


def _cases(task: TaskResult, mended: float | None) -> Iterator[RequestCase]:
    """What follows an episode's first error is left out: it may fail only because the state is already wrong."""
    trials = [trial for trial in task.trials if trial.is_judged]
    ends = [_first_failure(trial) for trial in trials]
    for place in range(len(task.outlines)):
        if reached := sum(end >= place for end in ends):
            failed = [trial for trial, end in zip(trials, ends, strict=True) if end == place]
            checks = Counter(check for trial in failed for check in trial.checks)
            spread = pstdev(trial.reward for trial in trials)
            names = tuple(name for name, _ in checks.most_common())
            yield RequestCase(task.domain, task.outlines[: place + 1], len(failed) / reached, spread, names, mended)


def _first_failure(trial: Trial) -> int:
    """A wrong goodbye counts against the last request."""
    if trial.succeeded:
        return len(trial.progress)
    return next((place for place, done in enumerate(trial.progress) if done < 1), len(trial.progress) - 1)


def groups(cases: Sequence[RequestCase]) -> list[Group]:
    """Those of each sort that have the most failures."""
    members: defaultdict[tuple[str, GroupSort, str], list[RequestCase]] = defaultdict(list)
    for case in cases:
        for sort, name in case.traits:
            members[case.domain, sort, name].append(case)
        for name in case.checks:
            members[case.domain, "check", name].append(case)
    found = [
        Group(domain=domain, sort=sort, name=name, requests=len(own), failure=failure_of(own))
        for (domain, sort, name), own in sorted(members.items())
    ]
    found.sort(key=lambda group: -group.requests * group.failure**2)
    ranks: Counter[str] = Counter()
    return [g for g in found if g.failure and (ranks.update([g.sort]) or ranks[g.sort] <= GROUPS_OF_A_SORT)]


def weaknesses(cases: Sequence[RequestCase]) -> list[Weakness]:
    found: list[Weakness] = []
    domains = [*dict.fromkeys(case.domain for case in cases)]
    for domain in [*domains, *[""] * (len(domains) > 1)]:
        while best := _most_telling([case for case in cases if domain in ("", case.domain)], only_kinds=not domain):
            evidence, trait = best
            own = [case for case in cases if domain in ("", case.domain) and trait in case.traits]
            found.append(_weakness(domain, *trait, own, evidence))
            cases = [case for case in cases if not case.holds(found[-1])]
    return found + [one for name in domains for one in _others(name, [case for case in cases if case.domain == name])]


def failure_of(cases: Sequence[RequestCase]) -> float:
    return round(fmean(case.failure for case in cases), 4)


def promise(cases: Sequence[RequestCase]) -> float:
    """How much there is to learn: most where rewards vary, and as much where every episode fails."""
    return round(fmean(max(case.spread, case.failure / 2) if case.failure else 0 for case in cases), 4)


def _mended(cases: Sequence[RequestCase]) -> float | None:
    known = [(case.mended, case.failure) for case in cases if case.failure and case.mended is not None]
    return round(fmean([share for share, _ in known], [weight for _, weight in known]), 4) if known else None


def _others(domain: str, cases: Sequence[RequestCase]) -> Iterator[Weakness]:
    """The failures that no trait explains."""
    failed = [case for case in cases if case.failure]
    for name, count in Counter(check for case in failed for check in case.checks).items():
        if count > MIN_RECURRENCES:
            yield _weakness(domain, "check", name, [case for case in failed if name in case.checks])
    for name in dict.fromkeys(case.requests[-1] for case in failed):
        yield _weakness(domain, "task", name, [case for case in cases if case.requests[-1] == name])


def _most_telling(cases: Sequence[RequestCase], only_kinds: bool) -> tuple[float, Trait] | None:
    """Each request counts once, since its episodes are not independent."""
    failures: defaultdict[Trait, list[float]] = defaultdict(list)
    for case in cases:
        for trait in (trait for trait in case.traits if trait[0] == "kind" or not only_kinds):
            failures[trait].append(case.failure)
    count, failed, scored = len(cases), sum(case.failure for case in cases), []
    for trait, own in failures.items():
        if sum(map(bool, own)) >= MIN_RECURRENCES and len(own) < count and fmean(own) > failed / count:
            apart = _fit(sum(own), len(own)) + _fit(failed - sum(own), count - len(own))
            scored.append((round(apart - _fit(failed, count), 6), trait))
    # Of two that explain as much, a workflow is the narrower.
    telling = (one for one in scored if one[0] >= MIN_EVIDENCE)
    return max(telling, key=lambda one: (one[0], one[1][0] != "workflow", one[1]), default=None)


def _fit(failed: float, count: int) -> float:
    """The log-likelihood of these failures, at their own rate."""
    return sum(part * math.log(part / count) for part in (failed, count - failed) if part > 1e-9)


def _focus_on(domain: str, sort: GroupSort, name: str, case: RequestCase) -> Focus:
    if sort == "workflow":
        return Focus(workflow=name, share=1, domain=domain)
    if not domain:  # other domains have other tools
        return Focus(requests=tuple(part.partition(":")[0] for part in case.requests), share=1)
    return case.focus({"kind": (), "tool": (name,), "edge": (name,)}.get(sort, case.outlines[-1].tools))


def _weakness(domain: str, sort: GroupSort, name: str, cases: Sequence[RequestCase], evidence: float = 0) -> Weakness:
    failed = sorted((case for case in cases if case.failure), key=lambda case: -promise([case]))
    examples = dict.fromkeys(_focus_on(domain, sort, name, case) for case in failed)
    priority = evidence or promise(cases) / (2 if sort == "check" else 1)  # a check's cases are all failures
    checks = Counter(check for case in failed for check in case.checks)
    return Weakness(
        domain=domain,
        sort=sort,
        name=name,
        requests=len(cases),
        failure=failure_of(cases),
        recurring=bool(evidence),
        priority=round(priority * worth(_mended(cases)), 6),
        mended=_mended(cases),
        spread=round(fmean(case.spread for case in cases), 4),
        checks=tuple(check for check, _ in checks.most_common(3)),
        examples=tuple(examples)[:EXAMPLES],
    )


def renewed(
    pool: Sequence[Weakness], cases: Sequence[RequestCase], settings: Rounds, number: int = 1
) -> tuple[list[Weakness], list[Weakness]]:
    """The pool after a probe, the most pressing first, and those that left it because they are mastered."""
    members = {one.key: one.model_copy(update={"since": number}) for one in weaknesses(cases)}
    retired = []
    for old in pool:
        own = [case for case in cases if case.holds(old)]
        if len(own) >= MIN_TO_JUDGE:
            measured = {"requests": len(own), "failure": failure_of(own), "mended": _mended(own)}
            old = old.model_copy(update=measured | {"priority": promise(own) * worth(_mended(own)), "recurring": False})
            if _is_mastered(old, settings):
                retired.append(old)
                members.pop(old.key, None)
                continue
        members[old.key] = members.get(old.key, old).model_copy(update={"since": old.since, "in_data": None})
    unmastered = (one for one in members.values() if not _is_mastered(one, settings))
    ranked = sorted(unmastered, key=lambda one: (not one.recurring, -one.priority, one.key))
    return ranked[: settings.pool], retired


def aim(
    pool: Sequence[Weakness], share: float, length: int | None = None, written: Sequence[NewWorkflow] = ()
) -> tuple[Focus, ...]:
    """For new data. With `length`, an aimed task has only so many of the requests that led up to the failure."""
    target: list[Focus] = []
    for domain in sorted({*(one.domain for one in pool), *(one.domain for one in written)}):  # that of all comes first
        left = share - sum(focus.share for focus in target if not focus.domain)
        names = [one.name for one in written if one.domain == domain and not one.dropped]
        if names and (each := _rounded(left * min(FOR_A_WORKFLOW, FOR_WORKFLOWS / len(names)))):
            target += (Focus(workflow=name, share=each, domain=domain, reason=f"new workflow {name}") for name in names)
            left -= each * len(names)
        own = [one for one in pool if one.domain == domain]
        recurring, others = [one for one in own if one.recurring], [one for one in own if not one.recurring]
        first = min(FOR_EVIDENCE * sum(one.priority for one in recurring), 1 if domain else FOR_ALL_DOMAINS)
        for tier, part in (recurring, first), (others, min(FOR_ANOTHER * len(others), FOR_OTHERS, 1 - first)):
            whole = sum(one.priority for one in tier) or 1
            target += (focus for one in tier for focus in _shared(one, left * part * one.priority / whole, length))
    return tuple(target)


def retest(pool: Sequence[Weakness]) -> tuple[Focus, ...]:
    """For a probe. Each weakness of a domain gets as many tasks, so that all can be judged."""
    counts = Counter(one.domain for one in pool)
    share = RETESTED_SHARE / (2 if "" in counts and len(counts) > 1 else 1)
    return tuple(focus for one in pool for focus in _shared(one, share / counts[one.domain]))


def _is_mastered(weakness: Weakness, settings: Rounds) -> bool:
    return round(1 - weakness.failure, 4) >= settings.mastered


def _rounded(share: float) -> float:
    """Down, so that shares never add up to more than was shared out."""
    return math.floor(1e5 * max(share, 0)) / 1e5


def _shared(weakness: Weakness, share: float, length: int | None = None) -> Iterator[Focus]:
    examples = dict.fromkeys(focus.shortened(length) if length else focus for focus in weakness.examples)
    if each := _rounded(share / len(examples)):
        reason = f"{weakness.sort} {weakness.name}"
        yield from (focus.model_copy(update={"share": each, "reason": reason}) for focus in examples)


_HOW = "`turnwright eval RUN --split validation` writes one"


def _aim_at_traces(run: Path, most: float) -> tuple[Focus, ...]:
    """A workflow gets what the run lacks of it, and the share of all real work that is failed at it."""
    manifest = (folder := RunFolder(run)).read_manifest()
    if is_cleaned_copy(manifest):  # it has no synthetic data to lack anything
        traces = read_traces(run)
        usage = real_usage(traces, load_traced(traces, Recipe(domain=str(run))))
        compared = [compare(usage, traces.conversations)]
    elif not (compared := compared_usage(folder, manifest)):
        raise InputError(f"{run} was made without traces, so it shows nothing to aim at. Give an evaluation: {_HOW}.")
    target: list[Focus] = []
    for each in compared:
        rows = [row for row in each.rows if row.name != workflow_name((), "")]  # which says nothing of the request
        needs = {(row.name, "lacking"): row.lack for row in rows} | {(row.name, "failed"): row.failures for row in rows}
        scale = min(FOR_A_REAL_NEED, most / (sum(needs.values()) or 1))
        for (name, why), need in needs.items():
            if share := _rounded(scale * need):
                # The agent's own lookups may be why it failed. But only the same ones make up for a lack.
                near, reason = why == "failed", f"{why}: {name}"
                target.append(Focus(workflow=name, or_nearest=near, share=share, domain=each.domain, reason=reason))
    if not target:
        log.warning("%s shows nothing to aim at, so the tasks are sampled as usual.", run)
    return tuple(target)


def read_target(file: Path, settings: Rounds) -> tuple[Focus, ...]:
    """`target: FILE`: from an evaluation's result or a run with traces, to the aim that a run records."""
    if is_run(file):
        return _aim_at_traces(file, settings.aimed_share)
    if not file.is_file():
        hint = "" if file.suffix or file.is_dir() else " To aim at a tool, use the key `must_call_any`."
        raise InputError(f"The target {file} is not an evaluation's file. {_HOW}, in RUN/{EVALS_FOLDER}.{hint}")
    evaluation = read_result(file, Evaluation)
    if evaluation.split == "test":
        raise InputError(
            f"{file} is an evaluation of the test split. Data that is aimed at its failures would raise the test "
            f"score without showing anything, so aim with another split: {_HOW}."
        )
    if not (cases := cases_of(evaluation)):
        raise InputError(f"{file} doesn't say what its tasks were. Evaluate again: {_HOW}.")
    pool, _ = renewed((), cases, settings)
    if not (target := aim(pool, settings.aimed_share)):
        log.warning("%s shows nothing to aim at, so the tasks are sampled as usual.", file)
    return target
