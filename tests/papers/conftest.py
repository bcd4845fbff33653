import json

import cv2
import numpy as np
import pytest

from corrfd import open_source
from corrfd.images import to_grey


@pytest.fixture(scope="session")
def demo():
    """A grey frame of the demo, and the boxes of its faces."""
    with open_source("demo") as source:
        return to_grey(source.read(0).image), list(source.boxes(0).values())


@pytest.fixture(scope="session")
def draw_face():
    def draw(picture, x, y, size):
        """A cartoon with (x, y) between its eyes, which are `size` apart."""
        for dx, dy, axes, grey in (
            (0, 0.4, (1.1, 1.4), 200),
            (-0.5, 0, (0.25, 0.12), 40),
            (0.5, 0, (0.25, 0.12), 40),
            (0, 1.1, (0.45, 0.1), 70),
        ):
            centre = x + dx * size - 0.5, y + dy * size - 0.5
            cv2.ellipse(picture, (centre, np.multiply(axes, 2 * size), 0), grey, -1, cv2.LINE_AA)
        return picture

    return draw


@pytest.fixture(scope="session")
def clutter():
    return lambda rng, shape: cv2.resize(
        rng.integers(60, 160, np.floor_divide(shape, 6), np.uint8), shape[::-1]
    )


@pytest.fixture(scope="session")
def cartoons(tmp_path_factory, draw_face, clutter):
    """A COCO folder of 60 cartoon faces on clutter, labelled with boxes alone."""
    folder, rng = tmp_path_factory.mktemp("cartoons"), np.random.default_rng(0)
    images, annotations = [], []
    for n in range(60):
        x, y, size = *rng.uniform(40, 56, 2), rng.uniform(16, 20)
        cv2.imwrite(str(folder / f"{n}.png"), draw_face(clutter(rng, (108, 96)), x, y, size))
        images.append({"id": n, "file_name": f"{n}.png", "width": 96, "height": 108})
        annotations.append(
            {"image_id": n, "bbox": [x - 1.1 * size, y - 1.05 * size, 2.2 * size, 2.85 * size]}
        )
    (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder
