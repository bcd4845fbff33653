"""Video, through PyAV.

A `Demuxer` gives packets, `decode_all` turns them into numbered pictures, and a `Converter` makes those
upright images. For seeking, a `FrameIndex` knows each frame's packet, and a `FrameCache` keeps nearby frames.
"""

import ctypes
import sys

# PyAV 19 releases a few references to None too many for every frame. That is harmless from Python 3.12, where
# None is immortal. On 3.11, PyAV raises the upper half of None's reference count, but with Qt loaded the
# interpreter still aborts once the lower half runs out, after some ten thousand frames. This fills that half.
if sys.version_info < (3, 12):
    ctypes.c_ssize_t.from_address(id(None)).value |= 3 << 30
