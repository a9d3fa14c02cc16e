from emu.heap.allocator import FAILED, Allocator, Cell


class MyAllocator(Allocator):
    def __init__(self, arena, config):
        super().__init__(arena, config)
        self.align = config.align
        self.top = 0  # the end of the last cell
        self.lengths = {}  # of every cell, by its offset
        self.free_cells = set()  # their offsets

    def alloc(self, size):
        """Give the offset of a cell of at least `size` bytes, or FAILED."""
        length = (max(size, 1) + self.align - 1) // self.align * self.align
        return self.grow(length)

    def free(self, cell):
        self.free_cells.add(cell)

    # You need not change the rest.

    def grow(self, length):
        """Make a new cell at the top of the heap."""
        if not self.arena.reach(self.top + length, 4096):
            return FAILED
        cell = self.top
        self.top += length
        self.lengths[cell] = length
        return cell

    def alloc_len(self, cell):
        return self.lengths[cell]

    def size(self):
        return self.top

    def cells(self):
        return [Cell(at, n, at in self.free_cells) for at, n in sorted(self.lengths.items())]
