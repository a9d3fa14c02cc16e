"""The `cpu`, `memory` and `limits` sections."""

import re
from typing import Annotated

from emu.base.constants import Constants
from emu.base.document import Text
from emu.base.errors import InputError
from emu.base.scalars import Cycles, Integer, OrWord, Scalar, Size, Time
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
    clock: Annotated[int, Frequency(1, 10**12)] = key(
        "400MHz", "Cycles a second. Times written with a unit go through it."
    )
    cores: Annotated[int, Integer(1, 64)] = key(1, "Each has its own TLBs and null thread.")
    quantum: Annotated[int, Cycles(1)] = key(
        1,
        "Several cores take turns of this many cycles. 1 is exact. More is quicker, "
        "but a core may then see what another does up to that much later.",
    )
    step_cycles: Annotated[int, Cycles()] = key(
        1, "The cost of any step, so that a spin loop takes time and is preempted."
    )
    active_power: Annotated[float, Power()] = key("250mW", "What each core draws while it works.")
    idle_power: Annotated[float, Power()] = key(
        "5mW", "What it draws while it idles, or waits for swap."
    )


class Memory(Section):
    ram: Annotated[int, Size(16)] = key(
        "128MiB", "Frames for processes. Page tables and the kernel heap are counted apart."
    )
    access_cycles: Annotated[int, Cycles()] = key(10, "For each page that an access touches.")
    copy_bytes_per_cycle: Annotated[int, Size(1)] = key(4, "The rate of bulk copies and fills.")


class Limits(Section):
    time: Annotated[Duration | None, OrWord("none", Time(1))] = key(
        "none", "End the run at this simulated time."
    )
    steps: Annotated[int | None, OrWord("none", Integer(1))] = key(
        DEFAULT_STEPS,
        "End the run after this many steps. A `touch`, `churn` or `replay` is one step. "
        "Raising it raises the other bounds on an endless loop.",
    )
