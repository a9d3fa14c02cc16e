"""The `events` of `expect`: patterns that must be matched in order, among other events."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from emu.base import catalog
from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_map, as_text, mapping, text
from emu.base.errors import InputError, unknown
from emu.base.events import Record, Subscription
from emu.scenario.expected_values import Range, range_of, with_params

if TYPE_CHECKING:
    from emu.scenario.expect import Expectations

_HEX = re.compile("0x[0-9a-f]+")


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


class EventMatcher:
    """Watches one run for the patterns, whatever the log keeps."""

    def __init__(self, expectations: "Expectations") -> None:
        self.patterns = expectations.events
        self.n_matched = 0
        self.matched_seq = 0
        # Since then, the first event of the awaited kind that differs in the fewest fields.
        self.nearest: Record = {}
        self.differing: list[str] = []

    def subscriptions(self) -> list[Subscription]:
        globs = [pattern.kind for pattern in self.patterns]
        return [Subscription(self._see, globs)] if globs else []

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
