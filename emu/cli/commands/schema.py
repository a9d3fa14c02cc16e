"""`emu schema`."""

import click

from emu.cli import options as o
from emu.cli.terminal import print_json
from emu.scenario.json_schema import json_schema

_KINDS = ["scenario", "config"]


@click.command
@click.argument(
    "kind",
    type=click.Choice(_KINDS),
    required=False,
    help="Give the schema of just one kind of file: scenario or config.",
)
@o.as_json
def command(kind: str | None, as_json: bool) -> None:
    """Print a JSON Schema of scenarios and configs, for editors.

    Example: `emu schema scenario`
    """
    print_json(json_schema([kind] if kind else _KINDS))
