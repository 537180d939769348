"""Which clauses of a policy nothing enforces. It goes by their words, so it is a prompt to look and not a proof."""

import inspect
import re

from turnwright.domains.code import codes_of
from turnwright.domains.domain import Domain
from turnwright.domains.names import verb_of, words
from turnwright.domains.rules import Rule

MIN_SHARED_WORDS = 2
MIN_SHARE = 0.6  # of the words of the clause, or of the rule's name or message if that is shorter

_FILLER = frozenset(
    "a an the is are be been was can cannot t not no never only must may to of and or for on in at by with that this "
    "it its has have you your their they any each most more than already".split()
)
_INTRODUCTION = re.compile(r"you(?: are|'re| help| work| assist)\b", re.IGNORECASE)
_CONFIRMING = re.compile(r"\b(confirm|agree|consent|approv)", re.IGNORECASE)
_IDENTIFYING = re.compile(r"\b(identif|authenticat|log(ged)? ?in|sign(ed)? ?in)", re.IGNORECASE)
_OTHER_PEOPLE = re.compile(r"\b(another \w+'s|other \w+s'|their own|else's)", re.IGNORECASE)
_ONE_AT_A_TIME = re.compile(r"\bone (tool |tool call |call )at a time|\bparallel", re.IGNORECASE)
_INTERNAL_IDS = re.compile(r"\binternal ids?\b|\blook \w+ up\b", re.IGNORECASE)
_NO_INVENTING = re.compile(r"\b(make up|invent|(state|say) only|look up any id)\b", re.IGNORECASE)


def uncovered_clauses(domain: Domain) -> list[str]:
    known = (
        {one.sentence: one.sentence not in domain.profile.unenforced for one in domain.profile.policy}
        if domain.profile
        else {}
    )
    return [clause for clause in _clauses(domain.policy) if not known.get(clause, _is_covered(domain, clause))]


def _clauses(policy: str) -> list[str]:
    return [sentence for sentence in sentences_of(policy) if not _INTRODUCTION.match(sentence)]


def sentences_of(policy: str) -> list[str]:
    """Without its headings, and each once."""
    blocks = re.split(r"\n\s*(?:[-*+]|\d+[.)])\s+|\n\s*\n", "\n" + re.sub(r"(?m)^#.*", "\n", policy))
    sentences = (one for block in blocks for one in re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(block.split())))
    return [*dict.fromkeys(filter(None, sentences))]


def _is_covered(domain: Domain, clause: str) -> bool:
    stems = _stems(clause)
    named = [tool for tool in domain.tools.values() if _stems(verb_of(tool.name)) & stems]
    if _CONFIRMING.search(clause):
        deeds = [tool for tool in named if not tool.sounds_like_a_read and _stems(tool.name) <= stems]
        confirmed = any(tool.hints.confirm for tool in domain.tools.values())
        return confirmed and all(tool.hints.confirm for tool in deeds)
    declared = (
        (_IDENTIFYING, domain.logins),
        (_OTHER_PEOPLE, domain.actor),
        (_ONE_AT_A_TIME, not domain.parallel),
        (_INTERNAL_IDS, domain.hints.hidden),
        (_NO_INVENTING, True),  # every turn is checked for that
        (re.compile(r"\b(before|first)\b", re.IGNORECASE), any(tool.hints.requires for tool in named)),
    )
    if any(setting and pattern.search(clause) for pattern, setting in declared):
        return True
    return any(
        len(stems & told) >= max(MIN_SHARED_WORDS, MIN_SHARE * min(len(stems), len(told)))
        for rule in domain.rules
        for told in map(_stems, _texts(rule))
    )


def _texts(rule: Rule) -> list[str]:
    """A rule's name, its docstring, and its messages taken together."""
    messages = [
        one for code in codes_of(rule.function) for one in code.co_consts if isinstance(one, str) and " " in one
    ]
    return [rule.function.__name__, inspect.getdoc(rule.function) or "", " ".join(messages)]


def _stems(text: str) -> set[str]:
    return {re.sub(r"(ing|ed|es|e|s)$", "", word)[:6] for word in words(text) if word not in _FILLER}
