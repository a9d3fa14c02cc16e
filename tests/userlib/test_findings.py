"""Findings, on the mistakes that students make. A test's first step is on line 11."""

import random

import pytest
from support import run

HEAD = """\
classes:
  Node: {refs: [next]}
  Text: {refs: [data], destructor: [{free: this.data}]}
procedures:
  dangle: {steps: [{local: {class: Node, as: n}}, {return: n}]}
processes:
  app:
    globals: {head: null}
    threads:
      main:
"""


def program(*steps, worker=None):
    text = HEAD.replace("      main:\n", "      main: {steps: [\n")
    text += "".join(f"        {{{step}}},\n" for step in steps) + "        ]}\n"
    return text + (f"      worker: {{{worker}}}\n" if worker else "")


def losses(*steps, **options):
    findings = run(program(*steps), **options).findings
    return [(each["line"], each["loss"], each["lost_line"]) for each in findings]


def test_a_list_is_lost_where_its_head_is_overwritten_and_the_head_is_told_first():
    assert losses(
        "new: {class: Node, as: tail}",
        "new: {class: Node, as: middle}",
        "new: {class: Node, as: head}",
        "let: {head.next: middle, middle.next: tail}",
        "let: {middle: null, tail: null}",
        "let: {head: null}",
        "compute: 1",
    ) == [(13, "dropped", 16), (11, "with_holder", 16), (12, "with_holder", 16)]


def test_a_cell_that_a_variable_held_after_its_holder_was_lost_has_its_own_line():
    assert losses(
        "new: {class: Node, as: a}",
        "alloc: {size: 8, as: cell}",
        "let: {a.next: cell, a: null}",
        "let: {cell: null}",
        "compute: 1",
    ) == [(11, "dropped", 13), (12, "dropped", 14)]


def test_a_cycle_is_lost_with_its_last_reference_from_outside():
    assert losses(
        "new: {class: Node, as: a}",
        "new: {class: Node, as: b}",
        "let: {a.next: b, b.next: a}",
        "let: {a: null}",
        "let: {b: null}",
        "compute: 1",
    ) == [(12, "cycle", 15), (11, "with_holder", 15)]


def test_what_is_never_dropped_is_not_said_to_be_lost():
    assert losses(
        "new: {class: Node, as: head}",
        "new: {class: Node, as: head.next}",
        "alloc: {size: 8, as: kept}",
        "compute: 1",
    ) == [(11, "still_held", None), (13, "thread_end", 14), (12, "with_holder", None)]


def reachable(roots, fields):
    seen, pending = set(), list(roots)
    while pending:
        if (node := pending.pop()) and node not in seen:
            seen.add(node)
            pending.append(fields[node])
    return seen


@pytest.mark.parametrize("seed", range(25))
def test_each_lost_line_is_where_a_search_from_the_variables_first_misses_the_cell(seed):
    rng = random.Random(seed)
    steps, held, fields, lost = ["let: {a: 0, b: 0, c: 0}"], dict.fromkeys("abc"), {}, {}
    for line in range(12, 32):
        one, other, kind = rng.choice("abc"), rng.choice("abc"), rng.random()
        if kind < 0.4 and held[one]:
            steps.append(f"let: {{{one}.next: {other}}}")
            fields[held[one]] = held[other]
        elif kind < 0.6 and held[other]:
            steps.append(f"let: {{{one}: {other}.next}}")
            held[one] = fields[held[other]]
        else:
            steps.append(f"new: {{class: Node, as: {one}}}")
            held[one], fields[line] = line, None
        for node in fields.keys() - reachable(held.values(), fields):
            lost.setdefault(node, line)
    found = {line: lost_line for line, _, lost_line in losses(*steps, "compute: 1")}
    assert found == {node: lost.get(node, 32) for node in fields}


def test_a_pointer_from_before_a_realloc_in_place_still_holds_the_cell():
    steps = ("alloc: {size: 64, as: p}", "realloc: {cell: p, size: 8}", "let: {p: null}")
    assert losses(*steps, "compute: 1") == [(11, "dropped", 13)]


def test_a_flood_of_leaks_hides_no_other_and_loses_no_bytes():
    flood = "repeat: {times: 300, do: [{alloc: 8}]}"
    findings = run(program(flood, "alloc: 4", "alloc: 5000")).findings
    assert [(each["line"], each["cells"], each["size"]) for each in findings] == [
        (13, 1, 5000),
        (11, 300, 2400),
        (12, 1, 4),
    ]


def test_causes_past_the_limit_are_summed_up():
    findings = run(program(*["alloc: 8"] * 230)).findings
    assert [each["cells"] for each in findings] == [1] * 200 + [30]


def test_a_realloc_of_a_freed_cell_is_found_after_its_address_is_used_again():
    steps = ("alloc: {size: 8, as: p}", "free: p", "alloc: {size: 8, as: q}")
    (finding,) = run(program(*steps, "realloc: {cell: p, size: 4}", "free: q")).findings
    assert (finding["kind"], finding["freed_line"], finding["line"]) == ("use_after_free", 12, 14)


def test_a_shallow_copy_names_both_deletes():
    (finding,) = run(
        program(
            "new: {class: Text, as: a}",
            "new: {class: Text, as: b}",
            "alloc: {size: 8, as: a.data}",
            "let: {b.data: a.data}",
            "delete: a",
            "delete: b",
        ),
        set={"heap.allocator": "tlsf"},
    ).findings
    assert finding["message"].endswith(
        "was freed at line 3 (in Text's destructor from line 15) "
        "and freed again at line 3 (in Text's destructor from line 16)"
    )


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("{new: {class: Node, as: n}}, {free: n}", "mismatched_delete"),
        ("{alloc: {size: 8, as: p}}, {delete: p}", "mismatched_delete"),
        ("{call: dangle}", "dangling_stack_pointer"),
    ],
)
def test_a_mistake_in_a_loop_is_found_once(body, kind):
    findings = run(program(f"repeat: {{times: 5, do: [{body}]}}")).findings
    assert [each["kind"] for each in findings] == [kind]


@pytest.mark.parametrize("allocator", ["rheap", "tlsf"])
@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        ("spawn: worker", "belongs to heap app/main, and this thread is using app/worker"),
        ("free: head + 4", "is 4 bytes into the live cell allocated at line 11"),
    ],
)
def test_the_panic_of_a_bad_free_says_what_the_address_was(allocator, mistake, told):
    steps = ("alloc: {size: 64, as: head}", mistake, "join: worker")
    result = run(
        program(*steps, worker="start: manual, steps: [{free: head}]"),
        set={"heap.allocator": allocator},
    )
    assert result.summary["problems"][0]["message"].endswith(told)


def test_the_story_of_a_stale_pointer_has_its_own_cell_and_then_the_next(cli, tmp_path):
    pushed = "{alloc: {size: 8, as: p}}, {cleanup.push: p}, {free: p}, {alloc: 8}, {leave: -1}"
    (tmp_path / "s.yaml").write_text(program("cleanup.create", f"trap: {{do: [{pushed}]}}"))
    cli("run", tmp_path / "s.yaml")
    story = [line.split()[2] for line in cli("explain", "--findings").stdout.splitlines()[5:]]
    assert story == ["heap.alloc", "cleanup.push", "heap.free", "heap.alloc", "cleanup.destroy"]
