"""An evolution's figures as plain-text tables, for the terminal and the Prefect UI."""

from turnwright.schemas.evolution import Evolution, Round
from turnwright.schemas.results import Scores
from turnwright.store.summary import Table

POOL_SHOWN = 8


def percent(scores: Scores | None, sign: str = "") -> str:
    """pass^1, with its interval."""
    if not scores or scores.pass_1 is None:
        return "-"
    low, high = scores.intervals["pass^1"]
    return f"{100 * scores.pass_1:{sign}z.0f} ({100 * low:{sign}z.0f} to {100 * high:{sign}z.0f})"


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
