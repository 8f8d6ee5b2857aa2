"""One network with its own scaling and linear part. A forecaster averages several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit
from threadpoolctl import threadpool_limits

from softcomp.core.seeding import stream
from softcomp.fire.burns import Past, examples, origins
from softcomp.fire.linear import Autoregression, Scale
from softcomp.fire.network import Network, one_thread
from softcomp.fire.training import VALIDATION_WINDOWS, Schedule, Trainee, train

LINEAR_ORDER = 6  # the most lags that the linear part may choose


@dataclass(frozen=True)
class Plan:
    """All that decides a member, apart from the values that its runs point into."""

    schedule: Schedule
    learning_rate: float
    init: str
    patience: int | None
    warp: bool
    linear: bool
    seed: tuple[int, int]
    training: np.ndarray
    validation: np.ndarray


class Member:
    """z(t+1) = VAR(z) + offset + gain * network(z), on scaled values z. Lesson 13."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.architecture = plan, plan.schedule.architecture
        self.linear: Autoregression | None = None
        self.weights, self.curve, self.status = np.empty(0), np.empty((0, 3)), "untrained"

    def trainee(self, values: np.ndarray) -> Trainee:
        """Fit the scales and the linear part to the training runs; the rest is left to learn."""
        plan = self.plan
        runs = np.concatenate([plan.training, plan.validation])
        first, stop = runs[:, 0].min(), runs[:, 1].max()  # `values` may hold a whole experiment's
        depth = LINEAR_ORDER if plan.linear else 2
        past, targets = examples(values[first:stop], runs - first, depth)
        n_training = len(origins(plan.training)[0])

        def training_part() -> tuple[Past, np.ndarray]:
            return Past(*(field[:n_training] for field in past)), targets[:n_training]

        self.scale = Scale.fit(*training_part(), plan.warp)
        past, targets = self.scale.apply_to_past(past), self.scale.apply(targets)
        if plan.linear:
            self.linear = Autoregression.fit(*training_part(), LINEAR_ORDER, cross=True, adapt=True)
            targets -= self.linear.next(past)
        seen = targets[:n_training]
        if self.architecture.loss == "cross_entropy":  # the training targets span 0.05 to 0.95
            self.gain = np.ptp(seen, axis=0) / 0.9 + 1e-9
            self.offset = seen.min(axis=0) - 0.05 * self.gain
            targets = np.clip((targets - self.offset) / self.gain, 0, 1)
        else:
            self.offset, self.gain = seen.mean(axis=0), seen.std(axis=0) + 1e-9
            targets = (targets - self.offset) / self.gain

        table = _single(np.column_stack([past.history[:, -1], targets, origins(runs)[2]]))
        weights = self.architecture.initial_weights(plan.init, stream(*plan.seed, 0))
        rng = stream(*plan.seed, 1)
        return Trainee(table, n_training, plan.learning_rate, plan.patience, rng, weights)

    def next(self, past: Past) -> np.ndarray:
        """The row that follows each past."""
        scaled = self.scale.apply_to_past(past)
        output = self._network_output(scaled.history, past.known)
        if self.architecture.loss == "cross_entropy":
            output = expit(output)
        linear = 0 if self.linear is None else self.linear.next(scaled)
        return self.scale.undo(linear + self.offset + self.gain * output)

    def _network_output(self, scaled: np.ndarray, known: np.ndarray) -> np.ndarray:
        count, depth, _ = scaled.shape
        window, each = self.architecture.window, np.arange(count)
        # A short history starts the window, and its output is read where it ends.
        length = np.minimum(known, window)
        positions = np.minimum(depth - length + np.arange(window)[:, None], depth - 1)
        # Whole vector registers, so that a row's rounding does not depend on the other rows.
        batch = min(count + -count % 32, VALIDATION_WINDOWS)
        inputs = np.zeros((window, 1, 2, count + -count % batch), np.float32)
        inputs[:, 0, :, :count] = _single(scaled[each, positions].transpose(0, 2, 1))
        with one_thread():
            network = Network(self.architecture, torch.tensor(self.weights[None]), batch)
            outputs = [network.outputs(part) for part in torch.from_numpy(inputs).split(batch, -1)]
            return torch.cat(outputs, dim=-1).numpy()[length - 1, 0, :, each]


def _single(values: np.ndarray) -> np.ndarray:
    """In single precision, with wild values kept finite, as they would spread through a stack."""
    return values.clip(-1e6, 1e6).astype(np.float32)


def train_members(
    pool: np.ndarray, jobs: Sequence[tuple[Plan, int]], show_progress: bool
) -> list[Member]:
    """Train plans of one schedule as a stack. Each comes with the first row of its values."""
    members = [Member(plan) for plan, _ in jobs]
    with threadpool_limits(1, "blas"):
        trainees = [m.trainee(pool[first:]) for m, (_, first) in zip(members, jobs, strict=True)]
    train(members[0].plan.schedule, trainees, show_progress)
    for member, trainee in zip(members, trainees, strict=True):
        member.weights, member.status = trainee.weights, trainee.status
        member.curve = np.array(trainee.curve)
    return members
