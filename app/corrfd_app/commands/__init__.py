"""What the actions do when they need more than one call to a model, such as a dialog."""
