"""The default controller's rule for K. It is ours, not the paper's (lesson 22).

The error is cut into swings, each from one turning point to the next. Then:

1. When the setpoint steps, the response to the step before is judged. A smooth one earns a trial
   of a higher K, a ringing one of a lower K. A change that does not lower the IAE is taken back,
   and K goes no further that way until the plant seems to have changed.
2. Strong ringing is not left until the next step: K is cut at once, and the cut is taken back if
   the swings do not shrink for it.
3. The user's gains are the safe place. A large overshoot or a jolt ends any raise of K, slow
   swings undo a cut bit by bit, and while the error rings the weights stay at their start.

Less gain does not calm every loop: on an integrating or unstable plant it can do the opposite.
A step response tells which. The ringing pole moves with ln K by minus its residue, whose phase is
the timing of the swings. If the first lasts t1 and the next h, less gain adds damping in
proportion to sin(pi (t1 / h - 1)), which we call the lever.
"""

import math

from softcomp.apnf.engine.bank import Bank, clip, stage

TURN = 0.2  # the error has turned once it retraces this share of a swing
SMOOTH, ROUGH = 0.15, 0.3  # overshoots and rebounds, as shares of the step
JOLT = 0.08  # a rebound within one sample, likewise
RAISE = 0.4  # the trial after a perfectly smooth response
CALM, STRONG = 0.15, 0.6  # decays: ratios of a swing to the one before
LEVER = 0.4  # the least lever that justifies a cut
PATIENCE = 3  # swings from a cut to its verdict
CHANGED = 1.3  # a cost this far above the worst of late means that the plant has changed


@stage
def start(b: Bank, j: int) -> None:
    """K starts at the user's gain, and the weights are free to move."""
    b.scale[j] = b.heading[j] = b.calm[j] = 1.0
    b.floor[j], b.ceiling[j] = b.least_scale[j], b.most_scale[j]


@stage
def supervise(b: Bank, n: int, setpoint: float) -> None:
    """Follow each lane's error by one sample, and change its K where the rules say so."""
    clock, jump = b.clock[0], abs(setpoint - b.setpoint[0])
    if jump or clock == 0:
        for j in range(n):
            if b.safe[j]:
                _setpoint_moved(b, j, clock, jump if clock else abs(b.error[j]))
    if _follow(b, n, clock):
        for j in range(n):
            if b.alarmed[j]:
                _end_raise(b, j)
            if b.turned[j]:
                _turn(b, j, clock)


@stage
def _follow(b: Bank, n: int, clock: float) -> int:
    """The work of every sample. Returns how many lanes need more."""
    events = 0
    for j in range(n):
        error, extreme, heading, step = b.error[j], b.extreme[j], b.heading[j], b.step[j]
        retraced, swing = heading * (extreme - error), abs(extreme - b.anchor[j])
        overshoot = -error * math.copysign(1.0, step)
        b.extreme[j] = heading * max(heading * extreme, heading * error)
        b.extreme_at[j] += (clock - b.extreme_at[j]) * (retraced < 0)
        b.area[j] += abs(error)
        b.net_area[j] += error
        b.roughness[j] = max(b.roughness[j], retraced, overshoot)
        b.pinned[j] += (b.control[j] == b.low[j]) | (b.control[j] == b.high[j])
        turned = (retraced > TURN * max(swing, b.swing[j])) & (swing >= TURN * b.swing[j])
        jolt = min(retraced, heading * (b.last_error[j] - error)) * (swing >= TURN * b.swing[j])
        rough = (jolt > JOLT * abs(step)) | ((overshoot > ROUGH * abs(step)) & (b.turns[j] == 0))
        turned, alarmed = turned & (b.safe[j] != 0), rough & (b.scale[j] > 1) & (step != 0)
        b.turned[j], b.alarmed[j] = turned, alarmed
        events += turned | alarmed
    return events


@stage
def _rescale(b: Bank, j: int, scale: float) -> None:
    b.scale[j] = clip(scale, b.floor[j], b.ceiling[j])
    b.gain[j] = b.start_gain[j] * b.scale[j]


@stage
def _take_back(b: Bank, j: int, scale: float) -> None:
    if scale < b.scale[j]:
        b.ceiling[j] = max(scale, 1.0)
    else:
        b.floor[j] = min(scale, 1.0)
    _rescale(b, j, scale)


@stage
def _end_raise(b: Bank, j: int) -> None:
    b.ceiling[j], b.interrupted[j] = math.sqrt(max(b.scale[j] / (1 + RAISE), 1.0)), 1.0
    _rescale(b, j, 1.0)


