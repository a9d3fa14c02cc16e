"""Allocation traces, against answers from a model of the textbook allocator and from recorders."""

import gzip
import hashlib
import html
import json
import random
from pathlib import Path
from statistics import mean

import pytest
from support import DATA, one_thread, plan_of, refusal, run

import emu
from emu.base.errors import InputError
from emu.base.events import Subscription
from emu.runs.machine import Machine

FOLDER = DATA / "heap"
VECTORS = json.loads((FOLDER / "vectors.json").read_text())
SMALL = "a 0 200\na 1 8\na 2 100\na 3 8\nf 0\nf 2\na 4 90\nr 1 5000\n"
ROWS = {"accesses", "tlb", "paging"}


def replay(path, allocator="tlsf", **arguments):
    """The metrics, and the offset of each cell given out. No access is tracked or logged."""
    events = []
    heap = {"allocator": allocator, "track_accesses": False}
    scenario = one_thread([{"replay": {"file": str(path), **arguments}}])
    watching = Subscription(events.append, ["heap.start", "heap.alloc", "heap.realloc"])
    summary = Machine(plan_of(scenario, ["replay", {"heap": heap}]), [watching]).run()
    assert summary["ok"], summary["problems"]
    base = int(events[0]["base"], 16)
    return summary["metrics"], [int(event["address"], 16) - base for event in events[1:]]


def saved(text, name="trace"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name).resolve()


def counts(metrics):
    return tuple(metrics[f"heap.{n}"] for n in ("allocs", "reallocs", "frees", "failures"))


@pytest.mark.once
@pytest.mark.parametrize("fit", ["first", "next", "best"])
@pytest.mark.parametrize("trace", VECTORS["traces"])
def test_implicit_gives_the_textbook_addresses(trace, fit):
    expected = VECTORS["traces"][trace][fit]
    metrics, offsets = replay(FOLDER / trace, {"name": "implicit", "fit": fit})
    assert offsets[:8] == expected["first_offsets"]
    listing = "".join(f"{offset}\n" for offset in offsets)
    assert hashlib.sha256(listing.encode()).hexdigest() == expected["offsets_sha256"]
    assert metrics["heap.peak_size"] == expected["heap_size"]
    assert metrics["heap.utilisation"] == expected["peak_payload"] / expected["heap_size"]


def test_an_explicit_list_in_address_order_gives_the_same_addresses():
    design = {"name": "explicit", "order": "address"}
    listing = "".join(f"{offset}\n" for offset in replay(FOLDER / "mixed.rep", design)[1])
    expected = VECTORS["traces"]["mixed.rep"]["first"]["offsets_sha256"]
    assert hashlib.sha256(listing.encode()).hexdigest() == expected


def test_segregated_reaches_nine_tenths():
    traces = [*VECTORS["traces"], "sqlite3.mtrace", "perl.valgrind.log"]
    assert mean(replay(FOLDER / t, "segregated")[0]["heap.utilisation"] for t in traces) >= 0.9


@pytest.mark.parametrize("allocator", ["tlsf", "explicit"])
@pytest.mark.parametrize("trace", VECTORS["samples"])
def test_totals_of_real_programs(trace, allocator):
    metrics, _ = replay(FOLDER / trace, allocator)
    names = "allocs reallocs frees failures requested_bytes peak_payload leaked_cells leaked_bytes"
    assert [metrics[f"heap.{n}"] for n in names.split()] == [*VECTORS["samples"][trace].values()]


@pytest.mark.parametrize(
    "text",
    [
        "3000000\n5\n8\n1\n" + SMALL,
        "1 5 8 1\n" + SMALL,
        "0\n5\n8\n5106\n" + SMALL,
        "5\n8\n" + SMALL.rstrip(),
        ("\ufeff5 8\n\n" + SMALL + "\n").replace("\n", " \r\n"),
        "5 8 " + SMALL.replace("\n", "\t"),
        gzip.compress(b"5 8\n" + SMALL.encode(), mtime=0),
    ],
    ids=["classic", "middle", "newer", "trimmed", "windows", "one line", "gzip"],
)
def test_rep_headers_and_spellings(text):
    metrics, offsets = replay(saved(text), {"name": "implicit", "fit": "best"})
    assert (offsets, metrics["heap.peak_size"]) == ([16, 224, 240, 352, 240, 368], 9120)


def test_rep_null_frees_and_reallocs():
    assert counts(replay(saved("2 4\nf -1\nr 0 8\nr 0 16\nr 0 0\n"))[0]) == (1, 1, 1, 0)


