"""`emu.mark`."""

import re
from pathlib import Path

from emu.base.errors import InputError, Place
from emu.base.events import Record
from emu.base.files import refuse_input
from emu.quizzes.answer_file import read_answers
from emu.quizzes.folder import MANIFEST, Manifest, file_stem, files_of, folded
from emu.quizzes.question import Item, Question

_SUFFIXES = re.compile(r"(\.(ya?ml|txt))+$", re.IGNORECASE)  # an editor may have added one


def mark(quiz: str | Path, submissions: str | Path, out: str | Path | None = None) -> Record:
    """Mark a folder of answer files by a quiz's keys, and write the rows to `out` as CSV.

    Gives `{"rows", "missing", "unmatched"}`: a row for each student, the students who handed in
    nothing, and the files that were not marked. Nothing that is handed in is run.
    """
    folder = Path(quiz)
    manifest = Manifest.read(folder)
    handed_in, unmatched = _match(Path(submissions), manifest.students)
    out_of = sum(question.marks for question in manifest.questions)
    rows = []
    for student in manifest.students:
        key = _key(files_of(folder, student)[2], manifest.questions)
        if student in handed_in:
            marks, feedback = _judge(handed_in[student], manifest.questions, key)
        else:
            marks, feedback = 0, f"no file named {file_stem(student)}.yaml was handed in"
        rows.append({"student": student, "mark": marks, "out_of": out_of, "feedback": feedback})
    if out is not None:
        given_out = [path for each in manifest.students for path in files_of(folder, each)]
        refuse_input(Path(out), [folder / MANIFEST, *given_out, *handed_in.values()])
        _write(rows, Path(out))
    missing = [student for student in manifest.students if student not in handed_in]
    return {"rows": rows, "missing": missing, "unmatched": [path.name for path in unmatched]}


def _match(folder: Path, students: list[str]) -> tuple[dict[str, Path], list[Path]]:
    """Each student's file, and the others. Of several, the one with the exact name is taken."""
    if not folder.is_dir():
        raise InputError(Place(str(folder)), "name a folder that has a STUDENT.yaml for each one")
    owners = {folded(file_stem(student)): student for student in students}
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    found: dict[str, Path] = {}
    for path in paths:
        stem = re.sub(r"\.ya?ml$", "", path.name)
        student = owners.get(folded(stem)) or owners.get(folded(_SUFFIXES.sub("", stem)))
        if student and (student not in found or path.name == f"{file_stem(student)}.yaml"):
            found[student] = path
    return found, sorted({*paths} - {*found.values()})


def _key(path: Path, questions: list[Question]) -> dict[str, list[Item]]:
    typed = read_answers(path, (question.name for question in questions))
    key = {}
    for each in questions:
        readings = each.readings(typed[each.name][0]) if len(typed[each.name]) == 1 else []
        if not (readings and readings[0]):
            raise InputError(Place(str(path)), f"the key needs one answer to `{each.name}`")
        key[each.name] = readings[0]
    return key


def _judge(path: Path, questions: list[Question], key: dict[str, list[Item]]) -> tuple[int, str]:
    if path.is_symlink() or not path.is_file():  # a link could lead to the key
        return 0, "this is a link or a folder; hand in the file itself"
    try:
        typed = read_answers(path, key)
    except InputError as error:
        return 0, error.message
    except OSError as error:
        return 0, f"the file cannot be read: {error.strerror}"
    total, feedback = 0, []
    for each in questions:
        answers = {text for text in typed[each.name] if text}
        if len(answers) > 1:
            marks, fault = 0, "is answered more than once; keep one answer"
        else:
            marks, fault = each.judge("".join(answers), key[each.name])
        total += marks
        feedback += [f"{each.name} {fault}"] * bool(fault)
    return total, "\n".join(feedback)


def _write(rows: list[Record], path: Path) -> None:
    import polars as pl

    from emu.report.tables import write_table

    if path.is_dir() or not path.parent.is_dir():
        raise InputError(Place(str(path)), "the marks need a file in a folder that exists")
    write_table(pl.DataFrame(rows), "csv", path)
