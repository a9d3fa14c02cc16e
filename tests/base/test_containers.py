"""The compiled containers, against Python's own."""

from hypothesis import given
from hypothesis import strategies as st
from librt.vecs import vec
from mypy_extensions import i64

from emu.base.extents import Extents
from emu.base.intmap import ABSENT, IntMap
from emu.heap.intervals import IntervalMap
from emu.heap.shadow import Shadow
from emu.vm.content import Content

keys = st.one_of(st.integers(0, 60), st.integers(0, 2**60))


@given(st.lists(st.tuples(keys, st.integers(-1, 99)), max_size=200))
def test_intmap(changes):
    ours, model = IntMap(), {}
    for key, value in changes:
        if value < 20:
            ours.remove(key)
            model.pop(key, None)
        else:
            ours.put(key, value)
            model[key] = value
    assert all(ours.get(key) == model.get(key, ABSENT) for key, _ in changes)
    assert ours.keys_in(0, 2**61) == sorted(model)
    assert ours.keys_in(10, 13) == sorted(key for key in model if 10 <= key < 13)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 30), st.integers(0, 8))))
def test_extents(changes):
    ours, model = Extents(), set()
    for adding, first, length in changes:
        end = first + length
        span = set(range(first, end))
        assert {n for run in ours.inside(first, end) for n in range(*run)} == span & model
        assert not length or ours.covers(first, end) == (span <= model)
        (ours.add if adding else ours.remove)(first, end)
        model = model | span if adding else model - span
        assert ours.size == len(model)
        assert ours.edges == sorted(n for n in range(40) if (n in model) != (n - 1 in model))


offsets = st.one_of(st.integers(0, 2100), st.sampled_from([0, 1024, 2048]))
change = st.tuples(st.sampled_from("wfc"), offsets, offsets, st.integers(-9, 2**40))


@given(st.lists(change, max_size=6))
def test_content(changes):
    ours, model = Content(3), bytearray([3]) * 8192
    for action, at, n, value in changes:
        if action == "w":
            size = n % 12 + 1
            ours.write(at, size, value)
            model[at : at + size] = (value % 256**size).to_bytes(size, "little")
        elif action == "f":
            ours.fill(at, n, value % 256)
            model[at : at + n] = bytes([value % 256]) * n
        else:
            source = at + value % 1500
            ours.copy(at, ours, source, n)
            model[at : at + n] = model[source : source + n]
    assert [ours.load(i) for i in range(0, 4400, 4)] == list(memoryview(model[:4400]).cast("I"))


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 1, 16, 17, 32]), st.integers(0, 255))))
def test_content_in_blocks_whose_numbers_share_their_low_bits(changes):
    ours, model = Content(0), dict.fromkeys([0, 1, 16, 17, 32], 0)
    for whole, block, byte in changes:
        ours.fill(block << 10, 1024 if whole else 4, byte)
        model[block] = byte * 0x01010101
        assert {block: ours.load(block << 10) for block in [*model, block]} == model


@given(st.lists(st.tuples(st.sampled_from("wwwfkx"), st.integers(0, 5), st.integers(0, 5))))
def test_clones_share_each_block_until_one_writes_it(changes):
    """The model of a block that has words is a list of two of them, which clones share."""
    family = [(Content(0), {})]
    for value, (action, who, place) in enumerate(changes, 1):
        (ours, model), (block, word) = family[who % len(family)], divmod(place, 2)
        if action == "w":
            ours.store(block << 10 | word << 2, value)
            model[block] = [*model.get(block, [0, 0])]
            model[block][word] = value
        elif action == "f":
            ours.fill(block << 10, 1024, 0)
            model.pop(block, None)
        elif action == "k":
            family.append((ours.clone(), dict(model)))
        else:
            ours.clear()
            model.clear()
        for ours, model in family:
            for block in range(3):
                assert [ours.load(block << 10 | at) for at in (0, 4)] == model.get(block, [0, 0])
        n_blocks = len({id(words) for _, model in family for words in model.values()})
        assert len(ours.pool.words) // 256 - len(ours.pool.unused) == n_blocks


@given(st.sets(st.integers(0, 24)), st.integers(0, 4), st.integers(0, 26), st.integers(1, 6))
def test_the_highest_gap(members, low, high, length):
    ours = Extents()
    for each in members:
        ours.add(each, each + 1)
    free = [n for n in range(low, high - length + 1) if members.isdisjoint(range(n, n + length))]
    for alignment in (1, 4):
        expected = max((n for n in free if n % alignment == 0), default=None)
        assert ours.highest_gap(low, high, length, alignment) == expected


def test_a_shadow_reads_ahead_at_any_offset_and_changes_nothing():
    shadow, offsets = Shadow(), [-1, 0, 8, 8188, 1 << 30]
    shadow.put(8, 7)
    shadow.read_ahead(vec[i64](offsets), len(offsets))
    assert (shadow.offsets(), shadow.get(8)) == ([8], 7)


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 12), st.sampled_from([None, 1, 2, 3])))
)
def test_an_interval_map_is_a_value_for_each_offset(changes):
    ours, model, start = IntervalMap(), [None] * 52, (1 << 16) - 20  # across two buckets
    for at, n, value in changes:
        ours.put(start + at, start + at + n, value)
        model[at : at + n] = [value] * n
        assert [ours.find(start + i, start + i + 1) for i in range(52)] == model
        assert ours.find(start + at, start + 52) == next(filter(None, model[at:]), None)


def test_a_map_that_was_once_large_shrinks_when_scanned_and_loses_nothing():
    table = IntMap()
    for key in range(5000):
        table.put(key * 3, key)
    for key in range(20, 5000):
        table.remove(key * 3)
    assert table.all_keys() == list(range(0, 60, 3))
    assert [table.get(key * 3) for key in range(20)] == list(range(20))
    assert len(table.cells) < 5000
