"""Table 7's 90 fits as stacks against a loop over torch.nn.LSTM, and how the stacks scale.

Both sides use two single-threaded worker processes that are already running, the same sizes,
batches and steps, and score every fit on its held-out burns.
"""

import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed

from softcomp import fire
from timing import best_time, peak_memory_mb

SETTINGS = fire.table7()[["init", "hidden", "learning_rate"]].to_dict("records")
STEPS = 1000
on_two_cores = Parallel(n_jobs=2)


def stacked(
    burns: pd.DataFrame, repeats: int = 3, steps: int = STEPS, **settings: Any
) -> pd.Series:
    model = fire.SpreadForecaster.paper(max_steps=steps, patience=None, random_state=0, **settings)
    grid = [{name: [value] for name, value in setting.items()} for setting in SETTINGS]
    return fire.grid_search(model, burns, grid, folds=5, repeats=repeats, n_jobs=2)["rate_mae"]


def one_lstm(
    training: torch.Tensor,
    testing: torch.Tensor,
    setting: dict[str, Any],
    seed: int,
    steps: int,
    window: int,
    batch_size: int,
) -> float:
    """A fit as one would write it for speed: oneDNN's LSTM, fused Adam, windows cut beforehand."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    centre, spread = training.mean((0, 1)), training.std((0, 1))
    windows, tests = (
        ((part - centre) / spread).unfold(1, window + 1, 1).flatten(0, 1).permute(2, 0, 1)
        for part in (training, testing)
    )
    windows = windows.contiguous()
    lstm, read_out = torch.nn.LSTM(2, setting["hidden"]), torch.nn.Linear(setting["hidden"], 2)
    parameters = [*lstm.parameters(), *read_out.parameters()]
    draw = torch.nn.init.normal_ if setting["init"] == "normal" else torch.nn.init.trunc_normal_
    for parameter in parameters:
        (draw if parameter.ndim == 2 else torch.nn.init.zeros_)(parameter)
    adam = torch.optim.Adam(parameters, setting["learning_rate"], fused=True)
    for starts in torch.randint(windows.shape[1], (steps, batch_size)):
        batch = windows.index_select(1, starts)
        adam.zero_grad()
        torch.nn.functional.mse_loss(read_out(lstm(batch[:-1])[0]), batch[1:]).backward()
        adam.step()
    with torch.no_grad():
        errors = read_out(lstm(tests[:-1])[0][-1]) - tests[-1]
    return float(errors[:, 0].abs().mean() * spread[0])


def as_tensor(burns: pd.DataFrame) -> torch.Tensor:
    values = torch.tensor(burns[["rate", "wind"]].to_numpy(np.float32))
    return values.view(burns["burn"].nunique(), -1, 2)


def looped(
    burns: pd.DataFrame, steps: int = STEPS, window: int = 6, batch_size: int = 16
) -> list[float]:
    fold_of = torch.tensor(fire.burn_folds(burns).to_numpy())
    values = as_tensor(burns)
    fit = partial(delayed(one_lstm), steps=steps, window=window, batch_size=batch_size)
    return on_two_cores(
        fit(values[fold_of != fold], values[fold_of == fold], setting, seed)
        for setting, fold, seed in product(SETTINGS, range(1, 6), range(3))
    )


def lone_fit(burns: pd.DataFrame) -> None:
    """One model on one core, where stacking has nothing to share."""
    is_training = burns["burn"] <= 10
    parts = [burns[is_training], burns[~is_training]]
    model = fire.SpreadForecaster.paper(max_steps=STEPS, patience=None, random_state=0)
    tensors = [as_tensor(part) for part in parts]
    sizes = (STEPS, model.window, model.batch_size)
    print(f"\nOne fit of {STEPS} steps, window 6, batch 16")
    ours = report("  FNU", lambda: [-model.fit(parts[0]).score(parts[1])], repeats=3)
    setting = model.get_params()
    peer = report("  torch.nn.LSTM", lambda: [one_lstm(*tensors, setting, 0, *sizes)], repeats=3)
    print(f"  faster by {peer / ours:.1f}x")


def report(name: str, work: Callable[[], Iterable[float]], repeats: int = 1) -> float:
    errors: list[float] = []
    seconds = best_time(lambda: errors.extend(work()), repeats)
    print(f"{name:44}{seconds:8.2f} s   rate MAE {np.mean(errors):.3f}", flush=True)
    return seconds


def worker_memory() -> tuple[int, float]:
    time.sleep(0.5)  # so that each worker takes one task
    return os.getpid(), peak_memory_mb()


def main() -> None:
    burns = fire.simulate_burns(13, random_state=0)
    report("Starting the workers (one step)", partial(stacked, burns, steps=1))

    print(f"\n90 fits of {STEPS} steps, window 6, batch 16")
    base = report("  stacked FNU", partial(stacked, burns), repeats=2)
    plain = report("  stacked plain LSTM", partial(stacked, burns, cell="lstm"), repeats=2)
    many = report("  stacked FNU, 900 fits", partial(stacked, burns, repeats=30))
    long_burns = fire.simulate_burns(13, steps=1200, random_state=0)
    long = report("  stacked FNU, burns ten times as long", partial(stacked, long_burns))
    workers = dict(on_two_cores(delayed(worker_memory)() for _ in range(2)))
    memory = peak_memory_mb() + sum(workers.values())
    if torch.cuda.is_available():
        report("  stacked FNU on the GPU", partial(stacked, burns, device="cuda"), repeats=2)
    looped(burns, steps=1)
    peer = report("  loop over torch.nn.LSTM", partial(looped, burns))
    print(f"  faster by {peer / base:.1f}x (FNU) and {peer / plain:.1f}x (plain LSTM)")
    print(f"  900 fits cost {many / base:.1f}x, long burns {long / base:.1f}x")
    print(f"  peak memory of the three processes together: {memory:.0f} MB")

    larger = {"steps": 500, "window": 12, "batch_size": 32}
    print("\n90 fits of 500 steps, window 12, batch 32")
    base = report("  stacked FNU", partial(stacked, burns, **larger))
    plain = report("  stacked plain LSTM", partial(stacked, burns, cell="lstm", **larger))
    peer = report("  loop over torch.nn.LSTM", partial(looped, burns, **larger))
    print(f"  faster by {peer / base:.1f}x (FNU) and {peer / plain:.1f}x (plain LSTM)")

    lone_fit(burns)


if __name__ == "__main__":
    main()
