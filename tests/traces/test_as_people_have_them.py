"""Course and research traces are read rightly, or refused with advice that reads them rightly."""

import json
import random
import shlex
import struct
from pathlib import Path

import pytest
from support import DATA, one_thread, refusal

import emu

FOLDER = DATA / "traces"
CASES = {case["file"]: case for case in json.loads((FOLDER / "index.json").read_text())}
FOUR_FRAMES = {"paging.policy": "lru", "paging.frames": 4}


def keywords(words):
    return {k[2:].replace("-", "_"): v for k, v in zip(words[::2], words[1::2], strict=True)}


def advised(error, known=""):
    line = next(line for line in str(error).splitlines()[1:] if known in line)
    return keywords(shlex.split(line, comments=True)[3:])


def saved(data):
    Path("t").write_bytes(data if isinstance(data, bytes) else data.encode())
    return "t"


def first(result):
    return [(each["kind"][0], each["page"]) for each in result.summary["traces"][0]["first"]]


@pytest.mark.parametrize("name", CASES)
def test_the_right_result_or_advice_that_gives_it(name):
    case = CASES[name]
    settings, options = case.get("set", {}), case.get("options", {})
    try:
        result = emu.replay(FOLDER / name, set=settings, **options)
    except emu.InputError as error:
        result = emu.replay(FOLDER / name, set=settings, **advised(error))
    assert {metric: result.metrics[metric] for metric in case["right"]} == case["right"]


@pytest.mark.parametrize(
    "data",
    [
        "Reference string: 7, 0, 1, 2",
        "Exercise 9.3\nThe reference string is 7 0 1 2.\n",
        "Frames: 3\nString = {7, 0, 1, 2}",
        "1. String (3 frames): <7; 0; 1; 2>",
        "页面走向：7，0，1，2。",
        "page\n7\n0\n1\n2\n",
        "7,\u00a00,\u00a01,\u202f2",
        "7-0-1-2",
        "7 \u2013 0 \u2013 1 \u2013 2.",
        "7 -> 0 -> 1 → 2",
        "H A B C",
        "['h', 'a', 'b', 'c']",
        "Page\r\n7\r\n0\r\n1\r\n2\r\n".encode("utf-16"),
        "\ufeff7\t0\t1\t2".encode("utf-16-be"),
    ],
)
def test_a_pasted_reference_string(data):
    assert first(emu.replay(saved(data))) == [("r", 7), ("r", 0), ("r", 1), ("r", 2)]


def test_references_that_write():
    assert first(emu.replay(saved("9R-6W-2r-"))) == [("r", 9), ("w", 6), ("r", 2)]


@pytest.mark.parametrize(
    "data",
    [
        "7 0 1 2 -1",
        "1-5, 7, 9",
        "1.5, 2, 3",
        "7, 0, 1, ...",
        "A B a C",
        "7 0 B 2",
        "7 0 1 2 with three frames\n3 4 5 6\n",
        "Pages: 7\n0\n1\n",
        "3 4\n7\n0\n1\n2\n",
        "7 0 1 2 3\n4\n7 0 1 2 3\n",
        "1 2 3\n4 5 6\n7 8 9\n",
        "R 4095\nW 8191\n",
        "A R\nB W\n",
        "0 1000\n1 2000\n",
        "R 0x1000 1\nW 0x1000 2\n",
        "1f\n2a\n",
    ],
)
def test_what_could_be_read_two_ways_is_refused(data):
    with pytest.raises(emu.InputError) as caught:
        emu.replay(saved(data))
    assert "--skip-bad" not in str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        random.Random(1).randbytes(6400),
        struct.pack("<800Q", *range(1 << 32, (1 << 32) + (800 << 16), 1 << 16)),
        struct.pack("<1600I", *[1, 0, 1, 0] * 400),
    ],
    ids=["random", "addresses", "flags"],
)
def test_an_unknown_binary_file_is_refused(data):
    with pytest.raises(emu.InputError, match="not in a format that emu knows"):
        emu.replay(saved(data))


@pytest.mark.parametrize(
    ("data", "format", "is_advised"),
    [
        (" L 10,4\nSum is 42\n S 20,4\n", "lackey", True),
        (" L 10,4\nSum is 42\ndone S 04a10020,4\n", "lackey", False),
        ("a000 R\nphase two\nb000 W\n", "rw", True),
        ("a000 R\nphase two\nb000 W 7\n", "rw", False),
        ("1 2\nthen 3 4\n", "pages", False),
        ("A B\nthen C D\n", "pages", False),
    ],
)
def test_skipping_is_advised_only_where_it_loses_no_reference(data, format, is_advised):
    with pytest.raises(emu.InputError, match="t:2:") as caught:
        emu.replay(saved(data), format=format)
    assert ("--skip-bad" in str(caught.value)) == is_advised


