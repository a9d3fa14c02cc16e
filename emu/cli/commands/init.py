"""`emu init`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emu.base.bundled import ROOT, locate
from emu.base.errors import InputError, Place
from emu.cli import options as o
from emu.cli.terminal import print_json, printable
from emu.runs.storing import to_json
from emu.scenario.json_schema import json_schema

_SCHEMA = "emu.schema.json"


def command(
    path: Annotated[Path, Argument(help="The file to write, or a folder for it.")] = Path(),
    source: Annotated[
        str | None, Option("--from", metavar="NAME", help="Copy this bundled scenario.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Write a starter scenario, and beside it a schema that editors complete from."""
    original = locate("scenario", source, Place("--from")) if source else ROOT / "starter.yaml"
    text = f"# yaml-language-server: $schema={_SCHEMA}\n".encode() + original.read_bytes()
    if path.is_dir() or not path.suffix:
        path /= original.name if source else "scenario.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    if not _write_new(path, text):
        raise InputError(Place(str(path)), "this exists already; give another name")
    schema = path.with_name(_SCHEMA)
    _write_new(schema, to_json(json_schema(["scenario"])))
    if as_json:
        print_json({"scenario": str(path), "schema": str(schema)})
    else:
        print(printable(f"Wrote {path}. Run it with: emu run {shlex.quote(str(path))}"))


def _write_new(path: Path, data: bytes) -> bool:
    """False if it exists. A failure leaves no part of the file to stand in a later try's way."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    try:
        path.write_bytes(data)
    except OSError:
        path.unlink()
        raise
    return True
