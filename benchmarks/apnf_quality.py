"""The default APNF controller's IAE over that of the fixed gains that it starts from.

    python benchmarks/apnf_quality.py [seed]

The supervisor's rules were not tuned on the plants of the default seed. Keep it so.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from softcomp import apnf

PLANTS = 200
STABLE = ("lag", "two lags", "three lags", "oscillating", "inverse response")
OUR_STARTS = {
    "dead_time": (2, 0.5, 0),
    "fourth_order": (0.3, 0.2, 0),
    "oscillator": (3, 2, 2),
    "dc_motor": (100, 200, 10),
    "time_varying": (0.35, 0.2, 0),
    "rational": (0.3, 0.1, 0),
    "cubic": (0.1, 0.1, 0),
}


class Loop(NamedTuple):
    plant: apnf.Plant
    pid: apnf.PID
    hold: int  # samples between steps of the setpoint
    unit: float  # the input that moves the output by about 1


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_plant(rng: np.random.Generator, kind: str, damping: float) -> tuple:
    """Numerator, denominator and delay; then the two lags and the delay of a model to tune on."""
    lag = log_uniform(rng, 1, 10)
    delay, second = lag * log_uniform(rng, 0.05, 1), lag * rng.uniform(0.1, 1)
    pair, third, zeta = (
        np.polymul([lag, 1], [second, 1]),
        second * rng.uniform(0.3, 1),
        rng.uniform(damping, 1),
    )
    zero, short = lag * rng.uniform(0.1, 0.5), lag * rng.uniform(0.05, 0.3)
    return {
        "lag": ([1], [lag, 1], delay, lag, 0, delay),
        "two lags": ([1], pair, delay, lag, second, delay),
        "three lags": ([1], np.polymul(pair, [third, 1]), 0, lag, second, third),
        "oscillating": ([1], [lag**2 / 4, zeta * lag, 1], delay, zeta * lag / 2, lag / 2, delay),
        "inverse response": ([-zero, 1], pair, delay, lag, second, delay + zero),
        "integrating": ([1], [lag, 0], delay, lag, 0, delay),
        "unstable": ([1], [lag, -1], short, lag, 0, short),
    }[kind]


def draw_loop(rng: np.random.Generator, kinds: tuple[str, ...], mistuned: bool) -> Loop:
    """SIMC gains, PI or PID. If `mistuned`, each is up to 3 times off, but they still stabilise."""
    while True:
        kind, gain = rng.choice(kinds), log_uniform(rng, 0.2, 5)
        top, bottom, delay, lag, second, theta = draw_plant(rng, kind, 0.2 if mistuned else 0.5)
        if rng.random() < 0.5:  # a PI controller, by the half rule
            lag, theta, second = lag + second / 2, theta + second / 2, 0
        dt = theta / log_uniform(rng, 1.5 if mistuned else 4, 12)
        pace = (theta + dt / 2) * (1 + log_uniform(rng, 1, 2))
        kc, ti = lag / (gain * pace), min(lag, 4 * pace) if kind in STABLE else 4 * pace
        gains = (
            kc
            * np.array([1 + second / ti, 1 / ti, second])
            * 3 ** (mistuned * rng.uniform(-1, 1, 3))
        )
        plant = apnf.Plant.from_transfer_function(gain * np.array(top), bottom, dt, delay)
        pid, hold = apnf.PID(*gains, dt=dt), int((log_uniform(rng, 8, 25) * pace + lag) / dt)
        if apnf.metrics(apnf.simulate(plant, pid, np.ones(10 * hold)))["final_error"] < 0.01:
            return Loop(plant, pid, hold, 1 / gain)


def ratios(loop: Loop, rng: np.random.Generator) -> dict[str, float]:
    square = np.repeat([1.0, 0.0] * 4, loop.hold)
    clock, still = np.arange(len(square)), np.ones(len(square))
    late = clock >= len(square) // 2
    loads = loop.unit * np.roll(np.repeat(rng.normal(0, 0.3, 8), loop.hold), loop.hold // 2)
    wave = np.sin(2 * np.pi * clock / loop.hold)
    scenarios = {
        "one step": (still[: 2 * loop.hold], {}),
        "eight steps": (square, {}),
        "eight steps, loads, 1% noise": (square, {"disturbance": loads, "noise": 0.01}),
        "eight steps, limited input": (square, {"limits": (-0.3 * loop.unit, 1.3 * loop.unit)}),
        "sine setpoint": (wave, {}),
        "sine load, 2% noise": (still, {"disturbance": 0.3 * loop.unit * wave, "noise": 0.02}),
        "gain x 0.4 throughout": (square, {"plant_gain": 0.4}),
        "gain x 3 throughout": (square, {"plant_gain": 3}),
        "gain x 0.4 from halfway": (square, {"plant_gain": np.where(late, 0.4, 1)}),
        "gain x 3 from halfway": (square, {"plant_gain": np.where(late, 3, 1)}),
        "gain x 0.4, loads, 1% noise": (
            square,
            {"plant_gain": 0.4, "disturbance": loads, "noise": 0.01},
        ),
        "gain x 3, loads, 1% noise": (
            square,
            {"plant_gain": 3, "disturbance": loads, "noise": 0.01},
        ),
    }
    found = {}
    for name, (reference, conditions) in scenarios.items():
        pid = loop.pid.replace(limits=conditions.pop("limits", (None, None)))
        table = apnf.compare(
            loop.plant, {"fixed": pid, "apnf": pid.adaptive()}, reference, **conditions
        )
        found[name] = (
            1.0 if table["diverged"].all() else table["iae"]["apnf"] / table["iae"]["fixed"]
        )
    return found


def summarise(title: str, loops: list[Loop], rng: np.random.Generator) -> None:
    table = pd.DataFrame([ratios(loop, rng) for loop in loops])
    counts = {"above 1.1": (table > 1.1).sum(), "only APNF diverged": (table == np.inf).sum()}
    summary = pd.DataFrame({"median": table.median(), "worst": table.max(), **counts})
    print(f"\n{title} ({len(loops)})\n{summary.round(2).to_string()}")


if __name__ == "__main__":
    rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 2021)
    named = {name: apnf.Plant.named(name) for name in OUR_STARTS}
    ours = [
        Loop(plant, apnf.PID(*OUR_STARTS[name], dt=plant.dt), 500, 10 if name == "dc_motor" else 1)
        for name, plant in named.items()
    ]
    summarise("The named plants", ours, rng)
    for title, kinds, mistuned in [
        ("Stable plants, SIMC gains", STABLE, False),
        ("Stable plants, mistuned gains", STABLE, True),
        ("Integrating and unstable plants, mistuned gains", ("integrating", "unstable"), True),
    ]:
        summarise(title, [draw_loop(rng, kinds, mistuned) for _ in range(PLANTS)], rng)
