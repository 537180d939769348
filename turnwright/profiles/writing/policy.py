"""Finding what enforces each sentence of the policy, and writing a rule where nothing does."""

from collections.abc import Sequence

from turnwright.domains.clauses import sentences_of
from turnwright.errors import InputError
from turnwright.models.chat import strict_object
from turnwright.profiles import trials
from turnwright.profiles.applying import RULE_CRASHED
from turnwright.profiles.sandbox import CodeError
from turnwright.profiles.summaries import pieces
from turnwright.profiles.trials import Example
from turnwright.profiles.writing.asking import Failed, prompt
from turnwright.profiles.writing.workflows import relabelled, write_workflow
from turnwright.profiles.writing.writer import Writer, free_name, list_of, named, one_of, spec_of, together
from turnwright.schemas.base import Json
from turnwright.schemas.profile import Sentence, Workflow

_SETTINGS = ("login", "confirm", "own_records", "one_call", "grounded")
DISPUTES_SHOWN = 4


async def write_policy(writer: Writer) -> None:
    old = {one.sentence: one for one in writer.old.policy}
    sentences = sentences_of(writer.domain.policy)
    # A new tool may come under an old sentence.
    new = [text for text in sentences if text not in old or (writer.new_tools and not old[text].is_owners)]
    for sorted_piece in await together(_sorted(writer, piece) for piece in pieces(new, str, 8000, 60)):
        old |= {one.sentence: one for one in sorted_piece}
    tools = dict(writer.profile.tools)
    for name in (name for text in sentences if old[text].setting == "confirm" for name in old[text].tools):
        if (entry := tools.get(name)) and not entry.is_owners and entry.effect != "read":
            tools[name] = entry.model_copy(update={"confirm": True}).stamped(spec_of(writer.offered[name]))
    writer.update(tools=tools, policy=tuple(old[text] for text in sentences if not old[text].code))
    enforced = await together(_enforced(writer, old[text], number) for number, text in enumerate(sentences, 1))
    workflows = {name: workflow for _, found in enforced for name, workflow in found.items()}
    writer.update(policy=tuple(sentence for sentence, _ in enforced), workflows=workflows)


def require_no_orphans(writer: Writer) -> None:
    """An edit is never thrown away, and can't be kept for a sentence that is gone."""
    entries: list[Sentence | Workflow] = [*writer.old.policy, *writer.old.workflows.values()]
    sentences = sentences_of(writer.base.policy)
    for entry in (one for one in entries if one.is_owners and one.code and one.sentence):
        if entry.sentence not in sentences:
            raise InputError(
                f"You edited the profile's code for {entry.sentence!r}, which the policy no longer says. "
                "Change that entry's `sentence`, or delete the entry."
            )


async def _sorted(writer: Writer, sentences: Sequence[str]) -> list[Sentence]:
    domain, numbers = writer.domain, [str(number) for number in range(1, len(sentences) + 1)]
    kinds = one_of([*_SETTINGS, "restriction", "speech", "information"])
    one = named(strict_object(kind=kinds, tools=list_of(one_of(domain.tools))), numbers)
    holds = {"login": trials.logins(domain), "own_records": domain.actor}

    async def tested(reply: Json) -> list[Sentence]:
        said = {one["name"]: one for one in reply["sentences"]}
        if missing := [number for number in numbers if number not in said]:
            raise CodeError(f"These sentences are missing: {', '.join(missing)}.")
        found = []
        for number, sentence in zip(numbers, sentences, strict=True):
            kind, tools = said[number]["kind"], tuple(said[number]["tools"])
            setting = kind if kind in _SETTINGS and holds.get(kind, True) else None
            others: Json = {"information": "information", "speech": "reader"}
            by = "setting" if setting else others.get(kind, "nothing")
            tools = tools if kind in ("confirm", "own_records", "restriction") else ()
            found.append(Sentence(sentence=sentence, enforced_by=by, tools=tools, setting=setting).stamped(None))
        return found

    listed = "\n".join(f"{number}. {sentence}" for number, sentence in zip(numbers, sentences, strict=True))
    question = prompt("policy", tools=writer.catalogue(domain.tools), sentences=listed)
    try:
        return await writer.asker.ask(writer.about(False), question, tested, strict_object(sentences=list_of(one)))
    except Failed as failure:
        writer.dropped[f"policy from {sentences[0][:40]!r}"] = str(failure)
        return [Sentence(sentence=sentence, enforced_by="nothing").stamped(None) for sentence in sentences]


