"""The words that set a reason apart from the request that it refuses."""

from collections.abc import Iterable

from turnwright.verifiers.english.text import plain_words

_STEM = 5
_FILLER = frozenset(
    "a an the this that these those it its is are was were be been being has have had do does did can cannot could "
    "t s not no only and or but to of in on at by for from with as than more less most must may will would should "
    "there here you your they their i we if so any all one up out please sorry error again try chat another".split()
)


def telling_words(text: str, beside: Iterable[str] = ()) -> tuple[str, ...]:
    """The words that show this text was meant, given that a reply would use those of `beside` anyway."""
    common = {word[:_STEM] for other in beside for word in plain_words(other).split()}
    return tuple(dict.fromkeys(w for w in plain_words(text).split() if w not in _FILLER and w[:_STEM] not in common))
