"""The parts that plug-ins add, each with a method `describe_state`."""

import json
from collections.abc import Iterator
from typing import Any

from emu.base.blame import blame
from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.runs.state.variables import collectors_of
from emu.runs.state.window import Window


def plugins(kernel: Kernel, window: Window) -> Record:
    """By the config key that chose each, and where there may be several, by what it serves."""
    describing = [each for each in _in_use(kernel) if hasattr(each[1], "describe_state")]
    return {"plugins": {name: _own(each) for name, each in window.cut("plugins", describing)}}


def _own(plugin: Any) -> object:
    """A copy, since the plug-in will go on to change what it gave."""
    state = plugin.describe_state()
    try:
        return json.loads(json.dumps(state, allow_nan=False))
    except (TypeError, ValueError) as error:
        advice = f"must return only dicts, lists, text and numbers ({error})"
        owner = next(kind for kind in type(plugin).__mro__ if "describe_state" in vars(kind))
        raise blame(owner, "describe_state", advice) from None


def _in_use(kernel: Kernel) -> Iterator[tuple[str, object]]:
    vm = kernel.vm
    yield "paging.policy", vm.replacement.policy
    yield "kernel.scheduler", kernel.scheduler.policy
    yield "kernel.memory_model", kernel.model
    for core, (tlbs, mmu) in enumerate(zip(vm.tlbs.cores, vm.mmus, strict=True)):
        whose = f" of core {core}" * (len(vm.mmus) > 1)
        for name, tlb in tlbs.items():
            yield f"mmu.{name}.policy{whose}", tlb.policy
            yield f"mmu.{name}.prefetch{whose}", tlb.prefetcher
        for name, cache in mmu.translator.port.caches.levels.items():
            yield f"caches.{name}.policy{whose}", cache.sets.policy
            yield f"caches.{name}.prefetch{whose}", cache.prefetcher
    for process in kernel.lifecycle.processes.values():
        for each in process.heaps:
            yield f"heap.allocator of {each.heap.name}", each.heap.allocator
        for collector in collectors_of(process):
            yield f"heap.collector of {collector.name}", collector
