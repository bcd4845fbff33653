"""From a decoder's picture to the image that a player would show."""

import copy
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter

from corrfd.images import check_size

_PQ, _HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
_WHITE_NITS, _PEAK_NITS = 203, 1000  # ITU-R BT.2408's reference white, and the usual mastering display
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2407, in the order B, G, R
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)


class Converter:
    """Makes one stream's pictures upright BGR with square pixels. One thread may use it at a time.

    Each image depends on its own picture alone, so it is the same however the frame was reached.
    """

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()
        # The display matrix takes (x, y) to (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    def copy(self) -> "Converter":
        """The same conversion, for another thread."""
        twin = copy.copy(self)
        twin._reformatter = VideoReformatter()
        return twin

    def __call__(self, picture: av.VideoFrame) -> np.ndarray:
        width = max(1, round(picture.width * self._pixel_aspect))
        check_size(width, picture.height, "the video")
        hdr = picture.color_trc in (_PQ, _HLG)
        converted = self._reformatter.reformat(
            picture, width, format="bgr48le" if hdr else "bgr24", threads=1
        )
        image: np.ndarray = np.array(converted.to_ndarray(), order="C", copy=converted is picture or None)
        if hdr:
            image = _tone_map(image, picture.color_trc)
        if picture.interlaced_frame and len(image) > 2:  # keep one field, and fill in the other's rows
            image[1:-1:2] = cv2.addWeighted(image[:-2:2], 0.5, image[2::2], 0.5, 0)
            image[-1] = image[(len(image) - 1) // 2 * 2]
        if self._transposed:
            image = cv2.transpose(image)
        return image if self._flip is None else cv2.flip(image, self._flip)


def _tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """16-bit BT.2020 HDR as 8-bit BT.709."""
    to_light, to_display = _tone_tables(transfer)
    return cv2.LUT(cv2.transform(cv2.LUT(signal, to_light), _BT2020_TO_BT709), to_display)


@cache
def _tone_tables(transfer: int) -> tuple[np.ndarray, np.ndarray]:
    """Tables from the signal to linear light with softened highlights, and from that to gamma 2.2."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == _PQ:  # the two curves of ITU-R BT.2100
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = _PEAK_NITS * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    # Shadows and skin stay as they are. Above the knee, light approaches white.
    light, knee = nits / _WHITE_NITS, 0.5
    above = np.maximum(light - knee, 0)
    light = np.minimum(light, knee) + (1 - knee) * above / (above + 1 - knee)
    return np.round(65535 * light).astype(np.uint16), np.round(255 * signal ** (1 / 2.2)).astype(np.uint8)
