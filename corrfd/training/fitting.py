"""Fitting one of the verifier's nets with PyTorch."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corrfd.detection.verifier import LOGIT
from corrfd.files import atomic_write
from corrfd.kernels.network import Layer, Network
from corrfd.progress import ProgressCallback
from corrfd.training.lessons import OUTPUTS, Batch, Lessons, NetPlan

_ROUND = 50  # batches that are drawn together
_CHECKPOINT_SECONDS = 60
_POSITION_GAIN = 0.2  # positions are small numbers; the net works in larger units


class _Block(nn.Module):
    """Convolution, batch normalisation and ReLU. The weights are a matrix, which is what Muon takes."""

    def __init__(self, inputs: int, side: int, stride: int, outputs: int) -> None:
        super().__init__()
        self.shape, self.stride = (outputs, side, side, inputs), stride
        self.matrix = nn.Parameter(torch.randn(outputs, side * side * inputs) / (side * inputs**0.5))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.shape[2] == self.shape[1]:  # one output pixel: a plain product is quicker
            y = functional.linear(x.permute(0, 2, 3, 1).flatten(1), self.matrix)[:, :, None, None]
        else:
            y = functional.conv2d(x, self.matrix.view(self.shape).permute(0, 3, 1, 2), stride=self.stride)
        return self.norm(y).relu_()

    def folded(self) -> Layer:
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        weights = (self.matrix * gain[:, None]).view(self.shape).permute(1, 2, 3, 0)
        return Layer(_stored(weights), _stored(self.norm.bias - gain * self.norm.running_mean), self.stride)


class _Net(nn.Module):
    def __init__(self, plan: NetPlan, depth: int) -> None:
        super().__init__()
        depths = [depth, *(outputs for _, _, outputs in plan.layers)]
        self.blocks = nn.Sequential(
            *(_Block(d, *layer) for d, layer in zip(depths, plan.layers, strict=False))
        )
        self.head = nn.Linear(depths[-1], OUTPUTS)
        self.gains = torch.full((OUTPUTS,), _POSITION_GAIN)
        self.gains[LOGIT] = 1
        nn.init.zeros_(self.head.weight)
        # Processors with bfloat16 instructions train nearly twice as fast with them.
        self.halved = bool(plan.span) and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.halved):
            features = self.blocks(inputs.permute(0, 3, 1, 2))
        return self.head(features.flatten(1).float()) * self.gains

    def export(self, side: int) -> Network:
        head = Layer(
            _stored(self.head.weight.T * self.gains)[None, None], _stored(self.head.bias * self.gains), 1
        )
        return Network(side, [*(block.folded() for block in self.blocks), head])


def _stored(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy().astype(np.float32)


def _loss(outputs: torch.Tensor, batch: Batch, regression: float) -> torch.Tensor:
    targets, weights = torch.from_numpy(batch.targets), torch.from_numpy(batch.weights)
    verdict = functional.binary_cross_entropy_with_logits(
        outputs[:, LOGIT], targets[:, LOGIT], weights[:, LOGIT]
    )
    distances = functional.smooth_l1_loss(outputs[:, 1:], targets[:, 1:], reduction="none", beta=0.02)
    return verdict + regression * (distances * weights[:, 1:]).sum() / len(outputs)


def fit(plan: NetPlan, lessons: Lessons, seed: int, checkpoint: Path, report: ProgressCallback) -> Network:
    """Train a net, carrying on from `checkpoint` if it exists, with the result that an unbroken run has."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    net = _Net(plan, lessons.batch(lessons.draw(1, rng)[0], rng).inputs.shape[-1])
    matrices = [block.matrix for block in net.blocks]
    others = [p for name, p in net.named_parameters() if not name.endswith("matrix")]
    optimisers = [
        torch.optim.Muon(matrices, plan.rate, weight_decay=plan.decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, plan.rate, weight_decay=0, fused=True),
    ]
    start, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        start, lessons.errors = saved["step"], saved["errors"].numpy()
        for part, state in zip([net, *optimisers], saved["states"], strict=True):
            part.load_state_dict(state)

    for first in range(start, plan.steps, _ROUND):
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            states = [part.state_dict() for part in (net, *optimisers)]
            with atomic_write(checkpoint, overwrite=True) as temporary:
                torch.save(
                    {"step": first, "errors": torch.from_numpy(lessons.errors), "states": states}, temporary
                )
            saved_at = time.monotonic()
        report(f"training the {plan.name}", first, plan.steps)
        rng = np.random.default_rng([seed, first])
        for step, rows in enumerate(lessons.draw(min(_ROUND, plan.steps - first), rng), first):
            batch = lessons.batch(rows, rng)
            outputs = net(torch.from_numpy(batch.inputs))
            _loss(outputs, batch, plan.regression).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = plan.rate * min(
                    (step + 1) / 50, 1, 1.4 * (1 - step / plan.steps)
                )
                optimiser.step()
                optimiser.zero_grad()
            lessons.mark(batch, outputs[:, LOGIT].detach().sigmoid().numpy())
    return net.export(plan.side)
