"""Which pointer an address was made from, once its cell has been freed and used again."""

import pytest
from support import one_thread, run


@pytest.mark.parametrize(
    ("address", "stale"),
    [("old + 4", True), ("4 + old", True), ("cursor - old + new", False), ("4 + new", False)],
)
def test_the_base_of_an_address(address, stale):
    steps = [
        {"alloc": {"size": 16, "as": "old"}},
        {"let": {"cursor": "old"}},
        {"free": "old"},
        {"alloc": {"size": 16, "as": "new"}},
        {"assert": "new == old"},
        {"write": address},
        {"free": "new"},
    ]
    result = run(one_thread(steps))
    assert result.ok != stale
    findings = result.findings
    assert [each["kind"] for each in findings] == ["use_after_free"] * stale
