import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from softcomp import fire


def changed(burns, column, value):
    """The burns with another value at time 20 of burn 3."""
    here = (burns["burn"] == 3) & (burns["time"] == 20)
    return burns.assign(**{column: burns[column].astype(object).mask(here, value)})


FAULTS = {
    "no column 'wind'. Did you mean 'Wind speed'": lambda b: b.rename(
        columns={"wind": "Wind speed"}
    ),
    "2 columns named 'rate'": lambda b: pd.concat([b, b["rate"]], axis=1),
    "no rows": lambda b: b[:0],
    "Burn 3, time 25.*repeated": lambda b: changed(b, "time", 25),
    "Burn 3, time 15.*after 1, but the time step is 5": lambda b: changed(b, "time", 16),
    "Burn 3, time 20.*rate is nan": lambda b: changed(b, "rate", np.nan),
    "Burn 3, time 20.*wind is inf": lambda b: changed(b, "wind", np.inf),
    "Burn 3, time 20.*wind is calm": lambda b: changed(b, "wind", "calm"),
    "Burn 3, row .*time is nan": lambda b: changed(b, "time", np.nan),
    "has no burn name": lambda b: changed(b, "burn", None),
    "Burn 3.*No two rows": lambda b: b[(b["burn"] != 3) | (b["time"] % 10 == 0)],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_frame_is_refused_with_the_burn_and_the_cause(burns, small, message):
    faulty, fitted = FAULTS[message](burns), fire.VAR().fit(burns)
    for use in (small().fit, fitted.predict, fitted.forecast):
        with pytest.raises(ValueError, match=message):
            use(faulty)


def test_a_burn_of_one_row_cannot_train_but_can_be_forecast(burns, small):
    short = burns[(burns["burn"] != 4) | (burns["time"] == 0)]
    with pytest.raises(ValueError, match="Burn 4 is too short"):
        small().fit(short)
    model = small().fit(burns)
    assert model.predict(short[short["burn"] == 4]).isna().all(axis=None)
    assert model.forecast(short).notna().all(axis=None)


def test_burns_shorter_than_the_window_train(burns, small):
    short = burns[burns["time"] <= 10]
    assert small(window=12).fit(short).predict(short)["rate"].notna().sum() == 12
    with pytest.raises(ValueError, match=r"too short for order 3.*burn 1, has 3 rows"):
        fire.VAR(3).fit(short)
    with pytest.raises(ValueError, match="Burn 1 is too short"):
        small().fit(burns[:2])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"cell": "FNU-LSTM"}, "cell must be one of"),
        ({"hidden": 2.5}, "hidden must be a whole number"),
        ({"learning_rate": 0}, "learning_rate must be positive"),
        ({"patience": 0}, "patience must be"),
        ({"window": 10**6}, "the limit is"),
        ({"device": "abacus"}, "device='abacus' cannot be used"),
    ],
)
def test_a_wrong_setting_is_named(burns, small, setting, message):
    with pytest.raises(ValueError, match=message):
        small(**setting).fit(burns)


def test_a_wrong_grid_is_refused(burns, small):
    with pytest.raises(ValueError, match="folds=7 exceeds the 6 burns"):
        fire.grid_search(small(), burns, {}, folds=7)
    with pytest.raises(ValueError, match="Did you mean 'hidden'"):
        fire.grid_search(small(), burns, {"hiden": [3]})


def test_an_interval_that_the_training_burns_cannot_support_is_refused(burns):
    model = fire.VAR().fit(burns)
    for request in ({"steps": 50, "level": 0.9}, {"steps": 1, "level": 0.999}):
        with pytest.raises(ValueError, match="too few for an interval"):
            model.forecast(burns, **request)


def test_an_unfitted_model_says_so(burns):
    with pytest.raises(NotFittedError):
        fire.SpreadForecaster().predict(burns)
