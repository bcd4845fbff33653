"""Adapting the general model to one camera, without PyTorch."""

from corrfd.training.camera.result import CameraResult
from corrfd.training.camera.train import train_for_camera

__all__ = ["CameraResult", "train_for_camera"]
