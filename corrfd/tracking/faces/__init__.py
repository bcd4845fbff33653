"""Joining the faces that the detector finds in each frame into tracks, each with one identity."""
