"""When each thread had a core, and its turnaround, response and waiting times."""

from statistics import fmean

from emu.base.events import Record, Subscription
from emu.kernel.catalog import THREAD_TIMES
from emu.runs import api

_KINDS = ["sched.switch", "thread.create", "thread.exit"]


def gantt(run: api.Run = "latest") -> Record:
    """`{"cycles", "threads", "average"}`. Each thread has its `arrival`, `completion` and times,
    and `runs`: each `{"start", "end", "core"}`. The kernel's threads have only their runs.

    Null threads are left out, and so is whatever took no time.
    """
    history = api.history_of(run)
    history.insist_on(_KINDS)
    assert history.summary is not None
    total = history.summary["metrics"]["cycles.total"]
    switches = _Switches()
    history.feed(Subscription(switches.take, _KINDS))
    for core in list(switches.running):
        switches.leave(core, total)
    threads: dict[str, Record] = {}
    for name, thread in history.summary["threads"].items():
        metrics, runs = thread["metrics"], switches.runs.get(name, [])
        if name in switches.created and "turnaround" in metrics:
            end = switches.exits.get(name) if thread["exit"]["type"] != "pending" else None
            arrival = (total if end is None else end) - metrics["turnaround"]
            times = {each: metrics[each] for each in THREAD_TIMES}
            threads[name] = {"arrival": arrival, "completion": end, **times, "runs": runs}
        elif runs and not name.startswith("kernel/null"):
            threads[name] = {"runs": runs}
    timed = [thread for thread in threads.values() if "arrival" in thread]
    average = {each: fmean(thread[each] for thread in timed) for each in THREAD_TIMES if timed}
    return {"cycles": total, "threads": threads, "average": average}


class _Switches:
    def __init__(self) -> None:
        self.running: dict[int, tuple[str, int]] = {}  # by core: which thread, and since when
        self.runs: dict[str, list[Record]] = {}
        self.created: set[str] = set()
        self.exits: dict[str, int] = {}

    def take(self, event: Record) -> None:
        core, cycle = event.get("core", 0), event["cycle"]
        if event["event"] == "thread.create":
            self.created.add(event["name"])
        elif event["event"] == "thread.exit":
            self.exits[event["thread"]] = cycle
        else:
            if core in self.running:
                self.leave(core, cycle)
            self.running[core] = event["to"], cycle

    def leave(self, core: int, end: int) -> None:
        name, start = self.running.pop(core)
        runs = self.runs.setdefault(name, [])
        if runs and (runs[-1]["end"], runs[-1]["core"]) == (start, core):
            runs[-1]["end"] = end
        elif end > start:
            runs.append({"start": start, "end": end, "core": core})
