"""`read` and `write` know which cell an address was made from."""

import pytest
from support import one_thread, run


def findings(*steps):
    scenario = one_thread(steps, globals={"g": 0}) | {"classes": {"Box": {"refs": ["cell"]}}}
    return run(scenario).findings


@pytest.mark.parametrize("place", ["p", "g", "box.cell"])
def test_a_freed_cell_is_stale_after_its_address_is_used_again(place):
    (finding,) = findings(
        {"local": {"class": "Box", "as": "box"}},
        {"alloc": {"size": 16, "as": place}},
        {"free": place},
        {"alloc": {"size": 16, "as": "fresh"}},
        {"assert": f"fresh == {place}"},
        {"write": "fresh + 4"},
        {"read": f"{place} + 2 * 4"},
        {"free": "fresh"},
    )
    assert finding["kind"] == "use_after_free"
    assert finding["message"].endswith("8 bytes in")


def test_a_pointer_is_stale_once_a_realloc_has_moved_its_cell():
    (finding,) = findings(
        {"alloc": {"size": 16, "as": "old"}},
        {"alloc": {"size": 16, "as": "wall"}},
        {"realloc": {"cell": "old", "size": 400, "as": "moved"}},
        {"alloc": {"size": 16, "as": "fresh"}},
        {"assert": "fresh == old"},
        {"write": "old"},
        *({"free": cell} for cell in ("wall", "moved", "fresh")),
    )
    assert "moved by a realloc" in finding["message"]


def test_a_leak_says_that_its_address_was_written_to_memory():
    (finding,) = findings({"alloc": {"size": 8, "as": "p"}}, {"write": {"at": "p", "value": "p"}})
    assert "wrote its address to memory" in finding["message"]
