"""Training the descriptor that tells people apart. `python -m corrfd.training.descriptor` runs it."""
