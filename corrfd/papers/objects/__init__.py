"""One's own filter: any of Teli's designs, built from a few marked examples of any object.

docs/workbench.md describes it. The result is an ordinary model, whose detections have no eyes.
"""

from corrfd.papers.objects.model import ObjectModel
from corrfd.papers.objects.training import MarkedPicture, train_object, train_object_from_labels

__all__ = ["MarkedPicture", "ObjectModel", "train_object", "train_object_from_labels"]