@stage
def _cut_for(decay: float, lever: float) -> float:
    """The factor on K that aims to bring a decay down towards CALM."""
    return clip(1 - 0.5 * lever * (decay - CALM) / (decay + CALM), 0.4, 1.0)


@stage
def _cut_for_runaway(decay: float) -> float:
    return clip(0.8 / decay, 0.5, 0.8)


@stage
def _setpoint_moved(b: Bank, j: int, clock: float, jump: float) -> None:
    error, last_error = b.error[j], b.last_error[j]
    if jump <= max(abs(last_error) / 2, TURN * b.swing[j]):  # a ramp or a nudge, not a step
        b.pushed[j] += jump
        b.step[j] = 0.0
        return
    _drop_losing_trial(b, j)
    trial_from, b.trial_from[j] = b.trial_from[j], 0.0
    if b.step[j]:
        _judge_step(b, j)
    elif trial_from and not b.interrupted[j]:  # nothing to judge the trial by
        _rescale(b, j, trial_from)
    b.step[j], b.step_scale[j] = error if abs(last_error) < jump / 2 else 0.0, b.scale[j]
    b.area[j] = b.net_area[j] = b.roughness[j] = b.lever[j] = b.interrupted[j] = 0.0
    b.turns[j] = b.streak[j] = b.duration[j] = b.pushed[j] = b.cut_from[j] = 0.0
    b.heading[j], b.swing[j] = -math.copysign(1.0, error), abs(error)
    b.extreme[j] = b.anchor[j] = error
    b.extreme_at[j] = b.anchor_at[j] = clock


@stage
def _record_to_beat(b: Bank, j: int) -> tuple[float, float]:
    """The cost and scale of the last step this way: a nonlinear plant has two kinds of step."""
    return (b.up_cost[j], b.up_scale[j]) if b.step[j] > 0 else (b.down_cost[j], b.down_scale[j])


@stage
def _drop_losing_trial(b: Bank, j: int) -> None:
    """Take back a change of K as soon as this step has cost as much as the last of its kind."""
    (old_cost, old_scale), scale = _record_to_beat(b, j), b.scale[j]
    on_trial = (scale > old_scale >= 1 or scale < old_scale <= 1) and not b.interrupted[j]
    if on_trial and b.step[j] and b.area[j] > 0.98 * old_cost * abs(b.step[j]):
        _take_back(b, j, old_scale)
        b.step[j] = b.trial_from[j] = 0.0


@stage
def _judge_step(b: Bank, j: int) -> None:
    """Rule 1. The cost is the IAE per unit of the step."""
    size, interrupted = abs(b.step[j]), b.interrupted[j]
    cost, roughness = b.area[j] / size, b.roughness[j] / size
    if cost > CHANGED * b.worst[j] and not interrupted:
        b.floor[j], b.ceiling[j] = b.least_scale[j], b.most_scale[j]
    b.worst[j] = max(0.95 * b.worst[j], cost)
    scale = min(b.step_scale[j], 1.0) if interrupted else b.step_scale[j]
    both_ways = interrupted or cost > CHANGED * _record_to_beat(b, j)[0]
    if both_ways or b.step[j] > 0:
        b.up_cost[j], b.up_scale[j] = cost, scale
    if both_ways or b.step[j] < 0:
        b.down_cost[j], b.down_scale[j] = cost, scale

    smooth = roughness < SMOOTH and b.last_roughness[j] < TURN and not interrupted
    mostly_ringing = roughness < 1 and abs(b.net_area[j]) < 0.6 * b.area[j]  # no load, no slow tail
    b.trial_from[j], b.last_roughness[j], b.calm[j] = b.scale[j], roughness, roughness < ROUGH
    if smooth and abs(b.last_error[j]) < size / 2:
        _rescale(b, j, b.scale[j] * (1 + RAISE * (1 - roughness / SMOOTH)))
    elif b.lever[j] > LEVER and mostly_ringing:
        _rescale(b, j, b.scale[j] * _cut_for(b.ringing[j], b.lever[j]))


