# compiled
"""The bytes of a memory object. They take host memory only where something was written."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u32

from emu.base.intmap import ABSENT, IntMap

_SHIFT: Final = 10
_BLOCK: Final = 1024
_WORDS: Final = 256
_N_RECENT: Final = 16


@final
class Content:
    """Little-endian bytes, in blocks of 1 KiB.

    `blocks` gives each block's start in `words`. A block that is one byte throughout has no words:
    it is absent if the byte is `blank`, and holds `-2 - byte` otherwise.
    """

    def __init__(self, blank: i64) -> None:
        self.blank = blank
        self.blocks: Final = IntMap()
        self.words = vec[u32]()
        self.unused: list[int] = []
        # Speed: by its low bits, a block lately used that has words; and after it, their start.
        self.recent: Final = vec[i64]([ABSENT] * (2 * _N_RECENT))

    def clone(self) -> "Content":
        twin = Content(self.blank)
        twin.words, twin.unused = self.words[:], self.unused[:]
        for block in self.blocks.all_keys():
            twin.blocks.put(block, self.blocks.get(block))
        return twin

    def load(self, offset: int) -> i64:
        """The 32-bit word at a multiple of 4."""
        block: i64 = offset >> _SHIFT
        i = 2 * (block & (_N_RECENT - 1))
        if block != self.recent[i]:
            start = self.blocks.get(block)
            if start < 0:
                return self._uniform_byte(start) * 0x01010101
            self.recent[i], self.recent[i + 1] = block, start
        within: i64 = offset & (_BLOCK - 1)
        return i64(self.words[self.recent[i + 1] + (within >> 2)])

    def store(self, offset: int, word: i64) -> None:
        """Set the 32-bit word at a multiple of 4, dropping any higher bits."""
        block: i64 = offset >> _SHIFT
        i = 2 * (block & (_N_RECENT - 1))
        if block != self.recent[i]:
            start = self.blocks.get(block)
            if start < 0:
                start = self._materialise(block, self._uniform_byte(start))
            self.recent[i], self.recent[i + 1] = block, start
        within: i64 = offset & (_BLOCK - 1)
        self.words[self.recent[i + 1] + (within >> 2)] = u32(word & 0xFFFFFFFF)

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
                self.unused.append(self.blocks.get(block))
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

    def _materialise(self, block: i64, byte: i64) -> i64:
        if self.unused:
            start: i64 = self.unused.pop()
        else:
            start = len(self.words)
            self.words = extend(self.words, _EMPTY_BLOCK)
        words = self.words
        word = u32(byte * 0x01010101)
        for i in range(start, start + _WORDS):
            words[i] = word
        self.blocks.put(block, start)
        return start


_EMPTY_BLOCK: Final = vec[u32]([0] * _WORDS)
