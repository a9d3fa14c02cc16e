"""`emu schema`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

from emu.cli import options as o
from emu.cli.terminal import print_json
from emu.scenario.json_schema import json_schema


class FileKind(StrEnum):
    scenario = "scenario"
    config = "config"


def command(
    kind: Annotated[
        FileKind | None, Argument(help="Just one kind of file: scenario or config.")
    ] = None,
    as_json: o.Json = True,
) -> None:
    """Print a JSON Schema of scenarios and configs, for editors.

    Example: `emu schema scenario`
    """
    print_json(json_schema([str(kind)] if kind else list(FileKind)))
