"""The estimator, and the fitting of many of them as stacks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from sklearn.base import clone

from softcomp.core.checks import check_choice, check_count, check_number, check_positive
from softcomp.core.progress import progress
from softcomp.core.seeding import RandomState, root_seed, stream
from softcomp.fire.base import Forecaster, Stepper
from softcomp.fire.burns import Burns, Past, holdouts
from softcomp.fire.member import LINEAR_ORDER, Member, Plan, train_members
from softcomp.fire.network import CELLS, INITS, LOSSES, Architecture
from softcomp.fire.training import VALIDATION_WINDOWS, Schedule

MAX_STACK = 48  # beyond this a stack gains no speed
#: hidden x window x batch, summed over a stack. Each costs about 100 bytes of buffers.
MAX_STACK_STATES = 4_000_000


class SpreadForecaster(Forecaster):
    """(F, U)(t+1) = VAR + LSTM, from the last `window` rates F and winds U. Lessons 11 to 14.

    By default it averages `members` networks, each correcting a linear forecast on a warped
    scale. `paper()` is one bare cell.

    cell: "fnu", "csg" or "mdg" from the paper, or "lstm", "lstm_cnn" or "lstm_overfit".
    init: "normal", "truncated" or "small". loss: "squared", "cross_entropy" or "huber".
    patience: each member holds out a fifth of the training burns, stops when their loss has not
        fallen for this many steps, and keeps its best weights. None runs all `max_steps` on
        all burns, which leaves nothing to calibrate intervals on.
    linear, warp: whether the VAR and the logarithm-like scale are used.

    Fitted: `status_` ("converged", "max_steps" or "diverged"), `n_steps_`, `history_` (the loss
    curves), `validation_burns_` (of each member) and `step_` (the time step).
    """

    def __init__(
        self,
        cell: str = "lstm",
        *,
        hidden: int = 16,
        learning_rate: float = 0.005,
        init: str = "small",
        loss: str = "huber",
        window: int = 12,
        batch_size: int = 16,
        max_steps: int = 10_000,
        patience: int | None = 500,
        members: int = 5,
        linear: bool = True,
        warp: bool = True,
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.cell = cell
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.init = init
        self.loss = loss
        self.window = window
        self.batch_size = batch_size
        self.max_steps = max_steps
        self.patience = patience
        self.members = members
        self.linear = linear
        self.warp = warp
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """The bare FNU cell with the settings that the paper chose from its Table 7."""
        stated = {"cell": "fnu", "hidden": 10, "learning_rate": 0.0006, "init": "truncated"}
        bare = {"members": 1, "linear": False, "warp": False}
        assumed = {"loss": "squared", "window": 6, "max_steps": 40_000, "patience": 1000}
        settings: dict[str, Any] = stated | bare | assumed | overrides
        return cls(**settings)

    def fit(self, burns: pd.DataFrame, y: Any = None) -> Self:
        """Train on a frame with the columns burn, time, rate and wind."""
        data = Burns.from_frame(burns)
        fit_stacked([self], [data], self.n_jobs)
        self._check_finite()
        return self

    def _plans(self, runs: np.ndarray) -> list[Plan]:
        self._check_settings()
        architecture = Architecture(self.cell, int(self.hidden), int(self.window), self.loss)
        schedule = Schedule(architecture, self.batch_size, self.max_steps, str(self.device))
        if _states(schedule) > MAX_STACK_STATES:
            raise ValueError(
                f"hidden x window x max(batch_size, {VALIDATION_WINDOWS}) is "
                f"{_states(schedule):,}; the limit is {MAX_STACK_STATES:,}."
            )
        seed = root_seed(self.random_state)
        splits = [(runs, runs[:0])] if self.patience is None else holdouts(runs, stream(seed))
        settings = (self.learning_rate, self.init, self.patience, self.warp, self.linear)
        return [
            Plan(schedule, *settings, (seed, k), *splits[k % len(splits)])
            for k in range(self.members)
        ]

    def _check_settings(self) -> None:
        for name, valid in {"cell": CELLS, "init": INITS, "loss": LOSSES}.items():
            check_choice(name, getattr(self, name), valid)
        for name in ("linear", "warp"):
            check_choice(name, getattr(self, name), (False, True))
        for name in ("hidden", "window", "batch_size", "max_steps", "members"):
            check_count(name, getattr(self, name))
        check_number("hidden", self.hidden, 1, 1024)
        check_positive("learning_rate", self.learning_rate)
        if self.patience is not None:
            check_count("patience", self.patience)
        try:
            torch.empty(0, device=self.device)
        except (RuntimeError, AssertionError, TypeError) as error:
            raise ValueError(f"device={self.device!r} cannot be used here: {error}") from error

    def _adopt(self, members: list[Member], names: pd.Index) -> None:
        self._members, self._names = members, names
        self._depth = max(self.window, LINEAR_ORDER)
        statuses = [member.status for member in members]
        self.status_ = min(statuses, key=["diverged", "max_steps", "converged"].index)
        self.n_steps_ = int(max(member.curve[-1, 0] for member in members))

    @property
    def validation_burns_(self) -> list[list[Any]]:
        """The training burns that each member held out."""
        return [self._names[np.unique(m.plan.validation[:, 2])].tolist() for m in self._members]

    @property
    def history_(self) -> pd.DataFrame:
        """Each member's training and validation loss, every hundred steps."""
        curves = np.concatenate([np.insert(m.curve, 0, k, 1) for k, m in enumerate(self._members)])
        if self._members[0].plan.patience is None:
            curves[:, 3] = np.nan
        history = pd.DataFrame(curves, columns=["member", "step", "training", "validation"])
        return history.astype({"member": int, "step": int})

    def _check_finite(self) -> None:
        if self.status_ == "diverged":
            raise ValueError(
                f"Training diverged at learning_rate={self.learning_rate:g}. Lower it."
            )

    def _next(self, past: Past) -> np.ndarray:
        self._check_finite()
        return np.mean([member.next(past) for member in self._members], axis=0)

    def _held_out(self) -> Iterator[tuple[Stepper, np.ndarray]]:
        self._check_finite()
        if not len(self._members[0].plan.validation):
            raise ValueError("Intervals need held-out burns, and patience=None holds none out.")
        # Members may share their held-out burns, and those errors must not count twice.
        for member in {m.plan.validation.tobytes(): m for m in self._members}.values():
            yield member.next, member.plan.validation


