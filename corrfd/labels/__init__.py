"""Readers of COCO, OTB and MOTChallenge label files. They count frames and pixels from 0 for every format."""

from corrfd.labels.coco import LabelledImage, read_coco
from corrfd.labels.rules import LabelRules
from corrfd.labels.sequences import MotLabels, read_mot, read_otb

__all__ = ["LabelRules", "LabelledImage", "MotLabels", "read_coco", "read_mot", "read_otb"]
