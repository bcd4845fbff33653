"""Trains the nets that look at one patch each: the verifier's net, and the net that finds the eyes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corrfd.detection.cascade import Cascade
from corrfd.detection.geometry import ROLL, SHAPE, SIZE
from corrfd.detection.stage import EYES, LOG_SIZE, LOGIT, NEW_SHAPE, SHIFT_X, SHIFT_Y, TURN, Stage
from corrfd.features.patches import standardise
from corrfd.kernels.convolution import Layer
from corrfd.kernels.network import Network
from corrfd.training.augment import Subjects, render
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Crops, Jitter, centres_of, crops_around
from corrfd.training.fitting import Schedule, convolutions, mixed_precision, to_array
from corrfd.training.mining import FalsePeaks
from corrfd.training.sampling import HardExampleSampler

_OUTPUTS = 16
_POSITION_GAIN = 0.2  # Positions are small numbers, and the net works in larger units.
_ROUGH_BOXES = 0.2  # The boxes of partly labelled sets were often computed or guessed, so they count less.
_SHARP_EYES = 64  # The eyes of faces with fewer pixels than this are labelled less exactly.


@dataclass(frozen=True)
class PatchPlan:
    """The shape of a net, and how it is trained."""

    name: str
    side: int
    span: float
    """The patch is `side` pixels and `span` face sizes wide."""
    layers: tuple[tuple[int, int, int], ...]
    """The size, stride and outputs of each hidden layer."""
    schedule: Schedule
    faces: int
    false_peaks: int
    """How many of each a batch has. A net that sees no false peaks learns where the eyes are instead."""
    jitter: Jitter
    strength: float
    """How strong the augmentation is."""


class _PatchNet(nn.Module):
    def __init__(self, plan: PatchPlan, rng: np.random.Generator) -> None:
        super().__init__()
        self.layers = convolutions(plan.layers, rng)
        self.head = nn.Parameter(torch.zeros(plan.layers[-1][2], _OUTPUTS))
        self.bias = nn.Parameter(torch.zeros(_OUTPUTS))
        self.gains = torch.full((_OUTPUTS,), _POSITION_GAIN)
        self.gains[LOGIT] = 1

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        x = patches[..., None].permute(0, 3, 1, 2)
        with mixed_precision():
            for layer in self.layers:
                x = layer(x).relu_()
        return (x.flatten(1).float() @ self.head + self.bias) * self.gains


class PatchTask:
    """The `Task` of a net that sees patches around the labelled faces and around any false peaks."""

    def __init__(
        self,
        model: Cascade,
        corpus: Corpus,
        plan: PatchPlan,
        false_peaks: FalsePeaks | None,
        rng: np.random.Generator,
    ) -> None:
        self.name, self._corpus, self._plan, self._false_peaks = plan.name, corpus, plan, false_peaks
        self._model = model
        self.net: nn.Module = _PatchNet(plan, rng)
        _, geometries, crowd, eyes = corpus.annotations
        sharpness = np.minimum(geometries[:, SIZE] / _SHARP_EYES, 1) ** 3
        odds = corpus.face_odds if false_peaks else sharpness * np.isfinite(eyes).all(axis=(1, 2)) * ~crowd
        samplers = [HardExampleSampler(odds, np.full(len(odds), 0.06), floor=0.1, ceiling=0.25, power=1)]
        if false_peaks:
            # Until the net has seen them, the highest peaks are taken to be the hardest.
            ranks = false_peaks.values.argsort().argsort() / len(false_peaks.values)
            samplers.append(HardExampleSampler(np.ones(len(ranks)), 0.06 * ranks**4, 3e-4, 0.25, power=0.75))
        self.samplers: Sequence[HardExampleSampler] = samplers

    def losses(self, batches: int, rng: np.random.Generator) -> Iterator[torch.Tensor]:
        counts = self._plan.faces, self._plan.false_peaks
        draws = [
            sampler.draw(batches, count, rng) for sampler, count in zip(self.samplers, counts, strict=False)
        ]
        for faces, *others in zip(*draws, strict=True):
            crops, patches = self._patches(faces, others, rng)
            outputs = self.net(torch.from_numpy(patches))
            targets, weights = map(torch.from_numpy, self._targets(faces, crops.take(np.arange(len(faces)))))
            distances = functional.smooth_l1_loss(outputs[: len(faces)], targets, reduction="none", beta=0.02)
            loss = (distances * weights).sum() / len(patches)
            if others:
                truths = (torch.arange(len(patches)) < len(faces)).float()
                loss += functional.binary_cross_entropy_with_logits(outputs[:, LOGIT], truths)
                errors = to_array((outputs[:, LOGIT].sigmoid() - truths).abs())
                self.samplers[0].record(faces, errors[: len(faces)])
                self.samplers[1].record(others[0], errors[len(faces) :])
            yield loss

    def _patches(
        self, faces: np.ndarray, others: list[np.ndarray], rng: np.random.Generator
    ) -> tuple[Crops, np.ndarray]:
        """Cut and augment the patches of one batch, faces first."""
        plan, corpus = self._plan, self._corpus
        images, geometries = corpus.annotations.images[faces], corpus.annotations.geometries[faces]
        if self._false_peaks:
            images = np.concatenate([images, self._false_peaks.images[others[0]]])
            geometries = np.concatenate([geometries, self._false_peaks.geometries[others[0]]])
        count, face = len(images), plan.side / plan.span
        crops = crops_around(images, geometries, face, plan.jitter, rng)
        # Many faces come tightly framed, so background has to be framed as often.
        framed = corpus.fully_labelled[images] & (
            rng.random(count) < np.where(np.arange(count) < len(faces), 0.03, 0.2)
        )
        subjects = Subjects(np.zeros(count, complex), np.full(count, face), framed)
        patches = render(corpus, crops, subjects, plan.side, plan.strength, rng)
        for patch in patches:
            standardise(patch)
        return crops, patches

    def _targets(self, faces: np.ndarray, crops: Crops) -> tuple[np.ndarray, np.ndarray]:
        """The right outputs for some faces, and the weight of each in the loss."""
        face, geometries = self._plan.side / self._plan.span, self._corpus.annotations.geometries[faces]
        eyes = self._corpus.annotations.eyes[faces] @ (1, 1j)
        targets, weights = np.zeros((2, len(faces), _OUTPUTS), np.float32)
        if not self._false_peaks:
            seen = np.column_stack([crops.to_patch(eye) for eye in eyes.T]) / face
            seen = np.where(crops.mirrored[:, None], seen[:, ::-1], seen)  # The eye on the left comes first.
            targets[:, EYES], weights[:, EYES] = np.ascontiguousarray(seen).view(float), 3
            return targets, weights
        centres = crops.to_patch(centres_of(geometries)) / face
        targets[:, SHIFT_X], targets[:, SHIFT_Y] = centres.real, centres.imag
        targets[:, LOG_SIZE] = np.log(geometries[:, SIZE] / crops.steps / face)
        targets[:, NEW_SHAPE], targets[:, TURN] = (
            geometries[:, SHAPE],
            crops.roll_in_patch(geometries[:, ROLL]),
        )
        box_weights = np.where(self._corpus.fully_labelled[crops.images], 1, _ROUGH_BOXES)
        weights[:, SHIFT_X : NEW_SHAPE + 1] = box_weights[:, None]
        weights[:, TURN] = np.where(
            np.isfinite(eyes).all(axis=1), 0.5, 0.2
        )  # Without eyes, upright is a guess.
        return targets, weights

    def export(self) -> Cascade:
        """The task's model, with this net as its only stage or as its eye net."""
        net, plan = self.net, self._plan
        head = Layer(to_array(net.head * net.gains)[None, None], to_array(net.bias * net.gains), 1)
        stage = Stage(
            plan.name, Network(plan.side, [*(layer.export() for layer in net.layers), head]), plan.span
        )
        return (
            replace(self._model, stages=(stage,)) if self._false_peaks else replace(self._model, eyes=stage)
        )
