"""The options that every command which runs something takes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emu.base.errors import InputError, Place
from emu.runs.request import Request, Workload, as_utf8


def _seed(seed: int) -> int:
    """Checked here, because typer would print a range's 19-digit ends in each command's help."""
    if not -(1 << 63) <= seed < 1 << 63:
        raise InputError(Place("--seed"), "give a number that fits in 64 bits, with its sign")
    return seed


Scenario = Annotated[str, Argument(help="A YAML file, or a bundled scenario's name.")]
Configs = Annotated[
    list[str] | None,
    Option(
        "-c",
        "--config",
        metavar="NAME|FILE",
        help="The computer to emulate: a bundled config or a file. Later ones change earlier ones.",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("-s", "--set", metavar="KEY=VALUE", help="Set a config key, such as mmu.page_size=16K."),
]
Params = Annotated[
    list[str] | None,
    Option("-p", "--param", metavar="NAME=VALUE", help="Set one of the scenario's params."),
]
Seed = Annotated[
    int,
    Option(
        "--seed",
        callback=_seed,
        metavar="N",
        help="The number from which all random choices follow.",
    ),
]
Log = Annotated[
    str,
    Option(
        "--log",
        metavar="auto|all|off|GLOB,GLOB",
        help="Which events to store. A GLOB is a pattern such as 'tlb.*', and auto keeps the first "
        "10,000 of each kind.",
    ),
]
Out = Annotated[
    Path | None,
    Option("-o", "--out", metavar="DIR", help="Where to save it. By default, logs/NAME-N."),
]
PluginFiles = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        help="Load your own policy, allocator or the like. Its name is that of the file.",
    ),
]
CaseName = Annotated[
    str | None, Option("--case", metavar="NAME", help="Run just this case of the scenario.")
]
Jobs = Annotated[
    int | None,
    Option(
        "-j",
        "--jobs",
        min=1,
        metavar="N",
        help="How many to run at once. By default, one for each core of this computer.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]


def pairs(option: str, written: list[str] | None) -> dict[str, str]:
    """`KEY=VALUE` options in order. A key given twice takes its later place and value."""
    found: dict[str, str] = {}
    for item in written or []:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(Place(f"{option} {item}"), "write a name, then =, then a value")
        if item != as_utf8(item):
            raise InputError(Place(f"{option} {as_utf8(item)}"), "not text; give it in UTF-8")
        found.pop(key, None)
        found[key] = value
    return found


def request(
    workload: Workload,
    configs: Configs,
    settings: Settings,
    params: Params,
    seed: int,
    plugins: PluginFiles,
    case: str | None = None,
) -> Request:
    return Request(
        workload,
        tuple(configs or ()),
        pairs("--set", settings),
        pairs("--param", params),
        seed,
        tuple(plugins or ()),
        case,
    )
