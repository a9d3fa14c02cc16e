"""Behaviour observed on Symbian's own RHeap. `@n` is a payload's offset from the heap's base."""

import pytest
from support import one_thread, run

NULL = None


def alloc(**sizes):
    return [{"alloc": {"size": size, "as": name, "status": "e"}} for name, size in sizes.items()]


def realloc(cell, size, never_move=False, to=None):
    arguments = {"cell": cell, "size": size, "never_move": never_move}
    return [{"realloc": arguments | {"as": to or cell, "status": "e"}}]


def free(*cells):
    return [{"free": cell} for cell in cells]


def at(**offsets):
    return holds(
        *(f"{p} == {'null' if n is NULL else f'heap.base + {n}'}" for p, n in offsets.items())
    )


def holds(*conditions):
    return [{"assert": condition} for condition in conditions]


def size(n):
    return holds(f"heap.size == {n}")


def compress(n):
    return [{"heap.compress": {"as": "released"}}, *holds(f"released == {n}")]


WALK = [{"heap.walk": {"print": True}}]
FIVE = alloc(a=0, b=4, c=5, d=12, f=13)
FIVE_LENGTHS = holds(
    *(f"alloc_len({p}) == {n}" for p, n in zip("abcdf", (4, 4, 12, 12, 20), strict=True)),
    "heap.allocated == 52",
)
DEBUG = {"debug": True}
SMALL_HOLE = alloc(a=20, b=4) + free("a") + alloc(c=12)
BIG_HOLE = alloc(a=3000, b=900) + free("a")

# Heap keys, steps, and the free cells that `WALK` must meet.
CASES = {
    "1 release": (
        {},
        holds("heap.available == 3972") + FIVE + at(a=4, b=12, c=20, d=36, f=52) + FIVE_LENGTHS
        + holds("heap.available == 3900"),
        "",
    ),
    "1 debug": (
        DEBUG,
        holds("heap.available == 3964") + FIVE + at(a=12, b=28, c=44, d=68, f=92) + FIVE_LENGTHS
        + holds("heap.available == 3852"),
        "",
    ),
    "2 first fit": (
        {},
        alloc(a=100, b=4, c=20, d=4) + free("a", "c") + alloc(p=20) + at(p=4) + WALK,
        "24:80 112:24 144:3832",
    ),
    "3 release": (
        {}, SMALL_HOLE + at(c=4) + holds("alloc_len(c) == 12") + WALK, "16:8 32:3944"
    ),
    "3 debug": (DEBUG, SMALL_HOLE + at(c=12) + holds("alloc_len(c) == 20") + WALK, "48:3928"),
    "4 merging": (
        {},
        alloc(a=20, b=20, c=20, d=20) + free("a", "c", "b") + WALK
        + holds("heap.available == 3944", "heap.biggest == 3876"),
        "0:72 96:3880",
    ),
    "5 compress": (
        {},
        alloc(a=3972) + at(a=4) + size(3976) + alloc(b=1) + at(b=3980) + size(8072) + free("b")
        + size(8072) + compress(4096) + size(3976) + WALK,
        "",
    ),
    "6 the tail counts": ({}, alloc(a=8000) + size(8072) + free("a") + size(8072), ""),
    "7 to the floor": ({}, alloc(a=8100) + size(12168) + free("a") + size(3976), ""),
    "8 holes stay": (
        {},
        alloc(a=20000, b=4) + at(b=20012) + free("a") + compress(0) + size(20360) + free("b")
        + size(3976),
        "",
    ),
    "9 no sliver": (
        DEBUG,
        alloc(a=12000) + size(12168) + realloc("a", 3956) + size(8072) + WALK + compress(0),
        "3968:4104",
    ),
    "10 max": (
        {"max": 8192},
        alloc(a=9000) + size(3976) + alloc(b=8068) + size(8072) + alloc(c=0)
        + at(a=NULL, b=4, c=NULL),
        "",
    ),
    "11 no smaller step": ({"max": 16384, "grow_by": 16384}, alloc(a=5000) + at(a=NULL), ""),
    "12 largest": (
        {},
        alloc(a=1048452) + at(a=4) + free("a") + alloc(b=1048453, c=0x3FFFFFFE)
        + at(b=NULL, c=NULL),
        "",
    ),
    "13 in place": (
        {},
        alloc(a=100, b=4)
        + [
            step
            for n, length in ((97, 100), (20, 20), (100, 100), (0, 4))
            for step in realloc("a", n) + at(a=4)
            + holds(f"alloc_len(a) == {length}", "heap.count == 2")
        ],
        "",
    ),
    "14 small surplus": (
        DEBUG,
        alloc(a=100, b=4) + realloc("a", 92) + holds("alloc_len(a) == 100") + realloc("a", 84)
        + holds("alloc_len(a) == 84") + WALK,
        "96:16 128:3848",
    ),
    "15 no sliding": (
        {},
        alloc(a=100, b=100, c=4) + free("a") + realloc("b", 150, True, "p") + at(p=NULL)
        + realloc("b", 150) + at(b=220) + WALK,
        "0:208 376:3600",
    ),
    "16 growing in place": (
        {},
        alloc(a=100) + realloc("a", 6000) + at(a=4) + holds("alloc_len(a) == 6004") + size(8072),
        "",
    ),
    "17 moves": ({}, BIG_HOLE + realloc("b", 2000) + at(b=4) + size(3976), ""),
    "17 never moves": ({}, BIG_HOLE + realloc("b", 2000, True) + at(b=3012) + size(8072), ""),
    "18 null": (
        {},
        realloc(0, 10, True, "a") + realloc(0, 10, False, "b") + free(0) + at(a=NULL, b=4),
        "",
    ),
    "20 a reused address": (
        {},
        alloc(a=20, b=20) + free("a") + alloc(c=20) + at(c=4) + free("a")
        + holds("heap.count == 1"),
        "",
    ),
    "fixed": (
        {"allocator": {"name": "rheap", "fixed": True}, "min": 1001},
        size(880) + alloc(a=877, b=876) + at(a=NULL, b=4) + size(880),
        "",
    ),
}  # fmt: skip

THREE = alloc(a=20, b=20, c=20)
PANICS = {
    "12 too large": (alloc(a=0x3FFFFFFF), 47),
    "12 negative": (alloc(a=-1), 47),
    "19 freed twice": (THREE + free("b", "b"), 44),
    "19 freed twice, after merging": (THREE + free("a", "b", "b"), 45),
    "19 misaligned": (THREE + free("a + 4"), 42),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    heap, steps, holes = CASES[name]
    named = {"events": [{"event": "finding", "kind": "double_free"}]} if "reused" in name else {}
    output = run(one_thread(steps) | {"expect": named}, config={"heap": heap}).assert_ok().output
    assert [line.split()[1] for line in output if line.startswith("free")] == holes.split()


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("name", PANICS)
def test_panic(name, debug):
    steps, reason = PANICS[name]
    assert run(one_thread(steps), set={"heap.debug": debug}).exit() == ("panic", reason, "USER")


def test_20_resizing_a_freed_cell():
    result = run(one_thread(alloc(a=20, b=20) + free("a") + realloc("a", 100)))
    assert result.exit() == ("panic", 46, "USER")
    assert result.findings[0]["kind"] == "use_after_free"
