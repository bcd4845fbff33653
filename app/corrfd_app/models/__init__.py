"""The state of the window, apart from how it is drawn."""