@stage
def _turn(b: Bank, j: int, clock: float) -> None:
    """A swing has ended: measure it, apply rules 2 and 3, and begin the next."""
    swing, duration = abs(b.extreme[j] - b.anchor[j]), b.extreme_at[j] - b.anchor_at[j]
    decay, slowing = swing / b.swing[j], duration / b.duration[j]
    regular = 0.75 <= slowing <= 1.35 and b.pushed[j] < TURN * swing
    b.turns[j] += 1
    b.streak[j] = b.streak[j] + 1 if regular and abs(decay - b.decay[j]) < 0.12 * decay else 0.0
    b.calm[j] *= b.roughness[j] < ROUGH * abs(b.step[j])
    if b.turns[j] == 2 and b.step[j] and 0.5 < slowing < 1:
        # The timing is only known to a sample, so take the least lever that it allows.
        off_best = abs(1 / slowing - 1.5) + 0.7 / duration
        b.lever[j] = math.cos(math.pi * min(off_best, 0.5))
        b.ringing[j], b.half_period[j] = decay, duration
    elif b.turns[j] > 2 and not regular:
        b.usual[j] += 0.05 * (swing - b.usual[j])  # the size of noise and other irregular swings
        b.lever[j] *= b.turns[j] > 3

    _drop_losing_trial(b, j)
    if b.cut_from[j]:
        _verify_cut(b, j, swing, decay, slowing)
    elif swing > 3 * b.usual[j]:
        _consider_cut(b, j, swing, decay, duration)
    if b.scale[j] < 1 and b.turns[j] > 2 and duration > 3 * b.half_period[j] > 0:
        _rescale(b, j, min(1.15 * b.scale[j], 1.0))  # a slow load, which a cut only makes worse

    b.swing[j], b.duration[j], b.decay[j] = swing, duration, decay
    b.anchor[j], b.anchor_at[j], b.pushed[j], b.pinned[j] = b.extreme[j], b.extreme_at[j], 0, 0
    b.extreme[j], b.extreme_at[j], b.heading[j] = b.error[j], clock, -b.heading[j]


@stage
def _consider_cut(b: Bank, j: int, swing: float, decay: float, duration: float) -> None:
    about_zero = abs(b.extreme[j] + decay * b.anchor[j]) < 0.15 * swing
    after_step = b.turns[j] == 3 and b.lever[j] > LEVER and abs(decay - b.decay[j]) < 0.3 * decay
    # A periodic load makes swings too, but their growth slows down without a limit to stop it.
    runaway = b.decay[j] > 1 and decay - 1 > max(0.03, 0.95 * (b.decay[j] - 1))
    unstable = b.streak[j] >= 3 and (runaway or (decay > 0.9 and b.pinned[j] > 0))
    if b.scale[j] > 1:
        if b.streak[j] >= 2 and decay > STRONG:
            _end_raise(b, j)
        return
    if b.scale[j] < 1 and b.streak[j] and decay > 1.05 and duration > 1.1 * b.half_period[j]:
        _take_back(b, j, 1.0)  # slower than before the cut, and growing: too little gain
        return
    if after_step and about_zero and decay > STRONG:
        factor, b.cut_from[j] = _cut_for(decay, b.lever[j]), b.scale[j]
    elif unstable and swing > b.tolerated[j]:
        # If this cut fails, the earlier ones may be the cause, so all of them go.
        factor, b.cut_from[j], b.floor[j] = _cut_for_runaway(decay), 1.0, b.least_scale[j]
    else:
        return
    b.half_period[j], b.interrupted[j], b.lever[j] = duration, 1.0, 0.0
    _cut(b, j, factor, swing, decay)


@stage
def _cut(b: Bank, j: int, factor: float, swing: float, decay: float) -> None:
    b.cut_turn[j], b.expected[j], b.cut_decay[j] = b.turns[j], swing, decay
    _rescale(b, j, b.scale[j] * factor)


@stage
def _verify_cut(b: Bank, j: int, swing: float, decay: float, slowing: float) -> None:
    """Keep cutting while it helps. The cuts stand only if the swings end up shrinking."""
    b.expected[j] *= b.cut_decay[j]
    excess, before = swing / b.expected[j], b.cut_decay[j]  # over the swing without the cut
    due = b.turns[j] >= b.cut_turn[j] + PATIENCE
    if slowing >= 3 or (due and excess < 0.95 and decay < 0.9):  # died out, or dying
        b.cut_from[j] = 0.0
    elif due and excess < 0.95 and (decay < 0.9 * before or b.pinned[j] > 0):
        _cut(b, j, _cut_for_runaway(decay), swing, decay)
    elif due or excess > 1.25:
        _take_back(b, j, b.cut_from[j])
        b.cut_from[j], b.tolerated[j] = 0.0, 2 * swing
