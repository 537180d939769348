"""Putting a conversation that passed in English into another language, with each turn's values checked."""

from turnwright.data import resource
from turnwright.domains.domain import Domain
from turnwright.errors import InputError
from turnwright.schemas.base import Json
from turnwright.schemas.rows import Outcome, Rejected
from turnwright.schemas.settings.playing import ACTORS_LANGUAGE
from turnwright.schemas.tasks import Task
from turnwright.schemas.verdicts import Finding
from turnwright.simulators.personas import language_in, persona_of
from turnwright.simulators.scribe import Scribe
from turnwright.simulators.wording.grammar import fill
from turnwright.verifiers.languages import find_language, language_name
from turnwright.verifiers.translations import NOT_RUN, is_prose, lapses, literal_values, stated_literally


def check_language(setting: str | None, domain: Domain) -> None:
    if setting == ACTORS_LANGUAGE:
        records = (actors.record(actor) for actors in domain.actors.values() for actor in actors.ids)
        if not any(language_in(record, domain.glossary) for record in records):
            raise InputError(f"language is `actor`, but no actor of {domain.name} has a language or locale field.")
    elif setting is not None and not find_language(setting):
        raise InputError(f"Unknown language {setting[:60]!r}. Give a code or an English name: de, pt-BR, Japanese.")


def target_language(setting: str | None, task: Task) -> str | None:
    """None where the conversation stays in English."""
    locale = persona_of(task.persona).language if setting == ACTORS_LANGUAGE else setting and find_language(setting)
    return locale if locale and locale.split("_")[0] != "en" else None


async def translated(domain: Domain, outcome: Outcome, locale: str, scribe: Scribe, tries: int) -> Outcome:
    """One call for the whole conversation, and one more for each round of failed turns."""
    row = outcome.conversation
    english = {turn: message.content or "" for turn, message in enumerate(row.messages) if is_prose(message)}
    values = literal_values(domain, row.messages)
    system = fill(resource("prompts")["translate"], {"language": language_name(locale)})
    passed: dict[int, str] = {}
    faults = dict.fromkeys(english, "")

    def line(turn: int) -> dict[str, Json]:
        role = "user" if row.messages[turn].role == "user" else "agent"
        if turn in passed:
            return {"role": role, "text": passed[turn]}
        notes = {"keep": stated_literally(english[turn], values), "fix": faults[turn]}
        return {"id": f"t{turn}", "role": role, "text": english[turn]} | {k: v for k, v in notes.items() if v}

    for attempt in range(tries):
        wanted = [f"t{turn}" for turn in faults]
        written = await scribe.rewrite(system, "", [*map(line, english)], wanted, (row.id, "translation", attempt))
        for turn in [*faults]:
            text = written.get(f"t{turn}", "")
            faults[turn] = " ".join([*lapses(english[turn], text, locale, values)][:2])
            if not faults[turn]:
                passed[turn] = text
                del faults[turn]
        if not faults:
            return _in_translation(outcome, passed, locale)
    found = (
        Finding(turn=t, check="translation", severity="error", blame="server", message=m) for t, m in faults.items()
    )
    rejected = Rejected(**dict(row) | {"findings": (*row.findings, *found)}, reason="server")
    return outcome.model_copy(update={"conversation": rejected, "preferences": ()})


def _in_translation(outcome: Outcome, texts: dict[int, str], locale: str) -> Outcome:
    row = outcome.conversation
    messages = tuple(
        message.model_copy(update={"content": texts[turn], "original": message.content}) if turn in texts else message
        for turn, message in enumerate(row.messages)
    )
    acts = tuple(act.model_copy(update={"not_run": (*act.not_run, NOT_RUN)}) for act in row.acts)
    # A rejected turn's fault might not survive its translation, so only the pairs without prose are kept.
    pairs = tuple(
        pair.model_copy(update={"prompt": messages[: len(pair.prompt)]})
        for pair in outcome.preferences
        if not any(map(is_prose, (*pair.chosen, *pair.rejected)))
    )
    row = row.model_copy(update={"messages": messages, "acts": acts, "language": locale})
    return outcome.model_copy(update={"conversation": row, "preferences": pairs})
