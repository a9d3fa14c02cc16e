# compiled
"""The bytes of a memory object. They take host memory only where something was written."""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, u32

from emu.base.intmap import ABSENT, IntMap

_SHIFT: Final = 10
_BLOCK: Final = 1024
_WORD_SHIFT: Final = 8
_WORDS: Final = 256
_N_RECENT: Final = 16


@final
class Pool:
    """The words of the blocks of a `Content` and its clones. A block is known by its start."""

    def __init__(self) -> None:
        self.words = vec[u32]()
        self.unused: list[int] = []
        self.sharers = vec[u32]()  # by block, as far as any was shared: its owners beyond one

    def take(self) -> i64:
        """A block, holding any words."""
        if self.unused:
            return self.unused.pop()
        self.words = extend(self.words, _EMPTY_BLOCK)
        return len(self.words) - _WORDS

    def share(self, start: i64) -> None:
        while len(self.sharers) <= start >> _WORD_SHIFT:
            self.sharers = append(self.sharers, 0)
        self.sharers[start >> _WORD_SHIFT] += 1

    def is_shared(self, start: i64) -> bool:
        return start >> _WORD_SHIFT < len(self.sharers) and self.sharers[start >> _WORD_SHIFT] > 0

    def give_back(self, start: i64) -> None:
        if self.is_shared(start):
            self.sharers[start >> _WORD_SHIFT] -= 1
        else:
            self.unused.append(start)


