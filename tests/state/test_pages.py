"""`emu pages` and `emu.pages`."""

import csv
import json
import random
from pathlib import Path

import pytest

import emu

# Silberschatz, Galvin and Gagne, Operating System Concepts, section 10.4.
TEXTBOOK = "7,0,1,2,0,3,0,4,2,3,0,3,2,1,2,0,1,7,0,1"


def test_the_textbook_s_faults_and_frames(cli):
    done = cli("pages", TEXTBOOK, "--frames", 3, "--policy", "fifo,lru,opt", "--json")
    policies = json.loads(done.stdout)["policies"]
    assert {name: each["faults"] for name, each in policies.items()} == {
        "fifo": 15,
        "lru": 12,
        "opt": 9,
    }
    steps = policies["opt"]["steps"]
    after_faults = ["".join(filter(None, step["frames"])) for step in steps if step["fault"]]
    assert after_faults == ["7", "70", "701", "201", "203", "243", "203", "201", "701"]
    assert steps[0].items() >= {"page": "7", "victim": None, "frames": ["7", None, None]}.items()
    assert [step["victim"] for step in steps if step["victim"]] == list("710432")


def test_lru_against_a_list():
    rng, recent, frames = random.Random(1), [], []
    names = [rng.choice(["a", "B", "P1", "0x1F", "007"]) for _ in range(200)]
    for name, step in zip(
        names, emu.pages(names, 3, "lru")["policies"]["lru"]["steps"], strict=True
    ):
        fault, victim = name not in recent, None
        if fault and len(frames) == 3:
            victim = recent.pop(0)
            frames[frames.index(victim)] = name
        elif fault:
            frames.append(name)
        recent = [*(each for each in recent if each != name), name]
        assert (step["page"], step["fault"], step["victim"]) == (name, fault, victim)
        assert step["frames"] == [*frames, None, None][:3]


@pytest.mark.parametrize(
    "typed", [["1 2 3"], ["1", "2", "3"], ["{1, 2, 3}."], ["1-2-3"], ["Pages: 1，2，3"]]
)
def test_a_string_as_people_paste_it(cli, typed):
    assert cli("pages", *typed, "--frames", 2).stdout == cli("pages", "1,2,3", "--frames", 2).stdout


def test_each_format(cli):
    def table(to):
        return cli("pages", "a_1 b a_1 c", "--frames", 2, "--policy", "lru", "--to", to).stdout

    assert list(csv.reader(table("csv").splitlines())) == [
        ["Policy", "Reference", "a_1", "b", "a_1", "c", "Faults"],
        ["lru", "frame 0", "a_1", "a_1", "a_1", "a_1", ""],
        ["lru", "frame 1", "", "b", "b", "c", ""],
        ["lru", "fault", "F", "F", "", "F", "3"],
        ["lru", "evicted", "", "", "", "b", ""],
    ]
    assert (
        table("markdown").splitlines()[2] == r"| lru | frame 0 | **a\_1** | a\_1 | a\_1 | a\_1 |  |"
    )
    latex = table("latex").splitlines()
    assert (latex[0], latex[-1]) == (r"\begin{tabular}{ll|cccc|r}", r"\end{tabular}")
    assert r" & frame 1 &  & \textbf{b} & b & \textbf{c} &  \\" in latex


def test_bits_hands_and_options(cli):
    def last_column(policy):
        arguments = ["1,2w,3,4,2", "--frames", 3, "--policy", policy, "--bits", "--to", "csv"]
        return [row[-2] for row in csv.reader(cli("pages", *arguments).stdout.splitlines())][1:4]

    assert last_column("clock") == ["4*", ">2*+", "3"]
    assert last_column("aging:interval=1:bits=4") == ["4 (0100)", "2+ (1001)", "3 (0010)"]


def test_a_wide_table_goes_on_below(cli):
    lines = cli("pages", " ".join(map(str, range(100))), "--frames", 1, "--policy", "fifo").stdout
    headings = [line.split()[1:] for line in lines.splitlines() if line.startswith("reference")]
    assert len(headings) == 2
    assert headings[0] + headings[1] == list(map(str, range(100)))


def test_traces():
    def pages_of(path, **options):
        return [
            step["page"]
            for step in emu.pages(path, 2, "lru", **options)["policies"]["lru"]["steps"]
        ]

    Path("letters.txt").write_text("Reference string: A, B, C, A\n")
    Path("program.txt").write_text(" L 00001ffe,4\n S 00005000,4\n L 00009000,4\n")
    assert pages_of("letters.txt") == list("ABCA")
    assert pages_of("program.txt") == ["0x1", "0x2", "0x5", "0x9"]
    assert pages_of(Path("program.txt"), page_size="16KiB", limit=2) == ["0x0", "0x1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1,-2,3"], "reference 2: '-2' is not a page"),
        ([","], "there are none"),
        (["gone.txt"], "gone.txt: there is no such trace file"),
        (["1", "--policy", "lur"], "--policy lur: unknown"),
        (["1", "--policy", "aging:4"], "'aging:4' is not a policy"),
        (["1", "--limit", "3"], "--limit: this is for a trace file"),
        (["1", "--to", "csv", "--json"], "either --to or --json"),
        (["1,2,3", "--frames", "1000000"], "holds at most 2 references"),
    ],
)
def test_bad_input(cli, arguments, message):
    done = cli("pages", "--frames", 3, *arguments)
    assert done.returncode == 2
    assert message in done.stderr
