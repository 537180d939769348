"""How much a reply says that nobody asked for. Reciting everything that was read gives the answer too."""

from turnwright.domains.paths import values_in
from turnwright.schemas.base import Json
from turnwright.schemas.reading import reading_of
from turnwright.verifiers.english.text import read
from turnwright.verifiers.situation import Situation


def unasked_values(now: Situation) -> dict[int, int]:
    """For each reply, the results' values and the policy's sentences that it states and no request so far is about."""
    shown: set[Json] = set(read(now.domain.system_message).sentences)
    asked: set[Json] = set()
    starts = {act.turn: now.task.requests[act.request] for act in now.acts if act.kind in ("request", "change")}
    calls, counts = iter(now.calls), {}
    for turn, message in enumerate(now.messages):
        if request := starts.get(turn):
            about = request.model_dump(mode="json", include={"goals", "facts", "point", "topic"})
            asked |= _values([about, [step.arguments for step in request.steps]])
        # A proposal needs its details and a question its options. Unread prose neither earns nor costs.
        if message.content and reading_of(message).act in ("report", "refuse"):
            counts[turn] = sum(map(read(message.content).states, shown - asked))
        for _, call in zip(message.tool_calls, calls, strict=False):
            shown |= _values(call.result.value)
    return counts


def _values(document: Json) -> set[Json]:
    return {value for value in values_in(document) if value and type(value) in (str, int, float)}
