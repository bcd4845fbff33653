"""The verifier: nets of rising cost, which score the peaks that are left and correct their boxes."""

from dataclasses import dataclass

import numpy as np

from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import suppress
from corrfd.features.patches import cut_patches
from corrfd.kernels.jit import short_kernel
from corrfd.kernels.network import Network

# What a net's outputs mean. Positions are in sizes from the centre of its patch.
LOGIT, PLACE, EYES = 0, slice(1, 5), slice(5, 9)
_CHUNK = 512  # peaks whose inputs are held at once


@dataclass(frozen=True)
class Stage:
    name: str
    network: Network
    span: float
    """Width of the patch in face sizes; negative to see it mirrored, and 0 to see the bank's channels."""
    threshold: float = -30.0
    """The logit that a peak needs to go on."""
    overlap: float = 1.0
    """Of peaks that overlap by a higher IoU than this, only the best goes on."""
    carry: float = 0.0
    """The share of this stage's logit that is the stage before's; the rest is its own net's."""

    @property
    def is_second_look(self) -> bool:
        """Whether its verdict counts for no more than those before it, with which it is averaged."""
        return self.carry >= 0.5

    def look(self, bank: Bank, scan: Scan, peaks: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The net's outputs for these peaks of a scan, whose present places are `places[peaks]`."""
        if len(peaks) > _CHUNK:
            chunks = np.split(peaks, range(_CHUNK, len(peaks), _CHUNK))
            return np.concatenate([self.look(bank, scan, chunk, places) for chunk in chunks])
        if not self.span:
            return self.network(bank.windows(scan, peaks))
        octaves = scan.octaves
        return self.network(
            cut_patches(octaves.pixels, octaves.table, places[peaks], self.network.side, self.span)
        )


@short_kernel
def judge(
    outputs: np.ndarray,
    peaks: np.ndarray,
    places: np.ndarray,
    earlier: np.ndarray,
    logits: np.ndarray,
    rules: tuple[float, float, float, float, float],
) -> np.ndarray:
    """Apply a net's outputs to these peaks' `places` and `logits`. Gives those that go on, best first.

    `rules` are a stage's span, threshold, overlap and carry, and how much of the box's correction to take.
    """
    span, threshold, overlap, carry, weight = rules
    passed, scores, count = np.empty(len(peaks), np.int64), np.empty(len(peaks)), 0
    corrected = np.empty((len(peaks), 4), np.float32)
    for n in range(len(peaks)):
        peak = peaks[n]
        size = places[peak, 2] * weight
        places[peak, 0] += size * min(max(-outputs[n, 1] if span < 0 else outputs[n, 1], -0.6), 0.6)
        places[peak, 1] += size * min(max(outputs[n, 2], -0.6), 0.6)
        places[peak, 2] *= np.exp(weight * min(max(outputs[n, 3], -0.6), 0.6))
        places[peak, 3] += weight * (min(max(outputs[n, 4], -0.5), 0.5) - places[peak, 3])
        logits[peak] = (1 - carry) * outputs[n, LOGIT] + carry * earlier[peak]
        if logits[peak] >= threshold:
            passed[count], scores[count] = peak, logits[peak]
            for field in range(4):
                corrected[count, field] = places[peak, field]
            count += 1
    kept = suppress(corrected[:count], scores[:count], overlap, 1.0)
    for n in range(len(kept)):
        kept[n] = passed[kept[n]]
    return kept
