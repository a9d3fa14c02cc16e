"""Each format as its producer writes it, as people save it, and damaged at random."""

import bz2
import gzip
import lzma
import random
import struct
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLIC
from xopen import xopen

import emu
from emu.base.errors import InputError
from emu.base.host import is_compiled
from emu.base.plugins import Plugins
from emu.traces.detect import detect_format
from emu.traces.digits import scan_decimal, scan_hex
from emu.traces.operations import Operations
from emu.traces.reader import FORMATS, KINDS, Replay
from emu.vm.access import INSTRUCTIONS_MASK, INSTRUCTIONS_SHIFT, SIZE_SHIFT, Batch, kind_name

PLUGINS = Plugins()


def read_all(data, format, bits=48, **options):
    """Gives the accesses, as (kind, address, size), and the counts of what was left out."""
    Path("t").write_bytes(data)
    batch, more, found = Batch(), True, []
    if format == "table":
        options = {"columns": ("-", "op", "address", "size", "pc"), "base": 16} | options
    with closing(PLUGINS.find(FORMATS, format)(Replay("t", bits, 12, **options))) as reader:
        while reader.allocates and more:
            more = reader.read_operations(Operations())
        while more:
            batch.clear()
            more = reader.fill(batch)
            for i in range(batch.count):
                shape = batch.attributes[i]
                found.append((kind_name(shape)[0], batch.addresses[i], shape >> SIZE_SHIFT))
    return found, (reader.tally.n_skipped, reader.tally.n_ignored)


def accesses(*arguments, **options):
    return read_all(*arguments, **options)[0]


def detected(data):
    Path("t").write_bytes(data)
    return detect_format("t", PLUGINS)


CLEAN = {
    "lackey": (
        b"I  0401ab70,3\n L 1ffefffd18,8\n S 0000fffe,160\n M 00000010,4\n",
        [("f", 0x401AB70, 3), ("r", 0x1FFEFFFD18, 8), ("w", 0xFFFE, 160), ("w", 16, 4)],
    ),
    "din": (
        b"2 408ed4\n0 10019d97\n1 7ffebac8\n3 a\n",
        [("f", 0x408ED4, 4), ("r", 0x10019D94, 4), ("w", 0x7FFEBAC8, 4), ("r", 8, 4)],
    ),
    "rw": (b"0041f7a0 R\n13f5e2c W\n", [("r", 0x41F7A0, 1), ("w", 0x13F5E2C, 1)]),
    "pin": (b"0x401200: R 0x7ffd10\n0x401204: W 0xa8\n", [("r", 0x7FFD10, 1), ("w", 0xA8, 1)]),
    "pages": (b"7\n0\n12\n", [("r", 0x7000, 1), ("r", 0, 1), ("r", 0xC000, 1)]),
    "addresses": (b"16916\n123456789012\n", [("r", 16916, 1), ("r", 123456789012, 1)]),
}
SAVED = {
    "clean": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "tabs": lambda data: data.replace(b" ", b"\t").replace(b"\n", b"\t \n"),
    "indented": lambda data: b"".join(b"   " + line for line in data.splitlines(True)),
    "upper": bytes.upper,
    "lower": bytes.lower,
    "no final newline": bytes.rstrip,
    "commas": lambda data: b"".join(b",".join(x.split()) + b",\n" for x in data.splitlines()),
    "messages": lambda data: b"==7== Lackey\n" * 40 + data + b"--7-- x\n**7** y\n==7== Exit\n",
    "comments": lambda data: "# 注释\n".encode() + data.replace(b"\n", b" # why\n"),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "no-break spaces": lambda data: data.replace(b" ", "\u00a0".encode()),
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("format", CLEAN)
def test_a_file_as_people_save_it(format, way):
    data, expected = CLEAN[format]
    assert accesses(SAVED[way](data), format) == expected
    if format != "addresses" and (format, way) not in (("lackey", "commas"), ("pin", "commas")):
        assert detected(SAVED[way](data)) == format


@pytest.mark.parametrize(
    ("format", "data", "expected"),
    [
        ("lackey", b"SB 0401ab70\nL 0x10 , 0", [("r", 16, 1)]),
        ("din", b"0 0X1F a comment", [("r", 28, 4)]),
        ("din", b"i 0x11 10\nM 5 1 x\nw 6 2", [("f", 17, 16), ("r", 5, 1), ("w", 6, 2)]),
        ("rw", b"l 0x1f\ns 0x20", [("r", 31, 1), ("w", 32, 1)]),
        ("pages", '[1，2、0x3; "4"]'.encode(), [("r", n << 12, 1) for n in (1, 2, 3, 4)]),
    ],
)
def test_other_forms(format, data, expected):
    assert accesses(data, format) == expected
    assert detected(data) == format


def test_dins_commands_to_a_cache_are_counted():
    assert read_all(b"4 0\n0 4\nv 0 0\n", "din") == ([("r", 4, 4)], (0, 2))


def test_zstd():
    with xopen("t.zst", "wb") as file:
        file.write(CLEAN["din"][0])
    assert accesses(Path("t.zst").read_bytes(), "din") == CLEAN["din"][1]


def test_a_record_in_bold_is_no_message():
    assert outcome(b" L 10,4\n**I  0400df98**,3\n", "lackey") == 2
    assert outcome(b"10 R\n**00:00:00:01.250 7** a message\n**0700ff05** R\n", "rw") == 3


def test_thousands_in_quotes_are_not_two_numbers():
    assert outcome(b'512\n"16,916"\n', "addresses") == 2
    assert [address for _, address, _ in accesses(b'"7,0,100"', "addresses")] == [7, 0, 100]


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("din", b""),
        ("champsim", b""),
        ("lackey", b"--7-- malloc(8) = 0xA0\n"),
        ("valgrind", CLEAN["lackey"][0]),
        ("rw", CLEAN["din"][0]),
    ],
)
def test_a_trace_with_no_record_in_its_format_is_refused(format, data):
    with pytest.raises(InputError, match="t:1:1: the trace has no records"):
        accesses(data, format, skip_bad=True)


