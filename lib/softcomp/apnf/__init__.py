"""Alternating positive and negative feedback control (Huang et al. 2021): lessons 20 to 23."""

from softcomp.apnf.algebra import (
    catastrophe,
    catastrophe_jacobian,
    control_gradient,
    delay_limit,
    delta_v,
    denominator,
    lag_limit,
    rate_bound,
    signs,
    theorem_bound,
)
from softcomp.apnf.controllers import PID, APNFController, Controller, FuzzyController
from softcomp.apnf.identification import StepFit, fit_step, simc
from softcomp.apnf.plants import PLANTS, Plant
from softcomp.apnf.running import compare, simulate, sweep
from softcomp.apnf.scoring import metrics
from softcomp.apnf.tuning import Tuning, ga_pid, pid_bounds, pso_pid, tune

__all__ = [
    "PID",
    "PLANTS",
    "APNFController",
    "Controller",
    "FuzzyController",
    "Plant",
    "StepFit",
    "Tuning",
    "catastrophe",
    "catastrophe_jacobian",
    "compare",
    "control_gradient",
    "delay_limit",
    "delta_v",
    "denominator",
    "fit_step",
    "ga_pid",
    "lag_limit",
    "metrics",
    "pid_bounds",
    "pso_pid",
    "rate_bound",
    "signs",
    "simc",
    "simulate",
    "sweep",
    "theorem_bound",
    "tune",
]
