# compiled
"""How full each block of a heap is, at a cost that does not depend on the size of a cell."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

_MOST_BLOCKS: Final = 4096


@final
class Block:
    """The ends of live cells that lie in one block. A start counts +1, and an end -1."""

    def __init__(self) -> None:
        self.n_ends: i64 = 0
        self.offsets: i64 = 0  # theirs within the block, summed with the same signs
        self.reach = 0  # the furthest end of any cell that has ever started here


@final
class Snapshot:
    def __init__(self, blocks: dict[int, Block], shift: int) -> None:
        self.shift = shift
        numbers = sorted(blocks)
        self.numbers = vec[i64](numbers)
        self.n_ends = vec[i64]([blocks[number].n_ends for number in numbers])
        self.offsets = vec[i64]([blocks[number].offsets for number in numbers])

    def used_below(self, addresses: list[int]) -> list[int]:
        """For each address, the live bytes below it. They must ascend, and start blocks."""
        totals: list[int] = []
        i: i64 = 0
        n_open = 0
        starts = 0
        for address in addresses:
            while i < len(self.numbers) and int(self.numbers[i]) << self.shift < address:
                n_ends = int(self.n_ends[i])
                n_open += n_ends
                starts += n_ends * (int(self.numbers[i]) << self.shift) + int(self.offsets[i])
                i += 1
            totals.append(n_open * address - starts)
        return totals


@final
class Occupancy:
    """Blocks are `2**shift` bytes long. When there are too many, they double and merge."""

    def __init__(self) -> None:
        self.shift = 4
        self.blocks: dict[int, Block] = {}

    def cover(self, start: int, end: int, sign: i64) -> None:
        """Add the cell from `start` up to `end`; or with a sign of -1, take it away."""
        block = self._count(start, sign)
        if end > block.reach:
            block.reach = end
        self._count(end, -sign)
        while len(self.blocks) > _MOST_BLOCKS:
            self._coarsen()

    def snapshot(self) -> Snapshot:
        return Snapshot(self.blocks, self.shift)

    def extents(self) -> list[tuple[int, int]]:
        """Ranges that cover every cell there has been."""
        return [(n << self.shift, block.reach) for n, block in self.blocks.items() if block.reach]

    def _count(self, address: int, sign: i64) -> Block:
        number = address >> self.shift
        block = self.blocks.get(number)
        if block is None:
            block = self.blocks[number] = Block()
        block.n_ends += sign
        block.offsets += sign * i64(address - (number << self.shift))
        return block

    def _coarsen(self) -> None:
        merged: dict[int, Block] = {}
        for number, block in self.blocks.items():
            pair = merged.setdefault(number >> 1, Block())
            pair.n_ends += block.n_ends
            pair.offsets += block.offsets + block.n_ends * i64((number & 1) << self.shift)
            pair.reach = max(pair.reach, block.reach)
        self.blocks = merged
        self.shift += 1
