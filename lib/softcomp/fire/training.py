"""Adam on a stack of networks, each with its own weights, data, rate and stopping point."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from softcomp.core.progress import progress
from softcomp.fire.network import DROPOUT, Architecture, Network, one_thread

CHECK_EVERY = 100  # steps between looks at the validation loss
VALIDATION_WINDOWS = 128
MIN_GAIN = 1e-3  # a smaller relative fall of the validation loss does not renew the patience
DIVERGED = 100  # times the loss of the untrained network


@dataclass(frozen=True)
class Schedule:
    """What networks must share to be trained side by side."""

    architecture: Architecture
    batch_size: int
    max_steps: int
    device: str


@dataclass
class Trainee:
    """One network in training. `weights`, `curve` and `status` are its result."""

    #: (rows, 5): rate, wind, their two targets, and the examples left in the run from this one on.
    examples: np.ndarray
    n_training: int  # the remaining examples are for validation
    learning_rate: float
    patience: int | None
    rng: np.random.Generator
    weights: np.ndarray
    curve: list[tuple[int, float, float]] = field(default_factory=list)
    status: str = "training"
    _best: float = np.inf
    _last_gain: tuple[int, float] = (0, np.inf)

    def review(self, step: int, losses: tuple[float, float], weights: np.ndarray) -> None:
        """Note the training and validation loss, keep the best weights, and decide to stop."""
        training, validation = losses
        self.curve.append((step, training, validation))
        if not (training <= DIVERGED * max(self.curve[0][1], 1) and np.isfinite(weights).all()):
            self.status = "diverged"
        elif self.patience is None:
            self.weights = weights.copy()
        else:
            if validation < self._best:
                self._best, self.weights = validation, weights.copy()
            if validation < (1 - MIN_GAIN) * self._last_gain[1]:
                self._last_gain = (step, validation)
            elif step - self._last_gain[0] >= self.patience:
                self.status = "converged"

    def validation_starts(self) -> np.ndarray:
        """Evenly spaced first rows of validation windows; of training windows if there are none."""
        first = self.n_training % len(self.examples)
        count = len(self.examples) - first
        return first + np.arange(VALIDATION_WINDOWS) * count // VALIDATION_WINDOWS


def train(schedule: Schedule, trainees: Sequence[Trainee], show_progress: bool = False) -> None:
    """Train all of them together. One that stops or diverges leaves the stack."""
    with one_thread(), progress("Training", schedule.max_steps, show=show_progress) as bar:
        stack = _Stack(schedule, trainees)
        stack.review(stack.validation_loss())
        while stack.trainees and stack.step < schedule.max_steps:
            steps = min(CHECK_EVERY, schedule.max_steps - stack.step)
            stack.review(stack.advance(steps))
            bar.update(steps)
    for trainee in stack.trainees:
        trainee.status = "max_steps"


class _Stack:
    """The tensors of the networks that are still training."""

    def __init__(self, schedule: Schedule, trainees: Sequence[Trainee]) -> None:
        self.schedule, self.trainees, self.step = schedule, list(trainees), 0
        window = schedule.architecture.window
        # A window may run over into the next run's rows; those get no share of the loss.
        table = np.concatenate([*(t.examples for t in trainees), np.zeros((window, 5), np.float32)])
        self.windows = self._tensor(table).flatten().unfold(0, 5 * window, 5)
        self.offsets = np.cumsum([0] + [len(t.examples) for t in trainees[:-1]])
        self.positions = torch.arange(window, device=schedule.device)[:, None, None, None]
        self.rates = self._tensor(np.array([[t.learning_rate] for t in trainees])).float()
        self.weights = self._tensor(np.stack([t.weights for t in trainees]))
        self.mean, self.square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._allocate()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.schedule.device)

    def _allocate(self) -> None:
        architecture = self.schedule.architecture
        self.network = Network(architecture, self.weights, self.schedule.batch_size)
        self.validator = Network(architecture, self.weights, VALIDATION_WINDOWS)
        starts = np.stack([t.validation_starts() for t in self.trainees]) + self.offsets[:, None]
        self.validation = self._batch(self._tensor(starts))

    def _batch(self, starts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Inputs, targets and shares of the loss for windows that start at (..., models, batch)."""
        rows = self.windows.index_select(0, starts.flatten()).view(*starts.shape, -1, 5)
        columns = rows.movedim((-2, -1), (-4, -2)).contiguous()
        inside = (self.positions < columns[..., :1, :, 4:, :]).float()
        shares = inside / (2 * inside.sum((-4, -1), keepdim=True))
        return columns[..., :2, :], columns[..., 2:4, :], shares

    def advance(self, steps: int) -> Tensor:
        """Take `steps` steps, and return each network's mean loss on every fifth batch."""
        architecture, batch = self.schedule.architecture, self.schedule.batch_size
        draws = [t.rng.integers(t.n_training, size=(steps, batch)) for t in self.trainees]
        losses = []
        for starts in self._tensor(np.stack(draws, axis=1) + self.offsets[:, None]).split(5):
            for inputs, targets, shares in zip(*self._batch(starts), strict=True):
                keep = self._dropout_mask() if architecture.cell == "lstm_overfit" else None
                outputs, gradient = self.network.gradient(inputs, targets, shares, keep)
                self._adam(gradient)
            losses.append(self.network.loss(outputs, targets, shares))
        return torch.stack(losses, dim=1).mean(1)

    def _dropout_mask(self) -> Tensor:
        shape = (self.schedule.architecture.hidden, self.schedule.batch_size)
        draws = np.stack([t.rng.random(shape, np.float32) for t in self.trainees])
        return self._tensor((draws >= DROPOUT) / np.float32(1 - DROPOUT))

    def _adam(self, gradient: Tensor) -> None:
        """torch.optim.Adam with its defaults, written out because it has no rate per row."""
        self.step += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.mul_(gradient), 0.001)
        spread = torch.div(self.square, 1 - 0.999**self.step, out=gradient).sqrt_().add_(1e-8)
        self.weights.addcdiv_(self.mean * self.rates, spread, value=-1 / (1 - 0.9**self.step))

    def validation_loss(self) -> Tensor:
        inputs, targets, shares = self.validation
        return self.validator.loss(self.validator.outputs(inputs), targets, shares)

    def review(self, training_loss: Tensor) -> None:
        """Let each trainee decide, and drop those that stop."""
        losses = zip(training_loss.tolist(), self.validation_loss().tolist(), strict=True)
        for trainee, pair, row in zip(
            self.trainees, losses, self.weights.cpu().numpy(), strict=True
        ):
            trainee.review(self.step, pair, row)
        staying = [k for k, trainee in enumerate(self.trainees) if trainee.status == "training"]
        if len(staying) < len(self.trainees):
            self.trainees, self.offsets = [self.trainees[k] for k in staying], self.offsets[staying]
            state = (self.weights, self.mean, self.square, self.rates)
            self.weights, self.mean, self.square, self.rates = (part[staying] for part in state)
            if staying:
                self._allocate()
