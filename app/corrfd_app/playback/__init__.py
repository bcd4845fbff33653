"""The thread that reads a source and runs the engine for the window. Nothing here sees Qt."""
