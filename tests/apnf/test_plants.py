import control
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softcomp import apnf
from softcomp.apnf import Plant

INPUT = np.random.default_rng(0).normal(size=60)


def response(plant, inputs):
    idle = apnf.PID(0, dt=plant.dt)
    return apnf.simulate(plant, idle, np.zeros(len(inputs)), disturbance=inputs)[
        "output"
    ].to_numpy()


@given(st.floats(0, 3))
def test_dead_time_is_exact_between_samples(delay):
    plant = Plant.from_transfer_function([2], [4, 1], dt=0.25, delay=delay)
    late = np.maximum(0.25 * np.arange(40) - delay, 0)
    assert response(plant, np.ones(40)) == pytest.approx(2 * (1 - np.exp(-late / 4)), abs=1e-9)


@pytest.mark.parametrize("fine_delay", [3, 10, 27])
@pytest.mark.parametrize("numerator", [[1], [-1, 2], [0.5, 1, 2]])
def test_any_input_against_python_control_at_a_finer_step(numerator, fine_delay):
    fine = control.c2d(control.ss(control.tf(numerator, [1, 0.7, 1])), 0.01)
    held = np.append(np.zeros(fine_delay), np.repeat(INPUT, 10))[:600]
    plant = Plant.from_transfer_function(numerator, [1, 0.7, 1], dt=0.1, delay=fine_delay / 100)
    expected = control.forced_response(fine, U=held).outputs[::10]
    assert response(plant, INPUT) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("form", [control.tf, control.ss])
@pytest.mark.parametrize("sampled", [False, True])
def test_python_control_systems(form, sampled):
    system = control.tf([1, 2], [1, 3, 3, 1])
    discrete = control.c2d(system, 0.2)
    plant = Plant.from_control(form(discrete)) if sampled else Plant.from_control(form(system), 0.2)
    expected = control.forced_response(discrete, U=INPUT).outputs
    assert response(plant, INPUT) == pytest.approx(expected, abs=1e-9)


def test_a_pure_gain_shows_at_the_next_sample_or_after_its_dead_time():
    for delay, samples in [(0, 1), (1, 1), (2.5, 3), (3, 3), (1e12, 60)]:
        plant = Plant.from_transfer_function(2, 1, dt=1, delay=delay)
        assert np.array_equal(response(plant, INPUT), np.append([0] * samples, 2 * INPUT)[:60])


EQUATIONS = {
    "time_varying": lambda y, _, u, k: 1.2 * (1 - 0.8 * np.exp(-0.1 * k)) * y / (1 + y**2) + u,
    "rational": lambda y, old, u, _: y * old * (y + 2.5) / (1 + y**2 + old**2) + u,
    "cubic": lambda y, _, u, k: y / (1 + y**2) + u**3,
}


@pytest.mark.parametrize("name", EQUATIONS)
def test_named_plants_and_a_users_function_follow_the_same_equation(name):
    def update(state, u, time):
        state[:] = EQUATIONS[name](*state, u, time + 1), state[0]
        return state

    own = Plant.from_function(update, 1, state=[0, 0], output=lambda state: state[0])
    expected = response(Plant.named(name), INPUT)
    for _ in range(2):  # a function that alters its state must not alter the plant
        assert response(own, INPUT) == pytest.approx(expected)


def test_a_plant_stays_at_rest():
    plant = Plant.from_transfer_function([2], [4, 1], dt=0.5, delay=1, rest=(30, 21))
    run = apnf.simulate(plant, apnf.PID(1, 1, dt=0.5, bias=30).adaptive(), np.full(20, 21))
    assert set(run["output"]) == {21} and set(run["control"]) == {30}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Plant.from_transfer_function([1, 0, 0], [1, 1], dt=1), "improper"),
        (lambda: Plant.from_control(control.tf([1, 0, 0], [0, 1, 1]), 1), "improper"),
        (lambda: Plant.from_transfer_function([1], [0], dt=1), "denominator"),
        (lambda: Plant.from_transfer_function([np.nan], [1], dt=1), "numerator"),
        (lambda: Plant.from_transfer_function([1], [1, 1], dt=0), "dt must be positive"),
        (lambda: Plant.from_transfer_function([1], [1, 1], dt=1, delay=-1), "delay"),
        (lambda: Plant.from_transfer_function([1], [1, -1e4], dt=1), "not finite when sampled"),
        (lambda: Plant.from_transfer_function(1, [1, 0], 1, 0.5, discrete=True), "multiple of dt"),
        (lambda: Plant.from_control(control.tf(1, [1, 0], 0.1), 0.2), "sample times differ"),
        (lambda: Plant.from_control(control.tf(1, [1, 1])), "give dt"),
        (lambda: Plant.from_control(control.rss(2, 2, 1), 1), "one input and one output"),
        (lambda: Plant.from_control("motor", 1), "Expected a Plant"),
        (lambda: Plant.from_function(max, -1), "dt must be positive"),
        (lambda: Plant.from_function(max, 1, state=[0, 0]), "give output"),
        (lambda: Plant.named("motor"), "dc_motor"),
    ],
)
def test_bad_plants_are_refused(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()
