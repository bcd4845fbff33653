"""Varied copies of a head: what another frame of the same video might show."""

import cv2
import numpy as np

from corrfd.appearance.heads import FACE, SIDE

CANVAS = 64
"""The side of the patches that copies are made from. It leaves room to shift and turn them."""

_Y, _X = (np.indices((SIDE, SIDE), np.float32) - (SIDE - 1) / 2) / FACE  # in face heights
_DEPTH = np.exp(-((_X / 0.36) ** 2) - ((_Y - 0.1) / 0.55) ** 2) * 0.36 + 0.08 * np.exp(
    -((_X / 0.09) ** 2) - ((_Y - 0.15) / 0.14) ** 2
)
"""A rough relief of a head with a nose. Turning the head shifts each pixel in proportion to it."""
_GEOMETRY = np.stack([np.ones_like(_X), _X, _Y, _DEPTH - 0.15]).reshape(4, -1)
_LIGHT = np.stack([_X, _Y, np.tanh(_X / 0.1), _DEPTH - 0.2]).reshape(4, -1)
_NOISE = np.random.default_rng(0).standard_normal((4096, SIDE, 3), np.float32)


def varied_copies(canvases: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a (SIDE, SIDE, 3) uint8 copy of each of up to 500 canvases."""
    heads = _before_other_walls(_posed(canvases, rng).astype(np.float32), rng)
    heads = _lit(heads, rng)
    for head in heads:
        if rng.random() < 0.6:  # a small, unfocused or moving face
            across, down = rng.uniform(0.3, 1.3) * rng.uniform(0.7, 1.3, 2)
            cv2.GaussianBlur(head, (7, 7), across, head, down)
        if rng.random() < 0.15:  # a hand, or somebody else's shoulder
            x, y = rng.integers(0, SIDE), rng.integers(SIDE // 2, SIDE + 4)
            cv2.circle(
                head,
                (int(x), int(y)),
                int(rng.integers(5, 13)),
                (rng.random() * 200 + rng.random(3) * 40).tolist(),
                -1,
            )
        row = rng.integers(len(_NOISE) - SIDE)
        head += _NOISE[row : row + SIDE] * np.float32(4 * rng.random() ** 2)
    return heads.clip(0, 255).astype(np.uint8)


def _posed(canvases: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shift, scale, roll, turn, nod and mirror each head."""
    count = len(canvases)
    shift_x, shift_y, scale, stretch, roll, yaw, pitch = rng.normal(
        0, (0.035, 0.035, 0.06, 0.04, 0.12, 0.22, 0.12), (count, 7)
    ).T
    scale, mirror = np.exp(scale), rng.choice((-1, 1), count)[:, None]
    across = mirror * np.column_stack([shift_x, scale * (1 + stretch), -roll, yaw])
    down = np.column_stack([shift_y, roll, scale, pitch])
    x, y = (
        ((FACE * terms).astype(np.float32) @ _GEOMETRY + (CANVAS - 1) / 2).clip(0, CANVAS - 1)
        for terms in (across, down)
    )
    y += CANVAS * np.arange(count, dtype=np.float32)[:, None]
    return cv2.remap(canvases.reshape(-1, CANVAS, 3), x, y, cv2.INTER_LINEAR).reshape(count, SIDE, SIDE, 3)


def _before_other_walls(heads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Replace what surrounds most heads. Strangers share their background, so it must not count."""
    count = len(heads)
    width, height = rng.uniform((0.38, 0.6), (0.56, 0.75), (count, 2)).astype(np.float32).T[..., None, None]
    outside = (6 * ((_X / width) ** 2 + (_Y / height) ** 2 - 1) + 0.5).clip(0, 1)
    outside[rng.random(count) < 0.15] = 0
    for n, head in enumerate(heads):
        texture = rng.random() ** 2
        colour = (1 - texture) * (rng.uniform(0, 255) * rng.uniform(0.8, 1.2, 3))
        wall = cv2.transform(heads[n - 3, ::-1, :, ::-1], np.column_stack([texture * np.eye(3), colour]))
        heads[n] = cv2.blendLinear(head, wall, 1 - outside[n], outside[n])
    return heads


def _lit(heads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change the exposure, the light's direction and colour, the saturation, and add haze."""
    count = len(heads)
    shading = np.exp(rng.normal(0, (0.3, 0.3, 0.1, 0.5), (count, 4)).astype(np.float32) @ _LIGHT)
    heads *= shading.reshape(count, SIDE, SIDE, 1)
    for head in heads:
        saturation = 0 if rng.random() < 0.06 else rng.uniform(0.6, 1.25)
        gains = np.exp(rng.normal(-0.2, 0.3) + rng.normal(0, 0.07 * (saturation > 0), 3))
        mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.11, 0.59, 0.3])
        haze = gains * rng.uniform(-12, 30)
        cv2.transform(head, np.column_stack([gains[:, None] * mixing, haze]), head)
    return heads
