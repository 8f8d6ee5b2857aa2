"""Metrics of a run. The engine keeps a running scorecard, so that a sweep stores no samples."""

import math

import numpy as np
import pandas as pd

from softcomp.apnf.engine import bank, loop

FIELDS = bank.FIELDS[bank.ROW["origin"] :]
ROWS = slice(bank.ROW["origin"], len(bank.FIELDS))


def blank_scorecard(reference: np.ndarray, origin: float, bound: float) -> np.ndarray:
    """The scorecard before a run whose output starts at `origin`."""
    step_at, step_end = loop.first_step(reference, origin)
    card = {"origin": origin, "bound": bound, "step_at": step_at, "step_end": step_end}
    card |= {"tail_at": len(reference) - math.ceil(len(reference) / 10), "sound": 1}
    return np.array([card.get(name, 0.0) for name in FIELDS])


@np.errstate(over="ignore")  # what a diverged run scores is thrown away
def summarise(scorecards: np.ndarray, dt: float, steps: int) -> dict[str, np.ndarray]:
    """The metrics from finished (len(FIELDS), runs) scorecards."""
    card = dict(zip(FIELDS, scorecards, strict=True))
    diverged, length = card["sound"] == 0, card["step_end"] - card["step_at"]
    stepped = (length > 1) & ~diverged
    risen, settled = stepped & (card["peak"] >= loop.RISE_TO), stepped & (card["settled_for"] > 0)
    return {
        "iae": np.where(diverged, np.inf, card["iae"] * dt),
        "overshoot": np.where(stepped, 100 * np.maximum(card["peak"] - 1, 0), np.nan),
        "rise_time": np.where(risen, card["rising_for"] * dt, np.nan),
        "settling_time": np.where(settled, (length - card["settled_for"]) * dt, np.nan),
        "final_error": np.where(diverged, np.inf, card["tail"] / (steps - card["tail_at"])),
        "effort": np.where(diverged, np.inf, card["effort"]),
        "diverged": diverged,
        "diverged_at": np.where(diverged, card["sound_for"], np.nan),
    }


def metrics(run: pd.DataFrame) -> pd.Series:
    """The metrics of a frame with evenly spaced `time`, `reference`, `output` and `control`.

    iae: the integral of |error|. final_error: its mean over the last tenth of the run.
    overshoot (%), rise_time (10% to 90%), settling_time (2%): of the first setpoint step, with
    the setpoint as the final value; NaN where there is none, or the output never got there.
    effort: the summed size of the control's moves after the first.
    """
    needed = ("time", "reference", "output", "control")
    if missing := [name for name in needed if name not in run]:
        raise ValueError(f"The run has no column {missing[0]!r}. It needs {', '.join(needed)}.")
    time, reference, output, control = (np.array(run[name], dtype=float) for name in needed)
    if len(time) == 0:
        raise ValueError("The run is empty.")
    reference.flags.writeable = False
    memory, rows = bank.new_bank(np.empty((0, len(bank.SETTINGS))))
    card = rows[ROWS, :1]
    card[:, 0] = blank_scorecard(reference, output[0], np.finfo(float).max)
    loop.rescore(memory, reference, output)
    if "diverged" in run and run["diverged"].iloc[-1]:
        memory["sound"], memory["sound_for"] = 0, len(run) - 1
    else:
        memory["effort"] = np.abs(np.diff(control)).sum()
    dt = (time[-1] - time[0]) / max(len(time) - 1, 1)
    table = summarise(card, dt, len(time))
    return pd.Series({name: values.item() for name, values in table.items()}, name="metrics")
