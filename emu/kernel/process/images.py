"""What the kernel needs to know to create a process or a thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from emu.config.heap import HeapConfig
from emu.kernel.sched.thread import Body
from emu.vm.presets import PresetPage


@dataclass
class ThreadImage:
    name: str  # process/thread
    priority: str | int
    stack_size: int
    heap: HeapConfig
    shares: str | None  # the thread whose heap it uses, in place of its own
    start: int | None  # cycles after its process starts; None until something spawns it
    make_body: Callable[[Any], Body]  # given the new UserThread
    critical: str  # as the thread key; or `last_main`, for each replica of a main thread
    tickets: int | None = None


class GuestFile(NamedTuple):
    size: int
    cached: bool
    fill: int


@dataclass
class ProcessImage:
    name: str
    priority: str
    start: int | None
    layout: str  # symbian, flat or mapped
    code_size: int
    data_size: int
    globals: dict[str, int]  # their first values, in the order that they lie in the data chunk
    semaphores: dict[str, int]  # the scenario's own, with their first counts
    mutexes: list[str]
    presets: dict[int, PresetPage] = field(default_factory=dict)  # by page
    tlb: list[int] = field(default_factory=list)  # those of them that the TLBs start with
    files: dict[str, GuestFile] = field(default_factory=dict)  # the scenario's
    forked_from: str = ""  # the process, of those declared, that it is a copy of
    threads: list[ThreadImage] = field(default_factory=list)  # the first is the main thread
