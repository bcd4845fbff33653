"""Shows what each filter looks for. Nobody can read learned channels, so it shows faces instead."""

import numpy as np

from corrfd.detection.bank import Bank
from corrfd.detection.geometry import ROLL, SIZE
from corrfd.training.augment import Subjects, render
from corrfd.training.bank_batches import CELL, CELLS, FACE
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Crops, centres_of

_CANDIDATES, _BEST = 12_000, 150


def mean_faces(bank: Bank, corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """For each filter, the mean of the faces that excite it most, from 0 to 1 and as large as the filter."""
    odds = corpus.face_odds / corpus.face_odds.sum()
    rows = rng.choice(len(odds), min(_CANDIDATES, 20 * len(odds)), p=odds)
    geometries, count = corpus.annotations.geometries[rows], len(rows)
    log_scales, rolls = bank.poses[rng.integers(len(bank.poses), size=count)].astype(float).T
    sizes = FACE * np.exp(log_scales)
    placing = centres_of(geometries), geometries[:, SIZE] / sizes, geometries[:, ROLL] - rolls
    crops = Crops(corpus.annotations.images[rows], *placing, np.zeros(count, bool))
    patches = render(
        corpus, crops, Subjects(np.zeros(count, complex), sizes, crops.mirrored), CELL * CELLS, 0, rng
    )
    patches = np.maximum(patches, -1 - patches).astype(np.uint8)

    margin = (CELLS - bank.filters.shape[2]) // 2
    channels, responses = np.empty((bank.filters.shape[1], CELLS, CELLS), np.float32), []
    for patch in patches:
        bank.channels.write(patch, channels, 0, 0)
        responses.append(np.tensordot(bank.filters, channels[:, margin:-margin, margin:-margin], 3))
    inner = slice(margin * CELL, -margin * CELL)
    means = patches[:, inner, inner][np.argsort(responses, axis=0)[-_BEST:]].mean(axis=0, dtype=np.float32)
    means -= means.min(axis=(1, 2), keepdims=True)
    return means / np.maximum(means.max(axis=(1, 2), keepdims=True), 1)
