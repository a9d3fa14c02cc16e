"""Give `opt`, `sjf` and `srtf` their future, from a rehearsal of the run."""

from typing import Any

from emu.base.document import as_map
from emu.base.errors import InputError, Place
from emu.base.events import EventLog
from emu.config.layers import Settings
from emu.config.schema import Config
from emu.kernel.kernel import Kernel
from emu.kernel.process.images import ProcessImage
from emu.kernel.schedulers.round_robin import RoundRobin


def check_foreseeable(settings: Settings, images: list[ProcessImage]) -> None:
    """Refuse what is known to depend on timing. The policy itself notices anything else."""
    if not _needs_future(settings.config):
        return
    threads = [thread.name for image in images for thread in image.threads]
    if len(threads) > 1:
        why = f"the order of the accesses of {threads[0]} and {threads[1]} depends on timing"
        fix = "use one thread"
    elif settings.config.limits.time is not None:
        why, fix = "which accesses come before limits.time depends on timing", "set that to none"
    else:
        return
    raise InputError(
        as_map(as_map(settings.node["paging"])["policy"])["name"].place,
        f"policy opt must know the future, but {why}, which the policy itself changes; "
        f"{fix}, or choose another paging.policy, such as lru",
    )


def foresee(kernel: Kernel, images: list[ProcessImage], scenario: Place) -> None:
    config = kernel.config
    if kernel.scheduler.policy.needs_bursts and not _needs_future(config):  # opt has one thread
        kernel.scheduler.policy.burst_ends = _rehearse_bursts(kernel, images)
    if not _needs_future(config):
        return
    roomy = config.replaced(paging=config.paging.replaced(swap=None))
    rehearsal = Kernel(roomy, EventLog([], config.cpu.cores), kernel.seed)
    policy: Any = kernel.vm.replacement.policy
    recorder = policy.recorder(rehearsal.vm.replacement.residents)
    rehearsal.vm.replacement.adopt(recorder)
    rehearsal.run(images)
    policy.learn_from(recorder, scenario)


def _rehearse_bursts(kernel: Kernel, images: list[ProcessImage]) -> dict[str, list[int]]:
    """Under round robin, where no thread can starve another."""
    config = kernel.config
    fair = config.kernel.scheduler._replace(kind=RoundRobin, options={})
    config = config.replaced(kernel=config.kernel.replaced(scheduler=fair))
    rehearsal = Kernel(config, EventLog([], config.cpu.cores), kernel.seed)
    ends: dict[str, list[int]] = {}
    rehearsal.scheduler.burst_ends = ends
    rehearsal.run(images)
    return ends


def _needs_future(config: Config) -> bool:
    return hasattr(config.paging.policy.kind, "learn_from")
