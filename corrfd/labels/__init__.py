"""Readers of label files. Whatever a format counts from, they give 0-based frames and boxes."""

from corrfd.labels.coco import LabelledImage, read_coco
from corrfd.labels.rules import LabelRules
from corrfd.labels.sequences import MotLabels, read_mot, read_otb

__all__ = ["LabelRules", "LabelledImage", "MotLabels", "read_coco", "read_mot", "read_otb"]
