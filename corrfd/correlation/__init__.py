"""Correlation on FFTW, and the peaks of its surfaces."""
