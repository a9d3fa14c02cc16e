"""A file of too many values is refused before any of them is built."""

import pytest

from emu.base import yaml_reader
from emu.base.errors import InputError


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("[" + "1," * 1000 + "]", "1:2000"),
        ("- a\n" * 1000, "1000:3"),
        ("".join(f"k{n}: v\n" for n in range(500)), "500:7"),
    ],
    ids=["flow", "block", "mapping"],
)
def test_one_value_too_many(monkeypatch, source, place):
    monkeypatch.setattr(yaml_reader, "MAX_NODES", 1001)
    assert yaml_reader.load(source.encode(), "f")
    monkeypatch.setattr(yaml_reader, "MAX_NODES", 1000)
    monkeypatch.delattr(yaml_reader._Builder, "node")
    with pytest.raises(InputError, match=f"f:{place}: over 1,000 values"):
        yaml_reader.load(source.encode(), "f")


def test_a_flood_of_brackets_is_refused_for_its_depth():
    with pytest.raises(InputError, match="f:1:102: nesting is over"):
        yaml_reader.load(b"[" * 900 + b"1," * 3_000_000, "f")
