"""What `refcount` says of a cycle that it leaks."""

from support import one_thread, run


def test_the_cycle_is_named_and_what_it_holds_is_lost_with_it():
    steps = [{"new": {"class": "Node", "as": name}} for name in ("a", "a.next")]
    steps += [{"let": {"a.next.next": "a"}}, {"let": {"a": 0}}, {"compute": 1}]
    scenario = one_thread(steps) | {"classes": {"Node": {"refs": ["next"]}}}
    first, second = run(scenario, set={"heap.collector": "refcount"}).findings
    assert (first["loss"], second["loss"]) == ("cycle", "with_holder")
    assert first["lost_line"] == second["lost_line"] > second["line"]
