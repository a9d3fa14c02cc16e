"""Which kernels are timed, and how a config's figures follow from their times."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from emu.calibration.host import Host
from emu.calibration.kernels import Probe, arena_bytes

_COUNTS = [n << shift for shift in range(3, 12) for n in (2, 3)] + [8192]  # 16, 24, 32, 48...
_PAGES_APART = 16  # a kernel that must not miss in the TLB works in so many pages at a time
_INSTRUCTIONS_APART = 61  # in a step of `gather_apart`
_DECIDING = 3  # cycles for `branch` to shift, compare and jump, which a replay counts for itself
_WAITS = [1000 << n for n in range(6)]  # in microseconds
_DEGREE = 32


class Experiment:
    """The kernels for a host, by what each isolates."""

    def __init__(self, host: Host) -> None:
        self.host = host
        line, page, arena = host.line, host.page_size, arena_bytes(host)
        sizes = [cache.size for cache in host.data_caches.values()]
        # Bytes that overflow the level above, and are well within this one.
        within = [sizes[0] // 2, *(min(3 * a, b // 2) for a, b in pairwise(sizes))]
        nearby = _PAGES_APART * page // line
        scattered = (arena // (4 * line), 4 * line, nearby)
        self.loads = [Probe("chase", n // line, line, n // line) for n in within]
        self.loads.append(Probe("chase", *scattered))
        self.streams = [Probe("stream", n) for n in (*within, arena)]
        self.gather = Probe("gather", *scattered)
        self.gather_apart = Probe("gather_apart", *scattered)
        l1d = host.caches["l1d"]
        self.one_set = Probe("stride", 8 * l1d.ways, l1d.size // l1d.ways)
        self.one_set_written = Probe("stride", *self.one_set[1:3], 1)
        self.one_bank = Probe("stride", l1d.size // line // 2 // 8 * 8, 8 * line)
        # As many lines at one place in their pages as fill the second level's sets three times.
        self.one_offset = Probe("stride", min(3 * sizes[:2][-1], arena) // page // 8 * 8, page)
        self.fill = Probe("fill", arena)
        # A line in each of n pages; as many lines, packed; and the first again, overlapped.
        self.spread = {n: Probe("chase", n, page, n) for n in _COUNTS if n * page <= arena}
        self.packed = {n: Probe("chase", n, line, n) for n in self.spread}
        self.walks = Probe("gather", *self.spread[max(self.spread)][1:])
        self.revisits = []  # of lines in the third level, after ever longer waits
        self.rereads = []  # of ever more of it, an eighth at a time
        if "l3" in host.caches:
            eighth = min(sizes[2], arena) // 8 // line
            self.rereads = [Probe("reread", eighth * n, line, nearby) for n in range(1, 9)]
            n = self.loads[2].x
            self.loads[2] = Probe("revisit", n, 0, n)
            self.revisits = [Probe("revisit", n, wait, n) for wait in _WAITS]

    def kernels(self) -> list[Probe]:
        return [
            *map(Probe, ("add", "add_floats", "mix", "branch", "call", "fault", "protect")),
            *map(Probe, ("add_in_memory", "add_floats_in_memory", "add_to_half", "add_atomically")),
            *(Probe("branch", 128), self.gather, self.gather_apart, self.fill, self.walks),
            *(self.one_set, self.one_set_written, self.one_bank, self.one_offset),
            *(*self.loads, *self.streams, *self.revisits, *self.rereads),
            *(*self.spread.values(), *self.packed.values()),
        ]


class Figures:
    """The config that an experiment's times imply. Each is a number of nanoseconds for a step."""

    def __init__(self, experiment: Experiment, times: Mapping[Probe, float]) -> None:
        self.experiment = experiment
        self.host = experiment.host
        self.cycle_ns = times[Probe("add")]
        self.cycles = {kernel: ns / self.cycle_ns for kernel, ns in times.items()}
        self.translation = {
            n: self.cycles[kernel] - self.cycles[experiment.packed[n]]
            for n, kernel in experiment.spread.items()
        }
        self.tlb_entries = self._reach(2)
        self.l2_tlb_cycles = self.translation.get(2 * self.tlb_entries, 0)
        most = max(self.translation)
        missed = self.cycles[experiment.spread[most]] - self._load(experiment.packed[most])
        self.walk_cycles = missed - self.l2_tlb_cycles
        self.loads = [self._load(kernel) for kernel in experiment.loads]
        self.steps = [_whole(b - a) for a, b in pairwise([0, *self.loads])]
        self.line_cycles = [_whole(self.cycles[kernel]) for kernel in experiment.streams]
        self.copy_rate = _whole(self.host.page_size / self.cycles[experiment.fill])

    def config(self) -> dict[str, Any]:
        return {
            "description": f"{self.host.name}, as `emu calibrate` measured it",
            "extends": "x86_64",
            "cpu": self._cpu(),
            "memory": {
                "ram": f"{self.host.ram >> 20}MiB",
                "access_cycles": self.steps[-1],
                "line_cycles": self.line_cycles[-1],
                "copy_bytes_per_cycle": self.copy_rate,
            },
            "caches": self._caches(),
            "mmu": self._mmu(),
            "paging": self._paging(),
            "kernel": {"call_cycles": _whole(self.cycles[Probe("call")])},
        }

    def _cpu(self) -> dict[str, Any]:
        """By Little's law, the loads in flight are their latency over the time between them."""
        cycles, experiment, latency = self.cycles, self.experiment, self.loads[-1]
        window = latency / cycles[experiment.gather_apart] * _INSTRUCTIONS_APART
        half_wrong = cycles[Probe("branch", 128)] - cycles[Probe("branch")]
        add_floats = cycles[Probe("add_floats")]
        return {
            "clock": f"{round(1000 / self.cycle_ns)}MHz",
            "width": max(round(1 / cycles[Probe("mix")], 1), 1),
            "window": max(round(window), 2),
            "outstanding_misses": _whole(latency / cycles[experiment.gather]),
            "outstanding_walks": _whole(self.walk_cycles / cycles[experiment.walks]),
            "mispredict_cycles": _whole(2 * half_wrong - _DECIDING),
            "float_cycles": _whole(add_floats),
            "forward_cycles": max(round(cycles[Probe("add_in_memory")] - 1), 0),
            "float_forward_cycles": _whole(cycles[Probe("add_floats_in_memory")] - add_floats),
            "partial_forward_cycles": _whole(cycles[Probe("add_to_half")] - 1),
            "atomic_cycles": _whole(cycles[Probe("add_atomically")]),
        }

    def _caches(self) -> dict[str, Any]:
        caches: dict[str, Any] = {"l1i": {}, "l1d": {}, "l2": {}, "l3": "none"}
        for name, cache in self.host.caches.items():
            size = f"{cache.size >> 10}KiB" if cache.size % 1024 == 0 else cache.size
            caches[name] = {"size": size, "ways": cache.ways, "line": cache.line}
        for i, name in enumerate(self.host.data_caches):
            caches[name]["cycles"] = self.steps[i]
            if i > 0:
                caches[name]["line_cycles"] = self.line_cycles[i]
        caches["l1i"]["cycles"] = self.steps[0]
        caches["l1d"]["set_cycles"] = _whole(self.cycles[self.experiment.one_set])
        caches["l1d"]["set_write_cycles"] = _whole(self.cycles[self.experiment.one_set_written])
        caches["l1d"]["bank_cycles"] = _whole(self.cycles[self.experiment.one_bank])
        caches["l2"]["set_cycles"] = _whole(self.cycles[self.experiment.one_offset])
        caches["l2"]["prefetch"] = {"degree": _DEGREE}
        if "l3" in self.host.caches:
            ways, own = self.host.caches["l3"].ways, self._own_share()
            caches["l3"]["others_ways"] = min(round(ways * (1 - own)), ways - 1)
            caches["l3"]["lifetime_cycles"] = self._lifetime(own)
        return caches

    def _own_share(self) -> float:
        """How much of the third level it can fill with lines that it reads again at once."""
        times = [self.cycles[kernel] for kernel in self.experiment.rereads]
        shares = [n / len(times) for n in range(1, len(times) + 1)]
        return _crossing(shares, times, (times[0] + self.cycles[self.experiment.gather]) / 2) or 1

    def _lifetime(self, share: float) -> int:
        """Lines go to memory once they, and what others have brought in since, overfill it.

        A real cache loses them gradually, and favours those in use. So they are taken to last
        twice as long as it takes to lose half.
        """
        kernels = self.experiment.revisits
        loads = [self._load(kernel) for kernel in kernels]
        wait = _crossing([kernel.y for kernel in kernels], loads, sum(self.loads[-2:]) / 2)
        left = max(1 - kernels[0].x * self.host.line / self.host.caches["l3"].size / share, 0.5)
        return round(2 * wait * 1000 / self.cycle_ns / left)

    def _mmu(self) -> dict[str, Any]:
        entries = max(self._reach(self.l2_tlb_cycles + self.walk_cycles * 2 / 3), self.tlb_entries)
        table_bits = self.host.page_size.bit_length() - 4  # a table is a page of 8-byte entries
        return {
            "page_size": f"{self.host.page_size >> 10}KiB",
            "table_bits": table_bits,
            "walk_cycles": _whole(self.walk_cycles - self.steps[1]),  # a walk reads the L2
            "tlb": {"entries": self.tlb_entries, "ways": "full"},
            "l2_tlb": {"entries": entries, "ways": 8, "hit_cycles": _whole(self.l2_tlb_cycles)},
        }

    def _paging(self) -> dict[str, Any]:
        """A fault also pays for freeing its page, as every page is freed in the end."""
        entry, fill = self.cycles[Probe("protect")], self.host.page_size / self.copy_rate
        return {
            "fault_cycles": _whole(self.cycles[Probe("fault")] - fill - entry),
            "entry_cycles": _whole(entry),
            "huge": self.host.huge,
        }

    def _reach(self, cycles: float) -> int:
        """The most pages that can be gone round with translation costing less than this."""
        return max((n for n, cost in self.translation.items() if cost < cycles), default=8)

    def _load(self, kernel: Probe) -> float:
        """A chase's cycles, less those for the pages that the first-level TLB cannot hold."""
        apart = kernel.y if kernel.name == "chase" else self.host.line
        n_pages = kernel.z * apart / self.host.page_size
        return self.cycles[kernel] - self.l2_tlb_cycles * max(1 - self.tlb_entries / n_pages, 0)


def _crossing(xs: Sequence[float], ys: Sequence[float], level: float) -> float:
    """Where a line through these points first rises past a level; 0 if it never does."""
    for (x0, y0), (x1, y1) in pairwise([(xs[0], min(ys[0], level)), *zip(xs, ys, strict=True)]):
        if y1 > level:
            return x0 + (x1 - x0) * (level - y0) / (y1 - y0)
    return 0


def _whole(value: float) -> int:
    return max(round(value), 1)
