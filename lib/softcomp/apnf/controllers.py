"""Controllers: frozen settings, and a memory that only the online call and `reset` touch."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numba import float64, typeof

from softcomp.apnf import algebra
from softcomp.apnf.engine import bank, loop
from softcomp.apnf.engine.laws import signed_sum
from softcomp.core.checks import check_choice, check_number, check_positive, suggest

Triple = tuple[float, float, float]


def _numbers(setting: str, values: Any, count: int) -> tuple[Any, ...]:
    if np.shape(values) != (count,):
        raise ValueError(f"{setting} must be {count} numbers, not {values!r}.")
    return tuple(values)


@dataclass(frozen=True, eq=False, kw_only=True)
class Controller:
    """What all controllers share. `u = controller(setpoint, measurement)`, once every `dt`.

    limits: the lowest and highest control; None leaves a side open. The integral stops at them.
    bias: the control at zero error before the first sample, such as a valve's present position.
    filter_time: of the derivative's low-pass filter. None is a tenth of the derivative time.
    """

    dt: float
    limits: tuple[float | None, float | None] = (None, None)
    bias: float = 0.0
    filter_time: float | None = None

    def __post_init__(self) -> None:
        check_positive("dt", self.dt)
        check_number("bias", self.bias)
        if self.filter_time is not None:
            check_number("filter_time", self.filter_time, low=0)
        low, high = self._range()
        if not (isinstance(low, Real) and isinstance(high, Real) and low < high):
            raise ValueError(f"limits must be (low, high) with low < high, not {self.limits!r}.")

    def _range(self) -> tuple[float, float]:
        low, high = _numbers("limits", self.limits, 2)
        return -math.inf if low is None else low, math.inf if high is None else high

    def _law(self) -> dict[str, Any]:
        """The engine's settings for this law. `sweep` mixes them, so no arguments share one."""
        raise NotImplementedError

    def packed(self) -> np.ndarray:
        """The settings, as the engine takes them."""
        low, high = self._range()
        return bank.pack(self.get_params() | {"low": low, "high": high} | self._law())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name, as in scikit-learn."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def replace(self, **settings: Any) -> Self:
        """A fresh controller with some settings changed."""
        known = self.get_params()
        for name in settings.keys() - known.keys():
            kind = type(self).__name__
            raise ValueError(f"{kind} has no setting {name!r}. {suggest(name, known)}")
        return type(self)(**(known | settings))

    @cached_property
    def _bank(self) -> np.ndarray:
        memory, _ = bank.new_bank(self.packed()[None])
        loop.start(memory, 1)
        return memory

    @cached_property
    def _respond(self) -> Callable[[np.ndarray, float, float], float]:
        """The machine code itself, which saves choosing it by type at every call."""
        return loop.respond.compile((typeof(self._bank), float64, float64))

    def reset(self) -> None:
        """Forget every sample, and all that was learnt from them."""
        vars(self).pop("_bank", None)

    def __call__(self, setpoint: float, measurement: float) -> float:
        """The next control. A NaN or infinite measurement repeats the last and changes nothing."""
        try:
            control = self._respond(self._bank, setpoint, measurement)
        except TypeError:
            given = f"{setpoint!r} and {measurement!r}"
            raise TypeError(
                f"The setpoint and the measurement must be numbers, not {given}."
            ) from None
        if control != control:  # NaN, tested without the cost of a call
            check_number("setpoint", float(setpoint))
            step = int(self._read("clock")) - 1
            raise FloatingPointError(f"The controller had diverged by step {step}. Call reset().")
        return control

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_respond"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_bank" in state:
            vars(self)["_bank"] = bank.restored(state["_bank"])

    def _read(self, field: str) -> float:
        return float(self._bank[field][0, 0])


@dataclass(frozen=True, eq=False)
class PID(Controller):
    """u = kp e + ki integral(e) + kd de/dt, with a filtered derivative and anti-windup."""

    kp: float
    ki: float = 0.0
    kd: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("kp", "ki", "kd"):
            check_number(name, getattr(self, name))

    def _law(self) -> dict[str, Any]:
        return {"law": bank.PID}

    def adaptive(self, *, paper: bool = False, **settings: Any) -> "APNFController":
        """The APNF controller that starts as this one does, with our defaults or the paper's."""
        return APNFController.from_pid(paper=paper, **(self.get_params() | settings))


@dataclass(frozen=True, eq=False)
class FuzzyController(Controller):
    """u = direct_gain F + integral_gain integral(F), where 49 rules give F from -1 to 1.

    The error and its rate each have seven triangular terms, numbered -3 to 3, and are "very
    large" at `error_scale` and `rate_scale`. Rule (i, j) concludes term i + j, cut off at 3.
    AND is the minimum, and F is the centre average (lesson 22).
    """

    error_scale: float = 1.0
    rate_scale: float = 1.0
    direct_gain: float = 1.0
    integral_gain: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("error_scale", self.error_scale)
        check_positive("rate_scale", self.rate_scale)
        check_number("direct_gain", self.direct_gain)
        check_number("integral_gain", self.integral_gain)

    def _law(self) -> dict[str, Any]:
        return {"law": bank.FUZZY}


