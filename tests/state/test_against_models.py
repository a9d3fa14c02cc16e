"""The state that is shown equals a plain model's, at every event of random runs."""

import random
from collections import deque

import pytest
import whole_system
from support import plan_of, run

import emu
from emu.analysis.moments import watch
from emu.base.bundled import bundled
from emu.base.events import Subscription
from emu.base.host import is_compiled
from emu.runs.machine import Machine
from emu.runs.state import PARTS, describe

PAGE, LINE, N_FRAMES, TLB_SETS, CACHE_SETS, WAYS = 64, 16, 4, 2, 4, 2


def states(scenario, parts=PARTS, **options):
    found = []
    watch(
        plan_of(scenario, **options),
        range(1, 10**9),
        lambda kernel, _: describe(kernel, parts),
        found.append,
    )
    assert [state["seq"] for state in found] == list(range(1, len(found) + 1))
    return found


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class PagedMachine:
    """An LRU TLB and cache over a pager, in lists. `access` yields at each event, after it."""

    def __init__(self, policy):
        self.policy = policy
        self.tlb = [[] for _ in range(TLB_SETS)]  # pages, least recently used first
        self.cache = [{} for _ in range(CACHE_SETS)]  # line: dirty, in the same order
        self.frames = {}  # by page that is resident
        self.order = []  # those pages, next victim first
        self.touched, self.evicted, self.referenced, self.dirty = set(), set(), set(), set()
        self.uses = {}
        self.in_transit = None

    def access(self, address, writes):
        page = address // PAGE
        entries = self.tlb[page % TLB_SETS]
        self.touched.add(page)
        if page not in entries:
            yield "tlb.miss"
        if page in self.frames:
            self._use(page, writes)
        else:
            yield from self._fault(page, writes)
        entries[:] = [*(each for each in entries if each != page), page][-WAYS:]
        line = (self.frames[page] * PAGE + address % PAGE) // LINE
        lines = self.cache[line % CACHE_SETS]
        if line not in lines:
            yield "l1d.miss"
        lines[line] = lines.pop(line, False) or writes
        if len(lines) > WAYS:
            del lines[next(iter(lines))]
        yield "access"

    def _use(self, page, writes):
        self.referenced.add(page)
        self.dirty |= {page} if writes else set()
        self.uses[page] += 1
        if self.policy in ("lru", "lfu"):
            self.order.append(self.order.pop(self.order.index(page)))

    def _fault(self, page, writes):
        frame, later = len(self.frames), ["page.in"] * (page in self.evicted)
        if frame < N_FRAMES:
            later = ["page.fault"]
        else:
            yield "page.fault"
            victim = self._victim()
            later = ["page.evict", *["page.writeback"] * (victim in self.dirty), *later]
            frame = self.frames.pop(victim)
            self.evicted.add(victim)
            for holder in (self.order, self.tlb[victim % TLB_SETS], self.referenced, self.dirty):
                if victim in holder:
                    holder.remove(victim)
        self.frames[page], self.uses[page] = frame, 0
        self.order.append(page)
        self._use(page, writes)
        self.in_transit = page if len(later) > 1 else None
        yield from later
        self.in_transit = None

    def _victim(self):
        while self.policy == "clock" and self.order[0] in self.referenced:
            self.referenced.remove(self.order[0])
            self.order.append(self.order.pop(0))
        return self.ranked()[0]

    def ranked(self):
        return sorted(self.order, key=self.uses.get) if self.policy == "lfu" else self.order

    def check(self, state):
        frames, bits = self.frames, lambda page: (page in self.referenced, page in self.dirty)
        assert columns(state["tlb"], "set", "page", "frame") == [
            (i, hex(page), frames[page]) for i, pages in enumerate(self.tlb) for page in pages
        ]
        assert columns(state["pages"], "page", "valid", "frame", "referenced", "dirty") == [
            (hex(page), page in frames and page != self.in_transit, frames.get(page), *bits(page))
            for page in sorted(self.touched)
        ]
        assert columns(state["frames"], "frame", "page", "referenced", "dirty") == [
            (frames[page], hex(page), *bits(page)) for page in self.ranked()
        ]
        assert columns(state["caches"], "set", "address", "dirty") == [
            (i, hex(line * LINE), dirty)
            for i, lines in enumerate(self.cache)
            for line, dirty in lines.items()
        ]
        hands = {"hand": frames[self.order[0]]} if self.policy == "clock" and frames else {}
        assert state["policy"]["hands"] == hands
        assert [row["counters"] for row in state["frames"]] == [
            {"uses": self.uses[page]} if self.policy == "lfu" else {} for page in self.ranked()
        ]


