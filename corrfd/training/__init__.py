"""Training the models. Only `corrfd.training.fitting` needs PyTorch."""
