"""From a decoder's picture to the image that a player would show."""

import copy
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import Colorspace, ColorTrc, VideoReformatter

from corrfd.images import check_size

_UNSPECIFIED = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
_PQ, _HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
_WHITE_NITS, _PEAK_NITS = 203, 1000  # ITU-R BT.2408's reference white, and the usual mastering display
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2407, in the order B, G, R
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)


class Converter:
    """Turns one stream's pictures into upright BGR images with square pixels. Use it from one thread.

    An image depends only on its own picture and on the stream's `first`, so it is the same however the frame
    was reached. `pixel_aspect` overrides the shape that each picture states for its pixels.
    """

    def __init__(self, first: av.VideoFrame, pixel_aspect: float | None) -> None:
        self._pixel_aspect = pixel_aspect
        self._reformatter = VideoReformatter()
        self._width_graph: Graph | None = None
        # The display matrix takes (x, y) to (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    def copy(self) -> "Converter":
        """The same conversion, for another thread."""
        twin = copy.copy(self)
        twin._reformatter, twin._width_graph = VideoReformatter(), None
        return twin

    def __call__(self, picture: av.VideoFrame) -> np.ndarray:
        width = self._display_width(picture)
        check_size(width, picture.height, "the video")
        hdr = picture.color_trc in (_PQ, _HLG)
        # A picture that does not name its colour matrix follows the standard for its size.
        shorter, longer = sorted((picture.width, picture.height))
        untagged_hd = picture.colorspace == _UNSPECIFIED and (shorter >= 720 or longer >= 1280)
        converted = self._reformatter.reformat(
            picture,
            width,
            format="bgr48le" if hdr else "bgr24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            threads=1,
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

    def _display_width(self, picture: av.VideoFrame) -> int:
        """The picture's width in square pixels. A broadcast may change its pixel aspect at any key frame."""
        if self._pixel_aspect:
            return max(1, round(picture.width * self._pixel_aspect))
        # PyAV does not show a picture's own aspect. FFmpeg's scale filter does, in the width of its output.
        if self._width_graph is None:
            graph = self._width_graph = Graph()
            graph.threads = 1
            graph.link_nodes(
                graph.add_buffer(None, picture.width, picture.height, picture.format, time_base=Fraction(1)),
                graph.add("scale", "w='max(1,round(iw*min(sar,16)))':h=2:eval=frame:flags=neighbor"),
                graph.add("format", "gray"),
                graph.add("buffersink"),
            ).configure()
        self._width_graph.vpush(picture)
        return self._width_graph.vpull().width


def _tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Convert 16-bit BT.2020 HDR to 8-bit BT.709."""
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
