"""What a lint run found."""

from dataclasses import dataclass, replace
from typing import Literal

from stackgen.errors import Exit, Problem
from stackgen.sources.report import github_annotation, printable

Level = Literal["error", "failure", "warning", "unchecked"]
"""Bad input; a check that failed; something to look at; a check that could not be made."""

_EXIT_CODES: dict[Level, Exit] = {
    "error": Exit.BAD_INPUT,
    "failure": Exit.FAILED,
    "warning": Exit.OK,
    "unchecked": Exit.COULD_NOT_CHECK,
}


@dataclass(frozen=True)
class LintFinding:
    level: Level
    problem: Problem

    def exit_code(self, strict: bool = False) -> Exit:
        return Exit.FAILED if strict and self.level == "warning" else _EXIT_CODES[self.level]

    def on(self, partition: str) -> "LintFinding":
        """This finding, said of one partition."""
        if not partition or self.level == "unchecked":
            return self
        message = f"on {partition}: {self.problem.message}"
        return replace(self, problem=replace(self.problem, message=message))

    def as_json(self) -> dict[str, object]:
        problem = self.problem
        fields = {name: getattr(problem, name) for name in ("file", "line", "message", "remedy")}
        return {"level": self.level, **fields}

    def annotation(self, strict: bool) -> str:
        """For GitHub Actions."""
        problem, level = self.problem, "error" if self.exit_code(strict) else "warning"
        text = "\n".join(map(printable, filter(None, (problem.message, problem.remedy))))
        return github_annotation(level, problem.file, problem.line, "stackgen lint", text)

    def __str__(self) -> str:
        return str(self.problem) if self.level == "error" else f"{self.level}: {self.problem}"
