"""Checking a coding exercise on several inputs, and naming the likely mistake."""

import copy
import importlib
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from softcomp.core.checks import check_choice

CORRECT = "Correct"


@dataclass(frozen=True)
class Exercise:
    """`cases` are tuples of arguments. `mistakes` maps a hint to the wrong answer that earns it."""

    reference: Callable[..., Any]
    cases: Sequence[tuple[Any, ...]]
    mistakes: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def judge(self, answer: Callable[..., Any]) -> str:
        """What to tell the author of `answer`. It never raises, so the lesson runs on."""
        try:
            given = self._results(answer)
        except NotImplementedError:
            return "Not attempted yet."
        except Exception as error:
            return f"Not yet: your function raised {type(error).__name__}: {error}"
        expected = self._results(self.reference)
        if _same(given, expected):
            return f"{CORRECT} on all {len(self.cases)} inputs."
        if all(result is None for result in given):
            return "Not yet: your function returns nothing."
        for hint, mistake in self.mistakes.items():
            if _same(given, self._results(mistake)):
                return f"Not yet: {hint}"
        case, wrong, right = next(
            trial
            for trial in zip(self.cases, given, expected, strict=True)
            if not _same(*trial[1:])
        )
        arguments = ", ".join(map(_brief, case))
        return f"Not yet: for ({arguments}) it gave {_brief(wrong)}, not {_brief(right)}."

    def _results(self, function: Callable[..., Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return [function(*copy.deepcopy(case)) for case in self.cases]


def exercise(name: str) -> Exercise:
    """The exercise named "<chapter>.<exercise>"."""
    chapter, _, key = name.partition(".")
    exercises = importlib.import_module(f"softcomp.book.exercises.{chapter}").EXERCISES
    check_choice("The exercise", key, exercises)
    return exercises[key]


def check(name: str, answer: Callable[..., Any]) -> None:
    """Print whether `answer` solves the exercise, or else what is probably wrong."""
    print(exercise(name).judge(answer))


def _same(given: Any, expected: Any) -> bool:
    """Equal up to rounding, whether it comes as a list, a tuple, an array or a column."""
    if isinstance(expected, Mapping):
        return (
            isinstance(given, Mapping)
            and given.keys() == expected.keys()
            and all(_same(given[key], expected[key]) for key in expected)
        )
    given, expected = _plain(given), _plain(expected)
    if isinstance(expected, list):
        return (
            isinstance(given, list)
            and len(given) == len(expected)
            and all(map(_same, given, expected))
        )
    if isinstance(expected, int | float) and isinstance(given, int | float):
        return bool(np.isclose(given, expected, rtol=1e-5, atol=1e-8, equal_nan=True))
    return bool(given == expected)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def _brief(value: Any) -> str:
    return reprlib.repr(_plain(value))
