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
        Frequency(1, 10**12), "400MHz", "Cycles a second. Times written with a unit go through it."
    )
    cores: int = key(Integer(1, 64), 1, "Each has its own TLBs and null thread.")
    quantum: int = key(
        Cycles(1),
        1,
        "Several cores take turns of this many cycles. 1 is exact. More is quicker, "
        "but a core may then see what another does up to that much later.",
    )
    width: float = key(
        Real(0.1, 64),
        1,
        "Instructions issued in a cycle. On flat costs, instructions take no time.",
    )
    window: int = key(
        Integer(1, 1 << 16),
        1,
        "How many instructions can be in flight. With 1, the core waits for each access.",
    )
    outstanding_misses: int = key(
        Integer(1, 1024), 1, "How many of the accesses in the window can be misses."
    )
    outstanding_walks: int | None = key(
        OrWord("any", Integer(1, 1024)),
        "any",
        "How many of those misses can be walking page tables.",
    )
    mispredict_cycles: int = key(
        Cycles(),
        0,
        "From a wrongly predicted branch to the next instruction. With 0, none is predicted.",
    )
    float_cycles: int = key(
        Cycles(),
        4,
        "The latency of a floating-point or vector instruction, in a recording's chains.",
    )
    prefetch_across_pages: bool = key(
        Flag(), False, "Whether a cache's prefetcher can go on into another page, if that is valid."
    )
    step_cycles: int = key(
        Cycles(), 1, "The cost of any step, so that a spin loop takes time and is preempted."
    )
    active_power: float = key(Power(), "250mW", "What each core draws while it works.")
    idle_power: float = key(Power(), "5mW", "What it draws while it idles, or waits for swap.")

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
        "Frames for processes. Page tables and the kernel heap are counted apart.",
    )
    access_cycles: int = key(
        Cycles(),
        10,
        "Main memory's latency: for each line that misses, or with no caches, each page.",
    )
    line_cycles: int = key(
        Cycles(), 0, "Its bandwidth: the least time between two lines going in or out."
    )
    snoop_cycles: int = key(
        Cycles(), 40, "For an access that takes a line from another core's cache."
    )
    placement: str = key(
        Choice("ordered", "random"),
        "ordered",
        "Which free frame a page gets. A system that has run a while is `random`.",
    )
    copy_bytes_per_cycle: int = key(Size(1), 4, "The rate of bulk copies and fills.")


class Limits(Section):
    time: Duration | None = key(
        OrWord("none", Time(1)), "none", "End the run at this simulated time."
    )
    steps: int | None = key(
        OrWord("none", Integer(1)),
        DEFAULT_STEPS,
        "End the run after this many steps. A `touch`, `churn` or `replay` is one step. "
        "Raising it raises the other bounds on an endless loop.",
    )
