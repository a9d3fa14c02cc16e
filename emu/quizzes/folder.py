"""A quiz's folder: `quiz.json`, and each student's handout, answer file and key."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import orjson

from emu.base.errors import InputError, Place
from emu.quizzes.question import Question

FORMAT = 1
MANIFEST = "quiz.json"

_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f]|^\.')


@dataclass(frozen=True)
class Manifest:
    """It holds the questions, so that a quiz is marked as it was set, by any later release."""

    kind: str
    seed: int
    policies: list[str]
    students: list[str]
    questions: list[Question]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            problem = f"this has no {MANIFEST}; name the folder that `emu quiz` wrote"
            raise InputError(Place(str(folder)), problem)
        try:
            fields = orjson.loads(path.read_bytes())
            if fields.pop("format") != FORMAT:
                raise InputError(Place(str(path)), "a later release wrote this; upgrade emu")
            return cls(**fields | {"questions": [Question(**q) for q in fields["questions"]]})
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError(Place(str(path)), "this is damaged; set the quiz again") from None

    def write(self, folder: Path) -> None:
        questions = [question._asdict() for question in self.questions]
        fields = {"format": FORMAT, **vars(self), "questions": questions}
        (folder / MANIFEST).write_bytes(orjson.dumps(fields, option=orjson.OPT_INDENT_2) + b"\n")


def file_stem(student: str) -> str:
    """The name, with `_` for whatever some system does not allow in a file's."""
    return _NOT_IN_FILE_NAMES.sub("_", student)


def folded(stem: str) -> str:
    """The same for any two names that some file system takes for one."""
    return unicodedata.normalize("NFC", stem).casefold()


def files_of(folder: Path, student: str) -> tuple[Path, Path, Path]:
    """The handout, the blank answer file and the key."""
    stem = file_stem(student)
    answers = f"{stem}.yaml"
    return (
        folder / "handouts" / f"{stem}.md",
        folder / "answers" / answers,
        folder / "key" / answers,
    )
