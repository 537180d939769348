"""How-to documents as passages: reading them, keeping the relevant ones, and taking out workflows and rules."""

import logging
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from turnwright.domains.files import read_text
from turnwright.errors import InputError
from turnwright.generators.synthesis.asking import SENTENCE, WORD, WORDS, Asker, Stuck, distinct, some, together
from turnwright.generators.synthesis.drafting import Brief
from turnwright.models.chat import strict_object
from turnwright.schemas.base import Json

log = logging.getLogger(__name__)

SUFFIXES = (".md", ".markdown", ".txt")
MAX_FILE_BYTES = 2**20
MAX_PASSAGES = 2000
PASSAGE_CHARACTERS = 1200
MIN_WORDS = 6
MAX_WORKFLOWS, MAX_RULES = 12, 24  # for one domain
_NOT_PROSE = re.compile(
    r"\A\s*---\n.*?\n---\n|<!--.*?-->|^(```|~~~)[^\n]*\n.*?^\1|!\[[^\[\]]*\]\([^()]*\)", re.S | re.M
)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>\n]*>|[*`]|^\s*>|(?<=\])\([^()]*\)|[\[\]\u200b\ufeff]", re.M)
_BULLET = re.compile(r"^[ \t]*(?:[-*+\u2022]|\d+[.)])\s+", re.M)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+)$|^(.+)\n(?:={3,}|-{3,})[ \t]*$", re.M)
_OBLIGING = re.compile(
    r"\b(must|only|cannot|can['\u2019]t|not|never|at (least|most)|up to|no more|within|until|maximum|minimum|limit)",
    re.I,
)


@dataclass(frozen=True)
class Passage:
    file: str
    heading: str
    text: str

    def __str__(self) -> str:
        return f"Passage: {self.heading}. {self.text}"


@dataclass(frozen=True)
class Reading:
    """What one relevant passage says."""

    passage: Passage
    workflows: list[str]
    rules: list[str]


def read_passages(source: Path) -> list[Passage]:
    """Of one file, or of all those in a folder and below it. In a folder, one that can't be read is skipped."""
    found = sorted(source.rglob("*")) if source.is_dir() else [source]
    root, passages = source if source.is_dir() else source.parent, list[Passage]()
    for file in (one for one in found if one.suffix.lower() in SUFFIXES and one.is_file()):
        if file != source and any(part.startswith(".") for part in file.relative_to(root).parts):
            continue
        try:
            passages += _passages(file, file.relative_to(root).as_posix())
        except InputError as error:
            if file == source:
                raise
            log.warning("%s It is skipped.", error)
        if len(passages) > MAX_PASSAGES:
            raise InputError(f"{source} has more than the limit of {MAX_PASSAGES:,} passages. Give a part of it.")
    if not passages:
        raise InputError(f"{source} holds no prose in a file that ends in {', '.join(SUFFIXES)}.")
    return passages


def _passages(file: Path, name: str) -> Iterator[Passage]:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    if "\0" in (text := unicodedata.normalize("NFC", read_text(file))):
        raise InputError(f"{file} is not text.")
    text = re.sub(r"\A\s*```(?:markdown|md|text)?\n(.*)\n```\s*\Z", r"\1", text, flags=re.S)
    parts = [file.stem, "", *_HEADING.split(_NOT_PROSE.sub("", re.sub(r"[^\S\n]", " ", text)))]
    for marked, underlined, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        blocks = (" ".join(_MARKUP.sub("", one).split()) for one in re.split(r"\n *\n", _BULLET.sub("\n\n", body)))
        heading, text = " ".join(_MARKUP.sub("", marked or underlined).strip(" #").split())[:100], ""
        ended = (block + "." * (block[-1] not in ".!?:") for block in blocks if block)
        for sentence in (one for block in ended for whole in _sentences(block) for one in _cut(whole)):
            if len(text) + len(sentence) > PASSAGE_CHARACTERS:
                yield Passage(name, heading, text.strip())
                text = ""
            text += f" {sentence}"
        if len(text.split()) >= MIN_WORDS:
            yield Passage(name, heading, text.strip())


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) (?=[A-Z])", text)


def _cut(sentence: str) -> list[str]:
    return textwrap.wrap(sentence, PASSAGE_CHARACTERS)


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
        rules = [sentence for sentence in _sentences(passage.text) if _OBLIGING.search(sentence)]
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