def paged_scenario(policy, accesses):
    return {
        "config": {
            "mmu": {"page_size": PAGE, "address_bits": 14, "levels": 1, "table_bits": "none"}
            | {"tlb": {"entries": TLB_SETS * WAYS, "ways": WAYS, "policy": "lru"}},
            "caches": {"l1d": {"size": CACHE_SETS * WAYS * LINE, "ways": WAYS, "line": LINE}},
            "memory": {"ram": "4KiB"},
            "paging": {"policy": policy, "frames": N_FRAMES},
        },
        "layout": "flat",
        "steps": [
            {"write": {"at": at, "value": 1}} if writes else {"read": at} for at, writes in accesses
        ],
    }


def random_accesses(seed, n):
    rng = random.Random(seed)
    return [(4 * rng.randrange(7 * PAGE // 4), rng.random() < 0.3) for _ in range(n)]


@pytest.mark.parametrize("policy", ["fifo", "lru", "clock", "lfu"])
def test_tlb_page_table_frames_and_cache(policy):
    accesses, model = random_accesses(policy, 150), PagedMachine(policy)
    shown = deque(states(paged_scenario(policy, accesses), ["tlb", "pages", "frames", "caches"]))
    while shown[0]["event"]["event"] != "tlb.miss":
        model.check(shown.popleft())
    for access in accesses:
        for kind in model.access(*access):
            assert shown[0]["event"]["event"] == kind
            model.check(shown.popleft())
    assert model.evicted
    while shown[0]["event"]["event"] != "page.unmap":
        model.check(shown.popleft())
    left = PagedMachine(policy)
    left.cache = model.cache
    for state in shown:
        left.check(state)


def test_one_event_alone_and_a_paused_run_give_the_same_state():
    scenario = paged_scenario("clock", random_accesses(1, 12))
    shown, result, paused = states(scenario), emu.run(scenario), emu.start(scenario)
    for state in shown[::3]:
        assert emu.show(result, at=state["seq"]) | {"event": state["event"]} == state
    n_pauses = 0
    while paused.step():
        state, n_pauses = paused.state(), n_pauses + 1
        expected = shown[state["seq"] - 1]
        assert state | {"event": expected["event"], "cycle": expected["cycle"]} == expected
    assert n_pauses > 24


def test_each_core_s_tlb_and_every_process_s_pages():
    rng = random.Random(2)

    def threads():
        steps = lambda: [{"read": rng.randrange(6) << 12} for _ in range(40)]  # noqa: E731
        return {name: {"steps": steps(), "critical": "ordinary"} for name in ("main", "other")}

    scenario = {
        "config": {
            "cpu": {"cores": 2},
            "mmu": {"tlb": {"entries": 4, "ways": "full", "policy": "lru"}},
        },
        "processes": {name: {"layout": "flat", "threads": threads()} for name in "ab"},
    }
    tlbs, n_checked = [[], []], 0
    for state in states(scenario, ["tlb"]):
        event = state["event"]
        if event["event"] == "access":
            entry = event["thread"][0], hex(int(event["address"], 16) >> 12)
            own = tlbs[event["core"]]
            own[:] = [*(each for each in own if each != entry), entry][-4:]
            n_checked += 1
        elif event["event"] == "page.unmap":
            tlbs = [[each for each in own if each[0] != event["process"]] for own in tlbs]
        assert columns(state["tlb"], "core", "process", "page") == [
            (core, *entry) for core, own in enumerate(tlbs) for entry in own
        ]
    assert n_checked == 160


def test_cells_and_a_free_list_in_list_order():
    """First fit over a list that takes freed cells at its front, and never joins them."""
    rng, steps, live = random.Random(3), [], []
    for n in range(80):
        if live and rng.random() < 0.45:
            steps.append({"free": live.pop(rng.randrange(len(live)))})
        else:
            steps.append({"alloc": {"size": 8 * rng.randint(1, 6), "as": f"p{n}"}})
            live.append(f"p{n}")
    allocator = {"name": "free_list", "header": 0, "order": "front", "coalesce": False}
    printing = [each for step in steps for each in (step, {"print": "done"})]
    shown = states({"config": {"heap": {"allocator": allocator}}, "steps": printing}, ["heap"])
    free, used, todo = [], {}, deque(steps)
    for state in shown:
        event = state["event"]
        if event["event"] == "heap.start":
            free = [(int(event["base"], 16), event["size"])]
        elif event["event"] == "heap.alloc":
            size, name = todo.popleft()["alloc"].values()
            i = next(i for i, (_, length) in enumerate(free) if length >= size)
            at, length = free[i]
            free[i : i + 1] = [(at + size, length - size)] * (length > size)
            used[name] = at, size
        elif event["event"] == "heap.free":
            free.insert(0, used.pop(todo.popleft()["free"]))
        elif event["event"] == "thread.exit":
            break
        for heap in state["heap"]:
            (listed,) = heap["free_lists"].values()
            assert columns(listed, "address", "length") == [(hex(at), n) for at, n in free]
            cells = sorted([(*each, True) for each in free] + [(*c, False) for c in used.values()])
            assert columns(heap["cells"], "address", "length", "free") == [
                (hex(at), *rest) for at, *rest in cells
            ]
            held = {
                name: cell["address"]
                for cell in heap["cells"]
                for name in cell.get("variables", [])
            }
            if event["event"] == "print":
                assert all(held[name] == hex(at) for name, (at, _) in used.items())
    assert not todo


@pytest.mark.parametrize("collector", ["mark_sweep", "copying", "mark_compact"])
def test_objects_with_their_edges_counts_and_colours(collector):
    """The program gives the graph, and the log says only where objects are and when they turn."""
    rng, names = random.Random(collector), "abcd"
    program = [("new", name, None) for name in names]
    for _ in range(60):
        kind = rng.choice(["new", "copy", "left", "left", "right", "right", "collect"])
        program.append((kind, rng.choice(names), rng.choice(names)))
    steps = {
        "new": lambda x, y: {"new": {"class": "Node", "as": x}},
        "copy": lambda x, y: {"let": {x: y}},
        "left": lambda x, y: {"let": {f"{x}.left": y}},
        "right": lambda x, y: {"let": {f"{x}.right": y}},
        "collect": lambda x, y: "gc.collect",
    }
    scenario = {
        "config": {"heap": {"collector": collector}},
        "classes": {"Node": {"refs": ["left", "right"]}},
        "steps": [each for kind, *xy in program for each in ({"print": kind}, steps[kind](*xy))],
    }
    objects, variables, todo, step, kinds = {}, {}, deque(program), None, set()

    def take_step(made=None):
        kind, x, y = step
        if kind in ("left", "right"):
            variables[x]["edges"][kind] = variables[y]
        elif kind != "collect":
            variables[x] = made or variables[y]

    for state in states(scenario, ["objects"]):
        event, kind = state["event"], state["event"]["event"]
        kinds.add(kind)
        if kind == "thread.exit":
            break
        if kind == "chunk.commit":  # which is shown with the allocation or the move that needed it
            continue
        if kind == "heap.alloc":
            objects[event["address"]] = made = {
                "at": event["address"],
                "edges": {},
                "colour": "white",
            }
            step = take_step(made)
        elif step and step[0] != "new" and kind in ("print", "access", "tlb.miss"):
            step = take_step()
        if kind == "print":
            step = todo.popleft()
        elif kind in ("gc.shade", "gc.scan"):
            objects[event["address"]]["colour"] = "grey" if kind == "gc.shade" else "black"
        elif kind == "gc.move":
            objects[event["address"]] = moved = objects.pop(event["from"])
            moved["at"] = event["address"]
        elif kind == "gc.free":
            del objects[event["address"]]
        elif kind == "gc.end":
            for each in objects.values():
                each["colour"] = "white"
        rows = {row["address"]: row for row in state["objects"]}
        assert rows.keys() == objects.keys()
        for at, each in objects.items():
            assert rows[at]["edges"] == {name: to["at"] for name, to in each["edges"].items()}
            assert rows[at]["variables"] == [name for name in variables if variables[name] is each]
            if kind != "gc.move":
                assert rows[at]["colour"] == each["colour"]
    assert {"gc.shade", "gc.scan", "gc.free"} <= kinds


def test_reference_counts():
    rng, names = random.Random(5), "abc"
    program = [(name, None) for name in names]
    program += [
        (rng.choice([*names, "a.next", "b.next"]), rng.choice([*names, None])) for _ in range(60)
    ]
    steps = [{"let": {x: y}} if y else {"new": {"class": "Node", "as": x}} for x, y in program]
    scenario = {
        "config": {"heap": {"collector": "refcount"}},
        "classes": {"Node": {"refs": ["next"]}},
        "steps": [each for step in steps for each in (step, {"print": "done"})],
    }
    shown = [each for each in states(scenario, ["objects"]) if each["event"]["event"] == "print"]
    variables, nexts = {}, {}  # objects are numbered

    def count(obj):
        return [*variables.values(), *nexts.values()].count(obj)

    for number, ((x, y), state) in enumerate(zip(program, shown, strict=True)):
        nexts |= {} if y else {number: None}
        holder, key = (nexts, variables[x[0]]) if "." in x else (variables, x)
        holder[key] = variables[y] if y else number
        while unheld := [obj for obj in nexts if count(obj) == 0]:
            del nexts[unheld[0]]
        assert sorted(columns(state["objects"], "variables", "references")) == sorted(
            ([name for name in names if variables.get(name) == obj], count(obj)) for obj in nexts
        )


def test_the_ready_queue_and_since_when_each_thread_has_waited():
    rng = random.Random(6)
    work = {f"t{n}": rng.randint(1, 30) * 10 + 5 for n in range(5)}
    threads = {
        name: {"steps": [{"compute": n}], "critical": "ordinary"} for name, n in work.items()
    }
    scenario = {
        "config": "ideal",
        "processes": {"app": {"layout": "flat", "threads": threads}},
    }
    queue, now, expected = deque((name, 0) for name in work), 0, []
    while queue:
        name, _ = queue.popleft()
        if not expected or expected[-1][1] != f"app/{name}":
            expected.append((now, f"app/{name}", [(f"app/{each}", since) for each, since in queue]))
        turn = min(40, work[name])
        now, work[name] = now + turn, work[name] - turn
        queue += [(name, now)] * (work[name] > 0)
    found = []
    settings = {"kernel.scheduler": "round_robin", "kernel.timeslice": 40}
    for state in states(scenario, ["threads"], set=settings):
        rows = {row["name"]: row for row in state["threads"]}
        if state["event"].get("to", "").startswith("app/"):
            assert rows[state["event"]["to"]]["state"] == "running"
            ready = [(name, rows[name]["since"]) for name in state["ready"]]
            found.append((state["cycle"], state["event"]["to"], ready))
    assert found == expected


@pytest.mark.parametrize("name", ["lost_object", "client_server", "two_phase_construction"])
def test_looking_changes_nothing(name):
    text = bundled("scenario")[name].read_text()
    assert [state["event"] for state in states(text)] == run(text).events


@pytest.mark.parametrize("seed", range(12 if is_compiled() else 2))
def test_the_parts_agree_in_a_random_whole_system(seed):
    """And the run goes as it does when nobody looks."""
    plan, events, shown = plan_of(whole_system.scenario(seed), seed=seed), [], []
    Machine(plan, [Subscription(events.append, ["*"])]).run()
    first = random.Random(seed).randrange(1, len(events))
    watch(plan, range(first, first + 120), lambda kernel, _: describe(kernel), shown.append)
    assert [state["event"] for state in shown] == events[first - 1 : first + 119]
    for state in shown:
        valid = {(row["page"], row["frame"]) for row in state["pages"] if row["valid"]}
        assert set(columns(state["tlb"], "page", "frame")) <= valid
        assert {frame for _, frame in valid} <= {row["frame"] for row in state["frames"]}
        ready = {row["name"] for row in state["threads"] if row["state"] == "ready"}
        assert ready >= set(state["ready"])
        # One that a core has taken from the queue stays ready until that core has caught up.
        assert len(ready) - len(state["ready"]) < plan.config.cpu.cores
