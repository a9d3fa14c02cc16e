"""What a student's YAML is asked for, and what its feedback may say."""

from pathlib import Path

import pytest
from support import blocks, one_thread_text

from emu.base.errors import InputError
from emu.grading.verdict import grade
from emu.quizzes.roster import read_roster
from emu.runs.request import Request, scenario_workload

TRANSLATION = blocks("teaching.md", "yaml")[1]
(VICTIMS,) = blocks("teaching.md", "yml")


def failure(lab, submission, case=None):
    Path("lab.yaml").write_text(lab)
    if submission is not None:
        Path("mine.yaml").write_text(submission)
    try:
        return grade(Request(scenario_workload("lab.yaml"), case=case), Path("mine.yaml")).failure
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("blank", ["", "null", "~", "NULL"])
def test_any_null_is_a_blank_in_the_lab_and_no_answer_in_a_submission(blank):
    lab = TRANSLATION.replace("  physical: ", f"  physical: {blank}")
    assert failure(lab, "params: {physical: 0x354}", "s1001") is None
    assert "`physical` has no answer" in failure(lab, f"params:\n  physical: {blank}", "s1001")


def test_an_answer_is_no_glob():
    assert "an answer is one value" in failure(TRANSLATION, "params: {physical: '0x*'}", "s1001")


@pytest.mark.parametrize("answer", ["[7, 0, 1, 2]", "7 0 1 2", "'7,0,1,0x2'"])
def test_the_right_victims_pass(answer):
    assert failure(VICTIMS, f"params: {{victims: {answer}}}") is None


@pytest.mark.parametrize("answer", ["7 1 2", "7 0 1", "7 0 1 2 3", "0 7 1 2", "[]"])
def test_victims_must_be_all_there_and_in_order(answer):
    assert "page of each page.evict is" in failure(VICTIMS, f"params: {{victims: {answer}}}")


def test_a_sequence_can_take_some_events_of_a_kind():
    lab = VICTIMS.replace("event: page.evict", "event: {event: page.evict, frame: 0}")
    assert failure(lab, "params: {victims: [7, 2]}") is None


def test_only_the_blanks_that_a_case_uses_need_answers():
    lab = one_thread_text("print: '{n}'") + (
        "params: {n: null, first: null, second: null, twice: 2 * second}\n"
        "cases:\n"
        "  - {name: a, params: {n: 3}, expect: {output: ['{first}']}}\n"
        "  - {name: b, params: {n: 4}, expect: {output: ['{twice}']}}\n"
    )
    assert failure(lab, "params: {first: 3}", "a") is None
    assert "`second` has no answer" in failure(lab, "params: {first: 3}", "b")
    assert failure(lab, "params: {second: 2}", "b") is None


def test_a_memory_error_fails_a_program_whatever_it_expects_itself():
    program = one_thread_text("alloc: {size: 16, as: p}", "free: p", "read: p")
    excuse = "expect: {findings: [use_after_free]}"
    assert "use_after_free" in failure("expect: {end: completed}", program + excuse)
    assert failure(excuse, program) is None


@pytest.mark.parametrize("format", ["", ", format: lackey", ", format: pages", ", format: rep"])
def test_feedback_quotes_no_file_that_a_submission_names(format):
    Path("key.txt").write_text("swordfish: hunter2 $%\n")
    told = failure("expect: {}", one_thread_text(f"replay: {{file: key.txt{format}}}"))
    assert "key.txt" in told
    assert "swordfish" not in told


def test_nor_one_that_it_links_to():
    Path("key.txt").write_text("swordfish: hunter2\n")
    Path("mine.yaml").symlink_to("key.txt")
    assert "swordfish" not in failure("expect: {}", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "s1\r\n\r\n Zoë \r\n",
        'name,Student\n"A, B",s1\nC,Zoë\n,\n',
        'Class list\n\nstudent,note\ns1,"two\nlines"\nZoë,\n',
        "student;name\ns1;A\nZoë;B",
        "id\tstudent\n1\ts1\n2\tZoë\n",
    ],
)
def test_a_roster_as_people_save_it(text, encoding):
    Path("class.csv").write_bytes(text.encode(encoding))
    assert read_roster(Path("class.csv")) == ["s1", "Zoë"]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "no student"),
        (b"a\nb\na", "on line 1 too"),
        (b"id,name\n", "head"),
        (b"Zo\xeb", "UTF-8"),
    ],
)
def test_a_bad_roster_is_refused(data, problem):
    Path("class.csv").write_bytes(data)
    with pytest.raises(InputError, match=problem):
        read_roster(Path("class.csv"))


def test_hidden_feedback_has_no_value_from_a_check_or_an_assert():
    lab = "params: {guess: null}\nsteps: [let: {key: 4321}, print: '{key}', assert: key == guess]\n"
    lab += "expect: {output: ['{guess}']}"
    assert failure(lab, "params: {guess: 1}").count("4321") == 2
    hidden = grade(Request(scenario_workload("lab.yaml")), Path("mine.yaml"), hide_expected=True)
    assert hidden.failure.splitlines() == [
        "expectation failed at line 3: output",
        "panic in app/main at line 2: an `assert` is false",
    ]


def test_a_student_supplies_only_the_procedures_that_the_lab_lacks():
    lab = "procedures: {given: {steps: [return: 2]}}\nsteps: [print: '{given() + yours()}']\n"
    mine = "procedures: {given: {steps: [return: 50]}, yours: {steps: [return: 3]}}\nsteps: [yield]"
    assert failure(lab + "expect: {output: [5]}", mine) is None
