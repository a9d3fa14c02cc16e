"""Everything that is built in, as the code declares it. `emu list` and the manual show this."""

import ast
import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import click

from emu.base import catalog, yaml_reader
from emu.base.bundled import ROOT, bundled, labs
from emu.base.codes import CODES
from emu.base.document import as_map
from emu.base.plugins import Family, Plugins, options_of
from emu.base.scalars import Choice
from emu.base.section import ByName, KeyType, ListOf, Nested, Section
from emu.cli.app import commands
from emu.config.plugin_key import PluginKey
from emu.config.schema import Config
from emu.scenario.expect import EXPECT_KEYS
from emu.scenario.json_schema import STATUS
from emu.scenario.schema import Scenario
from emu.scenario.syntax import REQUIRED, Syntax
from emu.scenario.vocabulary import vocabulary
from emu.traces.reader import FORMATS

_EACH: dict[object, str] = {ByName: ".NAME", ListOf: "[]"}


class Definition(NamedTuple):
    name: str
    description: str
    group: str = ""
    detail: str = ""  # a default, a unit, or how it is called: the topic says which
    parts: tuple["Definition", ...] = ()  # its arguments or options, with their defaults

    def record(self) -> dict[str, Any]:
        return self._asdict() | {"parts": [part.record() for part in self.parts]}


class Topic(NamedTuple):
    title: str
    introduction: str
    detail: str  # the heading of its entries' `detail`
    entries: Callable[[Plugins], Iterator[Definition]]


def _default(value: object) -> str:
    if value is REQUIRED:
        return "required"
    if value in (None, "", {}, []):
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _described(description: str, kind: object) -> str:
    """With the words that it may be, unless the description has them already."""
    choices = kind.choices if isinstance(kind, Choice) else ()
    if all(f"`{choice}`" in description for choice in choices):
        return description
    return f"{description} One of {', '.join(f'`{choice}`' for choice in choices)}."


def _keys(model: type[Section], prefix: str = "") -> Iterator[tuple[Definition, KeyType]]:
    """Each key by its dotted name, with its type."""
    told: dict[type, str] = {}
    for own_name, key in model.keys.items():
        name, kind = prefix + own_name, key.type
        default = _default(REQUIRED if key.is_required else key.default)
        description = _described(key.description, kind)
        item = kind.item if isinstance(kind, ListOf | ByName) else kind
        inner = item.section if isinstance(item, Nested) else None
        if inner in told:
            description += f" It has the keys of `{told[inner]}`."
        yield Definition(name, description, name.partition(".")[0].rstrip("[]"), default), kind
        if inner is not None and inner not in told:
            told[inner] = name
            yield from _keys(inner, f"{name}{_EACH.get(type(kind), '')}.")


def _config(plugins: Plugins) -> Iterator[Definition]:
    return (entry for entry, _ in _keys(Config) if entry.name != entry.group)


def _scenario_keys(plugins: Plugins) -> Iterator[Definition]:
    for entry, _ in _keys(Scenario):
        yield entry._replace(group="")
        if entry.name == "expect":
            yield from (Definition(f"expect.{key}", why) for key, why in EXPECT_KEYS.items())


def _steps(plugins: Plugins) -> Iterator[Definition]:
    for kind in vocabulary().steps.values():
        syntax: Syntax = kind.syntax
        parts = [
            Definition(
                arg.name, _described(arg.description, arg.type), detail=_default(arg.default)
            )
            for arg in syntax.args
        ]
        parts += [Definition("as", syntax.gives)] * bool(syntax.gives)
        parts += [Definition("status", STATUS)] * syntax.takes_status
        yield Definition(syntax.name, syntax.description, _heading(kind.__module__), "", (*parts,))


@cache
def _heading(module: str) -> str:
    """The first sentence of its docstring. Compiling drops that, so it is read from the source."""
    source = ROOT.parents[1].joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    return (ast.get_docstring(ast.parse(source)) or module).partition(".")[0]


def _names(plugins: Plugins) -> Iterator[Definition]:
    for name, builtin in sorted(vocabulary().builtins.items()):
        call = f"({', '.join(builtin.arguments)})" if builtin.arguments else ""
        yield Definition(name + call, builtin.description, "Names and functions")
    for name, meaning in vocabulary().fields.items():
        yield Definition(f".{name}", meaning, "Fields of handles")
    yield from (Definition(name, str(code), "Error codes") for name, code in CODES.items())


