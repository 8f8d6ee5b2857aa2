"""What the lessons do not show: users' own names, and forecasts beyond the data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from softcomp import fire
from softcomp.fire import plots


def test_a_forecast_is_drawn_at_its_own_times_and_a_name_stays_text(burns):
    rows = burns[burns["burn"] == 1]
    ahead = fire.VAR().fit(burns).forecast(rows, steps=3, level=0.8)
    ax = plots.forecasts(rows, {r"$\mine$": ahead}, ax=Figure().subplots())
    ax.figure.draw_without_rendering()  # as mathematics, the name would be an error
    np.testing.assert_array_equal(ax.lines[1].get_xydata(), ahead[["time", "rate"]])


def test_a_comparison_draws_the_t_interval():
    ax = plots.comparison(pd.DataFrame({"FNU": [1.0, 2.0, 3.0]}), "MAE", ax=Figure().subplots())
    low, high = ax.collections[0].get_segments()[0][:, 0]
    np.testing.assert_allclose([low, high], 2 + np.array([-1, 1]) * 4.3027 / np.sqrt(3), rtol=1e-3)
