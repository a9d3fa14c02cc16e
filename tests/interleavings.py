"""Scripted interleavings of a program with one cycle of marking."""

from support import run

# Each case: what is set up, then the steps of the cycle. A and B are rooted; r is a variable.
CASES = {
    "L1": ("B.f=C", "scan A; r=B.f; A.f=r; B.f=null; r=null"),
    "L2": ("B.f=C; B.f.f=D", "scan A; r=B.f; r=r.f; A.f=r; B.f=null; r=null"),
    "L3": ("B.f=C", "r=B.f; B.f=null"),
    "L4": ("r=C", "scan A; A.f=r; r=null; stack main"),
    "L5": ("", "scan A; r=N; A.f=r; r=null"),
    "L6": ("", "r=N"),
    "F1": ("B.f=C", "B.f=null"),
    "F2": ("B.f=C", "scan A; r=B.f; A.f=r; B.f=null; A.f=null; r=null"),
}
COLUMNS = [
    ("none", False),
    ("dijkstra", False),
    ("dijkstra", True),
    ("steele", True),
    ("yuasa", False),
    ("baker", False),
    ("hybrid", False),
]


def steps_of(script):
    for item in filter(None, map(str.strip, script.split(";"))):
        if " " in item:
            yield {"gc.step": dict([item.split()])}
        else:
            target, value = item.split("=")
            yield (
                {"new": {"class": value, "as": target}}
                if value in "ABCDN"
                else {"let": {target: value}}
            )


def play(case, **collector):
    before, during = CASES[case]
    steps = [*steps_of(f"A=A; B=B; r=null; {before}"), "gc.start", *steps_of(during), "gc.finish"]
    return run(
        {
            "config": {
                "heap": {"collector": {"name": "mark_sweep", "mode": "incremental", **collector}}
            },
            "classes": {name: {"size": 16, "refs": ["f"]} for name in "ABCDN"},
            "processes": {
                "app": {"globals": {"A": 0, "B": 0}, "threads": {"main": {"steps": steps}}}
            },
        }
    )