def _plugins(plugins: Plugins) -> Iterator[Definition]:
    families: dict[Family, str] = {}
    for entry, kind in _keys(Config):
        if isinstance(kind, PluginKey):
            families[kind.family] = entry.name  # the last, so a TLB's key and not a cache's
    for family, key in (families | {FORMATS: "--format"}).items():
        for name in plugins.names(family):
            kind = plugins.find(family, name)
            parts = tuple(
                Definition(option, _described(o.description, o.type), detail=_default(o.default))
                for option, o in options_of(kind).items()
            )
            summary = getattr(kind, "summary", "") or (kind.__doc__ or "").partition("\n")[0]
            yield Definition(name, summary, f"{family.title} ({key})", parts=parts)


def _metrics(plugins: Plugins) -> Iterator[Definition]:
    return (Definition(name, m.description, detail=m.unit) for name, m in catalog.metrics().items())


def _events(plugins: Plugins) -> Iterator[Definition]:
    return (Definition(kind, meaning) for kind, meaning in catalog.events().items())


def _commands(plugins: Plugins) -> Iterator[Definition]:
    for name, command in commands().items():
        parts = tuple(_parameter(each) for each in command.params)
        meaning = (command.help or "").partition("Example:")[0]
        yield Definition(f"emu {name}", " ".join(meaning.split()), parts=parts)


def _parameter(parameter: click.Parameter) -> Definition:
    facts = parameter.to_info_dict()
    name = value = parameter.metavar or facts["name"].upper()
    if isinstance(parameter, click.Option):
        name = ", ".join(parameter.opts + parameter.secondary_opts)
        name += "" if parameter.is_flag else f" {value}"
    default = None if facts.get("is_flag") else facts["default"]
    shown = REQUIRED if parameter.required else "" if default is None else str(default)
    return Definition(name, getattr(parameter, "help", ""), detail=_default(shown))


def _bundled(kind: str) -> Callable[[Plugins], Iterator[Definition]]:
    def entries(plugins: Plugins) -> Iterator[Definition]:
        found = [_file(path, ROOT / f"{kind}s") for path in bundled(kind).values()]
        return iter(sorted(found, key=lambda entry: entry.group))

    return entries


def _labs(plugins: Plugins) -> Iterator[Definition]:
    return (_file(lab / "grader.yaml", lab)._replace(name=name) for name, lab in labs().items())


def _file(path: Path, root: Path) -> Definition:
    document = as_map(yaml_reader.load(path.read_bytes(), str(path)))
    description = " ".join(str(document.get("description", "")).split())
    return Definition(path.stem, description, "/".join(path.parent.relative_to(root).parts))


TOPICS = {
    "commands": Topic("Commands", "Each command also takes `--help`.", "", _commands),
    "scenarios": Topic(
        "Bundled scenarios",
        "Run one with `emu run NAME`, or copy it with `emu init --from NAME`.",
        "",
        _bundled("scenario"),
    ),
    "labs": Topic("Ready labs", "Copy one with `emu init --lab NAME`.", "", _labs),
    "configs": Topic("Bundled configs", "Choose one with `-c NAME`.", "", _bundled("config")),
    "config": Topic(
        "Config keys",
        "A config describes the computer to emulate. Write its keys in a file, as in `mmu: "
        "{page_size: 16KiB}`, or give one as `--set mmu.page_size=16KiB`.",
        "Default",
        _config,
    ),
    "keys": Topic(
        "Scenario keys",
        "These are the keys of a scenario file. `NAME` stands for a name that you choose, and "
        "`[]` for each item of a list.",
        "Default",
        _scenario_keys,
    ),
    "steps": Topic(
        "Steps",
        "Write a step with its arguments, as in `alloc: {size: 64, as: p}`. If it needs only "
        "the first, you can write `alloc: 64`, and if it needs none, just its name. `as` names "
        "a variable for the step's result.",
        "",
        _steps,
    ),
    "names": Topic(
        "Built-in names",
        "Any expression in a scenario may use these, as in `read: stack.base + page_size`.",
        "",
        _names,
    ),
    "plugins": Topic(
        "Plug-ins",
        "A plug-in is a part that you can swap. Choose one by its name, as in `policy: clock`, "
        "or with its options, as in `policy: {name: aging, bits: 4}`.",
        "",
        _plugins,
    ),
    "metrics": Topic(
        "Metrics",
        "A metric is a number that a run measures. Every run's summary has all of these.",
        "Unit",
        _metrics,
    ),
    "events": Topic(
        "Events",
        "An event is one line of a run's log. Besides the fields named here, each has its "
        "number `seq`, its time `cycle`, its kind `event`, its `thread`, and the scenario's "
        "`line`. Some have a `cause`: the `seq` of the event that led to it.",
        "",
        _events,
    ),
}
