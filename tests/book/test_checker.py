"""The checker itself, and every chapter's exercises."""

import importlib
import pkgutil

import numpy as np
import pytest

from softcomp.book import exercises
from softcomp.book.checker import Exercise, exercise

NAMES = [
    f"{module.name}.{name}"
    for module in pkgutil.iter_modules(exercises.__path__)
    for name in importlib.import_module(f"{exercises.__name__}.{module.name}").EXERCISES
]


def stub(*_):
    raise NotImplementedError


@pytest.mark.parametrize("name", NAMES)
def test_an_exercise_names_each_typical_mistake(name):
    task = exercise(name)
    assert len(task.cases) >= 2
    assert task.mistakes
    assert task.judge(task.reference).startswith("Correct")
    assert task.judge(stub) == "Not attempted yet."
    for hint, mistake in task.mistakes.items():
        assert task.judge(mistake) == f"Not yet: {hint}"


def test_the_checker_explains_any_other_answer():
    task = Exercise(lambda values: values * 2, [(np.array([0, 0]),), (np.array([1, 2]),)])
    assert task.judge(lambda values: [2 * v + 1e-10 for v in values]).startswith("Correct")
    assert task.judge(lambda values: np.multiply(values, 2, out=values)).startswith("Correct")
    assert task.judge(lambda values: values) == "Not yet: for ([1, 2]) it gave [1, 2], not [2, 4]."
    assert task.judge(lambda values: 0).startswith("Not yet: for ([0, 0])")
    assert "returns nothing" in task.judge(lambda values: None)
    assert "raised IndexError" in task.judge(lambda values: values[9])
