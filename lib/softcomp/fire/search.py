"""Cross-validation by whole burns, with all the fits of a grid trained as stacks."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid

from softcomp.core.checks import check_choice, check_count
from softcomp.core.seeding import root_seed, stream
from softcomp.fire.burns import Burns, origins
from softcomp.fire.errors import error_sizes
from softcomp.fire.forecaster import SpreadForecaster, fit_stacked

Grid = Mapping[str, Sequence[Any]]
SCORES = ["rate_mae", "wind_mae", "rate_rmse", "wind_rmse"]


def burn_folds(burns: pd.DataFrame, folds: int = 5) -> pd.Series:
    """The fold, from 1, in which each burn is held out: blocks of the sorted names. Lesson 12."""
    return _folds(Burns.from_frame(burns).names, folds)


def _folds(names: pd.Index, folds: int) -> pd.Series:
    check_count("folds", folds, minimum=2)
    if folds > len(names):
        listed = ", ".join(map(str, names[:10])) + ", ..." * (len(names) > 10)
        raise ValueError(
            f"folds={folds} exceeds the {len(names)} burns ({listed}). A burn is never split."
        )
    numbers = np.arange(len(names)) * folds // len(names) + 1
    return pd.Series(numbers, index=names.rename("burn"), name="fold")


def grid_search(
    model: SpreadForecaster,
    burns: pd.DataFrame,
    grid: Grid | Sequence[Grid],
    folds: int = 5,
    repeats: int = 3,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """One row for each setting, fold and repeat, with its errors on the held-out burns. Lesson 12.

    `grid` maps settings to the values to try, or is a list of such maps. The columns are the
    settings, fold, repeat, rate_mae, wind_mae, rate_rmse, wind_rmse, steps and status. In one fold
    and repeat all settings share a seed, so comparisons are paired. A fit that diverges has NaN
    errors and is warned of.
    """
    if not isinstance(model, SpreadForecaster):
        raise TypeError(f"Only a SpreadForecaster can be stacked, not {type(model).__name__}.")
    check_count("repeats", repeats)
    settings = list(ParameterGrid(grid))
    varied = list(dict.fromkeys(name for setting in settings for name in setting))
    for name in varied:
        check_choice("A setting of the grid", name, model.get_params())
    data = Burns.from_frame(burns)
    data.check_trainable()
    fold_of = _folds(data.names, folds)
    numbers = range(1, folds + 1)
    held_out = {fold: fold_of.to_numpy()[data.runs[:, 2]] == fold for fold in numbers}
    training = {fold: replace(data, runs=data.runs[~held_out[fold]]) for fold in numbers}
    testing = {fold: replace(data, runs=data.runs[held_out[fold]]) for fold in numbers}

    base = model.get_params() | {"random_state": root_seed(model.random_state)}
    fits = list(product(settings, numbers, range(1, repeats + 1)))
    models = [type(model)(**base | setting) for setting, _, _ in fits]
    for each, (_, fold, repeat) in zip(models, fits, strict=True):
        each.random_state = root_seed(stream(each.random_state, fold, repeat))
    fit_stacked(models, [training[fold] for _, fold, _ in fits], n_jobs)

    rows = []
    for fitted, (setting, fold, repeat) in zip(models, fits, strict=True):
        place = {name: (base | setting)[name] for name in varied} | {"fold": fold, "repeat": repeat}
        outcome = {"steps": fitted.n_steps_, "status": fitted.status_}
        rows.append(place | _scores(fitted, testing[fold]) | outcome)
    results = pd.DataFrame(rows)
    if diverged := (results["status"] == "diverged").sum():
        message = f"{diverged} of {len(results)} fits diverged: see the column 'status'."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return results


def _scores(model: SpreadForecaster, data: Burns) -> dict[str, float]:
    if model.status_ == "diverged":
        return dict.fromkeys(SCORES, np.nan)
    rows, known, _ = origins(data.runs)
    forecast = model._chain(model._next, data.values, rows, known, leads=np.array([1]))[0]
    return error_sizes(data.values[rows + 1] - forecast[:, 0])
