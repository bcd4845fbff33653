"""The workbench, on which one builds a filter from examples of anything, and compares the designs."""
