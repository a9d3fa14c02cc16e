"""The rows of the event table: as much of the sample as fits, with its causes."""

from itertools import zip_longest
from typing import Any

from emu.analysis import search
from emu.base.events import Record
from emu.report import page
from emu.report.panels.sample import MOST_CAUSES, Sample, priority
from emu.runs.history import History

_HEADER = ("seq", "cycle", "event", "thread", "line", "cause")

Chain = list[Record]  # an event, its cause, the cause of that, and so on


def event_table(sample: Sample, history: History, room: int) -> dict[str, Any]:
    """Rows that take at most `room` bytes as JSON, and each kind's count in the whole run.

    A row is the fields of _HEADER, and then the others as one text.
    """
    chains = _in_turn(sample)
    _fetch_causes(chains, history, [kind for kind in sample.kinds if kind != "access"])
    rows: dict[int, list[Any]] = {}
    for chain in chains:
        new = {event["seq"]: row(event) for event in chain if event["seq"] not in rows}
        if (room := room - len(page.script_data(list(new.values())).encode())) < 0:
            break
        rows |= new
    return {
        "rows": [rows[seq] for seq in sorted(rows)],
        "totals": {kind: stratum.count for kind, stratum in sorted(sample.kinds.items())},
    }


def row(event: Record) -> list[Any]:
    shown = [(key, value) for key, value in event.items() if key not in _HEADER]
    fields = " ".join(f"{key}={_field(value)}" for key, value in shown if value is not None)
    return [*map(event.get, _HEADER), page.clip(fields, 400)]


def _field(value: object) -> object:
    if isinstance(value, dict):
        return "+".join(f"{key}:{inner}" for key, inner in value.items())
    return str(value).lower() if isinstance(value, bool) else value


def _in_turn(sample: Sample) -> list[Chain]:
    """What the page links to, and then an event of each kind in turn, by priority.

    Wherever this list is cut, each kind is a random sample, and the rare kinds are whole.
    """
    kinds = [
        sorted(stratum.chains, key=lambda chain: priority(chain[0]["seq"]))
        for stratum in sample.kinds.values()
    ]
    turns = [chain for turn in zip_longest(*kinds) for chain in turn if chain]
    return [*sample.pinned, *(chain for *_, chain in sample.slowest), *turns]


def _fetch_causes(chains: list[Chain], history: History, kinds: list[str]) -> None:
    """Extend each chain. If any lacks even its first cause, go through the run again for it."""
    known = {event["seq"]: event for chain in chains for event in chain}
    _extend(chains, known)
    cut_short = [chain for chain in chains if len(chain) <= MOST_CAUSES and "cause" in chain[-1]]
    if not any(len(chain) == 1 for chain in cut_short):
        return
    known |= search.numbered(history, (chain[-1]["cause"] for chain in cut_short), kinds)
    _extend(cut_short, known)


def _extend(chains: list[Chain], known: dict[int, Record]) -> None:
    for chain in chains:
        chain += search.chain(chain[-1], known, 1 + MOST_CAUSES - len(chain))
