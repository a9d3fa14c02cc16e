"""The `cpu`, `memory` and `limits` sections."""

import re

from emu.base.constants import Constants
from emu.base.document import Map, Text
from emu.base.errors import InputError
from emu.base.scalars import Choice, Cycles, Flag, Integer, OrWord, Real, Scalar, Size, Time
from emu.base.section import Section, key
from emu.base.units import FREQUENCY, Duration

DEFAULT_STEPS = 10**8


class Frequency(Integer):
    dimension = FREQUENCY


class Power(Scalar[float]):
    """In milliwatts, unless it is written with `W` or `uW`."""

    def convert(self, text: Text, constants: Constants) -> float:
        match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([mu]?w)?", text.lower())
        if match is None:
            raise InputError(text.place, f"expected a power such as 250mW or 1.5W, not '{text}'")
        return float(match[1] + {"w": "e3", "uw": "e-3"}.get(match[2], ""))

    def written(self, value: float) -> object:
        return f"{value:.9f}".rstrip("0").rstrip(".") + "mW"

    def json_schema(self) -> dict[str, object]:
        return {"type": ["number", "string"]}


class Cpu(Section):
    clock: int = key(
        Frequency(1, 10**12),
        "400MHz",
        "Cycles in a second. It turns a time such as `5ms` into cycles.",
    )
    cores: int = key(Integer(1, 64), 1, "How many cores there are. Each has its own TLBs.")
    quantum: int = key(
        Cycles(1),
        1,
        "With several cores, how many cycles one may run ahead of the others. 1 is exact. A "
        "larger number runs sooner, but a core may see another's write up to that many cycles "
        "late.",
    )
    width: float = key(
        Real(0.1, 64),
        1,
        "How many instructions a core can start in one cycle. If this and `window` are 1 and "
        "there are no caches, instructions take no time.",
    )
    window: int = key(
        Integer(1, 1 << 16),
        1,
        "How many instructions a core can have started and not finished. With 1, it waits for "
        "each access to end before it goes on.",
    )
    outstanding_misses: int = key(
        Integer(1, 1024),
        1,
        "How many misses a core can wait for at once. It needs a `window` above 1.",
    )
    outstanding_walks: int | None = key(
        OrWord("any", Integer(1, 1024)),
        "any",
        "How many of those misses can be page-table walks.",
    )
    mispredict_cycles: int = key(
        Cycles(),
        0,
        "The cycles lost to each wrongly predicted branch. With 0, branches are not predicted.",
    )
    float_cycles: int = key(
        Cycles(),
        4,
        "In a recording, the cycles before the result of a floating-point or vector instruction "
        "can be used.",
    )
    forward_cycles: int = key(
        Cycles(),
        4,
        "In a recording, the cycles before a whole number that is written to memory can be read "
        "back.",
    )
    float_forward_cycles: int = key(
        Cycles(), 6, "The same, for a floating-point number or a vector."
    )
    partial_forward_cycles: int = key(
        Cycles(), 15, "The same, for a read that needs some bytes of the latest write, and others."
    )
    atomic_cycles: int = key(
        Cycles(),
        18,
        "In a recording, the cycles of an atomic instruction, such as the one that takes a lock.",
    )
    prefetch_across_pages: bool = key(
        Flag(),
        False,
        "Whether a cache's prefetcher can run on into the next page, if that page is mapped.",
    )
    step_cycles: int = key(
        Cycles(),
        1,
        "The cycles that every step costs. Because of it, even an empty loop takes time.",
    )
    active_power: float = key(Power(), "250mW", "The power that each core draws while it works.")
    idle_power: float = key(
        Power(), "5mW", "The power that a core draws while it is idle, or waits for swap."
    )

    def check(self, node: Map) -> None:
        idle = {"outstanding_misses": 1, "outstanding_walks": None, "mispredict_cycles": 0}
        for name, default in idle.items():
            if getattr(self, name) != default and self.window == 1:
                raise InputError(
                    node.where(name, "window"),
                    f"cpu.{name} has no effect on a core that waits for each access; "
                    f"raise cpu.window, or set {name} to {'any' if default is None else default}",
                )


class Memory(Section):
    ram: int = key(
        Size(16),
        "128MiB",
        "The RAM that holds processes' pages. Page tables and the kernel's heap are extra.",
    )
    access_cycles: int = key(
        Cycles(),
        10,
        "The cycles that main memory takes to answer a cache miss. With no caches, an access "
        "pays this for each page that it touches.",
    )
    line_cycles: int = key(
        Cycles(),
        0,
        "Main memory's bandwidth, as the fewest cycles between two cache lines going in or out.",
    )
    snoop_cycles: int = key(Cycles(), 40, "The cycles to take a line from another core's cache.")
    placement: str = key(
        Choice("ordered", "random"),
        "ordered",
        "Which free frame a page gets. On a real system that has run for a while, it is `random`.",
    )
    copy_bytes_per_cycle: int = key(
        Size(1), 4, "How many bytes are copied or filled in a cycle, as when a new page is cleared."
    )


class Limits(Section):
    time: Duration | None = key(
        OrWord("none", Time(1)), "none", "Ends the run at this simulated time."
    )
    steps: int | None = key(
        OrWord("none", Integer(1)),
        DEFAULT_STEPS,
        "Ends the run after this many steps, in case of an endless loop. A `touch`, `churn` or "
        "`replay` is one step. Raising it also raises emu's other limits on endless loops.",
    )
