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
from emu.base.events import Record, Subscription
from emu.base.scalars import Choice, Real

FINDING_KINDS = (
    "leak",
    "use_after_free",
    "double_free",
    "mismatched_delete",
    "dangling_stack_pointer",
    "lost_object",
    "out_of_memory",
    "deadlock",
    "killed_at_exit",
)
KEYS = ("end", "output", "metrics", "threads", "findings", "events")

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
    def __init__(self, node: Map, constants: Constants, threads: dict[str, list[str]]) -> None:
        check_keys(node, KEYS)
        self.constants = constants
        self.checks: list[_Check] = []
        self.end: str | None = None
        self.named_exits: set[str] = set()  # threads whose failure, if any, is no surprise
        self.finding_kinds: list[str] = []
        self.events: list[Map] = []
        if "end" in node:
            self.end = Choice("completed", "deadlock", "limit").parse(node["end"], constants)
            self.checks.append(_Check("end", node["end"].place, self.end, lambda s: s["end"]))
        if "output" in node:
            lines = [self._filled(as_text(line)) for line in as_list(node["output"])]
            self.checks.append(_Check("output", node["output"].place, lines, lambda s: s["output"]))
        if "metrics" in node:
            self._metrics(as_map(node["metrics"]), catalog.metrics(), "", lambda s: s["metrics"])
        for name, keys in as_map(node.get("threads", text("", node.place))).named():
            for thread in _threads_named(name, threads):
                self._thread(thread, as_map(keys))
        if "findings" in node:
            self._findings(node["findings"])
        if "events" in node:
            self.events = [_event_pattern(item) for item in as_list(node["events"])]

    def judge(self, summary: Summary, matcher: "EventMatcher") -> list[Record]:
        verdicts = []
        for check in self.checks:
            actual = check.actual(summary)
            ok = actual == check.expected if check.holds is None else check.holds(actual)
            verdicts.append(_verdict(check.what, check.place, check.expected, actual, ok))
        if self.events:
            n = matcher.n_matched
            pattern = self.events[min(n, len(self.events) - 1)]
            wanted = {str(name): str(value) for name, value in pattern.items()}
            ok = n == len(self.events)
            actual = wanted if ok else f"no such event after the first {n} matched"
            verdicts.append(_verdict("events", pattern.place, wanted, actual, ok))
        return verdicts

    def _filled(self, line: Text) -> str:
        """Fill in each `{...}` that is made of params. Any other is plain text."""

        def fill(match: re.Match[str]) -> str:
            if not any(word in self.constants.params for word in re.findall(r"\w+", match[1])):
                return match[0]
            inner = text(match[1].strip(), line.at(match.start(1)))
            return self.constants.text_param(inner) or str(self.constants.number(inner, ""))

        return re.sub(r"\{([^{}]*)\}", fill, line)

    def _metrics(
        self, node: Map, known: Collection[str], prefix: str, table: Callable[[Summary], Any]
    ) -> None:
        check_keys(node, known, "metric")
        for name, value in node.items():
            if isinstance(value, Map):
                check_keys(value, ["min", "max"])
                bounds = {str(key): self._amount(bound)[0] for key, bound in value.items()}
                expected: object = bounds
                low, high = bounds.get("min", -float("inf")), bounds.get("max", float("inf"))
            else:
                amount, slack = self._amount(value)
                expected, low, high = amount, amount - slack, amount + slack

            def actual(summary: Summary, name: str = name) -> Any:
                return table(summary).get(name)

            def holds(n: float | None, low: float = low, high: float = high) -> bool:
                return n is not None and low <= n <= high

            self.checks.append(_Check(prefix + name, value.place, expected, actual, holds))

    def _amount(self, node: Node) -> tuple[float, float]:
        """A number, and how far off a match may be: a decimal stands for what rounds to it."""
        written = self.constants.substitute(as_text(node))
        if decimal := re.fullmatch(r"-?\d+(?:\.(\d+)%?|%)", written):
            digits = len(decimal[1] or "") + 2 * written.endswith("%")
            return Real().convert(written, self.constants), 0.5 * 10**-digits
        return self.constants.number(written, ""), 0

    def _thread(self, thread: str, node: Map) -> None:
        check_keys(node, ["type", "reason", "category", "metrics", "exit"])

        def part(summary: Summary, name: str) -> Any:
            return summary["threads"].get(thread, {}).get(name, {})

        for name, value in node.items():
            if name == "metrics":
                self._metrics(as_map(value), COUNTERS, thread + " ", lambda s: part(s, "metrics"))
                continue
            if name == "exit":  # as the summary has it
                self._thread(thread, as_map(value))
                continue
            expected: object = str(self.constants.substitute(as_text(value)))
            if name == "type":
                expected = Choice("kill", "terminate", "panic", "pending").parse(
                    value, self.constants
                )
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


class EventMatcher:
    """Watches a run for the expected events in order, whatever the log keeps."""

    def __init__(self, expectations: Expectations) -> None:
        self.patterns = expectations.events
        self.constants = expectations.constants
        self.n_matched = 0

    def subscriptions(self) -> list[Subscription]:
        globs = [str(pattern.get("event", "*")) for pattern in self.patterns]
        return [Subscription(self._see, globs)] if globs else []

    def _see(self, record: Record) -> None:
        if self.n_matched < len(self.patterns):
            fields = self.patterns[self.n_matched].items()
            if all(name in record and self._same(as_text(v), record[name]) for name, v in fields):
                self.n_matched += 1

    def _same(self, written: Text, actual: object) -> bool:
        if isinstance(actual, str) and re.fullmatch("0x[0-9a-f]+", actual):
            actual = int(actual, 16)
        if isinstance(actual, int) or actual is None:
            try:
                return self.constants.number(written, "") == (actual or 0)
            except InputError:
                return False
        wanted = self.constants.substitute(written)
        return str(actual) == wanted or fnmatchcase(str(actual), wanted)


def _event_pattern(item: Node) -> Map:
    pattern = mapping({"event": item}, item.place) if isinstance(item, Text) else as_map(item)
    for value in pattern.values():
        as_text(value)
    kind = as_text(pattern.get("event", text("*", item.place)))
    if not any(fnmatchcase(known, kind) for known in catalog.events()):
        raise InputError(kind.place, unknown("event", kind, catalog.events()))
    return pattern


def _threads_named(name: Text, threads: dict[str, list[str]]) -> list[str]:
    """A thread, its replicas, or all that a pattern such as `app/*` matches."""
    if name in threads:
        return threads[name]
    matches = [each for key in threads if fnmatchcase(key, name) for each in threads[key]]
    if not matches:
        raise InputError(name.place, unknown("thread", name, threads))
    return list(dict.fromkeys(matches))


def _verdict(what: str, place: Place, expected: object, actual: object, ok: bool) -> Record:
    return {"what": str(what), "line": place.line, "ok": ok, "expected": expected, "actual": actual}
