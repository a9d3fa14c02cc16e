"""`emu list`."""

from itertools import groupby
from pathlib import Path

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from emu.base.errors import InputError, Place, unknown
from emu.base.plugins import Plugins
from emu.cli import options as o
from emu.cli.inventory import TOPICS, Definition
from emu.cli.terminal import console, print_json, styled

Listing = dict[str, list[Definition]]  # by topic

_KINDS_OF_PLUGIN = ("policies", "allocators", "collectors", "formats")
_LEAST_DESCRIPTION = 30  # columns; with fewer, it goes below its name
_INDENT = 6


@click.command
@click.argument(
    "what",
    required=False,
    metavar="TOPIC|NAME",
    help=f"One of {', '.join(TOPICS)}. Or a name, such as alloc or mmu.tlb, in detail.",
)
@o.plugins
@o.as_json
def command(what: str | None, plugins: tuple[Path, ...], as_json: bool) -> None:
    """List the scenarios, steps, metrics and all else built in.

    Example: `emu list steps`
    """
    loaded, word = Plugins(plugins), (what or "").lower()
    spelled = "plugins" if word in _KINDS_OF_PLUGIN else word.replace("-", "")
    topic = spelled if spelled in TOPICS else None
    listing = {name: [*TOPICS[name].entries(loaded)] for name in ([topic] if topic else TOPICS)}
    named = bool(word) and topic is None
    if named:
        listing = _named(listing, word)
    if as_json:
        print_json({name: [e.record() for e in entries] for name, entries in listing.items()})
        return
    terminal = console()
    for number, (name, entries) in enumerate(listing.items()):
        terminal.line(number > 0)
        _show(terminal, name, entries, named)


def _named(listing: Listing, word: str) -> Listing:
    """The entries with this name, or whose names go on from it after a dot."""

    def name_of(entry: Definition) -> str:
        return entry.name.lower().removeprefix("emu ").partition("(")[0]

    found = {
        topic: [entry for entry in entries if (name_of(entry) + ".").startswith(word + ".")]
        for topic, entries in listing.items()
    }
    if not any(found.values()):
        names = [*TOPICS, *(name_of(entry) for entries in listing.values() for entry in entries)]
        advice = f"the topics are {', '.join(TOPICS)}"
        raise InputError(Place("emu list"), unknown("topic or name", word, names, advice))
    return {topic: entries for topic, entries in found.items() if entries}


def _show(terminal: Console, topic: str, entries: list[Definition], with_parts: bool) -> None:
    terminal.print(styled((TOPICS[topic].title, "bold"), (f"  (emu list {topic})", "dim")))
    rows = []
    for group, members in groupby(entries, lambda entry: entry.group):
        if group and topic != "config":
            rows.append((styled((group, "italic")), styled(), styled()))
        for entry in members:
            for depth, each in [(1, entry), *((2, part) for part in entry.parts if with_parts)]:
                name = styled("  " * depth, (each.name, "cyan"))
                rows.append((name, styled((each.detail, "dim")), styled(each.description)))
    names, details = (max(len(row[i]) for row in rows) for i in (0, 1))
    if not terminal.is_terminal:  # a line each, for grep
        for name, detail, description in rows:
            print(f"{name.plain:<{names}}  {detail.plain:<{details}}  {description}".rstrip())
        return
    longest = max((len(word) for row in rows for word in row[2].plain.split()), default=0)
    if terminal.width - names - details - 4 < max(longest, _LEAST_DESCRIPTION):
        for name, detail, description in rows:
            terminal.print(name + styled("  ") + detail)
            if description:
                terminal.print(Padding.indent(description, _INDENT))
        return
    table = Table.grid(padding=(0, 2))
    for no_wrap in (True, True, False):
        table.add_column(no_wrap=no_wrap)
    for row in rows:
        table.add_row(*row)
    terminal.print(table)
