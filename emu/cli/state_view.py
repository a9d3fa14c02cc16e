"""A machine's state, as tables in the terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from emu.base.events import Record
from emu.base.units import counted, format_size
from emu.cli.event_view import fields
from emu.cli.terminal import console, printable, styled
from emu.runs.history import History

Drawing = Iterator[RenderableType]
Cells = dict[str, object]  # a row, by the titles of its columns

_NUMBERS = {"set", "way", "frame", "R", "D", "valid", "length", "asked", "line", "refs", "priority"}
_COLOURS = {"white": "○ white", "grey": "◐ grey", "black": "● black"}
_STYLES = {"running": "green", "ready": "yellow", "free": "green", "freed": "red"}
_PLAIN_REGIONS = ("anonymous memory", "flat memory")
_BAR = 64  # columns
_MARK = "▸"


def show_state(state: Record, history: History, asked: bool) -> None:
    """A part that holds nothing is left out, unless it was `asked` for."""
    terminal = console()
    for line in _heading(state, history):
        terminal.print(line)
    view = _View(state, history.config["mmu"]["page_size"])
    for key, draw, nothing in (
        ("tlb", view.tlbs, "The TLBs are empty."),
        ("pages", view.pages, "No page has a page-table entry."),
        ("frames", view.frames, "No frame holds a page."),
        ("caches", view.caches, "No cache holds a line."),
        ("heap", view.heaps, "There is no heap."),
        ("objects", view.objects, "There are no objects."),
        ("threads", view.threads, "There are no threads."),
        ("plugins", view.plugins, "No plug-in has a method `describe_state`."),
    ):
        if state.get(key):
            terminal.print(*draw(), sep="\n", crop=False)
        elif asked and key in state:
            terminal.print(f"\n{nothing}")
    if omitted := state["omitted"]:
        counts = ", ".join(f"{name} {n:,}" for name, n in omitted.items())
        terminal.print(f"\nRows left out: {counts}. Use --rows or --near to see them.", style="dim")


def _heading(state: Record, history: History) -> Drawing:
    event, lines = state["event"], history.source_lines()
    when = "Just after event" if event else "As the run ends, after event"
    yield styled((f"{when} {state['seq']}, at cycle {state['cycle']:,}", "bold"))
    if event:
        who = f"{event['thread']}: " if event["thread"] else ""
        yield styled(f"  {who}", (event["event"], "cyan"), f" {fields(event)}")
        if 0 < (event["line"] or 0) <= len(lines):
            yield styled((f"  line {event['line']}: ", "dim"), lines[event["line"] - 1].strip())


class _View:
    """Rows that the event is about are marked."""

    def __init__(self, state: Record, page_size: int) -> None:
        self.state = state
        self.page_size = page_size
        self.event: Record = state["event"] or {}
        self.process = self.event.get("process") or (self.event.get("thread") or "").split("/")[0]

    def tlbs(self) -> Drawing:
        for level, rows in self._levels("tlb", "tlb_levels"):
            yield _title(*_level(level, len(rows), self.state["tlb_levels"]))
            yield _table(
                self._page_mark(row)
                | {key: row[key] for key in ("set", "way", "tag", "process", "page", "frame")}
                | {"rights": row["protection"], " ": self._traits(row)}
                for row in rows
            )

    def pages(self) -> Drawing:
        for process in dict.fromkeys(row["process"] for row in self.state["pages"]):
            yield _title(f"Page table of {process}", "R is referenced, and D is dirty")
            yield _table(
                self._page_mark(row)
                | {"page": row["page"], "valid": row["valid"], "frame": row["frame"]}
                | {"R": row["referenced"], "D": row["dirty"], "rights": row["protection"]}
                | {"region": None if row["region"] in _PLAIN_REGIONS else row["region"]}
                | {" ": self._traits(row)}
                for row in self.state["pages"]
                if row["process"] == process
            )

    def frames(self) -> Drawing:
        policy, rows = self.state["policy"], self.state["frames"]
        hands = policy["hands"] if policy else {}
        about = "none can be evicted, since there is no paging.policy"
        if policy:
            about = f"{policy['name']}, {counted(policy['capacity'], 'frame')}; {policy['order']}"
        yield _title("Frames", about)
        yield _table(
            self._page_mark(row)
            | {key: row[key] for key in ("frame", "process", "page")}
            | {"R": row["referenced"], "D": row["dirty"]}
            | row["counters"]
            | {" ": " ".join(f"← {name}" for name, at in hands.items() if at == row["frame"])}
            | {"  ": "never evicted" * (bool(policy) and not row["pageable"])}
            for row in rows
        )

    def caches(self) -> Drawing:
        for level, rows in self._levels("caches", "cache_levels"):
            name, about = _level(level, len(rows), self.state["cache_levels"])
            yield _title(name, f"{about}; {level['line']}-byte lines")
            kind = "address" if level["index"] == "virtual" else "physical"
            yield _table(
                _mark(_within(self.event.get(kind), row["address"], level["line"]))
                | {"set": row["set"], "tag": row["tag"]}
                | {f"{level['index']} address": row["address"], "D": row["dirty"]}
                for row in rows
            )

    def heaps(self) -> Drawing:
        for heap in self.state["heap"]:
            sizes = f"{format_size(heap['used'])} in use, {format_size(heap['free'])} free"
            about = f"damaged: {heap['damage']}" if heap["damage"] else sizes
            yield _title(f"Heap {heap['name']}", f"{heap['allocator']}; {about}")
            if any(not cell["free"] for cell in heap["cells"]):
                yield _bar(heap["cells"])
            if heap["cells"]:
                yield _table(map(self._cell, heap["cells"]))
            for name, cells in heap["free_lists"].items():
                chain = " → ".join(f"{cell['address']} ({cell['length']:,})" for cell in cells)
                yield _indented(styled((f"List {name}: ", "green"), chain or "empty"))

    def _cell(self, cell: Record) -> Cells:
        return _mark(_within(self.event.get("address"), cell["address"], cell["length"])) | {
            "cell": cell["address"],
            "length": cell["length"],
            "state": "free" if cell["free"] else "in use",
            "payload": cell.get("payload"),
            "asked": cell.get("request"),
            "class": cell.get("class"),
            "line": cell.get("line"),
            "held by": ", ".join(cell.get("variables", [])),
        }

    def objects(self) -> Drawing:
        running = [each["heap"] for each in self.state["collectors"] if each["collecting"]]
        for process in dict.fromkeys(row["process"] for row in self.state["objects"]):
            rows = [row for row in self.state["objects"] if row["process"] == process]
            names = {row["address"]: row["name"] or row["address"] for row in rows}
            collecting = any(heap.startswith(f"{process}/") for heap in running)
            yield _title(f"Objects of {process}", "a collection is under way" * collecting)
            yield _table(self._object(row, names) for row in rows)
            for row in rows:
                for invariant, line in row["broken"].items():
                    broke = (
                        f"Line {line} broke the {invariant} invariant for {names[row['address']]}."
                    )
                    yield _indented(styled((broke, "red")))

    def _object(self, row: Record, names: dict[str, str]) -> Cells:
        edges = (f"{field} → {names.get(to, to)}" for field, to in row["edges"].items())
        return _mark(row["address"] == self.event.get("address")) | {
            "name": ", ".join(row["variables"]) or row["name"],
            "class": row["class"],
            "address": row["address"],
            "colour": _COLOURS.get(row["colour"]),
            "refs": row["references"],
            "edges": ", ".join(edges),
            "state": "freed" if row["freed"] else None if row["reachable"] else "garbage",
        }

    def threads(self) -> Drawing:
        threads = self.state["threads"]
        several = any(row["core"] for row in threads)
        yield _title("Threads", "")
        yield _table(
            _mark(row["name"] == self.event.get("thread"))
            | {"thread": row["name"], "state": row["state"]}
            | {"core": row["core"] if several else None, "priority": row["priority"]}
            | {"line": row["line"], "in": " > ".join(row["calls"])}
            | {"since cycle": row["since"], "waits for": row["waits_for"]}
            for row in threads
        )
        yield _indented(
            styled(("Ready queue: ", "bold"), ", ".join(self.state["ready"]) or "empty")
        )
        for row in threads:
            if values := ", ".join(f"{name} = {n}" for name, n in row["variables"].items()):
                yield _indented(styled((f"Variables of {row['name']}: ", "bold"), values))
        for row in threads:
            if row["cleanup"]:
                yield _title(f"Cleanup stack of {row['name']}", "top first")
                keys = ("item", "name", "value", "line")
                yield _table({key: each.get(key) for key in keys} for each in row["cleanup"][::-1])

    def plugins(self) -> Drawing:
        for name, own in self.state["plugins"].items():
            yield _title(name, "")
            if isinstance(own, list) and own and all(isinstance(row, dict) for row in own):
                yield _table(own)
            elif isinstance(own, dict):
                yield from (_indented(styled(f"{key}: ", _text(own[key]))) for key in own)
            else:
                yield _indented(styled(_text(own)))

    def _levels(self, key: str, levels: str) -> Iterator[tuple[Record, list[Record]]]:
        for level in self.state[levels]:
            which = level["core"], level["level"]
            if rows := [row for row in self.state[key] if (row["core"], row["level"]) == which]:
                yield level, rows

    def _page_mark(self, row: Record) -> Cells:
        if row["page"] is None or row["process"] != self.process:
            return _mark(False)
        start, size = hex(int(row["page"], 16) * self.page_size), row.get("size", self.page_size)
        return _mark(_within(self.event.get("address"), start, size))

    def _traits(self, row: Record) -> str:
        traits = [
            row["where"] if row.get("where", "in memory") != "in memory" else "",
            format_size(row["size"]) if row["size"] > self.page_size else "",
            "copy on write" if row.get("copy_on_write") else "",
            "global" if row.get("global") else "",
        ]
        return ", ".join(filter(None, traits))


def _level(level: Record, n_rows: int, levels: list[Record]) -> tuple[str, str]:
    several = level["core"] is not None and any(each["core"] for each in levels)
    shape = f"{counted(level['sets'], 'set')} of {counted(level['ways'], 'way')}"
    name = level["level"].upper().replace("_", " ") + f" of core {level['core']}" * several
    return name, shape + ", each oldest first" * (
        level["oldest_first"] and min(level["ways"], n_rows) > 1
    )


def _within(address: str | None, start: str, length: int) -> bool:
    return address is not None and 0 <= int(address, 16) - int(start, 16) < length


def _mark(marked: bool) -> Cells:
    return {"": _MARK * marked}


def _title(name: str, about: str) -> Text:
    return Text("\n") + styled((name, "bold"), (f"  {about}" * bool(about), "dim"))


def _indented(drawing: RenderableType) -> Padding:
    return Padding(drawing, (0, 0, 0, 3), expand=False)


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,d}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _table(rows: Iterable[Cells]) -> RenderableType:
    """A column in which every cell is empty is left out, but for the marks'. No word is broken."""
    listed = [_mark(False) | row for row in rows]
    titles = list(dict.fromkeys(title for row in listed for title in row))
    titles.sort(key=str.isspace)
    titles = [each for each in titles if not each or any(_cell(row.get(each)) for row in listed)]
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="dim")
    for title in titles:
        numeric = title in _NUMBERS or all(isinstance(row.get(title) or 0, int) for row in listed)
        words = (word for row in listed for word in _cell(row.get(title)).split(" "))
        table.add_column(
            printable(title),
            justify="right" if numeric else "left",
            min_width=max(len(title), *(word.cell_len for word in words), 1),
        )
    for row in listed:
        table.add_row(*(_cell(row.get(each)) for each in titles), style="bold" * bool(row.get("")))
    return table


def _cell(value: object) -> Text:
    text = _text(value)
    return styled((text, _STYLES.get(text, "")))


def _bar(cells: Sequence[Record]) -> Padding:
    """The cells listed, to scale. Each has at least one column."""
    total, bar = sum(cell["length"] for cell in cells), Text()
    for number, cell in enumerate(cells):
        glyph, style = ("░", "green") if cell["free"] else ("█▓"[number % 2], "blue")
        bar.append(glyph * max(1, _BAR * cell["length"] // total), style)
    return _indented(bar)
