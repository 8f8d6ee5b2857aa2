"""`explain` against Anchors on one network: the time for a row, coverage and fidelity.

Needs `pip install --no-deps anchor-exp lime`. Both explain the same held-out rows, aim at 95%
precision, use one thread, and are checked on the other held-out rows. Neither's set-up is timed.
"""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anchor.anchor_tabular import AnchorTabularExplainer
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from softcomp import data, fuzzy
from timing import best_time

EXPLAINED = 20


class Anchors(AnchorTabularExplainer):
    """Keeps the last anchor's predicates, which the package only hands back as rounded text."""

    def add_names_to_exp(self, row: np.ndarray, anchor: dict, mapping: dict) -> None:
        self.predicates = [mapping[i] for i in anchor["feature"]]
        super().add_names_to_exp(row, anchor, mapping)

    def covers(self, X: np.ndarray) -> np.ndarray:
        bins, covered = self.disc.discretize(X), np.ones(len(X), dtype=bool)
        for j, side, edge in self.predicates:
            covered &= bins[:, j] <= edge if side == "leq" else bins[:, j] > edge
        return covered


def compare(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    train, new, labels, _ = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
    net = fuzzy.FuzzyMLPClassifier(random_state=0).fit(train, labels)
    rows, others = new[:EXPLAINED], new[EXPLAINED:]
    ours = net.explain(rows).assess(others)
    single = np.mean([best_time(partial(net.explain, row[None])) for row in rows])
    batch = best_time(partial(net.explain, new)) / len(new)

    np.random.seed(0)  # noqa: NPY002 (Anchors draws from the global generator)
    anchors = Anchors(net.classes_, [f"x{j}" for j in range(X.shape[1])], train)
    answers, theirs = net.predict(others), []
    for row, label in zip(rows, net.predict(rows), strict=True):
        start = time.perf_counter()
        anchors.explain_instance(row, net.predict, threshold=0.95)
        seconds, covered = time.perf_counter() - start, anchors.covers(others)
        fidelity = np.mean(answers[covered] == label) if covered.any() else np.nan
        theirs.append((seconds, covered.mean(), fidelity, len({p[0] for p in anchors.predicates})))
    seconds, coverage, fidelity, clauses = np.nanmean(theirs, axis=0)
    return {
        "Anchors, ms a row": 1e3 * seconds,
        "one row, ms": 1e3 * single,
        "in a batch, ms a row": 1e3 * batch,
        "times faster, one row": seconds / single,
        "times faster, batch": seconds / batch,
        "coverage (no rule counts as 0)": ours["coverage"].fillna(0).mean(),
        "coverage, Anchors": coverage,
        "fidelity": ours["fidelity"].mean(),
        "fidelity, Anchors": fidelity,
        "clauses": ours["clauses"].mean(),
        "clauses, Anchors": clauses,
    }


def main() -> None:
    vowels = data.load("peterson_barney")
    formants = vowels[["F0", "F1", "F2", "F3"]].to_numpy(float)
    tables = {
        "vowels": (formants, vowels["vowel"].factorize()[0]),
        "wine": load_wine(return_X_y=True),
        "breast cancer": load_breast_cancer(return_X_y=True),
    }
    with threadpool_limits(1):
        results = {name: compare(*table) for name, table in tables.items()}
    print(pd.DataFrame(results).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
