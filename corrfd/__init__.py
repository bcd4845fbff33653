"""A real-time face detector and tracker built on correlation filters.

`Detector` finds the faces in an image, `FaceTracker` keeps their identities through a video, and `Tracker`
follows any one object. `open_source` reads frames from a file, a camera or a stream.

Examples
--------
>>> import corrfd
>>> with corrfd.open_source("demo") as source:
...     image = source.read(170).image
>>> len(corrfd.Detector().detect(image))
2
"""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that `corrfd --help` does
# not wait for Numba and OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
