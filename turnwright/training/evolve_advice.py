"""Instructions for an agent's prompt, which the teacher writes from that agent's commonest failures.

The agent is the teacher itself for `revise_coaching`, and the best student for `advice`.
"""

import logging
from collections import Counter
from collections.abc import Sequence

from turnwright.data import resource
from turnwright.errors import Unusable
from turnwright.generators.profile_setup import asking
from turnwright.models.chat import strict_object
from turnwright.profiles.asker import OutOfTries
from turnwright.profiles.personal_values import ids_in
from turnwright.profiles.writing.profile_writer import ROOM_FOR_POLICY
from turnwright.schemas.base import Json
from turnwright.schemas.recipe import MAX_COACHING, Recipe
from turnwright.schemas.results import Evaluation
from turnwright.training.evolve_failures import FailedRequest, examples, failed_requests

log = logging.getLogger(__name__)

CHECKS_SHOWN, EXAMPLES_SHOWN = 5, 12


def revised_advice(recipe: Recipe, advice: str, probe: Evaluation) -> str:
    """It stays as it is if nothing failed, or no answer is usable."""
    if not (failed := failed_requests(probe)):
        return advice
    counts = dict(Counter(one.error.check for one in failed).most_common(CHECKS_SHOWN))
    shown = examples([one for one in failed if one.error.check == check] for check in counts)[:EXAMPLES_SHOWN]
    policies = {one.failure.messages[0].content or "" for one in shown}
    parts = [f"# Its system message\n{policies.pop()[:ROOM_FOR_POLICY]}" if len(policies) == 1 else ""]
    parts += [f"# Its present instructions\n{advice or 'None.'}", f"# Its first mistakes, in {probe.tasks} tasks"]
    for check, count in counts.items():
        parts += [f"## {check}: {count} tasks", *(one.text for one in shown if one.error.check == check)]

    async def tested(reply: Json) -> str:
        return _checked(reply["instructions"].strip(), shown)

    question, schema = "\n\n".join(filter(None, parts)), strict_object(instructions={"type": "string"})
    try:
        return asking(recipe, "evolve", lambda asker: asker.ask(resource("prompts")["coach"], question, tested, schema))
    except OutOfTries as error:
        log.warning("The teacher wrote no usable instructions: %s", error)
        return advice


def _checked(text: str, shown: Sequence[FailedRequest]) -> str:
    """It goes into every user's prompt, so it must name nobody's record."""
    if not 0 < len(text) <= MAX_COACHING:
        raise Unusable(f"It has {len(text):,} characters, and must have 1 to {MAX_COACHING:,}.")
    messages = [message for one in shown for message in one.failure.messages]
    values = ids_in([message.content for message in messages if message.role in ("user", "tool")])
    # A tool or a field may have a digit in its name too.
    names = ids_in([call.function.name for message in messages for call in message.tool_calls])
    texts = [
        *(message.content or "" for message in messages),
        *(call.function.arguments for message in messages for call in message.tool_calls),
    ]
    if quoted := [one for one in sorted(ids_in(text) & values - names) if not any(f'"{one}":' in t for t in texts)]:
        raise Unusable(f"It names {', '.join(quoted[:5])}, from one conversation. Make each rule general.")
    return text
