"""The profile that code drafts with no model: what it takes each name to mean, and the tools that it leaves out."""

from turnwright.domains.domain import Domain
from turnwright.generators.discovery.left_out import left_out
from turnwright.generators.discovery.safeguards import has_an_unread_policy, safeguards
from turnwright.generators.discovery.trials import Trials
from turnwright.generators.graph import ToolGraph, build_graph
from turnwright.generators.planning.stage import Stage
from turnwright.profiles.glossary import drafted, uses_of
from turnwright.profiles.trials import offline
from turnwright.schemas.base import Json, rng_for
from turnwright.schemas.profile import Profile
from turnwright.schemas.recipe import Recipe

TRIES = 6  # calls of each tool, for the fields that only its results have


def draft_profile(domain: Domain, recipe: Recipe, old: Profile) -> Profile:
    """It gives the same tasks as no profile. What an earlier draft says stays, since its owner may have edited it."""
    graph = build_graph(domain, recipe.embedding_model, recipe.recordings)
    causes = {name: node.problem for name, node in graph.nodes.items() if node.problem}
    if old == Profile() and has_an_unread_policy(domain):
        old = safeguards(domain, recipe.embedding_model)
    glossary = drafted(domain, uses_of(domain, _results(domain, graph))).under(old.glossary)
    dropped = {f"tool {name}": cause for name, cause in sorted({**causes, **left_out(domain)}.items())}
    is_real = old.real_data or not domain.synthetic  # a key of its data may have been taken for a field
    return old.model_copy(
        update={"domain": domain.name, "glossary": glossary, "dropped": dropped, "real_data": is_real}
    )


def _results(domain: Domain, graph: ToolGraph) -> dict[str, list[Json]]:
    """Where a call may reach somebody's server, only reads are made, and each once."""
    trials, is_ours = Trials(Stage(domain, graph)), domain.results in ("executed", "simulated")
    results: dict[str, list[Json]] = {}
    for name, node in graph.nodes.items():
        rng = rng_for("glossary", name)
        tries = 0 if not node.effect else TRIES if is_ours else int(node.effect == "read")
        with offline(domain):
            samples = [trials.call(domain.tools[name], rng, {}) for _ in range(tries)]
        results[name] = [sample.run.result.value for sample in samples if sample]
    return results
