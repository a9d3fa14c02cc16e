"""Panic numbers, protection, limits on resources, and scenarios that are refused."""

import pytest
from support import one_thread, plain_yaml, refusal, run

CHUNK = "{chunk.create: {size: 4KiB, max: 1MiB, as: c}}"
SERVER = "{server.create: s}, {connect: {server: s, as: session}}"

PANICS = {
    "{chunk.create: {size: 0x10, max: -0x10}}": ("USER", 99),
    "{chunk.create: {size: -1, max: 1}}": ("USER", 100),
    "{chunk.create: {size: 0x1001, max: 0x1000}}": ("USER", 101),
    "{chunk.create: {bottom: -1, top: 0, max: 1}}": ("USER", 120),
    "{chunk.create: {bottom: 0, top: -1, max: 1}}": ("USER", 121),
    "{chunk.create: {bottom: 2, top: 1, max: 1}}": ("USER", 122),
    "{chunk.create: {kind: disconnected, top: 2, max: 1}}": ("USER", 123),
    "{chunk.adjust: {chunk: 0, size: -0x10}}": ("USER", 102),
    "{chunk.adjust: {chunk: 0, bottom: -1, top: 0}}": ("USER", 124),
    "{chunk.adjust: {chunk: 0, bottom: 0, top: -1}}": ("USER", 125),
    "{chunk.adjust: {chunk: 0, bottom: 2, top: 1}}": ("USER", 126),
    "{chunk.commit: {chunk: 0, offset: -1, size: 1}}": ("USER", 157),
    "{chunk.commit: {chunk: 0, offset: 0, size: -1}}": ("USER", 158),
    "{chunk.allocate: {chunk: 0, size: -1}}": ("USER", 159),
    "{chunk.decommit: {chunk: 0, offset: -1, size: 1}}": ("USER", 160),
    "{chunk.decommit: {chunk: 0, offset: 0, size: -1}}": ("USER", 161),
    f"{{chunk.create: {{size: 1, name: {'n' * 81}}}}}": ("USER", 23),
    "{after: -1}": ("USER", 86),
    "{timer.after: {timer: 0, time: -1}}": ("USER", 87),
    "{semaphore.create: -1}": ("USER", 105),
    "{signal: {semaphore: 0, count: -1}}": ("USER", 106),
    "{complete: 0}": ("USER", 70),
    "{send: {session: 0, function: -1}}": ("USER", 72),
    "{chunk.adjust: {chunk: 0, size: 1}}": ("KERN-EXEC", 0),
    CHUNK + ", {let: {copy: c}}, {close: c}, {close: copy}": ("KERN-EXEC", 0),
    "{request.create: {as: r}}, {close: r}": ("KERN-EXEC", 0),
    CHUNK + ", {lock: c}": ("KERN-EXEC", 0),
    CHUNK + ", {join: c}": ("KERN-EXEC", 0),
    "{mutex.create: {as: m}}, {unlock: m}": ("KERN-EXEC", 1),
    "{let: {p: 63}}, {priority: p}": ("KERN-EXEC", 14),
    "{process.priority: supervisor}": ("KERN-EXEC", 14),
    SERVER + ", {receive: {async: true}}, receive": ("KERN-EXEC", 19),
    SERVER + ", {connect: {server: s, share: true}}": ("KERN-EXEC", 23),
    SERVER + ", {send: {session: session, async: true}}, {receive: {as: m}}, "
    "{let: {copy: m}}, {complete: m}, {complete: copy}": ("KERN-EXEC", 44),
    "{read: 0xC8000000}": ("KERN-EXEC", 3),
    "{read: stack.base - 4}": ("KERN-EXEC", 3),
    "{write: code.base}": ("KERN-EXEC", 3),
    "{execute: data.base}": ("KERN-EXEC", 3),
    "{execute: stack.base}": ("KERN-EXEC", 3),
    CHUNK + ", {execute: c.base}": ("KERN-EXEC", 3),
    CHUNK + ", {read: c.base + 4KiB}": ("KERN-EXEC", 3),
    CHUNK + ", {let: {at: c.base}}, {read: at}, {close: c}, {read: at}": ("KERN-EXEC", 3),
    CHUNK + ", {write: c.base}, {chunk.protect: c}, {read: c.base}, {write: c.base}": (
        "KERN-EXEC",
        3,
    ),
    "{heap.create: {as: h}}, {heap.switch: h}, {close: h}, {alloc: 8}": ("KERN-EXEC", 3),
}


@pytest.mark.parametrize("steps", PANICS)
def test_the_last_step_panics(steps):
    listed = plain_yaml(f"[{steps}]")
    result = run(one_thread(listed, code="4KiB", data="4KiB"))
    category, reason = PANICS[steps]
    assert result.exit() == ("panic", reason, category)
    assert result.metrics["steps"] == len(listed)


SHARING = """
    semaphores: {made: 0}
    processes:
      p:
        code: 4KiB
        threads:
          main:
            steps:
              - chunk.create: {size: 4KiB, as: private}
              - chunk.create: {name: g, size: 4KiB, as: c}
              - write: {at: c.base, value: 5}
              - signal: made
              - sleep: 1ms
      q:
        threads:
          main:
            steps:
              - wait: made
              - chunk.open: {name: g, as: c}
              - join: p
              - read: {at: c.base, as: x}
              - print: "{x}"
"""


