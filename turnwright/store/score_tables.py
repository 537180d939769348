"""An evaluation's and an evolution's scores as plain-text tables, for the terminal and the Prefect UI."""

from turnwright.schemas.evolution import Evolution, Round
from turnwright.schemas.results import Evaluation, Scores
from turnwright.store.summary import Table

POOL_SHOWN = 8


def percent(scores: Scores | None, sign: str = "", name: str = "pass^1") -> str:
    """One score, with its interval."""
    if not scores or (value := getattr(scores, name.replace("^", "_"))) is None:
        return "-"
    low, high = scores.intervals[name]
    return f"{100 * value:{sign}z.0f} ({100 * low:{sign}z.0f} to {100 * high:{sign}z.0f})"


def evaluation_tables(result: Evaluation) -> list[Table]:
    def row(kind: str, scores: Scores, sign: str = "") -> tuple[str, ...]:
        cells = (percent(scores, sign, name) for name in ("pass^1", "pass^k", "progress", "over_calling"))
        return kind, str(scores.tasks), *cells

    header = ("Kind", "Tasks", "pass^1", f"pass^{result.k}", "Progress", "Over-calling")
    rows = [(*row(kind, one), f"{one.served} of {one.reached}") for kind, one in result.kinds.items()]
    title = f"{result.model} on the {result.split} split, in percent, with 95% intervals"
    note = "A kind's row covers the tasks that hold it. Served counts only its own requests."
    tables = [Table(title, (*header, "Served"), [(*row("all", result), ""), *rows], note)]
    if other := result.against:
        changes = [row(kind, one, "+") for kind, one in {"all": other, **other.kinds}.items()]
        tables.append(Table(f"{result.model} less {other.model}, in points, paired by task", header, changes))
    return tables


def decision(one: Round) -> str:
    if one.promoted and one.gain and not one.gain.pass_1:
        return "promoted on reward"
    return "unfinished" if one.promoted is None else "promoted" if one.promoted else "not promoted"


def evolution_tables(evolution: Evolution) -> list[Table]:
    rows: list[tuple[str, ...]] = [("start", "", "", "", "", percent(evolution.baseline), "", "")]
    for one in evolution.rounds:
        counts = (one.number, len(one.pool), len(one.retired), one.conversations or "-")
        scores = (percent(one.validation), percent(one.gain, "+"), decision(one))
        rows.append((*map(str, counts), f"{one.aimed:.0%}", *scores))
    header = ("Round", "Pool", "Retired", "Data", "Aimed", "Validation", "Change", "")
    tables = [Table("Rounds", header, rows, "pass^1 in percent, with 95% intervals.")]
    if evolution.rounds and (members := evolution.rounds[-1].pool[:POOL_SHOWN]):
        rows = [(f"{m.sort} {m.name}", str(m.requests), f"{m.failure:.0%}", ", ".join(m.checks)) for m in members]
        tables.append(Table("Weaknesses in the last round", ("Weakness", "Requests", "Failed", "Checks"), rows))
    if test := evolution.test:
        rows = [(str(test.last.tasks), percent(test.first), percent(test.last), percent(test.gain, "+"))]
        tables.append(Table("The test split", ("Tasks", "Student", f"Round {evolution.best}", "Change"), rows))
    return tables
