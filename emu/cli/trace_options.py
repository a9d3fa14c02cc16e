"""The options of commands that read a trace."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

Trace = Annotated[str, Argument(help="A trace file, compressed or not, or - for standard input.")]
Reading = dict[str, Any]  # arguments of the `replay` step, with None for those not given


def _text(flag: str, metavar: str, help: str) -> object:
    return Annotated[str | None, Option(flag, metavar=metavar, help=help)]


_OPTIONS = {
    "format": _text(
        "--format", "NAME", "The trace's format, if emu cannot tell it from the content."
    ),
    "columns": _text(
        "--columns",
        "A,B,...",
        "What each field of a line is: address, page, op, size, process, thread, pc, or -.",
    ),
    "base": _text("--base", "2|10|16", "The base of addresses and pages written without 0x."),
    "skip_lines": _text("--skip-lines", "N", "Leave out this many lines of header."),
    "only": _text("--only", "data|fetches", "Keep only reads and writes, or only fetches."),
    "split": Annotated[
        bool | None,
        Option(
            "--split/--no-split",
            help="--no-split ignores sizes, so that no access spans two pages.",
        ),
    ],
    "skip_bad": Annotated[
        bool | None, Option("--skip-bad", help="Leave out bad lines, and count them.")
    ],
    "skip": _text("--skip", "N", "Leave out the first N accesses."),
    "warmup": _text("--warmup", "N", "Make the next N accesses without counting them."),
    "limit": _text("--limit", "N", "Stop when N accesses have been counted."),
    "function": _text(
        "--function", "NAME", "In a recording, count only what happens inside this function."
    ),
}


def reads_traces(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its parameter `reading`, which gets their values."""

    @wraps(command)
    def run(**arguments: object) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading=reading, **arguments)

    kind = inspect.Parameter.KEYWORD_ONLY
    own = [each.replace(kind=kind) for each in inspect.signature(command).parameters.values()]
    added = [inspect.Parameter(n, kind, default=None, annotation=a) for n, a in _OPTIONS.items()]
    at = [each.name for each in own].index("reading")
    run.__dict__["__signature__"] = inspect.Signature([*own[:at], *added, *own[at + 1 :]])
    return run
