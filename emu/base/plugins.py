"""Find plug-ins: policies, allocators, collectors, trace formats and memory models.

A plug-in is one file with one public subclass of its family's base class, and is named after the
file. It is built in, given with `--plugin`, or published under the family's entry-point group.
"""

import importlib
import importlib.util
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from emu.base.blame import SEALED, SEALED_ADVICE, blame, is_built_in
from emu.base.constants import Constants
from emu.base.contract import checked
from emu.base.document import Map, Text, as_text, check_keys, to_node
from emu.base.errors import InputError, Place, unknown
from emu.base.scalars import Scalar


class Family(NamedTuple):
    title: str
    package: str  # holds the built-in ones, and is also the entry-point group
    base: str  # "module:Class"
    contract: str = ""  # "module:Class" of the `Contract` that users' plug-ins are held to
    nothing: str = "none"  # the word for having no plug-in, where a key allows that

    def base_class(self) -> type:
        found: type = pkgutil.resolve_name(self.base)
        return found


class Option(NamedTuple):
    """A plug-in's parameter. Its class lists them in `options`, and gets them as keywords."""

    type: Scalar[Any]
    default: object
    description: str


class Chosen(NamedTuple):
    """A plug-in, with a value for each of its options."""

    name: str
    kind: Any  # the class; None for `none`
    options: Mapping[str, Any]
    node: Map  # as it was written, for the place of an error
    family: Family

    def create(self, *arguments: object) -> Any:
        """Make one. If it is a user's, its answers are checked against the family's contract."""
        kind, family = self.kind, self.family
        if family.contract and not is_built_in(kind):
            kind = checked(kind, family.base_class(), pkgutil.resolve_name(family.contract))
        return kind(*arguments, **self.options)

    def create_if_any(self, *arguments: object) -> Any:
        return None if self.kind is None else self.create(*arguments)

    def written(self) -> object:
        if not self.options:
            return self.name
        declared = options_of(self.kind)
        values = {name: declared[name].type.written(value) for name, value in self.options.items()}
        return {"name": self.name, **values}


def options_of(kind: Any) -> Mapping[str, Option]:
    options = getattr(kind, "options", {})
    if not isinstance(options, Mapping) or not all(
        isinstance(each, Option) and isinstance(each.type, Scalar) for each in options.values()
    ):
        example = '{"depth": Option(Integer(1), 4, "What it means.")}'
        raise blame(kind, "options", f"must be like {example}")
    return options


def modules_in(package: str) -> list[str]:
    """The names of its public modules, sorted, without importing them."""
    return list(_listed(package))


@cache
def _listed(package: str) -> list[str]:
    files = os.listdir(importlib.import_module(package).__path__[0])
    return sorted(file[:-3] for file in files if file.endswith(".py") and file[0].isalpha())


def subclasses_in(module: ModuleType, base: type) -> list[Any]:
    """The public subclasses of `base` that the module itself defines."""
    return [
        value
        for name, value in vars(module).items()
        if isinstance(value, type)
        and issubclass(value, base)
        and value.__module__ == module.__name__
        and not name.startswith("_")
    ]


class Plugins:
    """The plug-ins that a run may use. Making one runs the code in `files`."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.files = {path.stem.lower(): _import_file(path) for path in files}
        self.foreign: list[type] = []  # the users' classes that have been found, for `blaming`

    def names(self, family: Family) -> list[str]:
        own = [n for n, m in self.files.items() if subclasses_in(m, family.base_class())]
        return sorted({*modules_in(family.package), *own, *_entry_points(family)})

    def find(self, family: Family, name: str) -> Any:
        """The class, or None. A user's file outranks a built-in of the same name."""
        base = family.base_class()
        if name in self.files and (found := subclasses_in(self.files[name], base)):
            kind = found[-1]
        elif name in modules_in(family.package):
            return subclasses_in(importlib.import_module(f"{family.package}.{name}"), base)[-1]
        elif published := _entry_points(family).get(name):
            kind = _load(published, base)
        else:
            return None
        if kind not in self.foreign:
            self.foreign.append(kind)
        return kind

    def choose(self, family: Family, node: Map, constants: Constants, optional: bool) -> Chosen:
        """Read `{name: ..., OPTION: ...}`. If `optional`, the name may be `family.nothing`."""
        written: Text = constants.word(as_text(node["name"]))
        name = written.lower()
        kind = None
        if not (optional and name == family.nothing) and (kind := self.find(family, name)) is None:
            if name in self.files:
                base = family.base.replace(":", ".")
                message = f"the plug-in has no {family.title}; make its class a subclass of {base}"
                raise InputError(Place(str(self.files[name].__file__), 1, 1), message)
            names = self.names(family) + [family.nothing] * optional
            raise InputError(written.place, unknown(family.title, written, names))
        declared = options_of(kind)
        for key, why in getattr(kind, "refuses", {}).items():
            if key in node:
                raise InputError(node[key].place, f"{name} takes no `{key}`: {why}")
        if kind is None and (option := next((key for key in node if key != "name"), None)):
            message = f"`{option}` has no effect while the {family.title} is {name}"
            message += "; choose one first"
            raise InputError(node[option].place, message)
        check_keys(node, ["name", *declared], f"option of {name}")
        values = {
            key: option.type.parse(node.get(key, to_node(option.default, node.place)), constants)
            for key, option in declared.items()
        }
        return Chosen(name, kind, values, node, family)


def raised_at(error: BaseException, file: str | None) -> int | None:
    """The innermost line of a plug-in's file that an error passed through, if any."""
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)


def _load(published: Any, base: type) -> Any:
    place = Place(f"entry point {published.name} = {published.value}")
    try:
        kind = published.load()
    except Exception as error:
        raise _failed_to_load(place, error) from error
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise InputError(place, f"name a subclass of {base.__module__}.{base.__name__}")
    return kind


def _failed_to_load(place: Place, error: BaseException) -> InputError:
    message = f"the plug-in failed to load: {type(error).__name__}: {error}"
    if SEALED in message:
        message += f"; {SEALED_ADVICE}"
    return InputError(place, message)


def _entry_points(family: Family) -> dict[str, Any]:
    from importlib.metadata import entry_points  # slow to import, and not every command asks

    return {point.name: point for point in entry_points(group=family.package)}


def _print_aside(*values: object, file: Any = None, **options: Any) -> None:
    """A plug-in's `print`. Standard output is for the command's result, which may be JSON."""
    print(*values, file=file or sys.stderr, **options)


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"emu_plugin_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(Place(str(path)), "a plug-in must be an existing .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module)["print"] = _print_aside
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        line = raised_at(error, spec.origin) or getattr(error, "lineno", 1)
        raise _failed_to_load(Place(str(path), line or 1, 1), error) from error
    return module
