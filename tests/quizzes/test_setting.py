"""`emu quiz`."""

import json
from pathlib import Path

import by_hand
import pytest
import yaml

import emu
from emu.base.plugins import modules_in
from emu.quizzes.setting import KINDS, find_kind

STUDENTS = [f"s{n}" for n in range(12)]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.once
@pytest.mark.parametrize("kind", modules_in(KINDS))
def test_each_key_follows_from_its_handout_alone(kind):
    emu.quiz(kind, STUDENTS, "quiz", policies=find_kind(kind).rules, seed=0)
    keys = set()
    for student in STUDENTS:
        text = Path(f"quiz/key/{student}.yaml").read_text()
        key = yaml.safe_load(text)
        assert key == by_hand.solve(kind, Path(f"quiz/handouts/{student}.md").read_text())
        assert yaml.safe_load(Path(f"quiz/answers/{student}.yaml").read_text()) == dict.fromkeys(
            key
        )
        assert "# The working for" in text
        for answer in key.values():
            if isinstance(answer, list) and {"hit", "miss"} & set(answer):
                assert min(answer.count("hit"), answer.count("miss")) >= 3
        keys.add(json.dumps(key))
    assert len(keys) == len(STUDENTS)
    assert {row["mark"] / row["out_of"] for row in emu.mark("quiz", "quiz/key")["rows"]} == {1}
    assert {row["mark"] for row in emu.mark("quiz", "quiz/answers")["rows"]} == {0}


def test_a_replacement_problem_has_hits_and_evictions_and_tells_the_policies_apart():
    emu.quiz("replacement", STUDENTS, "quiz", seed=0)
    for student in STUDENTS:
        key = yaml.safe_load(Path(f"quiz/key/{student}.yaml").read_text())
        n_references = len(by_hand.shown(Path(f"quiz/handouts/{student}.md").read_text()))
        assert 6 <= key["opt_faults"] <= key["fifo_faults"] <= n_references - 3
        assert len({tuple(key[f"{policy}_victims"]) for policy in ("fifo", "lru", "opt")}) == 3


def test_a_problem_follows_from_the_name_and_the_seed(cli):
    Path("class.csv").write_text("```csv\nstudent,name\nann,Ann\nbo,Bo\n```\n")
    done = cli("quiz", "replacement", "--roster", "class.csv", "-o", "first", "--json")
    seed = json.loads(Path("first/quiz.json").read_text())["seed"]
    assert json.loads(done.stdout) | {"folder": "same"} == emu.quiz(
        "replacement", "class.csv", "same", seed
    )
    assert files("first") == files("same")
    assert json.loads(done.stdout)["students"] == ["ann", "bo"]
    emu.quiz("replacement", ["cy", "bo"], "others", seed)
    emu.quiz("replacement", ["bo"], "reseeded", seed=1)
    first, others, reseeded = (Path(f, "key/bo.yaml") for f in ("first", "others", "reseeded"))
    assert first.read_text() == others.read_text() != reseeded.read_text()


def test_a_late_student_is_added_and_nothing_is_replaced():
    seed = emu.quiz("marking", ["ann"], "quiz")["seed"]
    Path("quiz/handouts/ann.md").write_text("edited")
    made = emu.quiz("marking", ["bo", "ann"], "quiz")
    assert (made["students"], made["added"]) == (["ann", "bo"], ["bo"])
    before = files("quiz")
    with pytest.raises(emu.InputError, match=rf"another quiz \(marking --seed {seed}"):
        emu.quiz("marking", ["ann"], "quiz", seed=1)
    assert files("quiz") == before
    assert Path("quiz/handouts/ann.md").read_text() == "edited"
    Path("mine/key").mkdir(parents=True)
    with pytest.raises(emu.InputError, match="name a new folder"):
        emu.quiz("marking", ["ann"], "mine")


def test_any_name_gets_files_inside_the_folder():
    names = ["../up", "Anil s/o Kumar", "张伟", "*bold*", "J. Doe"]
    emu.quiz("marking", names, "quiz")
    stems = {path.stem for path in Path("quiz/key").iterdir()}
    assert stems == {"_._up", "Anil s_o Kumar", "张伟", "_bold_", "J. Doe"}
    assert r"For \_bold\_." in Path("quiz/handouts/_bold_.md").read_text("utf-8")
    marked = emu.mark("quiz", "quiz/key")
    assert [(row["student"], row["feedback"]) for row in marked["rows"]] == [(n, "") for n in names]


@pytest.mark.parametrize(
    ("arguments", "roster", "problem"),
    [
        (["replacment"], "ann", "did you mean 'replacement'?"),
        (["scheduling", "--policy", "fcfs,lottery"], "ann", "choose from fcfs, mlfq"),
        (["marking"], "ann\nAnn", "'ann' and 'Ann' would share a file"),
        (["marking"], "a" * 300, "use a shorter name"),
    ],
)
def test_bad_input_writes_nothing(cli, arguments, roster, problem):
    Path("class.txt").write_text(roster)
    done = cli("quiz", *arguments, "--roster", "class.txt", "-o", "quiz")
    assert (done.returncode, Path("quiz").exists()) == (2, False)
    assert problem in done.stderr


def test_a_student_cannot_make_their_key_by_setting_the_quiz_themselves():
    for folder in ("teacher", "student"):
        emu.quiz("replacement", ["ann"], folder)
    assert Path("teacher/key/ann.yaml").read_text() != Path("student/key/ann.yaml").read_text()
    seed = str(json.loads(Path("teacher/quiz.json").read_text())["seed"])
    for given_out in ("handouts/ann.md", "answers/ann.yaml"):
        assert seed not in Path("teacher", given_out).read_text("utf-8")


@pytest.mark.parametrize("row", ["Total,2", "TOTAL: 2 students,", "Class average,7", "Grand Total"])
def test_a_spreadsheets_summary_is_not_a_student(row):
    Path("class.csv").write_text(f"student,mark\nSum,6\nTotalo,8\n{row}\n")
    assert emu.quiz("marking", "class.csv", "quiz")["students"] == ["Sum", "Totalo"]
