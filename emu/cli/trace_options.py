"""The options of commands that read one trace."""

from typing import Annotated

from typer import Argument, Option

Trace = Annotated[str, Argument(help="A trace file, compressed or not, or - for standard input.")]
Only = Annotated[str | None, Option("--only", metavar="data|fetches", help="Keep just these.")]
Split = Annotated[
    bool | None,
    Option("--split/--no-split", help="Whether an access may span pages, or sizes are ignored."),
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out bad lines, and count them.")]
