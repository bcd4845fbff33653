"""The `corrfd` command line. `program` starts it, and each command has a module of its own name.

A command's module imports the engine only when the command runs, so that `--help` is quick.
"""

from corrfd.cli.program import main

__all__ = ["main"]
