"""`emu.quiz`."""

import importlib
import secrets
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record
from emu.base.plugins import modules_in, subclasses_in
from emu.base.rng import Rng
from emu.quizzes.folder import MANIFEST, Manifest, file_stem, files_of, folded
from emu.quizzes.paper import Paper, all_questions
from emu.quizzes.problem import Problem
from emu.quizzes.roster import read_roster

KINDS = "emu.quizzes.kinds"

_LONGEST_STEM = 200  # bytes
_SEED_BITS = 53  # the most that every reader of JSON keeps exactly


def quiz(
    kind: str,
    roster: str | Path | Iterable[str],
    out: str | Path,
    seed: int | None = None,
    policies: str | Iterable[str] = (),
) -> Record:
    """Write a handout, a blank answer file and a key for each student, under `out`.

    `roster` is a file, or the names themselves. A student's problem follows from their name and
    the seed, which is drawn at random unless it is given, and is kept in the folder. If `out` holds
    this quiz already, only students who are new to it get files.
    Gives what `emu quiz --json` prints.
    """
    kind, folder = kind.lower(), Path(out)
    problem = find_kind(kind)
    chosen = _policies(problem, policies)
    if seed is None:
        is_set = (folder / MANIFEST).exists()
        seed = Manifest.read(folder).seed if is_set else secrets.randbits(_SEED_BITS)
    manifest = Manifest(kind, seed, chosen, [], all_questions(problem, chosen))
    earlier = _students_in(folder, manifest)
    is_file = isinstance(roster, str | Path)
    named = read_roster(Path(roster)) if isinstance(roster, str | Path) else list(roster)
    students = list(dict.fromkeys([*earlier, *named]))
    _check_names(students, Place(str(roster) if is_file else "roster"))
    texts: dict[Path, str] = {}
    statements: set[str] = set()
    for student in students[len(earlier) :]:
        rng = Rng(seed, f"quiz/{kind}/{student}")
        while (paper := Paper(problem, chosen, student, rng)).problem.statement() in statements:
            pass
        statements.add(paper.problem.statement())
        written = paper.handout(), paper.blank(), paper.key()
        texts.update(zip(files_of(folder, student), written, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    replace(manifest, students=earlier).write(folder)  # so that it can go on if it is cut short
    for path, text in texts.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    replace(manifest, students=students).write(folder)
    return {
        "folder": str(folder),
        "kind": kind,
        "seed": seed,
        "policies": chosen,
        "out_of": sum(question.marks for question in manifest.questions),
        "students": students,
        "added": students[len(earlier) :],
    }


def find_kind(name: str) -> type[Problem]:
    if name not in modules_in(KINDS):
        raise InputError(Place("KIND"), unknown("kind of quiz", name, modules_in(KINDS)))
    found: type[Problem] = subclasses_in(importlib.import_module(f"{KINDS}.{name}"), Problem)[0]
    return found


def _policies(problem: type[Problem], given: str | Iterable[str]) -> list[str]:
    names = (given if isinstance(given, str) else " ".join(given)).lower().replace(",", " ").split()
    for name in names:
        if name not in problem.rules:
            raise InputError(Place("--policy"), unknown("policy", name, problem.rules))
    return list(dict.fromkeys(names or problem.usual))


def _students_in(folder: Path, wanted: Manifest) -> list[str]:
    """Those who have been set this quiz there. A key that has been given out is never replaced."""
    if not (folder / MANIFEST).exists():
        if any(path.parent.exists() for path in files_of(folder, "")):
            problem = "this has handouts, answers or key already; name a new folder"
            raise InputError(Place(str(folder)), problem)
        return []
    found = Manifest.read(folder)
    if (found.kind, found.seed, found.policies) != (wanted.kind, wanted.seed, wanted.policies):
        options = f"{found.kind} --seed {found.seed} --policy {','.join(found.policies)}"
        raise InputError(
            Place(str(folder)), f"this has another quiz ({options}); name a new folder"
        )
    return found.students


def _check_names(students: list[str], roster: Place) -> None:
    if not students:
        raise InputError(roster, "no student is here; give at least one name")
    owners: dict[str, str] = {}
    for student in students:
        if not 0 < len(student.encode()) <= _LONGEST_STEM:
            raise InputError(roster, f"'{student[:40]}' cannot name a file; use a shorter name")
        if (other := owners.setdefault(folded(file_stem(student)), student)) != student:
            raise InputError(roster, f"'{other}' and '{student}' would share a file; change one")
