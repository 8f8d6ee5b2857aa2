"""The checkers of lessons 10 to 14."""

import numpy as np
import pandas as pd
from scipy import signal, special, stats

from softcomp.book.checker import Exercise
from softcomp.fire import error_circle

_rng = np.random.default_rng(0)


def _response(steady: np.ndarray, memory: float, delay: int = 1) -> np.ndarray:
    taps = [0] * delay + [1 - memory]
    return steady[0] + signal.lfilter(taps, [1, -memory], steady - steady[0])


def _circle(points: np.ndarray) -> tuple[float, float]:
    circle = error_circle(points)
    return circle.radius, circle.mean_distance


def _about(points: np.ndarray, centre: np.ndarray | float, power: int = 1) -> tuple[float, float]:
    distances = np.hypot(*(points - centre).T)
    return distances.max(), np.mean(distances**power) ** (1 / power)


def _fnu_step(c: np.ndarray, z: dict[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    c = special.expit(z["f"]) * c + special.expit(z["i"]) * np.tanh(z["g"])
    return c, special.expit(z["oF"]) * np.tanh(c), special.expit(z["oU"]) * np.tanh(c)


def _fnu_step_reading_old_memory(c: np.ndarray, z: dict[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    return _fnu_step(c, z)[0], *(special.expit(z[gate]) * np.tanh(c) for gate in ("oF", "oU"))


def _paired_t(a: np.ndarray, b: np.ndarray) -> float:
    return stats.ttest_rel(a, b).statistic


def _conformal_radius(errors: np.ndarray, level: float) -> float:
    rank = int(np.ceil((len(errors) + 1) * level))
    return np.append(np.sort(np.abs(errors)), np.inf)[rank - 1]


def _mae_by_fire(errors: np.ndarray, fires: np.ndarray) -> float:
    return pd.Series(np.abs(errors)).groupby(fires).mean().mean()


EXERCISES = {
    "response": Exercise(
        reference=_response,
        cases=[(_rng.uniform(2, 9, 8), memory) for memory in (0.0, 0.6, 0.9)],
        mistakes={
            "the front answers the previous step's steady rate, not the present one.": (
                lambda steady, memory: _response(steady, memory, delay=0)
            ),
            "the memory weighs the old response, and 1 - memory the steady rate.": (
                lambda steady, memory: _response(steady, 1 - memory)
            ),
        },
    ),
    "circle": Exercise(
        reference=_circle,
        cases=[(_rng.normal(2, 1, (n, 2)),) for n in (3, 10, 30)],
        mistakes={
            "measure from the centre of gravity, not from the origin.": lambda p: _about(p, 0),
            "the centre is a point: take the mean along axis 0.": lambda p: _about(p, p.mean()),
            "d is the mean distance, not the root mean square.": (
                lambda p: _about(p, p.mean(axis=0), power=2)
            ),
        },
    ),
    "fnu_step": Exercise(
        reference=_fnu_step,
        cases=[
            (
                _rng.normal(size=n),
                {gate: _rng.normal(size=n) for gate in ("f", "i", "g", "oF", "oU")},
            )
            for n in (1, 4, 10)
        ],
        mistakes={
            "the outputs read the new memory, not the old one.": _fnu_step_reading_old_memory,
            "the candidate g passes through tanh, not the sigmoid.": (
                lambda c, z: _fnu_step(c, z | {"g": np.arctanh(special.expit(z["g"]))})
            ),
        },
    ),
    "paired_t": Exercise(
        reference=_paired_t,
        cases=[tuple(_rng.normal(5, 1, (2, n))) for n in (3, 5, 12)],
        mistakes={
            "the folds are paired: take the differences first.": (
                lambda a, b: stats.ttest_ind(a, b).statistic
            ),
            "the sample SD divides by n - 1: pass ddof=1.": (
                lambda a, b: _paired_t(a, b) * np.sqrt(len(a) / (len(a) - 1))
            ),
            "the difference is a - b.": lambda a, b: _paired_t(b, a),
        },
    ),
    "conformal_radius": Exercise(
        reference=_conformal_radius,
        cases=[(_rng.normal(size=n), level) for n, level in ((20, 0.9), (10, 0.5), (5, 0.9))],
        mistakes={
            "an ordinary quantile is too small for few errors: rank among n + 1.": (
                lambda errors, level: np.quantile(np.abs(errors), level)
            ),
            "with too few errors no finite radius is safe: return infinity.": (
                lambda errors, level: min(_conformal_radius(errors, level), np.abs(errors).max())
            ),
        },
    ),
    "mae_by_fire": Exercise(
        reference=_mae_by_fire,
        cases=[(_rng.normal(size=n), _rng.choice(list("aaabbc"), n)) for n in (7, 20, 50)],
        mistakes={
            "that gives every period one vote, not every fire.": lambda e, _: np.abs(e).mean(),
            "take absolute values before a fire's mean, or its errors cancel.": (
                lambda e, fires: pd.Series(e).groupby(fires).mean().abs().mean()
            ),
        },
    ),
}
