"""The workflows that the teacher writes from the student's failures, and the profiles that they join.

They are kept in evolution.json, from which each round's profiles are made again, and each run stores the profile that
it used. The validation and test tasks always come from the profile that the evolution began with.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice

from turnwright.domains.domain import Domain
from turnwright.generators.profile_setup import asking, is_served, kept_profile
from turnwright.generators.workflows.workflow_tests import try_workflow
from turnwright.profiles.asker import OutOfTries, together
from turnwright.profiles.summaries import cut
from turnwright.profiles.writing.failure_workflows import WeakSpot, write_for_failures
from turnwright.profiles.writing.profile_writer import EntryAsker, ProfileWriter
from turnwright.schemas.profile import Profile
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import Evaluation, NewWorkflow, Weakness
from turnwright.store.recipe_file import with_profiles
from turnwright.store.trace_reader import traces_of
from turnwright.training.evolve_failures import ROOM, FailedRequest, examples, failed_requests

log = logging.getLogger(__name__)

MAX_ADDED = 60  # to one domain, since every run of a round tries each of its workflows first
FAILURES_SHOWN = 5  # of one weakness


class NothingWritten(Exception):
    """The message says why."""


def with_workflows(recipe: Recipe, domains: Sequence[Domain], written: Sequence[NewWorkflow]) -> Recipe:
    paths = [
        own.profile if (profile := _joined(domain, written)) == domain.profile or not profile else kept_profile(profile)
        for own, domain in zip(recipe.per_domain(), domains, strict=True)
    ]
    return with_profiles(recipe, paths)


def new_workflows(
    recipe: Recipe,
    domains: Sequence[Domain],
    earlier: Sequence[NewWorkflow],
    pool: Sequence[Weakness],
    probe: Evaluation,
) -> list[NewWorkflow]:
    """For the most pressing weaknesses. Those that failed their tests come too, marked. Raises NothingWritten."""
    if not is_served(recipe):
        raise NothingWritten("That needs a served teacher: name one with --base-url.")
    added = Counter(one.domain for one in earlier if not one.dropped)
    # A first workflow would take the place of a draft's whole sampler.
    room = {one.name: MAX_ADDED - added[one.name] for one in domains if one.profile and one.profile.workflows}
    if not any(room.values()):
        raise NothingWritten(f"They join a profile that has workflows, and at most {MAX_ADDED} join each.")
    failed = [one for one in failed_requests(probe) if room.get(one.case.domain)]
    held = {weakness: own for weakness in pool if (own := [one for one in failed if one.case.holds(weakness)])}
    if not held:
        raise NothingWritten("The student has no weakness in a domain that can take them.")
    pressing = [weakness for weakness in held if weakness.recurring] or [*held]
    # The weaknesses take turns, and one that spans several domains goes through those of its failures.
    places = [cycle([(one.case.domain, weakness) for one in held[weakness]]) for weakness in pressing]
    wanted = [*map(next, islice(cycle(places), recipe.evolve.new_workflows))]
    refusals: list[str] = []

    async def for_domain(asker: EntryAsker, own: Recipe, domain: Domain) -> list[NewWorkflow]:
        profile = _joined(domain, earlier)
        assert profile
        writer = ProfileWriter(domain, own, asker, try_workflow, profile, traces_of(own))
        writer.profile = profile
        jobs = Counter([weakness for name, weakness in wanted if name == domain.name][: room[domain.name]])
        try:
            return await write_for_failures(writer, _spots(jobs, [f for f in failed if f.case.domain == domain.name]))
        except OutOfTries as error:
            refusals.append(cut(str(error), 300))
            return []

    async def for_all(asker: EntryAsker) -> list[list[NewWorkflow]]:
        each = zip(recipe.per_domain(), domains, strict=True)
        return await together(for_domain(asker, own, domain) for own, domain in each if domain.name in dict(wanted))

    log.info("The teacher is writing workflows from the student's failures")
    if not (written := [one for own in asking(recipe, "evolve", for_all) for one in own]):
        raise NothingWritten(f"The teacher can't write them: {refusals[0]}")
    return written


def _spots(jobs: Mapping[Weakness, int], failed: Sequence[FailedRequest]) -> list[WeakSpot]:
    spots = []
    for weakness, count in jobs.items():
        shown = examples([[one for one in failed if one.case.holds(weakness)]], ROOM // len(jobs))[:FAILURES_SHOWN]
        about = f"Weakness: {weakness.sort} `{weakness.name}`, failed in {weakness.failure:.0%} of tries."
        spots.append(WeakSpot(about, count, [one.text for one in shown]))
    return spots


def _joined(domain: Domain, written: Sequence[NewWorkflow]) -> Profile | None:
    own = {one.name: one.workflow for one in written if one.domain == domain.name and not one.dropped}
    if not (own and domain.profile):
        return domain.profile
    changes = {"workflows": domain.profile.workflows | own, "real_data": not domain.synthetic}
    return domain.profile.model_copy(update=changes)
