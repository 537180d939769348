"""Making variants of one domain. Each is kept once tasks reach the tools that they reach in the original."""

import logging
import os
import threading
from pathlib import Path

from turnwright.domains.declared.checking import Problem
from turnwright.domains.domain import Domain
from turnwright.domains.lifetime import clearing_up
from turnwright.domains.loading import load_domain
from turnwright.domains.validation import validate
from turnwright.domains.variants.domain import Variant
from turnwright.domains.variants.loading import variant_of
from turnwright.domains.variants.spec import SETTINGS, VariantSpec
from turnwright.errors import InputError
from turnwright.generators.synthesis.acceptance import Verdict, judge_tasks
from turnwright.generators.synthesis.drafting import Brief
from turnwright.generators.synthesis.varying import Varier
from turnwright.runs.interrupts import Interrupted
from turnwright.runs.synthesis.folder import Report, SynthFolder
from turnwright.runs.synthesis.writing import outcome
from turnwright.schemas.base import digest, rng_for
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.settings.synthesis import SynthSettings

log = logging.getLogger(__name__)

BOLDNESS = 0.7  # of a first draft; each repair has two thirds of the last one's
_DRAWS = 20  # for edits that no other variant has


async def write_variants(
    base: Domain, recipe: Recipe, settings: SynthSettings, folder: SynthFolder, interrupt: threading.Event
) -> None:
    """`recipe` is the original's."""
    reports = folder.reports()
    settled = {n for n, one in reports.items() if (one.status == "accepted" or one.edited) and not folder.is_edited(n)}
    if not (waiting := [number for number in range(1, settings.n + 1) if number not in settled]):
        return
    log.info("Sampling tasks of %s", base.name)
    if (original := await judge_tasks(base, ())).problems:
        raise InputError(f"{base.name} itself fails the tests that its variants must pass: {original.problems[0]}")
    folder.add_briefs([Brief(f"A variant of {base.name}.")] * (not folder.briefs))
    varier, seen = (
        Varier(base, original.rows, original.reached),
        {one.tests.get("edits") for one in reports.values() if one.status == "accepted"},
    )
    for number in waiting:
        if interrupt.is_set():
            raise Interrupted
        if folder.is_edited(number):
            verdict = await _judge_file(folder.spec_file(number), original)
            folder.save(number, reports[number].model_copy(update=outcome(verdict) | {"edited": True}))
            continue
        name, rng, repaired = f"{base.name}_v{number}", rng_for("variant", settings.seed, number), list[list[str]]()
        head = {"name": name, "variant_of": _from(folder.place(number, name), recipe.domain)}
        carried = recipe.model_dump(mode="json", include={*SETTINGS}, exclude_defaults=True)
        head |= {"settings": carried} if carried else {}
        for repair in range(1 + settings.repairs):
            draws = [varier.edits(rng, BOLDNESS * (2 / 3) ** repair) for _ in range(_DRAWS)]
            edits = next((one for one in draws if digest(one) not in seen and any(one["tools"].values())), None)
            document = head | {part: {k: v for k, v in some.items() if v} for part, some in (edits or {}).items()}
            made = (
                variant_of(VariantSpec.model_validate(document), base)
                if edits
                else [Problem("", "It has no more variants.")]
            )
            verdict = Verdict(made) if isinstance(made, list) else await _judge(made, original)
            if not verdict.problems:
                seen.add(digest(edits))
                break
            repaired += [[*map(str, verdict.problems)]] * (repair < settings.repairs)
        verdict.tests["edits"] = digest(edits)
        report = Report(name=name, description=folder.briefs[0].description, repaired=repaired, **outcome(verdict))
        folder.save(number, report, document)
        log.info("%s: %s", name, report.status)


async def _judge(variant: Domain, original: Verdict) -> Verdict:
    originals = variant.originals if isinstance(variant, Variant) else {}
    try:
        validate(variant)
    except InputError as error:
        return Verdict([Problem("", str(error))])
    return await judge_tasks(variant, [new for new, old in originals.items() if old in original.reached])


async def _judge_file(file: Path | None, original: Verdict) -> Verdict:
    with clearing_up():
        try:
            variant = load_domain(str(file))
        except InputError as error:
            return Verdict([Problem("", str(error))])
        return await _judge(variant, original)


def _from(folder: Path, reference: str) -> str:
    """A path is written relative to the variant, so that the two can move together."""
    try:
        return os.path.relpath(reference, folder.resolve()) if Path(reference).is_absolute() else reference
    except ValueError:  # on another drive
        return reference
