"""Keeping the people in traces out of a profile, and so out of the records and the rows that it makes.

A personal value is an email address, or an id that a user gave and a call or its result holds. One that a spec
states, or that many conversations share, is the service's own. Names are not found here: `import` replaces them.
"""

import re
from collections import Counter
from collections.abc import Iterator

from turnwright.domains.interpreter import CodeError
from turnwright.domains.json_values import values_in
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.traces import Trace, Traces

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
SHARED = 0.25  # of the conversations
_TOKEN = re.compile(r"\w(?:[\w.+@-]*\w)?")
_ID = re.compile(r"(?=.*\d)(?=.*[^\W\d_]).{5,}")  # a plain number or a date could be anybody's


def personal_values(traces: Traces) -> frozenset[str]:
    counts = Counter(value for trace in traces.conversations for value in {*_candidates(trace)})
    most = max(SHARED * len(traces.conversations), 1)
    return frozenset(value for value, count in counts.items() if count <= most) - _tokens(traces.specs)


def _candidates(trace: Trace) -> Iterator[str]:
    said = _tokens([message.content for message in trace.messages if message.role == "user"])
    called = _tokens([[call.arguments, call.result] for call in trace.calls])
    yield from filter(_ID.fullmatch, said & called)
    yield from filter(EMAIL.fullmatch, said | called)


def _tokens(value: Json) -> set[str]:
    return {token for text in values_in([value]) if isinstance(text, str) for token in _TOKEN.findall(text)}


def ids_in(value: Json) -> set[str]:
    """With email addresses."""
    return {token for token in _tokens(value) if _ID.fullmatch(token) or EMAIL.fullmatch(token)}


def holds_any(value: Json, personal: frozenset[str]) -> bool:
    return not personal.isdisjoint(_tokens(value))


def require_none_in(code: str, personal: frozenset[str]) -> None:
    if quoted := sorted(personal & _tokens(code))[:5]:
        raise CodeError(
            f"The code holds {to_text(quoted)}, from real users. Make up others, or take them from the data."
        )
