"""The state of the window and what is derived from it. Nothing here paints or opens a dialog."""
