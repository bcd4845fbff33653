"""Fixtures for the tests of every area."""

import json
import os
from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from corrfd.sources import open_source

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real images and video, which is not part of the repository."""
    folder = Path(os.environ.get("CORRFD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"needs the research data in {folder} (or set CORRFD_DATA)")
    return folder


@pytest.fixture(scope="session")
def demo_labels(tmp_path_factory):
    """A COCO folder of frames of the demo, with boxes alone."""
    folder = tmp_path_factory.mktemp("demo")
    images, annotations = [], []
    with open_source("demo") as demo:
        for index in range(0, demo.frame_count, demo.frame_count // 24):
            image = demo.read(index).image
            cv2.imwrite(folder / f"{index}.jpg", image)
            images.append(
                {"id": index, "file_name": f"{index}.jpg", "width": image.shape[1], "height": image.shape[0]}
            )
            annotations += [{"image_id": index, "bbox": list(box)} for box in demo.boxes(index).values()]
    (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder
