"""`emu mark`, on a quiz folder of format 1 that is written out here."""

import csv
import json
import re
from pathlib import Path

import pytest
import yaml

import emu

QUESTIONS = [
    {"name": "mean_wait", "marks": 1, "shape": "one", "base": 10, "words": []},
    {
        "name": "physical",
        "marks": 4,
        "shape": "list",
        "base": 16,
        "words": ["fault"],
        "labels": "pqrs",
    },
    {"name": "tlb", "marks": 4, "shape": "list", "base": None, "words": ["hit", "miss"]},
    {"name": "freed", "marks": 3, "shape": "set", "base": None, "words": "ABCDE"},
]
KEY = """\
mean_wait: 7.4
physical: [0x354, fault, 0xb1, 0xace]
tlb: [hit, miss, miss, hit]
freed: [A, C, D]
"""


@pytest.fixture(autouse=True)
def _quiz():
    manifest = {"format": 1, "kind": "any", "seed": 0, "policies": [], "students": ["ann", "=bo"]}
    manifest["questions"] = [each | {"text": "?", "hint": "Think."} for each in QUESTIONS]
    Path("quiz/key").mkdir(parents=True)
    Path("in").mkdir()
    Path("quiz/quiz.json").write_text(json.dumps(manifest))
    for student in manifest["students"]:
        Path(f"quiz/key/{student}.yaml").write_text(KEY)


def marked(content):
    Path("in/ann.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    row = emu.mark("quiz", "in")["rows"][0]
    return row["mark"], row["feedback"]


def changed(line):
    return re.sub(rf"(?m)^{re.match('[a-z_]+', line.lower())[0]}:.*", lambda _: line, KEY)


@pytest.mark.parametrize(
    "line",
    [
        "mean_wait: 7.40",
        "mean_wait: 7,4",
        "mean_wait: 37/5  # 37 in all",
        "mean_wait:7.4 cycles",
        "Mean_Wait = '7.4'",
        "mean_wait：７.４",
        "physical: 852 fault 177 2766",
        "physical: 0X354,FAULT,0XB1,0x0ACE",
        "physical: 354, page fault, 0b1, ace",
        "physical: 354h; F; 0b10110001; 2766.",
        "physical:\n\t- 0x354\n\t- fault\n\t- 177\n\t- 0xAcE",
        "physical: q = fault, p=852, R: 0xb1, s:2766",
        "tlb: H M m h",
        "tlb: HMMH",
        "tlb: Hit -> Miss -> Miss -> Hit",
        "freed: {d, a, c}",
        "freed: A, C and D\nname: Ann Lee\nremark: B was hard",
        "freed:\nfreed: cda",
    ],
)
def test_a_right_answer_may_be_typed_in_any_usual_way(line):
    assert marked(changed(line)) == (12, "")


@pytest.mark.parametrize(
    "content",
    [
        KEY.replace("\n", "\r\n").encode("utf-16"),
        KEY.encode("utf-8-sig"),
        f"# Zoë\n{KEY}".encode("cp1252"),
        f"```yaml\n{KEY}```\n",
        yaml.dump(yaml.safe_load(KEY)),
        json.dumps(yaml.safe_load(KEY)),
    ],
)
def test_a_file_may_be_saved_in_any_usual_way(content):
    assert marked(content) == (12, "")


@pytest.mark.parametrize(
    ("line", "lost", "fault"),
    [
        ("mean_wait: 7", 1, "is wrong. Think."),
        ("mean_wait: -7.4", 1, "is wrong. Think."),
        ("mean_wait: 7.4 7.6", 1, "must be one number. Think."),
        ("mean_wait: null", 1, "has no answer"),
        ("mean_wait: 1e999999999", 1, "cannot be read; write one number"),
        ("mean_wait: !!python/object/apply:os.mkdir [ran]", 1, "cannot be read; write one number"),
        ("mean_wait: 7\nmean_wait: 7.4", 1, "is answered more than once; keep one answer"),
        ("physical: 0x354 fault 0xb2 0xace", 1, "first goes wrong at its 3rd item. Think."),
        ("physical: 0x354 fault", 2, "stops too soon. Think."),
        ("physical: 0x354 fault 0xb1 0xace 0", 1, "goes on too long. Think."),
        ("tlb: hit hit hit hit", 2, "is not all right. Think."),
        ("freed: A C", 1, "leaves something out. Think."),
        ("freed: A B C D E", 2, "has too much. Think."),
        ("freed: B", 3, "leaves something out and has too much. Think."),
    ],
)
def test_a_wrong_answer_loses_its_share_and_is_not_told_the_key(line, lost, fault):
    assert marked(changed(line)) == (12 - lost, f"{line.partition(':')[0]} {fault}")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"PK\3\4\xff", "none of this quiz's"), ("", "none of this"), (KEY * 999, "over 64 KiB")],
    ids=["binary", "empty", "huge"],
)
def test_a_file_that_is_no_answer_file_gets_nothing(content, problem):
    mark, feedback = marked(content)
    assert (mark, problem in feedback) == (0, True)


def test_a_link_to_the_key_gets_nothing():
    Path("in/ann.yaml").symlink_to("../quiz/key/ann.yaml")
    assert emu.mark("quiz", "in")["rows"][0]["mark"] == 0


def test_everyone_has_a_row_and_stray_files_are_named(cli):
    Path("in/Ann.yaml.txt").write_text(changed("mean_wait: 7"))
    Path("in/cy.yaml").write_text(KEY)
    done = cli("mark", "quiz", "in", "-o", "marks.csv")
    with open("marks.csv", newline="") as marks:
        assert list(csv.reader(marks)) == [
            ["student", "mark", "out_of", "feedback"],
            ["ann", "11", "12", "mean_wait is wrong. Think."],
            ["'=bo", "0", "12", "no file named =bo.yaml was handed in"],
        ]
    assert "Nothing from: =bo" in done.stdout
    assert "cy.yaml" in done.stderr
    assert "ann: 11 of 12\n  mean_wait is wrong" in cli("mark", "quiz", "in").stdout
    assert json.loads(cli("mark", "quiz", "in", "--json").stdout) == emu.mark("quiz", "in")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["in", "quiz"], "name the folder that `emu quiz` wrote"),
        (["quiz", "nowhere"], "name a folder"),
        (["quiz", "in", "-o", "quiz/key/ann.yaml"], "never overwritten"),
        (["quiz", "in", "-o", "no/marks.csv"], "a folder that exists"),
    ],
)
def test_the_lecturers_mistakes_are_refused(cli, arguments, problem):
    done = cli("mark", *arguments)
    assert (done.returncode, problem in done.stderr) == (2, True)


def test_a_damaged_key_marks_no_one():
    Path("quiz/key/ann.yaml").write_text(changed("tlb:"))
    with pytest.raises(emu.InputError, match=r"ann\.yaml: the key needs one answer to `tlb`"):
        emu.mark("quiz", "in")
