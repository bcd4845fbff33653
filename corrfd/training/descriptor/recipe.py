"""The descriptor's net, its two losses, and the recipe of the shipped weights."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corrfd.appearance.heads import SIDE, cut_head, normalise
from corrfd.boxes import Box
from corrfd.kernels.network import Network
from corrfd.labels import LabelledImage
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import read_image
from corrfd.training.descriptor.copies import CANVAS, varied_copies
from corrfd.training.fitting import Convolution, Schedule, Task, fit, mixed_precision

STEPS = 7000
_LAYERS = (3, 4, 2, 32), (32, 3, 2, 64), (64, 3, 1, 64), (64, 3, 1, 96), (96, 3, 2, 128), (128, 3, 1, 128)
"""The inputs, size, stride and outputs of each layer."""
_PICTURES = 96  # A batch has two copies of each of this many pictures.


def is_set_aside(image: LabelledImage) -> bool:
    """True for the twentieth of all persons that training never sees."""
    return zlib.crc32(image.category(0, "person").encode()) % 20 == 0


class _DescriptorNet(nn.Module):
    def __init__(self, persons: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Convolution(*layer, rng) for layer in _LAYERS)
        self.persons = nn.Parameter(torch.from_numpy(rng.standard_normal((persons, 64), np.float32)) / 2)

    def forward(self, heads: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return the descriptor's two halves, each of unit length."""
        x = heads.permute(0, 3, 1, 2)
        with mixed_precision():
            for layer in self.layers[:-1]:
                x = layer(x).relu_()
            x = self.layers[-1](x)
        return functional.normalize(x.float().view(len(x), 2, -1), dim=2).unbind(1)


class _DescriptorTask:
    """One half of the descriptor learns who a person is on any day, and the other how they look today."""

    name = "descriptor"
    samplers = ()

    def __init__(self, images: Sequence[LabelledImage], rng: np.random.Generator) -> None:
        self._canvases = np.stack(
            [cut_head(read_image(i.path), Box(*i.boxes[0]), side=CANVAS) for i in images]
        )
        names, self._persons = np.unique([i.category(0, "person") for i in images], return_inverse=True)
        self.net: nn.Module = _DescriptorNet(len(names), rng)

    def losses(self, batches: int, rng: np.random.Generator) -> Iterator[torch.Tensor]:
        for _ in range(batches):
            pictures = np.tile(rng.choice(len(self._persons), _PICTURES), 2)
            persons = torch.from_numpy(self._persons[pictures])
            who, look = self.net(torch.from_numpy(normalise(varied_copies(self._canvases[pictures], rng))))
            by_person = _margin_loss(who @ functional.normalize(self.net.persons).T, persons, 20, 0.2)
            # Each copy must pick out its twin. Itself, and other pictures of its person, do not compete.
            twins = torch.arange(len(pictures)).roll(_PICTURES)
            ignored = (persons[:, None] == persons) & (twins[:, None] != torch.arange(len(pictures)))
            yield by_person + _margin_loss((look @ look.T).masked_fill(ignored, -1), twins, 14, 0.25)

    def export(self) -> Network:
        return Network(SIDE, [layer.export() for layer in self.net.layers])


def _margin_loss(cosines: torch.Tensor, right: torch.Tensor, scale: float, margin: float) -> torch.Tensor:
    """Cross-entropy in which the right cosine has to win by a margin (CosFace; Wang et al., 2018)."""
    return functional.cross_entropy(
        scale * cosines.scatter_add(1, right[:, None], torch.full((len(right), 1), -margin)), right
    )


def train_descriptor(
    images: Sequence[LabelledImage],
    checkpoint: Path,
    *,
    seed: int = 0,
    steps: int = STEPS,
    progress: ProgressCallback = no_progress,
) -> Network:
    """Train the net on pictures of one face each that have a `person`. It resumes from `checkpoint`."""
    torch.set_num_threads(1)  # The result would depend on their number.
    task = _DescriptorTask(
        [image for image in images if not is_set_aside(image)], np.random.default_rng(seed)
    )
    schedule = Schedule(steps, rate=0.01, weight_decay=0.05)
    fit(cast(Task, task), schedule, seed, checkpoint, progress)  # A `Task` would export a detector.
    return task.export()
