"""What `expect` asks of events: patterns in order among others, and exact sequences."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial

from emu.base import catalog
from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_list, as_map, as_text, check_keys, mapping, text
from emu.base.errors import InputError, unknown
from emu.base.events import Record, Subscription
from emu.scenario.expected_values import Range, range_of, with_params

_HEX = re.compile("0x[0-9a-f]+")
_MOST_EXTRA = 100


class _Field:
    """What one field must be. Its event's value decides whether it is read as a number or text."""

    def __init__(self, node: Node, constants: Constants) -> None:
        self.range: Range | None = None
        self.inner: dict[str, _Field] = {}  # of a field such as `parts`
        self.text: str | None = None
        self.written: object
        if isinstance(node, Map) and node.keys() - {"min", "max"}:
            self.inner = {str(key): _Field(value, constants) for key, value in node.items()}
            self.written = {key: field.written for key, field in self.inner.items()}
        elif isinstance(node, Map):
            self.range = range_of(node, constants)
            self.written = self.range.written
        else:
            self.written = self.text = with_params(constants.substitute(as_text(node)), constants)
            with suppress(InputError):
                self.range = range_of(node, constants)

    def matches(self, actual: object) -> bool:
        if self.inner:
            return isinstance(actual, dict) and not _differing(self.inner, actual)
        number = int(actual, 16) if isinstance(actual, str) and _HEX.fullmatch(actual) else actual
        if self.range and self.range.holds(0 if number is None else number):
            return True
        glob = self.text
        return glob is not None and (str(actual) == glob or fnmatchcase(str(actual), glob))


def _differing(fields: dict[str, _Field], record: Record) -> list[str]:
    return [n for n, field in fields.items() if n not in record or not field.matches(record[n])]


class EventPattern:
    """An event's kind, or some of its fields."""

    def __init__(self, item: Node, constants: Constants) -> None:
        node = mapping({"event": item}, item.place) if isinstance(item, Text) else as_map(item)
        kind = constants.word(as_text(node.get("event", text("*", item.place))))
        if not any(fnmatchcase(known, kind) for known in catalog.events()):
            raise InputError(kind.place, unknown("event", kind, catalog.events()))
        self.kind = str(kind)
        self.place = node.place
        self.fields = {str(name): _Field(value, constants) for name, value in node.items()}
        if "event" in node:
            self.fields["event"] = _Field(kind, Constants())
        self.written = {name: field.written for name, field in self.fields.items()}

    def names_finding(self, kind: str) -> bool:
        return self.kind == "finding" and self.written.get("kind") == kind


class EventSequence:
    """The values that one field takes in all the events that fit a pattern, and no others."""

    KEYS = ("event", "field", "values")

    def __init__(self, node: Map, constants: Constants) -> None:
        check_keys(node, self.KEYS)
        if node.keys() != set(self.KEYS):
            example = "{event: page.evict, field: page, values: [7, 1, 2]}"
            raise InputError(node.place, f"a sequence needs all three keys, as in {example}")
        self.place = node.place
        self.pattern = EventPattern(node["event"], constants)
        self.field = str(as_text(node["field"]))
        self.values = [_Field(item, constants) for item in _items(node["values"], constants)]

    def holds(self, actual: list[object]) -> bool:
        pairs = zip(self.values, actual, strict=False)
        return len(actual) == len(self.values) and all(want.matches(got) for want, got in pairs)


def _items(node: Node, constants: Constants) -> list[Node]:
    """A list, or text such as a param's `7 1 2`."""
    if not isinstance(node, Text):
        return as_list(node)
    written = constants.substitute(node)
    return [text(each[0], written.at(each.start())) for each in re.finditer(r"[^\s,]+", written)]


class EventMatcher:
    """Watches one run for the patterns and sequences, whatever the log keeps."""

    def __init__(self, patterns: list[EventPattern], sequences: list[EventSequence]) -> None:
        self.patterns = patterns
        self.seen: dict[EventSequence, list[object]] = {each: [] for each in sequences}
        self.n_matched = 0
        self.matched_seq = 0
        # Since then, the first event of the awaited kind that differs in the fewest fields.
        self.nearest: Record = {}
        self.differing: list[str] = []

    def subscriptions(self) -> list[Subscription]:
        globs = [pattern.kind for pattern in self.patterns]
        in_order = [Subscription(self._see, globs)] if globs else []
        exact = [Subscription(partial(self._add, each), [each.pattern.kind]) for each in self.seen]
        return in_order + exact

    def awaited(self) -> EventPattern | None:
        return self.patterns[self.n_matched] if self.n_matched < len(self.patterns) else None

    def why_not(self) -> str:
        """What came in place of the awaited event."""
        since = f" after the last match, event {self.matched_seq}" if self.n_matched else ""
        if not self.nearest:
            return f"there is none of that kind{since}"
        has = " and ".join(
            f"{name} {self.nearest[name]}" if name in self.nearest else f"no field `{name}`"
            for name in self.differing
        )
        return f"there is none{since}; the nearest, event {self.nearest['seq']}, has {has}"

    def _add(self, sequence: EventSequence, record: Record) -> None:
        """A few values too many are enough to show that the sequence is wrong."""
        seen = self.seen[sequence]
        has_room = len(seen) < len(sequence.values) + _MOST_EXTRA
        if has_room and not _differing(sequence.pattern.fields, record):
            seen.append(record.get(sequence.field, f"no field `{sequence.field}`"))

    def _see(self, record: Record) -> None:
        pattern = self.awaited()
        if pattern is None or not fnmatchcase(record["event"], pattern.kind):
            return
        differing = _differing(pattern.fields, record)
        if not differing:
            self.n_matched += 1
            self.matched_seq, self.nearest = record["seq"], {}
        elif not self.nearest or len(differing) < len(self.differing):
            self.nearest, self.differing = record, differing
