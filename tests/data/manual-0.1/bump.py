from emu.heap.allocator import FAILED, Allocator, Cell


class Bump(Allocator):
    summary = "Always allocates at the top, and never uses anything twice."

    def __init__(self, arena, config):
        super().__init__(arena, config)
        self.align = config.align
        self.top = 0
        self.lengths = {}
        self.freed = set()

    def alloc(self, size):
        cell, length = self.top, -(-max(size, 1) // self.align) * self.align
        if not self.arena.reach(cell + length, 4096):
            return FAILED
        self.top += length
        self.lengths[cell] = length
        return cell

    def free(self, cell):
        self.freed.add(cell)

    def alloc_len(self, cell):
        return self.lengths[cell]

    def size(self):
        return self.top

    def cells(self):
        return [Cell(at, length, at in self.freed) for at, length in self.lengths.items()]