@final
class Content:
    """Little-endian bytes, in blocks of 1 KiB.

    `blocks` gives each block's start in the pool. A block that is one byte throughout has no words:
    it is absent if the byte is `blank`, and holds `-2 - byte` otherwise.
    """

    def __init__(self, blank: i64, pool: Pool | None = None) -> None:
        self.blank = blank
        self.blocks = IntMap()
        self.pool: Final = pool or Pool()
        # Speed: by its low bits, a block lately used that has words of its own; then their start.
        self.recent: Final = vec[i64]([ABSENT] * (2 * _N_RECENT))

    def clone(self) -> "Content":
        """The two share each block until one of them writes it."""
        twin = Content(self.blank, self.pool)
        twin.blocks = self.blocks.copy()
        for start in self._starts():
            self.pool.share(start)
        return twin

    def clear(self) -> None:
        """Make every byte blank, so that no clone need copy a block for this one's sake."""
        for start in self._starts():
            self.pool.give_back(start)
        self.blocks.clear()

    def load(self, offset: int) -> i64:  # inline, unchecked
        """The 32-bit word at a multiple of 4."""
        block: i64 = offset >> _SHIFT
        within: i64 = offset & (_BLOCK - 1)
        i = 2 * (block & (_N_RECENT - 1))
        start = self.recent[i + 1]
        if block != self.recent[i]:
            start = self.blocks.get(block)
            if start < 0:
                return self._uniform_byte(start) * 0x01010101
            if not self.pool.is_shared(start):
                self.recent[i], self.recent[i + 1] = block, start
        return i64(self.pool.words[start + (within >> 2)])

    def store(self, offset: int, word: i64) -> None:  # inline, unchecked
        """Set the 32-bit word at a multiple of 4, dropping any higher bits."""
        block: i64 = offset >> _SHIFT
        i = 2 * (block & (_N_RECENT - 1))
        if block != self.recent[i]:
            start = self.blocks.get(block)
            if start < 0 or self.pool.is_shared(start):
                start = self._make_own(block, start)
            self.recent[i], self.recent[i + 1] = block, start
        within: i64 = offset & (_BLOCK - 1)
        self.pool.words[self.recent[i + 1] + (within >> 2)] = u32(word & 0xFFFFFFFF)

    def read(self, offset: int, size: int) -> int:
        """The unsigned number in `size` bytes."""
        if size == 4 and offset & 3 == 0:
            return self.load(offset)
        if size == 8 and offset & 3 == 0:
            return int(self.load(offset)) | int(self.load(offset + 4)) << 32
        value = 0
        for at in range(offset + size - 1, offset - 1, -1):
            value = value << 8 | int(self._byte(at))
        return value

    def write(self, offset: int, size: int, value: int) -> None:
        """Store `value` in two's complement, cut or extended to `size` bytes."""
        if size == 4 and offset & 3 == 0:
            self.store(offset, value & 0xFFFFFFFF)
            return
        end = offset + size
        while offset < end and value != 0 and value != -1:
            self._set_byte(offset, value & 0xFF)
            value >>= 8
            offset += 1
        self.fill(offset, end - offset, value & 0xFF)

    def fill(self, offset: int, size: int, byte: i64) -> None:
        end = offset + size
        first_block = (offset + _BLOCK - 1) >> _SHIFT
        end_block = end >> _SHIFT
        if first_block >= end_block:
            self._fill_words(offset, end, byte)
            return
        self._fill_words(offset, first_block << _SHIFT, byte)
        self._fill_words(end_block << _SHIFT, end, byte)
        for block in self.blocks.keys_in(first_block, end_block):
            self.recent[2 * (block & (_N_RECENT - 1))] = ABSENT
            if self.blocks.get(block) >= 0:
                self.pool.give_back(self.blocks.get(block))
            self.blocks.remove(block)
        if byte != self.blank:
            for block in range(first_block, end_block):
                self.blocks.put(block, -2 - byte)

    def copy(self, offset: int, source: "Content", source_offset: int, size: int) -> None:
        """Copy upwards through memory, so an overlapping move must be to a lower offset."""
        end = offset + size
        while offset < end:
            n = min(end - offset, _BLOCK - (source_offset & (_BLOCK - 1)))
            start = source.blocks.get(source_offset >> _SHIFT)
            if start < 0:
                self.fill(offset, n, source._uniform_byte(start))
            elif (offset | source_offset | n) & 3 == 0:
                for i in range(0, n, 4):
                    self.store(offset + i, source.load(source_offset + i))
            else:
                for i in range(n):
                    self._set_byte(offset + i, source._byte(source_offset + i))
            offset += n
            source_offset += n

    def copy_blocks(self, start: int, end: int, distance: int) -> None:
        """Copy a range to a blank one, at a cost that follows what was written."""
        for block in self.blocks.keys_in(start >> _SHIFT, (end + _BLOCK - 1) >> _SHIFT):
            low, high = max(block << _SHIFT, start), min((block + 1) << _SHIFT, end)
            self.copy(low + distance, self, low, high - low)

    def _uniform_byte(self, start: i64) -> i64:
        return self.blank if start == ABSENT else -2 - start

    def _byte(self, offset: int) -> i64:
        shift: i64 = 8 * (offset & 3)
        return self.load(offset & ~3) >> shift & 0xFF

    def _set_byte(self, offset: int, byte: i64) -> None:
        shift: i64 = 8 * (offset & 3)
        mask: i64 = 0xFF
        if self._byte(offset) != byte:
            self.store(offset & ~3, self.load(offset & ~3) & ~(mask << shift) | byte << shift)

    def _fill_words(self, offset: int, end: int, byte: i64) -> None:
        word = byte * 0x01010101
        while offset < end:
            start = self.blocks.get(offset >> _SHIFT)
            stop = min(end, (offset | (_BLOCK - 1)) + 1)
            if start < 0 and self._uniform_byte(start) == byte:
                offset = stop
            while offset < stop:
                if offset & 3 == 0 and offset + 4 <= stop:
                    self.store(offset, word)
                    offset += 4
                else:
                    self._set_byte(offset, byte)
                    offset += 1

    def _make_own(self, block: i64, old: i64) -> i64:
        """Give words of its own to a block that is uniform or shared."""
        start = self.pool.take()
        words = self.pool.words
        if old < 0:
            word = u32(self._uniform_byte(old) * 0x01010101)
            for i in range(start, start + _WORDS):
                words[i] = word
        else:
            for i in range(start, start + _WORDS):
                words[i] = words[old + i - start]
            self.pool.give_back(old)
        self.blocks.put(block, start)
        return start

    def _starts(self) -> vec[i64]:
        """Of all its blocks that have words, whose owners are about to change."""
        for i in range(len(self.recent)):
            self.recent[i] = ABSENT
        return vec[i64]([start for start in self.blocks.values() if start >= 0])


_EMPTY_BLOCK: Final = vec[u32]([0] * _WORDS)
