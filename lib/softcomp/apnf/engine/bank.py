"""The memory of up to 32 loops that run side by side, a row per quantity and a lane per loop.

Every stage of the engine is a loop over lanes, which the compiler turns into vector
instructions. So the stages load first and choose afterwards, and keep rare work in a loop of its
own. Nothing uses fast-math: a lane's result does not depend on its neighbours or the processor.
"""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

LANES = 32
PID, FUZZY, APNF = range(3)

SETTINGS = (
    *("law", "dt", "low", "high", "bias", "filter_time"),
    *("kp", "ki", "kd"),
    *("error_scale", "rate_scale", "direct_gain", "integral_gain"),
    *("start_gain", "start1", "start2", "start3", "c", "leaky", "learning_rate", "retention"),
    *("start_sensitivity", "estimate", "input1", "input2", "input3"),
    *("safe", "max_drift", "least_scale", "most_scale"),
)
_SIGNALS = (
    *("clock", "setpoint"),  # samples so far, and the last setpoint: both in lane 0 only
    *("measurement", "error", "last_error", "pole", "slope", "bend"),
    *("direct", "increment", "integral", "control", "move"),
    *("drive", "output"),  # the plant's input and its true output
)
_LEARNING = (
    *("gain", "w1", "w2", "w3", "D", "reach", "x1", "x2", "x3", "g1", "g2", "g3"),
    *("step1", "step2", "step3", "du_dw2", "eta_g", "predicted_de"),
    *("sensitivity", "any_estimate", "last_measurement", "uu", "uy"),
)
_SUPERVISION = (
    *("scale", "floor", "ceiling"),  # K over its start, and how far it may go at present
    *("calm", "alarmed", "turned"),  # the weights may move; this sample's events
    # The swing under way: its direction, where it began, and how far it has come.
    *("heading", "anchor", "anchor_at", "extreme", "extreme_at"),
    *("pushed", "pinned"),  # the setpoint's movement during it, and its samples at a limit
    *("swing", "duration", "decay"),  # of the last finished swing
    *("turns", "streak", "usual"),  # swings since the step, steady ones in a row, irregular size
    # The response to the last setpoint step. A step of 0 is one that cannot be judged.
    *("step", "step_scale", "area", "net_area", "roughness", "lever", "ringing", "interrupted"),
    *("last_roughness", "up_cost", "up_scale", "down_cost", "down_scale", "worst"),  # earlier steps
    *("trial_from", "cut_from"),  # the scale to return to, or 0 if nothing is on trial
    *("cut_turn", "cut_decay", "half_period", "expected"),  # the ringing that was cut
    "tolerated",  # swings below this size are not cut again after a cut has failed
)
_SCORES = (
    *("origin", "bound", "step_at", "step_end", "tail_at"),  # the same in every lane
    *("sound", "sound_for", "iae", "effort", "tail", "peak", "rising_for", "settled_for"),
)
FIELDS = (*SETTINGS, *_SIGNALS, *_LEARNING, *_SUPERVISION, *_SCORES)
ROW = {name: row for row, name in enumerate(FIELDS)}

# numba's cache overlooks an edit to a callee in another file, but not a change of argument type.
# So the type carries a checksum of the engine's source, as the name of a spare row.
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_RECORD = np.dtype([(name, float, LANES) for name in (*FIELDS, f"v{zlib.crc32(_SOURCE)}")])

#: Inside the engine, one record: `b.error[j]` is the error of lane j.
Bank = Any

stage = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
entry = njit(error_model="numpy", nogil=True, cache=True)
#: For calls so short that to release the GIL or count references would take longer than the work.
brief_entry = njit(error_model="numpy", cache=True, _nrt=False)


def pack(settings: Mapping[str, float | None]) -> np.ndarray:
    """One controller's settings as a row in the order of SETTINGS. None becomes NaN."""
    return np.array([settings.get(name, 0.0) for name in SETTINGS], dtype=float)


def new_bank(settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bank for the (lanes, len(SETTINGS)) packed settings, in two views of the same memory.

    The engine takes the array of one record. The (fields, LANES) matrix is indexed with ROW.
    """
    rows = np.zeros((len(FIELDS) + 1, LANES))
    rows[: len(SETTINGS), : len(settings)] = settings.T
    return np.ndarray(1, _RECORD, rows), rows


def restored(stored: np.ndarray) -> np.ndarray:
    """A bank that was pickled, in this engine's type, which changes with the engine's source."""
    bank = np.zeros(1, _RECORD)
    for name in ROW.keys() & set(stored.dtype.names or ()):
        bank[name] = stored[name]
    return bank


@stage
def clip(value: float, low: float, high: float) -> float:
    """Like `np.clip`, it lets NaN through, so that a limit cannot hide a divergence."""
    value = low if value < low else value
    return high if value > high else value
