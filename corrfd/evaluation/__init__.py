"""Scoring detectors and trackers against labels."""
