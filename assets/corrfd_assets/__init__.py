"""The icon and the pictures that the demo is made from."""
