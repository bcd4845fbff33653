"""Training: from nothing in `recipe`, which needs PyTorch, and for one camera in `camera`, which does not."""
