"""What `explain` found, laid out for reading."""

from collections.abc import Iterator

from rich.text import Text

from emu.analysis.search import chain
from emu.base import catalog
from emu.base.clock import PARTS
from emu.base.events import Record
from emu.base.units import counted, format_size, format_time
from emu.cli.event_view import fields
from emu.cli.narration import narrate
from emu.cli.table import pieces
from emu.cli.terminal import console, show_lines, styled
from emu.runs.history import History
from emu.vm.catalog import CACHES

_MOST_FINDINGS = 20
_SHOWN_AT_EACH_END = 20
_LONGEST_SOURCE = 90
_ORDER = ["tlb", "walk", "fault", "kernel", "io_wait", "memory"]
# An access's other events belong to its fault.
_PART_OF = {"page.writeback": "io_wait", "page.in": "io_wait", "tlb.shootdown": "kernel"}
_PART_OF |= {f"{cache}.invalidate": "memory" for cache in CACHES}
_PURPOSES = {"access": "", "walk": "the table entry at ", "prefetch": "a prefetch of "}
_MOST_LOOKUPS = 12
_LINE_ROLES = {"holder": "its holder allocated", "stored": "last stored"}
_LOSS_ROLES = {"thread_end": "its thread ended", "with_holder": "lost with that"}
_CHAINS = {"allocated_line": "call_chain", "freed_line": "freed_chain", "used_line": "used_chain"}
_ENTRIES = {
    "unknown": "",
    "valid": " is valid",
    "invalid": " is invalid, so the walk stops",
    "refused": " does not allow this access",
    "not read": " is not read",
    "cached": " is in the walk cache",
}


def show_explanation(document: Record, history: History) -> None:
    view = _Explanation(history)
    blocks: list[Iterator[Text]] = []
    if "findings" in document and (document["findings"] or "accesses" not in document):
        blocks += view.findings(document["findings"])
    if "histories" in document:
        blocks += view.address(document)
    blocks += map(view.access, document.get("accesses", ()))
    if "event" in document:
        blocks.append(view.event(document))
    blocks = blocks or [_say("No access was found.")]
    show_lines([line for block in blocks for line in (Text(), *block)][1:])


def _say(sentence: str) -> Iterator[Text]:
    yield styled(sentence)


def _who(record: Record) -> str:
    line = f"line {record['line']}" if record.get("line") else ""
    return ", ".join(filter(None, (record.get("thread"), line)))


