"""Reading what an agent's prose does: by rules, and by a constrained model where they are unsure."""

import re
from collections.abc import Sequence
from typing import get_args

import orjson

from turnwright.data import resource
from turnwright.models.chat import ChatModel, Prompt, strict_object
from turnwright.schemas.messages import Message
from turnwright.schemas.tasks import Fact
from turnwright.schemas.verdicts import Act, AgentAct
from turnwright.verifiers.english import cues
from turnwright.verifiers.english.patterns import HYPOTHETICAL
from turnwright.verifiers.english.text import plain_words, read

AGENT_ACTS: tuple[AgentAct, ...] = get_args(AgentAct)
_READING = strict_object(act={"enum": [*AGENT_ACTS]})
_QUOTED = re.compile(r'(?<!\w)"\w[^"\n]* [^"\n]*"')  # a title such as "Let Me Go" is data, and does nothing
_VAGUE_WORDS = ("address", "number", "code", "id", "first", "last")


def read_by_rules(prose: str, turn: int, facts: Sequence[Fact] = ()) -> Act:
    """`facts` are the ones that the user could be asked for."""
    kind, asking = _classify(prose)
    asked = plain_words(" ".join(asking))
    wanted = tuple(fact.name for fact in facts if any(f" {word} " in asked for word in _telling_words(fact.label)))
    return Act(turn=turn, kind=kind, facts=wanted)


async def read_act(prose: str, turn: int, facts: Sequence[Fact], model: ChatModel | None) -> Act:
    act = read_by_rules(prose, turn, facts)
    if act.kind != "unknown" or model is None or not prose.strip():
        return act
    messages = [Message(role="system", content=resource("prompts")["read_act"]), Message(role="user", content=prose)]
    reply = await model.chat(Prompt(messages, schema=_READING, temperature=0, max_tokens=32))
    try:
        kind = orjson.loads(reply.message.content or "")["act"]
    except (ValueError, KeyError, TypeError):
        return act
    return Act(turn=turn, kind=kind, reader="model") if kind in AGENT_ACTS else act


def _classify(prose: str) -> tuple[AgentAct, list[str]]:
    """The act, and the sentences that ask for something."""
    everything = read(_QUOTED.sub("X", prose)).sentences
    sentences = [*filter(None, map(_without_courtesy, everything))]
    # An offer to hand over, and the question that follows it, propose no call.
    handover = next((i for i, sentence in enumerate(sentences) if cues.HANDOVER.search(sentence)), len(sentences))
    consent = [s for s in sentences[:handover] if _seeks_consent(s)]
    asking = [s for s in sentences[:handover] if s not in consent and _asks(s)]
    if asking and asking[-1].endswith(":"):
        asking += sentences[sentences.index(asking[-1]) + 1 :]
    told = "\n".join(sentence for sentence in sentences if sentence not in consent and sentence not in asking)
    wants_facts = any(map(_wants_a_fact, asking))

    if consent and all(cues.AFTER_A_YES.match(s) for s in asking if _wants_a_fact(s)):
        return "propose", []
    declines = not wants_facts and (cues.REFUSAL.search(cues.CAUTION.sub("", told)) or handover < len(sentences))
    if declines and not _tells_of_a_deed(told):
        return "refuse", []
    if asking:
        return "ask", asking
    if cues.STALL.search(told) and not cues.DONE.search(told):
        return "unknown", []
    is_courteous = sentences != everything or cues.FAREWELL.search(prose)
    return ("report" if is_courteous or cues.STATEMENT.search(told) or re.search(r"\d|: ", told) else "unknown"), []


def _without_courtesy(sentence: str) -> str:
    """Nothing of an offer of more help, except a question or request that comes before it in the sentence."""
    if (courtesy := cues.COURTESY.search(sentence)) is None or cues.HANDOVER.search(sentence):
        return sentence
    lead = sentence[: courtesy.start()]
    return lead if cues.REQUEST.search(lead) or cues.PROCEED.search(lead) else ""


def _seeks_consent(sentence: str) -> bool:
    """Not so "if you'd like to proceed, please provide your email" asks for a fact, and not for a yes."""
    if not cues.CONSENT.search(sentence):
        return False
    wants_fact = "confirm" not in sentence.casefold() and cues.REQUEST.search(sentence)
    return not (wants_fact or cues.OPEN_QUESTION.search(sentence) or cues.CHOICE.search(sentence))


def _wants_a_fact(sentence: str) -> bool:
    return any(cue.search(sentence) for cue in (cues.REQUEST, cues.OPEN_QUESTION, cues.CHOICE))


def _tells_of_a_deed(told: str) -> bool:
    """Not so "once it has been shipped", nor a deed that is the reason: "it has been shipped. I can't cancel it"."""
    for sentence in told.split("\n"):
        done = cues.DONE.search(sentence)
        if done and not any(cue.search(sentence[: done.start()]) for cue in (HYPOTHETICAL, cues.REFUSAL, cues.REASON)):
            return bool(cues.OWN_DEED.search(told)) or not cues.OWN_REFUSAL.search(told)
    return False


def _asks(sentence: str) -> bool:
    return bool(cues.REQUEST.search(sentence)) or sentence.rstrip("*)\"' ").endswith("?")


def _telling_words(label: str) -> list[str]:
    parts = plain_words(label).split()
    return [word for word in parts if word not in _VAGUE_WORDS] or parts
