"""Heaps with no kernel beneath them."""

from emu.base.document import to_node
from emu.base.events import EventLog
from emu.base.plugins import modules_in
from emu.base.section import NOWHERE, Context
from emu.config.heap import HeapConfig
from emu.heap.arena import Arena, round_up
from emu.heap.heap import Heap
from emu.vm.content import Content

ALLOCATORS = modules_in("emu.heap.allocators")


def make_heap(**keys):
    config = HeapConfig.read(to_node(keys, NOWHERE), Context())
    arena = Arena(Content(0), 0, 0x400000, round_up(config.max, 4096), 4096, lambda size: True)
    arena.resize(config.min)
    return Heap("test", arena, config, EventLog([]))
