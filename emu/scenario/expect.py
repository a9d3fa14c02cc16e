"""A scenario's `expect`: read it before the run, and judge the run by it after."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from emu.base import catalog
from emu.base.clock import COUNTERS
from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_list, as_map, as_text, check_keys, mapping, text
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record
from emu.base.scalars import Choice
from emu.kernel.catalog import THREAD_TIMES
from emu.kernel.process.exits import EXIT_TYPES
from emu.scenario.expected_events import EventMatcher, EventPattern, EventSequence
from emu.scenario.expected_values import range_of, with_params

# The findings that fail a run, unless `expect` names them.
MEMORY_ERRORS = (
    "use_after_free",
    "double_free",
    "mismatched_delete",
    "dangling_stack_pointer",
    "lost_object",
)
FINDING_KINDS = ("leak", *MEMORY_ERRORS, "out_of_memory", "deadlock", "killed_at_exit")
ENDS = ("completed", "deadlock", "limit")
EXPECT_KEYS = {
    "end": "How the run ends: `completed`, `deadlock` or `limit`.",
    "output": "Every line that is printed, in order.",
    "metrics": "For each metric that you name, its value, or a range as `{min, max}`.",
    "threads": "For each thread that you name, its exit `type`, `reason` and `category`, "
    "and its own "
    "`metrics`.",
    "findings": "The kinds of finding, such as `leak`, that the run must make. It may "
    "make no others.",
    "events": "Events that must occur in this order. Write each as its kind, or as some "
    "of its fields.",
    "sequences": "A list of `{event, field, values}`. That field of every such event, in "
    "order, must "
    "give exactly `values`.",
}

Summary = dict[str, Any]


class _Check(NamedTuple):
    what: str
    place: Place
    expected: object
    actual: Callable[[Summary], Any]
    holds: Callable[[Any], bool] | None = None  # by default, that the two are equal


def overlay(below: Map, above: Map) -> Map:
    """A case's `expect` over the scenario's. Metrics and threads are replaced one by one."""
    merged = mapping(below | above, above.place)
    for name in ("metrics", "threads"):
        if name in below and name in above:
            merged[name] = mapping(as_map(below[name]) | as_map(above[name]), above[name].place)
    return merged


class Expectations:
    """Holds nothing of any one run, so it can judge many."""

    def __init__(self, node: Map, constants: Constants, threads: dict[str, list[str]]) -> None:
        check_keys(node, EXPECT_KEYS)
        self.constants = constants
        self.checks: list[_Check] = []
        self.end: str | None = None
        self.named_exits: set[str] = set()  # threads whose failure, if any, is no surprise
        self.finding_kinds: list[str] = []
        self.events: list[EventPattern] = []
        if "end" in node:
            self.end = Choice(*ENDS).parse(node["end"], constants)
            self.checks.append(_Check("end", node["end"].place, self.end, lambda s: s["end"]))
        if "output" in node:
            lines = [with_params(as_text(line), constants) for line in as_list(node["output"])]
            self.checks.append(_Check("output", node["output"].place, lines, lambda s: s["output"]))
        if "metrics" in node:
            self._metrics(as_map(node["metrics"]), catalog.metrics(), "", lambda s: s["metrics"])
        for name, keys in as_map(node.get("threads", text("", node.place))).named():
            for thread in _threads_named(name, threads):
                self._thread(thread, as_map(keys))
        if "findings" in node:
            self._findings(node["findings"])
        if "events" in node:
            self.events = [EventPattern(item, constants) for item in as_list(node["events"])]
        sequences = as_list(node.get("sequences", text("", node.place)))
        self.sequences = [EventSequence(as_map(item), constants) for item in sequences]

    def matcher(self) -> EventMatcher:
        """For one run to feed, and then to give to `judge`."""
        return EventMatcher(self.events, self.sequences)

    def names_finding(self, kind: str) -> bool:
        return kind in self.finding_kinds or any(each.names_finding(kind) for each in self.events)

    def memory_errors(self, findings: list[Record]) -> list[Record]:
        """The first memory error of each kind, as the summary's `problems` list it."""
        firsts: dict[str, Record] = {}
        for finding in findings:
            if finding["kind"] in MEMORY_ERRORS:
                firsts.setdefault(finding["kind"], finding)
        return [
            {key: finding[key] for key in ("kind", "thread", "line", "message")}
            | {"expected": self.names_finding(kind)}
            for kind, finding in firsts.items()
        ]

    def judge(self, summary: Summary, matcher: EventMatcher) -> list[Record]:
        verdicts = []
        for check in self.checks:
            actual = check.actual(summary)
            ok = actual == check.expected if check.holds is None else check.holds(actual)
            verdicts.append(_verdict(check.what, check.place, check.expected, actual, ok))
        if self.events:
            awaited = matcher.awaited()
            last = awaited or self.events[-1]
            actual = matcher.why_not() if awaited else last.written
            verdicts.append(_verdict("events", last.place, last.written, actual, not awaited))
        for each, seen in matcher.seen.items():
            what, values = f"{each.field} of each {each.pattern.kind}", each.values
            expected = [value.written for value in values]
            verdicts.append(_verdict(what, each.place, expected, seen, each.holds(seen)))
        return verdicts

    def _metrics(
        self, node: Map, known: Collection[str], prefix: str, table: Callable[[Summary], Any]
    ) -> None:
        check_keys(node, known, "metric")
        for name, value in node.items():
            for bound in value.values() if isinstance(value, Map) else [value]:
                self.constants.insist_on_number(as_text(bound))
            wanted = range_of(value, self.constants)

            def actual(summary: Summary, name: str = name) -> Any:
                return table(summary).get(name)

            self.checks.append(
                _Check(prefix + name, value.place, wanted.written, actual, wanted.holds)
            )

    def _thread(self, thread: str, node: Map) -> None:
        check_keys(node, ["type", "reason", "category", "metrics", "exit"])

        def part(summary: Summary, name: str) -> Any:
            return summary["threads"].get(thread, {}).get(name, {})

        for name, value in node.items():
            if name == "metrics":
                known = [*COUNTERS, *THREAD_TIMES]
                self._metrics(as_map(value), known, thread + " ", lambda s: part(s, "metrics"))
                continue
            if name == "exit":  # as the summary has it
                self._thread(thread, as_map(value))
                continue
            expected: object = str(self.constants.substitute(as_text(value)))
            if name == "type":
                expected = Choice(*EXIT_TYPES).parse(value, self.constants)
            elif name == "reason":
                expected = self.constants.number(as_text(value))

            def actual(summary: Summary, name: str = name) -> Any:
                return part(summary, "exit").get(name)

            if name != "reason" or expected != 0:
                self.named_exits.add(thread)
            self.checks.append(_Check(f"{thread} {name}", value.place, expected, actual))

    def _findings(self, node: Node) -> None:
        """The kinds found must be just these. A kind written several times is found that often."""
        kinds = sorted(Choice(*FINDING_KINDS).parse(item, self.constants) for item in as_list(node))
        self.finding_kinds = kinds

        def actual(summary: Summary) -> list[str]:
            found = Counter(finding["kind"] for finding in summary["findings"])
            return sorted(
                k for k, n in found.items() for _ in range(n if kinds.count(k) > 1 else 1)
            )

        self.checks.append(_Check("findings", node.place, kinds, actual))


def _threads_named(name: Text, threads: dict[str, list[str]]) -> list[str]:
    """A thread, its replicas, or all that a pattern such as `app/*` matches."""
    if name in threads:
        return threads[name]
    if re.sub(r"(\.\d+)+/", "/", name, count=1) in threads:  # of a process that `fork` will make
        return [str(name)]
    matches = [each for key in threads if fnmatchcase(key, name) for each in threads[key]]
    if not matches:
        raise InputError(name.place, unknown("thread", name, threads))
    return list(dict.fromkeys(matches))


def _verdict(what: str, place: Place, expected: object, actual: object, ok: bool) -> Record:
    return {"what": str(what), "line": place.line, "ok": ok, "expected": expected, "actual": actual}
