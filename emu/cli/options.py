"""The options that several commands take."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from emu.base.errors import InputError, Place
from emu.base.files import as_utf8

if TYPE_CHECKING:
    from emu.runs.request import Request, Workload

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Between(click.ParamType[float, object]):
    """A number from `low` to `high`. click's own ranges speak in formulae, such as `x>=1`."""

    name = "number"

    def __init__(self, low: int, high: int | None = None, whole: bool = True) -> None:
        self.low, self.high, self.whole = low, high, whole

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        n = (click.INT if self.whole else click.FLOAT).convert(value, param, ctx)
        if n >= self.low and (self.high is None or n <= self.high):
            return n
        allowed = "or more" if self.high is None else f"to {self.high:,}"
        raise InputError(Place(param.opts[-1] if param else "emu"), f"write {self.low:,} {allowed}")


scenario = click.argument("scenario", help="A YAML file, or a bundled scenario's name.")
configs = click.option(
    "-c",
    "--config",
    "configs",
    multiple=True,
    metavar="NAME|FILE",
    help="The computer to emulate: a bundled config or a file. Later ones change earlier ones.",
)
settings = click.option(
    "-s",
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set a config key, such as mmu.page_size=16K.",
)
_params = click.option(
    "-p",
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set one of the values under the scenario's `params`.",
)
seed = click.option(
    "--seed",
    type=Between(-(1 << 63), (1 << 63) - 1),
    default=0,
    metavar="N",
    help="The number from which all random choices follow.",
)
plugins = click.option(
    "--plugin",
    "plugins",
    type=Path,
    multiple=True,
    metavar="FILE.py",
    help="Load your own policy, allocator or the like. It is named after the file.",
)
_case = click.option("--case", metavar="NAME", help="Run just this one of the scenario's `cases`.")
jobs = click.option(
    "-j",
    "--jobs",
    type=Between(1),
    metavar="N",
    help="How many runs to make at once. By default, one for each core of this computer.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")


def log(
    help: str = "Which events to store. A GLOB is a pattern such as 'tlb.*', and auto keeps the "
    "first 10,000 of each kind.",
) -> Decorator:
    return click.option("--log", default="auto", metavar="auto|all|off|GLOB,GLOB", help=help)


def out(
    help: str = "Where to save the run. By default, logs/NAME-N.",
    metavar: str = "DIR",
    required: bool = False,
) -> Decorator:
    return click.option("-o", "--out", type=Path, required=required, metavar=metavar, help=help)


def pairs(option: str, written: Iterable[str]) -> dict[str, str]:
    """`KEY=VALUE` options in order. A key given twice takes its later place and value."""
    found: dict[str, str] = {}
    for item in written:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(Place(f"{option} {item}"), "write a name, then =, then a value")
        if item != as_utf8(item):
            raise InputError(Place(f"{option} {as_utf8(item)}"), "not text; give it in UTF-8")
        found.pop(key, None)
        found[key] = value
    return found


class Asked(NamedTuple):
    """The options that decide a run's result, as they were written."""

    configs: Sequence[str]
    settings: Sequence[str]
    params: Sequence[str]
    plugins: tuple[Path, ...]
    seed: int = 0
    case: str | None = None

    def request(self, workload: "Workload") -> "Request":
        from emu.runs.request import Request  # it loads the simulator, which some commands spare

        changes = pairs("--set", self.settings), pairs("--param", self.params)
        return Request(workload, tuple(self.configs), *changes, self.seed, self.plugins, self.case)


def asked(**changes: Decorator | None) -> Decorator:
    """Give a command its parameter `asked`. `changes` replace options, or with None remove them."""
    usual: dict[str, Decorator | None] = {
        "configs": configs,
        "settings": settings,
        "params": _params,
        "case": _case,
        "seed": seed,
        "plugins": plugins,
    }
    return grouped("asked", Asked, {name: each for name, each in (usual | changes).items() if each})


def grouped(
    parameter: str, build: Callable[..., object], options: dict[str, Decorator]
) -> Decorator:
    """Add options to a command, whose one `parameter` gets what `build` makes of their values."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def run(**arguments: object) -> None:
            values = {name: arguments.pop(name) for name in options}
            command(**arguments, **{parameter: build(**values)})

        decorated: Callable[..., Any] = run
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate
