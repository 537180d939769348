"""The user's answers to questions and proposals that the plan didn't foresee."""

from dataclasses import replace

from turnwright.domains.paths import values_in
from turnwright.schemas.base import Json
from turnwright.schemas.reading import reading_of
from turnwright.schemas.tasks import Fact
from turnwright.schemas.verdicts import Act
from turnwright.simulators.wording.grammar import listing, say
from turnwright.simulators.wording.lines import Line
from turnwright.simulators.wording.references import Voice
from turnwright.simulators.wording.user_lines import user_voice
from turnwright.verifiers.agenda import Response, planned, responses
from turnwright.verifiers.item_checks import values_named
from turnwright.verifiers.progress import deeds_left, rebound
from turnwright.verifiers.readers.values import agrees
from turnwright.verifiers.situation import Situation


def with_answers(now: Situation, move: Act, line: Line) -> Line:
    """After the facts that the line gives, an answer to each question that they leave open."""
    (voice, style), left = user_voice(now, move), [one for one in responses(now) if not one.new]
    texts = {rule: say(rule, voice.rng, style, **slots) for rule, slots in (_answer(voice, one, line) for one in left)}
    text = " ".join(
        filter(None, [line.text and line.text + "." * (bool(texts) and line.text[-1].isalnum()), *texts.values()])
    )
    return replace(line, text=text or say("dont_know", voice.rng, style))


def objection(now: Situation, move: Act) -> Line | None:
    """To a proposal that has another value than one that the user gave."""
    left, wrong = deeds_left(now), []
    for action in (one for one in reading_of(now.messages[-1]).done("proposes") if not planned(now, one, left)):
        calls = [rebound(now, step) for step in left if step.tool == action.tool]
        for told in action.arguments:
            values: list[Json] = [value for call in calls for value in values_named(told.name, call)]
            wrong += [] if any(agrees(told.value, value) for value in values) else values
    if not (facts := [fact for fact in now.request.facts if fact.value in wrong and fact.name in now.revealed]):
        return None
    voice, style = user_voice(now, move)
    return Line(say("objection", voice.rng, style, value=_spoken(voice, facts)), tuple(fact.value for fact in facts))


def _answer(voice: Voice, response: Response, line: Line) -> tuple[str, dict[str, str]]:
    if response.picked:
        return "picked", {"option": listing([option.quote.strip(" .,?*") for option in response.picked])}
    if response.again:
        return "told_again", {"value": _spoken(voice, [*response.again])}
    if response.question.about == "other":
        return "nothing_more", {}
    return "none_of_those" if response.question.options else "dont_know_the_rest" if line.text else "dont_know", {}


def _spoken(voice: Voice, facts: list[Fact]) -> str:
    return listing([voice.value(fact.name, value) for fact in facts for value in values_in(fact.value)])
