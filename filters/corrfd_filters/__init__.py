"""The trained models that ship with corrfd, each beside its card."""
