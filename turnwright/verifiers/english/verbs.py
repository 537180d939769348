"""English verbs: their forms, and which of them name the same deed."""

import re
from functools import lru_cache

_PARTICIPLES = dict(
    pair.split(":")
    for pair in "send:sent resend:resent set:set reset:reset put:put make:made buy:bought sell:sold pay:paid "
    "hold:held leave:left write:written give:given take:taken lend:lent freeze:frozen withdraw:withdrawn run:run "
    "split:split shut:shut begin:begun cancel:cancelled submit:submitted transfer:transferred enroll:enrolled "
    "get:got do:done undo:undone build:built keep:kept choose:chosen hide:hidden read:read tell:told bring:brought "
    "unfreeze:unfrozen cut:cut bid:bid commit:committed permit:permitted refer:referred unpin:unpinned".split()
)
_SAME_DEED = [
    set(group.split())
    for group in (
        "update change modify edit set switch adjust amend correct upgrade downgrade redirect rename move mark make",
        "add put save attach leave include insert note",
        "create open make start file log submit register add place raise",
        "remove delete drop take erase clear",
        "cancel void",
        "order place buy purchase",
        "return refund",
        "exchange swap replace",
        "send email resend mail",
        "book reserve hold schedule",
        "renew extend",
        "close resolve",
    )
]


@lru_cache(maxsize=4096)
def participle(verb: str) -> str:
    if verb in _PARTICIPLES:
        return _PARTICIPLES[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ied"
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        return verb + verb[-1] + "ed"
    return verb.removesuffix("e") + "ed"


@lru_cache(maxsize=4096)
def synonyms(verb: str) -> frozenset[str]:
    return frozenset({verb}.union(*(group for group in _SAME_DEED if verb in group)))
