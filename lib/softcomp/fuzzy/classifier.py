"""Mitra and Pal's fuzzy multilayer perceptron as a scikit-learn classifier (lessons 40 to 43)."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from softcomp.core.checks import check_choice, check_count, check_number
from softcomp.core.seeding import RandomState, root_seed, stream
from softcomp.fuzzy import terms
from softcomp.fuzzy.completion import Cases
from softcomp.fuzzy.consultation import Consultation, interview
from softcomp.fuzzy.evidence import Evidence, Schema
from softcomp.fuzzy.explanation import Backtracker, Explainer, Refiner
from softcomp.fuzzy.model import Model, inputs_for
from softcomp.fuzzy.network import train
from softcomp.fuzzy.rulebase import RuleBase, merge_rules
from softcomp.fuzzy.rules import Rules

PAPER: dict[str, Any] = {
    "hidden": 20,
    "weight_decay": 0.001,
    "max_iter": 120,
    "loss": "squared",
    "targets": "graded",
    "rank_share": 0.0,
    "standardise": False,
    "inexact": "vectors",
    "rules": "backtracked",
}


class FuzzyMLPClassifier(ClassifierMixin, BaseEstimator):
    """A network that takes numbers, words and sets, asks for what it lacks, and gives reasons.

    A cell may hold a number, a word ("very low", "not high"), a set ("about 700", "less than 500",
    "between 400 and 600"), a category, a blank or "unobtainable".

    Parameters
    ----------
    hidden
        The number of hidden neurons, or one number for each hidden layer.
    weight_decay
        The factor of Σ W² in the loss. None chooses it from the shape of the table.
    max_iter
        The most L-BFGS iterations.
    loss
        "cross_entropy" of a softmax, or "squared" error of a sigmoid for each class.
    targets
        "crisp": 1 for a row's class and 0 for the rest. "graded": memberships that fall with the
        distance from each class. "intensified": those, pushed away from 0.5.
    rank_share
        How far the terms follow a feature's ranks, from 0 (only its range) to 1.
    standardise
        Whether training standardises the input neurons and centres the hidden ones.
    inexact
        "completions" averages over the training values that fit a word, set or blank. "vectors"
        gives each three fixed inputs. It also decides how `consult` chooses its questions.
    rules
        "refined" by a search, or "backtracked" along the weights.
    precision, max_clauses
        What a refined rule aims for, and its greatest length.
    agreement
        How sure a consultation must be, before it ends, that no further answer changes the class.
    n_jobs
        Threads for `explain`. Results do not depend on it.

    `rules`, `precision`, `max_clauses` and `agreement` may be changed without fitting again.
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = 24,
        *,
        weight_decay: float | None = None,
        max_iter: int = 100,
        loss: str = "cross_entropy",
        targets: str = "crisp",
        rank_share: float = 0.2,
        standardise: bool = True,
        inexact: str = "completions",
        rules: str = "refined",
        precision: float = 0.95,
        max_clauses: int = 5,
        agreement: float = 0.999,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.loss = loss
        self.targets = targets
        self.rank_share = rank_share
        self.standardise = standardise
        self.inexact = inexact
        self.rules = rules
        self.precision = precision
        self.max_clauses = max_clauses
        self.agreement = agreement
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def paper(cls, **settings: Any) -> Self:
        """The paper's method as we reconstruct it, weaknesses included."""
        return cls(**(PAPER | settings))

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn each feature's scale, and train the network. Sets `network_` and `loss_curve_`."""
        self._check_settings()
        schema = Schema(X, self.rank_share)
        evidence = schema.read(X)
        classes, labels = _read_labels(y, evidence)
        seed, completes = root_seed(self.random_state), self.inexact == "completions"
        cases = Cases(schema, evidence, labels, stream(seed, 2))
        decay = _usual_decay(len(evidence), len(schema.features), len(classes))
        self.network_, self.loss_curve_ = train(
            inputs_for(evidence, cases, completes),
            self._targets(evidence, cases, labels),
            self._layers(),
            competitive=self.loss == "cross_entropy",
            standardise=self.standardise,
            weight_decay=decay if self.weight_decay is None else self.weight_decay,
            max_iter=self.max_iter,
            rng=stream(seed, 3),
        )
        self.model_ = Model(cases, self.network_, classes, completes)
        self.classes_, self.n_iter_ = classes, len(self.loss_curve_)
        self.n_features_in_ = len(schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(list(schema.columns), dtype=object)
        self._seed = seed
        self._explainers: dict[tuple, Explainer] = {}
        return self

    def membership(self, X: Any) -> np.ndarray:
        """The output neurons, from 0 to 1: shape (rows, classes), in the order of `classes_`."""
        evidence = self._read(X)
        return self.model_.memberships(evidence)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships, scaled to sum to 1. With the default loss they do so already."""
        memberships = self.membership(X)
        return memberships / memberships.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest membership."""
        winners = self.membership(X).argmax(axis=1)
        return self.classes_[winners]

    def certainty(self, X: Any) -> np.ndarray:
        """bel = the winner's membership minus the sum of the others."""
        return terms.belief(self.membership(X))

    def encode(self, X: Any) -> pd.DataFrame:
        """The input neurons, with a column for each feature and term."""
        evidence = self._read(X)
        names = [f"{f.name} {term}" for f in self.model_.schema.features for term in f.neurons]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self.model_.inputs(evidence), index, names)

    def explain(self, X: Any) -> Rules:
        """A `Rule` for each row, which does not depend on the other rows."""
        evidence = self._read(X)
        return self._explainer().explain(evidence, self.n_jobs)

    def rule_base(self, max_rules: int = 20) -> RuleBase:
        """The training rows' rules, merged into a short list that classifies by itself."""
        check_is_fitted(self)
        check_count("max_rules", max_rules)
        return merge_rules(self._explainer(), max_rules, self.n_jobs)

    def consult(self, known: Mapping[Any, object] | pd.Series | None = None) -> Consultation:
        """Begin a dialogue about one case, from the features that are `known` so far."""
        check_is_fitted(self)
        known = {} if known is None else dict(known)
        return Consultation(self.model_, known, self.agreement, self._explainer().explain)

    def interview(self, X: Any, given: Sequence[str] = ()) -> pd.DataFrame:
        """Consult about each row, from the features `given`, taking the answers from `X`.

        Each step is a line, with the columns `row` (its position), `step`, `question`, `label`,
        `certainty` and `decided`, which marks a row's last step.
        """
        evidence = self._read(X)
        self._check_settings()
        columns = [self.model_.schema.column(name) for name in given]
        return interview(self.model_, evidence, columns, self.agreement)

    def _read(self, X: Any) -> Evidence:
        check_is_fitted(self, "model_")
        return self.model_.schema.read(X)

    def _explainer(self) -> Explainer:
        """Built on first use, so that those who only predict do not pay for it."""
        self._check_settings()
        key = self.rules, self.precision, self.max_clauses
        if key not in self._explainers:
            self._explainers[key] = (
                Refiner(self.model_, self._seed, self.precision, self.max_clauses)
                if self.rules == "refined"
                else Backtracker(self.model_, self._seed)
            )
        return self._explainers[key]

    def _targets(self, evidence: Evidence, cases: Cases, labels: np.ndarray) -> np.ndarray:
        if self.targets == "crisp":
            return 1.0 * (labels[:, None] == np.arange(labels.max() + 1))
        graded = terms.class_memberships(cases.average(cases.schema.coordinates, evidence), labels)
        return graded if self.targets == "graded" else terms.intensify(graded)

    def _layers(self) -> tuple[int, ...]:
        return tuple(np.ravel(np.array(self.hidden, dtype=object)))

    def _check_settings(self) -> None:
        for size in self._layers() or [self.hidden]:
            check_count("hidden", size)
        if self.weight_decay is not None:
            check_number("weight_decay", self.weight_decay, low=0)
        check_count("max_iter", self.max_iter)
        check_count("max_clauses", self.max_clauses)
        check_choice("loss", self.loss, ("cross_entropy", "squared"))
        check_choice("targets", self.targets, ("crisp", "graded", "intensified"))
        check_choice("standardise", self.standardise, (True, False))
        check_choice("inexact", self.inexact, ("completions", "vectors"))
        check_choice("rules", self.rules, ("refined", "backtracked"))
        for share in ("rank_share", "precision", "agreement"):
            check_number(share, getattr(self, share), 0, 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _usual_decay(rows: int, features: int, classes: int) -> float:
    """More features overfit sooner, and more classes need larger weights.

    A tiny table cannot outweigh much decay, and would end as a constant answer.
    """
    return min(0.3 * min(features, 20) / classes, rows / 50)


def _read_labels(y: ArrayLike, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    y = column_or_1d(y, warn=True)
    check_consistent_length(evidence.codes, y)
    if pd.isna(y).any():
        raise ValueError(f"y has no label (NaN) at position {pd.isna(y).argmax()}.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {classes.tolist()[0]!r}. Two are needed.")
    return classes, labels