def test_advice_can_be_pasted_into_a_shell(cli):
    Path("my trace").write_bytes((FOLDER / "gap-address.txt").read_bytes())
    command = shlex.split(cli("replay", "my trace").stderr.splitlines()[1], comments=True)
    assert json.loads(cli(*command[1:], "--json").stdout)["metrics"]["accesses"] == 12


def test_advice_for_a_step_is_in_its_keys():
    message = refusal(one_thread([{"replay": str(FOLDER / "decimal-rw.txt")}], "flat"))
    assert "columns: 'op,address', base: 10" in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "op,adress"}, "--columns.*did you mean 'address'"),
        ({"columns": "op,-"}, "name just one column `address` or `page`"),
        ({"columns": "op,op,page"}, "two columns are named op"),
        ({"columns": "op,address"}, "may be decimal or hex; give --base 10 or --base 16"),
        ({"columns": "op,page,size"}, "t:1:7: the line has no size"),
        ({"columns": "page,op"}, "t:1:1: expected a decimal number"),
        ({"format": "table"}, "needs its columns named"),
        ({"format": "din", "base": 10}, "--base.*no effect on format din"),
        ({"base": 8}, "write 2, 10 or 16"),
        ({"base": 10, "skip": 1, "warmup": 1}, "has only 2 accesses"),
        ({"base": 10, "skip_lines": 2}, "no records"),
        ({"colums": "page"}, "did you mean 'columns'"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(emu.InputError, match=f"(?i){message}"):
        emu.replay(saved("R 4095\nW 4096\n"), **options)


def test_the_summary_says_how_the_trace_was_read(cli):
    shown = cli("replay", saved("R 4095\nW 4096\n"), "--base", 10, "--limit", "1e3").stdout
    assert "t read as rw: decimal addresses, each read or written, limit 1,000" in shown
    assert "starting read 0xfff, write 0x1000" in shown
    assert "starting read page 3, read page 9" in cli("curve", FOLDER / "frames-first.txt").stdout


def test_every_command_takes_the_options(cli):
    trace = [FOLDER / "vma-header.txt", "--columns", "op,page", "--skip-lines", 5, "--limit", 7]
    lru = ["-s", "paging.policy=lru", "--json"]
    assert json.loads(cli("curve", *trace, "--json").stdout)["references"] == 7
    swept = cli("sweep", "--vary", "paging.frames=2,4", "-j", 1, *trace, *lru).stdout
    assert [each["metrics"]["accesses"] for each in json.loads(swept)["rows"]] == [7, 7]
    compared = cli("compare", "-c", "paging.frames=2", "-c", "paging.frames=4", *trace, *lru).stdout
    assert json.loads(compared)["metrics"]["accesses"] == [7, 7]


def test_hashed_object_ids_get_pages_of_their_own():
    ids = [2**64 - 1, 5, 2**63 - 1, 2**64 - 1, 2**35, 5]
    data = b"".join(struct.pack("<IQIq", 0, each, 1, -1) for each in ids)
    half = 1 << 35
    pages = [page for _, page in first(emu.replay(saved(data)))]
    assert pages == [half, 5, half + 1, half, half + 2, 5]


@pytest.mark.parametrize(
    ("data", "known", "n_accesses", "n_faults"),
    [
        ("3 frames\n7 0 1 2 0 3\n", "", 6, 5),
        ("1,2,3,4,\n5,6,7,8,\n9,1\n", "", 10, 9),
        ("".join(f"l 0x1000 {n // 5}\n" for n in range(20)), "", 20, 4),
        ("1 5\n1 6\n2 5\n", "is the process", 3, 3),
        ("".join(f"{n % 70} R 0x{n:x}\n" for n in range(140)), "is the process", 140, 70),
    ],
    ids=["words above", "wrapped", "process last", "short", "many processes"],
)
def test_advice_for_other_shapes(data, known, n_accesses, n_faults):
    with pytest.raises(emu.InputError) as refused:
        emu.replay(saved(data))
    metrics = emu.replay("t", **advised(refused.value, known)).metrics
    assert (metrics["accesses"], metrics["paging.faults"]) == (n_accesses, n_faults)


def test_a_column_of_ops_is_never_offered_as_part_of_a_list():
    with pytest.raises(emu.InputError) as refused:
        emu.replay(saved("7,R\n8,W\n"))
    assert "--columns page,op" in str(refused.value)
    assert "--format" not in str(refused.value)
