"""`free_list`, and `implicit` without footers: worked cases, and plain models on random ones."""

import itertools
import random

import pytest
from heaps import make_heap
from support import blocks, one_thread, refusal, run

from emu.base.errors import GuestError


def paper_heap(size=100, align=1, **options):
    return make_heap(allocator={"name": "free_list", **options}, min=size, max=size, align=align)


def free_list(heap):
    return [(cell.offset, cell.length) for cell in heap.allocator.free_lists()["free"]]


@pytest.mark.parametrize(
    ("fit", "left", "steps"),
    [("best", [10, 30, 5], 3), ("worst", [10, 15, 20], 3), ("first", [10, 15, 20], 2)],
)
def test_fifteen_bytes_from_ten_thirty_and_twenty(fit, left, steps):
    """Operating Systems: Three Easy Pieces, section 17.3."""
    heap = paper_heap(62, fit=fit)
    for cell in [heap.place(size) for size in (10, 1, 30, 1, 20)][::2]:
        heap.release(cell)
    before = heap.n_steps
    heap.place(15)
    assert ([length for _, length in free_list(heap)], heap.n_steps - before) == (left, steps)


@pytest.mark.parametrize(
    ("coalesce", "at_last"),
    [(True, [(0, 4096)]), (False, [(216, 108), (0, 108), (108, 108), (324, 3772)])],
)
def test_three_requests_of_a_hundred_with_headers_of_eight(coalesce, at_last):
    """The same book, section 17.2. Its lengths leave out the 8 bytes of a free block's node."""
    heap = paper_heap(4096, header=8, order="front", coalesce=coalesce)
    assert [heap.place(100) for _ in range(3)] == [8, 116, 224]
    heap.release(116)
    assert free_list(heap) == [(108, 8 + 100), (324, 8 + 3764)]
    heap.release(8)
    heap.release(224)
    assert free_list(heap) == at_last


def test_next_fit_goes_on_from_its_last_block_and_wraps():
    heap = paper_heap(30, fit="next")
    first, _ = heap.place(10), heap.place(10)
    heap.release(first)
    assert [heap.place(size) for size in (4, 8, 2, 6)] == [20, 0, 8, 24]


