import random
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from softcomp import apnf

PLANT = apnf.Plant.from_transfer_function([1], [4, 1], dt=0.1, delay=1.0)
STEP = np.ones(300)
BUILD = partial(apnf.PID, dt=0.1)


def test_simc_gives_its_published_examples():
    pi = apnf.simc(1, 4, 1, dt=0.01)
    assert (pi.kp, pi.kp / pi.ki) == (2, 4)
    pi = apnf.simc(-2, 100, 1, dt=0.01, closed_loop_time=3)
    assert (pi.kp, pi.kp / pi.ki) == (-12.5, 16)


@pytest.mark.parametrize("search", [apnf.ga_pid, apnf.pso_pid])
def test_a_search_finds_the_optimum_of_a_fine_grid(search):
    bounds = {"kp": (0.1, 20), "ki": (0.01, 5)}
    axes = {name: np.geomspace(*ends, 100) for name, ends in bounds.items()}
    best = apnf.sweep(PLANT, apnf.PID(1, dt=0.1), STEP, **axes)["iae"].min()
    found = search(PLANT, STEP, bounds=bounds)
    assert found.cost == pytest.approx(best, rel=0.01)
    assert apnf.metrics(apnf.simulate(PLANT, found.controller, STEP))["iae"] == found.cost


@pytest.mark.parametrize("method", ["ga", "pso"])
def test_a_search_keeps_its_budget_its_seed_and_the_global_random_state(method):
    counted, state = [], random.getstate()

    def cost(metrics):
        counted.extend(metrics["iae"])
        return metrics["iae"]

    search = {"method": method, "cost": cost, "population": 10, "generations": 4}
    a, b, c = (
        apnf.tune(PLANT, BUILD, {"kp": (0.1, 9), "ki": (0.1, 1)}, STEP, random_state=seed, **search)
        for seed in (1, 1, 2)
    )
    assert a.parameters == b.parameters != c.parameters
    assert len(counted) == 3 * 40 and a.history["runs"].iloc[-1] == 40
    assert a.cost == min(counted[:40]) and random.getstate() == state


@pytest.mark.parametrize("gain", [1e-3, -50])
def test_the_default_bounds_fit_the_plant(gain):
    plant = apnf.Plant.from_transfer_function([gain], [4, 1], dt=0.1, delay=1.0)
    rule = apnf.metrics(apnf.simulate(plant, apnf.simc(gain, 4, 1, dt=0.1), STEP))["iae"]
    assert apnf.ga_pid(plant, STEP).cost < rule


@settings(max_examples=25)
@given(st.floats(2, 40), st.floats(0, 15), st.sampled_from([-3, 0.01]), st.sampled_from([0, 30]))
def test_a_fit_recovers_the_model_from_uneven_samples(lag, delay, gain, before):
    time = np.cumsum(np.random.default_rng(0).uniform(0.2, 0.8, 300))
    control = before + 10.0 * (np.arange(300) >= 20)
    output = 7 + 10 * gain * -np.expm1(-np.maximum(time - time[20] - delay, 0) / lag)
    output[100] = np.nan
    fit = apnf.fit_step(time + 1e6, control, output)
    assert [fit.gain, fit.time_constant, *fit.rest] == pytest.approx(
        [gain, lag, before, 7], rel=0.01
    )
    assert fit.delay == pytest.approx(delay, abs=0.02)


@pytest.mark.parametrize("control", [np.full(400, 50), np.repeat([50, 0], 200)])
def test_a_fit_knows_an_input_that_was_off_before_the_first_row(control):
    truth = apnf.StepFit(0.8, 60, 9.5, rest=(0, 21), rmse=0)
    run = apnf.simulate(truth.plant(1), apnf.PID(0, dt=1), np.zeros(400), disturbance=control)
    assert truth.predict(run["time"], control) == pytest.approx(run["output"].to_numpy())
    noisy = run["output"] + np.random.default_rng(0).normal(0, 0.2, 400)
    fit = apnf.fit_step(run["time"], control, noisy)
    found = [fit.gain, fit.time_constant, fit.delay, fit.rmse]
    assert found == pytest.approx([0.8, 60, 9.5, 0.2], rel=0.05) and fit.rest[0] == 0
    pinned = apnf.fit_step(run["time"], control, noisy, output_before=21)
    assert pinned.rest == (0, 21) and pinned.delay == pytest.approx(9.5, rel=0.02)


TIME = np.arange(10.0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: apnf.fit_step(TIME, 0 * TIME, TIME), "input never changes"),
        (lambda: apnf.fit_step(TIME, TIME, 0 * TIME), "output never changes"),
        (lambda: apnf.fit_step(-TIME, TIME, TIME), "backwards at row 1"),
        (lambda: apnf.fit_step(TIME, TIME[1:], TIME), "as long as time"),
        (lambda: apnf.fit_step(TIME, np.nan * TIME, TIME), "control is missing"),
        (lambda: apnf.fit_step(TIME[:3], TIME[:3], TIME[:3]), "8 outputs"),
        (lambda: apnf.simc(0, 1, 1, dt=1), "gain is 0"),
        (lambda: apnf.tune(PLANT, BUILD, {"kp": (0, 1)}, STEP), "bounds of kp"),
        (lambda: apnf.tune(PLANT, BUILD, {"kp": (1e3, 1e4)}, STEP, generations=1), "diverged"),
        (lambda: apnf.tune(PLANT, BUILD, {"kp": (1, 2)}, STEP, method="sa"), "method"),
        (lambda: apnf.ga_pid(apnf.Plant.from_transfer_function(1, [1, -1], 1), STEP), "unstable"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