class _Explanation:
    def __init__(self, history: History) -> None:
        self.config = history.config
        self.nominal = (history.summary or {}).get("nominal", False)
        self.source = history.source_lines()

    def quoted(self, number: int | None) -> str:
        if not number or number > len(self.source):
            return ""
        text = self.source[number - 1].strip()
        return text if len(text) <= _LONGEST_SOURCE else text[: _LONGEST_SOURCE - 3] + "..."

    def heading(self, event: Record, title: str) -> Iterator[Text]:
        yield styled((f"#{event['seq']}  ", "dim"), (title, "bold"))
        who = f" in {_who(event)}" if event["thread"] else ""
        source = self.quoted(event["line"])
        yield styled(f"  at cycle {event['cycle']:,}{who}", (source and f":  {source}", "cyan"))

    def causes(self, causes: list[Record], indent: int) -> Iterator[Text]:
        for cause in causes:
            yield styled(" " * indent, ("because ", "yellow"), narrate(cause))
            margin = " " * (indent + 2)
            where = f"{cause['event']} #{cause['seq']} at cycle {cause['cycle']:,} in {_who(cause)}"
            yield styled(margin, (where, "dim"))
            if source := self.quoted(cause["line"]):
                yield styled(margin, (source, "cyan"))

    def event(self, document: Record) -> Iterator[Text]:
        event = document["event"]
        yield from self.heading(event, f"{event['event']}: {narrate(event)}")
        if narrate(event) != fields(event):
            yield styled("  " + fields(event))
        yield styled(("  " + catalog.events().get(event["event"], ""), "dim"))
        yield from self.causes(document["causes"], 2)
        for effect in document["effects"]:
            number = f"  ({effect['event']} #{effect['seq']})"
            yield styled(("  leads to ", "yellow"), narrate(effect), (number, "dim"))

    def access(self, told: Record) -> Iterator[Text]:
        event, parts = told["event"], told["parts"]
        took = counted(told["cycles"], "nominal cycle" if self.nominal else "cycle")
        if not self.nominal:
            took += f" ({format_time(told['cycles'], self.config['cpu']['clock'])})"
        yield from self.heading(event, f"{narrate(event)} took {took}")
        if told["function"] not in (None, event["thread"]):
            code = ", at ".join(filter(None, (told["function"], told["source"])))
            yield styled("  made by ", (code, "cyan"))
        yield Text()
        yield from _address_fields(told["fields"])
        yield Text()
        width = len(f"{max(told['cycles'], told.get('latency', 0)):,}")
        indent = 13 + width
        for part in dict.fromkeys([*_ORDER, *PARTS]):
            lines = list(self.part(part, told, indent)) or [Text(" " * indent)] * (part in parts)
            if lines:
                figure = styled((f"  {part:<9}", "bold"), f"{parts.get(part, 0):>{width},}  ")
                yield from (figure + lines[0][indent:], *lines[1:])
        total = (f"  {'total':<9}{told['cycles']:>{width},}", "bold")
        if "latency" not in told:
            yield styled(total)
            return
        yield styled(total, "  the stall: how long it held up the core")
        hidden = told["latency"] - told["cycles"]
        overlap = f"; the core overlapped {hidden:,} of them with other work" * (hidden > 0)
        latency = f"  {'latency':<9}{told['latency']:>{width},}"
        yield styled((latency, "bold"), f"  cycles until {told['served_by']} answered{overlap}")

    def part(self, part: str, told: Record, indent: int) -> Iterator[Text]:
        known = {event["seq"]: event for event in told["causes"]}
        margin = " " * indent
        own = [known[seq] for seq in told["own_events"] if not known[seq]["event"].endswith("miss")]
        for page in told["pages"]:
            if part == "tlb":
                yield from self.lookups(page, known, indent)
            elif part == "walk":
                yield from (styled(margin, _level(level)) for level in page["walk"])
        if part == "walk":
            yield from self.caches(told, ["walk"], known, indent)
        elif part == "memory":
            yield styled(margin, _destination(told["event"]))
            yield from self.caches(told, ["access", "prefetch"], known, indent)
        for event in own:
            if _PART_OF.get(event["event"], "fault") == part:
                label = "victim: " * (event["event"] == "page.evict")
                yield styled(margin, label, narrate(event), (f"  #{event['seq']}", "dim"))
                if event["event"].endswith("fault"):
                    yield from self.causes(chain(event, known, 2), indent + 2)
        if part == "io_wait" and part in told["parts"]:
            yield from _rest_of_wait(told["event"], own, margin)

    def caches(
        self, told: Record, purposes: list[str], known: dict[int, Record], indent: int
    ) -> Iterator[Text]:
        margin = " " * indent
        lookups = [each for each in told.get("caches", ()) if each["for"] in purposes]
        misses = [each for each in lookups if not each["hit"]]
        for each in misses[:_MOST_LOOKUPS]:
            miss = known[each["miss"]]
            verdict = (f"{each.get('class', '')} miss".lstrip(), "yellow")
            what = _PURPOSES[each["for"]] + each["physical"]
            place = f" in {each['cache']}: {what}, set {each['set']}, tag {each['tag']}"
            yield styled(margin, verdict, place, (f"  #{miss['seq']}", "dim"))
            yield from self.causes(chain(miss, known, 1), indent + 2)
        if len(misses) > _MOST_LOOKUPS:
            yield styled(margin, f"... and {len(misses) - _MOST_LOOKUPS:,} more, with --json")
        if "access" in purposes and told.get("served_by") in CACHES:
            yield styled(margin, ("hit", "green"), f" in {told['served_by']}")
        elif "access" in purposes and "served_by" in told:
            yield styled(margin, "served by main memory")

    def lookups(self, page: Record, known: dict[int, Record], indent: int) -> Iterator[Text]:
        for lookup in page["lookups"]:
            verdict = ("hit", "green") if lookup["hit"] else ("miss", "yellow")
            place = f"set {lookup['set']} of {lookup['sets']}, tag {lookup['tag']}"
            yield styled(
                " " * indent, verdict, f" in {lookup['tlb']}: page {page['page']}, {place}"
            )
            if lookup["hit"]:
                continue
            miss = known[lookup["miss"]]
            if "cause" not in miss:
                yield styled(
                    " " * (indent + 2),
                    ("because ", "yellow"),
                    "it has not been in this TLB since it was mapped",
                )
            elif miss["cause"] != known.get(page["fault"], {}).get("cause"):  # told with the fault
                yield from self.causes(chain(miss, known, 1), indent + 2)

    def timeline(self, events: list[Record]) -> Iterator[Text]:
        cycles = max((len(f"{event['cycle']:,}") for event in events), default=0)
        seqs = max((len(str(event["seq"])) for event in events), default=0)
        kinds = max((len(event["event"]) for event in events), default=0)
        for event in events:
            when = f"  #{event['seq']:<{seqs}} {event['cycle']:>{cycles},}  "
            kind = f"{event['event']:<{kinds}}  "
            who = f"  ({_who(event)})" if event["thread"] else ""
            yield styled((when, "dim"), (kind, "magenta"), narrate(event), (who, "dim"))

    def address(self, document: Record) -> list[Iterator[Text]]:
        title = f"{document['address']} (page {document['page']})"

        def block(each: Record) -> Iterator[Text]:
            yield styled((f"{title} in {each['process']}", "bold"))
            events, end = each["events"], _SHOWN_AT_EACH_END
            hidden = each["omitted"] + len(events) - 2 * end
            lines = list(self.timeline(events if hidden < 5 else events[:end] + events[-end:]))
            if hidden >= 5:
                more = f"  ... {hidden:,} more: emu log --address {document['address']}"
                lines.insert(end, styled((more, "dim")))
            yield from lines

        nothing = _say(f"No event of this run is about {title}.")
        return [block(each) for each in document["histories"]] or [nothing]

    def findings(self, stories: list[Record]) -> list[Iterator[Text]]:
        blocks = [self.finding(story) for story in stories[:_MOST_FINDINGS]]
        if len(stories) > _MOST_FINDINGS:
            blocks.append(_say(f"... and {len(stories) - _MOST_FINDINGS:,} more, with --json"))
        return blocks or [_say("This run has no findings.")]

    def finding(self, story: Record) -> Iterator[Text]:
        times = f" ({story['occurrences']:,} times)" if story.get("occurrences", 1) > 1 else ""
        where = f" {'in' if story['thread'] else 'at'} {_who(story)}".removesuffix(" at ")
        yield styled((story["kind"], "bold red"), (where + times, "bold"))
        waits = story["message"].split("; ") if story["kind"] == "deadlock" else [story["message"]]
        yield from (styled("  " + each) for each in waits)
        rows = _roles(story)
        width = max((len(role) for role, _ in rows), default=0)
        digits = max((len(str(number)) for _, number in rows), default=0)
        for role, number in rows:
            where = f"  {role:<{width}}  line {number:<{digits}}  "
            yield styled(where, (self.quoted(number), "cyan"))
        yield from self.timeline(story.get("events", []))


