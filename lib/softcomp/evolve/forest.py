"""The kernel's forest, on ranks for the evaluator and on plain values as a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from softcomp.core.checks import check_count
from softcomp.core.seeding import RandomState, root_seed
from softcomp.evolve.kernel import grow

MAX_CLASSES = 1000


def to_ranks(X: np.ndarray, reference: np.ndarray | slice) -> np.ndarray:
    """Each value's mid-rank among the rows `reference`, to 65,535, as (sides, features, rows).

    No label is used, and no other row has any effect. Missing values rank lowest. If there are
    any, a second side ranks them highest, so that each split can send them the better way.
    """
    fills = [-np.inf, np.inf] if np.isnan(X).any() else [-np.inf]
    ranks = np.empty((len(fills), *X.shape[::-1]), np.uint16)
    is_reference = np.zeros(len(X), bool)
    is_reference[reference] = True
    for side, column in np.ndindex(ranks.shape[:2]):
        values = X[:, column].copy()
        values[np.isnan(values)] = fills[side]
        order = np.argsort(values)  # looking up in order is several times faster
        values = values[order]
        known = values[is_reference[order]]
        twice_rank = known.searchsorted(values, "left") + known.searchsorted(values, "right")
        ranks[side, column, order] = twice_rank * 65535 // (2 * len(known))
    return ranks


@dataclass(frozen=True)
class Forest:
    """A forest's settings, which together with the data fix every tree."""

    n_trees: int
    max_depth: int | None
    seed: int

    def __post_init__(self) -> None:
        check_count("n_trees", self.n_trees)
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth)

    def votes(
        self,
        ranks: np.ndarray,
        subsets: Sequence[np.ndarray],
        labels: np.ndarray,
        train: np.ndarray,
        test: np.ndarray,
        *,
        majority_only: bool = False,
        credit: np.ndarray | None = None,
    ) -> np.ndarray:
        """Votes (subsets, test rows, classes) for `labels` 0, 1, ... See `kernel.grow`."""
        n_classes = int(labels.max()) + 1
        if n_classes > MAX_CLASSES:
            raise ValueError(f"The forest takes up to {MAX_CLASSES:,} classes, not {n_classes:,}.")
        votes = np.zeros((len(subsets), len(test), n_classes), np.int64)
        grow(
            ranks,
            np.concatenate(subsets),  # a copy, which the kernel shuffles in place
            np.cumsum([0, *map(len, subsets)]),
            labels,
            train[np.argsort(labels[train], kind="stable")],
            test,
            int(self.n_trees),
            int(self.max_depth or len(train)),
            self.seed % 2**63,
            majority_only,
            votes,
            np.zeros(0, np.int64) if credit is None else credit,
        )
        return votes


@dataclass(kw_only=True, repr=False, eq=False)
class LazyForestClassifier(ClassifierMixin, BaseEstimator):
    """p(c | x) = the mean over trees of class c's share in x's leaf (lesson 30).

    `fit` only keeps the table, and each prediction grows the same trees again. That suits
    cross-validation, which asks once; to serve many requests, use scikit-learn's forest.
    """

    n_trees: int = 100
    max_depth: int | None = None
    random_state: RandomState = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.X_, y = validate_data(
            self, X, y, dtype=float, ensure_all_finite="allow-nan", copy=True
        )
        check_classification_targets(y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.forest_ = Forest(self.n_trees, self.max_depth, root_seed(self.random_state))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        votes = self._votes(X)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self._votes(X, majority_only=True).argmax(axis=1)
        return self.classes_[winners]

    def _votes(self, X: ArrayLike, **options: Any) -> np.ndarray:
        check_is_fitted(self)
        new = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        n, m = self.X_.shape
        ranks = to_ranks(np.vstack([self.X_, new]), slice(n))
        train, test = np.arange(n), np.arange(n, n + len(new))
        return self.forest_.votes(ranks, [np.arange(m)], self.labels_, train, test, **options)[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