class PlainList:
    """Free blocks as (start, length) in a list. `rover` is a byte of the block to search from."""

    def __init__(self, size, align, header, fit, order, coalesce):
        self.align, self.header = align, header
        self.fit, self.order, self.coalesce = fit, order, coalesce
        self.blocks = [(-header % align, size - -header % align)]
        self.rover = None
        self.lengths = {}

    def alloc(self, size):
        need = -(-(size + self.header) // self.align) * self.align
        turn = [i for i, (at, n) in enumerate(self.blocks) if self.rover in range(at, at + n)]
        turn = turn[0] if turn and self.fit == "next" else 0
        fits = [b for b in self.blocks[turn:] + self.blocks[:turn] if b[1] >= need]
        if not fits:
            return None
        sign = {"best": 1, "worst": -1}.get(self.fit, 0)
        start, length = block = min(fits, key=lambda b: sign * b[1])
        i = self.blocks.index(block)
        self.blocks[i : i + 1] = [(start + need, length - need)] * (length > need)
        self.rover = self.blocks[i][0] if i < len(self.blocks) else None
        self.sort()
        self.lengths[start] = need
        return start + self.header

    def free(self, cell):
        start = cell - self.header
        end = start + self.lengths.pop(start)
        for at, n in [b for b in self.blocks if self.coalesce and (b[0] == end or sum(b) == start)]:
            self.blocks.remove((at, n))
            start, end = min(start, at), max(end, at + n)
        self.blocks.insert(0 if self.order == "front" else len(self.blocks), (start, end - start))
        self.sort()

    def sort(self):
        if self.order in ("address", "size"):
            self.blocks.sort(key=lambda b: b[::-1] if self.order == "size" else b)


def agree(heap, model, seed, most, same_state):
    rng, live = random.Random(seed), []
    for _ in range(150):
        if live and rng.random() < 0.45:
            cell = live.pop(rng.randrange(len(live)))
            heap.release(cell)
            model.free(cell)
        elif (cell := model.alloc(size := rng.randint(1, most))) is None:
            with pytest.raises(GuestError):
                heap.place(size)
        else:
            assert heap.place(size) == cell
            live.append(cell)
        assert same_state()
    heap.allocator.check()


@pytest.mark.parametrize("fit", ["first", "next", "best", "worst"])
@pytest.mark.parametrize("order", ["address", "front", "back", "size"])
def test_free_list_is_a_plain_list(fit, order):
    layouts = [(1, 0), (1, 3), (2, 1), (8, 4)]
    for seed, ((align, header), merge) in enumerate(itertools.product(layouts, (True, False))):
        heap = paper_heap(100, align, header=header, fit=fit, order=order, coalesce=merge)
        model = PlainList(100, align, header, fit, order, merge)
        agree(heap, model, seed, 14, lambda h=heap, m=model: free_list(h) == m.blocks)


def test_free_list_grows_to_its_max_and_compresses_to_its_min():
    heap = make_heap(allocator="free_list", min=10, max=50, grow_by=16, align=1)
    assert (heap.place(12), free_list(heap)) == (0, [(12, 14)])
    assert (heap.place(31), free_list(heap)) == (12, [])
    assert (heap.place(1), free_list(heap)) == (43, [(44, 6)])
    for cell in (12, 0, 43):
        heap.release(cell)
    assert (heap.compress(), free_list(heap)) == (40, [(0, 10)])


def test_cells_at_odd_offsets_keep_their_bytes_and_their_findings():
    steps = [
        *(
            {"alloc": {"size": size, "as": name}}
            for name, size in zip("abc", (1, 5, 1), strict=True)
        ),
        {"write": {"at": "b", "value": 77}},
        {"realloc": {"cell": "b", "size": 9, "as": "b"}},
        {"read": {"at": "b", "as": "x"}},
        {"print": "{b - heap.base} {x}"},
        *({"free": name} for name in "bba"),
    ]
    heap = {"allocator": "free_list", "min": 100, "max": 100, "align": 1}
    result = run(one_thread(steps), config={"heap": heap})
    assert result.output == ["7 77"]
    found = [(each["kind"], each["size"]) for each in result.findings]
    assert found == [("double_free", 9), ("leak", 1)]


@pytest.mark.parametrize(
    ("heap", "message"),
    [
        ({"align": 1}, "rheap needs a heap align of at least 4; raise it, or choose the allocator"),
        ({"allocator": "tlsf", "min": 100}, "tlsf needs a heap min of at least 256"),
        ({"allocator": "free_list", "align": 2, "collector": "copying"}, "a collector needs"),
    ],
)
def test_the_others_need_words(heap, message):
    assert message in refusal(one_thread([]), config={"heap": heap})


@pytest.mark.parametrize(
    ("footers", "lengths"), [(False, [8, 16, 16, 24]), (True, [16, 16, 24, 24])]
)
def test_block_sizes_with_and_without_footers(footers, lengths):
    """Computer Systems: A Programmer's Perspective, practice problem 9.6."""
    heap = make_heap(allocator={"name": "implicit", "footers": footers})
    for size in (1, 5, 12, 13):
        heap.place(size)
    assert [cell.length for cell in heap.allocator.cells() if not cell.free] == lengths


@pytest.mark.parametrize("fit", ["first", "best"])
@pytest.mark.parametrize("tracked", [True, False])
def test_implicit_without_footers_is_a_plain_list_in_address_order(fit, tracked):
    heap = make_heap(allocator={"name": "implicit", "footers": False, "fit": fit}, min=256, max=272)
    heap.arena.tracked = tracked
    model = PlainList(0, 8, 4, fit, "address", True)
    model.blocks = [(12, 256)]  # after the padding and the prologue
    agree(heap, model, 1, 40, lambda: free_list(heap) == model.blocks)


def test_without_footers_a_cell_still_slides_over_a_block_that_was_not_merged():
    options = {"footers": False, "coalesce": "deferred", "realloc": "in_place"}
    heap = make_heap(allocator={"name": "implicit", **options})
    low, high, _ = (heap.place(size) for size in (12, 20, 4))
    heap.release(low)
    heap.release(high)
    assert heap.place(20) == high
    assert heap.resize(high, 36) == low


@pytest.mark.parametrize(
    ("allocator", "sizes", "lists"),
    [
        ("rheap", (20, 20, 20), {"free": [0, 1, 2]}),
        ("explicit", (20, 20, 20), {"free": [1, 2, 0]}),
        ("tlsf", (20, 516, 20), {"24": [2, 0], "512-520": [1]}),
        ({"name": "tlsf", "classes": 2}, (20, 92, 68), {"24": [0], "64-88": [2], "96-120": [1]}),
        ("buddy", (32, 32, 32), {"32": [1, 2, 0]}),
        ("simple_segregated", (32, 64, 32), {"32": [2, 0], "64": [1]}),
        ({"name": "hybrid", "slabs_from": 0}, (16, 16, 16), {"slabs of 16": [1, 2, 0]}),
    ],
)
def test_free_lists_are_named_and_in_list_order(allocator, sizes, lists):
    heap = make_heap(allocator=allocator)
    cells = [heap.place(size) for size in sizes for _ in ("freed", "kept")][::2]
    for i in (0, 2, 1):
        heap.release(cells[i])
    found = {
        name: [i for at, n, _ in each for i, cell in enumerate(cells) if at <= cell < at + n]
        for name, each in heap.allocator.free_lists().items()
    }
    assert {name: order for name, order in found.items() if order} == lists


def test_the_manuals_heap_on_paper():
    result = run(blocks("heaps.md", "yaml")[0]).assert_ok()
    assert result.output == ["b is at 30", "free 0:30", "free 37:63"]
