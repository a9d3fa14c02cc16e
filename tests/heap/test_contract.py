"""What every allocator must do, under seeded random requests."""

import itertools
import random

import pytest
from heaps import ALLOCATORS, make_heap

from emu.base.errors import GuestError
from emu.base.plugins import Plugins, options_of
from emu.base.scalars import Choice
from emu.config.heap import ALLOCATORS as FAMILY


def designs():
    """Each allocator, with each combination of its choices."""
    for name in ALLOCATORS:
        options = options_of(Plugins().find(FAMILY, name))
        choices = {key: o.type.choices for key, o in options.items() if isinstance(o.type, Choice)}
        for values in itertools.product(*choices.values()):
            yield {"name": name, **dict(zip(choices, values, strict=True))}
    yield {"name": "hybrid", "slabs_from": 0, "pages_from": 2000, "trim_at": 4096}
    yield {"name": "segregated", "classes": 1, "probes": 1, "trim_at": 1}
    yield {"name": "tlsf", "classes": 2, "trim_at": 1}
    yield {"name": "buddy", "trim_at": 1}
    yield {"name": "free_list", "header": 4}
    for fit, coalesce in ("first", "immediate"), ("next", "deferred"), ("best", "deferred"):
        options = {"fit": fit, "coalesce": coalesce, "realloc": "in_place", "footers": False}
        yield {"name": "implicit", **options}


def state(heap):
    """Free cells may be merged in the attempt to satisfy a request, so just their sum counts."""
    cells = heap.allocator.cells()
    free = sum(cell.length for cell in cells if cell.free)
    return [cell for cell in cells if not cell.free], free, heap.allocator.size()


class Exercise:
    def __init__(self, heap, seed):
        self.heap = heap
        self.rng = random.Random(seed)
        self.live = {}  # by address: size and fill byte
        self.peak = (0, [])
        self.n_failed = 0

    def step(self):
        rng = self.rng
        size = max(1, int(rng.lognormvariate(4, 2)))
        address = rng.choice(list(self.live)) if self.live else 0
        before, roll = state(self.heap), rng.random()
        try:
            if roll < 0.5 or not address:
                self.enter(self.heap.alloc(size), size)
            elif roll < 0.7:
                self.resize(address, size, rng.random() < 0.8)
            elif roll < 0.98:
                self.free(address)
            else:
                self.heap.compress()
        except GuestError:
            self.n_failed += 1
            assert state(self.heap) == before
        self.heap.allocator.check()

    def enter(self, address, size):
        heap = self.heap
        assert address % heap.config.align == 0
        usable = heap.alloc_len(address)
        assert usable >= size
        assert heap.base() <= address <= heap.base() + heap.allocator.size() - usable
        assert all(a + heap.alloc_len(a) <= address or address + usable <= a for a in self.live)
        self.live[address] = (size, self.rng.randrange(1, 256))
        heap.arena.content.fill(address - heap.arena.address, *self.live[address])
        payload = sum(size for size, _ in self.live.values())
        if payload > self.peak[0]:
            self.peak = (payload, heap.allocator.cells())

    def resize(self, address, size, may_move):
        resized = self.heap.realloc(address, size, may_move)
        assert may_move or resized == address
        old_size, byte = self.live.pop(address)
        self.assert_holds(resized, min(size, old_size), byte)
        self.enter(resized, size)

    def free(self, address):
        self.assert_holds(address, *self.live.pop(address))
        self.heap.free(address)

    def assert_holds(self, address, size, byte):
        arena = self.heap.arena
        for at in {0, size // 2, size - 1}:
            assert arena.content.read(address - arena.address + at, 1) == byte


@pytest.mark.parametrize(
    ("seed", "design"),
    list(enumerate(designs())),
    ids=["-".join(map(str, design.values())) for design in designs()],
)
def test_contract(seed, design):
    other = (4, 16, 64)[seed // 2 % 3]
    for align in [(8, other)[seed % 2]] if "fit" in design else [8, other]:
        heap = make_heap(allocator=design, align=align, max="20KiB", debug=seed % 4 == 1)
        fresh, exercise = heap.allocator.cells(), Exercise(heap, seed + align)
        for _ in range(300):
            exercise.step()
        assert exercise.n_failed > 0

        payload, cells = exercise.peak
        totals, holes = heap.totals(), [cell.length for cell in cells if cell.free]
        assert totals["heap.peak_payload"] == payload
        assert totals["allocated"] == sum(cell.length for cell in cells if not cell.free)
        assert (totals["free"], totals["largest"]) == (sum(holes), max(holes, default=0))

        for address in list(exercise.live):
            exercise.free(address)
        heap.compress()
        heap.allocator.check()
        if design["name"] == "simple_segregated":  # which by design never gives anything back
            assert state(heap) == ([], heap.allocator.size(), heap.allocator.size())
        else:
            assert heap.allocator.cells() == fresh
