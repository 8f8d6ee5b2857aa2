"""The closed loop: plants, running scores, and the entry points that Python calls."""

import math
from typing import NamedTuple

import numpy as np

from softcomp.apnf.engine import laws
from softcomp.apnf.engine.bank import Bank, brief_entry, entry, stage

LINEAR, TIME_VARYING, RATIONAL, CUBIC = range(4)
RISE_FROM, RISE_TO, SETTLING_BAND = 0.1, 0.9, 0.02


class Dynamics(NamedTuple):
    """x' = A x + now u(k - lag) + before u(k - lag - 1), and y' = C x' + through u(k - lag).

    u and y are measured from rest. The other kinds keep y(k) and y(k-1) in x.
    """

    kind: int
    a: np.ndarray
    now: np.ndarray
    before: np.ndarray
    c: np.ndarray
    through: float
    lag: int


class Scenario(NamedTuple):
    """What the loop meets. An array of one value stands for a constant."""

    reference: np.ndarray
    plant_gain: np.ndarray
    disturbance: np.ndarray
    noise: np.ndarray
    rest_input: float


@brief_entry
def start(bank: np.ndarray, n: int) -> None:
    """Make the first n lanes of a new bank ready."""
    laws.start(bank[0], n)


@brief_entry
def respond(bank: np.ndarray, setpoint: float, measurement: float) -> float:
    """The online call. NaN means that the setpoint or the controller's state is not finite."""
    b = bank[0]
    if not math.isfinite(setpoint):
        return math.nan
    if math.isfinite(measurement):
        b.measurement[0] = measurement
        laws.control(b, 1, setpoint)
    return b.control[0] if math.isfinite(b.direct[0] + b.integral[0]) else math.nan


@brief_entry
def sample(bank: np.ndarray, n: int, k: int, scenario: Scenario) -> None:
    """Sample k of each loop: from the plant's `output` to the `drive` that it gets."""
    b, setpoint, noise = bank[0], scenario.reference[k], _at(scenario.noise, k)
    plant_gain, disturbance = _at(scenario.plant_gain, k), _at(scenario.disturbance, k)
    if math.isfinite(noise):
        for j in range(n):
            b.measurement[j] = b.output[j] + noise
        laws.control(b, n, setpoint)
        for j in range(n):
            b.effort[j] += abs(b.move[j]) if k else 0.0
    for j in range(n):
        b.drive[j] = plant_gain * (b.control[j] + disturbance - scenario.rest_input)
    _score(b, n, k, setpoint)


@entry
def run(
    bank: np.ndarray,
    n: int,
    plant: Dynamics,
    scenario: Scenario,
    logged: np.ndarray,
    log: np.ndarray,
) -> None:
    """Run n loops to the end, and copy the `logged` places of the bank into log[:, k]."""
    b, memory, steps = bank[0], bank.view(np.float64), len(scenario.reference)
    state, spare = np.zeros((len(plant.a), n)), np.zeros((len(plant.a), n))
    queue = np.zeros((min(plant.lag, steps) + 2, n))
    newest = 0
    for k in range(steps):
        sample(bank, n, k, scenario)
        for column, place in enumerate(logged):
            log[column, k] = memory[place]
        if k % 64 == 63 and _all_diverged(b, n):
            break
        if plant.kind == LINEAR:
            newest = _linear(b, n, plant, state, spare, queue, newest)
        else:
            _nonlinear(b, n, k, plant.kind, state)


@entry
def rescore(bank: np.ndarray, reference: np.ndarray, output: np.ndarray) -> None:
    """Score a recorded run in lane 0, as `run` scores a live one."""
    for k in range(len(reference)):
        bank[0].output[0] = output[k]
        _score(bank[0], 1, k, reference[k])


@entry
def first_step(reference: np.ndarray, origin: float) -> tuple[int, int]:
    """Where the reference first leaves the origin, and where it next changes."""
    begin = 0
    while begin < len(reference) and reference[begin] == origin:
        begin += 1
    end = begin
    while end < len(reference) and reference[end] == reference[begin]:
        end += 1
    return begin, end


@stage
def _at(signal: np.ndarray, k: int) -> float:
    return signal[min(k, len(signal) - 1)]


@stage
def _all_diverged(b: Bank, n: int) -> bool:
    lane = 0
    while lane < n and not b.sound[lane]:
        lane += 1
    return lane == n


@stage
def _score(b: Bank, n: int, k: int, setpoint: float) -> None:
    """Times are kept as counts of samples, since adding is cheaper than a conditional store."""
    origin, bound, in_tail = b.origin[0], b.bound[0], k >= b.tail_at[0]
    for j in range(n):
        miss = abs(setpoint - b.output[j])
        b.iae[j] += miss
        b.tail[j] += miss * in_tail
        b.sound[j] *= (miss <= bound) & (abs(b.direct[j] + b.integral[j]) < math.inf)
        b.sound_for[j] += b.sound[j]
    if b.step_at[0] <= k < b.step_end[0]:
        for j in range(n):
            share = (b.output[j] - origin) / (setpoint - origin)
            b.peak[j] = peak = max(b.peak[j], share)
            b.rising_for[j] += (peak >= RISE_FROM) & (peak < RISE_TO)
            b.settled_for[j] = (b.settled_for[j] + 1) * (abs(share - 1) < SETTLING_BAND)


@stage
def _linear(
    b: Bank,
    n: int,
    plant: Dynamics,
    state: np.ndarray,
    spare: np.ndarray,
    queue: np.ndarray,
    newest: int,
) -> int:
    """One sample of a linear plant. `queue` is a ring of past inputs; returns its next place."""
    older = newest + 1 if newest + 1 < len(queue) else 0
    due = older + 1 if older + 1 < len(queue) else 0
    for j in range(n):
        queue[newest, j] = b.drive[j]
    for row in range(len(state)):
        now, before = plant.now[row], plant.before[row]
        for j in range(n):
            spare[row, j] = now * queue[due, j] + before * queue[older, j]
        for column in range(len(state)):
            a = plant.a[row, column]
            for j in range(n):
                spare[row, j] += a * state[column, j]
    for j in range(n):
        b.output[j] = b.origin[j] + plant.through * queue[due, j]
    for row in range(len(state)):
        c = plant.c[row]
        for j in range(n):
            state[row, j] = spare[row, j]
            b.output[j] += c * spare[row, j]
    return older


@stage
def _nonlinear(b: Bank, n: int, k: int, kind: int, state: np.ndarray) -> None:
    """One sample of a benchmark plant of the adaptive-control literature."""
    a = 1.2 * (1 - 0.8 * math.exp(-0.1 * (k + 1))) if kind == TIME_VARYING else 1.0
    for j in range(n):
        y, earlier, u = state[0, j], state[1, j], b.drive[j]
        rational = y * earlier * (y + 2.5) / (1 + y * y + earlier * earlier) + u
        other = a * y / (1 + y * y) + (u * u * u if kind == CUBIC else u)
        b.output[j] = state[0, j] = rational if kind == RATIONAL else other
        state[1, j] = y
