"""What the actions do when they need dialogs."""
