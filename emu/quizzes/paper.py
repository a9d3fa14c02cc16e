"""One student's paper: a problem worth solving, as a handout, an answer file and a key."""

import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache

from emu.base.rng import Rng
from emu.base.units import counted
from emu.quizzes.folder import file_stem
from emu.quizzes.problem import Problem, Solution
from emu.quizzes.question import Question

_HOW_TO_ANSWER = """\
Write each answer after its name in your answer file, and hand that file in under the same name.
Write a number in decimal, or in hex after `0x`. Put commas or spaces between the items of a list.
A list that is partly right earns part of its marks."""


def questions_about(kind: type[Problem], policy: str) -> list[Question]:
    return [each._replace(name=f"{policy}_{each.name}") for each in kind.questions(policy)]


def all_questions(kind: type[Problem], policies: Sequence[str]) -> list[Question]:
    return [*kind.common, *(each for policy in policies for each in questions_about(kind, policy))]


class Paper:
    def __init__(
        self, kind: type[Problem], policies: Sequence[str], student: str, rng: Rng
    ) -> None:
        self.kind = kind
        self.stem = file_stem(student)
        self.questions = all_questions(kind, policies)
        self.solutions: dict[str, Solution] = {}
        while not self.solutions:
            self.problem = kind(rng)
            self.solutions = _solutions(self.problem, policies)

    def handout(self) -> str:
        name = re.sub(r"[\\`*\[\]&~$]|\b_|_\b", r"\\\g<0>", self.stem)
        total = sum(question.marks for question in self.questions)
        parts = [f"# {self.kind.title}", f"For {name}. There are {total} marks."]
        parts += map(_filled, self.problem.statement().split("\n\n"))
        parts += ["## Questions", _HOW_TO_ANSWER]
        parts += [_listed(self.kind.common)] * bool(self.kind.common)
        for policy in self.solutions:
            rule = _wrapped(self.kind.rules[policy], "", "")
            parts += [f"### `{policy}`", rule, _listed(questions_about(self.kind, policy))]
        return "\n\n".join(parts) + "\n"

    def blank(self) -> str:
        return self._answer_file({})

    def key(self) -> str:
        """The answer file, filled in, with the working in comments."""
        answers, working = {}, ""
        for policy, solution in self.solutions.items():
            for each in self.kind.common:
                answers[each.name] = each.written(solution.answers[each.name])
            for each in self.kind.questions(policy):
                answers[f"{policy}_{each.name}"] = each.written(solution.answers[each.name])
            lines = f"The working for {policy}\n\n{solution.working}".splitlines()
            working += "\n" + "".join(f"# {line}".rstrip() + "\n" for line in lines)
        return self._answer_file(answers) + working

    def _answer_file(self, answers: dict[str, str]) -> str:
        lines = [f"# {self.kind.title}: the answers of {self.stem}"]
        for each in self.questions:
            answer = f"{each.name}: {answers.get(each.name, '')}"
            lines += ["", _wrapped(each.text, "# ", "# "), answer]
        return "\n".join(lines) + "\n"


def _solutions(problem: Problem, policies: Sequence[str]) -> dict[str, Solution]:
    """None at all if the problem is dull, or does not tell two of the policies apart."""
    solutions: dict[str, Solution] = {}
    for policy in policies:
        solution = problem.solve(policy)
        if solution is None or any(solution.answers == s.answers for s in solutions.values()):
            return {}
        solutions[policy] = solution
    return solutions


def _filled(block: str) -> str:
    """A paragraph or an item, in full lines. A table or code is left as it is."""
    if block.startswith(("|", " ")):
        return block
    return _wrapped(" ".join(block.split()), "", "  " * block.startswith("- "))


def _listed(questions: Sequence[Question]) -> str:
    items = (f"`{each.name}` ({counted(each.marks, 'mark')}): {each.text}" for each in questions)
    return "\n".join(_wrapped(item, "- ", "  ") for item in items)


@lru_cache(maxsize=128)
def _wrapped(text: str, first: str, later: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
