"""`emu init`."""

import shlex
from pathlib import Path

import click

from emu.base.bundled import ROOT, labs, locate
from emu.base.errors import InputError, Place, unknown
from emu.cli import options as o
from emu.cli.terminal import print_json, printable
from emu.runs.storing import to_json
from emu.scenario.json_schema import json_schema

_SCHEMA = "emu.schema.json"


@click.command
@click.argument("path", type=Path, default=Path(), help="The file to write, or a folder for it.")
@click.option("--from", "source", metavar="NAME", help="Copy this bundled scenario.")
@click.option("--lab", metavar="NAME", help="Copy this ready lab. `emu list labs` shows them.")
@click.option("--solution", is_flag=True, help="Copy the lab's solution too.")
@o.as_json
def command(path: Path, source: str | None, lab: str | None, solution: bool, as_json: bool) -> None:
    """Write a scenario to start from, or copy a lab.

    Beside a scenario goes a schema, from which editors can complete its keys and steps.

    Example: `emu init mine.yaml`
    """
    if lab is None and solution:
        raise InputError(Place("--solution"), "only a lab has one; add --lab NAME")
    if source is not None and (lab is not None or source in labs()):
        raise InputError(Place("--from"), "this copies a scenario; for a lab, give only --lab NAME")
    if lab is None:
        _write_scenario(path, source, as_json)
    else:
        _copy_lab(lab.lower().replace("-", "_"), path, solution, as_json)


def _copy_lab(name: str, path: Path, with_solution: bool, as_json: bool) -> None:
    if name not in labs():
        raise InputError(Place("--lab"), unknown("lab", name, labs()))
    lab, folder = labs()[name], Path(name) if path == Path() else path
    patterns = ["*.*", "starter/*.*", *["solution/*.*"] * with_solution]
    copies = {
        folder / file.relative_to(lab): file for p in patterns for file in sorted(lab.glob(p))
    }
    for copy in copies:
        if copy.exists():
            raise InputError(Place(str(copy)), "this exists already; give another folder")
    for copy, file in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        _write_new(copy, file.read_bytes())
    if as_json:
        print_json({"lab": name, "folder": str(folder), "files": list(map(str, copies))})
    else:
        print(printable(f"Copied the lab to {folder}. Start with {folder / 'handout.md'}"))


def _write_scenario(path: Path, source: str | None, as_json: bool) -> None:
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
