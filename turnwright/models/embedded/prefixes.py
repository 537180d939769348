"""Keys and values of earlier sequences, in blocks named by all the tokens up to their end."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor

BLOCK = 8  # tokens; on a CPU, recomputing half a large block costs more than keeping many small ones
_BLOCKS_PER_COPY = 64  # on a GPU, starting a copy costs more than a block does


def block_names(tokens: Sequence[int]) -> list[int]:
    names, name = [], 0
    for end in range(BLOCK, len(tokens) + 1, BLOCK):
        name = hash((name, *tokens[end - BLOCK : end]))
        names.append(name)
    return names


class PrefixCache:
    def __init__(self, max_tokens: int) -> None:
        self.resize(max_tokens)
        self._blocks: OrderedDict[int, Tensor] = OrderedDict()

    def __len__(self) -> int:
        return len(self._blocks) * BLOCK

    def resize(self, max_tokens: int) -> None:
        self._max_blocks = max_tokens // BLOCK

    def known_blocks(self, names: Sequence[int]) -> int:
        return sum(1 for _ in takewhile(self._blocks.__contains__, names))

    def restore(self, names: Sequence[int], memory: Tensor) -> int:
        """Copy the longest known prefix into `memory`, and return its length in tokens."""
        known = self.known_blocks(names)
        for first in range(0, known, _BLOCKS_PER_COPY):
            blocks = torch.cat([self._blocks[name] for name in names[first : min(known, first + _BLOCKS_PER_COPY)]], 3)
            memory.narrow(3, first * BLOCK, blocks.shape[3]).copy_(blocks)
        return known * BLOCK

    def store(self, names: Sequence[int], memory: Tensor) -> None:
        # Last block first, so that a prefix is always fresher than its continuations and outlives them.
        for index, name in reversed(list(enumerate(names))):
            if name in self._blocks:
                self._blocks.move_to_end(name)
            else:
                self._blocks[name] = _block(memory, index).clone()
        while len(self._blocks) > self._max_blocks:
            self._blocks.popitem(last=False)


def _block(memory: Tensor, index: int) -> Tensor:
    return memory.narrow(3, index * BLOCK, BLOCK)
