"""The public tracker of one target of any kind."""

from collections.abc import Iterable

import numpy as np

from corrfd.settings import Settings
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.parameters import learning_rate_for
from corrfd.tracking.results import TargetState, View
from corrfd.tracking.target.follower import TargetFollower


class Tracker:
    """Follows any object from a box around it, with an online MOSSE filter and no face detector.

    Parameters
    ----------
    image : (H, W), (H, W, 3) or (H, W, 4) uint8 array
        The first frame: grey, BGR or BGRA. Colour helps.
    box : four numbers
        The target's x, y, width and height in that frame, in pixels from 0.
    features : {"channels", "grey"}, default "channels"
        What the filter correlates. "grey" is Bolme's plain tracker, without colour or change of size.
    learning_rate : float, optional
        The weight of the newest frame in the filter, from 0 to 1. The default is 0.02, or 0.125 for "grey".

    Attributes
    ----------
    state : TargetState
        The result of the last frame.
    learning_rate : float
        It may be changed between frames. At 0, the filter stays as it is.

    Raises
    ------
    InputError
        If the box has no area or lies wholly outside the image, or another argument is not valid.

    References
    ----------
    Bolme, Beveridge, Draper and Lui, "Visual object tracking using adaptive correlation filters", 2010.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     tracker = corrfd.Tracker(source.read(0).image, (180, 170, 90, 110))
    ...     state = tracker.update(source.read(1).image)
    >>> state.lost, state.reason
    (False, None)
    """

    def __init__(
        self,
        image: np.ndarray,
        box: Iterable[float],
        *,
        features: str = Settings.features,
        learning_rate: float | None = None,
    ) -> None:
        self.learning_rate = learning_rate_for(
            Settings(features=features, learning_rate=learning_rate), "drawn"
        )
        self._follower, self.state = TargetFollower.start(features, FrameSampler(image), box)

    def update(self, image: np.ndarray) -> TargetState:
        """Find the target in the next frame.

        Parameters
        ----------
        image : (H, W), (H, W, 3) or (H, W, 4) uint8 array
            The frame. It may differ in size from the last.

        Returns
        -------
        TargetState
            The target's `box`, the `psr` of its peak, whether it is `lost`, and the `reason` for any doubt.

        Raises
        ------
        InputError
            If the image is not valid. The tracker is then unchanged.
        """
        self.state = self._follower.update(FrameSampler(image), self.learning_rate)
        return self.state

    @property
    def confidence(self) -> float:
        """The last peak as a share of the target's mean peak, from 0 to 1."""
        return self._follower.confidence

    def view(self) -> View | None:
        """Return the patch, the filter and the surface of the last frame."""
        return self._follower.view()
