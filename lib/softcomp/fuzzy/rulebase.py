"""A short list of rules that stands in for the whole network (lesson 41)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score

from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.explanation import Explainer
from softcomp.fuzzy.model import Model
from softcomp.fuzzy.rules import Rule, Rules, html_table

LEAST_GAIN = 0.005  # the share of the probes that one more rule must put right


class RuleBase:
    """Rules in order. A row takes the class of the first that holds, or else of the nearest.

    The nearest rule is the one whose clauses the row misses by the fewest training values.
    """

    def __init__(self, rules: Rules, model: Model) -> None:
        self.rules, self._model = rules, model

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row, by the rules alone."""
        return self._decide(self._model.schema.read(X))[0]

    def measure(self, X: Any, y: ArrayLike) -> pd.Series:
        """On held-out rows: `accuracy`, `agreement` with the network, and the share `covered`."""
        model, evidence = self._model, self._model.schema.read(X)
        labels, covered = self._decide(evidence)
        answers = model.classes[model.answers(evidence)]
        shares = accuracy_score(y, labels), np.mean(labels == answers), covered.mean()
        return pd.Series(shares, index=["accuracy", "agreement", "covered"])

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule. A certainty belongs to a row, so none is shown."""
        return self.rules.to_frame()[["if", "label", "precision", "coverage"]]

    def _decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        misses = _misses(self.rules, evidence)
        labels = np.array([rule.label for rule in self.rules], dtype=self._model.classes.dtype)
        return labels[misses.argmin(axis=0)], misses.min(axis=0) == 0

    def __len__(self) -> int:
        return len(self.rules)

    def __repr__(self) -> str:
        return "\n".join(f"IF {rule.condition} THEN {rule.label}" for rule in self.rules)

    def _repr_html_(self) -> str:
        return html_table(self.to_frame())


def merge_rules(explainer: Explainer, max_rules: int, n_jobs: int | None) -> RuleBase:
    """Pick among the training rows' own rules, each time the one that adds the most.

    A probe counts once if the rule base gives it the network's class, and twice if a rule also
    covers it, so that wide rules are preferred to narrow ones which merely lie nearby.
    """
    model, probes = explainer.model, explainer.probes
    local = explainer.explain(Evidence.of(model.cases.rows), n_jobs)
    rules = list({(rule.clauses, rule.label): rule for rule in local if rule.clauses}.values())
    if not rules:
        raise ValueError("No training row has a rule, so there is nothing to merge.")
    misses = _misses(rules, Evidence.of(probes.rows))
    agrees = model.positions(rule.label for rule in rules)[:, None] == probes.labels
    credits = agrees.astype(np.int8) + (agrees & (misses == 0))
    least = np.full(len(probes.labels), np.inf, dtype=np.float32)
    earned, chosen = np.zeros(len(least), dtype=np.int8), Rules()
    while len(chosen) < max_rules:
        gains = ((misses < least) * (credits - earned)).sum(axis=1)
        best = gains.argmax()
        if chosen and gains[best] < 2 * LEAST_GAIN * len(least):
            break
        chosen.append(rules[best])
        earned = np.where(misses[best] < least, credits[best], earned)
        least = np.minimum(least, misses[best])
    return RuleBase(chosen, model)


def _misses(rules: list[Rule], evidence: Evidence) -> np.ndarray:
    """How far each row is from meeting each rule, and 0 only if it does: shape (rules, rows)."""
    schema = rules[0].model.schema
    middles = (schema.ranks(evidence.low) + schema.ranks(evidence.high)) / 2
    gaps = {}
    for clause in {clause for rule in rules for clause in rule.clauses}:
        j, gap = clause.column, np.array(0.5)
        if j in schema.numeric:
            start, stop = schema.numeric[j].rank([clause.low, clause.high])
            gap = np.maximum(start - middles[:, j], middles[:, j] - stop)
        holds = clause.holds(evidence.low[:, j], evidence.high[:, j])
        gaps[clause] = np.where(holds, 0, np.maximum(gap, 1e-3)).astype(np.float32)
    return np.array([sum(gaps[clause] for clause in rule.clauses) for rule in rules])
