"""Run a plan, and sum up what happened."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from emu.base import catalog
from emu.base.blame import blaming
from emu.base.errors import Place
from emu.base.events import EventLog, Record, Subscription
from emu.base.host import seldom_collecting
from emu.kernel.kernel import Kernel
from emu.runs.caveats import caveats
from emu.runs.oracle import foresee
from emu.runs.plan import Plan
from emu.runtime.replay import Replays
from emu.runtime.shared import RunState
from emu.runtime.warmup import Warmup
from emu.scenario.expect import Summary
from emu.userlib.idle_leaks import check_idle_servers

FORMAT = 1


class Machine:
    """One run. Whatever needs to reach into the kernel does so before calling `run`."""

    def __init__(self, plan: Plan, subscriptions: Sequence[Subscription] = ()) -> None:
        self.plan = plan
        self.subscriptions = subscriptions
        self.summary: Summary = {}  # once it has finished
        self.matcher = plan.expectations.matcher()
        self.log = EventLog([*subscriptions, *self.matcher.subscriptions()], plan.config.cpu.cores)
        self.log.left_out = plan.left_out
        with blaming(plan.plugins.foreign):
            self.kernel = Kernel(plan.config, self.log, plan.request.seed)

    def run(self) -> Summary:
        self.start()
        return self.finish()

    def start(self) -> None:
        """Boot the kernel. No time passes until `advance` or `finish`."""
        plan, kernel = self.plan, self.kernel
        with self._running():
            foresee(kernel, plan.images, Place(plan.request.workload.label))
            self.log.thread = None
            self.log.emit("run.start", {"scenario": plan.name, "seed": plan.request.seed})
            kernel.boot(plan.images)

    def advance(self) -> bool:
        """Run to the end, or to a pause asked of `kernel.simulation`. True for a pause."""
        with self._running():
            return self.kernel.simulation.advance()

    @seldom_collecting()
    def finish(self) -> Summary:
        plan, kernel = self.plan, self.kernel
        with self._running():
            kernel.finish()
            if kernel.end == "completed":
                check_idle_servers(kernel)
        self.log.emit("run.end", {"end": kernel.end, "why": kernel.why})
        warmup = kernel.attached(Warmup)
        summary: Summary = {
            "format": FORMAT,
            "ok": True,
            "end": kernel.end,
            "why": kernel.why,
            "scenario": plan.name,
            "case": plan.request.case,
            "seed": plan.request.seed,
            "metrics": dict.fromkeys(catalog.metrics(), 0) | warmup.since(kernel.metrics()),
            "processes": self._processes(),
            "threads": self._threads(),
            "heaps": kernel.heaps.per_heap(),
            "traces": kernel.attached(Replays).readings(),
            "output": kernel.attached(RunState).output,
            "escapes": kernel.attached(RunState).escapes,
            "findings": self.log.findings,
            "problems": self._problems(),
        }
        metrics = summary["metrics"]
        metrics["time.nanoseconds"] = int(metrics["cycles.total"]) * 10**9 // plan.config.cpu.clock
        summary |= caveats(plan.config, summary["traces"], metrics)
        summary["expectations"] = plan.expectations.judge(summary, self.matcher)
        summary["log"] = {
            "events": self.log.seq,
            "capped": sorted(kind for each in self.subscriptions for kind in each.capped),
        }
        summary["ok"] = all(each["expected"] for each in summary["problems"]) and all(
            each["ok"] for each in summary["expectations"]
        )
        self.summary = summary
        return summary

    @contextmanager
    def _running(self) -> Iterator[None]:
        """A run that the host stops is often in an endless loop, so tell the user where."""
        try:
            with seldom_collecting(), blaming(self.plan.plugins.foreign), warnings.catch_warnings():
                # mypyc's `yield from` calls it so, and under `-W error` that would end the run.
                warnings.filterwarnings("ignore", r"the \(type, exc, tb\) signature of throw")
                yield
        except (KeyboardInterrupt, MemoryError) as error:
            if self.log.line:
                error.add_note(f"{self.log.thread} was at line {self.log.line}")
            raise

    def _counters(self) -> dict[str, dict[str, float]]:
        since = self.kernel.attached(Warmup).since
        return {name: since(each, name) for name, each in self.kernel.thread_metrics().items()}

    def _processes(self) -> dict[str, Record]:
        """The sums over each one's threads, in order of creation."""
        counters, sums = self._counters(), defaultdict[str, Counter[str]](Counter)
        for user in self.kernel.lifecycle.threads.values():
            sums[user.process.name].update(counters[user.name])
        return {name: {"metrics": dict(metrics)} for name, metrics in sums.items()}

    def _threads(self) -> dict[str, Record]:
        lifecycle = self.kernel.lifecycle
        counters = self._counters()
        threads: dict[str, Record] = {}
        for image in lifecycle.thread_images.values():
            exit_status, user = (
                lifecycle.exit_statuses[image.name],
                lifecycle.threads.get(image.name),
            )
            threads[image.name] = {
                "exit": (user.exit if user else exit_status.exit).record(),
                "started": user is not None,
                "metrics": counters.get(image.name, {}),
            }
        for thread in self.kernel.own_threads.values():
            threads[thread.name] = {
                "exit": {"type": "pending", "reason": 0, "category": ""},
                "started": True,
                "metrics": counters[thread.name],
            }
        for thread in self.kernel.threads():
            threads[thread.name]["metrics"] |= thread.times(self.kernel.total_cycles)
        return threads

    def _problems(self) -> list[Record]:
        """Each panic, deadlock, limit or kind of memory error, and whether `expect` names it."""
        kernel, expectations = self.kernel, self.plan.expectations
        problems: list[Record] = []
        for thread, line, exit in kernel.lifecycle.failures:
            panicked = exit.type == "panic"
            problems.append(
                {
                    "kind": "panic" if panicked else "not_started",
                    "thread": thread,
                    "line": line or None,
                    "message": f"{exit.category} {exit.reason}: " * panicked + exit.cause,
                    "expected": thread in expectations.named_exits,
                }
            )
        if kernel.end != "completed":
            expected = expectations.end == kernel.end or (
                kernel.end == "deadlock" and "deadlock" in expectations.finding_kinds
            )
            problem = {"kind": kernel.end, "thread": None, "line": None, "message": kernel.why}
            problems.append(problem | {"expected": expected})
        return problems + expectations.memory_errors(self.log.findings)
