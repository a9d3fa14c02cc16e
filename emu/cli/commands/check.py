"""`emu check`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from emu.base import yaml_reader
from emu.base.bundled import bundled
from emu.base.document import as_map, text
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.cli import options as o
from emu.cli.terminal import note, print_json, printable
from emu.config.layers import Settings, layers_of
from emu.runs.plan import each_case, prepare
from emu.runs.request import scenario_workload
from emu.scenario.schema import Scenario


@click.command
@click.argument("files", nargs=-1, required=True, help="Scenarios and configs, or bundled names.")
@o.asked(case=None, seed=None)
@o.as_json
def command(files: Sequence[str], asked: o.Asked, as_json: bool) -> None:
    """Check scenarios and configs without running them.

    Example: `emu check mine.yaml`
    """
    verdicts = []
    for name in files:
        problem = None
        try:
            if _is_config(name):
                layers = layers_of(text(name, Place(name)), Path())
                Settings(layers, [], {}, Plugins(asked.plugins))
            else:
                request = asked.request(scenario_workload(name))
                for case in each_case(request):
                    prepare(case)
        except InputError as error:
            problem = str(error)
            note(problem)
        if problem is None and not as_json:
            print(f"{printable(name)}: ok")
        verdicts.append({"file": name, "ok": problem is None, "error": problem})
    ok = all(verdict["ok"] for verdict in verdicts)
    if as_json:
        print_json({"ok": ok, "files": verdicts})
    if not ok:
        sys.exit(2)


def _is_config(name: str) -> bool:
    if not Path(name).is_file():
        return name in bundled("config")
    document = as_map(yaml_reader.load(yaml_reader.read_file(Path(name)), name))
    return bool(document) and not (document.keys() & Scenario.keys) - {"description"}
