"""Does the compiled forest score subsets as scikit-learn's does?

Sixteen random subsets of each table are scored on the same three folds, with three seeds of each
forest. The correlations are Spearman's, between one forest's scores and another's, averaged over
all pairs of seeds.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from softcomp import data, evolve


def tables() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    yield "breast cancer", *load_breast_cancer(return_X_y=True)
    yield "digits", *load_digits(return_X_y=True)
    voice = data.load("parkinson_voice")
    yield "voice", voice.drop(columns="diagnosis").to_numpy(), voice["diagnosis"].to_numpy()
    shape = {"n_samples": 800, "n_features": 20, "n_informative": 10, "random_state": 0}
    yield "imbalanced, 9 to 1", *make_classification(weights=[0.9], class_sep=1.5, **shape)
    yield "20 classes", *make_classification(n_classes=20, n_clusters_per_class=1, **shape)
    X, y = make_classification(**shape)
    yield "binary", 1.0 * (X > 0), y
    yield "counts", 1.0 * rng.poisson(np.exp(X / 2)), y
    yield "heavy-tailed, correlated", rng.lognormal(0, 2, (len(y), 1)) * np.exp(X / 20), y
    yield "15% missing", np.where(rng.random(X.shape) < 0.15, np.nan, X), y


def compare(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    rng, m, folds = np.random.default_rng(0), X.shape[1], evolve.make_folds(y, cv=3)
    masks = [rng.permutation(m) < size for size in np.linspace(3, 0.6 * m, 16).round()]
    ours = [evolve.score_subsets(X, y, masks, folds, random_state=seed) for seed in range(3)]
    theirs = [
        [cross_val_score(forest, X[:, mask], y, cv=folds).mean() for mask in masks]
        for forest in (RandomForestClassifier(random_state=seed) for seed in range(3))
    ]
    correlations = spearmanr([*ours, *theirs], axis=1).statistic
    return {
        "ours": np.mean(ours),
        "scikit-learn": np.mean(theirs),
        "gap, points": 100 * (np.mean(ours) - np.mean(theirs)),
        "ours with theirs": correlations[:3, 3:].mean(),
        "theirs with theirs": correlations[[3, 3, 4], [4, 5, 5]].mean(),
    }


if __name__ == "__main__":
    results = pd.DataFrame({"table": name} | compare(X, y) for name, X, y in tables())
    print(results.to_string(index=False, float_format="%.3f"))
