"""A goal that changes something, as a verb phrase: "cancel order W12". Both speakers build on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from turnwright.domains.domain import Domain
from turnwright.domains.english import PREPOSITIONS, article, singular, words
from turnwright.domains.names import EDIT_VERBS, REMOVE_VERBS, address_part, is_money, label, noun_of, verb_of
from turnwright.domains.ownership import is_personal
from turnwright.domains.tools import Tool
from turnwright.schemas.tasks import Mention
from turnwright.simulators.wording.grammar import fill, listing, slots_in
from turnwright.simulators.wording.references import Voice
from turnwright.verifiers.english.dates import is_date
from turnwright.verifiers.english.verbs import participle

Groups = dict[str, list[Mention]]  # by the name that a phrase uses for them

MEASURES = {"milliseconds": "length", "seconds": "length", "bytes": "size"}  # fields named for their unit
_UNCOUNTED = frozenset("money currency feedback stock fuel data text mail access support shipping".split())
_TOWARDS = frozenset("add assign reassign move send transfer link attach apply forward copy invite".split())
_STARTS, _ENDS = (
    {"from", "start", "source", "origin", "begin", "in"},
    {"to", "end", "target", "destination", "until", "out"},
)


@dataclass(frozen=True)
class Deed:
    phrase: str
    asides: tuple[Mention, ...]  # values that take a sentence of their own, such as a reason


def done(voice: Voice, tool: Tool, mentions: Sequence[Mention]) -> str:
    """The deed in the past, to follow "I've"."""
    groups = group(mentions)
    if fitting := [phrase for phrase in tool.hints.reports if all(name in groups for name in slots_in(phrase))]:
        return _filled(voice, voice.rng.choice(fitting), mentions)
    verb, _, rest = deed(voice, tool, mentions).phrase.partition(" ")
    return f"{participle(verb)} {rest}".strip()


def deed(voice: Voice, tool: Tool, mentions: Sequence[Mention]) -> Deed:
    groups = group(mentions)
    fitting = [phrase for phrase in tool.hints.phrases if all(name in groups for name in slots_in(phrase))]
    template = fitting[voice.seed % len(fitting)] if fitting else tool.gist or _derived(tool, groups, voice.domain)
    used = slots_in(template)
    asides = {
        name: members[0]
        for name, members in groups.items()
        if name not in used and (words(name)[-1] == "reason" or (members[0].said and not voice.is_agent))
    }
    left = {name: members for name, members in groups.items() if name not in (*used, *asides)}
    template += _other_edits(left) if tool.usage and template.startswith("change the ") else _rest(tool, left)
    return Deed(_filled(voice, template, mentions), tuple(asides.values()))


def _filled(voice: Voice, template: str, mentions: Sequence[Mention]) -> str:
    if voice.is_agent:
        template = " ".join({"my": "your", "me": "you"}.get(word, word) for word in template.split())
    texts = {
        name: spoken(voice, [trimmed(member, mentions, template) for member in members])
        for name, members in group(mentions).items()
    }
    for count, thing in re.findall(r"\{(\w+)\} of \{(\w+)\}", template):
        if texts[count] == "one" and texts[thing].startswith("the "):  # "one teal mug", but "two of the teal mug"
            template, texts[thing] = template.replace(f"{{{count}}} of", f"{{{count}}}"), texts[thing][4:]
    return fill(template, texts)


def group(mentions: Sequence[Mention]) -> Groups:
    in_address = sum(bool(address_part(mention.noun)) for mention in mentions if mention.how == "value") > 1
    groups: Groups = {}
    for mention in mentions:
        parts = mention.parameter.replace("[]", "").split(".")
        whole = in_address and mention.how == "value" and address_part(mention.noun)
        name = (parts[0] if len(parts) > 1 else "address") if whole else parts[-1]
        groups.setdefault(re.sub(r"\W+", "_", name), []).append(mention)  # a phrase can't name `first-name`
    return groups


def spoken(voice: Voice, members: Sequence[Mention]) -> str:
    if len({mention.parameter for mention in members}) > 1:
        in_order = sorted(members, key=lambda mention: address_part(mention.noun) == "country")
        return voice.value("address", {mention.noun: mention.value for mention in in_order})
    return listing([*dict.fromkeys(voice.refer(mention) for mention in members)])


def trimmed(mention: Mention, beside: Sequence[Mention], template: str) -> Mention:
    """Without what the sentence says anyway: not "the lamp from the order with the lamp"."""
    named = [value for other in beside for key, value in other.where.items() if "[]" not in key]
    where = {key: value for key, value in mention.where.items() if "[]" not in key or value not in named}
    within = tuple(outer for outer in mention.within if not any(outer.value == other.value for other in beside))
    placeless = {"place": "", "owned": False} if mention.place and mention.place in template else {}
    return mention.model_copy(update={"where": where, "within": within, **placeless})


def _derived(tool: Tool, groups: Groups, domain: Domain) -> str:
    """A phrase from the tool's name: `set_invoice_status` gives "set the status of {invoice_id} to {status}"."""
    verb, rest = verb_of(tool.name), [*words(tool.name)]
    rest.remove(verb)
    cut = next((position for position, word in enumerate(rest) if word in PREPOSITIONS), len(rest))
    thing, link, goal = " ".join(rest[:cut]), "".join(rest[cut : cut + 1]), " ".join(rest[cut + 1 :])
    the = "my" if is_personal(domain, tool) else "the"
    if the == "my" and thing:
        thing = f"{thing} ".removeprefix(f"{next(iter(domain.actors.values())).noun} ").strip() or "account"
    head = _head(verb, thing, groups, the, bool(link))
    if not link or link == "by":
        return head
    free = (name for name, (mention, *_) in groups.items() if mention.how != "value" and name not in slots_in(head))
    if target := next((name for name in free if groups[name][0].noun.endswith(singular(goal))), None):
        return f"{head} {link} {{{target}}}"
    return f"{head} as {goal}" if link == "as" else f"{head} {link} {the} {goal}"


