"""What Linux says about this computer."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from emu.base.errors import InputError, Place

SYSTEM = Path("/sys")
_NAMES = {"1Instruction": "l1i", "1Data": "l1d", "2Unified": "l2", "3Unified": "l3"}


@dataclass(frozen=True)
class CacheShape:
    size: int
    ways: int
    line: int


@dataclass(frozen=True)
class Host:
    name: str
    cpu: int  # the one that is described and measured, since a computer's cores may differ
    page_size: int
    ram: int
    huge: str
    caches: dict[str, CacheShape]

    @property
    def line(self) -> int:
        return self.caches["l1d"].line

    @property
    def data_caches(self) -> dict[str, CacheShape]:
        return {name: self.caches[name] for name in ("l1d", "l2", "l3") if name in self.caches}


def cannot(message: str) -> InputError:
    return InputError(Place("emu calibrate"), message)


def describe_host() -> Host:
    if sys.platform != "linux":
        raise cannot(
            "calibration needs Linux; run it on Linux on the same computer, or take a bundled "
            "machine from `emu list configs`"
        )
    cpu, page_size = min(os.sched_getaffinity(0)), os.sysconf("SC_PAGE_SIZE")
    model = _find(r"model name\s*: (.+)", Path("/proc/cpuinfo")) or platform.machine()
    huge = _find(r"\[(\w+)\]", SYSTEM / "kernel/mm/transparent_hugepage/enabled") or "never"
    return Host(model, cpu, page_size, os.sysconf("SC_PHYS_PAGES") * page_size, huge, _caches(cpu))


def _caches(cpu: int) -> dict[str, CacheShape]:
    caches, folder = {}, SYSTEM / f"devices/system/cpu/cpu{cpu}/cache"
    for index in sorted(folder.glob("index*")):
        name = _NAMES.get(_find(r"(\d+)", index / "level") + _find(r"(\w+)", index / "type"))
        kibibytes, ways, line = (
            int(_find(r"(\d+)", index / file) or 0)
            for file in ("size", "ways_of_associativity", "coherency_line_size")
        )
        if name and kibibytes and ways and line:
            caches[name] = CacheShape(kibibytes * 1024 // (ways * line) * ways * line, ways, line)
    if not {"l1i", "l1d", "l2"} <= caches.keys():
        raise cannot(
            f"{folder} does not give the size, ways and line of the first two levels of cache; "
            "take a bundled machine from `emu list configs`, and set its `caches` yourself"
        )
    return caches


def _find(pattern: str, path: Path) -> str:
    match = re.search(pattern, path.read_text()) if path.exists() else None
    return match[1] if match else ""