def test_a_skipped_allocation_or_free_has_no_effect():
    Path("t").write_text("2 4\na 0 8k\nf 0\na 1 16\nf 1x\nr 1 24\n")
    metrics = emu.replay("t", skip_bad=True).metrics
    names = ("trace.skipped_lines", "heap.allocs", "heap.reallocs", "heap.leaked_bytes")
    assert [metrics[name] for name in names] == [3, 1, 1, 24]


def test_a_selection_may_leave_nothing():
    assert accesses(b"10 r\n", "rw", kinds=KINDS["fetches"]) == []


def test_a_spreadsheets_error_is_no_comment():
    assert outcome(b"1,2\n3,#N/A,4\n", "pages") == 2


def test_only_and_split():
    data = CLEAN["lackey"][0]
    assert accesses(data, "lackey", kinds=KINDS["fetches"], bits=32) == [("f", 0x401AB70, 3)]
    expected = [("r", 0x1FFEFFFD18, 1), ("w", 0xFFFE, 1), ("w", 16, 1)]
    assert accesses(data, "lackey", kinds=KINDS["data"], split=False) == expected


BAD = {
    "lackey": b" L 210,1x",
    "din": b"0 12g4",
    "rw": b"0041f7a0 Read",
    "pin": b"0x401200: R",
    "pages": b"12x",
    "addresses": b"00400000",
}


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize("format", CLEAN)
def test_a_bad_line_is_reported_or_skipped(format, ending):
    data, expected = CLEAN[format]
    copies = 300_000 // len(data) if format == "lackey" else 2  # past the first chunk
    damaged = (data * copies + BAD[format] + b"\n" + data).replace(b"\n", ending)
    with pytest.raises(InputError) as caught:
        accesses(damaged, format)
    assert caught.value.place.line == copies * len(expected) + 1
    assert BAD[format].decode().strip() in caught.value.message
    if ending == b"\n":
        assert read_all(damaged, format, skip_bad=True) == (expected * (copies + 1), (1, 0))


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("lackey", b" L 100000000,4"),
        ("lackey", b" L fffffffd,4"),
        ("din", b"0 100000000"),
        ("rw", b"100000000 R"),
        ("pages", b"1048576"),
        ("addresses", b"4294967296"),
        ("champsim", struct.pack("<Q55x", 1 << 32)),
    ],
)
def test_a_wide_address_names_the_setting_and_is_never_skipped(format, line):
    with pytest.raises(InputError, match=r"t:1:\d+: .*set mmu\.address_bits to 33 or more"):
        accesses(line + b"\n", format, bits=32, skip_bad=True)


@pytest.mark.parametrize(
    ("format", "line", "largest"),
    [
        ("rw", b"%x R\n", 2**64 - 1),
        ("addresses", b"%d\n", 2**64 - 1),
        ("din", b"0 %x\n", 2**64 - 4),
    ],
)
def test_64_bits_fit_and_65_do_not(format, line, largest):
    assert accesses(line % largest, format, bits=64)[0][1] == largest
    with pytest.raises(InputError, match="wider than 64 bits"):
        accesses(line % 2**64, format, bits=64)


