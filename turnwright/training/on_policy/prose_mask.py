"""Finding the tokens of a turn that are prose. No reward speaks of prose that nobody has read, so it is masked."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.training.rendering import Renderer


def outside_prose(
    written: Sequence[int], turn: Message, renderer: Renderer, parse: Callable[[list[int]], dict[str, Json]]
) -> list[bool]:
    """For each token, whether it holds none of the prose. In doubt, and for a turn without calls, none does.

    No template is assumed. The prose is looked for in the text, and is taken to be found if the template's parser
    reads the rest as the same calls and no prose.
    """
    text, calls = renderer.decode(written), parse([*written]).get("tool_calls")
    start = text.find(turn.reasoning) + len(turn.reasoning) if turn.reasoning and turn.reasoning in text else 0
    for from_the_end in (False, True) if turn.tool_calls else ():
        spans = _spans(text, turn.content or "", start, from_the_end)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        rest = "".join(text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))
        left = parse(renderer.encode(rest))
        if left.get("tool_calls") == calls and not (left.get("content") or "").strip():
            return _outside(written, text, spans, renderer)
    return [False] * len(written)


def _spans(text: str, prose: str, start: int, from_the_end: bool) -> list[tuple[int, int]]:
    """Calls may cut the prose into pieces. Each is the longest still to be found, as early or late as can be."""
    if from_the_end:
        found = _spans(text[start:][::-1], prose[::-1], 0, False)
        return [(len(text) - high, len(text) - low) for low, high in reversed(found)]
    spans = []
    while prose := prose.lstrip():
        length = bisect_left(range(1, len(prose) + 1), True, key=lambda n: text.find(prose[:n], start) < 0)
        if not length:
            break
        low = text.find(prose[:length], start)
        spans.append((low, start := low + length))
        prose = prose[length:]
    return spans


def _outside(written: Sequence[int], text: str, spans: list[tuple[int, int]], renderer: Renderer) -> list[bool]:
    def whole(count: int) -> int:
        """The characters that so many tokens finish. One character may take several."""
        head = renderer.decode(written[:count])
        return len(head) if text.startswith(head) else len(head.rstrip("\ufffd"))

    mask, counts = [True] * len(written), range(1, len(written) + 1)
    for low, high in spans:
        first, last = bisect_right(counts, low, key=whole), bisect_left(counts, high, key=whole)
        mask[first : last + 1] = [False] * len(mask[first : last + 1])
    return mask
