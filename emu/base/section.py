"""Read a mapping with declared keys, so that each mistake is reported at its place."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from emu.base.constants import Constants
from emu.base.document import Map, Node, as_list, as_map, check_keys, default_node
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.base.scalars import Scalar

NOWHERE = Place("defaults")


class Context:
    """What a section's values are read with."""

    def __init__(self, constants: Constants | None = None, plugins: Plugins | None = None) -> None:
        self.constants = constants or Constants()
        self.plugins = plugins or Plugins()


class Compound(Protocol):
    """The type of a key that holds more than a scalar."""

    def read(self, node: Node, context: Context) -> Any: ...

    def written(self, value: Any) -> object: ...


KeyType = Scalar[Any] | Compound


class Key(NamedTuple):
    type: KeyType
    default: object
    description: str
    name: str  # in files, if that is not the attribute's name
    attribute: str = ""

    @property
    def is_required(self) -> bool:
        return self.default is ...


def key(type: KeyType, default: object, description: str, name: str = "") -> Any:
    """Declare a key. `default` is as in a file; None leaves it unset, and `...` requires it."""
    return Key(type, default, description, name)


def _read(type: KeyType, node: Node, context: Context) -> Any:
    if isinstance(type, Scalar):
        return type.parse(node, context.constants)
    return type.read(node, context)


class Section:
    """A mapping with fixed keys, each of which becomes a read-only attribute."""

    keys: ClassVar[dict[str, Key]] = {}  # by their names in files

    def __init_subclass__(cls) -> None:
        own = {name: each for name, each in vars(cls).items() if isinstance(each, Key)}
        cls.keys = cls.keys | {
            k.name or name: k._replace(attribute=name) for name, k in own.items()
        }

    def __init__(self, values: Mapping[str, object]) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__}.{name} is read-only")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.written() == self.written()

    @classmethod
    def read(cls, node: Node, context: Context) -> Self:
        """A default is parsed as if it had been written in the file."""
        given = as_map(node)
        check_keys(given, cls.keys)
        values = {}
        for name, each in cls.keys.items():
            if name in given:
                values[each.attribute] = _read(each.type, given[name], context)
            elif each.is_required:
                raise InputError(given.place, f"'{name}' is missing here")
            elif each.default is None:
                values[each.attribute] = None
            else:
                default = default_node(each.default, given.place)
                values[each.attribute] = _read(each.type, default, context)
        section = cls(values)
        section.check(given)
        return section

    def check(self, node: Map) -> None:
        """Refuse keys that are wrong only together. `node.where(keys)` gives the place."""

    def replaced(self, **changes: object) -> Self:
        """A copy with other values for some attributes. They are not checked."""
        return type(self)(vars(self) | changes)

    def written(self) -> dict[str, Any]:
        """Every key, as JSON that reads back as this section."""
        return {name: k.type.written(getattr(self, k.attribute)) for name, k in self.keys.items()}


class Nested(NamedTuple):
    """A section within another. If it is `optional`, the word `none` gives None."""

    section: type[Section]
    optional: bool = False

    def read(self, node: Node, context: Context) -> Section | None:
        if self.optional and str(node).lower() == "none":
            return None
        return self.section.read(node, context)

    def written(self, value: Section | None) -> object:
        return "none" if value is None else value.written()


class ListOf(NamedTuple):
    item: KeyType

    def read(self, node: Node, context: Context) -> list[Any]:
        return [_read(self.item, each, context) for each in as_list(node)]

    def written(self, value: list[Any]) -> object:
        return [self.item.written(each) for each in value]


class ByName(NamedTuple):
    """A mapping whose keys the user chooses."""

    item: KeyType

    def read(self, node: Node, context: Context) -> dict[str, Any]:
        return {str(name): _read(self.item, each, context) for name, each in as_map(node).items()}

    def written(self, value: dict[str, Any]) -> object:
        return {name: self.item.written(each) for name, each in value.items()}


class Unread(Scalar[Node]):
    """A part of the document that something else reads later."""

    def __init__(self, schema: dict[str, Any] | None = None) -> None:
        self.schema = schema or {}

    def parse(self, node: Node, constants: Constants) -> Node:
        return node

    def json_schema(self) -> dict[str, Any]:
        return self.schema
