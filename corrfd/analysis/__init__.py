"""Tracking a whole video in the background, and looking at any of its frames.

A `Plan` says how to track, and a `Runner` applies it frame by frame. An `Analysis` does that for a whole
video on a thread, and keeps the tracks in a `TrackLog` and the tracker's state in `Checkpoints`. From those,
an `Inspector` recomputes any frame with its correlation surfaces.
"""
