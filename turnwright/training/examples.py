"""A run's conversations and pairs as token rows. Nothing is cut short: what doesn't fit is left out and counted."""

import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle, groupby, islice

from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import is_unread
from turnwright.schemas.results import DataAudit
from turnwright.schemas.rows import Preference, Trajectory
from turnwright.training.rendering import Renderer, Unrenderable, shared_length

IGNORED = -100  # the label of a token that is not trained on
_SHARED = "A conversation's rows count as one in a batch, and what they share is computed once."
_REPEATED = (
    "This model computes each row in full. To avoid that, give --chat-template one that keeps earlier turns as they "
    "were, such as TRL's chat_templates/*_training.jinja. It is saved with the result."
)


class Examples:
    """Columns of token rows, and the audit of how they were made."""

    def __init__(self, renderer: Renderer, max_length: int, are_packed: bool = False) -> None:
        self.units: list[range] = []  # the rows that count as one in a batch: a conversation's, if they are packed
        self._are_packed = are_packed
        self.columns: dict[str, list[array[int]]] = {}
        self.pairs: list[Preference] = []  # one for each row, if they are kept
        self.right_turns: list[list[tuple[array[int], array[int]]]] = []  # for each pair: prompts and their turns
        self.left_out: Counter[str] = Counter()
        self._renderer, self._max_length = renderer, max_length
        self._lengths: list[int] = []
        self._examples = self._trainable = 0
        self._notes: dict[str, None] = {}
        self._shown: list[tuple[int, bool]] = []
        self._hash = hashlib.blake2b(digest_size=12)

    def __len__(self) -> int:
        return len(self._lengths)

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()

    def sequences(self) -> list[list["array[int]"]]:
        """What the model reads for each unit."""
        if "prompt_ids" not in self.columns:
            return [[self.columns["input_ids"][row] for row in unit] for unit in self.units]
        pairs = zip(*(self.columns[f"{part}_ids"] for part in ("prompt", "chosen", "rejected")), strict=True)
        units = [[prompt + chosen, prompt + rejected] for prompt, chosen, rejected in pairs]
        for unit, own in zip(units, self.right_turns, strict=False):
            unit += [prompt + turn for prompt, turn in own] * 2
        return units

    def add_conversations(self, conversations: Iterable[Trajectory]) -> None:
        for conversation in conversations:
            self._examples += 1
            rows = [*self._rows_of(conversation)]
            first = len(self)
            for tokens, labels in rows:
                self._add(tokens, [label != IGNORED for label in labels], input_ids=tokens, labels=labels)
            if len(rows) > 1:
                self._notes["The template rewrites earlier turns, so a conversation can take several rows."] = None
                self._notes[_SHARED if self._are_packed else _REPEATED] = None
            if len(rows) > 1 and self._are_packed:
                self.units[-len(rows) :] = [range(first, len(self))]
                self._hash.update(b"unit")

    def add_pairs(self, pairs: Iterable[Preference], keep: bool = False) -> None:
        encode = self._renderer.encode
        for pair in pairs:
            self._examples += 1
            if {finding.blame for finding in pair.findings if finding.severity == "error"} != {"agent"}:
                self.left_out["pairs whose fault is not the agent's"] += 1
                continue
            if is_unread(pair.chosen[0]) and not pair.chosen[0].train:
                self.left_out["pairs whose chosen prose is unread"] += 1
                continue
            tools = _tools(pair.tools)
            try:
                sides = [self._renderer.turn(pair.prompt, side[0], tools) for side in (pair.chosen, pair.rejected)]
            except Unrenderable as error:
                self.left_out[f"pairs on which the template {error}"] += 1
                continue
            shared = sides[0][0][: shared_length(sides[0][0], sides[1][0])]
            prompt = encode(shared, opening=True)
            chosen, rejected = (encode(own[len(shared) :] + text) for own, text in sides)
            if chosen == rejected:
                self.left_out["pairs whose sides the template writes alike"] += 1
            elif self._fits(len(prompt) + max(len(chosen), len(rejected)), "pairs"):
                trained = [False] * len(prompt) + [True] * len(chosen)
                self._add(prompt + chosen, trained, prompt_ids=prompt, chosen_ids=chosen, rejected_ids=rejected)
                self.pairs += [pair] * keep

    def add_right_turns(self, places: Iterable[tuple[Trajectory, int]], each: int) -> None:
        """Shares out those of these turns that fit, `each` to a pair. Too few go round again."""
        found, encode = [], self._renderer.encode
        for row, at in places:
            with suppress(Unrenderable):
                prompt, text = self._renderer.turn(row.messages[:at], row.messages[at], _tools(row.tools))
                turn = array("i", encode(prompt, opening=True)), array("i", encode(text))
                found += [turn] * (sum(map(len, turn)) <= self._max_length)
        turns = cycle(found)
        self.right_turns = [[*islice(turns, each)] for _ in self.units if found]

    def replace_sides(self, pairs: Sequence[Sequence[tuple[list[int], list[bool]]]]) -> None:
        """Each pair's chosen and rejected tokens, with masks. The audit and the fingerprint stay as they were."""
        for name, sides in zip(("chosen", "rejected"), zip(*pairs, strict=True), strict=True):
            self.columns[f"{name}_ids"] = [array("i", tokens) for tokens, _ in sides]
            self.columns[f"{name}_mask"] = [array("i", mask) for _, mask in sides]

    def add_opening(self, prompt: str, room: int) -> bool:
        """Whether a task's first prompt leaves `room` for a reply."""
        self._examples += 1
        tokens = self._renderer.encode(prompt, opening=True)
        if fits := self._fits(len(tokens) + room, "tasks"):
            self._add(tokens, [False] * len(tokens))
        return fits

    def audit(self, notes: Sequence[str] = ()) -> DataAudit:
        lengths = sorted(self._lengths) or [0]
        spans = groupby(self._shown, key=lambda pair: pair[1])
        return DataAudit(
            examples=self._examples,
            rows=len(self),
            tokens=sum(lengths),
            trainable_tokens=self._trainable,
            lengths={
                "median": lengths[len(lengths) // 2],
                "p95": lengths[len(lengths) * 95 // 100],
                "max": lengths[-1],
            },
            left_out=dict(self.left_out),
            notes=(*notes, *self._notes),
            example=tuple((self._renderer.decode([token for token, _ in span]), on) for on, span in spans),
        )

    def _rows_of(self, conversation: Trajectory) -> Iterator[tuple[list[int], list[int]]]:
        """A turn joins the row before it if its prompt continues that row's text, and else starts its own."""
        tools, encode = _tools(conversation.tools), self._renderer.encode
        messages: Sequence[Message] = conversation.messages
        text, tokens, labels = "", list[int](), list[int]()
        unread = [act.turn for act in conversation.acts if act.reader == "nobody" and not messages[act.turn].train]
        self.left_out.update(["turns whose prose is unread"] * len(unread))
        if len(messages := self._renderer.serialised(messages)) > len(conversation.messages):
            self._notes["The template takes one call a turn, so parallel calls are made one after another."] = None
        for position, turn in enumerate(messages):
            if turn.role != "assistant" or not turn.train or not position:
                continue
            try:
                prompt, written = self._renderer.turn(messages[:position], turn, tools)
            except Unrenderable as error:
                self.left_out[f"turns on which the template {error}"] += 1
                continue
            if turn.reasoning and turn.reasoning.strip() not in written:
                self._notes["The template drops reasoning, so none is trained on."] = None
            if tokens and not prompt.startswith(text):
                yield tokens, labels
                text, tokens, labels = "", [], []
            context, target = encode(prompt[len(text) :], opening=not text), encode(written)
            if self._fits(len(tokens) + len(context) + len(target), "turns"):
                text = prompt + written
                tokens += context + target
                labels += [IGNORED] * len(context) + target
        if tokens:
            yield tokens, labels

    def _fits(self, length: int, what: str) -> bool:
        if length > self._max_length:
            self.left_out[f"{what} that end beyond max_length, {self._max_length:,} tokens"] += 1
        return length <= self._max_length

    def _add(self, tokens: list[int], trained: list[bool], **columns: list[int]) -> None:
        self.units.append(range(len(self), len(self) + 1))
        self._lengths.append(len(tokens))
        self._trainable += sum(trained)
        self._shown = self._shown or [*zip(tokens, trained, strict=True)]
        self._hash.update(array("i", tokens))
        for name, values in columns.items():
            self.columns.setdefault(name, []).append(row := array("i", values))
            self._hash.update(row)


def _tools(text: str) -> list[Json]:
    return list(json.loads(text or "[]"))
