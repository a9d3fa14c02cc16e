"""Tell what a run is about, so that its summary can lead with that."""

from emu.base.plugins import Plugins
from emu.config.layers import Settings
from emu.config.schema import flatten
from emu.kernel.catalog import THREAD_TIMES
from emu.runs.result import Result
from emu.vm.catalog import CACHES

# The summary's row for a metric or a setting, by the start of its name. The first that fits counts.
# Where a run's settings touch several, this is also their order.
_ROWS = {
    "kernel.scheduler": "times",
    **{f"sched.{name}": "times" for name in THREAD_TIMES},
    "heap.collector": "gc",
    "gc.": "gc",
    "heap.": "heap",
    "paging.": "paging",
    **{start: name for name in CACHES for start in (f"caches.{name}.", f"{name}.")},
    "mmu.": "tlb",
    "tlb.": "tlb",
    "walk.": "tlb",
    "itlb.": "itlb",
    "l2_tlb.": "l2_tlb",
    "memory.peak": "ram",
    "memory.page_table": "ram",
    "energy.": "energy",
}
_POWER = ("cpu.active_power", "cpu.idle_power")


def subjects(result: Result) -> list[str]:
    """The rows of what `expect` names, and then those of the settings that are not the defaults."""
    expected = [each["what"] for each in result.summary["expectations"]]
    rows = [*_rows_of(expected), *_rows_of(_changed(result))]
    return list(dict.fromkeys(rows))


def is_about_energy(result: Result) -> bool:
    """Otherwise the energy is only the cycles times a default power."""
    expected = [each["what"] for each in result.summary["expectations"]]
    return "energy" in _rows_of(expected) or any(key in _POWER for key in _changed(result))


def _changed(result: Result) -> list[str]:
    defaults = flatten(Settings([], [], {}, Plugins()).config.written())
    return [key for key, value in flatten(result.config).items() if defaults.get(key) != value]


def _rows_of(names: list[str]) -> list[str]:
    found = {next((_ROWS[start] for start in _ROWS if n.startswith(start)), "") for n in names}
    return [row for row in _ROWS.values() if row in found]
