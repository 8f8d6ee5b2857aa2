import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from softcomp import fuzzy
from softcomp.fuzzy.evidence import Schema
from softcomp.fuzzy.features import Categorical, Numeric
from softcomp.fuzzy.phrases import WORDS, parse
from softcomp.fuzzy.scales import Scales

VALUES = np.arange(70.0)  # so level k holds 10k to 10k + 9
SCHEMA = Schema(pd.DataFrame({"x": VALUES}), rank_share=0)


def fitting(cell):
    evidence = SCHEMA.read(pd.DataFrame({"x": [cell]}))
    low, high = evidence.low.item(), evidence.high.item()
    above, below = low <= VALUES, high >= VALUES
    return VALUES[above & below if low <= high else above | below].tolist()


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        (12, [12]),
        (" 1.2E1 ", [12]),
        ("very low", range(10)),
        ("LOW", range(20)),
        ("More  or Less low", range(30)),
        ("medium", range(20, 50)),
        ("not high", range(50)),
        ("not very low", range(10, 70)),
        ("not medium", [*range(20), *range(50, 70)]),
        ("between low and medium", range(10, 40)),
        ("About 30", range(27, 34)),
        ("less than 5", range(5)),
        ("<=5", range(6)),
        ("greater than 60", range(61, 70)),
        ("at least 60", range(60, 70)),
        ("between -4 and 6.5", range(7)),
        *[(blank, range(70)) for blank in (None, np.nan, pd.NA, "", "N/A", "Unobtainable")],
    ],
)
def test_the_values_that_fit_a_cell(cell, values):
    assert fitting(cell) == list(values)


def test_the_papers_vectors():
    cells = ["very high", "not low", None, "unobtainable", "about 23", "between 23 and 46", 23]
    inputs = SCHEMA.encode_phrases(SCHEMA.read(pd.DataFrame({"x": cells})))
    third, two_thirds = fuzzy.term_memberships([1 / 3, 2 / 3])
    between = np.sqrt(third ** [2, 0.5, 0.5] * two_thirds ** [0.5, 0.5, 2])
    words = [0.0004, 0.36, 0.9025], [0.05, 0.4, 0.98]
    assert_allclose(inputs, [*words, [0.5] * 3, [0.5] * 3, np.sqrt(third), between, third])


samples = st.lists(st.integers(-3, 3) | st.floats(-1e9, 1e9, width=32), min_size=1, max_size=60)


@given(samples)
def test_a_clause_read_back_as_a_word_means_the_same_values(sample):
    values = np.array(sample, dtype=float)
    feature = Numeric("x", values, rank_share=0.2)
    for clause in feature.level_clauses(0):
        low, high = feature.bounds(parse(clause.term))
        covered = clause.holds(values, values)
        assert_array_equal(covered, (low <= values) & (values <= high))
        assert 0 < covered.sum() < len(values)


@given(samples)
def test_every_word_fits_some_training_value(sample):
    values = np.array(sample, dtype=float)
    feature = Numeric("x", values, rank_share=0.2)
    for low, high in map(feature.bounds, WORDS.values()):
        above, below = low <= values, values <= high
        assert (above & below if low <= high else above | below).any()


@given(st.lists(samples, min_size=1, max_size=3))
def test_scales_against_numpys_interp(samples):
    rng = np.random.default_rng(0)
    curves = [(knots, rng.random(len(knots))) for knots in map(np.unique, samples)]
    pools = [np.r_[x, x + 0.3, (x[1:] + x[:-1]) / 2, -np.inf, np.inf] for x, _ in curves]
    values = np.column_stack([rng.choice(pool, 1100) for pool in pools])
    expected = [np.interp(column, *curve) for column, curve in zip(values.T, curves, strict=True)]
    assert_allclose(Scales(curves)(values).T, expected, atol=1e-15)


def test_a_common_value_takes_one_level_and_leaves_the_rest():
    feature = Numeric("x", np.r_[np.zeros(900), np.arange(1.0, 61)], rank_share=0)
    assert feature.edges[1:-1] == [0.5, 11, 21, 31, 41, 51]


def test_a_range_is_shown_in_round_numbers_that_are_exact():
    feature = Numeric("pH", np.array([6.4312, 6.9127, 7.3391]), rank_share=0)
    assert str(feature.level_clauses(0)[0]) == "pH is low (under 6.7)"


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "about 2", "high", None], Numeric),
        (["low", "High", "very high"], Numeric),
        ([None, None], Numeric),
        (["low", "normal", "high"], Categorical),
        (["low", "med", "high", "vhigh"], Categorical),
        (["red", "none", "3"], Categorical),
        (pd.cut([1, 2, 3], 2), Categorical),
        ([True, False], Categorical),
        (pd.Categorical([1, 2, 3]), Categorical),
    ],
)
def test_the_kind_of_a_column(cells, kind):
    assert isinstance(Schema(pd.DataFrame({"x": cells}), 0).features[0], kind)


def test_categories_match_in_any_case_unless_the_case_tells_them_apart():
    schema = Schema(pd.DataFrame({"gene": ["AA", "Aa", "aa"], "eye": ["blue", "Grey", "?"]}), 0)
    evidence = schema.read(pd.DataFrame({"gene": ["aa", "Aa"], "eye": [" GREY", "Missing"]}))
    assert_array_equal(schema.encode_phrases(evidence), [[0, 0, 1, 1, 0], [0, 1, 0, 0.5, 0.5]])


def test_an_unseen_category_is_an_error_unless_the_column_declares_it():
    schema = Schema(pd.DataFrame({"eye": ["blue", "grey"]}), 0)
    table = pd.DataFrame({"eye": ["blue", "gray"]})
    with pytest.raises(ValueError, match=r"Row 1, column 'eye': 'gray'.*Did you mean 'grey'"):
        schema.read(table)
    assert schema.read(table.astype("category")).askable.tolist() == [[False], [True]]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("vrey high", "Did you mean 'very high'"),
        ("abuot 700", "Did you mean 'about 700'"),
        ("betwen 4 and 6", "Did you mean 'between 4 and 6'"),
        ("between 600 and 400", "reversed"),
        ("between high and low", "reversed"),
        (np.inf, "infinity"),
    ],
)
def test_a_bad_cell_is_named_in_training_and_later(cell, message):
    table = pd.DataFrame({"x": [1, 2, cell]}, index=["a", "b", "c"])
    for read in (SCHEMA.read, lambda X: Schema(X, 0)):
        with pytest.raises(ValueError, match=f"Row 'c', column 'x': .*{message}"):
            read(table)


def test_a_slip_in_a_column_of_words_does_not_turn_it_into_categories():
    with pytest.raises(ValueError, match=r"Row 10.*Did you mean 'high'"):
        Schema(pd.DataFrame({"x": ["low", "high"] * 5 + ["hihg"]}), 0)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"id": [f"p{i}" for i in range(300)]}), "300 categories"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "convert it"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns named 'a'"),
        (pd.DataFrame({"a": ["5,1", "4,9"]}), "Did you mean '5.1'"),
        (pd.DataFrame({"a": []}), "at least one row"),
    ],
)
def test_unusable_tables_are_refused(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Schema(table, 0)
