"""The gates that a run passes before it is complete, and so before it can be published.

Yield and the scripted share judge the latest batch alone: the rows added since the run was last complete. Otherwise a
long good history would hide a bad night. Coverage and replay judge every row, since every row is published.
The scripted share is no gate with no reader, where no model is asked for prose that could be trained on.
"""

from collections.abc import Iterator

from turnwright.schemas.manifest import Gate, Manifest, Totals
from turnwright.schemas.recipe import Recipe
from turnwright.store import summary

NAMES = YIELD, COVERAGE, REPLAY, SCRIPTED = "min_yield", "min_coverage", "max_replay_errors", "max_scripted_share"


def extending(saved: Manifest) -> Manifest:
    """`saved` as a command that adds rows finds it. If it is complete, they are a new batch."""
    return saved.model_copy(update={"accepted": _totals(saved), "gates": ()}) if saved.status == "complete" else saved


def judged(manifest: Manifest, recipe: Recipe, replay_errors: int | None = None) -> tuple[Gate, ...]:
    return tuple(
        Gate(
            name=name,
            value=value,
            limit=(limit := getattr(recipe, name)),
            rows=rows,
            passed=value >= limit if name.startswith("min_") else value <= limit,
        )
        for name, value, rows in _measures(manifest, replay_errors)
    )


def failure(manifest: Manifest) -> str | None:
    sentences = [_explained(gate, manifest) for gate in manifest.gates if not gate.passed]
    return " ".join([*sentences, "The conversations are kept."]) if sentences else None


def _measures(manifest: Manifest, replay_errors: int | None) -> Iterator[tuple[str, float, int]]:
    now, before = _totals(manifest), manifest.accepted
    new = now.kept - before.kept
    yield YIELD, new / max(now.tried - before.tried, 1), new
    if tools := [part.tools for part in manifest.coverage.values()]:
        yield COVERAGE, min(own.covered / max(own.total, 1) for own in tools), now.kept
    if manifest.models.agent is not None and (manifest.models.reader or manifest.prose is None):
        yield SCRIPTED, (now.scripted - before.scripted) / max(now.worded - before.worded, 1), new
    if replay_errors is not None:
        yield REPLAY, replay_errors, now.kept
    else:  # errors stand until the rows are replayed again, and a pass only until there are more
        earlier = [gate for gate in manifest.gates if gate.name == REPLAY]
        yield from ((REPLAY, gate.value, gate.rows) for gate in earlier if gate.value or gate.rows == now.kept)


def _totals(manifest: Manifest) -> Totals:
    counts, turns = manifest.counts, manifest.authorship.turns("assistant")
    worded = turns.total() - turns["plan"]
    return Totals(tried=counts.tried, kept=counts.kept, worded=worded, scripted=turns["scripted"])


def _explained(gate: Gate, manifest: Manifest) -> str:
    counts, limit = manifest.counts, f"{gate.name} ({gate.limit:g})"
    batch = f" in the latest {gate.rows:,} conversations" if manifest.accepted.kept else ""
    if gate.name == YIELD:
        reasons = summary.commonest(counts.rejection_reasons, 3)
        return f"The yield{batch} is {gate.value:.1%}, below {limit}. The run's commonest rejections: {reasons}."
    if gate.name == COVERAGE:
        name, least = min(manifest.coverage.items(), key=lambda item: item[1].tools.covered / item[1].tools.total)
        return (
            f"The conversations call {gate.value:.1%} of the tools of {name}, below {limit}. "
            f"Never called: {', '.join(least.tools.missing[:10])}. `turnwright check` says what no task reaches."
        )
    if gate.name == REPLAY:
        return (
            f"Replay found {gate.value:,.0f} errors, above {limit}. `turnwright verify` lists them, "
            "and the next scheduled run replays the rows again."
        )
    checks = summary.commonest(counts.failed_checks, 3)
    return (
        f"The scripted share of the agent's turns{batch} is {gate.value:.1%}, above {limit}: "
        f"{manifest.models.agent} wrote too little of this data. "
        + (f"Its commonest failed checks: {checks}. " if checks else "")
        + "Use a stronger model, or raise max_scripted_share in the recipe."
    )
