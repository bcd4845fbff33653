"""The threads that read a source and run the engine for the window. Nothing here imports Qt."""
