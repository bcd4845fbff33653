"""The Qt window of corrfd.

Numba and FFTW take longer to import than the window takes to appear. So the few functions here that need
a compiled part of the engine import it themselves, when they are first called.
"""
