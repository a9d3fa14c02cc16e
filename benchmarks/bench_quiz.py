"""Setting and then marking each kind of quiz for a large class, through the command line."""

import csv
from collections.abc import Iterator
from pathlib import Path

from harness import EMU, Row, process

from emu.base.plugins import modules_in
from emu.quizzes.setting import KINDS

N_STUDENTS = 200


def measure(folder: Path, seed: int) -> Iterator[Row]:
    (folder / "class.txt").write_text("".join(f"s{n}\n" for n in range(N_STUDENTS)))
    for kind in modules_in(KINDS):
        setting = [*EMU, "quiz", kind, "--roster", "class.txt", "-o", kind, "--seed", seed]
        marking = [*EMU, "mark", kind, f"{kind}/key", "-o", "marks.csv"]
        seconds = process(setting, folder, 1)[0] + process(marking, folder, 1)[0]
        with (folder / "marks.csv").open(newline="") as marks:
            assert sum(row["mark"] == row["out_of"] for row in csv.DictReader(marks)) == N_STUDENTS
        yield Row(f"Set and mark `{kind}` for {N_STUDENTS} students", seconds, "s", high=10)
