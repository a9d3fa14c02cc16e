"""The options of commands that read a trace."""

from typing import Any

import click

from emu.cli.options import Decorator, grouped

Reading = dict[str, Any]  # arguments of the `replay` step, with None for those not given

trace = click.argument("trace", help="A trace file, compressed or not, or - for standard input.")


def _text(flag: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, metavar=metavar, help=help)


def _flag(flag: str, help: str) -> Decorator:
    return click.option(flag, is_flag=True, default=None, help=help)


_OPTIONS = {
    "format": _text(
        "--format", "NAME", "The trace's format, if emu cannot tell it from the content."
    ),
    "columns": _text(
        "--columns",
        "A,B,...",
        "What each field of a line is: address, page, op, size, process, thread, pc, "
        "or - to ignore it.",
    ),
    "base": _text("--base", "2|10|16", "The base of addresses and pages written without 0x."),
    "skip_lines": _text("--skip-lines", "N", "Leave out this many lines of header."),
    "only": _text(
        "--only", "data|fetches", "Keep only reads and writes, or only instruction fetches."
    ),
    "split": _flag(
        "--split/--no-split", "--no-split ignores sizes, so that no access spans two pages."
    ),
    "skip_bad": _flag("--skip-bad", "Leave out lines that cannot be read, and count them."),
    "skip": _text("--skip", "N", "Leave out the first N accesses."),
    "warmup": _text("--warmup", "N", "Make the next N accesses without counting them."),
    "limit": _text("--limit", "N", "Stop when N accesses have been counted."),
    "function": _text(
        "--function", "NAME", "In a recording, count only what happens inside this function."
    ),
}

reading = grouped("reading", dict, _OPTIONS)
