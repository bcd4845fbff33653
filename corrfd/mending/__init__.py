"""Tracks as a document that can be mended, saved and exported. Nothing here needs Qt.

    raw tracks (an analysis's log, never changed) → edits (a list, each undoable) → the track set

A `Document` holds the edits and gives the `TrackSet`, which is all that the window and the exports read.
`following` and `refining` look at the video to make edits, and `doubts` and `comparison` find where to look.
"""
