import matplotlib.pyplot as plt
import numpy as np
import pytest

from softcomp import apnf
from softcomp.apnf import plots

PLANT = apnf.Plant.named("dead_time")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_responses_keep_a_users_names_as_text_and_survive_a_divergence():
    gains = {r"$\broken{$": 2, "wild": 500}
    runs = {
        name: apnf.simulate(PLANT, apnf.PID(kp, dt=0.05), np.ones(400))
        for name, kp in gains.items()
    }
    ax = plots.responses(runs)
    ax.figure.canvas.draw()
    setpoint, calm, wild = ax.lines
    assert setpoint.get_xdata()[-1] == calm.get_xdata()[-1] > wild.get_xdata()[-1]
    assert calm.get_color() != wild.get_color()


def test_a_stability_map_puts_each_outcome_in_its_cell():
    table = apnf.sweep(PLANT, apnf.PID(1, dt=0.05), np.ones(2000), kp=[2, 50], ki=[0, 0.5])
    mesh = plots.stability_map(table, "kp", "ki", settled=0.01).collections[0]
    assert mesh.get_array().tolist() == [[1, 2], [0, 2]]


def test_the_gains_are_not_joined_across_the_catastrophe():
    w3, gain = plots.gains_along((0.5, 0.3, 0.2), c=-0.5).lines[0].get_data()
    assert w3[np.isnan(gain)] == pytest.approx([-0.8, 1.6], abs=0.02)
