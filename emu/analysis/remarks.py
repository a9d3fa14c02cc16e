"""What a reader of a comparison would ask: why a tie, and was it the same work?"""

from fnmatch import fnmatchcase
from typing import Any

from emu.base import yaml_reader
from emu.base.document import as_map, to_plain
from emu.base.errors import InputError
from emu.base.units import format_time
from emu.runs.plan import Plan
from emu.runs.result import Result
from emu.runs.storing import file_hash
from emu.scenario.expect import MEMORY_ERRORS
from emu.vm.catalog import CACHES

# Settings that can matter only once some metric is above zero: keys, that metric, and the words.
_UNUSED = [
    ("paging.policy*", "paging.evictions", "no page was evicted, so the policy had no effect"),
    ("paging.frames", "paging.evictions", "no page was evicted: every run had frames to spare"),
    ("memory.ram", "paging.evictions", "no page was evicted: every run had RAM to spare"),
    ("paging.fault_cycles", "paging.faults", "no page faulted, so a fault's cost had no effect"),
    ("paging.read_time", "paging.page_ins", "no page was read, so the read time had no effect"),
    ("paging.write_time", "paging.writebacks", "no page was written, so that time had no effect"),
    ("paging.bandwidth", "cycles.io_wait", "nothing waited for swap, so its speed had no effect"),
    ("heap.*", "heap.allocs", "nothing was allocated, so the heap's settings had no effect"),
    ("heap.collector*", "gc.collections", "nothing was collected, so the collector had no effect"),
    ("mmu.itlb*", "itlb.lookups", "nothing was fetched, so the fetch TLB had no effect"),
    ("mmu.flush_cycles", "tlb.flushes", "no TLB was flushed, so a flush's cost had no effect"),
    ("mmu.shootdown*", "tlb.shootdowns", "there was no shootdown, so its cost had no effect"),
    *(
        (f"caches.{name}.*", f"{name}.lookups", f"no access reached {name}, so it had no effect")
        for name in CACHES
    ),
    ("mmu.*", "accesses", "there was no access, so the MMU's settings had no effect"),
]
# Settings that act through a count, which came out the same.
_EQUAL = [
    ("mmu.tlb.*", "tlb.misses", "the TLB missed equally often ({n:,} times)"),
    ("mmu.itlb.*", "itlb.misses", "the fetch TLB missed equally often ({n:,} times)"),
    ("mmu.l2_tlb.*", "l2_tlb.misses", "the second-level TLB missed equally often ({n:,} times)"),
    *(
        (f"caches.{name}.*", f"{name}.misses", name + " missed equally often ({n:,} times)")
        for name in CACHES
    ),
    ("mmu.asids", "tlb.flushes", "the TLB was flushed equally often ({n:,} times)"),
    ("paging.policy*", "paging.faults", "pages faulted equally often ({n:,} times)"),
    ("paging.frames", "paging.faults", "pages faulted equally often ({n:,} times)"),
    ("kernel.timeslice", "sched.switches", "threads switched equally often ({n:,} times)"),
    ("heap.allocator*", "heap.search_steps", "searches visited as many cells ({n:,})"),
]
_NOT_WORK = ("description", "config", "expect", "cases", "params")


def on_ties(results: dict[str, Result], config: dict[str, list[Any]]) -> list[str]:
    """A sentence for each group of runs with equal cycles. `config` has the keys that differ."""
    names, runs = list(results), list(results.values())
    by_cycles: dict[float, list[int]] = {}
    for index, run in enumerate(runs):
        by_cycles.setdefault(run.metrics["cycles.total"], []).append(index)
    sentences = []
    for tied in (group for group in by_cycles.values() if len(group) > 1):
        keys = [key for key, row in config.items() if len({str(row[i]) for i in tied}) > 1]
        reasons = _reasons(keys, [runs[i] for i in tied])
        sentences.append(f"{_listed([names[i] for i in tied])} tie: {'; '.join(reasons)}")
    return sentences


def _reasons(keys: list[str], runs: list[Result]) -> list[str]:
    if all(run.end == "limit" for run in runs):
        return ["each was cut short by a limit"]
    if not keys:
        return ["their settings are the same"]
    reasons = {key: _reason(key, runs) for key in keys}
    sentences = list(dict.fromkeys(filter(None, reasons.values())))
    if rest := [key for key, reason in reasons.items() if not reason]:
        same = all(run.metrics == runs[0].metrics for run in runs)
        sentences.append(f"{_listed(rest)} changed {'no metric' if same else 'only other metrics'}")
    return sentences


def _reason(key: str, runs: list[Result]) -> str:
    for rules in (_UNUSED, _EQUAL):
        for glob, metric, sentence in rules:
            n, *others = {run.metrics.get(metric) for run in runs}
            holds = not others and n is not None and (n == 0 or rules is _EQUAL)
            if holds and fnmatchcase(key, glob):
                return sentence.format(n=n)
    return ""


def on_clocks(results: dict[str, Result]) -> list[str]:
    times = [
        f"{name} {format_time(int(run.metrics['cycles.total']), run.config['cpu']['clock'])}"
        for name, run in results.items()
    ]
    return [f"The clocks differ, so judge speed by time and not by cycles: {', '.join(times)}"]


def on_nominal(results: dict[str, Result]) -> list[str]:
    names = [name for name, run in results.items() if run.summary.get("nominal")]
    whose = "" if len(names) == len(results) else f" of {_listed(names)}"
    return [f"The cycles{whose} are nominal: a trace on flat costs does not predict time"]


def on_workloads(results: dict[str, Result], params: dict[str, list[Any]]) -> list[str]:
    """A sentence for each way in which the runs did not do the same work."""
    runs = list(results.values())
    differences: dict[str, list[Any]] = {
        "traces": [_traces(run) for run in runs],
        "scenarios": [_work(run) for run in runs],
        "seeds": [run.summary["seed"] for run in runs],
    }
    found = [what for what, row in differences.items() if row.count(row[0]) < len(row)]
    if "traces" in found and "scenarios" in found and all(differences["traces"]):
        found.remove("scenarios")  # a scenario names its trace
    if params and "scenarios" not in found:
        found.append(f"params ({', '.join(params)})")
    sentences = [f"the workloads differ: the runs have different {_listed(found)}"] * bool(found)
    endings = [_ending(run) for run in runs]
    if endings.count(endings[0]) < len(runs):
        sentences.append("the runs ended differently, so they did not all do the same work")
    return sentences


def _ending(run: Result) -> object:
    stops = [each for each in run.summary["problems"] if each["kind"] not in MEMORY_ERRORS]
    return run.end, [(each["kind"], each["thread"]) for each in stops]


def _traces(run: Result) -> list[str]:
    if isinstance(run.source, Plan):
        return [file_hash(path) if path.is_file() else "" for path in run.source.traces]
    return [trace["sha256"] for trace in run.source.manifest["traces"]]


def _work(run: Result) -> object:
    """What a scenario does, whatever its layout, comments, config and expectations."""
    workload = run.history.workload
    try:
        document = as_map(yaml_reader.load(workload.data, workload.label))
    except InputError:
        return workload.data
    return {str(key): to_plain(node) for key, node in document.items() if key not in _NOT_WORK}


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