@pytest.mark.parametrize(
    ("model", "in_p", "in_q"),
    [
        # Above a main chunk of 2 MiB; in p, above a private one of 1 MiB too.
        ("moving", 0x700000, 0x600000),
        ("multiple", 0x40000000, 0x40000000),
        # Whole pages: a main chunk of 1 MiB and 16 KiB; in p, a page of code and a private one too.
        ("flexible", 0x506000, 0x504000),
    ],
)
def test_a_global_chunk_has_one_frame_and_outlives_its_creator(model, in_p, in_q):
    result = run(SHARING, set={"kernel.memory_model": model}).assert_ok()
    write, read = result.of("access")
    assert (write["address"], read["address"]) == (hex(in_p), hex(in_q))
    assert (write["physical"], result.output) == (read["physical"], ["5"])


def test_a_process_whose_creator_never_resumes_it_is_panicked():
    result = run("""
        processes:
          parent: {threads: {main: {steps: [{spawn: {process: child, suspended: true}}]}}}
          child: {threads: {main: {}}}
    """)
    assert result.exit("child/main") == ("panic", 56, "KERN-EXEC")


def test_an_asid_is_needed_for_each_process_and_comes_back():
    scenario = """
        processes:
          parent:
            threads:
              main:
                steps:
                  - spawn: a
                  - spawn: {process: b, status: e}
                  - join: a
                  - spawn: b
                  - return: e
          a: {threads: {main: {steps: [{sleep: 1ms}]}}}
          b: {threads: {main: {}}}
    """
    assert run(scenario, set={"mmu.asids": 3}).assert_ok().exit("parent/main")[1] == -4


@pytest.mark.parametrize(
    "step",
    [
        "chunk.create: {size: 4KiB, max: 4KiB, status: e}",
        "chunk.open: {name: g, status: e}",
        "heap.create: {max: 4KiB, status: e}",
        "spawn: {thread: worker, status: e}",
        "spawn: {process: child, status: e}",
        "connect: {server: s, slots: 2, status: e}",
        "timer.create: {status: e}",
    ],
)
def test_a_request_fails_cleanly_wherever_the_kernel_heap_runs_out(step):
    """The heap is filled with handles, which are then closed one by one until the step fits."""
    scenario = f"""
        config: {{kernel: {{heap_max: 8KiB, memory_model: flexible}}}}
        processes:
          app:
            threads:
              main:
                steps:
                  - server.create: s
                  - chunk.create: {{name: g, size: 1, as: newest}}
                  - let: {{e: 0, failures: 0}}
                  - repeat:
                      while: e == 0
                      do:
                        - chunk.open: {{name: g, as: h, status: e}}
                        - let: {{newest: h or newest}}
                  - repeat:
                      while: e == KErrNoMemory
                      do:
                        - let: {{cells: kernel.cells, free: ram.free}}
                        - {step}
                        - assert: e == 0 or kernel.cells == cells and ram.free == free
                        - close: newest + 0
                        - let: {{newest: newest - 1, failures: failures + (e != 0)}}
                  - assert: e == 0 and failures > 0
              worker: {{start: manual}}
          child: {{start: manual, data: 4KiB, threads: {{main: {{}}}}}}
    """
    assert run(scenario).assert_ok().kernel.objects.heap.n_cells == 0


def test_a_reservation_cannot_grow_into_another_chunk():
    steps = [
        {"chunk.create": {"size": 1, "reserve": 1, "max": "800MiB", "as": "c"}},
        {"chunk.create": {"max": "800MiB", "as": "other"}},
        {"chunk.adjust": {"chunk": "c", "size": "2MiB", "status": "e"}},
        {"close": "other"},
        {"chunk.adjust": {"chunk": "c", "size": "2MiB"}},
        {"return": "e"},
    ]
    assert run(one_thread(steps)).assert_ok().exit()[1] == -4


@pytest.mark.once
def test_a_thousand_threads_fit_in_one_process():
    threads = {"main": {"steps": [{"join": "w"}]}, "w": {"count": 1000}}
    config = {"heap": {"track_accesses": False}}
    run({"config": config, "processes": {"app": {"threads": threads}}}).assert_ok()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"wait": "redy"}, "did you mean 'ready'"),
        ({"lock": "ready"}, "mutexes: [NAME]"),
        ({"chunk.create": {"name": "a"}}, "needs `size` or `max`"),
        ({"chunk.create": {"kind": "normal", "top": 1}}, "no `bottom` or `top`"),
        ({"chunk.adjust": {"chunk": 0, "top": 1}}, "both `bottom` and `top`"),
        ({"send": {"session": 0, "args": [1, 2, 3, 4, 5]}}, "four arguments"),
        ({"send": {"session": 0, "args": [{"at": 1}]}}, "needs `at`, and `size` or `max`"),
        ({"kill": {"thread": "main", "type": "panic"}}, "needs a `category`"),
        ({"heap.create": {"min": "2MiB", "max": "1MiB"}}, "below min"),
    ],
)
def test_a_bad_step_is_refused(step, message):
    assert message in refusal(one_thread([step]) | {"semaphores": {"ready": 0}})


def test_threads_cannot_all_share_a_heap_that_none_owns():
    threads = {"main": {}, "a": {"heap": {"share": "b"}}, "b": {"heap": {"share": "a"}}}
    assert "no thread owns" in refusal({"processes": {"app": {"threads": threads}}})
