"""What the training of all nets shares: their layers in PyTorch, the optimiser, and a resumable loop."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corrfd.detection.cascade import Cascade
from corrfd.files import atomic_write
from corrfd.kernels.convolution import Layer
from corrfd.progress import ProgressCallback
from corrfd.training.sampling import HardExampleSampler

_ROUND = 50  # The examples of this many batches are drawn together. Checkpoints lie between rounds.
_CHECKPOINT_SECONDS = 60
_MOMENTUM = 0.95
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@dataclass(frozen=True)
class Schedule:
    """The learning rate rises for one round, holds, and falls to 0 over the last 70% of the steps."""

    steps: int
    rate: float
    weight_decay: float

    def rate_at(self, step: int) -> float:
        """The learning rate of one step."""
        return self.rate * min((step + 1) / 50, 1, 1.4 * (1 - step / self.steps))


def mixed_precision() -> torch.autocast:
    """A context in which convolutions use bfloat16, if this processor has it. That halves their time."""
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)


class Task(Protocol):
    """A net, and the source of its training batches."""

    name: str
    net: nn.Module
    samplers: Sequence[HardExampleSampler]

    def losses(self, batches: int, rng: np.random.Generator) -> Iterator[torch.Tensor]:
        """Draw some batches, and yield the net's loss on each in turn."""

    def export(self) -> Cascade:
        """The model that has this net, as it is now."""


class Convolution(nn.Module):
    """A square convolution with batch normalisation. Its weights are a matrix, which is what Muon updates."""

    def __init__(self, inputs: int, size: int, stride: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.shape, self.size, self.stride = (outputs, size, size, inputs), size, stride
        taps = size * size * inputs
        self.matrix = nn.Parameter(
            torch.from_numpy(rng.standard_normal((outputs, taps), np.float32) / taps**0.5)
        )
        self.norm = nn.BatchNorm2d(outputs)
        self.zero_mean = False
        """True to make the weights sum to 0, so that the layer ignores a constant in its input."""

    def forward(self, x: torch.Tensor, padding: int = 0) -> torch.Tensor:
        if (
            x.shape[2:] == (self.size, self.size) and not padding
        ):  # For one output pixel, a product is quicker.
            y = functional.linear(x.permute(0, 2, 3, 1).flatten(1), self._weights().flatten(1))[
                :, :, None, None
            ]
        else:
            y = functional.conv2d(x, self._weights().permute(0, 3, 1, 2), stride=self.stride, padding=padding)
        return self.norm(y)

    def _weights(self) -> torch.Tensor:
        return (self.matrix - self.matrix.mean(1, keepdim=True) if self.zero_mean else self.matrix).view(
            self.shape
        )

    def export(self, input_gain: float = 1.0) -> Layer:
        """The layer with its normalisation folded in, and with `input_gain` applied to its inputs."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        weights = self._weights().permute(1, 2, 3, 0) * gain * input_gain
        return Layer(to_array(weights), to_array(self.norm.bias - gain * self.norm.running_mean), self.stride)


def convolutions(layers: Sequence[tuple[int, int, int]], rng: np.random.Generator) -> nn.ModuleList:
    """A chain of layers that reads a grey picture. Each is given as its size, stride and outputs."""
    inputs = [1, *(outputs for _, _, outputs in layers[:-1])]
    return nn.ModuleList(Convolution(depth, *layer, rng) for depth, layer in zip(inputs, layers, strict=True))


def to_array(tensor: torch.Tensor) -> np.ndarray:
    """A float32 copy of a tensor."""
    return tensor.detach().contiguous().numpy().astype(np.float32)


def fit(task: Task, schedule: Schedule, seed: int, checkpoint: Path, progress: ProgressCallback) -> None:
    """Train a task's net. It resumes from `checkpoint`, if any, with the same result as an unbroken run."""
    matrices = [layer.matrix for layer in task.net.modules() if isinstance(layer, Convolution)]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    others = [parameter for name, parameter in task.net.named_parameters() if not name.endswith("matrix")]
    adam = torch.optim.AdamW(others, schedule.rate, weight_decay=0, fused=True)
    # These share their memory with the samplers, and are restored in place like the momenta.
    tensors = [*momenta, *(torch.from_numpy(sampler.errors) for sampler in task.samplers)]
    step, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        step, net_state, adam_state, saved = torch.load(checkpoint, weights_only=True)
        task.net.load_state_dict(net_state)
        adam.load_state_dict(adam_state)
        for tensor, values in zip(tensors, saved, strict=True):
            tensor.copy_(values)

    while step < schedule.steps:
        progress(f"training the {task.name}", step, schedule.steps)
        for loss in task.losses(min(_ROUND, schedule.steps - step), np.random.default_rng([seed, step])):
            loss.backward()
            adam.param_groups[0]["lr"] = rate = schedule.rate_at(step)
            adam.step()
            for matrix, momentum in zip(matrices, momenta, strict=True):
                _muon_step(matrix, momentum, rate, schedule.weight_decay)
            task.net.zero_grad()
            step += 1
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step == schedule.steps:
            with atomic_write(checkpoint, overwrite=True) as temporary:
                torch.save((step, task.net.state_dict(), adam.state_dict(), tensors), temporary)
            saved_at = time.monotonic()


@torch.no_grad()
def _muon_step(matrix: torch.Tensor, momentum: torch.Tensor, rate: float, weight_decay: float) -> None:
    """Update a matrix by its orthogonalised momentum (Muon; Jordan et al., 2024).

    PyTorch has this optimiser, but always computes in bfloat16, which most processors emulate very slowly.
    """
    momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
    update = matrix.grad.lerp(momentum, _MOMENTUM)
    tall = len(update) > update.shape[1]
    update = (update.T if tall else update) / (update.norm() + 1e-12)
    if _HAS_BFLOAT16 and len(update) > 64:  # Smaller matrices are no quicker in bfloat16.
        update = update.bfloat16()
    for _ in range(5):  # Newton-Schulz iterations bring all singular values near 1.
        gram = update @ update.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        update = torch.addmm(update, polynomial, update, beta=3.4445)
    # This gives the update about the size of AdamW's, so that the two can share a learning rate.
    size = 0.2 * max(matrix.shape) ** 0.5
    matrix.mul_(1 - rate * weight_decay).sub_(update.T if tall else update, alpha=rate * size)
