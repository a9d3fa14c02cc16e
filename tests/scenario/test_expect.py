"""What `expect` can ask for, and what it says when that does not hold."""

import pytest
from support import one_thread, refusal, run

from emu.cli.summary_view import trouble
from emu.runs.result import Result

STEPS = [{"print": "page 2"}, {"read": 0x2000}, {"read": 0x2004}, {"exit": 3}]


@pytest.mark.parametrize(
    ("holding", "failing"),
    [
        ({"end": "completed"}, {"end": "deadlock"}),
        ({"output": ["page {n}"]}, {"output": []}),
        ({"metrics": {"accesses": "n"}}, {"metrics": {"accesses": "n + 1"}}),
        ({"metrics": {"tlb.hits": {"min": 1, "max": 1}}}, {"metrics": {"tlb.hits": {"max": 0}}}),
        ({"threads": {"app/main": {"reason": 3}}}, {"threads": {"app/main": {"type": "panic"}}}),
        (
            {"threads": {"app/main": {"metrics": {"tlb.misses": 1}}}},
            {"threads": {"app/main": {"metrics": {"tlb.misses": 2}}}},
        ),
        ({"output": ["page {n:x}"]}, {"output": ["page {n:#x}"]}),
        ({"events": [{"text": "page {n}"}]}, {"events": [{"text": "page {n + 1}"}]}),
        ({"events": [{"parts": {"tlb": 1}}]}, {"events": [{"parts": {"tlb": 2}}]}),
        ({"events": [{"address": {"min": 0x2004}}]}, {"events": [{"address": {"min": 0x2005}}]}),
        ({"findings": []}, {"findings": ["leak"]}),
        ({"events": ["print", "tlb.*", "access"]}, {"events": ["access", "print"]}),
        (
            {"events": [{"event": "access", "address": "n * 4KiB + 4", "thread": "app/*"}]},
            {"events": [{"event": "access", "address": "0x2008"}]},
        ),
    ],
)
def test_each_expectation_can_hold_and_fail(holding, failing):
    scenario = one_thread(STEPS, "flat") | {"params": {"n": 2}}
    assert [run(scenario | {"expect": expect}).ok for expect in (holding, failing)] == [True, False]


@pytest.mark.parametrize(
    ("expect", "told"),
    [
        ({"metrics": {"accesses": {"min": 3}}}, "accesses is 2; expected at least 3"),
        (
            {"events": [{"event": "access", "address": "n * 4KiB + 4", "size": 8}]},
            "expected {event: access, address: n * 4KiB + 4, size: 8}, but there is none; "
            "the nearest, event {access}, has size 4",
        ),
        ({"events": [{"event": "access", "adress": 0}]}, "has no field `adress`"),
        (
            {"events": ["print", "print"]},
            "there is none of that kind after the last match, event {print}",
        ),
    ],
)
def test_a_failure_says_what_happened_instead(expect, told):
    done = run(one_thread(STEPS, "flat") | {"params": {"n": 2}, "expect": expect})
    for kind in ("access", "print"):
        told = told.replace(f"{{{kind}}}", str(done.of(kind)[-1]["seq"]))
    (line,) = trouble(Result(done.summary, done.plan))
    assert line.plain.endswith(told)


def test_a_range_that_nothing_is_in_is_refused():
    expect = {"metrics": {"accesses": {"min": 3, "max": 2}}}
    assert "swap min and max" in refusal(one_thread(STEPS, "flat") | {"expect": expect})
