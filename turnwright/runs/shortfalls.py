"""Telling the user that a run's yield or coverage is poor, with the commonest cause and what to change."""

from collections import Counter
from itertools import islice

from turnwright.schemas.manifest import Manifest
from turnwright.store.folder import RunFolder

MIN_YIELD = MIN_COVERAGE = 0.5
MIN_TRIED = 20  # with fewer, chance explains a low yield
ROWS_FOR_A_TOOL = 3  # with fewer, a run can't be expected to reach every tool
_READ = 500  # rejected rows

_PROFILE = "Have a capable model write a profile, with `turnwright profile`, and give it to --profile."
_EDIT = "Edit the profile's workflows, or run `turnwright profile` on it with a more capable model."
_ADVICE = {
    "duplicate": "The domain gives too few different tasks: add records, or lower -n.",
    "contaminated": "Its tasks are too like those that `decontaminate` names.",
    "context_overflow": "Serve the model with a longer context, or show fewer tools with `distractors`.",
    "server": "Look at the model server's log.",
    "tool": "Fix the tool, or leave it out with `skip` under hints.tools.",
}


def shortfalls(folder: RunFolder, manifest: Manifest) -> list[str]:
    counts, sentences = manifest.counts, []
    otherwise = _EDIT if any(part.startswith("profile") for part in manifest.domain.fingerprint) else _PROFILE
    if counts.tried >= MIN_TRIED and counts.kept < MIN_YIELD * counts.tried and counts.rejection_reasons:
        reason, count = Counter(counts.rejection_reasons).most_common(1)[0]
        rows = islice(folder.conversations(manifest, rejected=True), _READ)
        errors = [
            one
            for row in rows
            if getattr(row, "reason", "") == reason
            for one in row.findings
            if one.severity == "error"
        ]
        check = Counter(one.check for one in errors).most_common(1)
        example = "".join(
            f", such as: {next(one.message for one in errors if one.check == name)[:240].rstrip('.')}"
            for name, _ in check
        )
        sentences.append(
            f"Only {counts.kept:,} of {counts.tried:,} tasks were kept. The commonest cause was {reason} "
            f"({count:,}){example}. {_ADVICE.get(reason, otherwise)}"
        )
    is_narrowed = any(manifest.recipe.get(key) for key in ("kinds", "must_call_any", "target"))
    for name, coverage in () if is_narrowed else manifest.coverage.items():
        tools = coverage.tools
        if tools.covered < MIN_COVERAGE * tools.total and counts.domains.get(name, 0) >= ROWS_FOR_A_TOOL * tools.total:
            sentences.append(
                f"The conversations of {name} use only {tools.covered:,} of its {tools.total:,} tools, and not "
                f"{', '.join(tools.missing[:5])}. `turnwright check` says why. {otherwise}"
            )
    return sentences