STANDARD = struct.pack("<QBB2B4B2Q4Q", 0x400, 1, 0, *range(7, 13), 0, 0x30, 0x10, 0, 0x20, 0)
CLOUD = struct.pack(
    "<QBB4B4B6x4Q4Q2B6x", 0x400, 0, 0, *range(7, 15), 0, 0, 0, 0x30, 0x10, 0, 0, 0x20, 1, 2
)


@pytest.mark.parametrize(
    ("format", "record"), [("champsim", STANDARD), ("champsim_cloudsuite", CLOUD)], ids=["64", "96"]
)
def test_champsim(format, record):
    expected = [("f", 0x400, 1), ("r", 0x10, 1), ("r", 0x20, 1), ("w", 0x30, 1)]
    assert accesses(lzma.compress(record * 2500), format) == expected * 2500
    no_data = record[:16].ljust(len(record), b"\0")
    assert detected((record + no_data) * 9) == format
    with pytest.raises(InputError, match="record 2 is cut short"):
        accesses(record + record[:9], format)
    assert read_all(record + record[:9], format, skip_bad=True) == (expected, (1, 0))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"2 40\n0 12\n", "several fields"),
        (b"16916\n62493\n", "(?s)byte addresses or page numbers.*--format pages.*--format addr"),
        (b"\n\n", "no records"),
        (b"==1== Lackey, an example Valgrind tool\n", "--trace-mem=yes"),
        (b"==1== Memcheck, a memory error detector\n", "--trace-malloc=yes"),
        (" L 10,4\n".encode("utf-16-le"), "save it as text"),
        (b"Dear reader,\n", "cannot tell"),
        (gzip.compress(b" L 10,4\n" * 99, mtime=0)[:-12], "damaged or cut short"),
    ],
)
def test_a_format_is_never_guessed(data, message):
    with pytest.raises(InputError, match=message):
        detected(data)


@given(st.integers(0, 2**63), st.integers(0, 63), st.integers(0, 255), st.booleans())
def test_digits_are_scanned_as_int_would(number, shift, following, upper):
    number >>= shift
    for scan, text, digits in (
        (scan_hex, (b"%X" if upper else b"%x") % number, b"0123456789abcdefABCDEF"),
        (scan_decimal, b"%d" % number, b"0123456789"),
    ):
        if following not in digits:
            data = b"9" + text + bytes([following]) + b"1" * 8
            assert scan(data, 1) == (number, 1 + len(text))


def outcome(data, format, **options):
    try:
        return read_all(data, format, **options)
    except InputError as error:
        return error.place.line


SAMPLES = {format: data for format, (data, _) in CLEAN.items()} | {
    "champsim": STANDARD * 3,
    "champsim_cloudsuite": CLOUD * 3,
    "oracle_general": struct.pack("<IQIq", 1, 7, 512, -1) * 3,
    "table": b"x R 1f 4 0x400\n7,WRITE,0x2000,16,404,more\nab 0 10: 1 9\n",
    "rep": b"2\n5\na 0 8\na 1 200\nr 0 64\nf 1\nr 0 0\n",
    "mtrace": b"= Start\n@ a:[0x1] + 0xa0 0x8\n< 0xa0\n> 0xc0 0x20\n! 0xc0 0x9\n- 0xc0\n",
    "valgrind": b"--7-- calloc(2,4) = 0xA0\n--7-- realloc(0xA0,9) = 0xC0\n--7-- free(0xC0)\n",
}


@pytest.mark.parametrize("format", SAMPLES)
def test_damage_gives_records_or_an_input_error(format):
    """And the fast loop agrees with the tolerant parser, which takes every indented line."""
    rng = random.Random(format)
    pieces = [bytes([c]) for c in b'\0\n\n\r\t ,,#-=+<>()"0019afxILRWg\x80\xef\xff']
    pieces += [b"", b"f" * 9, b"9" * 19]
    for _ in range(200 if is_compiled() else 40):
        data = bytearray(SAMPLES[format])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(2)] = rng.choice(pieces)
        options = {"bits": rng.choice([32, 48, 64]), "skip_bad": rng.random() < 0.5}
        found = outcome(bytes(data), format, **options)
        if format in CLEAN or format == "table":
            indented = b"".join(b"\t" + line for line in data.splitlines(True))
            assert outcome(indented, format, **options) == found, data
        elif PLUGINS.find(FORMATS, format).allocates and not isinstance(found, int):
            emu.replay("t", format=format, skip_bad=options["skip_bad"])
        try:
            assert detected(bytes(data)) in PLUGINS.names(FORMATS)
        except InputError as error:
            assert error.place.file == "t"  # noqa: PT017


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the course files may not be redistributed")
def test_files_from_courses():
    counts = {"cc1.din": 9141, "cachelab-yi2.trace": 16, "cachelab-dave.trace": 5}
    for name, count in counts.items():
        data = (PUBLIC / name).read_bytes()
        assert len(accesses(data, detected(data))) == count
    assert len(accesses((PUBLIC / "osc-addresses.txt").read_bytes(), "addresses")) == 1000
    assert outcome((PUBLIC / "cachelab-yi.trace").read_bytes(), "lackey") == 6


