"""The same operations fault as often as they do on Linux, by getrusage."""

import shutil
import subprocess
import sys
from mmap import PAGESIZE
from pathlib import Path

import pytest

import emu

N = 64  # pages
# The words that programs/faults.c takes, and the faults of each `read` and `write` on Linux.
CASES = {
    "map write write read": [N, 0, 0],
    "map read read write write": [N, 0, N, 0],
    "map write unmap map write": [N, N],
    "map write dontneed read write": [N, N // 2, N // 2],
    "map write protect read unprotect write": [N, 0, 0],
    "map read protect unprotect write": [N, N],
    "sbrk write shrink sbrk read write": [N, N, N],
    "map fork write exit write": [N, N],
    "map write fork read write write exit read write write": [N, 0, N, 0, 0, N, 0],
    "map write fork exit write": [N, N],
    "map write fork fork write exit write exit write": [N, N, N, N],
    "map write fork protect unprotect write exit": [N, N],
    "map write fork dontneed read exit read": [N, N // 2, 0],
    "map_shared write fork write exit write": [N, N, 0],
    "map_shared read write": [N, 0],
    "map_shared write fork read write exit": [N, N // 16, 0],
    "map_shared write dontneed read": [N, N // 32],
    "map_file read read write write": [N // 16, 0, N, 0],
    "map_file write dontneed read": [N, N // 32],
    "map_file read fork read exit": [N // 16, N // 16],
    "map_file write dontneed read fork read write exit": [N, N // 32, 0, N],
    "map_file_shared read write fork write exit": [N // 16, 0, N],
    "map_file_shared write read": [N, 0],
}
# Over two huge pages.
HUGE_CASES = {
    "map_huge write read": [2, 0],
    "map_huge read write": [2, 2],
    "map_huge write dontneed write": [2, 1],
    "map_huge write fork read exit write": [2, 0, 2],
    "map_huge write fork write exit": [2, 1024],
    "map_huge write fork write exit write": [2, 1024, 2],
}
EXPECTED = CASES | HUGE_CASES


def size_of(case):
    return 4096 * (1024 if case in HUGE_CASES else N)


def steps_of(words, size):
    """Takes words up to the `exit` that ends this process."""
    mmap, whole = {"size": size, "as": "p"}, {"at": "p", "size": size}
    meanings = {
        "map": [{"mmap": mmap}],
        "map_huge": [{"mmap": mmap}, {"madvise": whole | {"advice": "huge"}}],
        "map_shared": [{"mmap": mmap | {"shared": True}}],
        "map_file": [{"mmap": mmap | {"file": "data"}}],
        "map_file_shared": [{"mmap": mmap | {"file": "data", "shared": True}}],
        "sbrk": [{"sbrk": {"by": size, "as": "p"}}],
        "shrink": [{"sbrk": -size}],
        "unmap": [{"munmap": whole}],
        "dontneed": [{"madvise": {"at": "p", "size": size // 2, "advice": "dontneed"}}],
        "protect": [{"mprotect": whole | {"protection": "r"}}],
        "unprotect": [{"mprotect": whole | {"protection": "rw"}}],
        "read": [{"touch": {"at": "p", "span": size}}, {"print": "done"}],
        "write": [{"touch": {"at": "p", "span": size, "writes": 1}}, {"print": "done"}],
    }
    steps = []
    while (word := next(words, "exit")) != "exit":
        if word == "fork":
            branch = {"cond": "child", "then": [{"join": "child"}], "else": steps_of(words, size)}
            steps += [{"fork": {"as": "child"}}, {"if": branch}]
        else:
            steps += meanings[word]
    return [*steps, {"exit": 0}]


@pytest.mark.once
@pytest.mark.parametrize("case", EXPECTED)
def test_emu(case):
    size = size_of(case)
    scenario = {
        "layout": "mapped",
        "files": {"data": {"size": size, "cached": True}},
        "steps": steps_of(iter(case.split()), size),
    }
    result = emu.run(scenario, "x86_64", set={"paging.huge": "madvise", "paging.fault_around": 16})
    counts = [0]
    for event in result.events(["page.fault", "print"]):
        counts += [0] if event["event"] == "print" else [counts.pop() + 1]
    assert result.ok
    assert counts[:-1] == EXPECTED[case]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if sys.platform != "linux" or PAGESIZE != 4096 or not shutil.which("cc"):
        pytest.skip("it needs Linux with 4 KiB pages, and a C compiler")
    built = tmp_path_factory.mktemp("faults") / "faults"
    source = Path(__file__).with_name("programs") / "faults.c"
    subprocess.run(["cc", "-O1", "-o", built, source], check=True)
    return built


def huge_fallbacks():
    counters = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return counters["thp_fault_fallback"]


@pytest.mark.once
@pytest.mark.parametrize("case", EXPECTED)
def test_linux(program, case):
    is_huge, setting = case in HUGE_CASES, Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if is_huge and (not setting.exists() or "[never]" in setting.read_text()):
        pytest.skip("this Linux gives no huge pages")
    before = is_huge and huge_fallbacks()
    printed = subprocess.check_output([program, str(size_of(case)), *case.split()])
    if is_huge and huge_fallbacks() != before:
        pytest.skip("this Linux had no huge page free")
    assert [*map(int, printed.split())] == EXPECTED[case]
