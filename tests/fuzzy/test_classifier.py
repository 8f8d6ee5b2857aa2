import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from softcomp.fuzzy import FuzzyMLPClassifier, class_memberships, intensify, network

IRIS, SPECIES = load_iris(return_X_y=True, as_frame=True)


@parametrize_with_checks([FuzzyMLPClassifier(max_iter=30), FuzzyMLPClassifier.paper(max_iter=30)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("hidden", [5, (6, 4), [4, 4, 4]])
@pytest.mark.parametrize("targets", ["crisp", "graded", "intensified"])
def test_the_papers_loss_recomputed_from_the_fitted_weights(hidden, targets):
    net = FuzzyMLPClassifier.paper(hidden=hidden, targets=targets, max_iter=20, random_state=0)
    net.fit(IRIS, SPECIES)
    graded = class_memberships(IRIS, SPECIES)
    wanted = {"crisp": np.eye(3)[SPECIES], "graded": graded, "intensified": intensify(graded)}
    decay = net.weight_decay * sum((w**2).sum() for w in net.network_.weights)
    error = ((net.membership(IRIS) - wanted[targets]) ** 2).sum()
    assert net.loss_curve_[-1] == pytest.approx(error + decay)
    assert len(net.network_.weights) == np.size(hidden) + 1


def test_the_default_loss_recomputed_over_several_blocks(monkeypatch):
    monkeypatch.setattr(network, "BLOCK", 64)
    net = FuzzyMLPClassifier(weight_decay=0.2, random_state=0).fit(IRIS, SPECIES)
    first, second = net.network_.weights
    first = first * net.encode(IRIS).std(ddof=0).clip(lower=0.1).to_numpy()[:, None]
    error = -np.log(net.predict_proba(IRIS)[np.arange(150), SPECIES]).sum()
    assert net.loss_curve_[-1] == pytest.approx(
        error + 0.2 * (np.sum(first**2) + np.sum(second**2))
    )


def test_the_defaults_recognise_new_speakers_and_are_sure_of_it(net, paper, vowels):
    *_, X, y = vowels
    assert net.score(X, y) > 0.85 > paper.score(X, y) > 0.7
    assert np.median(net.certainty(X)) > 0.6
    assert paper.certainty(X).max() < 0.1


def test_a_missing_feature_costs_little_more_than_never_having_it(net, vowels):
    X, y, new_X, new_y = vowels
    costs = []
    for feature in X:
        without = FuzzyMLPClassifier(random_state=0).fit(X.drop(columns=feature), y)
        reference = without.score(new_X.drop(columns=feature), new_y)
        costs.append(reference - net.score(new_X.assign(**{feature: np.nan}), new_y))
    assert np.mean(costs) < 0.02


def test_completions_are_the_nearest_cases_and_fit_the_evidence(net):
    model = net.model_
    row = model.schema.read_row({"F0": 130, "F1": "not medium", "F2": "between 1500 and 1520"})
    completions, counts = model.cases.complete(row)
    assert counts.tolist() == [len(completions)]
    assert (completions[:, 0] == 130).all()
    assert ((completions[:, 1] >= row.low[0, 1]) | (completions[:, 1] <= row.high[0, 1])).all()
    assert ((completions[:, 2] >= 1500) & (completions[:, 2] <= 1520)).all()

    row = model.schema.read_row({"F0": 131.3, "F1": 512.7, "F2": 1703.1})
    gaps = model.schema.ranks(model.cases.rows) - model.schema.ranks(row.low)
    nearest = np.sort(np.argsort((gaps[:, :3] ** 2).sum(axis=1))[:25])
    assert_array_equal(model.cases.complete(row)[0][:, 3], model.cases.rows[nearest, 3])


def test_words_and_sets_name_the_vowel(net):
    rows = [[None, "very low", "VERY HIGH", None], ["low", "about 700", "less than 1150", "?"]]
    assert net.predict(rows).tolist() == ["iy", "aa"]


@pytest.mark.parametrize("make", [FuzzyMLPClassifier, FuzzyMLPClassifier.paper])
def test_training_on_a_table_that_mixes_everything(make):
    rng = np.random.default_rng(0)
    fever = rng.normal(38, 1, 300).round(1)
    rash, pain = rng.choice(["none", "spots"], 300), rng.choice(["low", "High"], 300)
    y = np.where(rash == "spots", "pox", np.where(pain == "High", "flu", "well"))
    X = pd.DataFrame({"fever": fever.astype(object), "rash": rash, "pain": pain})
    X.loc[::7, "fever"], X.loc[1::7, "fever"], X.loc[2::7, "fever"] = "about 38", None, "not low"
    net = make(random_state=0).fit(X[:200], y[:200])
    assert net.score(X[200:], y[200:]) > 0.9
    assert "rash is spots" in str(net.explain(X[y == "pox"])[0])


@pytest.mark.parametrize(("form", "least"), [("between {0} and {1}", 0.8), ("less than {1}", 0.5)])
def test_training_on_nothing_but_sets(form, least):
    # "Less than" bounds one side only, so it need just beat chance, which is a third.
    X = IRIS.map(lambda x: form.format(x // 1, x // 1 + 1))
    assert FuzzyMLPClassifier(random_state=0).fit(X, SPECIES).score(X, SPECIES) > least


def test_a_row_does_not_depend_on_its_neighbours_in_the_table(net, vowels):
    X = vowels[2][:6].astype(object)
    X.iloc[1, 1], X.iloc[3, 2], X.iloc[4] = "low", None, "unobtainable"
    assert_allclose(net.membership(X), [net.membership(X[i : i + 1])[0] for i in range(6)])


def test_columns_are_matched_by_name(net, vowels):
    X = vowels[2]
    shuffled = X[["F3", "F1", "F0", "F2"]].rename(columns=str.lower)
    assert_array_equal(net.membership(shuffled), net.membership(X))
    with pytest.raises(ValueError, match=r"no feature 'F_2'. Did you mean 'F2'"):
        net.predict(X.rename(columns={"F2": "F_2"}))
    with pytest.raises(ValueError, match=r"lacks the columns \['F0'\]"):
        net.predict(X.drop(columns="F0"))


def test_values_beyond_the_training_range_count_as_its_ends(net, vowels):
    ends = vowels[0].agg(["min", "max"])
    assert_array_equal(net.membership(ends.mul([-5, 1000], axis=0)), net.membership(ends))


def test_an_outlier_does_not_flatten_its_feature():
    x = np.r_[np.linspace(0, 1, 200), 1e9][:, None]
    y = x[:, 0] > 0.5
    assert FuzzyMLPClassifier(random_state=0).fit(x, y).score(x, y) > 0.95


@pytest.mark.parametrize("make", [FuzzyMLPClassifier, FuzzyMLPClassifier.paper])
def test_constant_and_empty_columns_and_a_class_of_one_row(make):
    X, y = IRIS.assign(same=3.0, empty=np.nan), SPECIES.where(SPECIES.index > 0, 7)
    net = make(random_state=0).fit(X, y)
    assert net.classes_.tolist() == [0, 1, 2, 7]
    assert net.score(X, y) > 0.9
    assert_array_equal(net.predict(X.assign(same=-4, empty=9)), net.predict(X))
    assert not {c.feature for rule in net.explain(X) for c in rule.clauses} & {"same", "empty"}


def test_a_row_of_blanks_gets_the_class_shares():
    net = FuzzyMLPClassifier(random_state=0).fit(IRIS[30:120], SPECIES[30:120])
    assert_allclose(net.predict_proba([[None] * 4])[0], [2 / 9, 5 / 9, 2 / 9], atol=0.03)


def test_a_seed_fixes_the_result_and_pickling_keeps_it(net, vowels):
    X, y, new_X, _ = vowels
    again = pickle.loads(pickle.dumps(FuzzyMLPClassifier(random_state=0).fit(X, y)))
    assert_array_equal(again.membership(new_X), net.membership(new_X))
    assert again.explain(new_X) == net.explain(new_X)


@pytest.mark.parametrize(
    ("y", "message"), [(["a"] * 3, "only one class, 'a'"), (["a", None, "b"], "position 1")]
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        FuzzyMLPClassifier().fit([[1], [2], [3]], y)


@pytest.mark.parametrize(
    "setting",
    [{"hidden": ()}, {"hidden": (4, 0)}, {"rules": "refind"}, {"precision": 95}, {"max_iter": 0.5}],
)
def test_bad_settings(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        FuzzyMLPClassifier(**setting).fit(IRIS, SPECIES)
