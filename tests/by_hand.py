"""Solve each kind of quiz from its handout alone, by the rules that the handout states."""

import re
from statistics import fmean


def rows(handout, first_title):
    """The cells of the table whose first column has this title."""
    lines = re.search(rf"^\| {first_title} .*?\n(.*?)\n\n", handout, re.M | re.S)[1].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[1:]]


def number(handout, pattern):
    return int(re.search(pattern.replace("N", r"(\d+)").replace(" ", r"\s"), handout)[1])


def shown(handout):
    """The numbers that are set off on a line of their own."""
    return [int(each, 0) for each in re.search(r"^    (\d.*)", handout, re.M)[1].split()]


def replacement(handout, policy):
    references, n_frames = shown(handout), number(handout, "has N frames")
    frames, victims, loaded, used, bit, hand = [], [], {}, {}, {}, 0
    for now, page in enumerate(references):
        if page not in frames and len(frames) == n_frames:
            while policy == "clock" and bit[frames[hand]]:
                bit[frames[hand]], hand = False, (hand + 1) % n_frames
            ranks = {
                each: {
                    "fifo": loaded[each],
                    "lru": used[each],
                    "mru": -used[each],
                    "lfu": (references[loaded[each] : now].count(each), used[each]),
                    "opt": (-[*references, each].index(each, now), -loaded[each]),
                    "clock": each != frames[hand],
                }[policy]
                for each in frames
            }
            victims.append(min(ranks, key=ranks.get))
            frames[frames.index(victims[-1])] = page
            loaded[page], hand = now, (hand + 1) % n_frames
        elif page not in frames:
            frames.append(page)
            loaded[page] = now
        used[page], bit[page] = now, True
    return {"faults": n_frames + len(victims), "victims": victims}


def scheduling(handout, policy):
    jobs = {name: (int(arrival), int(n)) for name, arrival, n in rows(handout, "Job")}
    quantum = number(handout, "quantum is N")
    left = {name: n for name, (_, n) in jobs.items()}
    level, used = dict.fromkeys(jobs, 0), dict.fromkeys(jobs, 0)
    queue, chart, expired = [], [], []
    while any(left.values()):
        queue += [name for name in jobs if jobs[name][0] == len(chart)] + expired
        running = chart[-1] if chart else None
        ranks = {
            name: {
                "sjf": (name != running, left[name]),
                "srtf": (left[name], name != running, jobs[name][0]),
                "mlfq": level[name],
            }.get(policy, 0)
            for name in queue
        }
        chart.append(job := min(ranks, key=ranks.get))
        left[job] -= 1
        used[job] += 1
        limit = {"round_robin": quantum, "mlfq": quantum << level[job]}.get(policy)
        expired = [job] if used[job] == limit and left[job] else []
        if expired or not left[job]:
            queue.remove(job)
            used[job], level[job] = 0, min(level[job] + 1, 2)
    ends = {name: len(chart) - chart[::-1].index(name) for name in jobs}
    return {
        "order": [job for job, before in zip(chart, [None, *chart], strict=False) if job != before],
        "ends": list(ends.values()),
        "turnaround": fmean(ends[name] - arrival for name, (arrival, _) in jobs.items()),
        "waiting": fmean(ends[name] - arrival - n for name, (arrival, n) in jobs.items()),
        "response": fmean(chart.index(name) - arrival for name, (arrival, _) in jobs.items()),
    }


def allocation(handout, policy):
    owners, header = ["."] * number(handout, "has N bytes"), number(handout, "header of N")

    def holes():
        return [(each.start(), len(each[0])) for each in re.finditer(r"\.+", "".join(owners))]

    given = {}
    for name, size, freed in re.findall(r"(\w) = malloc\((\d+)\);|free\((\w)\);", handout):
        if freed:
            owners = ["." if owner == freed else owner for owner in owners]
            continue
        length, sign = int(size) + header, {"first": 0, "best": 1, "worst": -1}[policy]
        given[name] = "fail"
        if fitting := [(sign * n, start) for start, n in holes() if n >= length]:
            start = min(fitting)[1]
            owners[start : start + length] = name * length
            given[name] = start + header
    starts, lengths = map(list, zip(*holes(), strict=True))
    return {"addresses": [given[name] for name in "pqrs"], "starts": starts, "lengths": lengths}


def marking(handout, policy):
    graph = {name: [c for c in fields if c != "-"] for name, *fields in rows(handout, "Object")}
    roots = re.findall(r"root\d refers to (\w)", handout)
    if policy == "refcount":
        kept = set(graph)
        while dead := kept - {*roots, *(child for name in kept for child in graph[name])}:
            kept -= dead
        return {"freed": sorted(graph.keys() - kept)}
    waiting, order = list(roots), []
    while waiting:
        order.append(waiting.pop(-1 if policy == "mark_sweep" else 0))
        for child in graph[order[-1]]:
            waiting += [child] * (child not in order + waiting)
        if len(order) == 3:
            grey = sorted(waiting)
    return {"order": order, "grey": grey, "freed": sorted(graph.keys() - set(order))}


def look_up(ways, n_ways, wanted, policy):
    """In one set, whose next victim is first. Gives the outcome, and any victim."""
    if wanted in ways:
        if policy == "lru":
            ways.append(ways.pop(ways.index(wanted)))
        return "hit", None
    ways.append(wanted)
    return "miss", ways.pop(0) if len(ways) > n_ways else None


def translation(handout, policy):
    size, n_ways = number(handout, "pages of N bytes"), number(handout, "sets of N entries")
    table = {int(p, 0): int(f, 0) for p, valid, f in rows(handout, "Page") if valid == "1"}
    sets = [[int(page, 0) for page in pages] for _, *pages in rows(handout, "Set")]
    parts = [divmod(address, size) for address in shown(handout)]
    return {
        "pages": [page for page, _ in parts],
        "physical": [table[page] * size + at if page in table else "fault" for page, at in parts],
        "tlb": [look_up(sets[page % len(sets)], n_ways, page, policy)[0] for page, _ in parts],
    }


def cache(handout, policy):
    line, n_ways = number(handout, "lines of N bytes"), number(handout, "is N-way")
    sets = [[] for _ in range(number(handout, "holds N bytes") // line // n_ways)]
    answers, dirty = {"sets": [], "tags": [], "outcomes": [], "writebacks": 0}, set()
    for _, kind, address in rows(handout, "Number"):
        tag, index = divmod(int(address, 0) // line, len(sets))
        outcome, victim = look_up(sets[index], n_ways, tag, policy)
        answers["writebacks"] += (index, victim) in dirty
        dirty.discard((index, victim))
        if kind == "write":
            dirty.add((index, tag))
        for name, value in {"sets": index, "tags": tag, "outcomes": outcome}.items():
            answers[name].append(value)
    return answers


def solve(kind, handout):
    """The answer to each question that the handout asks."""
    known = {}
    for policy in re.findall(r"^### `(\w+)`", handout, re.M):
        answers = globals()[kind](handout, policy)
        known |= answers | {f"{policy}_{name}": value for name, value in answers.items()}
    return {name: known[name] for name in re.findall(r"^- `(\w+)` \(\d+ mark", handout, re.M)}
