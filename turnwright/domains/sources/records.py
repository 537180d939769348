"""A simulated domain's made-up records, kept in the run's folder.

Records come from word lists and from Faker, which change between releases. A run therefore goes on with those that it
began with. What calls do to them is the simulator's, and is named by its version.
"""

import json
from pathlib import Path

from turnwright.domains.domain import Domain
from turnwright.domains.recipe_hints import unsettled
from turnwright.domains.sources.recording import FOLDER, SourceDomain
from turnwright.domains.state import is_table
from turnwright.errors import InputError
from turnwright.schemas.base import digest

# Raise it when the same source and records give other tools, or a call gives another result. Runs that were made
# under another version can't grow, and are answered by the results that their rows hold.
SIMULATOR = 2


def simulator_of(domain: Domain) -> int | None:
    """A live API has one too: the same code makes its tools, and stands in for its writes until they are sent."""
    return SIMULATOR if domain.results in ("simulated", "recorded") else None


def records_file(domain: Domain, run: Path, name: str = "") -> Path | None:
    """None for a domain whose records are not made up. `name` is the run's for the domain."""
    if not isinstance(domain, SourceDomain) or not domain.makes_up_records:
        return None
    return run / FOLDER / f"records_{digest(name or domain.name)}.jsonl"


def records_text(domain: Domain) -> str:
    """A line for each scenario."""
    return "".join(f"{json.dumps(pair)}\n" for pair in domain.scenarios.items())


def with_stored_records(domain: Domain, run: Path, name: str = "") -> Domain:
    """The domain with the run's records in place of its own, if the run has any."""
    if not (file := records_file(domain, run, name)) or not file.is_file():
        return domain
    try:
        scenarios = dict(map(json.loads, filter(None, file.read_bytes().splitlines())))
        if not scenarios or not all(is_table(table) for tables in scenarios.values() for table in tables.values()):
            raise ValueError
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{file} is damaged. Restore it, or delete it to have the records made up again.") from None
    restored = unsettled(domain)
    Domain.use_scenarios(restored, scenarios)  # the same records again, so their hints hold
    return restored
