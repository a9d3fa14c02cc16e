import pytest

from emu.analysis.sweeps.axes import read_axis
from emu.base.errors import InputError


@pytest.mark.parametrize(
    ("written", "texts"),
    [
        ("16..1024x2", "16 32 64 128 256 512 1024"),
        ("16..100x2", "16 32 64"),
        ("1..4", "1 2 3 4"),
        ("0..100+40", "0 40 80"),
        ("-1..1", "-1 0 1"),
        ("4K..1MiBx16", "4KiB 64KiB 1MiB"),
        ("512..2 kb X2", "512 1KiB 2KiB"),
        ("1K..1600+512", "1KiB 1.5KiB"),
        ("1K..1026", "1KiB 1025 1026"),
        ("0x10..0x40x2", "16 32 64"),
        ("1e3..100_000x10", "1000 10000 100000"),
        ("500us..2ms+750us", "500us 1250us 2ms"),
        ("250MHz..1GHzx2", "250MHz 500MHz 1000MHz"),
        ("0..0.3+0.1", "0 0.1 0.2 0.3"),
        ("10%..30%+20%", "0.1 0.3"),
        ("1..4x1.5", "1 2 3"),
        ("1, 2..8x2 ,full", "1 2 4 8 full"),
        ("4K,4096,1..2,2", "4K 1 2"),
        ("../a.trace,b..c", "../a.trace b..c"),
        (range(2, 4), "2 3"),
        ([True, None, "2..4x2"], "true none 2 4"),
    ],
)
def test_lists_and_ranges(written, texts):
    assert [value.text for value in read_axis("key", written).values] == texts.split()


def test_a_plugin_with_options_is_one_value():
    written = "{name: clock, load_referenced: false}"
    for values in (f"lru,{written}", ["lru", {"name": "clock", "load_referenced": False}]):
        assert [value.text for value in read_axis("key", values).values] == ["lru", written]


def test_numbers_and_sizes_are_numbers_in_tables():
    values = read_axis("key", "16,4KiB,0.5,false,5ms,lru,010").values
    assert [value.data for value in values] == [16, 4096, 0.5, False, "5ms", "lru", "010"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("8..1", "runs backwards"),
        ("0..8x2", "never grows"),
        ("1..8x1", "never grows"),
        ("1..8+0", "never grows"),
        ("1..", "not a range"),
        ("1..8..2", "not a range"),
        ("1,,2", "missing"),
        ("1ms..5ms", "mixes units"),
        ("1Q..5Q", "unknown unit"),
        ("010..020", "ambiguous"),
        ("1..1e18", "50,000 cells at most"),
        ("1..1e18x1.0000001", "50,000 cells at most"),
        ([], "no values"),
    ],
)
def test_bad_values_are_refused(written, message):
    with pytest.raises(InputError, match=f"--vary key: .*{message}"):
        read_axis("key", written)
