import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from softcomp import book


@given(st.integers(0, 1000), st.integers(2, 30))
def test_verdicts_agree_with_the_t_test(seed, size):
    values = np.random.default_rng(seed).normal(0.3, 1, size)
    test, interval = stats.ttest_1samp(values, 0.1), book.interval(values)
    assert interval[1:] == pytest.approx(tuple(test.confidence_interval()))
    verdicts = [book.REPRODUCED, book.NOT_REPRODUCED][:: 1 if test.statistic > 0 else -1]
    expected = verdicts if test.pvalue < 0.05 else [book.INCONCLUSIVE] * 2
    assert [book.above(interval, 0.1), book.below(interval, 0.1)] == expected


def test_one_value_decides_nothing_and_nan_is_refused():
    assert book.above(book.interval([5.0])) == book.INCONCLUSIVE
    with pytest.raises(ValueError, match="finite"):
        book.interval([1, np.nan])


def test_several_statements_get_the_verdict_of_the_weakest():
    assert book.all_of([book.holds(True)] * 2) == book.REPRODUCED
    assert book.all_of([book.REPRODUCED, book.INCONCLUSIVE]) == book.INCONCLUSIVE
    assert book.all_of([book.INCONCLUSIVE, book.holds(False)]) == book.NOT_REPRODUCED
