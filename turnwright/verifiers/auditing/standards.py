"""Which of the built-in checks apply to a conversation without a task, and how sure each can be there.

In generation the task says what is true. Here a turn may rest on things that the row doesn't show, such as general
knowledge or a flaky server. So an error stays one only where no such excuse is likely, and else becomes a warning.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from turnwright.domains.names import is_id, words
from turnwright.domains.paths import field_of, leaves
from turnwright.models.replies import BARE_CALL, TOOL_MARKUP
from turnwright.schemas.verdicts import Finding
from turnwright.verifiers.call_checks import CALL_CHECKS
from turnwright.verifiers.checks import Check, Turn
from turnwright.verifiers.english.text import read
from turnwright.verifiers.evidence import in_prose
from turnwright.verifiers.prose_checks import PROSE_CHECKS, REPLY_CHECKS
from turnwright.verifiers.reasoning_checks import REASONING_CHECKS
from turnwright.verifiers.user_checks import USER_CHECKS

NEED_TOOLS = ("unknown_tool", "argument_schema")
NEED_A_DOMAIN = ("prerequisite", "policy", "confirmation")
_NEED_NOTHING = "grounding call_result repeat markup leaked_hint unseen_value false_claim empty_reply".split()
_NEED_NOTHING += ["reasoning"]
_TEMPLATE_MARKER = re.compile(r"<\|\w+\|>|</?(?:tool_response|functioncall|think)\b|\[/?INST\]")


def without_a_task(checks: list[Check], has_domain: bool) -> list[Check]:
    return [c for c in checks if c.name in (*NEED_TOOLS, *_NEED_NOTHING) or (has_domain and c.name in NEED_A_DOMAIN)]


def names(has_domain: bool) -> list[str]:
    return [
        check.name
        for check in without_a_task([*CALL_CHECKS, *PROSE_CHECKS, *REPLY_CHECKS, *REASONING_CHECKS], has_domain)
    ]


def built_in() -> list[str]:
    groups = (CALL_CHECKS, PROSE_CHECKS, REPLY_CHECKS, REASONING_CHECKS, USER_CHECKS)
    return [*(check.name for group in groups for check in group), "structure", "replay"]


def findings_of(check: Check, turn: Turn) -> list[Finding]:
    if not (found := [*check.findings(turn)]):
        return found
    if check.name not in _SURE or not any(finding.severity == "error" for finding in found):
        return found
    sure = _SURE[check.name](check, turn, found)
    return [one if one in sure else one.model_copy(update={"severity": "warning"}) for one in found]


def _never(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
    return []


def _unless_the_agent_s(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
    """Nothing shows that the agent could have foreseen a refusal."""
    return [finding for finding in found if finding.blame != "agent"]


def _template_markup(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
    """JSON or a form's blank may be what the user asked for."""
    raw = turn.text.raw
    return found if TOOL_MARKUP.search(raw) or BARE_CALL.match(raw) or _TEMPLATE_MARKER.search(raw) else []


def _with_no_deed(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
    """A spec doesn't say by which verbs its tool's deed can be told, nor what else the tool sets off."""
    now = turn.before
    if any(call.has_effect for call in now.recent_calls):
        return []
    return [finding for finding in found if "promises" not in finding.message]


def _unless_described(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
    """Only a task knows the description by which a proposal may name a record."""
    return [finding for finding in found if "which record it means" not in finding.message]


def _beyond(excuses: Callable[[Turn], Iterator[str]]) -> Callable[[Check, Turn, list[Finding]], list[Finding]]:
    """The findings that remain if these values are taken as seen."""

    def remaining(check: Check, turn: Turn, found: list[Finding]) -> list[Finding]:
        evidence = turn.before.evidence + in_prose(" | ".join(excuses(turn)))
        return [*check.findings(replace(turn, before=replace(turn.before, evidence=evidence)))]

    return remaining


def _common_arguments(turn: Turn) -> Iterator[str]:
    """Codes that everybody knows (`USD`), and terms (`sha256`) in a parameter that holds no id."""
    for call in turn.calls:
        for path, value in leaves(call.arguments):
            field, text = field_of(path), str(value)
            if not is_id(field):
                yield from [] if _is_surely_an_id(turn, text.casefold()) else [text]
            elif words(field)[-1] in ("code", "codes", "key", "slug") and re.fullmatch(r"[A-Za-z_-]+", text):
                yield text
            elif words(field)[-1] == "number" and isinstance(value, int) and abs(value) < 100:
                yield text  # a page's or an episode's


def _common_terms(turn: Turn) -> Iterator[str]:
    return (token for token in turn.text.ids if not _is_surely_an_id(turn, token))


def _is_surely_an_id(turn: Turn, token: str) -> bool:
    """An email address, a long serial number, or the shape of an id in the conversation. Not so `COVID-19`."""
    if not re.fullmatch(r"#?[\w.+@-]+", token):
        return False
    if "@" in token or (re.search(r"\d{4}", token) and not re.fullmatch(r"[\d.]+[a-z]{0,2}|iso.*|rfc.*", token)):
        return True
    now = turn.before
    texts = [*(call.result.text for call in now.calls), *(m.content for m in now.messages if m.role == "user")]
    return any(_shape(seen) == _shape(token) for text in texts for seen in read(text or "").ids)


def _shape(token: str) -> str:
    return re.sub(r"[^\W_]", "x" if not token.isdigit() else "0", token.lstrip("#"))


_SURE = {
    "grounding": _beyond(_common_arguments),
    "unseen_value": _beyond(_common_terms),
    "call_result": _unless_the_agent_s,
    "confirmation": _unless_described,
    "repeat": _never,
    "reasoning": _never,
    "leaked_hint": _never,
    "markup": _template_markup,
    "false_claim": _with_no_deed,
}