def fit_together(
    models: Sequence[SpreadForecaster],
    burns: pd.DataFrame | Sequence[pd.DataFrame],
    n_jobs: int | None = -1,
) -> list[SpreadForecaster]:
    """Fitted copies of `models`, trained as stacks on one frame, or on one frame each. Lesson 11.

    Each comes out as its own `fit` would have left it, many times sooner. One that diverges has
    `status_ == "diverged"` and refuses to predict.
    """
    frames = [burns] * len(models) if isinstance(burns, pd.DataFrame) else list(burns)
    if len(frames) != len(models):
        raise ValueError(f"There are {len(models)} models but {len(frames)} frames of burns.")
    for model in models:
        if not isinstance(model, SpreadForecaster):
            raise TypeError(f"Only a SpreadForecaster can be stacked, not {type(model).__name__}.")
    distinct = {id(frame): frame for frame in frames}
    data = {key: Burns.from_frame(frame) for key, frame in distinct.items()}
    copies = [clone(model) for model in models]
    fit_stacked(copies, [data[id(frame)] for frame in frames], n_jobs)
    return copies


def fit_stacked(
    models: Sequence[SpreadForecaster], data: Sequence[Burns], n_jobs: int | None
) -> None:
    """Fit each model, in place, to the runs of its own `Burns`."""
    for burns in data:
        burns.check_trainable()
    own_plans = [model._plans(burns.runs) for model, burns in zip(models, data, strict=True)]
    plans = [plan for own in own_plans for plan in own]
    sources = [burns.values for burns, own in zip(data, own_plans, strict=True) for _ in own]
    members = iter(_train(plans, sources, n_jobs) if plans else [])
    for model, burns, own in zip(models, data, own_plans, strict=True):
        model._adopt([next(members) for _ in own], burns.names)
        model._remember(burns.values, burns.runs, burns.step)


def _train(plans: list[Plan], sources: list[np.ndarray], n_jobs: int | None) -> list[Member]:
    # All tasks take the same array, so that a cluster sends it to each worker only once.
    blocks = {id(values): values for values in sources}
    pool = np.concatenate(list(blocks.values()))
    first_rows = dict(zip(blocks, np.cumsum([0, *map(len, blocks.values())]), strict=False))
    jobs = [(plan, first_rows[id(values)]) for plan, values in zip(plans, sources, strict=True)]
    stacks = _stacks(plans)
    alone = len(stacks) == 1
    tasks = (delayed(train_members)(pool, [jobs[k] for k in stack], alone) for stack in stacks)
    results = Parallel(n_jobs=1 if alone else n_jobs, return_as="generator")(tasks)
    trained: dict[int, Member] = {}
    with progress("Networks", len(plans), show=not alone) as bar:
        for members, stack in zip(results, stacks, strict=True):
            trained.update(zip(stack, members, strict=True))
            bar.update(len(stack))
    return [trained[k] for k in range(len(plans))]


def _states(schedule: Schedule) -> int:
    architecture = schedule.architecture
    return architecture.hidden * architecture.window * max(schedule.batch_size, VALIDATION_WINDOWS)


def _stacks(plans: Sequence[Plan]) -> list[list[int]]:
    """Which plans train together, the costliest first. The number of cores has no say in it."""
    groups = defaultdict(list)
    for k, plan in enumerate(plans):
        groups[plan.schedule].append(k)
    stacks = []
    for schedule, group in groups.items():
        count = math.ceil(len(group) / min(MAX_STACK, MAX_STACK_STATES // _states(schedule)))
        if len(group) >= MAX_STACK // 2 and count % 2:  # an even number keeps two cores busy
            count += 1
        stacks += [part.tolist() for part in np.array_split(group, min(count, len(group)))]
    return sorted(stacks, key=lambda stack: -len(stack) * _states(plans[stack[0]].schedule))