def test_rep_frees_null_after_a_resize_to_nothing():
    assert counts(replay(saved("1 3\na 0 8\nr 0 0\nf 0\n"))[0]) == (1, 0, 1, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\na 0 8\n", ":1:1: the header promises 2 operations, and there are 1"),
        ("1 1 1\na 0 8\n", ":1:1: the header has 3 numbers"),
        ("1 2\na 0 8\nx 0\n", ":3:1: expected `a ID BYTES`"),
        ("1 2\na 0 8\na 0 8\n", ":3:3: a live block already has this id"),
        ("1 3\na 0 8\nf 0\nf 0\n", ":4:3: no live block has this id"),
        ("1 1\na 1 8\n", ":2:3: the header allows only ids below 1"),
        ("0\n1\n1\n0\na 0 -8\n", ":5:5: expected a decimal number"),
        ("1 1\na 0 8k\n", ":2:6: expected a blank"),
        ("+ 0x10 0x8\n+ 0x20\n- 0x10\n", ":2:1: expected an mtrace record"),
        ("--1-- malloc(8\n--1-- free(0x0)\n", ":1:15: expected a closing bracket"),
    ],
)
def test_a_bad_trace_is_refused_with_its_place(text, message):
    with pytest.raises(InputError) as caught:
        replay(saved(text))
    assert message in str(caught.value)


def test_mtrace_callers_late_start_and_half_a_line():
    metrics, _ = replay(
        saved(
            "= Start\n"
            " [0x8048209] - 0x8064cc8\n"
            "@ /my + files/a - b:(main-0x1c)[0x804842f] + 0x8049a68 0x14\n"
            "@ old.c:33 + 0x8049a80 0\n"
            "< 0x8049a68\n"
            "@ [0x1] > 0x8049a90 0x20\n"
            "@ ./edge:[0x12"
        )
    )
    assert counts(metrics) == (2, 1, 0, 0)
    assert (metrics["trace.ignored_records"], metrics["trace.skipped_lines"]) == (1, 1)
    assert metrics["heap.leaked_bytes"] == 32


def test_valgrind_processes_time_stamps_and_newer_forms():
    metrics, _ = replay(
        saved(
            "the program's own -- output(\n"
            "--00:00:00:01.250 7-- malloc(1) = 0xA0\n"
            "--8-- malloc(2) = 0xA0\n"
            "--8-- posix_memalign(al 64, size 4)\n"
            "no newline--7-- free(0xA0)\n"
            "--8--  = 0xC0\n"
            "--8-- aligned_alloc(64, 8) = 0x100\n"
            "--8-- reallocarray(0x100,4,4) = 0x200\n"
            "--8-- _ZnwmSt11align_val_t(32, 64) = 0x300\n"
            "--8-- realloc(0x0,64) = 0x400\n"
            "--8-- realloc(0x400,0) = 0x0\n"
            "--8-- _ZdlPvm(0x300, 32)\n"
            "--8-- mallinfo()\n"
        )
    )
    assert counts(metrics) == (6, 1, 3, 0)
    assert metrics["heap.leaked_bytes"] == 2 + 4 + 16


@pytest.mark.parametrize(
    "pair", ["--1-- malloc(8) = 0xA0\n--1-- free(0xA0)\n", "+ 0xa0 0x8\n- 0xa0\n"]
)
def test_no_record_is_lost_between_batches(pair):
    assert counts(replay(saved(pair * 2100), "buddy")[0]) == (2100, 0, 2100, 0)


def test_a_request_that_fails_ends_the_replay_and_says_why(cli):
    done = cli("replay", saved("2 2\na 0 8\na 1 2000000000\n"), "--json")
    assert done.returncode == 1
    message = json.loads(done.stdout)["problems"][0]["message"]
    assert "request 2: heap trace/main has no room for 2,000,000,000 bytes" in message
    assert "heap.max is 512 MiB, and can be 1 GiB at most" in message


def test_a_huge_request_is_reported_as_it_was_made():
    result = emu.replay(saved(f"1 1\na 0 {1 << 50}\n"))
    assert f"no room for {1 << 50:,} bytes" in result.summary["problems"][0]["message"]


