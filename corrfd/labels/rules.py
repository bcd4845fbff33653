"""The rules that a COCO file's `info` gives for training on its images and for scoring them."""

from dataclasses import dataclass, fields
from typing import Any, Self

from corrfd.errors import InputError


@dataclass(frozen=True)
class LabelRules:
    """How to interpret the labels of one COCO file.

    Attributes
    ----------
    all_faces_labelled : bool, default True
        False if the images may show faces that have no label. Training then takes no negatives from
        them, and scoring counts no false alarms in them.
    match_iou : float, default 0.4
        The least intersection over union at which a detection matches a labelled face.
    false_alarms : int or None, default None
        The number of false alarms in the whole file at which recall is read. None means one per ten images.
    """

    all_faces_labelled: bool = True
    match_iou: float = 0.4
    false_alarms: int | None = None

    def __post_init__(self) -> None:
        # Exact types are compared, because isinstance would accept true and false as numbers.
        if type(self.all_faces_labelled) is not bool:
            raise InputError(f"all_faces_labelled must be true or false, not {self.all_faces_labelled!r}")
        if type(self.match_iou) not in (int, float) or not 0 < self.match_iou <= 1:
            raise InputError(f"match_iou must be a number above 0 and at most 1, not {self.match_iou!r}")
        count = self.false_alarms
        if count is not None and (type(count) not in (int, float) or count < 0 or count % 1 != 0):
            raise InputError(f"false_alarms must be a whole number from 0, not {count!r}")
        if count is not None and not self.all_faces_labelled:
            raise InputError("false_alarms cannot be set for labels whose all_faces_labelled is false")

    @classmethod
    def from_info(cls, info: Any) -> Self:
        """Read the rules from a COCO file's `info`. Its other fields, such as `year`, are ignored."""
        if not isinstance(info, dict):
            return cls()
        return cls(**{rule.name: info[rule.name] for rule in fields(cls) if rule.name in info})
