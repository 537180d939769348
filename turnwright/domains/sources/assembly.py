"""From operations and entities to a Domain."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from turnwright.domains.clauses import Citation
from turnwright.domains.hints import suggestion
from turnwright.domains.recipe_hints import hinted_now, without_citations
from turnwright.domains.sources.entities import Entity, Operation
from turnwright.domains.sources.imagined import Imagined, guessed_result
from turnwright.domains.sources.live import Live, LiveSource, may_write
from turnwright.domains.sources.recording import RecordedResults, SourceDomain
from turnwright.domains.sources.seeding import Tables, seed
from turnwright.domains.sources.skipping import UNUSABLE, skipped
from turnwright.domains.sources.store import Backed
from turnwright.domains.sources.usage import Guide
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.schemas.base import digest
from turnwright.schemas.recipe import Recipe

SCENARIOS = 8
MAX_TABLES = 800  # over all scenarios, so a very large API gets fewer
MAX_NAME = 64
_POLICY = "You are an assistant. Use the tools to do what the user asks, and look up any id that they don't give."
_DELETING = " Before you delete or remove anything, say what it is and get the user's agreement."


def assemble(
    name: str,
    operations: Sequence[Operation],
    entities: Mapping[str, Entity],
    notes: list[str],
    recipe: Recipe,
    rows: Tables | None = None,
) -> SourceDomain:
    """Without `rows` or a live API, each scenario has made-up rows."""
    names = safe_names([operation.name for operation in operations])
    kept, live = dict(zip(names, operations, strict=True)), recipe.live.url is not None
    writable = matching(kept, recipe.live.writes, "live.writes")
    kept = matching(kept, recipe.include or ["*"], "include") if kept else {}
    if live and (barred := [safe for safe, op in kept.items() if may_write(op) and safe not in writable]):
        notes += [f"{safe} is skipped: it may write, and live.writes doesn't name it." for safe in barred]
        kept = {safe: operation for safe, operation in kept.items() if safe not in barred}
    if not kept:
        raise InputError(" ".join([f"{name} has no usable tool.", *notes[:3]]))
    entities, now = _reached([*kept.values()], entities), hinted_now(recipe)
    listed = {op.entity.noun for op in kept.values() if op.entity and op.action == "list" and not op.required}
    scenarios: dict[str, Tables] = {"default": {}}
    if rows is None and not live:
        count = min(SCENARIOS, max(2, MAX_TABLES // len(entities))) if entities else 1
        scenarios = {f"records-{n + 1}": seed(entities, listed, now, n) for n in range(count)}
    elif rows is not None:
        scenarios = {"default": {entity.table: rows[entity.table] for entity in entities.values()}}
    deletes = any(operation.action == "delete" for operation in kept.values())
    policy, synthetic = _POLICY + _DELETING * deletes, rows is None and not live
    domain = SourceDomain(name, scenarios=scenarios, policy=policy, now=now, synthetic=synthetic)
    domain.results, domain.recording = "recorded" if live else "simulated", RecordedResults()
    domain.operations, domain.makes_up_records, domain.given_hints = (
        kept,
        synthetic,
        digest(without_citations(recipe.hints)),
    )
    domain.citations = [Citation(policy, "fixed")]
    source = LiveSource(recipe, domain.recording) if live else None
    domain.seconds = math.inf if live else domain.seconds  # each request has the limit, and a busy API is waited for
    domain.notes += notes
    guide = Guide([*kept.values()], entities, next(iter(scenarios.values())), now)
    for safe, operation in kept.items():
        try:
            hints, usage = guide.of(operation)
        except UNUSABLE as error:
            domain.notes.append(skipped(operation.name, error))
            continue
        if safe != operation.name:
            domain.notes.append(f"{operation.name} is renamed {safe}.")
        run: Backed | Live = Backed(operation, entities)
        if source:
            acts = may_write(operation) and operation.action not in ("read", "list")
            run, hints = Live(operation, source), hints.model_copy(update={"acts": acts})
        elif operation.action == "other":
            if not operation.returns:
                operation.returns = guessed_result(operation)
                outcome = "its result's fields are guessed" if operation.returns else "it only repeats its arguments"
                domain.notes.append(f"{safe} fits no record and has no result schema, so {outcome}.")
            run = Imagined(operation, entities, domain.recording) if operation.returns else run
        domain.tools[safe] = Tool(
            safe, operation.description, operation.parameters, operation.returns, run, hints, usage
        )
    return domain


def safe_names(names: Sequence[str]) -> list[str]:
    """Distinct names that every model server accepts. One that is valid stays; no other depends on the order."""
    plain = [re.sub(r"[^A-Za-z0-9_-]+", "_", name) for name in names]
    uses, safe = Counter(plain), dict[str, None]()
    for name, text in zip(names, plain, strict=True):
        if len(text) > MAX_NAME or (text != name and (uses[text] > 1 or not text.strip("_"))):
            text = f"{text[: MAX_NAME - 7]}_{digest(name)[:6]}"
        while text in safe:
            text = f"{text[: MAX_NAME - 7]}_{digest(text)[:6]}"
        safe[text] = None
    return [*safe]


def matching(operations: dict[str, Operation], patterns: Sequence[str], setting: str) -> dict[str, Operation]:
    labels = {safe: (safe, operation.name, *operation.tags) for safe, operation in operations.items()}
    wanted: set[str] = set()
    for pattern in patterns:
        found = {safe for safe in labels if any(fnmatchcase(text.lower(), pattern.lower()) for text in labels[safe])}
        if not found:
            known = [*dict.fromkeys(text for texts in labels.values() for text in reversed(texts))]
            raise InputError(f"{setting}: no tool, tag or table matches {pattern!r}.{suggestion(pattern, known)}")
        wanted |= found
    return {safe: operation for safe, operation in operations.items() if safe in wanted}


def _reached(operations: Sequence[Operation], entities: Mapping[str, Entity]) -> dict[str, Entity]:
    """The entities that these operations name, and all that those link to."""
    nouns = {operation.entity.noun for operation in operations if operation.entity}
    nouns |= {noun for operation in operations for noun in operation.refers.values()}
    while more := {link.noun for noun in nouns for link in entities[noun].links.values()} - nouns:
        nouns |= more
    return {noun: entity for noun, entity in entities.items() if noun in nouns}