@pytest.mark.parametrize(
    ("lines", "expected", "leaked"),
    [
        (["realloc(0xA0,0)realloc() with size 0", " = 0x0"], (1, 0, 1, 0), 0),
        (["realloc(0xA0,0)malloc(5) = 0xC0", "free(0xA0)", " = 0"], (2, 0, 1, 0), 5),
        (["malloc_usable_size(0x0)free(0xA0)"], (1, 0, 1, 0), 0),
        (["malloc(5)malloc_usable_size(0xA0) = 8", " = 0xC0"], (2, 0, 0, 0), 13),
        (["malloc_usable_size(0xA0)realloc(0xA0,5) = 8", " = 0xC0"], (1, 1, 0, 0), 5),
        (["realloc(0xA0,9)malloc(5) = 0xA0", " = 0xC0", "free(0xA0)"], (2, 1, 1, 0), 9),
        (["realloc(0x0,5)free(0xA0)", "malloc(5) = 0xC0"], (2, 0, 1, 0), 5),
        (["realloc(0x0,5)malloc(5) = 0xC0", " = 0xE0"], (3, 0, 0, 0), 18),
        (["calloc(2,3)malloc(5)free(0xA0)", " = 0xC0", " = 0xE0", "free(0xC0)"], (3, 0, 2, 0), 5),
        (["realloc(0xA0,99) = 0x0", "free(0xA0)"], (1, 0, 1, 1), 0),
    ],
)
def test_valgrind_calls_that_are_cut_into(lines, expected, leaked):
    text = "".join(f"--7-- {line}\n" for line in ["malloc(8) = 0xA0", *lines])
    metrics, _ = replay(saved(text))
    assert (counts(metrics), metrics["heap.leaked_bytes"]) == (expected, leaked)
    assert metrics["trace.ignored_records"] == 0


def test_leftovers_make_one_finding():
    (finding,) = run(one_thread([{"replay": str(saved("5 8\n" + SMALL))}])).findings
    assert (finding["kind"], finding["cells"], finding["size"]) == ("leak", 3, 5098)


def test_a_leak_finding_names_the_sizes_that_leaked_most():
    text = "".join(f"+ {16 * n:#x} {size:#x}\n" for n, size in enumerate([6, 9, 6, 6], 1))
    text += "- 0x10\n"
    (finding,) = run(one_thread([{"replay": str(saved(text))}])).findings
    assert finding["message"] == (
        "the trace never freed 3 cells, 21 bytes in all: "
        "2 of 6 bytes from its line 3 on; 1 of 9 bytes from its line 2"
    )


def test_an_allocation_trace_needs_a_heap():
    assert "needs a heap" in refusal(one_thread([{"replay": str(FOLDER / "mixed.rep")}], "flat"))


@pytest.mark.parametrize("allocator", ["tlsf", "buddy"])
def test_so_many_live_blocks_that_the_heap_reads_ahead(allocator):
    rng, n = random.Random(allocator), 22_000
    sizes, lines = dict.fromkeys(range(n), 8), [f"a {i} 8" for i in range(n)]
    for i in rng.sample(range(1, n + 1000), 1500):
        size = rng.choice([16, 40])
        if i not in sizes:
            lines += [f"a {i} 24", f"r {i} {size}"]
        else:
            lines += rng.choice([[f"f {i}", f"a {i} {size}"], [f"r {i} 24", f"r {i} {size}"]])
        sizes[i] = size
    text = f"{n + 1000} {len(lines) + 2}\n" + "\n".join([*lines, "", "#", "f -1", "f 0"])
    settings = {"heap.allocator": allocator, "heap.track_accesses": False}
    metrics = emu.replay(saved(text), set=settings).metrics
    assert metrics["heap.leaked_bytes"] == sum(sizes.values()) - sizes[0]


def test_tlb_and_fault_figures_are_labelled_as_the_allocators_own(cli):
    trace, label = saved("5 8\n" + SMALL), "the allocator's own"
    shown = cli("replay", trace, "-o", "replay").stdout.splitlines()
    assert {line.split()[0] for line in shown if line.endswith(", " + label)} == ROWS
    for command in (
        ["sweep", trace, "--vary", "heap.allocator=tlsf,buddy", "-j", 1],
        ["compare", trace, "-c", "heap.allocator=tlsf", "-c", "heap.allocator=buddy"],
    ):
        assert label in cli(*command, "-o", command[0]).stdout
    for folder in ("replay", "sweep", "compare"):
        cli("report", folder, "-o", "page.html")
        assert label in html.unescape(Path("page.html").read_text())
    assert label not in cli("replay", saved("1 2 3")).stdout
