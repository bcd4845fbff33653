"""Trains the correlation filters together with the net that computes their channels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corrfd.detection.bank import Bank
from corrfd.detection.cascade import Cascade
from corrfd.features.learned import LearnedChannels
from corrfd.kernels.dense_network import CEILING, padding
from corrfd.training.bank_batches import CELLS, FACE, NAMES, POSES, background_patches, bank_batch
from corrfd.training.corpus import Corpus
from corrfd.training.fitting import Schedule, convolutions, mixed_precision, to_array
from corrfd.training.sampling import HardExampleSampler

_MOSAIC = 3  # Patches are joined in squares of this many a side, so that few cells lie at a picture's edge.
_TONE_GAIN = 1 / 64
_FILTER_GAIN = 0.1  # Filters have many taps, so each step of the optimiser has to move them less.
_FOCUS = 1.5
_POSE_WEIGHT = 0.25


@dataclass(frozen=True)
class BankPlan:
    """The shape of a bank, and how it is trained."""

    layers: tuple[tuple[int, int, int], ...]
    """The size, stride and outputs of each layer of the channels' net. The strides multiply to 8."""
    filter_side: int
    schedule: Schedule
    mosaics: int
    """How many mosaics of nine patches a batch has."""
    face_share: float
    """The share of the patches that are cut around a face."""
    strength: float
    """How strong the augmentation is."""


class _BankNet(nn.Module):
    def __init__(self, plan: BankPlan, rng: np.random.Generator) -> None:
        super().__init__()
        self.layers = convolutions(plan.layers, rng)
        self.layers[0].zero_mean = True
        shape = len(NAMES), plan.layers[-1][2], plan.filter_side, plan.filter_side
        self.filters = nn.Parameter(torch.from_numpy(rng.standard_normal(shape, np.float32) * 0.05))
        self.offsets = nn.Parameter(torch.full((len(NAMES),), -4.0))

    def forward(self, tones: torch.Tensor, inside: torch.Tensor) -> torch.Tensor:
        """The surfaces of some pictures. Cells that are not `inside` act as a level's padding does."""
        first = self.layers[0]
        # The first layer ignores a constant, so centring the tones changes nothing but the rounding.
        x = functional.pad((tones - 128) * _TONE_GAIN, [padding(first.size, first.stride)] * 4, "replicate")
        with mixed_precision():
            for layer in self.layers:
                x = layer(x, 0 if layer is first else padding(layer.size, layer.stride))
                x = functional.hardtanh(
                    x.contiguous(memory_format=torch.channels_last), 0, CEILING, inplace=True
                )
                x = x * functional.interpolate(inside, x.shape[2:]).to(x.dtype)
        # For filters this small, direct correlation trains faster than the FFT, and gives the same.
        return functional.conv2d(
            x.float(), self.filters * _FILTER_GAIN, self.offsets, padding=self.filters.shape[2] // 2
        )


class BankTask:
    """The `Task` of a filter bank. Its highest response in a cell learns to say whether a face is there."""

    name = "bank"

    def __init__(self, corpus: Corpus, plan: BankPlan, rng: np.random.Generator) -> None:
        self._corpus, self._plan = corpus, plan
        self.net: nn.Module = _BankNet(plan, rng)
        self._background = background_patches(corpus, rng)
        faces, patches = corpus.face_odds, np.ones(len(self._background[0]))
        self.samplers: Sequence[HardExampleSampler] = (
            HardExampleSampler(faces, np.full(len(faces), 0.8), floor=0.4, ceiling=1.5, power=1),
            HardExampleSampler(patches, 0.3 * patches, floor=0.01, ceiling=1.0, power=0.75),
        )

    def losses(self, batches: int, rng: np.random.Generator) -> Iterator[torch.Tensor]:
        plan, annotations = self._plan, self._corpus.annotations
        count = plan.mosaics * _MOSAIC**2
        face_count = round(count * plan.face_share)
        face_rows = self.samplers[0].draw(batches, face_count, rng)
        for faces, others in zip(
            face_rows, self.samplers[1].draw(batches, count - face_count, rng), strict=True
        ):
            images = np.concatenate([annotations.images[faces], self._background[0][others]])
            geometries = np.concatenate([annotations.geometries[faces], self._background[1][others]])
            batch = bank_batch(self._corpus, images, geometries, face_count, plan.strength, rng)
            order = rng.permutation(count)
            surfaces = self.net(_to_mosaics(batch.tones[order]), _to_mosaics(batch.inside[order]))
            responses = _from_mosaics(surfaces)[np.argsort(order)]

            # This is the quality focal loss of Li et al., "Generalized focal loss", 2020.
            targets, weights = torch.from_numpy(batch.targets), torch.from_numpy(batch.weights)
            best = responses.amax(dim=3)
            entropy = functional.binary_cross_entropy_with_logits(best, targets, weights, reduction="none")
            errors = (entropy * (best.sigmoid() - targets).abs() ** _FOCUS).sum(dim=(1, 2))
            pose_entropy = -(torch.from_numpy(batch.poses) * responses.log_softmax(dim=3)).sum(dim=3)
            yield (errors.sum() + _POSE_WEIGHT * (pose_entropy * targets**2 * weights).sum()) / face_count
            self.samplers[0].record(faces, to_array(errors[:face_count]))
            self.samplers[1].record(others, to_array(errors[face_count:]))

    def export(self) -> Cascade:
        """A model of the bank alone. It is not yet calibrated, and every peak passes its threshold."""
        first, *others = self.net.layers
        channels = LearnedChannels([first.export(_TONE_GAIN), *(layer.export() for layer in others)])
        filters, offsets = to_array(self.net.filters * _FILTER_GAIN), to_array(self.net.offsets)
        return Cascade(Bank(NAMES, channels, filters, offsets, POSES, FACE, per_octave=1, threshold=-100.0))


def _to_mosaics(patches: np.ndarray) -> torch.Tensor:
    """Join (N, side, side) patches into (N / 9, 1, 3 × side, 3 × side) pictures."""
    side = patches.shape[1]
    grid = patches.reshape(-1, _MOSAIC, _MOSAIC, side, side).swapaxes(2, 3)
    return torch.from_numpy(grid.reshape(-1, 1, _MOSAIC * side, _MOSAIC * side).astype(np.float32))


def _from_mosaics(surfaces: torch.Tensor) -> torch.Tensor:
    """Cut the surfaces of mosaics apart, as (N, CELLS, CELLS, filters)."""
    grid = surfaces.permute(0, 2, 3, 1).reshape(-1, _MOSAIC, CELLS, _MOSAIC, CELLS, len(NAMES))
    return grid.swapaxes(2, 3).reshape(-1, CELLS, CELLS, len(NAMES))
