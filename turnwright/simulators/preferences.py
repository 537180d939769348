"""The preference pair that a repaired turn gives."""

from collections.abc import Sequence

from turnwright.schemas.base import digest
from turnwright.schemas.messages import MODEL_AUTHORS, Message
from turnwright.schemas.reading import is_unread
from turnwright.schemas.rows import Preference
from turnwright.simulators.agent import Try

# These say that a turn was doubtful or strayed from a draft, not that it was wrong.
_NO_NEGATIVES = frozenset({"warned", "wording", "copied_draft"})
_NO_REASONING = {"reasoning": None, "reasoning_author": None}


def preference_pair(tries: Sequence[Try]) -> list[Preference]:
    """At most one, from the first failure that is the agent's fault and can't be told apart by its style.

    Any prose on either side was read.
    """
    chosen = tries[-1]
    now = chosen.episode.now
    for failure in (one for one in tries[:-1] if not is_unread(one.message) and not is_unread(chosen.message)):
        is_a_fault = all(error.blame == "agent" and error.check not in _NO_NEGATIVES for error in failure.errors)
        if is_a_fault and _comparable(chosen.message, failure.message, chosen.by_student == failure.by_student):
            both_reason = chosen.message.reasoning and failure.message.reasoning
            good, bad = (t.message.model_copy(update={} if both_reason else _NO_REASONING) for t in (chosen, failure))
            pair = Preference(
                id=digest(now.task.id, chosen.turn),
                task_id=now.task.id,
                domain=now.task.domain,
                tools=now.tools_text,
                prompt=now.messages[: chosen.turn],
                chosen=(good,),
                rejected=(bad,),
                findings=tuple(failure.errors),
            )
            return [pair]
    return []


def _comparable(chosen: Message, rejected: Message, same_model: bool) -> bool:
    """One model wrote both, or they differ only in their calls. Otherwise training on them would teach style."""
    if same_model and chosen.author in MODEL_AUTHORS and rejected.author in MODEL_AUTHORS:
        return True
    return bool(chosen.tool_calls and rejected.tool_calls) and (chosen.content or "") == (rejected.content or "")
