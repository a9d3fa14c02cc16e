"""Collect scenario files as tests: one for each case and seed, and in grading for each student.

This loads in every pytest run of anyone who has emu installed, so it imports the rest of emu only
once it has found a scenario.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from emu.grading.verdict import Verdict
    from emu.runs.request import Request

_SUFFIXES = (".yaml", ".yml")
_SUBMISSIONS = pytest.StashKey[dict[str, Path]]()  # by student
_ROSTER = pytest.StashKey[list[str]]()
_SECONDS = 60
_LARGEST_UNASKED = 1 << 20  # bytes
# A file is taken unasked only if it has all of these.
_MARKS = (
    r"^(processes|steps)\s*:",
    r"\bthreads\s*:|^steps\s*:",
    r"\bsteps\s*:",
    r"^(expect|cases)\s*:",
)
_REPEATED = {
    "config": ("NAME|FILE", "lay a config over each scenario's"),
    "set": ("KEY=VALUE", "set a config key"),
    "param": ("NAME=VALUE", "set a param, which each scenario must have"),
    "plugin": ("FILE.py", "load a plug-in"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("emu", "emu scenarios")
    for name, (metavar, meaning) in _REPEATED.items():
        group.addoption(f"--emu-{name}", action="append", default=[], metavar=metavar, help=meaning)
    group.addoption("--emu-seeds", type=int, metavar="N", help="run each with seeds 0 to N - 1")
    group.addoption(
        "--emu-submissions", metavar="GLOB", help="grade these files by the scenarios named"
    )
    group.addoption("--emu-marks", type=Path, metavar="FILE.csv", help="write a row per student")
    group.addoption(
        "--emu-roster", type=Path, metavar="FILE", help="the students, with or without a submission"
    )
    group.addoption(
        "--emu-own-case", action="store_true", help="give each student only the case of that name"
    )
    group.addoption(
        "--emu-hide-expected", action="store_true", help="say which check failed, but no values"
    )
    group.addoption(
        "--emu-timeout", type=float, metavar="SECONDS", help=f"for each graded test ({_SECONDS})"
    )
    parser.addini("emu_scenarios", "globs of files that are scenarios", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "emu: a test that runs an emu scenario file")
    if config.option.emu_seeds is not None and config.option.emu_seeds < 1:
        raise pytest.UsageError("--emu-seeds must be 1 or more")
    if config.option.emu_submissions is not None:
        _set_up_grading(config)
        return
    for name in ("marks", "roster", "own-case", "hide-expected", "timeout"):
        if config.getoption(f"--emu-{name}"):
            raise pytest.UsageError(f"--emu-{name} needs --emu-submissions")


def _set_up_grading(config: pytest.Config) -> None:
    from emu.base.errors import InputError
    from emu.base.files import refuse_input
    from emu.grading.marks import MarkSheet, check_lab_names
    from emu.grading.submissions import submissions
    from emu.quizzes.roster import read_roster

    given = config.option
    if given.emu_timeout is not None and not 0 < given.emu_timeout <= 1e6:
        raise pytest.UsageError("--emu-timeout must be above 0, and at most 1e6")
    if not given.file_or_dir or not all(name.endswith(_SUFFIXES) for name in given.file_or_dir):
        # In a folder, pytest would run any tests and conftest.py that students had handed in.
        raise pytest.UsageError("name the YAML files of the labs to grade by, and nothing else")
    if given.emu_marks and (given.emu_marks.is_dir() or not given.emu_marks.parent.is_dir()):
        raise pytest.UsageError("--emu-marks must be a file in a folder that exists")
    try:
        config.stash[_SUBMISSIONS] = found = submissions(given.emu_submissions)
        config.stash[_ROSTER] = read_roster(given.emu_roster) if given.emu_roster else []
        if given.emu_marks:
            named = [*given.file_or_dir, *given.emu_config, *given.emu_plugin, given.emu_roster]
            refuse_input(given.emu_marks, [*found.values(), *map(Path, filter(None, named))])
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    if given.emu_marks:
        check_lab_names(map(Path, given.file_or_dir))
    if given.emu_marks and not hasattr(config, "workerinput"):  # which pytest-xdist's workers have
        config.pluginmanager.register(MarkSheet(given.emu_marks))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ScenarioFile | None":
    if file_path.suffix not in _SUFFIXES:
        return None
    globs = ["*.emu.yaml", *parent.config.getini("emu_scenarios")]
    named = parent.session.isinitpath(file_path)
    is_lab = named and _SUBMISSIONS in parent.config.stash
    if is_lab or any(map(file_path.match, globs)) or _looks_like_a_scenario(file_path, named):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _looks_like_a_scenario(path: Path, named: bool) -> bool:
    """One that was named on the command line need not expect anything."""
    if not named and (
        path.with_name("run.json").exists() or path.stat().st_size > _LARGEST_UNASKED
    ):
        return False  # a run folder's copy is no test
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "replace")
    return all(re.search(mark, text, re.MULTILINE) for mark in _MARKS[: 3 if named else None])


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator["ScenarioTest"]:
        given, cases = self.config.option, self._cases()
        for student in self._students(cases) or [None]:
            for case in [None] if given.emu_own_case else cases:
                for seed in range(given.emu_seeds or 1):
                    which = (case or self.path.stem) + f"[seed={seed}]" * bool(given.emu_seeds)
                    test = ScenarioTest.from_parent(
                        self,
                        name=which if student is None else f"{student}/{which}",
                        case=student if given.emu_own_case else case,
                        seed=seed,
                        student=student,
                    )
                    if student is not None:
                        check = f"{self.path.stem} {which}" if case else which
                        test.user_properties += [("student", student), ("check", check)]
                    yield test

    def _students(self, cases: list[str | None]) -> list[str | None]:
        """Without a roster, cases that are named after students serve as one."""
        stash = self.config.stash
        named = filter(None, cases) if self.config.option.emu_own_case else ()
        return [*sorted({*stash.get(_SUBMISSIONS, ()), *(stash.get(_ROSTER, ()) or named)})]

    def _cases(self) -> list[str | None]:
        from emu.base.errors import InputError
        from emu.runs.plan import each_case
        from emu.runs.request import Request, scenario_workload

        try:
            return [case.case for case in each_case(Request(scenario_workload(self.path)))]
        except InputError as error:
            if _SUBMISSIONS in self.config.stash:  # the students are not to blame
                raise self.CollectError(str(error)) from None
            return [None]  # it fails as a test, so that one bad file does not stop the others


class ScenarioTest(pytest.Item):
    def __init__(self, *, case: str | None, seed: int, student: str | None, **others: Any) -> None:
        super().__init__(**others)
        self.case = case
        self.seed = seed
        self.student = student
        self.add_marker("emu")

    def runtest(self) -> None:
        from emu.base.errors import InputError
        from emu.cli.terminal import printable
        from emu.grading.verdict import judge

        try:
            request = self._scenario_request()
            figures, failure = judge(request) if self.student is None else self._grade(request)
        except InputError as error:
            figures, failure = [], printable(error)
        self.user_properties += figures
        if failure is not None:
            pytest.fail(failure, pytrace=False)

    def _grade(self, lab: "Request") -> "Verdict":
        from emu.base.errors import InputError, Place
        from emu.grading.isolation import isolated
        from emu.grading.verdict import grade
        from emu.scenario.vocabulary import vocabulary

        vocabulary()  # loaded here, it is not loaded again by each process
        path = self.config.stash[_SUBMISSIONS].get(str(self.student))
        if path is None:
            problem = "this was not handed in, or has another name"
            raise InputError(Place(self.config.option.emu_submissions), problem)
        given = self.config.option
        work = partial(grade, lab, path, given.emu_hide_expected)
        return isolated(work, path, given.emu_timeout or _SECONDS)

    def _scenario_request(self) -> "Request":
        from emu.cli.options import Asked
        from emu.runs.request import scenario_workload

        given, workload = self.config.option, scenario_workload(self.path)
        written = given.emu_config, given.emu_set, given.emu_param
        plugins = tuple(map(Path, given.emu_plugin))
        return Asked(*written, plugins, self.seed, self.case).request(workload)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"