def test_a_din_label_is_a_hex_number():
    assert accesses(b"02 40\n0x1 50\n", "din") == [("f", 0x40, 4), ("w", 0x50, 4)]
    assert outcome(b"0 40\n10 50\n", "din") == 2


@pytest.mark.parametrize(
    ("record", "format"), [(b" L 10,4\n", "lackey"), (b"--7-- malloc(8) = 0xA0\n", "valgrind")]
)
def test_a_format_is_found_after_a_long_banner(record, format):
    assert detected(b"--7-- Reading syms from /usr/lib/libc.so.6\n" * 2000 + record) == format


def test_a_wide_address_is_quoted_as_written():
    with pytest.raises(InputError, match="address 0x1ffeffffc8 needs 37 bits"):
        accesses(b"I  1ffeffffc8,4\n", "lackey", bits=32)


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("lackey", b"I  ffffffffff600000,1\n"),
        ("rw", b"ffffffffff600000 R\n"),
        ("addresses", b"%d\n" % 0xFFFFFFFFFF600000),
        ("champsim", struct.pack("<Q56x", 0xFFFFFFFFFF600000)),
    ],
)
def test_a_sign_extended_address_fits(format, line):
    assert accesses(line, format)[0][1] == 0xFFFFFF600000
    assert accesses(line, format, bits=64)[0][1] == 0xFFFFFFFFFF600000


def test_an_address_that_extends_a_higher_bit_does_not_fit():
    with pytest.raises(InputError, match="needs 49 bits"):
        accesses(b"ffff7fffffff0000 R\n", "rw")


@pytest.mark.parametrize("indent", [b"", b"\t"], ids=["fast", "tolerant"])
@pytest.mark.parametrize(
    ("line", "columns", "base", "expected"),
    [
        (b"12 store 0x1F 16 9", "-,op,address,size", 10, ("w", 31, 16)),
        (b"10:00:01,,I,101", "-,-,op,address", 2, ("f", 5, 1)),
        (b'"a, b";"17";"1"', "-,page,op", 10, ("w", 17 << 12, 1)),
        (b"17\tREAD # why", "page,op", 16, ("r", 0x17 << 12, 1)),
        (b"0x400: 0 4095", "pc,op,address", 10, ("r", 4095, 1)),
    ],
)
def test_a_table(line, columns, base, expected, indent):
    data = b"A title\nname,and,more\n" + (indent + line + b"\n,,\n") * 2
    assert accesses(data, "table", columns=tuple(columns.split(",")), base=base) == [expected] * 2


LACKEY = b"I  400,2\nI  402,4\n L 10,8\n S 20,16\n\tI 406,1\n M 30,4\n"


@pytest.mark.parametrize(
    ("format", "data", "options", "expected"),
    [
        ("lackey", LACKEY, {}, "400:1 402:1 402:0 402:0 406:1 406:0"),
        ("lackey", LACKEY, {"kinds": KINDS["data"], "split": False}, "402:2 402:0 406:1"),
        ("lackey", LACKEY, {"skip": 3, "limit": 2}, "402:0 406:1"),
        ("champsim", STANDARD, {}, "400:1 400:0 400:0 400:0"),
        ("pin", b"0x400: R 0x10\n 0x404: W 0x20\n", {}, "400:0 404:0"),
        ("table", b"10 400\n", {"columns": ("page", "pc"), "base": 16}, "400:0"),
    ],
)
def test_program_counters_and_instructions(format, data, options, expected):
    Path("t").write_bytes(data)
    batch = Batch()
    with closing(PLUGINS.find(FORMATS, format)(Replay("t", 48, 12, **options))) as reader:
        reader.fill(batch)
    counts = [word >> INSTRUCTIONS_SHIFT & INSTRUCTIONS_MASK for word in batch.attributes]
    assert batch.has_pcs
    assert " ".join(f"{batch.pcs[i]:x}:{counts[i]}" for i in range(batch.count)) == expected
