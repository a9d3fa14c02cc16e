"""`emu calibrate`: its arithmetic on an imagined computer, and one short real run."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from support import one_thread, plan_of

from emu.calibration import host, kernels
from emu.calibration.figures import Experiment, Figures
from emu.calibration.host import CacheShape, Host

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="calibration needs Linux")

SMALL = {"l1i": CacheShape(32 << 10, 4, 64), "l1d": CacheShape(32 << 10, 8, 64)}
SMALL["l2"] = CacheShape(512 << 10, 8, 64)
LARGE = SMALL | {"l3": CacheShape(16 << 20, 16, 64)}


def cycles_of(kernel, levels, lasts):
    """On a computer with these (bytes, latency, cycles a line), and TLBs of 64 and 1,536.

    A line `lasts` so many microseconds in its third level.
    """
    name, x, y, z = kernel
    if name == "revisit":
        return cycles_of(("chase", x if y < lasts else 1 << 30, 64, z), levels, lasts)
    if name == "chase":
        n_pages = z * y / 4096
        latency = next(cycles for size, cycles, _ in levels if x * 64 <= size)
        if y == 4096:
            return latency + 7 * (n_pages > 64) + 42 * (n_pages > 1536)
        return latency + 7 * max(1 - 64 / n_pages, 0)
    if name == "reread":
        return next(latency for size, latency, _ in levels[2:] if x * 64 <= size) / 12
    if name == "stream":
        return next(cycles for size, _, cycles in levels if x <= size)
    if name == "gather":
        return 42 / 2 if y == 4096 else 300 / 12
    if name == "branch":
        return 4 + (18 + 3) * x / 256  # it takes 3 cycles to shift, compare and jump
    if name == "stride":
        return 25 if z else 2 if y == 512 else 6 if x * 64 <= levels[0][0] // 2 else 11
    fixed = {"add": 1, "mix": 1 / 4, "gather_apart": 300 / 3, "fill": 512, "protect": 50}
    fixed |= {"add_in_memory": 5 + 1, "add_floats_in_memory": 7 + 3, "add_to_half": 13 + 1}
    fixed |= {"add_atomically": 19}
    return (fixed | {"add_floats": 3, "call": 200, "fault": 3000 + 512 + 50})[name]


def calibrated(caches, levels, lasts=0):
    experiment = Experiment(Host("Imagined", 0, 4096, 8 << 30, "always", caches))
    times = {kernel: cycles_of(kernel, levels, lasts) / 2.5 for kernel in experiment.kernels()}
    return plan_of(one_thread(["yield"]), config=Figures(experiment, times).config()).config


# The lines take 1.5 of the 16 MiB, so others bring in the other 14.5 while they last.
# They are there at 1,000 us and gone at 2,000, so half go in 1,500, and all in twice that.
@pytest.mark.parametrize(("lasts", "lifetime"), [(10**9, 0), (2000, 3000 * 2500 * 16 / 14.5)])
def test_the_figures_of_an_imagined_computer_are_found(lasts, lifetime):
    levels = [(32 << 10, 4, 1), (512 << 10, 12, 2), (16 << 20, 40, 4), (1 << 40, 300, 10)]
    config = calibrated(LARGE, levels, lasts)
    cpu, caches, mmu, memory = config.cpu, config.caches, config.mmu, config.memory
    assert (cpu.clock, cpu.width, cpu.window) == (2_500_000_000, 4, 3 * 61)
    assert (cpu.outstanding_misses, cpu.outstanding_walks, cpu.mispredict_cycles) == (12, 2, 18)
    assert (cpu.forward_cycles, cpu.float_forward_cycles, cpu.partial_forward_cycles) == (5, 7, 13)
    assert cpu.atomic_cycles == 19
    assert (cpu.float_cycles, caches.l1d.set_cycles) == (3, 6)
    assert (caches.l1d.set_write_cycles, caches.l1d.bank_cycles) == (25, 2)
    assert caches.l2.set_cycles == 11
    costs = [caches.l1d.cycles, caches.l2.cycles, caches.l3.cycles, memory.access_cycles]
    assert costs == [4, 8, 28, 260]
    assert [caches.l2.line_cycles, caches.l3.line_cycles, memory.line_cycles] == [2, 4, 10]
    assert (caches.l3.size, caches.l3.others_ways) == (16 << 20, 0)
    assert caches.l3.lifetime_cycles == pytest.approx(lifetime, rel=0.02)
    assert (mmu.tlb.entries, mmu.l2_tlb.entries, mmu.l2_tlb.hit_cycles) == (64, 1536, 7)
    assert mmu.walk_cycles + caches.l2.cycles == 42
    paging = config.paging
    assert (paging.fault_cycles, paging.entry_cycles, paging.huge) == (3000, 50, "always")
    assert (config.fill_cycles, config.kernel.call_cycles) == (512, 200)


def test_a_third_level_that_others_keep_half_of():
    levels = [(32 << 10, 4, 1), (512 << 10, 12, 2), (9 << 20, 40, 4), (1 << 40, 300, 10)]
    l3 = calibrated(LARGE, levels, 10**9).caches.l3
    assert (l3.size, l3.ways, l3.others_ways) == (16 << 20, 16, 7)


def test_a_computer_may_have_no_third_level():
    config = calibrated(SMALL, [(32 << 10, 4, 1), (512 << 10, 12, 2), (1 << 40, 300, 10)])
    assert (config.caches.l3, config.memory.access_cycles) == (None, 288)


@pytest.fixture
def system(monkeypatch):
    """A /sys that describes SMALL, for every processor that this process may use."""
    monkeypatch.setattr(host, "SYSTEM", Path("sys"))
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0})
    for i, (level, kind) in enumerate([(1, "Instruction"), (1, "Data"), (2, "Unified")]):
        cache, folder = [*SMALL.values()][i], Path(f"sys/devices/system/cpu/cpu0/cache/index{i}")
        folder.mkdir(parents=True)
        files = {"level": level, "type": kind, "size": f"{cache.size >> 10}K"}
        files |= {"ways_of_associativity": cache.ways, "coherency_line_size": cache.line}
        for name, value in files.items():
            (folder / name).write_text(f"{value}\n")


@on_linux
@pytest.mark.once
@pytest.mark.skipif(not shutil.which("cc"), reason="calibration needs a C compiler")
def test_a_real_run_saves_a_config_with_the_systems_geometry(cli, system):
    printed = json.loads(cli("calibrate", "-o", "host.yaml", "--seconds", "0", "--json").stdout)
    assert yaml.safe_load(Path("host.yaml").read_text()) == printed
    config = plan_of(one_thread(["yield"]), config="host.yaml").config
    caches = {n: CacheShape(c.size, c.ways, c.line) for n, c in config.caches.levels().items()}
    assert caches == SMALL
    assert config.memory.access_cycles > config.caches.l1d.cycles


@on_linux
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda patch: patch.setenv("CC", "no-such-cc"), "no C compiler 'no-such-cc'; install"),
        (lambda patch: patch.setenv("CC", "false"), "false cannot build the kernels"),
        (lambda patch: patch.setattr("sys.platform", "darwin"), "calibration needs Linux"),
        (lambda patch: shutil.rmtree("sys"), "does not give the size, ways and line"),
    ],
)
def test_what_is_missing_is_named_and_an_old_file_is_kept(cli, system, monkeypatch, spoil, message):
    Path("host.yaml").write_text("old")
    spoil(monkeypatch)
    done = cli("calibrate", "-o", "host.yaml")
    assert (done.returncode, Path("host.yaml").read_text()) == (2, "old")
    assert message in done.stderr


def test_a_file_that_cannot_be_written_is_refused_before_measuring(cli):
    done = cli("calibrate", "-o", "nowhere/host.yaml")
    assert done.returncode == 2
    assert "no file can be written here" in done.stderr


def test_a_kernel_keeps_its_median_round_and_one_of_the_shared_cache_its_best(monkeypatch):
    answers, clock = iter(["3 30", "1 10", "2 20"]), iter([0, 0, 1, 1, 2, 2, 3])
    monkeypatch.setattr(kernels, "_compile", lambda folder: "kernels")
    monkeypatch.setattr(kernels, "_run", lambda *arguments: next(answers))
    monkeypatch.setattr(kernels, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    probes = [kernels.Probe("add"), kernels.Probe("revisit")]
    times = kernels.time_kernels(Host("Imagined", 0, 4096, 8 << 30, "always", LARGE), probes, 3.5)
    assert list(times.values()) == [2, 10]
