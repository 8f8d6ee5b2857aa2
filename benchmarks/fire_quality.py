"""The default forecaster against the best VAR on unseen burns, its coverage, and its times."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import pandas as pd

from softcomp import fire
from softcomp.book import interval
from timing import best_time

SEEDS = range(1000, 1020)  # used neither in tuning nor in a lesson


def measure(
    model: fire.SpreadForecaster, training: pd.DataFrame, testing: pd.DataFrame
) -> dict[str, float]:
    best_var = min(-fire.VAR(order).fit(training).score(testing) for order in range(1, 13))
    near, far = (fire.score_forecasts(testing, model.predict(testing, k, 0.9)) for k in (1, 6))
    return {
        "best VAR, rate MAE": best_var,
        "default, rate MAE": near["rate_mae"],
        "noise floor": (testing["rate"] - testing["ideal"])[testing["time"] > 0].abs().mean(),
        "% below the best VAR": 100 * (1 - near["rate_mae"] / best_var),
        "90% coverage, 1 step": near["rate_coverage"],
        "90% coverage, 6 steps": far["rate_coverage"],
    }


def quality(generator: Callable[..., pd.DataFrame]) -> pd.Series:
    training = [generator(13, random_state=seed) for seed in SEEDS]
    testing = [generator(13, ideal=True, random_state=seed + len(SEEDS)) for seed in SEEDS]
    models = fire.fit_together([fire.SpreadForecaster(random_state=s) for s in SEEDS], training)
    scores = pd.DataFrame(map(measure, models, training, testing))
    return scores.agg(lambda values: f"{interval(values):.3f}")


def seconds(steps: int) -> dict[str, float]:
    burns = fire.simulate_burns(13, steps=steps, random_state=0)
    model = fire.SpreadForecaster(random_state=0)
    calls = {
        "fit": partial(model.fit, burns),
        "predict": partial(model.predict, burns),
        "forecast": partial(model.forecast, burns),
        # A copy, since a model keeps its calibration for the next call.
        "first forecast with intervals": lambda: deepcopy(model).forecast(burns, level=0.9),
    }
    return {name: round(best_time(call, repeats=2), 3) for name, call in calls.items()}


if __name__ == "__main__":
    generators = (fire.simulate_burns, fire.simulate_flaring_burns)
    print(pd.DataFrame({each.__name__: quality(each) for each in generators}).to_string(), "\n")
    print(pd.DataFrame({f"seconds, {13 * n} rows": seconds(n) for n in (120, 1200)}).to_string())