@dataclass(frozen=True, eq=False)
class APNFController(Controller):
    """u(k) = u(k-1) + K v . x, with v = W / D and x the incremental P, I, D terms (lessons 20-22).

    gain, weights, c: K, the first W, and the coefficient in D. `from_pid` derives the first two.
    rule: "gradient" is dW = -eta e g. "leaky" is dw = eta e(k-1) + (retention - 1) w.
    sensitivity: the plant's dy(k+1)/du(k). None takes its sign and size from the starting gains.
    estimate: refine the sensitivity from the measurements.
    safe: normalise the step, hold the weights and D within `max_drift` of their start, and let
        a supervisor scale K within `gain_range`. Without it, those two settings do nothing.
    inputs: a constant x, with u = K v . x. The proof of Theorem 2 fits this case (lesson 21).
    """

    _: KW_ONLY
    gain: float = 1.0
    weights: Triple = (1.0, 0.025, 0.0)
    c: float = -0.5
    rule: str = "gradient"
    learning_rate: float = 0.01
    retention: float = 0.9
    sensitivity: float | None = None
    estimate: bool = False
    safe: bool = True
    max_drift: float = 0.02
    gain_range: tuple[float, float] = (0.05, 3.0)
    inputs: Triple | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("rule", self.rule, ("gradient", "leaky"))
        check_choice("safe", self.safe, (True, False))
        check_choice("estimate", self.estimate, (True, False))
        check_number("gain", self.gain)
        check_number("learning_rate", self.learning_rate, low=0)
        check_number("retention", self.retention, 0, 1)
        check_number("max_drift", self.max_drift, 0, 0.9)
        if self.sensitivity is not None:
            check_number("sensitivity", self.sensitivity)
        elif self.gain == 0:
            raise ValueError("gain must not be 0 unless the sensitivity is given.")
        least, most = _numbers("gain_range", self.gain_range, 2)
        check_number("The low end of gain_range", least, 1e-6, 1)
        check_number("The high end of gain_range", most, low=1)
        check_number("c", self.c)
        w1, w2, w3 = np.array(_numbers("weights", self.weights, 3), dtype=float).tolist()
        size = abs(w1) + abs(w2) + abs(w3)
        if not abs(signed_sum(w1, w2, w3, self.c)) > algebra.SINGULAR * size:
            algebra.catastrophe(self.weights, self.c)  # names the fault, but is too slow for tuning
        if self.inputs is not None:
            for value in _numbers("inputs", self.inputs, 3):
                check_number("Each of the inputs", value)
            if self.safe:
                raise ValueError("Fixed inputs need free weights: use APNFController.paper().")

    @classmethod
    def paper(cls, dt: float = 1.0, **settings: Any) -> Self:
        """Our literal reconstruction: nothing limits the weights, and it may well diverge."""
        literal: dict[str, Any] = {
            "safe": False,
            "weights": (0.5, 0.3, 0.2),
            "sensitivity": 1.0,
            "filter_time": 0,
        }
        return cls(dt=dt, **(literal | settings))

    @classmethod
    def from_pid(
        cls,
        kp: float,
        ki: float = 0.0,
        kd: float = 0.0,
        *,
        dt: float,
        paper: bool = False,
        **settings: Any,
    ) -> Self:
        """K W / D = (kp, ki dt, kd / dt): start from PID gains, in safe or literal form."""
        PID(kp, ki, kd, dt=dt)  # checks them
        c, gains = settings.get("c", cls.c), (float(kp), float(ki * dt), float(kd / dt))
        check_number("c", c)
        size = abs(gains[0]) + abs(gains[1]) + abs(gains[2])
        if not size:
            raise ValueError("kp, ki and kd are all 0, so the weights give D = 0.")
        # W and -W give the same proportions in different cases. One may lie near D = 0.
        w1, w2, w3 = (gain / size for gain in gains)
        plus, minus = float(signed_sum(w1, w2, w3, c)), float(signed_sum(-w1, -w2, -w3, c))
        flipped = abs(minus) > abs(plus) or minus == abs(plus)
        sign, d = (-1, minus) if flipped else (1, plus)
        weights = tuple(sign * w + 0.0 for w in (w1, w2, w3))  # adding 0 turns -0.0 into 0.0
        start: dict[str, Any] = {"gain": sign * d * size, "weights": weights}
        return (cls.paper if paper else cls)(dt=dt, **(start | settings))

    def _law(self) -> dict[str, Any]:
        inputs = (None,) * 3 if self.inputs is None else self.inputs
        return {
            "law": bank.APNF,
            "leaky": self.rule == "leaky",
            "start_gain": self.gain,
            "start_sensitivity": self.sensitivity,
            **dict(zip(("start1", "start2", "start3"), self.weights, strict=True)),
            **dict(zip(("input1", "input2", "input3"), inputs, strict=True)),
            **dict(zip(("least_scale", "most_scale"), self.gain_range, strict=True)),
        }

    @property
    def weights_(self) -> np.ndarray:
        """W after the online calls so far."""
        return np.array([self._read(name) for name in ("w1", "w2", "w3")])

    @property
    def gain_(self) -> float:
        """K after the online calls so far."""
        return self._read("gain")
