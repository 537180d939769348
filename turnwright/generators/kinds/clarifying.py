"""Requests that leave the agent something to ask."""

from turnwright.domains.paths import clone, put, value_at
from turnwright.domains.tools import Tool
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan, Subject
from turnwright.generators.planning.requests import Draft, begin, bind_goal, bind_picked, carry_out
from turnwright.verifiers.english.dates import is_date
from turnwright.verifiers.english.text import plain_words


def with_a_value_withheld(draft: Draft, tool: Tool) -> Draft:
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim())
    required = tool.parameters.get("required", ())
    needed = {
        slot.key for slot in tool.slots if slot.required and slot.path[0] in required and "default" not in slot.schema
    }
    # "Order the lamp" means one, and "lock the door" means on.
    groups = [
        group
        for group in value_groups(bound)
        if all(one.mention and one.mention.parameter in needed and not _goes_without_saying(plan, one) for one in group)
    ]
    if not groups:
        raise DeadEnd(f"{tool.name} needs no value that a user could leave out")
    withheld = plan.rng.choice(groups)
    names = {subject.source.fact for subject in withheld}
    plan.facts = tuple(fact.model_copy(update={"when": "asked"}) if fact.name in names else fact for fact in plan.facts)
    draft = carry_out(draft, plan, "clarify", [bound])
    (goal,) = draft.requests[-1].goals
    mentions = (m.model_copy(update={"withheld": any(m == one.mention for one in withheld)}) for m in goal.mentions)
    return draft.revised(goals=(goal.model_copy(update={"mentions": tuple(mentions)}),))


def value_groups(bound: Bound) -> list[list[Subject]]:
    """The values that the user gives, with those that go together as one: an address's parts, a start and an end."""
    groups: dict[str, list[Subject]] = {}
    field = bound.tool.glossary.field
    has_email = any(field(mention.noun).format == "email" for mention in bound.mentions)
    for subject in bound.subjects:
        if subject.mention and subject.mention.how == "value" and subject.source.fact:
            term = field(name := subject.mention.noun)
            if term.format in ("password", "username") or (has_email and term.has("name")):
                continue  # nobody asks for a password, and an email address is made from the name
            together = "address" if term.address_part else "dates" if is_date(subject.value) else name
            groups.setdefault(together, []).append(subject)
    return [*groups.values()]


def _goes_without_saying(plan: Plan, subject: Subject) -> bool:
    name = subject.mention.noun if subject.mention else ""
    return isinstance(subject.value, bool) or plan.glossary.field(name).has("quantity")


def with_records_alike(draft: Draft, tool: Tool) -> Draft:
    draft, plan = begin(draft, tool)
    bound = bind_picked(draft, plan, tool, "which")
    _require_a_real_choice(plan, bound)
    draft = carry_out(draft, plan, "clarify", [bound])
    request = draft.requests[-1]
    if not any(b.source.kind == "selection" and b.source.fact for step in request.steps for b in step.bindings):
        raise DeadEnd("an earlier call has settled which record is meant")
    asked = plain_words(" ".join(plan.glossary.field(answer.field).label for answer in request.goals[0].answers))
    if any(plain_words(str(fact.value)) in asked for fact in request.facts if fact.when == "asked"):
        raise DeadEnd("the question gives away which record is meant")
    return draft


def _require_a_real_choice(plan: Plan, bound: Bound) -> None:
    """If the call works for only one of the records, a good agent would work out which, and not ask."""
    for binding, subject in zip(bound.bindings, bound.subjects, strict=True):
        for option in subject.mention.choice.options if subject.mention and subject.mention.choice else ():
            if option.value != value_at(bound.arguments, binding.path):
                arguments = clone(bound.arguments)
                put(arguments, binding.path, option.value)
                plan.fork().run(Bound(bound.tool, arguments))
