"""Ways to damage a stored row. Each yields the edited row's messages, under the name of the edit."""

import json
import re
from itertools import cycle, pairwise

from turnwright.domains.paths import clone, leaves, put
from turnwright.verifiers.english.dates import MONTHS
from turnwright.verifiers.english.text import NUMBER_WORDS

_STATUSES = ["pending", "shipped", "delivered", "cancelled"]


def _successors(words):
    return {word: following for word, (_, following) in zip(words, pairwise(cycle(words)), strict=False)}


def edits(domain, task, row):
    messages = row.messages
    reports = {act.turn for act in row.acts if act.kind == "report"}
    for turn, message in enumerate(messages):

        def changed(turn=turn, **fields):
            return (*messages[:turn], messages[turn].model_copy(update=fields), *messages[turn + 1 :])

        end = turn + 1 + len(message.tool_calls)
        yield "train", changed(train=not message.train)
        yield "dropped", (*messages[:turn], *messages[turn + 1 :])
        yield "added", (*messages[: turn + 1], *messages[turn:])
        yield "cut", messages[:turn]
        if message.tool_calls:
            yield "dropped", (*messages[:turn], *messages[end:])
            yield "added", (*messages[:end], *messages[turn:])
        for position, call in enumerate(message.tool_calls):
            for text in _edited_json(call.function.arguments):
                edited = call.model_copy(update={"function": call.function.model_copy(update={"arguments": text})})
                calls = (*message.tool_calls[:position], edited, *message.tool_calls[position + 1 :])
                yield "argument", changed(tool_calls=calls)
        if message.role == "tool":
            yield from (("result", changed(content=text)) for text in _edited_json(message.content))
        if turn in reports:
            yield from ((kind, changed(content=text)) for kind, text in _edited_prose(domain, task, message.content))


def _edited_json(text):
    document = json.loads(text)
    for path, value in leaves(document):
        if path:
            edited = clone(document)
            put(edited, path, value + 1 if isinstance(value, int | float) else f"{str(value)[:-1]}~")
            yield json.dumps(edited)


def _edited_prose(domain, task, prose):
    for digits in re.finditer(r"\d+", prose):
        last = digits.end() - 1
        yield "number", f"{prose[:last]}{(int(prose[last]) + 1) % 10}{prose[last + 1 :]}"
    swaps = [("number", NUMBER_WORDS[2:]), ("date", MONTHS), ("status", _STATUSES)]
    vocabulary = domain.vocabulary(task.scenario)
    swaps += [("name", names) for (_, field), names in vocabulary.items() if field != "status" and len(names) > 1]
    done = set()
    for kind, words in swaps:
        for word, other in _successors(words).items():
            if word in prose and word not in done and re.search(rf"\b{re.escape(word)}\b", prose):
                done.add(word)
                yield kind, re.sub(rf"\b{re.escape(word)}\b", other, prose, count=1)