async def _enforced(writer: Writer, sentence: Sentence, number: int) -> tuple[Sentence, dict[str, Workflow]]:
    """A workflow gives calls on both sides of the sentence. If a wrong one is accepted, it needs a rule."""
    tools = tuple(name for name in sentence.tools if name in writer.domain.tools)
    restricts = sentence.enforced_by in ("rule", "tool", "nothing") or sentence.setting == "own_records"
    if not (tools and restricts):
        return sentence, {}
    earlier = [(name, one) for name, one in writer.old.workflows.items() if one.sentence == sentence.sentence]
    if not earlier and sentence.enforced_by != "nothing" and sentence in writer.old.policy:
        return sentence, {}  # its workflow was deleted
    job = prompt("restriction", sentence=sentence.sentence)
    fresh = Workflow(job=" ".join(job.split()), tools=tools, sentence=sentence.sentence).stamped(None)
    name, workflow = earlier[0] if earlier else (free_name(f"policy_{number}", writer.old.workflows), fresh)
    examples: list[Example] = []
    try:
        workflow = await write_workflow(writer, name, workflow, examples)
        with trials.offline(writer.domain):
            is_enforced = all(trials.is_refused(one) for one in examples if not one.result)
        if is_enforced and not sentence.code:
            by_tools = sentence.model_copy(update={"enforced_by": "tool"}).stamped(None)
            return sentence if sentence.is_owners or sentence.setting else by_tools, {name: workflow}
        ruled, workflow = await _ruled(writer, sentence, name, workflow, examples)
        return ruled, {name: workflow}
    except Failed as failure:
        writer.dropped[f"rule for {sentence.sentence[:80]!r}"] = str(failure)
        unenforced = sentence.model_copy(update={"enforced_by": "nothing", "code": ""}).stamped(None)
        return sentence if sentence.is_owners or sentence.setting else unenforced, {}


async def _ruled(
    writer: Writer, sentence: Sentence, name: str, workflow: Workflow, examples: list[Example]
) -> tuple[Sentence, Workflow]:
    """If no rule agrees with the workflow, the labels may be what is wrong. Raises Failed if they still differ."""
    rules: list[Sentence] = []

    async def tested(code: str) -> Sentence:
        rules.append(sentence.model_copy(update={"enforced_by": "rule", "code": code}))
        trials.try_rule(writer.domain, rules[-1], examples)
        return rules[-1]

    tools = [tool for tool in sentence.tools if tool in writer.domain.tools]
    question = prompt("rule", sentence=sentence.sentence, tools=writer.in_full(tools))
    try:
        return await writer.entry(sentence, None, tested, writer.coding(), question), workflow
    except Failed:
        each = (trials.disputes(writer.domain, rule, examples) for rule in rules)
        sound = [found for found in each if not any(str(verdict).startswith(RULE_CRASHED) for _, verdict in found)]
        if workflow.is_owners or not sound:
            raise
        calls = [*dict.fromkeys(trials.dispute_text(*one) for one in min(sound, key=len))][:DISPUTES_SHOWN]
        workflow = await relabelled(writer, name, workflow, examples, "\n".join(calls))
        if not (agreed := next((rule for rule in rules if not trials.disputes(writer.domain, rule, examples)), None)):
            raise
        return agreed if sentence.is_owners else agreed.stamped(None), workflow
