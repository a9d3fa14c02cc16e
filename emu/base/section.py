"""Validate a document against pydantic models, so that each mistake is reported at its place."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    model_validator,
)

from emu.base.constants import Constants
from emu.base.document import Map, Node, as_list, as_map, check_keys, default_node
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.base.scalars import Scalar

T = TypeVar("T")

NOWHERE = Place("defaults")


@dataclass
class Context:
    """What a section's values are read with."""

    constants: Constants = field(default_factory=Constants)
    plugins: Plugins = field(default_factory=Plugins)


class Section(BaseModel):
    """A mapping with fixed keys. A default is written as in a file, and parsed like one."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    @classmethod
    def read(cls, node: Node, context: Context) -> Self:
        return cls.model_validate(node, context=context)

    def check(self, node: Map) -> None:
        """Refuse keys that are wrong only together. `node.where(keys)` gives the place."""

    @model_validator(mode="wrap")
    @classmethod
    def _located(cls, node: Any, handler: ValidatorFunctionWrapHandler, _: ValidationInfo) -> Any:
        written = as_map(node)
        fields = {info.alias or name: info for name, info in cls.model_fields.items()}
        check_keys(written, fields)
        values = dict(written)
        for key, info in fields.items():
            if key not in values and info.is_required():
                raise InputError(written.place, f"'{key}' is missing here")
            if key not in values and info.default is not None:
                values[key] = default_node(info.default, written.place)
        section = handler(values)
        section.check(written)
        return section


class Unread(Scalar[Node]):
    """A part of the document that something else reads later."""

    def __init__(self, schema: dict[str, Any] | None = None) -> None:
        self.schema = schema or {}

    def parse(self, node: Node, constants: Constants) -> Node:
        return node

    def json_schema(self) -> dict[str, Any]:
        return self.schema


# Marks a key that holds a section, or the word `none`.
OR_NONE = BeforeValidator(lambda node: None if str(node).lower() == "none" else node)
ListOf = Annotated[list[T], BeforeValidator(lambda node: list(as_list(node)))]
ByName = Annotated[dict[str, T], BeforeValidator(lambda node: dict(as_map(node)))]


def key(default: object, description: str) -> Any:
    """Declare a key. `default` is as in a file; None leaves it unset, and `...` requires it."""
    return Field(default, description=description)
