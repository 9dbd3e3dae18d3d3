"""The ``ergm`` command. It imports nothing heavy until its arguments are parsed."""

from ergm.cli.running import main

__all__ = ["main"]
