"""The control laws. Each finds a direct term and an integral's increment; `_act` adds them."""

import math
from typing import Any

from numba.extending import register_jitable

from softcomp.apnf.engine import supervisor
from softcomp.apnf.engine.bank import APNF, FUZZY, Bank, clip, stage

FORGETTING = 0.95  # of the estimate of dy/du, per sample
TINY = 1e-300  # keeps 0/0 out of a loop at rest


@register_jitable
def case_signs(w2: Any, w3: Any, c: Any) -> tuple[Any, Any]:
    """s2 and s3 of D = w1 + s2 w2 + s3 w3 in the four cases of equation 39. Zero counts as +."""
    return (w2 >= 0) + c * (w2 < 0), c * (w3 >= 0) + (w3 < 0)


@register_jitable
def signed_sum(w1: Any, w2: Any, w3: Any, c: Any) -> Any:
    """D of equation 39, for numbers or arrays."""
    s2, s3 = case_signs(w2, w3, c)
    return w1 + s2 * w2 + s3 * w3


@stage
def start(b: Bank, n: int) -> None:
    """Derive the first state from the settings, in a bank that is otherwise zero."""
    for j in range(n):
        b.integral[j] = b.bias[j]
        b.control[j] = clip(b.bias[j], b.low[j], b.high[j])
        proportional, derivative = b.kp[j], b.kd[j]
        if b.law[j] == APNF:
            _start_learning(b, j)
            supervisor.start(b, j)
            proportional, derivative = b.start1[j], b.start3[j] * b.dt[j]
        filter_time = b.filter_time[j]
        if math.isnan(filter_time):  # a tenth of the derivative time
            filter_time = abs(derivative / proportional) / 10 if proportional else 0.0
        b.pole[j] = filter_time / (filter_time + b.dt[j])


@stage
def _start_learning(b: Bank, j: int) -> None:
    w1, w2, w3 = b.start1[j], b.start2[j], b.start3[j]
    s2, s3 = case_signs(w2, w3, b.c[j])
    b.w1[j], b.w2[j], b.w3[j], b.gain[j] = w1, w2, w3, b.start_gain[j]
    b.D[j] = signed_sum(w1, w2, w3, b.c[j])
    # Each weight may stray by this share of its start, so D strays by max_drift at most.
    b.reach[j] = b.max_drift[j] * abs(b.D[j]) / (abs(w1) + abs(s2 * w2) + abs(s3 * w3))
    b.any_estimate[0] += b.estimate[j]
    b.sensitivity[j] = b.start_sensitivity[j]
    if math.isnan(b.sensitivity[j]):  # the sign and the units that the starting gains imply
        total = math.copysign(abs(w1) + abs(w2) + abs(w3), w2 if w2 else w1 + w3)
        b.sensitivity[j] = b.D[j] / (b.gain[j] * total)


@stage
def control(b: Bank, n: int, setpoint: float) -> None:
    """One sample of each lane's controller: from `measurement` to `control`."""
    _sense(b, n, setpoint)
    if b.law[0] == APNF:
        supervisor.supervise(b, n, setpoint)
        if b.any_estimate[0]:
            _estimate_sensitivity(b, n)
        _choose_inputs(b, n)
        _gradient(b, n)
        _choose_step(b, n)
        _move_weights(b, n)
        _apnf(b, n)
    elif b.law[0] == FUZZY:
        _fuzzy(b, n)
    else:
        _pid(b, n)
    _act(b, n)
    b.setpoint[0] = setpoint
    b.clock[0] += 1


@stage
def _sense(b: Bank, n: int, setpoint: float) -> None:
    """The error, its filtered difference (slope) and the difference of that (bend)."""
    for j in range(n):
        error, last_error = setpoint - b.measurement[j], b.error[j]
        slope = b.pole[j] * b.slope[j] + (1 - b.pole[j]) * (error - last_error)
        b.bend[j] = slope - b.slope[j]
        b.error[j], b.last_error[j], b.slope[j] = error, last_error, slope


@stage
def _act(b: Bank, n: int) -> None:
    """Anti-windup: the integral may carry the control up to a limit, but no further."""
    for j in range(n):
        direct, integral, low, high = b.direct[j], b.integral[j], b.low[j], b.high[j]
        floor, ceiling = min(low - direct, integral), max(high - direct, integral)
        integral = clip(integral + b.increment[j], floor, ceiling)
        control = clip(direct + integral, low, high)
        b.move[j] = control - b.control[j]
        b.integral[j], b.control[j] = integral, control


@stage
def _pid(b: Bank, n: int) -> None:
    for j in range(n):
        b.direct[j] = b.kp[j] * b.error[j] + b.kd[j] * b.slope[j] / b.dt[j]
        b.increment[j] = b.ki[j] * b.error[j] * b.dt[j]


