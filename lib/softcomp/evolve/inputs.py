"""Checks of what a user hands to a search: the table, the folds and lists of features."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import check_consistent_length, check_X_y
from sklearn.utils.multiclass import type_of_target

from softcomp.core.checks import check_count, suggest
from softcomp.core.seeding import RandomState, stream

Folds = list[tuple[np.ndarray, np.ndarray]]


def feature_names(X: Any, count: int) -> list[str]:
    """A frame's column names, or x0, x1, ... as scikit-learn has them."""
    names = list(getattr(X, "columns", []))
    named = names and all(isinstance(name, str) for name in names)
    return names if named else [f"x{j}" for j in range(count)]


def check_table(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Features as floats, in which NaN is allowed, and class labels of any type."""
    if isinstance(X, pd.DataFrame):
        kinds = X.infer_objects().dtypes
        if others := [name for name, kind in kinds.items() if kind.kind not in "biuf"]:
            raise ValueError(
                f"Features must be numbers, and these columns are not: {others[:10]}. "
                "Drop them, or encode them with pandas.get_dummies."
            )
    if y is not None and (unlabelled := np.flatnonzero(pd.isna(np.asarray(y, object)))).size:
        raise ValueError(
            f"y has no label (NaN) in {unlabelled.size} rows, first at position {unlabelled[0]}."
        )
    values, y = check_X_y(X, y, dtype=[np.float64, np.float32], ensure_all_finite=False)
    if (infinite := np.isinf(values)).any():
        row, column = np.argwhere(infinite)[0]
        raise ValueError(
            f"Column {feature_names(X, values.shape[1])[column]!r} has an infinite value at "
            f"position {row}. Replace it with a number, or with NaN for a missing one."
        )
    if y.dtype == object:
        y = pd.Series(y).infer_objects().to_numpy()
        if y.dtype == object and not all(isinstance(label, str) for label in y):
            raise ValueError("y mixes text and other labels. Convert them with y.astype(str).")
    if type_of_target(y) == "continuous":
        raise ValueError("y is continuous, and the search needs class labels. Bin it into classes.")
    if (y == y[0]).all():
        raise ValueError(f"y has only one class, {str(y[0])!r}, and the search needs two or more.")
    return values, y


def make_folds(
    y: ArrayLike, groups: ArrayLike | None = None, cv: Any = 5, random_state: RandomState = 0
) -> Folds:
    """(train, test) row numbers: shuffled, stratified, and with each group on one side only.

    `cv` is the number of folds, a scikit-learn splitter or a list of splits. None means five, or
    as many as get ten rows each in a table of under fifty.
    """
    classes, labels = np.unique(np.asarray(y), return_inverse=True)
    rows, members = np.arange(len(labels)), None
    if groups is not None:
        members = pd.factorize(np.ravel(groups))[0]
        check_consistent_length(labels, members)
        if members.min() < 0:
            raise ValueError(f"groups has a missing value at position {members.argmin()}.")
    if cv is None:
        cv = min(5, max(2, len(rows) // 10))
    if isinstance(cv, Real):
        splits = _stratified(classes, labels, members, cv, stream(random_state, 0))
    else:
        splits = list(check_cv(cv).split(rows[:, None], y, groups))
    folds = [(rows[train], rows[test]) for train, test in splits]  # the kernel checks no bounds
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError("cv must give at least one fold, with training and test rows in each.")
    if members is not None and any(np.isin(members[b], members[a]).any() for a, b in folds):
        raise ValueError(
            "cv puts rows of one group on both sides of a fold, which overstates accuracy. "
            "Give the number of folds, or a splitter for groups such as GroupKFold."
        )
    return folds


def _stratified(
    classes: np.ndarray,
    labels: np.ndarray,
    members: np.ndarray | None,
    n_folds: Any,
    rng: np.random.Generator,
) -> Folds:
    check_count("cv", n_folds, minimum=2)
    counts = np.bincount(labels)
    if counts.min() < n_folds:
        raise ValueError(
            f"Class {str(classes[counts.argmin()])!r} has only {counts.min()} of the rows, fewer "
            f"than the {n_folds} folds. Lower cv, or merge or drop rare classes. "
            f"(y has {len(classes)} classes: a continuous target must be binned first.)"
        )
    if members is None:
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=rng.integers(2**31))
        return list(splitter.split(labels, labels))
    if (n_groups := members.max() + 1) < n_folds:
        raise ValueError(f"There are only {n_groups} groups, fewer than the {n_folds} folds.")
    # Renaming the groups shuffles them alike in every version of scikit-learn; its own way changed.
    renamed = rng.permutation(n_groups)[members]
    splits = StratifiedGroupKFold(n_folds).split(labels, labels, renamed)
    return [(train, test) for train, test in splits if len(test)]


def as_mask(setting: str, features: Any, names: Sequence[str]) -> np.ndarray:
    """A boolean mask from None, or from feature names, positions or a mask."""
    mask = np.zeros(len(names), bool)
    wanted = [] if features is None else [features] if np.isscalar(features) else list(features)
    if wanted and np.asarray(wanted).dtype == bool:
        if len(wanted) != len(names):
            raise ValueError(f"{setting} is a mask of {len(wanted)} for {len(names)} features.")
        return np.array(wanted)
    for feature in wanted:
        if isinstance(feature, Integral):
            if not 0 <= int(feature) < len(names):
                raise ValueError(f"{setting} has position {feature}, of {len(names)} features.")
            mask[int(feature)] = True
        elif feature in names:
            mask[names.index(feature)] = True
        else:
            raise ValueError(f"{setting} has no column {feature!r}. {suggest(feature, names)}")
    return mask
