"""Finding an argument's values by trial, where no name leads to them.

Each field of the data is tried, and so is the text in the tool's own code. A call that works proves nothing, since
many tools take anything, so a value counts only if the tool treats it otherwise than junk.
"""

from collections import Counter
from collections.abc import Iterator

from turnwright.domains.english import singular
from turnwright.domains.paths import clone, put, value_at
from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.generators.discovery.trials import Sample, Trials
from turnwright.generators.planning.roles import COLUMN
from turnwright.schemas.base import Json, rng_for, to_text

JUNK = "zq9xj7"
JUNK_NUMBER = 987_654_321
MAX_COLUMNS = 20
COLUMN_TRIES = 16
LITERAL_TRIES = 400
_SETTLED = ("actor", "known", "choice", "constant", "examples")


def probe(trials: Trials, tool: Tool, options: dict[str, list[str]]) -> dict[str, str] | None:
    """Roles with which the tool works. `options` are the ones that names suggest for each slot."""
    required = [slot for slot in tool.slots if slot.required]
    usual = {slot.key: options[slot.key][0] for slot in required if slot.key in options}
    doubtful = [s for s in required if usual.get(s.key) not in _SETTLED and (s.is_id or s.type in ("string", ""))]
    doubtful = [slot for slot in doubtful if options.get(slot.key) != ["reference"]] or doubtful
    unknown = [slot for slot in doubtful if slot.key not in usual]
    # Slots that nothing fills are often of one kind, as a source and a destination are.
    groups = [doubtful, unknown, *([slot] for slot in doubtful)]
    for position, slots in enumerate(groups):
        if slots and slots not in groups[:position] and all(slot.key in usual or slot in slots for slot in required):
            found = _from_columns(trials, tool, slots, usual) or _from_literals(trials, tool, slots, usual)
            if found:
                return found
    return None


def could_do_better(tool: Tool, sample: Sample, roles: dict[str, str]) -> bool:
    """A look-up that answers "unknown" has not really worked, and one value or a lucky guess gives no variety."""
    texts = [(slot, roles[slot.key]) for slot in tool.slots if slot.key in roles and slot.type == "string"]
    for slot, role in texts if sample.plan.domain.results == "executed" and not tool.hints.login else ():
        is_a_guess = role in ("specific", "generic") and sample.run.step.effect == "read"
        is_narrow = role == "generic" or len(sample.plan.columns.cells.get(role.removeprefix(COLUMN), ())) == 1
        if (is_a_guess and not is_recognised(sample, slot)) or (is_narrow and is_recognised(sample, slot)):
            return True
    return False


def is_recognised(sample: Sample, slot: Slot) -> bool:
    """Whether the call went otherwise than it does with junk, apart from repeating the value."""
    step = sample.run.step
    value = value_at(step.arguments, slot.path)

    def outcome(given: Json) -> str:
        put(arguments := clone(step.arguments), slot.path, given)
        result = sample.before.fork().call(step.tool, arguments)
        text = to_text([result.value, [change.model_dump() for change in result.changes]])
        return text.replace(to_text(str(given))[1:-1], to_text(str(value))[1:-1]) if result.ok else ""

    junk, other_junk = (JUNK, JUNK[::-1]) if isinstance(value, str) else (JUNK_NUMBER, JUNK_NUMBER + 1)
    return outcome(value) != outcome(junk) == outcome(other_junk)


def _from_columns(trials: Trials, tool: Tool, slots: list[Slot], usual: dict[str, str]) -> dict[str, str] | None:
    """The field with the most values that work."""
    best, most = None, 0
    for key in _likely_columns(trials, tool, slots[0]):
        roles = usual | {slot.key: COLUMN + key for slot in slots}
        values = {to_text(found) for found in _accepted(trials, tool, slots, roles, trials.effort(COLUMN_TRIES, 2))}
        if len(values) > most:
            best, most = roles, len(values)
    return best


def _from_literals(trials: Trials, tool: Tool, slots: list[Slot], usual: dict[str, str]) -> dict[str, str] | None:
    """Those that work are kept as a column under the parameter's name, where other tools find them too."""
    if not (literals := trials.domain.literals(tool.name)):
        return None
    keys = {slot.key: f"accepted.{tool.name}.{slot.name}" for slot in slots}
    roles = usual | {slot: COLUMN + key for slot, key in keys.items()}
    trials.stage.observe(dict.fromkeys(keys.values(), literals))
    found = [
        *_accepted(trials, tool, slots, roles, min(trials.effort(LITERAL_TRIES, 20), 6 * len(literals) ** len(slots)))
    ]
    trials.stage.observe({key: [*dict.fromkeys(row[at] for row in found)] for at, key in enumerate(keys.values())})
    return roles if found else None


def _accepted(trials: Trials, tool: Tool, slots: list[Slot], roles: dict[str, str], tries: int) -> Iterator[list[Json]]:
    rng = rng_for("probe", tool.name, roles)
    for _ in range(tries):
        if (sample := trials.call(tool, rng, roles)) and all(is_recognised(sample, slot) for slot in slots):
            values = [value_at(sample.run.step.arguments, slot.path) for slot in slots]
            if len({*values}) == len(values):
                yield values


def _likely_columns(trials: Trials, tool: Tool, slot: Slot) -> list[str]:
    """Those whose names share most with the parameter and the tool, and then those that most scenarios have."""
    spread = Counter(key for columns in trials.stage.columns.values() for key in columns.of_type(slot))
    about, term = {*map(singular, tool.term.words + slot.term.words)}, trials.domain.glossary.field
    shared = {key: about & {singular(word) for part in key.split(".") for word in term(part).words} for key in spread}
    # Any small number is some record's id, so there the field must be an id, and named after the record.
    ids = (key for key in spread if term(key.rpartition(".")[2]).is_id and shared[key] - {"id"})
    keys = sorted(
        ids if slot.type == "integer" else spread,
        key=lambda key: (-len(shared[key]) * (key.count(".") < 3), -spread[key]),
    )
    return keys[: trials.effort(MAX_COLUMNS, 4)]
