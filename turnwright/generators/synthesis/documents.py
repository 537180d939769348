"""The steps that keep the relevant passages of how-to documents, and take their workflows and rules."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from turnwright.generators.synthesis.asking import SENTENCE, WORD, WORDS, Asker, Stuck, distinct, some, together
from turnwright.generators.synthesis.drafting import Brief
from turnwright.generators.synthesis.passages import Passage, sentences_of
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json

log = logging.getLogger(__name__)

MAX_WORKFLOWS, MAX_RULES = 12, 24  # for one domain
_OBLIGING = re.compile(
    r"\b(must|only|cannot|can['\u2019]t|not|never|at (least|most)|up to|no more|within|until|maximum|minimum|limit)",
    re.I,
)


@dataclass(frozen=True)
class Reading:
    """What one relevant passage says."""

    passage: Passage
    workflows: list[str]
    rules: list[str]


async def relevant_readings(asker: Asker, passages: Sequence[Passage]) -> list[Reading]:
    async def reading(number: int, passage: Passage) -> Reading | None:
        verdict = strict_object(about={"type": "string", "maxLength": 40}, relevant={"type": "boolean"})
        schema = strict_object(workflows=some(strict_object(verb=WORD, object=WORDS), 0, 4))
        try:
            if not (await asker.ask(f"relevance {number}", str(passage), verdict, dict))["relevant"]:
                return None
            told = await asker.ask(f"workflows {number}", str(passage), schema, dict)
        except Stuck as stuck:
            log.warning("%s, %s is skipped. %s", passage.file, passage.heading, stuck)
            return None
        # Rules are the documents' own sentences, so none is invented. Which of them are rules is settled later.
        rules = [sentence for sentence in sentences_of(passage.text) if _OBLIGING.search(sentence)]
        return Reading(passage, [f"{one['verb']} {one['object']}" for one in told["workflows"]], rules)

    return [*filter(None, await together(reading(*pair) for pair in enumerate(passages, 1)))]


async def brief_of(asker: Asker, readings: Sequence[Reading]) -> Brief:
    workflows = distinct(one for reading in readings for one in reading.workflows)
    rules = distinct(one for reading in readings for one in reading.rules)
    if len(workflows) > MAX_WORKFLOWS or len(rules) > MAX_RULES:
        log.warning("Only the first %d workflows and %d rules go into one domain.", MAX_WORKFLOWS, MAX_RULES)
    headings = distinct(reading.passage.heading for reading in readings)[:MAX_WORKFLOWS]
    question = f"Pages: {'; '.join(headings)}\nCustomers can: {', '.join(workflows[:MAX_WORKFLOWS])}"
    question += f"\n{readings[0].passage.text[:300]}"
    told: Json = await asker.ask("summary", question, strict_object(service=SENTENCE), dict)
    return Brief(told["service"], tuple(workflows[:MAX_WORKFLOWS]), tuple(rules[:MAX_RULES]))
