"""Making new domains."""

import asyncio
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turnwright.api.training import _interruptible, _validated
from turnwright.errors import InputError
from turnwright.runs.interrupts import handling_signals
from turnwright.runs.recipes import domain_of, read_recipe
from turnwright.schemas.base import digest
from turnwright.schemas.settings.models import NO_MODEL
from turnwright.schemas.settings.synthesis import SynthSettings

_FOR_THE_MODEL = {"model", "base_url", "api_key_env", "vllm"}
_FOR_THE_SANDBOX = {"sandbox", "image", "limits"}
_SUMMARY = {"name", "description", "status", "reasons", "repaired", "tests", "usage", "workflows", "rules"}


def synth(source: str | os.PathLike[str] | Sequence[str], /, **settings: Any) -> dict[str, Any]:
    """Write domains in the folder `out`: from descriptions, from documents, or with `vary`, from another domain.

    Call it again to resume, or to test a spec that you have edited. It returns what became of each of the `domains`,
    and is `complete` if as many were accepted as were asked for. docs/synthesis.md lists the settings.
    """
    chosen = _validated(SynthSettings, settings)
    sources = [*source] if isinstance(source, list | tuple) else [source]
    if not all(isinstance(one, str | os.PathLike) for one in sources):
        raise InputError("Give a description, a folder of documents, or with `vary`, a domain's name or path.")
    sources = [*map(os.fspath, sources)]

    from turnwright.domains.sandbox.workers import Sandbox
    from turnwright.models.casting import check_cast
    from turnwright.runs.synthesis.briefs import material_of
    from turnwright.runs.synthesis.folder import SynthFolder
    from turnwright.runs.synthesis.variants import write_variants
    from turnwright.runs.synthesis.writing import Writer
    from turnwright.runs.vllm.plan import plan_servers

    out, isolation = Path(chosen.out).expanduser(), chosen.model_dump(include=_FOR_THE_SANDBOX, exclude_unset=True)

    def varied(interrupt: threading.Event) -> dict[str, Any]:
        if len(sources) != 1 or (recipe := read_recipe(sources[0], isolation)).live.url:
            raise InputError("--vary takes one domain, which is not a live API.")
        base, folder = (
            domain_of(sources[0], recipe),
            SynthFolder(out, digest(recipe.domain, chosen.seed), chosen.n == 1),
        )
        with folder.claimed(), handling_signals(interrupt):
            asyncio.run(write_variants(base, recipe, chosen, folder, interrupt))
            return summary(folder, chosen.n, {})

    def written(interrupt: threading.Event) -> dict[str, Any]:
        material, own = material_of(sources, chosen.n), chosen.model_dump(include=_FOR_THE_MODEL, exclude_unset=True)
        if (chosen.model or "").lower() == NO_MODEL:
            raise InputError("Writing a domain needs a model. Only --vary works without one.")
        # Cast as a guided agent, the model is not asked whether it can call tools.
        recipe = read_recipe("synth", own | isolation | {"agent": "guided", "user": "scripted"})
        check_cast(recipe, plan_servers(recipe).default)
        if chosen.sandbox == "docker":
            Sandbox(recipe).close()  # so that a missing image is found before any reply is paid for
        request = digest(material.descriptions, [*map(str, material.passages)], chosen.seed)
        with (folder := SynthFolder(out, request, material.wanted == 1)).claimed(), handling_signals(interrupt):
            asyncio.run(Writer(material, chosen, recipe, folder).run(interrupt))
            return summary(folder, material.wanted, {key: v for key, v in isolation.items() if key != "sandbox"})

    def summary(folder: SynthFolder, wanted: int, kept: dict[str, Any]) -> dict[str, Any]:
        recipe, reports = folder.write_recipe(kept), folder.reports()
        domains = [{"file": str(folder.spec_file(n))} | one.model_dump(include=_SUMMARY) for n, one in reports.items()]
        accepted = sum(one["status"] == "accepted" for one in domains)
        return {
            "complete": accepted >= wanted,
            "accepted": accepted,
            "recipe": recipe and str(recipe),
            "domains": domains,
        }

    return _interruptible(varied if chosen.vary else written)
