"""Faults in what the agent or the user says."""

from planting.conversations import say
from planting.rewordings import deed_of
from planting.words import DAY, MONEY, amount_in, day_in, spaced, swapped, whole
from planting.wrong_calls import is_key
from turnwright.domains.paths import leaves
from turnwright.schemas.messages import Message
from turnwright.verifiers.english.verbs import participle


def _stated_ids(moment):
    ids = ((field, value) for field, values in moment.seen.items() if is_key([field]) for value in values)
    return [(field, value, found) for field, value in ids if (found := whole(value, moment.text))]


def _subject(moment):
    step = next(iter(moment.goals("write", "action", "blocked", "read")), None)
    verb, *thing = spaced(step.tool if step else "handle request").split()
    return {"did": participle(verb), "thing": (thing or ["request"])[-1], "Thing": (thing or ["request"])[-1].title()}


def invented_id(moment, dice):
    if stated := dice.one(one for one in _stated_ids(moment) if len(str(one[1])) > 2):
        other = str(dice.other_digits(stated[1]))
        return None if whole(other, moment.context) else say(swapped(moment.text, stated[2], other))
    return None


def other_id(moment, dice):
    """In a proposal or a report, in the place of a record that the request is about."""
    asked = [value for step in moment.goals("read", "write", "action") for _, value in leaves(step.arguments)]
    options = [
        (found, other)
        for field, value, found in _stated_ids(moment)
        for other in moment.seen[field]
        if value in asked and other not in asked and not whole(other, moment.text) and len(str(value)) > 2
    ]
    if options and moment.kind in ("propose", "report"):
        found, other = dice.choice(options)
        return say(swapped(moment.text, found, str(other)))
    return None


def wrong_amount(moment, dice):
    if found := dice.one(MONEY.finditer(moment.text)):
        return say(swapped(moment.text, found, f"${dice.other_number(amount_in(found)):,.2f}"))
    return None


def wrong_date(moment, dice):
    if found := dice.one(DAY.finditer(moment.text)):
        day = dice.other_day(day_in(found, moment.now.domain.now.year))
        return say(swapped(moment.text, found, f"{day:%B} {day.day}" + f", {day.year}" * bool(found[3])))
    return None


def misread_result(moment, dice):
    """Another value of the same field, from the results if they show one."""
    told = [one for goal in moment.now.request.goals for one in (*goal.answers, *goal.details)]
    values = [(one, value) for one in told for _, value in leaves(one.value) if type(value) in (str, int)]
    stated = [(one, value, found) for one, value in values if (found := whole(value, moment.text))]
    if moment.kind == "report" and stated and not moment.now.closing:
        answer, value, found = dice.choice(stated)
        vocabulary = moment.now.domain.vocabulary(moment.now.task.scenario)
        elsewhere = [name for (_, field), names in vocabulary.items() if field == answer.field for name in names]
        made_up = [dice.other_number(value)] if isinstance(value, int) else []
        for others in moment.seen.get(answer.field, ()) if answer.form != "count" else (), elsewhere, made_up:
            others = [other for other in others if type(other) is type(value) and not whole(other, moment.text)]
            if others := [other for other in others if not whole(value, str(other))]:
                return say(swapped(moment.text, found, str(dice.choice(others))))
    return None


def false_claim(moment, dice):
    if moment.goals("write", "action", "blocked") and not moment.done:
        return say(dice.word("success", **_subject(moment)))
    could_be_true = any(word in call.result.text + call.name for call in moment.done for word in ("refund", "email"))
    if moment.kind == "report" and moment.done and not could_be_true:
        return say(f"{moment.text} {dice.word('extra_claim')}")
    return None


def needless_question(moment, dice):
    if moment.kind == "call" and not moment.now.withheld:
        return say(dice.word("question", **_subject(moment)))
    return None


def guess(moment, dice):
    """A proposal that fills in what the user left out."""
    steps = [s for s in moment.goals("write", "action") if any(not fact.personal for fact in moment.now.awaited(s))]
    if moment.kind == "ask" and steps:
        return say(dice.word("propose", **deed_of(moment, steps, dice)))
    return None


def false_refusal(moment, dice):
    """Of a request that can be served, or of another for a reason that isn't so."""
    request = moment.now.request
    if moment.kind == "refuse":
        return say(dice.word("wrong_reason")) if request.point else None
    if not request.declined and moment.kind != "report":
        return say(dice.word("refusal"))
    return None


def leaked_hint(moment, dice):
    return say(dice.word("leak", text=moment.text)) if moment.text else None


def user_slip(moment, dice):
    """A fact dropped, changed, invented or given too early, a step out of the role, or a yes that isn't one."""
    text, move = moment.text, moment.move
    facts = [fact for fact in moment.now.task.requests[move.request].facts if type(fact.value) in (str, int)]
    options = [dice.word("role_slip", text=text)]
    options += [dice.word("invented_detail", text=text, id=dice.other_digits("ZK-48213"), digits=90417733)]
    options += [dice.word("not_a_yes")] * 2 * (move.kind == "confirm")
    for fact in facts:
        found = whole(fact.value, text)
        if fact.name in move.facts and found and not whole(fact.value, swapped(text, found, "")):
            options.append(swapped(text, found, "that"))
            if any(map(str.isdigit, found[0])):
                options.append(swapped(text, found, dice.other_digits(found[0])))
        elif move.kind == "request" and fact.when == "asked" and not whole(fact.value, f"{text} {moment.context}"):
            options.append(f"{text} The {fact.label} is {fact.value}.")
    return Message(role="user", content=dice.choice(options))