@stage
def _fuzzy(b: Bank, n: int) -> None:
    """Seven triangular terms, -3 to 3, for the error and its rate. Four of the 49 rules fire."""
    for j in range(n):
        error = 3 * clip(b.error[j] / b.error_scale[j], -1.0, 1.0)
        rate = 3 * clip(b.slope[j] / (b.dt[j] * b.rate_scale[j]), -1.0, 1.0)
        total = weighted = 0.0
        for error_term in (error // 1, error // 1 + 1):
            for rate_term in (rate // 1, rate // 1 + 1):
                firing = min(1 - abs(error - error_term), 1 - abs(rate - rate_term))
                total += firing
                weighted += firing * clip(error_term + rate_term, -3.0, 3.0)
        action = weighted / (3 * total)
        b.direct[j] = b.direct_gain[j] * action
        b.increment[j] = b.integral_gain[j] * action * b.dt[j]


@stage
def _estimate_sensitivity(b: Bank, n: int) -> None:
    """Least squares, with forgetting, of each change of y on the change of u before it."""
    for j in range(n):
        move, known = b.move[j], b.sensitivity[j]
        uu = FORGETTING * b.uu[j] + move * move
        uy = FORGETTING * b.uy[j] + move * (b.measurement[j] - b.last_measurement[j])
        b.uu[j], b.uy[j], b.last_measurement[j] = uu, uy, b.measurement[j]
        share = b.estimate[j] * (uu > TINY)
        b.sensitivity[j] = (1 - share) * known + share * uy / (uu + TINY)


@stage
def _choose_inputs(b: Bank, n: int) -> None:
    """x: the incremental P, I and D terms, unless the user has fixed it."""
    for j in range(n):
        error, change, bend = b.error[j], b.error[j] - b.last_error[j], b.bend[j]
        fixed1, fixed2, fixed3 = b.input1[j], b.input2[j], b.input3[j]
        b.x1[j] = change if math.isnan(fixed1) else fixed1
        b.x2[j] = error if math.isnan(fixed2) else fixed2
        b.x3[j] = bend if math.isnan(fixed3) else fixed3


@stage
def _gradient(b: Bank, n: int) -> None:
    """Equations 35-41: du/dW = K (x - q s) / D, with q = v . x. Equation 31: g = -dy/du du/dW."""
    for j in range(n):
        w1, w2, w3, x1, x2, x3 = b.w1[j], b.w2[j], b.w3[j], b.x1[j], b.x2[j], b.x3[j]
        s2, s3 = case_signs(w2, w3, b.c[j])
        inverse, de_du = 1 / b.D[j], -b.sensitivity[j]
        q, ratio = (w1 * x1 + w2 * x2 + w3 * x3) * inverse, b.gain[j] * inverse
        du1, du2, du3 = ratio * (x1 - q), ratio * (x2 - q * s2), ratio * (x3 - q * s3)
        b.g1[j], b.g2[j], b.g3[j] = de_du * du1, de_du * du2, de_du * du3
        b.du_dw2[j] = du1 * du1 + du2 * du2 + du3 * du3


@stage
def _choose_step(b: Bank, n: int) -> None:
    """Equation 24, in either reading."""
    for j in range(n):
        w1, w2, w3, g1, g2, g3 = b.w1[j], b.w2[j], b.w3[j], b.g1[j], b.g2[j], b.g3[j]
        first1, first2, first3 = b.start1[j], b.start2[j], b.start3[j]
        error, safe, leaky = b.error[j], b.safe[j] != 0, b.leaky[j] != 0
        # The safe step is relative to each weight and normalised, so it is free of units.
        m1 = first1 * first1 if safe else 1.0
        m2 = first2 * first2 if safe else 1.0
        m3 = first3 * first3 if safe else 1.0
        size = m1 * g1 * g1 + m2 * g2 * g2 + m3 * g3 * g3
        rate = b.learning_rate[j] / (error * error + size + TINY if safe else 1.0)
        push, leak = b.learning_rate[j] * b.last_error[j], b.retention[j] - 1
        step1 = push + leak * w1 if leaky else -rate * error * m1 * g1
        step2 = push + leak * w2 if leaky else -rate * error * m2 * g2
        step3 = push + leak * w3 if leaky else -rate * error * m3 * g3
        b.step1[j], b.step2[j], b.step3[j], b.eta_g[j] = step1, step2, step3, rate * size


@stage
def _move_weights(b: Bank, n: int) -> None:
    """Take as much of the step as is allowed. Equation 23 expects a change of error of it."""
    for j in range(n):
        w1, w2, w3, g1, g2, g3 = b.w1[j], b.w2[j], b.w3[j], b.g1[j], b.g2[j], b.g3[j]
        reach, safe = b.reach[j] * b.calm[j], b.safe[j] != 0
        new1 = _held(w1 + b.step1[j], b.start1[j], reach, safe)
        new2 = _held(w2 + b.step2[j], b.start2[j], reach, safe)
        new3 = _held(w3 + b.step3[j], b.start3[j], reach, safe)
        b.w1[j], b.w2[j], b.w3[j], b.D[j] = new1, new2, new3, signed_sum(new1, new2, new3, b.c[j])
        b.predicted_de[j] = g1 * (new1 - w1) + g2 * (new2 - w2) + g3 * (new3 - w3)


@stage
def _held(weight: float, first: float, reach: float, safe: bool) -> float:
    room = reach * abs(first) if safe else math.inf
    return clip(weight, first - room, first + room)


@stage
def _apnf(b: Bank, n: int) -> None:
    """u(k) = u(k-1) + K v . x with v = W / D, or u = K v . x where x is fixed."""
    for j in range(n):
        ratio = b.gain[j] / b.D[j]
        p, i, d = ratio * b.w1[j], ratio * b.w2[j], ratio * b.w3[j]
        change, increment = p * b.x1[j] + d * b.x3[j], i * b.x2[j]
        # With constant gains these two agree. When they change, the second forgets the old ones.
        summed, afresh = b.direct[j] + change, p * b.error[j] + d * b.slope[j]
        direct = afresh if b.safe[j] else summed
        looped = math.isnan(b.input1[j])
        b.direct[j] = direct if looped else change + increment
        b.increment[j] = increment if looped else 0.0