def _level(level: Record) -> str:
    place = f" at {level['physical']}" if "physical" in level else ""
    return f"level {level['level']}: entry {level['index']}{place}{_ENTRIES[level['entry']]}"


def _destination(access: Record) -> str:
    if access.get("failed"):
        return "refused, so the thread panics"
    size = f", in a page of {format_size(access['page_size'])}" if "page_size" in access else ""
    return f"physical address {access['physical']}{size}" if "physical" in access else ""


def _roles(story: Record) -> list[tuple[str, int]]:
    """The scenario lines that a finding names, and the part that each played."""
    rows = [(step["what"], step["line"]) for step in story.get("steps", ())]
    names = _LINE_ROLES | {"lost": _LOSS_ROLES.get(story.get("loss", ""), "last reference lost")}
    if story["kind"] == "double_free":
        names["used"] = "freed again"
    for key, number in story.items():
        role = key.removesuffix("_line")
        if role != key and number and not story.get("steps"):
            rows.append((names.get(role, role.replace("_", " ")), number))
            calls = story.get(_CHAINS.get(key, "")) or ()
            rows += [(f"  in {call['procedure']}, from", call["line"]) for call in calls]
    if story.get("line") and all(story["line"] != number for _, number in rows):
        rows.append(("at" if not rows else "found at", story["line"]))
    return [(role, number) for role, number in rows if number]


def _rest_of_wait(access: Record, own: list[Record], margin: str) -> Iterator[Text]:
    """The time from the end of its transfers to the end of the access is not the swap device's."""
    done = max((event["done"] for event in own if "done" in event), default=None)
    resumed = access["cycle"] - access["parts"].get("memory", 0)
    if done is None:
        yield styled(margin, "a transfer that was already under way")
    elif resumed > done:
        yield styled(margin, f"then {counted(resumed - done, 'cycle')} until it ran again")


def _address_fields(found: list[Record]) -> Iterator[Text]:
    columns = []
    for each in found:
        bits = format(int(each["value"], 16), f"0{each['high_bit'] - each['low_bit'] + 1}b")
        span = f"bits {each['high_bit']}-{each['low_bit']}"
        columns.append((each["name"], span, bits, each["value"]))
    widths = [2 + max(map(len, column)) for column in columns]
    for number, piece in enumerate(pieces(widths, console().width)):
        yield from [Text()] * (number > 0)
        for row, style in enumerate(("bold", "dim", "", "")):
            cells = [f"  {columns[i][row]}".ljust(widths[i]) for i in piece]
            yield styled(("".join(cells).rstrip(), style))
