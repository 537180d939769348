"""Which sentences of a policy nothing enforces. Only citations and a profile say that something does."""

import json
import logging
from collections.abc import Sequence

from turnwright.domains.clauses import resolved, sentences_of
from turnwright.domains.domain import Domain
from turnwright.errors import InputError

log = logging.getLogger(__name__)


def uncovered_sentences(domain: Domain) -> list[str]:
    """Those that stop a run."""
    return [sentence for sentence, way in _uncited(domain).items() if way == "nothing"]


def unread_sentences(domain: Domain) -> list[str]:
    """Those that the profile leaves to a reader, since they are about what is said."""
    return [sentence for sentence, way in _uncited(domain).items() if way == "reader"]


def unenforced_sentences(domain: Domain) -> list[str]:
    """Those that no code holds a call to, and that aren't known to be only information."""
    waived = [one.quote for one in resolved(domain.citations, domain.policy) if one.by == "unchecked"]
    return [*uncovered_sentences(domain), *unread_sentences(domain), *waived]


def require_coverage(domains: Sequence[Domain]) -> None:
    if complaints := [*filter(None, map(complaint, domains))]:
        mixed = ["In a mix, the hints go in each domain's own entry."] * (len(domains) > 1)
        raise InputError("\n".join([*complaints, *mixed]))


def warn_of_coverage(domains: Sequence[Domain]) -> None:
    for domain in domains:
        if text := complaint(domain):
            log.warning("As it stands, generate refuses this domain. %s", text)


def warn_of_unread(domains: Sequence[Domain]) -> None:
    """For a run that has no reader."""
    for domain in domains:
        if unread := unread_sentences(domain):
            log.warning("No reader checks what the policy of %s asks of the prose: %s", domain.name, " ".join(unread))


def complaint(domain: Domain) -> str:
    """Empty if there is none. Its list is both YAML and Python."""
    if not (uncovered := uncovered_sentences(domain)):
        return ""
    lapses = {one.quote: f"  # {one.name}" for one in domain.citations if one.by == "lapsed"}
    count = "1 sentence" if len(uncovered) == 1 else f"{len(uncovered):,} sentences"
    lines = [
        f"Nothing is known to enforce {count} of the policy of {domain.name}, which a conversation could then break.",
        'Quote each where it is enforced: cites="..." on a rule or a tool, or on the Domain for its own settings.',
        "A recipe has hints.tools.NAME.cites and hints.cites, and `turnwright profile` has a model write the rules.",
        "For those that need no check, add this to the recipe, or give the list to the Domain as unchecked=[...]:",
        "hints:",
        "  unchecked: [",
        *(f"    {json.dumps(one, ensure_ascii=False)},{lapses.get(one, '')}" for one in uncovered),
        "  ]",
    ]
    return "\n".join(lines)


def _uncited(domain: Domain) -> dict[str, str]:
    """Each with what the profile says enforces it."""
    cited = {one.quote for one in resolved(domain.citations, domain.policy) if one.by != "lapsed"}
    profiled = {one.sentence: one.enforced_by for one in domain.profile.policy} if domain.profile else {}
    return {one: profiled.get(one, "nothing") for one in sentences_of(domain.policy) if one not in cited}
