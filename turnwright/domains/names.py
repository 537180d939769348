"""What the names of tools and fields say: their words, their noun, and whether they hold an id."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

READ_VERBS = frozenset(
    "get list find search look lookup read view show fetch retrieve check query count describe browse track "
    "calculate compute estimate convert compare display quote is has".split()
)
EDIT_VERBS = frozenset("update change set modify edit rename move reschedule adjust patch replace".split())
REMOVE_VERBS = frozenset(
    "cancel delete remove close archive terminate revoke discard drop void freeze block disable deactivate".split()
)
ACQUIRE_VERBS = frozenset("buy purchase order place book reserve borrow rent subscribe".split())
PEOPLE = frozenset(
    "user customer employee agent member person contact author doctor patient student guest passenger".split()
)
SEARCH_WORDS = frozenset("query q keyword keywords term search text".split())
CREATE_VERBS = frozenset("create add open register post submit file make place new insert write log".split())
PREPOSITIONS = frozenset("to from for by with in on of into at as".split())

_ON_A_SEARCH = frozenset("save run start stop clear share".split())
_ID_WORDS = frozenset("id ids uuid guid sid sku key ref reference number no code isbn slug token".split())
_NOT_IDS = frozenset("zip postal post phone mobile country currency area house status language fax".split())
_MONEY = frozenset("price total subtotal amount cost fee fees balance refund charge fare tax fine salary".split())
_PAGING = frozenset("limit offset page cursor sort order size max top fields verbose format token".split())
_TRAITS = frozenset("status color colour size type kind brand material flavor tier cabin".split())
_ADDRESS = {
    "street": r"street(address)?|address(line)?1?|line1",
    "city": r"city|town",
    "state": r"state|province",
    "zip": r"zip(code)?|post(al)?code",
    "country": r"country",
}
_IRREGULAR = {"people": "person", "children": "child", "series": "series", "movies": "movie", "news": "news"}


@cache
def words(name: str) -> tuple[str, ...]:
    """`getHTTPStatus_v2` gives get, http, status, v2."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.lower())) or (name,)


@lru_cache(maxsize=4096)
def singular(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if noun.endswith("ies") and len(noun) > 4:
        return noun[:-3] + "y"
    if noun.endswith(("sses", "shes", "ches", "xes", "tuses")):
        return noun[:-2]
    return noun[:-1] if noun.endswith("s") and not noun.endswith(("ss", "us", "is")) else noun


def plural(noun: str) -> str:
    if irregular := next((many for many, one in _IRREGULAR.items() if one == noun), None):
        return irregular
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "sh", "ch", "x")) else "s")


def article(noun: str) -> str:
    """As it is spoken: "an order", "an upload" and "a user"."""
    return "an" if re.match(r"[aio]|e(?!u)|u(?!rl|sb)[^aeiou]{2}|un[aeou]|hour", noun) else "a"


def with_article(noun: str) -> str:
    return f"{article(noun)} {noun}"


@cache
def is_id(name: str) -> bool:
    parts = words(name)
    last = singular(parts[-1])  # a post code is no id, and a post ID is
    return last in _ID_WORDS and (last.endswith("id") or not _NOT_IDS.intersection(parts))


def own_id_field(fields: Iterable[str]) -> str:
    """An object's first id is its own, and the others name other records. Empty if it has none."""
    return next(filter(is_id, fields), "")


def is_paging(name: str) -> bool:
    """Whether a parameter only shapes the reply."""
    return _PAGING.issuperset(words(name))


@lru_cache(maxsize=4096)
def is_money(name: str) -> bool:
    parts = words(name)
    return parts[-1] in _MONEY or (parts[0] in _MONEY and parts[-1] in ("due", "paid", "owed", "difference"))


@cache
def is_name(name: str) -> bool:
    """Whether a field holds what its own record is called."""
    return words(name)[-1] in ("name", "title", "subject") and "[]" not in name


@lru_cache(maxsize=4096)
def is_trait(name: str) -> bool:
    """Whether a field's values go before a noun, as in "the pending order" or "the blue one"."""
    return words(name)[-1] in _TRAITS and "[]" not in name


@cache
def address_part(name: str) -> str | None:
    joined = "".join(word for word in words(name) if word not in ("new", "billing", "shipping", "home"))
    return next((part for part, pattern in _ADDRESS.items() if re.fullmatch(pattern, joined)), None)


@cache
def noun_of(name: str) -> str:
    """The thing that an id names: `new_payment_method_ids` gives "payment method", and `id` gives ""."""
    parts = [*words(name)]
    if is_id(name):
        parts.pop()
    if len(parts) > 1 and parts[0] in ("new", "old", "from", "to", "source", "target", "destination", "default"):
        parts.pop(0)
    return singular(" ".join(parts))


@lru_cache(maxsize=4096)
def label(name: str) -> str:
    """A field's name as a person writes it."""
    spelled = {"id": "ID", "ids": "IDs", "sku": "SKU", "isbn": "ISBN", "url": "URL", "urls": "URLs", "qty": "quantity"}
    text = " ".join(spelled.get(word, word) for word in words(name))
    text = re.sub(r"^check (in|out)\b", r"check-\1", text)
    return {"zip": "zip code", "email": "email address", "phone": "phone number"}.get(text, text)


@lru_cache(maxsize=4096)
def verb_of(tool: str) -> str:
    """The first word, unless a known verb follows a prefix, as in `orders_get` and `acme_get_order`."""
    parts = words(tool)
    known = READ_VERBS | EDIT_VERBS | REMOVE_VERBS | CREATE_VERBS
    if parts[0] not in known and parts[-1] in ("get", "list", "search", "create", "update", "delete", "cancel"):
        return parts[-1]
    if parts[0] not in known | _ON_A_SEARCH and parts[1:2] in (("get",), ("fetch",), ("search",)):
        return parts[1]
    return parts[0]


@cache
def object_of(tool: str) -> str:
    """What a tool acts on: `find_customer_by_email` gives "customer", and `get_order_details` gives "order"."""
    parts = [*words(_without_route(tool))]
    if (verb := verb_of(tool)) not in parts:
        parts.insert(0, verb)
    if len(parts) > 2 and parts.index(verb) == 1:
        del parts[0]  # a prefix
    parts.remove(verb)
    kept: list[str] = []
    for word in parts:
        if word in PREPOSITIONS and kept:
            break
        if word not in ("all", "my", "a", "an", "the", "up", "details", "detail", "info", "information", "id", "ids"):
            kept.append(word)
    return " ".join(kept)


def _without_route(tool: str) -> str:
    """FastAPI names an operation by its function, path and method, as in `read_item_items__item_id__get`."""
    found = re.fullmatch(r"(\w+?)(?:_api)?(?:_v\d+)?_[a-z0-9]+(?:__\w+)?_+(?:get|post|put|patch|delete)", tool)
    stems = [*map(singular, words(tool))]
    again = next((place for place, stem in enumerate(stems) if stem in stems[:place]), None)
    return "_".join(words(found[1])[:again]) if found and ("__" in tool or again) else tool


def nested(records: Sequence[tuple[str, str]]) -> str:
    """Nested records, given outermost first by noun and wording: "the message in the conversation of Ana"."""
    text = records[-1][1] if records else ""
    return text + "".join(f" {'of' if noun in PEOPLE else 'in'} {outer}" for noun, outer in reversed(records[:-1]))
