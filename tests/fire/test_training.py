"""Stacked training: Adam, stopping, and the independence of neighbours."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.exceptions import ConvergenceWarning

from softcomp import fire
from softcomp.fire.network import CELLS, Architecture, Network
from softcomp.fire.training import Schedule, Trainee, train


def test_the_optimiser_is_torchs_adam_and_windows_end_with_their_run():
    architecture, rng = Architecture("fnu", 3, 4, "squared"), np.random.default_rng(0)
    table = np.column_stack([rng.normal(size=(10, 4)), [5, 4, 3, 2, 1] * 2]).astype(np.float32)
    start = architecture.initial_weights("normal", rng)
    trainee = Trainee(table, 10, 0.02, None, np.random.default_rng(1), start.copy())
    train(Schedule(architecture, 2, 20, "cpu"), [trainee])

    weights = torch.tensor(start[None])
    network, adam = Network(architecture, weights, 2), torch.optim.Adam([weights], lr=0.02)
    for starts in np.random.default_rng(1).integers(10, size=(20, 2)):
        batch, inside = torch.zeros(4, 1, 4, 2), torch.zeros(4, 1, 1, 2)
        for k, first in enumerate(starts):
            rows = table[first : first // 5 * 5 + 5][:4, :4]
            batch[: len(rows), 0, :, k], inside[: len(rows), 0, 0, k] = torch.tensor(rows), 1
        weights.grad = network.gradient(*batch.chunk(2, dim=2), inside / (2 * inside.sum()))[1]
        adam.step()
    np.testing.assert_allclose(trainee.weights, weights[0], atol=1e-5)


@pytest.mark.parametrize("cell", CELLS)
def test_a_fit_does_not_depend_on_its_neighbours(burns, small, cell):
    model = small(cell=cell)
    wild = small(cell=cell, learning_rate=1e30)
    other = small(cell=cell, learning_rate=0.1, init="normal", random_state=1)
    frames = [burns.assign(rate=1e9 * burns["rate"]), burns, burns[burns["burn"] > 2]]
    fitted = fire.fit_together([wild, model, other], frames)
    assert [each.status_ for each in fitted] == ["diverged", "max_steps", "max_steps"]
    pd.testing.assert_frame_equal(fitted[1].predict(burns), model.fit(burns).predict(burns))


def test_each_fit_stops_on_its_own_and_keeps_its_best_weights(burns, small):
    settings = {"members": 1, "learning_rate": 0.05, "init": "normal", "linear": False}
    hasty, patient = fire.fit_together(
        [small(max_steps=2000, patience=patience, **settings) for patience in (100, 300)], burns
    )
    assert hasty.status_ == patient.status_ == "converged"
    assert hasty.n_steps_ < patient.n_steps_
    best = patient.history_.set_index("step")["validation"].idxmin()
    assert 0 < best < patient.n_steps_
    stopped_there = small(max_steps=best, patience=300, **settings).fit(burns)
    pd.testing.assert_frame_equal(patient.predict(burns), stopped_there.predict(burns))


def test_without_patience_all_steps_run_on_all_burns(burns, small):
    model = small(patience=None, max_steps=130).fit(burns)
    assert (model.n_steps_, model.status_, model.validation_burns_) == (130, "max_steps", [[], []])
    with pytest.raises(ValueError, match="patience=None"):
        model.predict(burns, level=0.9)


def test_validation_burns_only_decide_when_to_stop(burns, small):
    """They reach neither the scaling, nor the linear part, nor the gradient."""
    model = small(members=1, max_steps=200).fit(burns)
    held_out = burns["burn"].isin(model.validation_burns_[0])
    altered = burns.assign(rate=burns["rate"].mask(held_out, 50 - burns["rate"]))
    other = small(members=1, max_steps=200).fit(altered)
    assert 0 < held_out.sum() < len(burns) / 2
    np.testing.assert_array_equal(model.history_["training"][1:], other.history_["training"][1:])
    assert (model.history_["validation"] != other.history_["validation"]).all()


def test_a_lone_divergent_fit_is_an_error(burns, small):
    with pytest.raises(ValueError, match="diverged at learning_rate=1000"):
        small(learning_rate=1000).fit(burns)


def test_folds_hold_whole_burns_and_a_score_is_that_of_a_fit_on_the_others(burns, small):
    """So the held-out burns have no part in scaling or stopping."""
    model = small(init="small", learning_rate=1e-30, patience=None, members=1)  # no seed matters
    results = fire.grid_search(model, burns, {"hidden": [3]}, folds=3, repeats=1)
    folds = fire.burn_folds(burns, 3)
    assert folds.to_dict() == {1: 1, 2: 1, 3: 2, 4: 2, 5: 3, 6: 3}
    for row in results.itertuples():
        held_out = burns["burn"].map(folds) == row.fold
        assert row.rate_mae == pytest.approx(-model.fit(burns[~held_out]).score(burns[held_out]))


def test_changing_a_folds_burns_does_not_change_when_its_fits_stop(burns, small):
    model = small(members=1, max_steps=1000, patience=100, init="normal", linear=False)
    altered = burns.assign(rate=burns["rate"].mask(burns["burn"] <= 3, 9 * burns["wind"] ** 3))
    before, after = (fire.grid_search(model, b, {}, folds=2, repeats=4) for b in (burns, altered))
    assert before["steps"][:4].nunique() > 1
    assert before["steps"][:4].equals(after["steps"][:4])
    assert not before["steps"][4:].equals(after["steps"][4:])


def test_a_grid_reports_divergence_and_is_the_same_on_two_cores(burns, small):
    grid = {"hidden": [3, 4], "learning_rate": [0.01, 1e30]}
    with pytest.warns(ConvergenceWarning, match="8 of 16 fits diverged"):
        one, two = (fire.grid_search(small(), burns, grid, 2, 2, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert (one["rate_mae"].isna() == (one["learning_rate"] > 1)).all()
    alone = fire.grid_search(small(hidden=3), burns, {"learning_rate": [0.01]}, 2, 2)
    np.testing.assert_allclose(alone["rate_mae"], one["rate_mae"][:4], rtol=1e-6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_trains_the_same_model(burns, small):
    cpu, gpu = (small(device=device).fit(burns).predict(burns) for device in ("cpu", "cuda"))
    pd.testing.assert_frame_equal(cpu, gpu, rtol=1e-3)