def _head(verb: str, thing: str, groups: Groups, the: str, goes_on: bool) -> str:
    """The verb with its object, which is a record, a part of a record, a value, or a thing that no argument names."""
    records = {name: members[0].noun for name, members in groups.items() if members[0].how != "value"}
    values = [name for name in groups if name not in records and words(name)[-1] != "reason"]
    to_value = f" to {{{values[0]}}}" if verb in EDIT_VERBS and len(values) == 1 else ""
    if "amount" in values and thing in ("", "money", "funds", "cash", "currency") and verb not in EDIT_VERBS:
        return f"{verb} {{amount}}"
    for name, noun in records.items():
        if not thing or singular(thing).endswith(noun):
            if to_value and verb not in ("rename", "move", "reschedule"):
                return f"change the {label(values[0]).removeprefix('new ')} of {{{name}}}{to_value}"
            return f"{verb} {{{name}}}{to_value}"
        if thing.startswith(f"{noun} "):
            part = thing.removeprefix(noun).strip()
            return (
                f"add {article(part)} {part} to {{{name}}}"
                if verb == "add"
                else f"{verb} the {part} of {{{name}}}{to_value}"
            )
    for name in values if verb not in EDIT_VERBS else ():
        if singular(label(name)) == singular(thing):
            return f"{verb} the {thing} {{{name}}}"
    if verb in EDIT_VERBS | REMOVE_VERBS:
        place = f" on {{{next(iter(records))}}}" if records and not goes_on else ""
        return f"{verb} {'the' if records else the} {label(thing or 'details')}{place}{to_value}"
    countable = thing and singular(thing) == thing and thing not in _UNCOUNTED
    return f"{verb} {article(thing)} {thing}" if countable else f"{verb} {thing}".strip()


def _other_edits(groups: Groups) -> str:
    """After "change the name of it to X": ", the city to Y and the size to Z"."""
    edits = [f"the {label(name).removesuffix(' ID')} to {{{name}}}" for name in groups]
    return "".join(f"{' and' if edit is edits[-1] else ','} {edit}" for edit in edits)


def _rest(tool: Tool, groups: Groups) -> str:
    """The arguments that a phrase left out, each behind the preposition that suits it."""
    verb = verb_of(tool.name)
    linked, listed = [], []
    for name, (mention, *_) in groups.items():
        parts, slot = set(words(name)), f"{{{name}}}"
        is_record, dated = mention.how != "value", is_date(mention.value)
        placed = (
            is_record
            or dated
            or (len(parts) == 1 and not (tool.usage and "target" in parts))
            or bool(parts & {"from", "to"})
        )
        if parts & _STARTS and placed:
            linked.append(f"from {slot}")
        elif parts & _ENDS and placed:
            linked.append(f"to {slot}")
        elif is_record and tool.usage and (linked or not any(s.key == name and s.required for s in tool.slots)):
            listed.append(slot if noun_of(name) in ("", mention.noun) else f"{slot} as the {noun_of(name)}")
        elif is_record:
            paying = parts & {"payment", "card", "wallet"}
            link = "with" if paying else "to" if verb in _TOWARDS or "new" in parts else "for"
            linked.append(f"{'from' if verb in REMOVE_VERBS or verb == 'return' else link} {slot}")
        elif (dated and parts <= {"date", "day", "on", "datetime", "when"}) or parts == {"amount"}:
            linked.insert(0 if is_money(name) else len(linked), f"for {slot}")
        elif parts == {"quantity"}:
            listed.append(f"a quantity of {slot}")
        elif name.lower() in MEASURES:
            listed.append(f"a {MEASURES[name.lower()]} of {slot} {name.lower()}")
        elif parts == {"time"}:
            linked.append(f"at {slot}")
        elif isinstance(mention.value, bool):
            listed.append(f"{label(name).removeprefix('is ')} turned {'on' if mention.value else 'off'}")
        elif isinstance(mention.value, int) and singular(label(name)) != label(name) and mention.value < 1000:
            counted = label(name).removeprefix("number of ").removeprefix("num ")
            linked.append(f"for {slot} {singular(counted) if mention.value == 1 else counted}")
        else:
            listed.append(f"the {label(name)} {slot}")
    return "".join(f" {part}" for part in linked) + (f" with {listing(listed)}" if listed else "")
