"""Requests that need no call, because the conversation or the system message holds the answer."""

import datetime
import re

from turnwright.domains.tools import Tool
from turnwright.generators.kinds.unserved import is_in_scope, some_abilities
from turnwright.generators.planning.plan import DeadEnd, Plan
from turnwright.generators.planning.requests import Draft
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Point, Topic
from turnwright.verifiers.english.text import read
from turnwright.verifiers.english.verbs import participle

# A clause that says how things are, and not what the agent is to do.
_DECLARES = re.compile(r"(?:An?|Only|It|No|Each|Every|[A-Z]\w+(?:s|ed \w+)) (?!.*\byour?\b)")
_NO_NOUNS = ("to", "on", "at", "by", "due")


def recalling(draft: Draft, _: Tool) -> Draft:
    """The user asks again for what they have just been told."""
    goals = draft.requests[-1].goals if draft.requests else ()
    told = [one for goal in goals for one in (*goal.answers, *goal.details) if one.form == "value" and not one.about]
    told = [one for one in told if isinstance(one.value, str | int | float)]
    told = [one for one in told if draft.plan.glossary.field(one.field).words[-1] not in _NO_NOUNS]
    if len(goals) != 1 or not told:
        raise DeadEnd("nothing has just been said that could be asked for again")
    answer = draft.plan.rng.choice(told)
    point = Point(cues=(answer.value,), source=answer.source)
    return _chat(draft, draft.plan.fork(), "recall", point, field=answer.field)


def about_the_policy(draft: Draft, tool: Tool) -> Draft:
    verb, thing = tool.term.verb, tool.glossary.called(tool.term.noun)
    allowed = rf" be (?:\w+ or )?{re.escape(participle(verb))} "
    for line in draft.plan.domain.policy.splitlines():
        sentences = read(line.lstrip("-* ")).sentences
        clauses = [sentence for sentence in sentences if _DECLARES.match(sentence) and len(sentence) < 160]
        about_it = [at for at, clause in enumerate(clauses) if re.search(allowed, read(clause).words)]
        if about_it and len(tool.term.words) == 2 and f" {thing}" in read(line).words:
            text = " ".join(clauses[about_it[0] - clauses[about_it[0]].startswith("It ") : about_it[-1] + 1])
            return _chat(draft, draft.plan.fork(), "policy", Point(text=text), tools=[tool.name])
    raise DeadEnd(f"the policy says nothing to a user about {tool.name}")


def about_abilities(draft: Draft, _: Tool) -> Draft:
    plan = draft.plan.fork()
    if not (tools := some_abilities(plan, 3)) or len(draft.requests) > 1:
        raise DeadEnd("this is no time to ask what the agent can do")
    return _chat(draft, plan, "abilities", Point(), tools=tools)


def about_the_date(draft: Draft, _: Tool) -> Draft:
    plan = draft.plan.fork()
    if is_in_scope(plan, ["current time", "current date", "clock", "today"]):
        raise DeadEnd("a tool might tell the date")
    when, days = plan.rng.choice([("today", 0), ("today", 0), ("tomorrow", 1), ("a week from today", 7)])
    day = plan.domain.now.date() + datetime.timedelta(days=days)
    plan.tell("date", day.isoformat(), said=when)
    point = Point(cues=(day.isoformat(),))
    return _chat(draft, plan, "date", point, when=when, weekday=f"{day:%A}", date=day.isoformat())


def a_sum(draft: Draft, _: Tool) -> Draft:
    plan = draft.plan.fork()
    if is_in_scope(plan, ["calcul", "multipl", "divi", "percent", "arithmetic"]):
        raise DeadEnd("a tool might do the sum")
    if plan.rng.random() < 0.5:
        part, whole = plan.rng.choice([5, 10, 15, 20, 25, 30]), 20 * plan.rng.randint(2, 20)
        name, result = "percentage", part * whole // 100
    else:
        part, result = plan.rng.randint(3, 8), plan.rng.randint(12, 60)
        name, whole = "share", part * result
    for value in (part, whole):
        plan.tell("number", value)
    return _chat(draft, plan, name, Point(cues=(result,)), part=part, whole=whole, result=result)


def _chat(draft: Draft, plan: Plan, name: str, point: Point, **slots: Json) -> Draft:
    if any(request.topic and request.topic.name == name for request in draft.requests[-6:]):
        raise DeadEnd("that was asked already")
    return draft.with_request(plan, "chat", topic=Topic(name=name, slots=slots), point=point)
